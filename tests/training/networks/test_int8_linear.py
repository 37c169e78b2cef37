import torch

from minutary_training.networks.int8_linear import FrozenInt8Linear


def compute_relative_error(actual, expected):
    return (actual - expected).norm() / expected.norm()


def test_int8_linear_approximates_float_output_and_gradient():
    torch.manual_seed(0)
    weight = torch.randn(96, 64) * torch.rand(96, 1)
    inputs = torch.randn(2, 20, 64, requires_grad=True)
    outputs = FrozenInt8Linear(weight.numpy())(inputs)
    assert compute_relative_error(outputs, inputs @ weight.T) < 0.02
    output_gradient = torch.randn(2, 20, 96)
    [input_gradient] = torch.autograd.grad(outputs, inputs, output_gradient)
    assert compute_relative_error(input_gradient, output_gradient @ weight) < 0.02

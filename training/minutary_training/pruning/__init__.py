"""The `pruning` recipe: finds the least salient neurons of Parakeet's encoder, which the engine then omits.

No weight changes. A neuron's saliency is the expected squared change of the encoder's output if the neuron is replaced
with a constant. It is measured on simulated meetings and on synthetic speech in Parakeet's other languages, so that a
neuron that only one language needs is kept.
"""

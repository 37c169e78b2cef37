"""Loads graphs into ONNX Runtime."""

import logging
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from minutary_assets import SATURATION_PROBE_PATH
from minutary_engine.config import Device
from minutary_engine.errors import ModelError
from minutary_engine.workers import CORE_COUNT, WORKER_COUNT

logger = logging.getLogger(__name__)

CPU_PROVIDER = "CPUExecutionProvider"
CUDA_PROVIDER = "CUDAExecutionProvider"
FATAL_LOG_SEVERITY = 4


def load_session(path: Path, thread_count: int | None = None) -> onnxruntime.InferenceSession:
    """Load a CPU session. By default it runs on its caller's thread: a window for each core beats sharing one."""
    options = _create_session_options()
    if thread_count:
        options.intra_op_num_threads = thread_count
    if has_int8_saturation():
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=[CPU_PROVIDER])
    except Exception as error:  # The runtime's errors have no narrower base class.
        raise ModelError(f"The model {path} is damaged or is not an ONNX file; replace or delete it.") from error


def load_session_on_device(path: Path, device: Device) -> onnxruntime.InferenceSession:
    """Load the int8 graph `path` on the CPU, or its float variant on CUDA, which has no kernel for its products."""
    check_device_support(device)
    if device == "cpu" or not has_cuda_provider():
        return load_session(path)
    try:
        return _load_cuda_session(path.with_suffix(".float.onnx"))
    except ModelError:
        if device == "cuda":
            raise
        logger.warning("CUDA did not start; %s runs on the CPU", path.name, exc_info=True)
        return load_session(path)


def load_checked_session(path: Path, *, input_shape: tuple[int, ...], output_rank: int) -> onnxruntime.InferenceSession:
    """Load a third-party model, and run it once on an input `x` to check that it is the expected kind."""
    session = load_session(path)
    message = f"{path} is another kind of model than its name says."
    try:
        actual_rank = session.run(None, {"x": np.zeros(input_shape, np.float32)})[0].ndim
    except Exception as error:
        raise ModelError(message) from error
    if actual_rank != output_rank:
        raise ModelError(message)
    return session


def list_execution_providers() -> list[str]:
    """Return the providers of this ONNX Runtime build that Minutary can use."""
    return [name for name in onnxruntime.get_available_providers() if name in (CUDA_PROVIDER, CPU_PROVIDER)]


def has_cuda_provider() -> bool:
    return CUDA_PROVIDER in list_execution_providers()


def check_device_support(device: Device) -> None:
    """Raise `ModelError` if this build of the runtime cannot use `device`."""
    if device == "cuda" and not has_cuda_provider():
        raise ModelError('`device="cuda"` needs onnxruntime-gpu installed in place of onnxruntime.')


@cache
def has_int8_saturation() -> bool:
    """Return whether this processor's sums of signed int8 products overflow, as they do on x86 without VNNI.

    The runtime's workaround, unsigned weights, would halve the speed of processors that do not need it.
    """
    session = onnxruntime.InferenceSession(SATURATION_PROBE_PATH, _create_session_options(), providers=[CPU_PROVIDER])
    ones = np.ones((8, 64), np.float32)
    return not np.allclose(session.run(None, {"x": ones})[0], ones.shape[1], rtol=0.01)


def _load_cuda_session(path: Path) -> onnxruntime.InferenceSession:
    message = '`device="cuda"` was requested, but CUDA did not start; check the driver and the free GPU memory.'
    try:
        session = onnxruntime.InferenceSession(path, _create_session_options(), providers=[CUDA_PROVIDER])
    except Exception as error:
        raise ModelError(message) from error
    if CUDA_PROVIDER not in session.get_providers():  # The runtime falls back to the CPU without raising.
        raise ModelError(message)
    return session


def _create_session_options() -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()  # Windows has its own channel, which ignores the environment variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORE_COUNT // WORKER_COUNT  # More than one only if the workers leave cores free.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # The runtime would keep an allocation plan for every window length.
    options.log_severity_level = FATAL_LOG_SEVERITY
    return options

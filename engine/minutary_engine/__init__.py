"""Audio in, transcript out."""

import logging
import os
import sys

__version__ = "0.3.0"

# Both libraries read these variables as they are imported. ONNX Runtime would otherwise send telemetry to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Plain HTTP transfers go through the client's proxy handling; the native Xet client has its own.
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
if sys.platform == "win32":  # Symbolic links need a privilege there, and Wine reports success without creating one.
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS", "1")
# Log records go only to the handlers that the application installs.
logging.getLogger(__name__).addHandler(logging.NullHandler())

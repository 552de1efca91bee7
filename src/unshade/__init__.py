"""Take unwanted shadows out of photographs.

Names load on first use, so the command starts without importing what it will not need.
"""

import os

import lazy_loader

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

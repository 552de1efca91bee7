"""Take unwanted shadows out of photographs.

Names load on first use, so the command starts without importing what it will not need.
"""

import os

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # Even the loader waits, since a Ctrl-C during its import would come before the command's
    # handler and print a traceback.
    import lazy_loader

    load, names, public = lazy_loader.attach_stub(__name__, __file__)
    globals().update(__getattr__=load, __dir__=names, __all__=public)
    return public if name == "__all__" else load(name)


def __dir__() -> object:
    return __getattr__("__all__")

"""Take unwanted shadows out of photographs.

Names load on first use, so the command starts without importing what it will not need.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""He et al.'s method: explain a photo as layers by optimising through a face generator."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"method": ["InvertMethod"]}
)

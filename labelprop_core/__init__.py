"""Propagate painted labels through video. `__init__.pyi` lists the public API."""

import lazy_loader

# Names load on first use, so that `labelprop --help` imports neither numpy nor OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""One video shared between annotators: splitting, merging and status. `__init__.pyi` has the names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

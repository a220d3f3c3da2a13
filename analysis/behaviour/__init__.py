"""Learning models: fitting, comparison and recovery."""

import lazy_loader

# Every command loads this package for its settings, so the rest loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

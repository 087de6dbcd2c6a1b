"""How good is a language model at a legal task, and what will finding out cost?

Each name of `__init__.pyi` is imported when it is first used, so `import lexeval` is instant.
"""

import lazy_loader

__version__ = "0.3.0.dev0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Custody and fund-services contracts: facts, deadlines, clauses and search, after Watson et al. 2025 (LAW)."""

import lazy_loader

from lexeval._support.extras import require

for _module in ("dateutil", "icalendar", "loky", "rapidfuzz"):
    require(_module, "contracts")

# The names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

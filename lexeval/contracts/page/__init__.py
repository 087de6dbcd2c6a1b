"""A local web page where users ask questions and read contracts."""

# ruff: noqa: E402

from lexeval._support.extras import require

for _module in ("fastapi", "uvicorn"):
    require(_module, "contracts")

from lexeval.contracts.page.server import serve

__all__ = ["serve"]

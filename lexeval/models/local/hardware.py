"""Where a model runs, and in which precision."""

from __future__ import annotations

import os
from dataclasses import dataclass

from lexeval._support.extras import require_torch
from lexeval.errors import SetupError, unknown

PRECISIONS = ("bfloat16", "float16", "float32")


@dataclass(frozen=True, slots=True)
class Hardware:
    """A torch device and a precision, by name."""

    device: str
    precision: str


def choose(*, int8: bool = False) -> Hardware:
    """The fastest choice at hand, unless `LEXEVAL_DEVICE` or `LEXEVAL_PRECISION` says otherwise.

    `int8` says that the model is known to lose little by multiplying in integers.
    """
    require_torch("a local model")
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    devices = [name for name, is_present in present.items() if is_present]
    device = _setting("device", devices) or devices[0]
    precisions = [*PRECISIONS, *(["int8"] if device == "cpu" else []), *(["int7"] if _has(device, "avx2") else [])]
    return Hardware(device, _setting("precision", precisions) or _precision(device, int8))


def _setting(what: str, valid: list[str]) -> str:
    variable = f"LEXEVAL_{what.upper()}"
    value = os.environ.get(variable, "").strip().lower()
    if value and value not in valid:
        raise SetupError(f"{variable}: this machine has {unknown(what, value, valid)}")
    return value


def _precision(device: str, int8: bool) -> str:
    """A narrow type only where the hardware has it: emulated, it is slower than float32."""
    import torch

    if int8 and _has(device, "avx2"):
        return "int8" if _has(device, "vnni") else "int7"
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False) if device == "cuda" else _has(device, "avx512_bf16")
    )
    return "bfloat16" if native else "float32"


def _has(device: str, instructions: str) -> bool:
    """Whether this is a CPU with those instructions, and a torch that can use them."""
    import torch

    present = getattr(torch.cpu, f"_is_{instructions}_supported", bool)()
    return device == "cpu" and present and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]

"""A fine-tuning as it stands after an epoch, so that an interrupted one goes on from there."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from lexeval._support.files import replacing
from lexeval.errors import DataError, InputError
from lexeval.training.job import CHECKPOINT

FORMAT = "1"


def save(folder: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer, history: Any) -> None:
    """Write the weights, the optimizer's moments, and `history` as JSON."""
    tensors = {f"network/{name}": weights for name, weights in network.named_parameters()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": moment for name, moment in moments.items()}
    with replacing(folder / CHECKPOINT) as draft:
        try:
            plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
            save_file(plain, draft, {"format": FORMAT, "history": json.dumps(history)})
        except SafetensorError as error:
            raise InputError(
                f"cannot write {folder / CHECKPOINT} ({error}). Free some space, or change --out."
            ) from None


def restore(folder: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Any:
    """Put back what was saved and return its history; None if nothing was."""
    if not (folder / CHECKPOINT).exists():
        return None
    state: dict[str, dict[str, torch.Tensor]] = {}
    try:
        with safe_open(folder / CHECKPOINT, "pt") as file:
            if file.metadata()["format"] != FORMAT:
                raise ValueError("another format")
            for key in file.keys():  # noqa: SIM118 - not a dict
                owner, _, name = key.partition("/")
                state.setdefault(owner, {})[name] = file.get_tensor(key).clone()
            history = json.loads(file.metadata()["history"])
        network.load_state_dict(state.pop("network"), strict=False)
    except (SafetensorError, OSError, RuntimeError, KeyError, TypeError, ValueError):
        raise DataError(f"{folder / CHECKPOINT} cannot be used. Delete it to train from the start.") from None
    optimizer.load_state_dict({**optimizer.state_dict(), "state": {int(index): each for index, each in state.items()}})
    return history

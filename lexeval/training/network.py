"""A Hugging Face encoder with a linear layer on its mean token."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache
from numpy.typing import NDArray
from transformers import AutoConfig, AutoModel, AutoTokenizer

from lexeval._support.download import probe_hub
from lexeval.errors import SetupError
from lexeval.models.local.network import quiet
from lexeval.tasks import Example

_CHARS_PER_TOKEN = 32
"""Generous: text past this many characters for each token that is read is not worth tokenising."""


class EncoderNetwork(torch.nn.Module):
    """Gives a logit for each label, or for each choice read together with the text."""

    def __init__(self, tokenizer: Any, encoder: Any, outputs: int, max_length: int) -> None:
        super().__init__()
        self.tokenizer, self.encoder, config = tokenizer, encoder, encoder.config
        # RoBERTa and its kin number their positions from past the padding token's.
        skipped = getattr(getattr(self.encoder, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(config, "max_position_embeddings", max_length + skipped) - skipped
        self.max_length: int = min(max_length, self.tokenizer.model_max_length, positions)
        self.dropout = torch.nn.Dropout(0.1)
        self.head = torch.nn.Linear(config.hidden_size, outputs)

    def forward(self, rows: Sequence[Example]) -> torch.Tensor:
        batch = self._tokenise(rows, self.max_length, padding=True, return_tensors="pt").to(self.head.weight.device)
        states, mask = self.encoder(**batch).last_hidden_state, batch["attention_mask"].unsqueeze(-1)
        logits: torch.Tensor = self.head(self.dropout((states * mask).sum(1) / mask.sum(1).clamp(min=1)))
        return logits.reshape(len(rows), -1).float()

    def truncates(self, row: Example) -> bool:
        """Whether some of the row is not read."""
        return any(len(ids) > self.max_length for ids in self._tokenise([row], self.max_length + 1)["input_ids"])

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The weights, and the bytes of the encoder's settings and vocabulary: all that `rebuild` needs."""
        arrays = {f"network/{name}": tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        with tempfile.TemporaryDirectory() as folder:
            self.tokenizer.save_pretrained(folder)
            self.encoder.config.save_pretrained(folder)
            return arrays | {f"file/{file.name}": np.fromfile(file, np.uint8) for file in Path(folder).glob("*.*")}

    def _tokenise(self, rows: Sequence[Example], limit: int, **options: Any) -> Any:
        texts = [row.text[: _CHARS_PER_TOKEN * limit] for row in rows for _ in row.choices or [""]]
        choices = [choice for row in rows for choice in row.choices]
        return self.tokenizer(texts, choices or None, truncation=True, max_length=limit, **options)


def rebuild(arrays: Mapping[str, NDArray[Any]], max_length: int) -> EncoderNetwork:
    """A classifier from its `arrays`. The model that it started from is not needed."""
    state = {}
    with tempfile.TemporaryDirectory() as folder, quiet():
        for key, array in arrays.items():
            if key.startswith("file/"):
                array.tofile(Path(folder, Path(key).name))
            else:
                state[key.removeprefix("network/")] = torch.from_numpy(array)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        with torch.random.fork_rng([]):  # the random weights that it starts with are not the user's draws
            encoder = AutoModel.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]
            network = EncoderNetwork(tokenizer, encoder, len(state["head.bias"]), max_length)
    network.load_state_dict(state)
    return network


def pretrained(name: str) -> tuple[Any, Any]:
    """A tokenizer and an encoder. No code of the model's own is run, and of a pickle only tensors are read."""
    folder = Path(name).expanduser()
    if not folder.is_dir() and (folder.is_absolute() or name.startswith(".") or folder.exists()):
        raise SetupError(f"there is no model folder {name!r}. Pass --encoder the folder that holds config.json.")
    fix = "Pass --encoder a BERT-like model: its name on the Hugging Face hub, or its folder."
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # or transformers asks the hub to open a pull request
    try:
        source = str(folder) if folder.is_dir() else name
        options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": folder.is_dir() or _is_here(name)}
        with quiet():
            tokenizer = AutoTokenizer.from_pretrained(source, **options)
            encoder, report = AutoModel.from_pretrained(
                source, weights_only=True, dtype=torch.float32, output_loading_info=True, **options
            )
    except UnpicklingError:
        raise SetupError(f"{name}'s pytorch_model.bin is damaged or holds more than tensors. {fix}") from None
    except Exception as error:  # the hub, each architecture and a damaged folder fail in ways of their own
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise SetupError(f"cannot load the encoder {name} ({type(error).__name__}: {cause}). {fix}") from None
    if encoder.config.is_encoder_decoder or tokenizer.pad_token is None:
        raise SetupError(f"{name} is not an encoder. {fix}")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise SetupError(f"{name} has no vocabulary. Save its tokenizer beside its weights.")
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise SetupError(f"{name} lacks weights such as {missing[0]}. {fix}")
    return tokenizer, encoder


def _is_here(repo: str) -> bool:
    """Whether the hub's cache has the model. If not, raise an error unless the hub has it."""
    if any(isinstance(try_to_load_from_cache(repo, file), str) for file in ("model.safetensors", "pytorch_model.bin")):
        return True
    response = probe_hub(repo)
    if response.status_code >= 400:
        response.raise_for_status()
    return False

"""A local model's vocabulary, for counting and cutting text without loading torch."""

from __future__ import annotations

from typing import Any

from lexeval.errors import SetupError
from lexeval.models.local.checkpoint import Checkpoint


def encodable(text: str) -> str:
    """`text` with each lone surrogate, which no tokenizer takes, replaced by one `?`."""
    return text.encode(errors="replace").decode()


def load_pretrained(checkpoint: Checkpoint) -> Any:
    """The tokenizer as transformers builds it, with its chat template."""
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    except Exception as error:  # each tokenizer class fails in its own way
        raise _unreadable(checkpoint, error) from None
    if not tokenizer.encode("law", add_special_tokens=False):
        raise _unreadable(checkpoint, "its vocabulary is empty")
    return tokenizer


class LocalTokenizer:
    """Counts as the model does."""

    exact = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        from tokenizers import Tokenizer

        self.name = str(checkpoint)
        file = checkpoint.folder / "tokenizer.json"
        try:
            self._backend = (
                Tokenizer.from_file(str(file)) if file.exists() else load_pretrained(checkpoint).backend_tokenizer
            )
        except SetupError:
            raise
        except Exception as error:  # the library raises nothing narrower
            raise _unreadable(checkpoint, error) from None
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def head(self, text: str, tokens: int) -> str:
        offsets = self._encode(text).offsets
        return text if tokens >= len(offsets) else text[: offsets[tokens][0]]

    def tail(self, text: str, tokens: int) -> str:
        offsets = self._encode(text).offsets
        return text if tokens >= len(offsets) else text[offsets[-tokens - 1][1] :]

    def framing(self, messages: int) -> int:
        # This is an estimate, because rendering the chat template needs transformers, and with it torch.
        return 8 * messages + 32

    def _encode(self, text: str) -> Any:
        return self._backend.encode(encodable(text), add_special_tokens=False)


def _unreadable(checkpoint: Checkpoint, cause: object) -> SetupError:
    reason = str(cause).strip().partition("\n")[0]
    return SetupError(
        f"cannot read the tokenizer of {checkpoint} ({reason}). Save its tokenizer.json beside the model."
    )

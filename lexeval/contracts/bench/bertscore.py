"""BERTScore F1 (Zhang et al. 2020), with its authors' defaults: no IDF weights and no rescaling."""

from pathlib import Path
from typing import Any

from lexeval.errors import SetupError
from lexeval.models.local.checkpoint import locate

_LAYERS = {"bert-large-uncased": 18, "bert-base-uncased": 9, "distilbert-base-uncased": 5, "roberta-base": 10}
_LAYERS |= {"roberta-large": 17}
_WINDOW = 512


class BertScore:
    """An encoder from the hub or a folder. One that the authors did not tune is read three quarters of the way up."""

    def __init__(self, encoder: str) -> None:
        try:
            checkpoint = locate(encoder)
            checkpoint.fetch_weights()
        except SetupError as error:
            cause = str(error).partition(" A copy of")[0]
            raise SetupError(
                f"BERTScore needs an encoder: {cause} Use --encoder to name another model or a folder."
            ) from None
        from transformers import AutoModel, AutoTokenizer

        from lexeval.models.local.network import quiet

        with quiet():
            self._tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint.folder)
            self._network: Any = AutoModel.from_pretrained(checkpoint.folder, use_safetensors=True).float().eval()
        self.layer: int = _LAYERS.get(Path(encoder).name) or max(self._network.config.num_hidden_layers * 3 // 4, 1)

    def f1(self, candidate: str, reference: str) -> float:
        """Each token is matched with the most similar one of the other text."""
        if candidate.strip() == reference.strip():
            return float(bool(candidate.strip()))
        (ours, our_words), (theirs, their_words) = self._embed(candidate), self._embed(reference)
        if not our_words.any() or not their_words.any():
            return 0.0
        similarity = ours @ theirs.T
        precision = float(similarity.max(1).values[our_words].mean())
        recall = float(similarity.max(0).values[their_words].mean())
        return 2 * precision * recall / (precision + recall) if min(precision, recall) > 0 else 0.0

    def _embed(self, text: str) -> tuple[Any, Any]:
        """Unit vectors, and which are not [CLS] or [SEP]. A long text is read window by window, not truncated."""
        import torch

        windows = self._tokenizer(
            text.strip().encode(errors="replace").decode(),
            truncation=True,
            max_length=min(self._tokenizer.model_max_length, _WINDOW),
            return_overflowing_tokens=True,
            return_special_tokens_mask=True,
        )
        with torch.inference_mode():
            states = [
                self._network(torch.tensor([ids]), output_hidden_states=True).hidden_states[self.layer][0]
                for ids in windows["input_ids"]
            ]
        words = torch.tensor([not special for mask in windows["special_tokens_mask"] for special in mask])
        return torch.nn.functional.normalize(torch.cat(states), dim=1), words

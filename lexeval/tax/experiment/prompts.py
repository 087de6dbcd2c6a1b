"""Build one setting's prompts for one model. Only the context is ever truncated to fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from lexeval.errors import InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Message, Request
from lexeval.models.ranking import Candidate, Cue, Ranking
from lexeval.models.reasoning import without_reasoning
from lexeval.prompts.jinja import Template, shipped
from lexeval.prompts.truncate import LEAST_DOCUMENT, truncate
from lexeval.tax.exams.question import Question
from lexeval.tax.experiment.contexts import Context
from lexeval.tax.experiment.options import TaxOptions
from lexeval.tax.experiment.templates import asked, solved
from lexeval.tax.setting import Setting

CUT = " [...]"
QUERY_TOKENS = 128
_RANKED_TOKENS = 16


@dataclass(frozen=True, slots=True)
class TaxPrompt:
    """The text sent for one question, and the citations of the law in it."""

    text: str
    shown: tuple[str, ...] = ()
    truncated: bool = False


class Prompter:
    """Makes the requests of one setting for one model."""

    def __init__(self, model: ModelAdapter, setting: Setting, options: TaxOptions, template: Template) -> None:
        needed = {"question": True, "options": True, "documents": setting.context_from != "none"}
        needed |= {"shots": bool(setting.shots), "cot": setting.cot}
        if missing := [name for name, needs in needed.items() if needs and name not in template.uses]:
            raise InputError(
                f"template {template.name} never uses `{missing[0]}`, which the setting {setting} needs. Add it."
            )
        self.setting, self._options, self._template = setting, options, template
        self.tokenizer = model.tokenizer
        self.ranks = model.ranks and not setting.needs_text
        self.window = options.window(model)
        self.review = shipped("tax/check").render().strip()
        self._held = (_RANKED_TOKENS if self.ranks else options.output_limit) + self.tokenizer.framing(1)
        if setting.self_check:
            self._held = 2 * options.output_limit + self.tokenizer.count(self.review) + self.tokenizer.framing(3)
        # Many questions share a provision.
        self._count = lru_cache(1024)(self.tokenizer.count)
        self._cut = lru_cache(1024)(lambda text, tokens: truncate(text, tokens, "end", self.tokenizer) + CUT)

    @property
    def room(self) -> int:
        """The tokens that a prompt's text may take."""
        return self.window - self._held

    def prompt(
        self, question: Question, documents: Context, shots: Sequence[Question], room: int | None = None
    ) -> TaxPrompt:
        """The prompt, with the longest documents truncated first."""
        room = self.room if room is None else room
        values = {**asked(question), "shots": [*map(solved, shots)]}
        values |= {"cot": self.setting.cot, "context_from": self.setting.context_from}
        shown = tuple(document.citation for document in documents if document.citation)

        def render(texts: Sequence[str]) -> str:
            pairs = zip(documents, texts, strict=True)
            parts = [{"label": d.label if d.citation else "", "heading": d.heading, "text": text} for d, text in pairs]
            return self._template.render(**values, documents=parts).strip()

        sizes = [self._count(document.text) for document in documents]
        fixed = self.tokenizer.count(render([CUT] * len(documents)))
        least = sum(min(size, LEAST_DOCUMENT) for size in sizes)
        spare = room - fixed
        while spare >= least:
            most = _fair_share(sizes, spare)
            pairs = zip(documents, sizes, strict=True)
            text = render([d.text if size <= most else self._cut(d.text, most) for d, size in pairs])
            if (over := self.tokenizer.count(text) - room) <= 0:
                return TaxPrompt(text, shown, truncated=sum(sizes) > spare)
            spare = min(spare, sum(sizes)) - over  # tokens merge differently at the seams
        raise InputError(
            f"in the setting {self.setting}, a question takes {fixed + least:,} tokens with its examples and the least "
            f"of its context, and the answer {self._held:,}, which is more than a {self.window:,}-token context. "
            f"Use --context {fixed + least + self._held + LEAST_DOCUMENT} or more, or lower --max-output or --shots."
        )

    def ask(self, question: Question, prompt: str) -> Request:
        """The request for an answer. A model that ranks is given the options' numbers to choose from."""
        if not self.ranks:
            return self._options.request(Message("user", prompt))
        numbers = tuple(Candidate(question.option(i), (f"({i + 1})",)) for i in range(len(question.options)))
        ranking = Ranking(numbers, prompt, cues=(Cue("\n\nAnswer: "),))
        return Request((Message("user", prompt),), _RANKED_TOKENS, ranking=ranking)

    def check(self, prompt: str, answer: str) -> Request:
        """The request that has the model review its answer."""
        return self._options.request(
            Message("user", prompt), Message("assistant", answer), Message("user", self.review)
        )

    def rewrite(self, question: Question) -> Request:
        """The request for a search query. A model that reasons needs the full output token limit even for that."""
        return self._options.request(Message("user", shipped("tax/rewrite").render(**asked(question)).strip()))

    def query(self, reply: str) -> str:
        """As much of a rewritten query as is searched for."""
        return truncate(without_reasoning(reply), QUERY_TOKENS, "end", self.tokenizer).strip()


def _fair_share(sizes: Sequence[int], total: int) -> int:
    """The largest cap under which these sizes fit in `total`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := total // (len(sizes) - done)):
            return share
        total -= size
    return max(sizes, default=0)

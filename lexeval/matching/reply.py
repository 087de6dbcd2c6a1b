"""What goes into a matcher, and what comes out."""

from dataclasses import dataclass
from typing import Literal

NO_MODEL = "no embedding model"
"""The `rule` of an answer that needed the embedding model when it could not be loaded."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A raw answer, with its row's choices, the prompt that the model saw, and the document in that prompt."""

    text: str | None
    choices: tuple[str, ...] = ()
    prompt: str = ""
    source: str = ""


@dataclass(frozen=True, slots=True)
class Match:
    """The labels read from one raw answer, as indexes of `task.columns`, and how they were found."""

    labels: tuple[int, ...]
    method: Literal["exact", "rule", "embedding", "none"]
    """`exact` is an answer that is its labels and nothing else."""
    similarity: float | None = None
    """The lowest cosine that chose a label; if none was near enough, the highest that fell short."""
    contradictory: bool = False
    """Whether it chose both None and a label, or several where only one is wanted."""
    rule: str = ""
    """The name of the rule that read it, or that found no answer in it."""
    guessed: bool = False
    """Whether the model offered the label only as its best guess."""

    @property
    def doubtful(self) -> bool:
        """Whether a person should read the answer before trusting these labels. A blank one leaves no doubt."""
        unread = self.method in ("embedding", "none") and self.rule != "blank"
        return unread or self.contradictory or self.guessed or self.rule == NO_MODEL


@dataclass(frozen=True, slots=True)
class Paraphrase:
    """An answer that words alone did not settle: each piece takes the nearest option, if that is near enough."""

    pieces: tuple[str, ...]
    options: tuple[tuple[int, str], ...]
    """Each column that a piece may take, with a text that stands for it."""
    floor: float = -1.0
    found: Match | None = None
    """The labels that the rest of the answer named explicitly."""
    akin: frozenset[int] = frozenset()
    """The columns that share a word with the answer, for which `akin_floor` is enough."""
    akin_floor: float = -1.0

    def is_near(self, column: int, cosine: float) -> bool:
        """Whether a piece is near enough to take its nearest column."""
        return cosine >= (self.akin_floor if column in self.akin else self.floor)


UNANSWERED = Match((), "none")
BLANK = Match((), "none", rule="blank")

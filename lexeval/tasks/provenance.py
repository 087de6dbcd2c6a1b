"""How a labelled row came to be labelled, which decides what a score on it may be used for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class CorpusId:
    """The corpus that a sample was drawn from. Its `digest` depends on its texts, and not on their order or files."""

    name: str
    digest: str
    size: int


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where one labelled row is from.

    Attributes:
        kind: One of:

            - `given`: it is in the user's own file, in a benchmark, or in a sheet that was reviewed in full.
            - `random`: it is part of a random sample of `corpus`.
            - `incomplete`: it was drawn at random from `corpus`, but other rows of the sample were skipped or deleted.
            - `selected`: it was reviewed because of a model's answers.
            - `training`: it was picked for training, or added by a review that was not random. It is never evaluated.
        corpus: The corpus of a `random` or an `incomplete` sample.
        reason: Why the row is not a fair test, and what to do about it. Empty for `given` and `random`.
    """

    kind: Literal["given", "random", "incomplete", "selected", "training"] = "given"
    corpus: CorpusId | None = None
    reason: str = ""

    @property
    def is_biased(self) -> bool:
        """Whether the row's being labelled may depend on how hard it is."""
        return self.kind not in ("given", "random")


GIVEN = Provenance()


def bias_warning(rows: Iterable[Provenance]) -> str:
    """What must be said beside a score on these rows. It is empty if all of them are a fair test."""
    reasons = Counter(row.reason for row in rows if row.is_biased)
    if not reasons:
        return ""
    causes = " ".join(f"{count:,} row(s) {reason}" for reason, count in reasons.items())
    return f"This score is biased, and gives no accuracy guarantee. {causes}"

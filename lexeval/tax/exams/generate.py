"""Seeded exams in which the right answer's place and size tell nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from random import Random

from lexeval.errors import InputError, unknown
from lexeval.tax.exams import basis, entities, qbi, stock
from lexeval.tax.exams.draft import Unordered
from lexeval.tax.exams.question import Question
from lexeval.tax.exams.tells import lean

MOST = 10_000
_DRAFTS = 4


@dataclass(frozen=True, slots=True)
class QuestionType:
    """`draw` makes a question whose answer has a given rank among the options, or None to be asked again."""

    exam: str
    options: int
    draw: Callable[[Random, int], Unordered | None]


TYPES = {
    "cfr_forfeiture": QuestionType("cfr", stock.FORFEITURE_OPTIONS, stock.forfeiture),
    "cfr_part_gift": QuestionType("cfr", basis.OPTIONS, basis.part_gift),
    "cfr_check_the_box": QuestionType("cfr", entities.OPTIONS, entities.check_the_box),
    "usc_restricted_stock": QuestionType("usc", stock.OPTIONS, stock.restricted),
    "usc_unrestricted_stock": QuestionType("usc", stock.OPTIONS, stock.unrestricted),
    "usc_basis": QuestionType("usc", basis.OPTIONS, basis.basis),
    "usc_199A": QuestionType("usc", qbi.OPTIONS, qbi.deduction),
}
EXAMS = ("cfr", "usc", "all")


def exam_of(kind: str) -> str | None:
    """The exam that a type belongs to; None for a user's own type."""
    return TYPES[kind].exam if kind in TYPES else None


def generate(exam: str = "all", n: int = 100, *, seed: int = 42) -> list[Question]:
    """Generate exam questions with known answers.

    Args:
        exam: "cfr" for the Treasury regulations, "usc" for the US Code, or "all".
        n: The number of questions of each type. A smaller `n` gives the first questions of a larger one.
        seed: The same seed gives the same questions.

    Returns:
        The questions, grouped by type.
    """
    if exam not in EXAMS:
        raise InputError(unknown("exam", exam, EXAMS))
    if not 1 <= n <= MOST:
        raise InputError(f"the number of questions of each type must be from 1 to {MOST:,}, not {n}.")
    names = [name for name, kind in TYPES.items() if exam in ("all", kind.exam)]
    return [question for name in names for question in islice(stream(name, f"exam {seed}"), n)]


def stream(name: str, seed: str) -> Iterator[Question]:
    """Endless distinct questions of one type."""
    kind, rng = TYPES[name], Random(f"{name} {seed}")
    seen: set[str] = set()
    drift: defaultdict[str, float] = defaultdict(float)

    def drafts(rank: int) -> Iterator[Unordered]:
        while True:
            if (draft := kind.draw(rng, rank)) and " ".join(draft.sentences) not in seen:
                yield draft

    def worsens(draft: Unordered) -> float:
        return sum(by * (2 * drift[trait] + by) for trait, by in lean(draft).items())

    while True:
        # Every round uses each rank and each place once. The rank is fixed first, and facts are drawn to suit it.
        ranks, places = (rng.sample(range(kind.options), kind.options) for _ in range(2))
        for rank, place in zip(ranks, places, strict=True):
            # Of a few drafts, take the one that brings blind guessing, over the exam so far, nearest to chance.
            draft = min(islice(drafts(rank), _DRAFTS), key=worsens)
            for trait, by in lean(draft).items():
                drift[trait] += by
            seen.add(text := " ".join(draft.sentences))
            options = rng.sample(draft.wrong, len(draft.wrong))
            options.insert(place, draft.right)
            yield Question(name, text, tuple(options), place, " ".join(draft.explanation), draft.citations)

"""How often a retriever finds the law that a question cites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

from lexeval._support.display import Displayable, Table, percent
from lexeval.errors import DataError
from lexeval.tax.exams.generate import exam_of
from lexeval.tax.exams.question import Question
from lexeval.tax.grading.sources import parsed, same_provision, same_section
from lexeval.tax.search.law import Law, check_retriever


class Rate(NamedTuple):
    """Of `n` questions, the shares for which a cited section, and a cited provision itself, were found."""

    n: int
    section: float
    provision: float


@dataclass(frozen=True, repr=False)
class HitRates(Displayable):
    """`rates[retriever][part]`, where a part is a type, `cfr`, `usc` or `all`."""

    k: int
    rates: Mapping[str, Mapping[str, Rate]]

    def to_json(self) -> dict[str, Any]:
        rates = {name: {part: rate._asdict() for part, rate in own.items()} for name, own in self.rates.items()}
        return {"k": self.k, "retrievers": rates}

    def tables(self) -> list[Table]:
        rows = [
            (
                part,
                f"{first.n:,}",
                *(f"{percent(own[part].section)} / {percent(own[part].provision)}" for own in self.rates.values()),
            )
            for part, first in next(iter(self.rates.values())).items()
        ]
        note = (
            "The first figure is the percentage of questions whose search found any part of a cited section. "
            "The second is the percentage whose search found a cited provision itself."
        )
        return [Table(f"Hits in the top {self.k}", ("Questions", "n", *self.rates), rows, [note])]


def hit_rates(
    questions: Sequence[Question],
    *,
    law: str | PathLike[str] | Law | None = None,
    retrievers: Sequence[str] = ("bm25", "hybrid"),
    k: int = 4,
    progress: bool = True,
) -> HitRates:
    """Measure how often each retriever finds the law that a question cites.

    Args:
        questions: The questions. Each is searched for without its options. Those with no citations are skipped.
        law: An indexed `Law` or its folder. The default is the one that `index` builds.
        retrievers: The names of the retrievers to compare.
        k: The number of documents that each search returns.
        progress: Whether to show progress.

    Returns:
        The hit rates of each retriever, for each type of question, for each exam, and overall.
    """
    names = [retrievers] if isinstance(retrievers, str) else retrievers
    for name in names or [""]:
        check_retriever(name)
    cited = [question for question in questions if parsed(question.citations)]
    if not cited:
        raise DataError("no question has citations, so there is nothing to find. Add them, such as 83(b).")
    if not isinstance(law, Law):
        law = Law(law)
    rates = {}
    kinds = [question.type for question in cited]
    parts = dict.fromkeys([*kinds, *filter(None, map(exam_of, kinds)), "all"])
    for name in names:
        results = law.search_all([question.question for question in cited], k, retriever=name, progress=progress)
        pairs = [
            (parsed(d.citation for d in documents), parsed(q.citations))
            for q, documents in zip(cited, results, strict=True)
        ]
        hits = [(same_section(*pair), same_provision(*pair)) for pair in pairs]
        rates[name] = {
            part: _rate([hit for hit, kind in zip(hits, kinds, strict=True) if part in (kind, exam_of(kind), "all")])
            for part in parts
        }
    return HitRates(k, rates)


def _rate(hits: Sequence[tuple[bool, bool]]) -> Rate:
    return Rate(len(hits), *(sum(column) / len(hits) for column in zip(*hits, strict=True)))

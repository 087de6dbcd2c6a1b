"""What the model is given to read: search results, the cited provisions, or study notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lexeval.errors import DataError
from lexeval.prompts.jinja import TEMPLATES
from lexeval.tasks.tables import fold, read_text
from lexeval.tax.exams.question import Question
from lexeval.tax.experiment.options import TaxOptions
from lexeval.tax.law.citation import Cite, parse_citation
from lexeval.tax.law.section import Document
from lexeval.tax.search.law import Law

Context = Sequence[Document]


@dataclass(frozen=True)
class Search:
    """How the law is searched: with the model's own query, if it is to `rewrite` the question."""

    retriever: str
    k: int
    rewrite: bool


class Contexts:
    """Finds each question's context once, however many models and settings use it."""

    def __init__(self, questions: Sequence[Question], options: TaxOptions) -> None:
        self._questions, self._options = questions, options
        self._found: dict[str, Sequence[Context]] = {"none": [()] * len(questions)}

    @cached_property
    def law(self) -> Law:
        """Opened only if a setting needs it."""
        return self._options.law if isinstance(self._options.law, Law) else Law(self._options.law)

    def of(self, source: str, search: Search) -> Sequence[Context]:
        """Each question's documents from `none`, `search`, `gold` or `notes`."""
        key = f"search {search.retriever}" if source == "search" else source
        if key not in self._found:
            self._found[key] = {"gold": self._gold, "notes": self._notes}.get(source, lambda: self._searched(search))()
        return self._found[key]

    def rewritten(self, question: Question, query: str, search: Search) -> Context:
        """Search results for the question with the model's own query."""
        return self.law.search(f"{query}\n{question.question}", search.k, retriever=search.retriever)

    def _searched(self, search: Search) -> list[Context]:
        texts = [question.question for question in self._questions]
        return [*self.law.search_all(texts, search.k, retriever=search.retriever, progress=self._options.progress)]

    def _gold(self) -> list[Context]:
        distinct = {question.citations: question for question in self._questions}
        gold_by_citations = {citations: self._cited(question) for citations, question in distinct.items()}
        return [gold_by_citations[question.citations] for question in self._questions]

    def _cited(self, question: Question) -> Context:
        description = f"the question that starts {question.question[:50]!r}"
        if not question.citations:
            raise DataError(
                f"{description} has no citations, so it has no gold text. Add some, or change --context-from."
            )
        provisions: dict[Cite, Document] = {}
        for text in question.citations:
            if not (citation := parse_citation(text)):
                raise DataError(
                    f"{description} cites {text[:60]!r}, which cannot be read. Write it as 83(b) or 1.83-1(b)."
                )
            if not (document := self.law.provision(text)):
                raise DataError(
                    f"{description} cites {citation}, which is not in {self.law.folder}. Add the law that "
                    "contains it with `lexeval tax index FILE`."
                )
            provisions[citation] = document
        return [
            provisions[one] for one in provisions if not any(other != one and other.holds(one) for other in provisions)
        ]

    def _notes(self) -> list[Context]:
        source = Path(self._options.notes or TEMPLATES / "tax" / "notes").expanduser()
        kinds = dict.fromkeys(question.type for question in self._questions)
        notes = {kind: [Document("", "", _note(source, kind))] for kind in kinds}
        return [notes[question.type] for question in self._questions]


def _note(source: Path, kind: str) -> str:
    if source.is_dir():
        files = {fold(file.stem): file for file in sorted(source.iterdir()) if file.suffix.lower() in (".txt", ".md")}
        if fold(kind) not in files:
            raise DataError(
                f"there are no study notes for the type {kind!r}. Give --notes a single file to use for all types, or "
                f"a folder that contains {kind}.txt."
            )
        source = files[fold(kind)]
    if not (text := read_text(source).strip()):
        raise DataError(f"{source} is empty. Write the notes in it.")
    return text

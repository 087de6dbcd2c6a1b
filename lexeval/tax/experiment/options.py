"""The options of the tax commands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, Literal

from lexeval.engine.options import RunOptions
from lexeval.errors import InputError
from lexeval.models.access import MODEL_HELP, RequestOptions
from lexeval.options import Options, listed, option
from lexeval.tax.exams.question import Question
from lexeval.tax.setting import CONTEXTS, PAPER, Setting

if TYPE_CHECKING:
    from lexeval.models.prices import Price
    from lexeval.models.resolve import ModelLike
    from lexeval.tax.search.law import Law

File = str | PathLike[str]
Questions = File | Sequence[File] | Sequence[Question]
RETRIEVERS = "hybrid, keyword, bm25, dense, dense:MODEL or paper"
_VARIED = ("context_from", "cot", "shots", "self_check")


@dataclass(frozen=True, kw_only=True)
class ExamOptions(Options):
    """Questions."""

    exam: str = option("all", "which exam", choices=["cfr", "usc", "all"])
    n: int | Literal["all"] | None = option(
        None, "questions of each type (default: 100, or all that --questions holds)", least=1, choices=["all"]
    )
    seed: int = option(42, "of the questions and their order")
    questions: Questions | None = option(None, "the paper's released files, or your own", "FILE", many=True)
    shots_from: Questions | None = option(None, "your own worked examples", "FILE", many=True)


@dataclass(frozen=True, kw_only=True)
class LawOptions(Options):
    """The law."""

    law: File | Law | None = option(None, "the indexed law's folder (default: in lexeval's cache)", "DIR")
    retriever: str | None = option(None, f"{RETRIEVERS} (default: keyword for a rewritten query, else hybrid)")
    k: int = option(4, "documents that a search gives", least=1)


@dataclass(frozen=True, kw_only=True)
class Grading(Options):
    """Grading."""

    grader: ModelLike | None = option(None, "a model that marks answers, inside the same budget", "MODEL")
    grade: str = option("unclear", "which answers the grader marks", choices=["unclear", "all"])
    grader_max_output: int | None = option(None, "tokens for a verdict (default: 512, and more if it is cut)", least=1)
    grader_price: str | Sequence[float] | Price | None = option(None, "(default: as for --price)", "IN,OUT")


@dataclass(frozen=True, kw_only=True)
class TaxOptions(RunOptions, Grading, RequestOptions, LawOptions, ExamOptions):
    """Models and settings, where several values give every combination."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 1024

    model: ModelLike | Sequence[ModelLike] | None = option(None, f"{MODEL_HELP} (default: local)", "MODEL", many=True)
    context_from: str | Sequence[str] = option("none", "what law the prompt holds", choices=CONTEXTS, many=True)
    cot: bool | Sequence[bool] = option(False, "ask for reasoning first; `both` runs with and without", many=True)
    shots: int | Sequence[int] = option(0, "worked examples of the same type", many=True)
    self_check: bool | Sequence[bool] = option(False, "have the model review its answer; or `both`", many=True)
    settings: str | Sequence[str | Setting] | None = option(
        None, "instead: paper (its eleven), or names such as gold+cot+3-shot", many=True
    )
    rewrite: bool | None = option(None, "have the model write the search query (default: for API models)")
    notes: File | None = option(None, "your study notes: one file, or a folder of <type>.txt", "PATH")
    template: File | None = option(None, "your own Jinja template", "FILE")
    context: int | Literal["max"] = option(
        8192, "tokens for prompt and answer together, or max", least=1, choices=["max"]
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings is not None:
            self.refuse(*_VARIED, why="--settings decides it", fix="Drop one of them.")
        if not (cells := self.cells):
            raise InputError("there is no setting to run. Give each list at least one value.")
        contexts = {setting.context_from for setting in cells}
        if "search" not in contexts:
            self.refuse(
                "retriever", "k", *(["rewrite"] if self.rewrite else []), why="no setting has --context-from search"
            )
        if "notes" not in contexts:
            self.refuse("notes", why="no setting has --context-from notes")
        if not any(setting.shots for setting in cells):
            self.refuse("shots_from", why="there are no --shots")
        if self.grader is None:
            self.refuse("grade", "grader_price", "grader_max_output", why="there is no --grader")

    @property
    def cells(self) -> list[Setting]:
        """Each setting that is to be run."""
        if self.settings is None:
            found = [Setting(*values) for values in product(*(listed(getattr(self, name)) for name in _VARIED))]
        else:
            found = [each for name in listed(self.settings) for each in (PAPER if name == "paper" else [_named(name)])]
        return list(dict.fromkeys(found))


def _named(name: str | Setting) -> Setting:
    """The inverse of `str(setting)`."""
    if isinstance(name, Setting):
        return name
    context, *extras = str(name).lower().split("+")
    shots = [extra for extra in extras if extra.endswith("-shot") and extra[:-5].isdecimal()][:1]
    if set(extras) - {"cot", "check", *shots}:
        raise InputError(
            f"cannot read the setting {name!r}. Write `paper`, or a context and extras: gold+cot+3-shot+check."
        )
    return Setting(context, "cot" in extras, int(shots[0][:-5]) if shots else 0, "check" in extras)

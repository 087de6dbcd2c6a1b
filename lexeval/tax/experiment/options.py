"""The options of the tax commands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, Literal

from lexeval.engine.options import RunOptions
from lexeval.errors import InputError
from lexeval.models.access import MODEL_HELP, RequestOptions
from lexeval.options import Options, expand_grid, listed, option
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

    exam: str = option(
        "all", "which exam to set: on the regulations (cfr), the statutes (usc) or both", choices=["cfr", "usc", "all"]
    )
    n: int | Literal["all"] | None = option(
        None, "the number of questions of each type (default: 100, or all in --questions)", least=1, choices=["all"]
    )
    seed: int = option(42, "the random seed for the questions and their order")
    questions: Questions | None = option(
        None, "read the questions from the paper's released files, or from your own", "FILE", many=True
    )
    shots_from: Questions | None = option(None, "read the worked examples from these files", "FILE", many=True)


@dataclass(frozen=True, kw_only=True)
class LawOptions(Options):
    """The law."""

    law: File | Law | None = option(None, "the folder of the indexed law (default: in lexeval's cache)", "DIR")
    retriever: str | None = option(
        None, f"how to search: {RETRIEVERS} (default: keyword for a rewritten query, else hybrid)"
    )
    k: int = option(4, "the number of documents that a search returns", least=1)


@dataclass(frozen=True, kw_only=True)
class TaxOptions(RunOptions, RequestOptions, LawOptions, ExamOptions):
    """Models and settings, where several values give every combination."""

    DEFAULT_OUTPUT_LIMIT: ClassVar[int] = 1024

    model: ModelLike | Sequence[ModelLike] | None = option(None, f"{MODEL_HELP} (default: local)", "MODEL", many=True)
    context_from: str | Sequence[str] = option(
        "none", "where the law in the prompt comes from", choices=CONTEXTS, many=True
    )
    cot: bool | Sequence[bool] = option(
        False, "ask for reasoning before the answer; `both` runs with and without it", many=True
    )
    shots: int | Sequence[int] = option(0, "the number of worked examples in each prompt", many=True)
    self_check: bool | Sequence[bool] = option(
        False, "have the model review its answer; `both` runs with and without that", many=True
    )
    settings: str | Sequence[str | Setting] | None = option(
        None, "run these settings: paper for the paper's eleven, or names such as gold+cot+3-shot", many=True
    )
    rewrite: bool | None = option(None, "have the model write the search query (default: for API models)")
    notes: File | None = option(None, "your study notes: one file, or a folder of <type>.txt", "PATH")
    template: File | None = option(None, "use your own Jinja template for the prompt", "FILE")
    context: int | Literal["max"] = option(
        8192, "the token limit for the prompt and reply together, or max for the model's own", least=1, choices=["max"]
    )
    grader: ModelLike | None = option(None, "a model that grades the answers, within the same budget", "MODEL")
    grade: str = option("unclear", "which answers the grader sees", choices=["unclear", "all"])
    grader_max_output: int | None = option(
        None, "the grader's output token limit (default: 512, raised if its reply is incomplete)", least=1
    )
    grader_price: str | Sequence[float] | Price | None = option(
        None, "the grader's price in USD per million tokens (default: as for --price)", "IN,OUT"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.settings is not None:
            self.refuse(*_VARIED, why="--settings decides it", fix="Drop one of them.")
        cells = self.cells
        if not cells:
            raise InputError("there is no setting to run. Give each list at least one value.")
        contexts = {setting.context_from for setting in cells}
        if "search" not in contexts:
            self.refuse("retriever", "k", why="no setting has --context-from search")
            if self.rewrite:
                self.refuse("rewrite", why="no setting has --context-from search")
        if "notes" not in contexts:
            self.refuse("notes", why="no setting has --context-from notes")
        if not any(setting.shots for setting in cells):
            self.refuse("shots_from", why="there are no --shots")
        if self.grader is None:
            self.refuse("grade", "grader_price", "grader_max_output", why="there is no --grader")

    @property
    def cells(self) -> list[Setting]:
        """Each setting that is to be run."""
        settings: list[Setting] = []
        if self.settings is None:
            varied = {name: getattr(self, name) for name in _VARIED}
            settings = [Setting(**values) for values in expand_grid(varied, _VARIED)]
        else:
            for name in listed(self.settings):
                settings += PAPER if name == "paper" else [_parse_setting(name)]
        return list(dict.fromkeys(settings))


def _parse_setting(name: str | Setting) -> Setting:
    """Read a setting from its name, such as `gold+cot+3-shot`."""
    if isinstance(name, Setting):
        return name
    context, *extras = str(name).lower().split("+")
    shots = None
    for extra in extras:
        count = extra.removesuffix("-shot")
        if shots is None and count != extra and count.isdecimal():
            shots = int(count)
        elif extra not in ("cot", "check"):
            raise InputError(
                f"cannot read the setting {name!r}. Write `paper`, or a context and extras: gold+cot+3-shot+check."
            )
    return Setting(context, "cot" in extras, shots or 0, "check" in extras)

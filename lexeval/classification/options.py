"""The options of an evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from lexeval.engine.options import RunOptions
from lexeval.errors import InputError, unknown
from lexeval.models.access import MODEL_HELP, RequestOptions
from lexeval.options import Options, listed, option
from lexeval.tasks.layout import FileOptions, typed_files
from lexeval.training import TRAINERS
from lexeval.training.job import FineTuningOptions
from lexeval.training.rows import LEAST

if TYPE_CHECKING:
    from lexeval.engine.experiment import Solver
    from lexeval.models.prices import Price
    from lexeval.models.resolve import ModelLike
    from lexeval.prompts.prompt import Side
    from lexeval.tasks import Data, TaskLike
    from lexeval.tasks.examples import Files
    from lexeval.tasks.label_set import LabelsLike
    from lexeval.tasks.unlabelled import Texts

CLASSIFIER_HELP = f"{MODEL_HELP}; or a baseline, such as baseline:svm"
MATCHER_NAMES = ("strict", "paper")
REASONING_TOKENS = 1024
NOT_FOR_CLASSIFY = ("data", "split", "n", "prompts", "repeats")
ESCALATE_BELOW = 0.95


@dataclass(frozen=True, kw_only=True)
class RowOptions(FileOptions):
    """Rows."""

    task: TaskLike = field(kw_only=False)
    data: Data = option(
        None,
        "read the rows from a file, a folder of <task>/<split> files, or `sample` (default: the Hugging Face hub)",
        "PATH",
    )
    train_data: Files = option(
        None,
        "the labelled rows for demonstrations and baselines; may be repeated, and a later file overrides an earlier "
        "one (default: the train split)",
        "FILE",
        repeat=True,
        read=typed_files,
    )
    split: str | None = option(
        None, "the split to evaluate (default: test, or every row of your own file)", read=str.lower
    )
    n: int | Literal["all"] | None = option(1000, "the number of rows to evaluate, or all", least=1, choices=["all"])
    seed: int = option(42, "the random seed (default: 42, which draws the paper's rows)")

    @property
    def size(self) -> int | None:
        """How many rows are wanted; None for all."""
        return None if self.n == "all" else self.n


@dataclass(frozen=True, kw_only=True)
class PromptOptions(RequestOptions):
    """Prompts."""

    prompts: str | PathLike[str] | None = option(
        None, "send this file's input_text column as the prompts, and score against its answer column", "FILE"
    )
    template: str | PathLike[str] = option("basic", "the prompt template: a built-in name, or a file")
    shots: int = option(0, "the number of demonstrations (labelled examples) in each prompt")
    demos: str = option("random", "how the demonstrations are chosen", choices=["random", "nearest"])
    demo_tokens: int | None = option(None, "truncate each demonstration to this many tokens", least=1, none_is_off=True)
    shared_prefix: bool = option(
        False, "put the labels and one fixed set of demonstrations first, so that the provider can cache them"
    )
    truncate: Side = option(
        "end", "which part to drop from a document that is too long", choices=["end", "start", "middle"]
    )
    cot: bool = option(False, "have the model reason before it answers")
    structured: bool = option(False, "have the server restrict replies to a JSON schema of the labels")
    repeats: int = option(
        1, "repeat the run K times with new requests, and report how much the score varies", "K", least=1
    )
    solver: Solver[Any] | None = None
    """Your own solver, which replaces the default of one prompt for each row."""

    def refuse_unused(self) -> None:
        super().refuse_unused()
        if self.prompts:
            self.refuse(
                "data",
                "template",
                "shots",
                "shared_prefix",
                "truncate",
                "cot",
                why="--prompts sends its prompts unchanged",
            )
        if not self.shots:
            self.refuse("demos", "demo_tokens", why="there are no --shots")
        if self.shared_prefix and self.demos == "nearest":
            raise InputError(
                "--demos nearest shows each row different demonstrations, and --shared-prefix shows every row the "
                "same ones. Drop one of them."
            )
        if self.structured:
            self.refuse("cot", why="--structured allows nothing but the labels", fix="Drop one of them.")

    @property
    def output_limit(self) -> int:
        return self.max_output or (REASONING_TOKENS if self.cot else self.DEFAULT_OUTPUT_LIMIT)


@dataclass(frozen=True, kw_only=True)
class MatchingOptions(Options):
    """Reading the answers."""

    matcher: str = option("strict", "how replies are matched to labels", choices=MATCHER_NAMES)
    reader: ModelLike | None = option(
        None,
        "a model that reads the replies that match no label clearly, within the same budget",
        "MODEL",
        none_is_off=True,
    )
    reader_price: str | Sequence[float] | Price | None = option(
        None, "the price of the --reader model (default: as for --price)", "IN,OUT"
    )

    def refuse_unused(self) -> None:
        super().refuse_unused()
        if self.reader is None:
            self.refuse("reader_price", why="there is no --reader")
        elif self.matcher != "strict":
            self.refuse("reader", why="the paper's matcher never passes a reply to a reader")


@dataclass(frozen=True, kw_only=True)
class ThresholdOptions(Options):
    """An accuracy guarantee."""

    target_accuracy: float | None = option(
        None,
        "find the confidence threshold above which answers reach this accuracy, such as 0.9; implies --confidence",
        "SHARE",
        most=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target_accuracy in (0, 1):
            raise InputError("--target-accuracy must be above 0 and below 1, such as 0.9: no sample can show 100%.")


@dataclass(frozen=True, kw_only=True)
class ConfidenceOptions(ThresholdOptions):
    """Confidence, and a cascade."""

    confidence: bool = option(False, "measure the model's confidence in each answer")
    samples: int = option(
        5, "how many answers to sample for the confidence, if the model gives no probabilities", least=2, most=100
    )
    escalate_to: ModelLike | None = option(
        None, "send low-confidence rows to this stronger model, within the same budget", "MODEL", none_is_off=True
    )
    escalate_below: float | None = option(
        None,
        f"escalate the rows whose confidence is below this (default: {ESCALATE_BELOW}, or --like's threshold)",
        "SHARE",
        most=1,
    )
    escalation_price: str | Sequence[float] | Price | None = option(
        None, "the price of the --escalate-to model (default: as for --price)", "IN,OUT"
    )

    def refuse_unused(self) -> None:
        super().refuse_unused()
        if self.escalate_to is None:
            self.refuse("escalate_below", "escalation_price", why="there is no --escalate-to")
        if not self.wants_confidence:
            self.refuse("samples", why="there is no --confidence")

    @property
    def wants_confidence(self) -> bool:
        return self.confidence or self.target_accuracy is not None or self.escalate_to is not None


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Options):
    """Learning from labelled rows."""

    train_rows: int | None = option(
        None, "train on a seeded sample of N training rows (default: all of them)", "N", least=LEAST, none_is_off=True
    )


@dataclass(frozen=True, kw_only=True)
class LearningOptions(TrainingOptions):
    """Combining a model with the small model."""

    learn: bool = option(
        False,
        "combine the model's answers with baseline:hybrid; the model is also asked about up to 1,000 training rows",
    )

    def refuse_unused(self) -> None:
        super().refuse_unused()
        if not self.learn:
            return
        self.refuse("prompts", why="--learn needs a prompt for each training row too", fix="Drop one of them.")
        self.refuse("solver", why="--learn decides what is asked", fix="Drop one of them.")
        self.refuse("reader", why="the answers of --learn are labels, which need no reader")
        self.refuse(
            "pilot",
            why="--learn pays for all its training rows before its first answer",
            fix="Run the pilot without --learn. Its answers will be reused.",
        )


@dataclass(frozen=True, kw_only=True)
class EvalOptions(
    FineTuningOptions, LearningOptions, RunOptions, ConfidenceOptions, MatchingOptions, PromptOptions, RowOptions
):
    """The model."""

    model: ModelLike = option("local", CLASSIFIER_HELP)


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(EvalOptions):
    """The models."""

    model: ModelLike | Sequence[ModelLike] | None = option(  # type: ignore[assignment]
        None, f"{CLASSIFIER_HELP}; may be repeated (default: current models of three providers)", repeat=True
    )


@dataclass(frozen=True, kw_only=True)
class PreviewOptions(EvalOptions):
    """The model."""

    model: ModelLike = option(
        "gpt-3.5-turbo", "the model whose prompts and token counts to show (default: the paper's gpt-3.5-turbo)"
    )


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(RunOptions, ThresholdOptions, MatchingOptions, FileOptions):
    """What is scored."""

    task: TaskLike = field(kw_only=False)
    answers: str | PathLike[str] = field(kw_only=False)
    data: Data = option(None, "where the task's rows are, for its current labels and for the baselines", "PATH")
    train_data: Files = option(
        None, "the training rows, for the baselines; may be repeated", "FILE", repeat=True, read=typed_files
    )
    out: str | PathLike[str] | None = option(None, "save a file of answers as a run, for compare and report", "DIR")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse("pilot", "cache", why="`score` asks for no answers")
        if self.reader is None:
            self.refuse("budget", "price", "base_url", "batch", why="there is no --reader")


@dataclass(frozen=True, kw_only=True)
class BaselineOptions(FineTuningOptions, TrainingOptions, RowOptions):
    """Baselines."""

    train: str | Sequence[str] | None = option(
        None, "also train a baseline: hybrid, svm, encoder or embedding; may be repeated", repeat=True
    )
    n: int | Literal["all"] | None = option(
        None,
        "the number of rows to evaluate, or all (default: 1000, or a quarter of a file that is also trained on)",
        least=1,
        choices=["all"],
    )
    out: str | PathLike[str] | None = option(None, "the folder for a trained baseline (default: under runs/)", "DIR")
    progress: bool = option(True, "show a progress bar")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.trainers:
            if name not in TRAINERS:
                raise InputError(unknown("baseline to train", name, TRAINERS))
        if "encoder" not in self.trainers:
            self.refuse(
                *vars(self.to(FineTuningOptions)), why="there is no --train encoder", fix="Add that, or drop it."
            )
        if not self.trainers:
            self.refuse("out", why="only a trained baseline is saved", fix="Add --train svm, or drop it.")
            self.refuse("train_rows", why="nothing is trained", fix="Add --train hybrid, or drop it.")

    @property
    def trainers(self) -> list[str]:
        """The names of the baselines to train. One value of `train` may list several, separated by commas."""
        names = []
        for value in listed(self.train or []):
            names += [name.strip().lower() for name in value.split(",")]
        return list(dict.fromkeys(names))


@dataclass(frozen=True)
class PaperOptions(Options):
    """The paper's files."""

    data: str | PathLike[str] | None = option(
        None, "a clone of coastalcph/zeroshot_lexglue, or its files (default: download them)", "DIR"
    )
    out: str | PathLike[str] | None = option(None, "save each file as a run there, for `compare` and `report`", "DIR")
    progress: bool = option(True, "show a progress bar")


@dataclass(frozen=True)
class _WithTexts(Options):
    texts: Texts


@dataclass(frozen=True, kw_only=True)
class ClassifyOptions(EvalOptions, _WithTexts):
    """Labelling."""

    task: Any = None
    labels: LabelsLike | None = field(
        default=None, kw_only=False, metadata=FileOptions.__dataclass_fields__["labels"].metadata
    )
    model: Any = option(None, f"{CLASSIFIER_HELP} (default: local)")
    like: Any = option(
        None, "use the model, labels, prompt and threshold of this run, or the labels of this task", "RUN_OR_TASK"
    )
    corrections: Files = option(
        None,
        "keep the labels of this reviewed sheet; a random sample from `pick` also gives an accuracy guarantee for "
        "these texts; may be repeated",
        "SHEET",
        repeat=True,
    )
    clauses: bool = option(False, "label each clause of a document, instead of the whole document")
    output: str | PathLike[str] | None = option(
        None, "the file to write the labels to (default: NAME.labelled.EXT beside FILE)", "FILE", short="-o"
    )
    estimate: bool = option(False, "only estimate the cost, and send nothing")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.refuse(*NOT_FOR_CLASSIFY, why="classify labels each of its texts once")
        if self.like is not None:
            self.refuse("labels", "multi_label", why="--like brings its labels")
        elif self.labels is None and not self.train_data:
            raise InputError("there are no labels to choose from. Add --labels 'A,B,C', --labels FILE or --like RUN.")

    @property
    def awaits_stored_options(self) -> bool:
        return self.like is not None


@dataclass(frozen=True, kw_only=True)
class PickOptions(_WithTexts):
    """The sample."""

    labels: LabelsLike | None = field(
        default=None, kw_only=False, metadata=FileOptions.__dataclass_fields__["labels"].metadata
    )
    like: Any = option(None, "use the labels of this run, task or task file", "RUN_OR_TASK")
    n: int = option(150, "the number of texts to draw", least=1)
    purpose: str = option("measuring", "what the labels are for", choices=["measuring", "training"])
    train_data: Files = option(
        None, "with --for training, the rows labelled so far; may be repeated", "FILE", repeat=True, read=typed_files
    )
    seed: int = option(42, "the random seed; the same seed draws the same sample")
    clauses: bool = option(False, "draw clauses instead of whole documents")
    text_column: str | None = option(None, "the column with the texts (default: text)")
    multi_label: bool | None = option(None, "whether a text may have several labels")
    output: str | PathLike[str] | None = option(
        None, "the sheet to write (default: NAME.sample.EXT or NAME.training.EXT beside FILE)", "FILE", short="-o"
    )
    progress: bool = option(True, "show a progress bar")


@dataclass(frozen=True)
class AuditOptions(Options):
    """The audit."""

    runs: Any
    output: str | PathLike[str] | None = option(
        None, "the sheet to write, for you to correct (default: TASK.audit.csv)", "FILE", short="-o"
    )
    top: int | None = option(None, "list only this many rows (default: all that are suspect)", least=1)

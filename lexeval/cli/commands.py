"""The table of commands. The functions that run them are in `actions.py`."""

from __future__ import annotations

import argparse
from pathlib import Path

from lexeval.cli import actions, flags, tasks
from lexeval.cli.parser import DETAILS, FAIL_UNDER, JSON, Argument, Command, CommandGroup

_TASK = Argument(
    "task",
    metavar="TASK",
    help="your own labelled file, a LexGLUE task such as ledgar, `all` for the seven LexGLUE tasks, "
    "or legalbench:NAME (a task, a category or `all`)",
)
_TEXTS = Argument(
    "texts",
    type=Path,
    metavar="FILE_OR_FOLDER",
    help="a table of texts, or a PDF, Word, HTML or text document, or a folder of documents",
)
_RESCORE_TASK = Argument(
    "--task",
    help="the task to score a file of answers on. With your own file, runs are rescored against its current labels",
)
# `estimate` and `prompts` accept every flag of `eval`, so that changing one word previews a run.
_EVAL_ARGUMENTS = [_TASK, JSON, DETAILS, FAIL_UNDER]
_EVAL_COMMON = ["model", "budget", "n", "data", "split", "shots", "template", "out"]

_EVAL_EXAMPLES = """examples:
  Try a small local model on the built-in sample, for free:
    lexeval eval ledgar --data sample

  Score an API model on your own labelled file, and spend at most $0.25:
    lexeval eval clauses.csv --model gpt-6-luna --budget 0.25"""

_STUDY_EXAMPLES = """Each combination of a model and its settings is called an arm. To try
several values, repeat --model or any flag that changes the requests.

examples:
  Compare two models, each with and without demonstrations:
    lexeval study ledgar --model gpt-6-luna --model gpt-6.2-sol --shots 0 --shots 4 --budget 5

  Find the cheapest model that scores at least 85% on your own file:
    lexeval study clauses.csv --model gpt-6-luna --model gpt-6.2-sol --at-least 0.85 --budget 2"""

_CLASSIFY_EXAMPLES = """examples:
  Label a table with the model, labels and prompt of an earlier run:
    lexeval classify new.csv --like runs/final --budget 10

  Label each clause of every document in a folder, with labels of your own:
    lexeval classify contracts/ --clauses --labels Payment,Term,Other --model gpt-6-luna --budget 1"""

_TAX_EXAMPLES = """This is a benchmark, not tax advice.

example:
  lexeval tax eval --exam cfr -n 5 --context-from notes"""

COMMANDS: dict[str, Command | CommandGroup] = {
    "tasks": Command(
        "list the tasks, or the labels of one task",
        tasks.list_tasks,
        options=["lexeval.tasks.layout:FileOptions"],
        arguments=[
            Argument("task", nargs="?", metavar="TASK", help="the task, or your own file, whose labels to list"),
            Argument("--data", metavar="DIR", help="a local copy of the LegalBench repository"),
            JSON,
        ],
    ),
    "prompts": Command(
        "print the prompts that a run would send, as JSON Lines",
        actions.prompts,
        options=["lexeval.classification.options:PreviewOptions"],
        arguments=_EVAL_ARGUMENTS,
        common=_EVAL_COMMON,
    ),
    "estimate": Command(
        "estimate the cost of a run, without sending any request",
        actions.estimate,
        options=["lexeval.classification.options:EstimateOptions"],
        arguments=_EVAL_ARGUMENTS,
        common=_EVAL_COMMON,
    ),
    "eval": Command(
        "run a model on a labelled task within a budget, and score its answers",
        actions.evaluate,
        options=["lexeval.classification.options:EvalOptions"],
        arguments=_EVAL_ARGUMENTS,
        common=_EVAL_COMMON,
        examples=_EVAL_EXAMPLES,
    ),
    "study": Command(
        "compare models and prompts on one or more tasks, within one budget",
        actions.study,
        options=["lexeval.studies.options:StudyOptions"],
        arguments=[
            Argument(
                "task",
                nargs="+",
                metavar="TASK",
                help="any task that `eval` takes, or tax, tax:cfr, tax:usc or contracts, or a study's TOML file",
            ),
            Argument(
                "--at-least",
                type=flags.share,
                metavar="SHARE",
                default=argparse.SUPPRESS,
                help="find the cheapest arm that is shown to reach this score, e.g. 0.85",
            ),
            JSON,
            Argument("--details", action="store_true", help="also show a table for each task"),
            Argument(
                "--fail-under",
                type=flags.share,
                metavar="SHARE",
                help="exit with code 4 if the best arm's score is below this, e.g. 0.8",
            ),
        ],
        leave_out=["name", "at_least"],
        common=["model", "budget", "estimate", "n", "data", "split", "shots", "template", "race", "out"],
        examples=_STUDY_EXAMPLES,
    ),
    "score": Command(
        "score an earlier run again, or score a file of answers",
        actions.score,
        options=["lexeval.classification.options:ScoreOptions"],
        arguments=[
            _TASK,
            Argument(
                "answers",
                metavar="FILE_OR_RUN",
                help="a run's folder, or a file with the columns `prediction` and `answer` (the correct label)",
            ),
            JSON,
            DETAILS,
            FAIL_UNDER,
        ],
        leave_out=["pilot", "cache", "generate"],
    ),
    "baselines": Command(
        "score the chance baselines and the trained baselines",
        actions.baselines,
        options=["lexeval.classification.options:BaselineOptions"],
        arguments=[_TASK, JSON],
    ),
    "compare": Command(
        "test whether the scores of two runs differ",
        actions.compare,
        arguments=[
            Argument("a", metavar="A", help="a run's folder or, with --task, a file of answers"),
            Argument("b", metavar="B", help="the run to compare it with. Differences are A minus B"),
            Argument(
                "--matcher",
                type=str.lower,
                metavar="NAME",
                help="how answers are matched to labels: strict or paper (default: the matcher of A)",
            ),
            Argument("--fail-on-drop", action="store_true", help="exit with code 4 if A is significantly below B"),
            _RESCORE_TASK,
            JSON,
        ],
    ),
    "report": Command(
        "write a report of one or more runs, as HTML, Markdown, LaTeX or CSV",
        actions.report,
        options=["lexeval.report.api:ReportOptions"],
        arguments=[Argument("runs", nargs="+", metavar="RUN", help="the folders of the runs"), _RESCORE_TASK, JSON],
    ),
    "pick": Command(
        "write some of your own texts to a sheet for you to label, to measure or to train a model",
        actions.pick,
        options=["lexeval.classification.options:PickOptions"],
        arguments=[
            _TEXTS,
            Argument(
                "--for",
                dest="purpose",
                type=str.lower,
                choices=["measuring", "training"],
                default=argparse.SUPPRESS,
                help="measuring (the default) draws a random sample; training picks the texts that teach a model most",
            ),
            JSON,
        ],
        leave_out=["purpose"],
    ),
    "classify": Command(
        "label your own unlabelled texts with a model",
        actions.classify,
        options=["lexeval.classification.options:ClassifyOptions"],
        arguments=[_TEXTS, JSON],
        leave_out="lexeval.classification.options:NOT_FOR_CLASSIFY",
        common=["like", "labels", "model", "budget", "estimate", "output", "clauses", "text_column", "corrections"],
        examples=_CLASSIFY_EXAMPLES,
    ),
    "audit": Command(
        "list the rows whose gold label is most likely to be wrong",
        actions.audit,
        options=["lexeval.classification.options:AuditOptions"],
        arguments=[
            Argument("runs", nargs="+", metavar="RUN", help="the folders of runs on one task, or of a study"),
            _RESCORE_TASK,
            JSON,
        ],
    ),
    "paper": Command(
        "score the published ChatGPT answers to LexGLUE with both matchers",
        actions.paper,
        options=["lexeval.classification.options:PaperOptions"],
        arguments=[JSON],
    ),
    "tax": CommandGroup(
        "test models on generated US tax exams, with and without the law",
        "lexeval.cli.tax:COMMANDS",
        examples=_TAX_EXAMPLES,
    ),
    "contracts": CommandGroup(
        "extract facts from custody contracts, and ask questions about them", "lexeval.cli.contracts:COMMANDS"
    ),
}

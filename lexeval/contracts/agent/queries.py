"""The fixed questions: an entity and a task."""

from dataclasses import dataclass
from typing import Literal, get_args

from lexeval.contracts.reviewing.options import parse_columns
from lexeval.errors import InputError, unknown
from lexeval.options import check_number

Task = Literal[
    "explore",
    "masters",
    "master_dates",
    "termination",
    "parties",
    "clause",
    "summarise",
    "compare",
    "current_term",
    "due",
    "law",
    "funds",
    "review",
]
TASKS: tuple[Task, ...] = tuple(task for task in get_args(Task) if task != "review")
"""The tasks that can be answered without a model."""
CLAUSE_TASKS = ("clause", "summarise", "compare")
TEXT_TASKS = ("summarise", "compare", "review")
ENTITY_FIELDS = ("fund", "trust", "custodian", "party", "other_party")

_WORDING = {
    "explore": "Explore all contracts",
    "masters": "Find the master agreements",
    "master_dates": "Find the master dates",
    "termination": "Find the termination dates",
    "parties": "Find the parties to the contracts",
    "clause": "Find the {} clause",
    "summarise": "Summarise the {} clause",
    "compare": "Compare the {} clause",
    "current_term": "Find the end of the current term",
    "due": "Find what is due within {1} days",
    "law": "Find the governing law",
    "funds": "Find the funds",
    "review": "Review the contracts",
}


@dataclass(frozen=True, slots=True)
class Query:
    """A fixed question, which a built-in script answers.

    Attributes:
        task: What to find, such as "termination", "parties" or "compare".
        clause: The subject of the clause, for the tasks that need one.
        fund: The question is about the contracts that have this fund and all the other named parties.
        trust: The name of a trust.
        custodian: The name of a custodian.
        party: The name of a party in any role.
        other_party: The name of a second party in any role.
        previous: Ask about the contracts of the previous answer, instead of naming parties.
        within: How many days ahead the task "due" looks.
        columns: For the task "review", a line of the form NAME=QUESTION for each column.

    >>> print(Query("compare", clause="fees", trust="Acme Series Trust"))
    Compare the fees clause of the trust "Acme Series Trust".
    """

    task: Task
    clause: str | None = None
    fund: str | None = None
    trust: str | None = None
    custodian: str | None = None
    party: str | None = None
    other_party: str | None = None
    previous: bool = False
    within: int | None = None
    """For `due`: how many days ahead to look, 90 if not given."""
    columns: str | None = None

    def __post_init__(self) -> None:
        if self.task not in get_args(Task):
            raise InputError(unknown("task", str(self.task), TASKS))
        if self.task in CLAUSE_TASKS and not str(self.clause or "").strip():
            raise InputError(f"the task {self.task} needs a clause, such as 'fees and expenses'.")
        if self.clause and self.task not in CLAUSE_TASKS:
            raise InputError(
                f"the task {self.task} takes no clause. Remove the clause, or choose {' or '.join(CLAUSE_TASKS)}."
            )
        for name in ("clause", "columns", *ENTITY_FIELDS):
            if not isinstance(text := getattr(self, name), str | None):
                raise InputError(f"{name} takes one name as a str, not a {type(text).__name__}.")
        if self.task == "review":
            parse_columns(self.questions)
        elif self.columns:
            raise InputError(f"the task {self.task} takes no columns. Remove them, or choose review.")
        if self.within is not None:
            check_number("within", self.within, 0, most=36_500)
            if self.task != "due":
                raise InputError(
                    f"--within applies only to the task 'due', not to {self.task!r}. Remove --within, or choose 'due'."
                )
        if self.previous and self.entities:
            raise InputError(
                "a question can be about the previous answer's contracts or about named parties, but not both."
            )

    def __str__(self) -> str:
        link = "for" if self.task == "due" else "of"
        return f"{_WORDING[self.task].format(self.clause, self.days)} {link} {self.whose}."

    @property
    def questions(self) -> dict[str, str]:
        """The question of each column of a review, by name."""
        return parse_columns([line for line in (self.columns or "").splitlines() if line.strip()])

    @property
    def days(self) -> int:
        """How far ahead `due` looks."""
        return 90 if self.within is None else self.within

    @property
    def whose(self) -> str:
        """The contracts that it is about, in words."""
        named = (f'the {role.removeprefix("other_")} "{name}"' for role, name in self.entities.items())
        return "those contracts" if self.previous else " and ".join(named) or "the whole store"

    @property
    def entities(self) -> dict[str, str]:
        """The names, by the parameter of `find_contracts` that takes each."""
        return {field: name for field in ENTITY_FIELDS if (name := getattr(self, field)) is not None}


def task_named(typed: str) -> str:
    """A task's name from the ways that people type it."""
    return typed.lower().replace("-", "_").replace("summarize", "summarise").replace("governing_law", "law")

"""Files in the paper's format: `input_text`, `answer`, `prediction` and, for a choice task, `choices`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike

from lexeval.tasks.cells import LabelIndex, as_list, as_text, document, other_cells, split_names
from lexeval.tasks.examples import Example, Split
from lexeval.tasks.tables import Sheet, SheetRow, digest, fold, read_table
from lexeval.tasks.task import Task

_COLUMNS = ("input_text", "answer", "prediction", "choices", "confidence")


@dataclass(frozen=True, slots=True)
class AnswerFile:
    """Examples, with the raw answer to each and its confidence from 0 to 1. Either is None where the file has none."""

    split: Split
    answers: Sequence[str | None]
    confidences: Sequence[float | None]
    chances: Sequence[Mapping[str, float] | None]
    """Where a multi-label row's `confidence` is an object: the chance that each label applies."""


def read_prompts(task: Task, path: str | PathLike[str]) -> Split:
    """Read examples whose text is a whole prompt, exactly as the file has it."""
    table = read_table(path, _COLUMNS)
    column = table.column("input_text", fix="--prompts takes a file with 'input_text' and 'answer'.")
    for row in table.rows:
        document(table, row, column)
    return Split(_examples(task, table), str(path), digest(path))


def read_answer_file(task: Task, path: str | PathLike[str]) -> AnswerFile:
    """Read a file with `prediction` and `answer`, and perhaps `choices` and `confidence`."""
    table = read_table(path, _COLUMNS)
    column = table.column("prediction", fix="A file of answers has 'prediction' (raw) and 'answer' (gold).")
    confidence_column = table.find("confidence") or ""
    chances = [_chances(task, table, row, confidence_column) for row in table.rows]
    split = Split(_examples(task, table), str(path), digest(path))
    answers = [_prediction(table, row, column) for row in table.rows]
    confidences = []
    for row, label_chances in zip(table.rows, chances, strict=True):
        if label_chances is None:
            confidences.append(_share(table, row, row.cells.get(confidence_column)))
        else:  # the row is only as confident as its least confident decision
            confidences.append(min((max(chance, 1 - chance) for chance in label_chances.values()), default=1))
    return AnswerFile(split, answers, confidences, chances)


def _prediction(table: Sheet, row: SheetRow, column: str) -> str | None:
    value = row.cells.get(column)
    if isinstance(value, dict) or (table.typed and column not in row.cells):
        raise table.error(row, f"{column!r} must be the raw answer as text, or null. Fix the row.")
    if isinstance(value, list):
        return "\n".join(split_names(value, (), ""))
    return None if value is None else as_text(value)


def _chances(task: Task, table: Sheet, row: SheetRow, column: str) -> dict[str, float] | None:
    if task.kind != "multi" or not isinstance(cell := row.cells.get(column), dict):
        return None
    index = LabelIndex(task.labels)
    names = {name: task.labels[index.find(name, table, row, f"Fix it in {column!r}.")].name for name in cell}
    return {names[name]: _share(table, row, chance) or 0.0 for name, chance in cell.items()}


def _share(table: Sheet, row: SheetRow, cell: object) -> float | None:
    if not (text := as_text(cell).strip()):
        return None
    with suppress(ValueError):
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        if 0 <= share <= 1:
            return share
    raise table.error(row, f"the confidence is {text[:40]!r}. Write a share from 0 to 1, such as 0.85 or 85%.")


def _examples(task: Task, table: Sheet) -> list[Example]:
    answer = table.column("answer", fix="Add that column, with the gold label names.")
    prompt = table.find("input_text") or ""
    choices = table.column("choices", fix=f"{task.name} needs each row's choices.") if task.kind == "choice" else ""
    index = LabelIndex(task.labels)
    others = [name for name in table.columns if fold(name) not in _COLUMNS]
    examples = []
    for position, row in enumerate(table.rows):
        options = tuple(map(as_text, as_list(row.cells.get(choices)) or ()))
        gold = _choice(task, table, row, answer, options) if choices else _labels(task, index, table, row, answer)
        text = as_text(row.cells.get(prompt)).encode(errors="replace").decode()
        fields = other_cells(row, others)
        examples.append(Example(position, text, gold, options, fields, quoted=_quoted(text), number=row.number))
    return examples


def _quoted(prompt: str) -> str:
    """The document of a prompt in the paper's layout: in quotes, before the question and the dashed options."""
    start, end = prompt.find('"'), prompt.rfind('"\n', 0, max(prompt.rfind(":\n- "), 0))
    return prompt[start + 1 : end] if 0 <= start < end else ""


def _choice(task: Task, table: Sheet, row: SheetRow, column: str, choices: tuple[str, ...]) -> tuple[int, ...]:
    if len(choices) != len(task.labels):
        raise table.error(row, f"'choices' must be a list of {len(task.labels)} texts. Write it as a JSON list.")
    value = row.cells.get(column)
    answer = as_text(value[0] if isinstance(value, list) and len(value) == 1 else value)
    folded = [fold(choice) for choice in choices]
    if fold(answer) not in folded:
        raise table.error(row, f"{column!r} is none of the row's choices. Write the right choice's whole text.")
    return (choices.index(answer) if answer in choices else folded.index(fold(answer)),)


def _labels(task: Task, index: LabelIndex, table: Sheet, row: SheetRow, column: str) -> tuple[int, ...]:
    if table.typed and row.cells.get(column) is None:
        raise table.error(row, f"{column!r} is missing. Write the gold label names there.")
    names = split_names(row.cells.get(column), index.known)
    if task.kind == "multi" and "none" not in index.known:
        names = [name for name in names if fold(name) != "none"]
    gold = {index.find(name, table, row, f"Is this a file of {task.name} answers?") for name in names}
    if task.kind == "single" and len(gold) != 1:
        raise table.error(
            row, f"this row has {len(gold)} gold labels, and {task.name} takes exactly one. Fix {column!r}."
        )
    return tuple(sorted(gold))

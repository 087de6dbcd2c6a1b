"""Read questions from the files released with Nay et al., or from a user's own."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval.errors import DataError, LexevalWarning
from lexeval.tasks.tables import Sheet, SheetRow, fold, read_table, read_text
from lexeval.tax.exams.question import Question

MOST_OPTIONS = 26

_COLUMNS = ("question", "options", "choices", "answer", "explanation", "citations", "type")
_RELEASED_COLUMNS = ("question", "answer", "explanation", "citations")
# The released files name no type, but what a question cites tells it.
_RELEASED_TYPES = {
    r"1\.83-1.*": "cfr_forfeiture",
    r"1\.1001-1.*|1\.1015-4.*": "cfr_part_gift",
    r"301\.7701-.*": "cfr_check_the_box",
    r"83\(a\)": "usc_unrestricted_stock",
    r"83\b.*": "usc_restricted_stock",
    r"101[145]\b.*": "usc_basis",
    r"199A.*": "usc_199A",
}
_ANSWER_FORMS = "Give the option's text, its number in brackets such as (1), or its index counted from 0."


def read_questions(*paths: str | PathLike[str]) -> list[Question]:
    """Read exam questions from files.

    Args:
        paths: Question files. A folder stands for all its JSON and JSON Lines files.

    Returns:
        The questions, in the order of the files. A file that is named twice is read once.
    """
    files: dict[Path, Path] = {}
    for path in (Path(path).expanduser() for path in paths):
        inside = sorted(path.glob("*.json*")) if path.is_dir() else []
        files.update({file.resolve(): file for file in inside or [path]})
    questions = [question for file in files.values() for question in _read(file)]
    spellings = {fold(name): name for name in _RELEASED_TYPES.values()}
    return [replace(question, type=spellings.setdefault(fold(question.type), question.type)) for question in questions]


def _read(path: Path) -> list[Question]:
    table = _released(path) or read_table(path, _COLUMNS)
    text, answer = table.column("question"), table.column("answer")
    listed, kind = table.find("options", "choices"), table.find("type")
    why, cited = table.find("explanation"), table.find("citations")
    numbered = [name for name in table.columns if re.fullmatch(r"(option|choice)[ _]?\w{1,2}", fold(name))]
    numbered = [] if listed else numbered
    questions, indexes = [], []
    for row in table.rows:
        cells: Mapping[Any, Any] = row.cells  # a column that is missing is None
        stem = re.sub(r"<br ?/?>", "\n", _text(cells.get(text)))
        options = _list(cells.get(listed), r"[|\n]") or [t for name in numbered if (t := _text(cells.get(name)))]
        if not options:
            stem, options = _split_options(stem)
        _check(table, row, stem, options)
        right = _answer(table, row, cells.get(answer), options)
        if _text(cells.get(answer)) == str(right):
            indexes.append(right)
        citations = tuple(_list(cells.get(cited), r"[|;,\n]"))
        name = _text(cells.get(kind)) or path.stem
        questions.append(Question(name, stem, tuple(options), right, _text(cells.get(why)), citations))
    if len(indexes) >= 20 and 0 not in indexes:
        message = (
            f"{path}: answer numbers count from 0, but no answer is 0. If yours count from 1, write them as (1), (2)."
        )
        warnings.warn(message, LexevalWarning, stacklevel=3)
    return questions


def _released(path: Path) -> Sheet | None:
    """A JSON list of `[question, answer, explanation, citations]`."""
    if path.suffix.lower() != ".json" or not re.match(r"\s*\[\s*\[", text := read_text(path)):
        return None
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON ({error}). Fix the file.") from None
    rows = []
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, list) or not 2 <= len(entry) <= 4:
            raise DataError(f"{path}, row {number}: write each row as [question, answer, explanation, [citations]].")
        cells = dict(zip(_RELEASED_COLUMNS, entry, strict=False))
        cited = " ".join(_list(cells.get("citations"), ","))
        cells["type"] = next((name for pattern, name in _RELEASED_TYPES.items() if re.fullmatch(pattern, cited)), "")
        rows.append(SheetRow(number, cells))
    return Sheet(str(path), (*_RELEASED_COLUMNS, "type"), rows)


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell).strip()


def _list(cell: Any, separator: str) -> list[str]:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        from ast import literal_eval

        for parse in (json.loads, literal_eval):  # pandas saves a list to CSV in Python's spelling
            try:
                cell = parse(cell.strip())
                break
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    items = cell if isinstance(cell, list) else re.split(separator, _text(cell))
    return [text for item in items if (text := _text(item))]


def _split_options(text: str) -> tuple[str, list[str]]:
    """Take `(1) ... (2) ...` off the end of a question."""
    markers = list(re.finditer(r"(?<!\S)\((\d{1,2})\)\s", text))
    first = max((i for i, marker in enumerate(markers) if marker[1] == "1"), default=len(markers))
    run: list[re.Match[str]] = []
    for marker in markers[first:]:
        if int(marker[1]) == len(run) + 1:
            run.append(marker)
    if not run:
        return text, []
    ends = [marker.start() for marker in run[1:]] + [len(text)]
    return text[: run[0].start()].strip(), [text[m.end() : end].strip() for m, end in zip(run, ends, strict=True)]


def _check(table: Sheet, row: SheetRow, stem: str, options: Sequence[str]) -> None:
    if not stem:
        raise table.error(row, "the question is empty. Fill it in, or remove the row.")
    if not 2 <= len(options) <= MOST_OPTIONS:
        raise table.error(
            row,
            f"a question needs 2 to {MOST_OPTIONS} options, and this has {len(options)}. Give `options` as a list or "
            "with | between them, or end the question with (1) ... (2) ...",
        )


def _answer(table: Sheet, row: SheetRow, cell: Any, options: Sequence[str]) -> int:
    text, folded = fold(_text(cell)), [fold(option) for option in options]
    if text not in folded and re.fullmatch(r"[0-9]{1,2}\.0+", text):  # as pandas saves a column with a gap
        text = text.partition(".")[0]
    readings = set()
    if text in folded and not (isinstance(cell, int | float) and 0 <= cell < len(options)):
        readings.add(folded.index(text))
    if re.fullmatch(r"[0-9]{1,2}", text) and int(text) < len(options):
        readings.add(int(text))
    elif re.fullmatch(r"\(?[a-z]\)?", text) and not readings:
        readings.add(ord(text.strip("()")) - ord("a"))
    elif (numbered := re.fullmatch(r"\(([0-9]{1,2})\) ?(.*)", text)) and not readings:
        index = int(numbered[1]) - 1
        readings.update([index] if not numbered[2] or folded[index : index + 1] == [numbered[2]] else [])
    if len(readings) > 1:
        raise table.error(row, f"the answer {text!r} is both an index and another option's text. Write it as (1), (2).")
    if not readings or not 0 <= (right := readings.pop()) < len(options):
        raise table.error(
            row, f"the answer {_text(cell)[:60]!r} is not one of the {len(options)} options. {_ANSWER_FORMS}"
        )
    if folded.count(folded[right]) > 1:
        raise table.error(row, f"the correct option, {options[right][:60]!r}, is listed twice. Remove one.")
    return right

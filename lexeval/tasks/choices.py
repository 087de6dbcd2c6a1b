"""A user's multiple-choice questions: each row has its own choices, and its label names one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from lexeval.tasks.cells import as_list, as_text, plain
from lexeval.tasks.tables import Sheet, SheetRow, fold

_NUMBERINGS = ("from 0", "from 1")
_LETTER = re.compile(r"(?:option )?\(?([a-z])[.):]?")
_MARKER = re.compile(r"\(?([A-Za-z])[.):]\s+")


def choice_columns(table: Sheet) -> list[str]:
    """Return the one column that lists the choices, or else the columns A, B and so on. Empty if there are neither."""
    listed = table.find("choices") or table.find("options", "endings")
    if listed and any(len(_choices(row, [listed])) > 1 for row in table.rows):
        return [listed]
    lettered = []
    for letter in ascii_uppercase:
        column = table.find(letter, f"option {letter}", f"option_{letter}", f"choice_{letter}")
        if not column:
            break
        lettered.append(column)
    return lettered if len(lettered) > 1 else []


def read_choices(
    table: Sheet, columns: Sequence[str], label: str, first_number: int | None = None
) -> tuple[list[tuple[str, ...]], list[int]]:
    """Return each row's choices, and the index of its right one.

    `first_number` is the number of the first choice, 0 or 1, where the user has said which.
    """
    all_choices = [choices_of(table, row, columns) for row in table.rows]
    values = [row.cells.get(label) for row in table.rows]
    row_readings = [readings(as_text(value), choices) for value, choices in zip(values, all_choices, strict=True)]
    if first_number is None and label in table.classes:
        first_number = 0  # a Hugging Face data set numbers its classes from 0

    # A way to read labels that fits every row outranks the others.
    ways = {way for way in (*_NUMBERINGS, "letter", "text") if all(way in reading for reading in row_readings)}
    if not ways or not ways.isdisjoint(_NUMBERINGS):
        numbering = (
            _numbering(table, label, all_choices, row_readings) if first_number is None else _NUMBERINGS[first_number]
        )
        if ways and (first_number is not None or (numbering == "from 0" and isinstance(values[0], int))):
            ways = {numbering}
        else:
            ways = (ways or {"letter", "text"}).difference(_NUMBERINGS) | {numbering}

    golds = []
    for row, value, reading in zip(table.rows, values, row_readings, strict=True):
        places = {reading[way] for way in ways if way in reading}
        if len(places) != 1:
            cause = "could name two of its choices" if places else "is none of its choices"
            fix = "Write the letter of the right choice. For numbers, pass --choices-from 0 or --choices-from 1."
            raise table.error(row, f"{as_text(value)[:60]!r} {cause}. {fix}")
        golds.append(places.pop())
    return all_choices, golds


def _numbering(
    table: Sheet, label: str, all_choices: Sequence[Sequence[str]], row_readings: Sequence[Mapping[str, int]]
) -> str:
    """Return whether the labels count from 0 or from 1, which only a 0 or the last choice's number can show."""
    numbered = [index for index, reading in enumerate(row_readings) if not reading.keys().isdisjoint(_NUMBERINGS)]
    if not numbered or any("from 1" not in row_readings[index] for index in numbered):
        return "from 0"
    if any("from 0" not in row_readings[index] for index in numbered):
        return "from 1"
    index = numbered[0]
    number, choices = row_readings[index]["from 0"], all_choices[index]
    raise table.error(
        table.rows[index],
        f"the numbers in {label!r} could start at 0 or at 1. From 0, this row's {number} is {choices[number][:60]!r}; "
        f"from 1, it is {choices[number - 1][:60]!r}. Pass --choices-from 0 or --choices-from 1, or write letters.",
    )


def choices_of(table: Sheet, row: SheetRow, columns: Sequence[str]) -> tuple[str, ...]:
    """Return one row's choices, or raise an error if there are too few, too many or an empty one."""
    choices = _choices(row, columns)
    if not 2 <= len(choices) <= len(ascii_uppercase) or not all(choices):
        raise table.error(row, "a question takes 2 to 26 choices, and none may be empty. Write them as a JSON list.")
    return choices


def _choices(row: SheetRow, columns: Sequence[str]) -> tuple[str, ...]:
    cells = [row.cells.get(name) for name in columns]
    if len(cells) == 1:
        value = cells[0].get("text") or list(cells[0].values()) if isinstance(cells[0], dict) else cells[0]
        mark = next((mark for mark in "\n|" if mark in as_text(value)), ";")
        cells = as_list(value) or list(as_text(value).split(mark))
    texts = ["" if isinstance(cell, dict | list) else plain(as_text(cell)).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    markers = [_MARKER.match(text) for text in texts]
    if all(marker and marker[1].upper() == letter for marker, letter in zip(markers, ascii_uppercase, strict=False)):
        return tuple(_MARKER.sub("", text, count=1) for text in texts)  # the prompt letters them itself
    return tuple(texts)


def readings(label: str, choices: Sequence[str]) -> dict[str, int]:
    """Return the index of the choice that a label names, for each way to read it: as a letter, a number or a text."""
    name = fold(label)
    texts = [fold(choice) for choice in choices]
    places = {}
    if letter := _LETTER.fullmatch(name):
        places["letter"] = ord(letter[1]) - ord("a")
    if number := re.fullmatch(r"(\d{1,2})(?:\.0)?", name):
        places |= {"from 0": int(number[1]), "from 1": int(number[1]) - 1}
    if label.strip() in choices:
        places["text"] = choices.index(label.strip())
    elif name in texts or (name := _MARKER.sub("", name, count=1)) in texts:
        places["text"] = texts.index(name)
    return {way: place for way, place in places.items() if 0 <= place < len(choices)}

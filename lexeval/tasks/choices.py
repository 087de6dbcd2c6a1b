"""A user's multiple-choice questions: each row has its own choices, and its label names one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_uppercase

from lexeval.tasks.cells import as_list, as_text, plain
from lexeval.tasks.tables import Sheet, SheetRow, fold

_NUMBERINGS = ("from 0", "from 1")
_LETTER = re.compile(r"(?:option )?\(?([a-z])[.):]?")
_MARKER = re.compile(r"\(?([A-Za-z])[.):]\s+")


def choice_columns(table: Sheet) -> list[str]:
    """The one column that lists a row's choices, or the columns A, B and so on; none if this is no such file."""
    listed = table.find("choices") or table.find("options", "endings")
    if listed and any(len(_choices(row, [listed])) > 1 for row in table.rows):
        return [listed]
    found = (table.find(x, f"option {x}", f"option_{x}", f"choice_{x}") or "" for x in ascii_uppercase)
    return lettered if len(lettered := list(takewhile(bool, found))) > 1 else []


def read_choices(
    table: Sheet, columns: Sequence[str], label: str, first_number: int | None = None
) -> tuple[list[tuple[str, ...]], list[int]]:
    """Return each row's choices, and the index of its right one.

    `first_number` is the number of the first choice, 0 or 1, where the user has said which.
    """
    offered = [choices_of(table, row, columns) for row in table.rows]
    values = [row.cells.get(label) for row in table.rows]
    found = [readings(as_text(value), choices) for value, choices in zip(values, offered, strict=True)]
    if first_number is None and label in table.classes:
        first_number = 0  # a Hugging Face data set numbers its classes from 0

    # A way to read labels that fits every row outranks the others.
    ways = {way for way in (*_NUMBERINGS, "letter", "text") if all(way in each for each in found)}
    if not ways or not ways.isdisjoint(_NUMBERINGS):
        numbering = _numbering(table, label, offered, found) if first_number is None else _NUMBERINGS[first_number]
        if ways and (first_number is not None or (numbering == "from 0" and isinstance(values[0], int))):
            ways = {numbering}
        else:
            ways = (ways or {"letter", "text"}).difference(_NUMBERINGS) | {numbering}

    golds = []
    for row, value, each in zip(table.rows, values, found, strict=True):
        places = {each[way] for way in ways if way in each}
        if len(places) != 1:
            cause = "could name two of its choices" if places else "is none of its choices"
            fix = "Write the right one's letter. For numbers, pass --choices-from 0 or --choices-from 1."
            raise table.error(row, f"{as_text(value)[:60]!r} {cause}. {fix}")
        golds.append(places.pop())
    return offered, golds


def _numbering(table: Sheet, label: str, offered: Sequence[Sequence[str]], found: Sequence[Mapping[str, int]]) -> str:
    """Return whether the labels count from 0 or from 1, which only a 0 or the last choice's number can show."""
    numbered = [index for index, each in enumerate(found) if not each.keys().isdisjoint(_NUMBERINGS)]
    if not numbered or any("from 1" not in found[index] for index in numbered):
        return "from 0"
    if any("from 0" not in found[index] for index in numbered):
        return "from 1"
    index = numbered[0]
    number, choices = found[index]["from 0"], offered[index]
    raise table.error(
        table.rows[index],
        f"the numbers in {label!r} could start at 0 or at 1. From 0, this row's {number} is {choices[number][:60]!r}; "
        f"from 1, it is {choices[number - 1][:60]!r}. Pass --choices-from 0 or --choices-from 1, or write letters.",
    )


def choices_of(table: Sheet, row: SheetRow, columns: Sequence[str]) -> tuple[str, ...]:
    """One row's choices."""
    if not 2 <= len(choices := _choices(row, columns)) <= len(ascii_uppercase) or not all(choices):
        raise table.error(row, "a question takes 2 to 26 choices, none empty. List them as JSON.")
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
    """The choice that a label names, for each way in which it can be read."""
    name, texts, places = fold(label), [fold(choice) for choice in choices], {}
    if letter := _LETTER.fullmatch(name):
        places["letter"] = ord(letter[1]) - ord("a")
    if number := re.fullmatch(r"(\d{1,2})(?:\.0)?", name):
        places |= {"from 0": int(number[1]), "from 1": int(number[1]) - 1}
    if label.strip() in choices:
        places["text"] = choices.index(label.strip())
    elif name in texts or (name := _MARKER.sub("", name, count=1)) in texts:
        places["text"] = texts.index(name)
    return {way: place for way, place in places.items() if 0 <= place < len(choices)}

"""Rewrite what labelling tools export as a plain table: a row a text, with its labels in one column."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lexeval.errors import DataError
from lexeval.tasks.cells import as_list, as_text, literal
from lexeval.tasks.examples import Label
from lexeval.tasks.label_set import spellings
from lexeval.tasks.returned import ReturnedSheet, messages_about_other_copies, review_of
from lexeval.tasks.reviewed import ReviewColumns, unguarded
from lexeval.tasks.tables import Sheet, SheetRow, fold

YES = ("1", "true", "yes", "y", "x", *"✓✔☑☒✅")
NO = ("0", "false", "no", "n", "", "☐")
_ROW_NUMBERS = ("id", "index", "unnamed: 0")


def plain_table(table: Sheet, text: str, names: Sequence[str], given: Sequence[Label]) -> Sheet:
    """The table, with its labels in the column of one of these `names`. Labels that a tool kept apart are tuples."""
    if (review := ReviewColumns.find(table.columns)) and (len(names) > 1 or table.find(*names) == review.label):
        return reviewed_rows(table, review, names[0] if len(names) == 1 else fold(review.label).split("_")[-1])
    if not table.find(text) and table.find("data") and table.find("annotations", "completions"):
        return _label_studio(table, names[0])
    if not table.find(text):
        return table
    answer, column = table.find("answer"), table.find(*names)
    decisions = {fold(as_text(row.cells.get(answer))) for row in table.rows} if answer != column and answer else {""}
    if {""} < decisions | {""} <= {"accept", "reject", "ignore", ""} and (column or table.find("accept")):
        return _prodigy(table, table.column(text), column or names[0])
    if column is None:
        return _one_hot(table, table.column(text), names[0], given)
    if table.find("annotator") and (key := table.find("id")):
        return _agreed(table, key, table.column(text), column)
    return table


def reviewed_rows(table: Sheet, review: ReviewColumns, column: str) -> Sheet:
    """Of a sheet that lexeval wrote, the rows that a person stands behind. A model's label is no gold."""
    others = [name for name in table.columns if name != review.label and fold(name) not in ("label", "labels")]
    names = {**{name: name for name in others}, column: review.label}
    returned = ReturnedSheet(table, review, table.rows)
    reviewed = [each for each in returned if each.reviewed]
    messages = returned.messages()
    if table.file:
        messages += messages_about_other_copies(table.file, {review_of(review, each) for each in reviewed})
    if not reviewed:
        advice = f"Change a row's {review.label!r}, or write ok as its {review.status!r}."
        raise DataError(" ".join([f"no row of {table.origin} is reviewed yet.", advice, *messages]))
    table = replace(table, note=" ".join([table.note, *messages]).strip())
    done = sorted((each.row for each in reviewed), key=lambda row: row.number)
    rows = [SheetRow(row.number, {name: unguarded(row.cells.get(old)) for name, old in names.items()}) for row in done]
    return keeping(table, rows, len(table.rows) - len(rows), "that nobody reviewed")


def ticked(value: Any) -> Any:
    """The labels in Label Studio's `{"choices": [...]}` or in spaCy's `{label: 1.0}`; any other cell as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[{")):
        value = literal(value) or value
    item = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(item, dict):
        return value
    if isinstance(item.get("choices"), list):
        return item["choices"]
    if isinstance(paths := item.get("taxonomy"), list) and all(isinstance(path, list) for path in paths):
        return [" > ".join(map(as_text, path)) for path in paths]
    marks = {name: _mark(mark) for name, mark in item.items()}
    return [name for name in marks if marks[name] in YES] if set(marks.values()) <= {*YES, *NO} else value


def keeping(table: Sheet, rows: Sequence[SheetRow], left_out: int, why: str) -> Sheet:
    """The table with these rows alone, and a note on the others."""
    if not rows:
        raise DataError(f"{table.origin} has only rows {why}. Label some rows first.")
    note = f"{table.note} Left out {left_out:,} row(s) {why}.".strip() if left_out else table.note
    return replace(table, rows=rows, columns=tuple({name: None for row in rows for name in row.cells}), note=note)


def _mark(cell: Any) -> str:
    """A tick or a number, however it is written: numpy saves 1 as 1.000e+00."""
    with suppress(ValueError):
        return as_text(float(as_text(cell).replace(",", "."))) or "nan"
    return fold(as_text(cell)).removesuffix("\N{VARIATION SELECTOR-16}")


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _names(value: Any) -> tuple[str, ...]:
    return tuple(sorted(map(as_text, value if isinstance(value, list) else [value])))


def _one(table: Sheet, row: SheetRow, opinions: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    first, *others = dict.fromkeys(opinions)
    if others:
        both = " and ".join(repr("; ".join(names)) for names in (first, others[0]))
        raise table.error(row, f"its annotators disagree: {both}. Settle it in the labelling tool, and export again.")
    return first


def _label_studio(table: Sheet, column: str) -> Sheet:
    """Its full JSON. An annotation that is marked as ground truth outranks the others."""
    data, annotations = table.column("data"), table.column("annotations", "completions")
    done = [[a for a in _objects(row.cells.get(annotations)) if not a.get("was_cancelled")] for row in table.rows]

    def answers(annotation: Mapping[str, Any]) -> dict[str, Any]:
        results = [each for each in _objects(annotation.get("result")) if isinstance(each.get("value"), dict)]
        whole = (each for each in results if each["value"].keys() & {"choices", "taxonomy"})
        return {fold(as_text(each.get("from_name"))): ticked(each["value"]) for each in whole}

    asked = sorted({name for each in done for annotation in each for name in answers(annotation)})
    if not asked:
        raise DataError(f"{table.origin} has no annotation with choices. Export a text classification project.")
    if len(asked) > 1 and fold(column) not in asked:
        raise DataError(f"{table.origin} answers several questions: {', '.join(asked)}. Name one with --label-column.")
    question, rows = asked[0] if len(asked) == 1 else fold(column), []
    for row, each in zip(table.rows, done, strict=True):
        if (best := [a for a in each if a.get("ground_truth")] or each) and isinstance(row.cells.get(data), dict):
            names = _one(table, row, (_names(answers(annotation).get(question, [])) for annotation in best))
            cells = {name: cell for name, cell in row.cells[data].items() if fold(name) not in (fold(column), "labels")}
            rows.append(SheetRow(row.number, {"id": row.cells.get("id"), **cells, column: names}))
    return keeping(table, rows, len(table.rows) - len(rows), "that nobody annotated")


def _agreed(table: Sheet, key: str, text: str, column: str) -> Sheet:
    """Label Studio's CSV and JSON-MIN have a row for each annotation of a text, and one for a text with none."""
    annotator = table.column("annotator")
    texts: dict[tuple[str, str], list[SheetRow]] = {}
    for row in table.rows:
        texts.setdefault((as_text(row.cells.get(key)), as_text(row.cells.get(text))), []).append(row)
    rows = []
    for same in texts.values():
        if done := [row for row in same if as_text(row.cells.get(annotator)) or as_text(row.cells.get(column))]:
            _one(table, done[0], (_names(ticked(row.cells.get(column))) for row in done))
            rows.append(done[0])
    kept = keeping(table, rows, len(texts) - len(rows), "that nobody annotated")
    return replace(kept, columns=table.columns)


def _prodigy(table: Sheet, text: str, column: str) -> Sheet:
    """A rejected label says only what a text is not, so the text counts once a label is accepted or all are not."""
    answer, chosen = table.column("answer"), table.find("accept")
    texts: dict[str, tuple[SheetRow, dict[str, bool], list[tuple[str, ...]]]] = {}
    for row in table.rows:
        _, decided, picked = texts.setdefault(as_text(row.cells.get(text)), (row, {}, []))
        decision = fold(as_text(row.cells.get(answer)))
        if chosen and row.cells.get(chosen) is not None:
            shown = {as_text(each.get("id")): each.get("text") for each in _objects(row.cells.get("options"))}
            names = [shown.get(name) or name for name in _names(as_list(row.cells[chosen]) or [])]
            picked += [_names(names)] if decision == "accept" else []
        elif decision in ("accept", "reject"):
            name = as_text(row.cells.get(column)).strip()
            if decided.setdefault(name, decision == "accept") != (decision == "accept"):
                raise table.error(row, f"{name!r} is both accepted and rejected for this text. Keep one decision.")
    labels, rows = {name for _, decided, _ in texts.values() for name in decided}, []
    for row, decided, picked in texts.values():
        accepted = tuple(name for name in decided if decided[name])
        if picked or accepted or (decided and decided.keys() == labels):
            cells = {name: cell for name, cell in row.cells.items() if name not in (answer, chosen, "options")}
            rows.append(SheetRow(row.number, cells | {column: accepted + (_one(table, row, picked) if picked else ())}))
    kept = keeping(table, rows, len(texts) - len(rows), "with no accepted label")
    names = [label.name for label in spellings(labels)]
    return replace(kept, classes={column: names} if names and not chosen else {})


def _one_hot(table: Sheet, text: str, column: str, labels: Sequence[Label]) -> Sheet:
    """A column for each label, of ones and zeros or of ticks."""
    wanted, marks_by_label = {fold(label.name) for label in labels}, {}
    for heading in table.columns:
        name, marks = heading.removeprefix("label_"), [_mark(row.cells.get(heading)) for row in table.rows]
        odd = [row for row, mark in zip(table.rows, marks, strict=True) if mark not in (*YES, *NO)]
        if heading == text or (fold(name) not in wanted if labels else fold(name) in _ROW_NUMBERS or not any(marks)):
            continue
        if odd and (labels or len(odd) < sum(map(bool, marks)) / 2):
            raise table.error(
                odd[0], f"{heading!r} holds {odd[0].cells[heading]!r}. Write 1 or 0, or pass --label-column."
            )
        if not odd:
            marks_by_label[heading] = name, marks
    if len(marks_by_label) < (1 if labels else 2):
        return table
    rows, zeros = [], all(set(marks) & set(NO) - {""} for _, marks in marks_by_label.values())
    for i, row in enumerate(table.rows):
        if zeros and not any(
            marks[i] for _, marks in marks_by_label.values()
        ):  # where no is written out, blank is not no
            continue
        names = tuple(name for name, marks in marks_by_label.values() if marks[i] in YES)
        rows.append(
            SheetRow(row.number, {k: v for k, v in row.cells.items() if k not in marks_by_label} | {column: names})
        )
    note = "" if labels else f"The labels are the columns {', '.join(marks_by_label)}; --labels chooses among them."
    classes = {column: sorted((name for name, _ in marks_by_label.values()), key=fold)}
    return keeping(replace(table, classes=classes, note=note), rows, len(table.rows) - len(rows), "left blank")

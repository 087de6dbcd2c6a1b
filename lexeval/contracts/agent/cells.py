"""A program's value as rows of cells, and those as text."""

import re
from typing import Any

from lexeval.contracts.records import NOT_FOUND, DateStyle
from lexeval.documents.patterns import one_line

PROSE = ("text", "summary", "changes", "diff", "current_text", "redline", "amended_by", "not_applied")
"""The cells that are shown as paragraphs."""

_ISO = re.compile(r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])")
_FACTS = ("current_term_end", "notice_period", "notice_deadline", "governing_law", "added")
_IF_ANY = ("current_text", "redline", "amended_by", "not_applied", "removed")


def cell_text(key: str, value: Any, style: DateStyle = "iso") -> str:
    """A value as a table shows it."""
    if value is None:
        return NOT_FOUND if key.endswith("date") or key in _FACTS else ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return line(value, style)
    if isinstance(value, list) and key in ("amended_by", "not_applied"):
        return "\n".join(_amendment(each, style, alone=len(value) == 1) for each in value)
    if isinstance(value, list):
        return f"{len(value):,}" if key == "contract_ids" else ", ".join(cell_text("", each, style) for each in value)
    if style != "iso" and _ISO.fullmatch(str(value)):
        return "/".join(reversed(value.split("-")))
    return str(value).replace("_", " ") if key == "term" else str(value)


def parts(value: Any) -> list[tuple[Any, dict[str, Any]]]:
    """Split the value into rows, each with its cells."""
    if value is None:
        return []
    if isinstance(value, list):
        return [(each, _cells(each) if isinstance(each, dict) else {"value": each}) for each in value]
    if not isinstance(value, dict):
        return [(value, {"answer": value})]
    if "standing" in value or "amended_by" in value or "not_applied" in value:
        return [(value, _cells(value))]
    if value and all(key.isidentifier() and key.islower() and not _is_id(key) for key in value):
        nested = [key for key, each in value.items() if each and isinstance(each, list) and isinstance(each[0], dict)]
        flat = {key: each for key, each in value.items() if key not in nested}
        return ([(flat, flat)] if flat else []) + [part for key in nested for part in parts(value[key])]
    return [([key, each], {"key": key, "value": each}) for key, each in value.items()]


def _is_id(key: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}", key))


def line(cells: dict[str, Any], style: DateStyle) -> str:
    """Cells on one line, each after its heading."""
    texts = {key: text for key, value in cells.items() if (text := cell_text(key, value, style))}
    if len(cells) == 1 and next(iter(cells)) in ("answer", "value", "summary"):
        return "".join(texts.values())
    return "; ".join(f"{heading(key)}: {text}" for key, text in texts.items())


def heading(key: str) -> str:
    """A cell's name in words."""
    return key.replace("_ids", "s").replace("_", " ")


def passage_text(cells: dict[str, Any], style: DateStyle) -> str:
    """A row's short cells on a line, and then each of its paragraphs."""
    paragraphs = [line({key: value for key, value in cells.items() if key not in PROSE}, style)]
    for key in PROSE:
        text = cell_text(key, cells.get(key), style)
        if key == "text" and not text and cells.get("redline"):
            text = "(Deleted.)"
        if key == "current_text" and text:
            paragraphs.append(f"Current text: {text}")
        elif key in _IF_ANY:
            paragraphs += [f"{heading(key).capitalize()}: {each}" for each in text.splitlines() if each]
        else:
            paragraphs.append(text)
    return "\n".join(filter(None, paragraphs))


def _cells(record: dict[str, Any]) -> dict[str, Any]:
    """What a reader needs of a record. A fact that does not apply is "", and one that was not found is None."""
    if not {"id", "title", "standing", "term_status", "term", "set_by", "as_of", *_FACTS[:3]} <= record.keys():
        return {key: value for key, value in record.items() if value or key not in _IF_ANY}
    status = record["term_status"]
    passed = record["notice_deadline"] and str(record["notice_deadline"]) < str(record["as_of"])
    standing = record["standing"]
    if passed:
        standing += "; its notice deadline has passed"
        if record.get("next_notice_deadline"):
            standing += f", and the next is {record['next_notice_deadline']}"
    no_notice = None if record["term"] == "renews" and status != "ended" else ""
    return {
        "id": record["id"],
        "title": record["title"],
        "current_term_end": "" if status == "open" else record["current_term_end"],
        "term": standing,
        "notice_period": record["notice_period"] or no_notice,
        "notice_deadline": record["notice_deadline"] or no_notice,
        "set_by": record["set_by"],
    }


def _amendment(record: Any, style: DateStyle, *, alone: bool) -> str:
    """The change of an amendment that is `alone` is the redline, and is not shown twice."""
    if not isinstance(record, dict) or not {"id", "title", "date"} <= record.keys():
        return cell_text("", record, style)
    name = f"{record['title']} ({cell_text('', record['date'], style) or 'undated'}, {record['id']})"
    if "reason" in record:
        return one_line(f"{name}, as {record['reason']}: “{record.get('text')}”")
    return name if alone else f"{name}: {record.get('diff')}"

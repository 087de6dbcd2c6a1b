"""Read a tax run's folder of format 1 as the current format."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from lexeval.results.migration import fingerprint
from lexeval.suites import Format1, Json

_QUESTIONS = "questions.jsonl"


def _record(old: Json, row_ids: list[int]) -> Json:
    setting = old["setting"]
    parts = [setting["context_from"]]
    if setting["cot"]:
        parts.append("cot")
    if setting["shots"]:
        parts.append(f"{setting['shots']}-shot")
    if setting["self_check"]:
        parts.append("check")
    return {
        **old,
        "name": f"{old['model']}, {'+'.join(parts)}",
        "task": {"name": "tax", "title": "Tax exams", "kind": "credit"},
        "data": {"rows": len(row_ids), "row_ids": row_ids, "revision": old["settings"]["questions"]},
        "template": {"name": "question", "source": old["template"]},
        "judge": old["grader"] and {"name": old["grader"], "scope": old["grade"]},
        "served": {"models": old.get("served", [])},
    }


def _rows(folder: Path) -> Iterator[Json]:
    for row_id, line in enumerate((folder / _QUESTIONS).read_bytes().splitlines()):
        fields = json.loads(line)
        text = fields.pop("question")
        choices = fields.pop("options")
        answer = fields.pop("answer")
        yield {
            "id": row_id,
            "fingerprint": fingerprint(text, *choices),
            "gold": [answer],
            "choices": choices,
            "prompt": text,
            "span": (0, len(text)),
            "fields": fields,
        }


FORMAT_1 = Format1(_QUESTIONS, _record, _rows)

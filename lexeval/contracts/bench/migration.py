"""Read a benchmark's folder of format 1 as the current format."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from lexeval._support.files import read_journal
from lexeval.results.migration import fingerprint
from lexeval.suites import Format1, Json

_RESULTS = "results.jsonl"


def _record(old: Json, row_ids: list[int]) -> Json:
    scores = old.get("scores", {})
    return {
        **old,
        "name": old["settings"]["model"],
        "judge": {"name": scores["encoder"]} if scores.get("encoder") else None,
        "notes": scores.get("notes", []),
        "task": {"name": "contracts", "title": "Contracts benchmark", "kind": "credit"},
        "data": {"rows": scores.get("n", len(row_ids)), "row_ids": row_ids, "origin": old["store"]},
    }


def _rows(folder: Path) -> Iterator[Json]:
    for row_id, line in enumerate(read_journal(folder / _RESULTS)):
        text = line["question"]
        fields = {"task": line["task"], "kind": line["kind"]}
        yield {"id": row_id, "fingerprint": fingerprint(text), "prompt": text, "span": (0, len(text)), "fields": fields}


def _answers(folder: Path) -> Iterator[Json]:
    """Read the answers. Their details include their BERTScores."""
    for row_id, line in enumerate(read_journal(folder / _RESULTS)):
        usd = line["agent"]["usd"] + (line["baseline"] or {}).get("usd", 0)
        answer = {"id": row_id, "repeat": 0, "text": line["code"], "details": line, "usd": usd}
        if line["faults"]:
            answer |= {"outcome": "failed", "error": line["faults"][-1]}
        yield answer


FORMAT_1 = Format1(_RESULTS, _record, _rows, _answers)

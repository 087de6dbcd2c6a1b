"""Read run folders of format 1 as format 2. A suite that had a layout of its own converts it, through the registry."""

from __future__ import annotations

import hashlib
from pathlib import Path

from lexeval import suites
from lexeval.suites import Json


def fingerprint(*texts: str) -> str:
    """Return a digest of a row's texts, which pairs the row with the same one in another run."""
    return hashlib.sha256(" ".join(" ".join(texts).split()).encode(errors="replace")).hexdigest()[:16]


def record(old: Json, folder: Path) -> Json:
    """Convert a record. It keeps `format` 1 until the run is resumed, because its rows are still in the old files."""
    if old["suite"] == "lexglue":
        return {**old, "runs": old["tasks"]}
    layout = suites.format_1(old["suite"])
    if layout is None:
        return old
    return layout.record(old, [row["id"] for row in layout.rows(folder)])


def answer(line: Json) -> Json:
    """Convert a line of `answers.jsonl` or `verdicts.jsonl`. A resumed folder has lines of both formats."""
    if "grader" in line:
        return {"id": line["id"], "repeat": 0, "judge": line["grader"], "text": line["reply"]}
    if "replies" in line:
        replies = [
            (reply["text"], "cut" if reply["outcome"] == "ok" and not reply["finished"] else reply["outcome"])
            for reply in line["replies"]
        ]
        text, outcome = replies[0] if replies else ("", "failed")
        details = {"replies": replies, "shown": line["shown"], "query": line["query"]}
        line = {**line, "repeat": 0, "text": text, "outcome": outcome, "error": line["error"] or "", "details": details}
    if line.get("outcome") == "empty":
        return {**line, "outcome": "failed", "error": "the server's reply had no choices."}
    return {"truncated": True, **line} if "prompt" in line else line

"""Run folders of format 1, read as format 2. There, each suite had a layout of its own."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lexeval._support.files import read_journal

Json = dict[str, Any]


def fingerprint(*texts: str) -> str:
    """What pairs a tax question or a contracts query with the same one in another run."""
    return hashlib.sha256(" ".join(" ".join(texts).split()).encode(errors="replace")).hexdigest()[:16]


def record(old: Json, folder: Path) -> Json:
    """A record. It keeps `format` 1 until the run is resumed, as its rows are still in the old files."""
    suite = old["suite"]
    if suite == "lexglue":
        return {**old, "runs": old["tasks"]}
    if suite not in ("tax", "contracts"):
        return old
    ids = [row["id"] for row in rows(suite, folder)]
    data = {"rows": len(ids), "row_ids": ids}
    if suite == "contracts":
        scores = old.get("scores", {})
        task = {"name": "contracts", "title": "Contracts benchmark", "kind": "credit"}
        judge = {"name": scores["encoder"]} if scores.get("encoder") else None
        data |= {"origin": old["store"], "rows": scores.get("n", len(ids))}
        own = {"name": old["settings"]["model"], "judge": judge, "notes": scores.get("notes", [])}
        return {**old, **own, "task": task, "data": data}
    setting = old["setting"]
    extras = {"cot": setting["cot"], f"{setting['shots']}-shot": setting["shots"], "check": setting["self_check"]}
    return {
        **old,
        "name": f"{old['model']}, " + "+".join([setting["context_from"], *filter(extras.get, extras)]),
        "task": {"name": "tax", "title": "Tax exams", "kind": "credit"},
        "data": {**data, "revision": old["settings"]["questions"]},
        "template": {"name": "question", "source": old["template"]},
        "judge": old["grader"] and {"name": old["grader"], "scope": old["grade"]},
        "served": {"models": old.get("served", [])},
    }


def rows(suite: str, folder: Path) -> Iterator[Json]:
    """The rows of a tax run or a benchmark."""
    if suite == "tax":
        for place, asked in enumerate(map(json.loads, (folder / "questions.jsonl").read_bytes().splitlines())):
            text, options = asked.pop("question"), asked.pop("options")
            row = {"id": place, "fingerprint": fingerprint(text, *options), "gold": [asked.pop("answer")]}
            yield {**row, "choices": options, "prompt": text, "span": (0, len(text)), "fields": asked}
        return
    for place, line in enumerate(read_journal(folder / "results.jsonl")):
        text, fields = line["question"], {"task": line["task"], "kind": line["kind"]}
        yield {"id": place, "fingerprint": fingerprint(text), "prompt": text, "span": (0, len(text)), "fields": fields}


def benchmark_answers(folder: Path) -> Iterator[Json]:
    """A benchmark's answers, with their BERTScores in them."""
    for place, line in enumerate(read_journal(folder / "results.jsonl")):
        outcome = {"outcome": "failed", "error": line["faults"][-1]} if line["faults"] else {}
        usd = line["agent"]["usd"] + (line["baseline"] or {}).get("usd", 0)
        yield {"id": place, "repeat": 0, "text": line["code"], "details": line, "usd": usd, **outcome}


def answer(line: Json) -> Json:
    """A line of `answers.jsonl` or `verdicts.jsonl`. A resumed folder has lines of both formats."""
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

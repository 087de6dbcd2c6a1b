"""The labels, examples and pairs of runs, packed for the page's script."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import asdict
from itertools import groupby
from typing import Any

from lexeval.report.comparison import Comparison
from lexeval.report.standings import Standings
from lexeval.report.summary import Report
from lexeval.results import notes, trust_tables
from lexeval.results.answers import answers_of
from lexeval.results.migration import fingerprint
from lexeval.results.rows import Row
from lexeval.results.run import Run
from lexeval.results.trust import trust_of

_SETTINGS = ("split", "seed", "shots", "context", "max_output", "truncate", "temperature", "repeats")
_EXAMPLE_KEYS = ("answer", "right", "method", "similarity", "rule", "doubtful", "contradictory", "truncated", "outcome")


class _Texts(dict[str, int]):
    """A number for each text. Runs share documents, and prompts share lines, so the page stores each text once."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def packed(report: Report) -> dict[str, Any]:
    """Return the data for the page's script. It includes examples only if the report `holds_text`."""
    texts = _Texts()
    tasks = []
    for task, comparisons in zip(report.tasks, report.comparisons, strict=True):
        runs = []
        for system, run in task.runs.items():
            examples = _examples(run, texts) if report.holds_text else []
            runs.append({"system": system, "name": task.name(system), **_about(run), "examples": examples})
        pairs = [_pair(task, systems, comparison) for systems, comparison in comparisons.items()]
        tasks.append({"title": task.title, "runs": runs, "pairs": pairs})
    return {"tasks": tasks, "texts": list(texts)}


def _pair(task: Standings, systems: tuple[str, str], comparison: Comparison) -> dict[str, Any]:
    table = comparison.table(*map(task.name, systems))
    differing = [(comparison.a.rows[i].id, comparison.b.rows[j].id, lead) for i, j, lead in comparison.differ]
    return {"systems": systems, "table": asdict(table), "differing": differing}


def _about(run: Run) -> dict[str, Any]:
    record = run.record
    marks = run.marks()
    settings = [f"{key.replace('_', ' ')} {record.settings[key]}" for key in _SETTINGS if key in record.settings]
    if record.template:
        settings.append(f"template {record.template.name}")
    made = " · ".join([f"Made {record.created[:10]}", *settings])
    return {
        "id": _link_id(run),
        "notes": [made, *notes.facts(run), *run.detail_notes(), *notes.cost([run])],
        "promised": record.target_accuracy is not None,
        "kind": record.task.kind,
        "trained": record.method == "trained",
        "labels": list(map(asdict, run.labels)),
        "confusions": [(*names, count) for names, count in marks.confusions().most_common()],
    }


def _link_id(run: Run) -> str:
    """Identify a run in the page's address. Its name cannot, because that changes when a namesake joins the report."""
    record = run.record
    # A file of answers is scored anew for each report, so its run has no lasting time.
    made = json.dumps(record.settings, sort_keys=True) if record.method == "given" else record.created
    return fingerprint(record.name, record.task.name, record.data.revision, made)[:8]


def _examples(run: Run, texts: _Texts) -> list[dict[str, Any]]:
    marks = run.marks()
    listed = run.examples()
    uses = Counter(line for i in marks.places for line in set(listed[i]["prompt"].splitlines(keepends=True)))

    def pieces(text: str) -> list[int]:
        """Split a text into stretches of lines that equally many prompts share, and number them."""
        return [texts["".join(lines)] for _, lines in groupby(text.splitlines(keepends=True), uses.__getitem__)]

    def example(row: Row, own: dict[str, Any], review: str) -> dict[str, Any]:
        prompt = own["prompt"]
        document = row.document
        if document:
            before, shown, after = prompt.rpartition(document)
            prompt = [*pieces(before), *([texts[shown]] if shown else []), *pieces(after)]
        else:  # the run has not stored where its document is, and the page says so
            lines = prompt.splitlines(keepends=True)
            document = "".join(line for line in lines if uses[line] < len(marks.places)) or prompt
            prompt = pieces(prompt)
        optional = {key: own[key] for key in _EXAMPLE_KEYS} | {"located": bool(row.document), "review": review}
        optional["number"] = row.number
        optional["choices"] = [texts[each] for each in row.choices]
        optional["fields"] = [(name, _cell(cell)) for name, cell in row.fields.items() if cell not in (None, "")]
        if own["confidence"] is not None:
            optional["confidence"] = trust_tables.figure(own["confidence"])
        always = {"id": row.id, "document": texts[document], "prompt": prompt}
        return {key: value for key, value in optional.items() if value} | always

    reasons = [""] * len(marks.places)
    confidences = trust_of(run)
    if confidences and confidences.guarantee:
        reasons = [confidences.guarantee.shortfall(answer) for answer in answers_of(run)]
    scored = zip(marks.places, marks.matches, marks.golds, marks.tallies.credit.tolist(), reasons, strict=True)
    return [
        example(run.rows[i], listed[i], why) | {"gold": gold, "predicted": match.labels, "credit": round(credit, 3)}
        for i, match, gold, credit, why in scored
    ]


def _cell(cell: Any) -> str:
    return "; ".join(map(str, cell)) if isinstance(cell, list | tuple) else str(cell)

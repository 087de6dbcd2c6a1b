"""The labels, examples and pairs of runs, packed for the page's script."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from itertools import groupby
from typing import Any

from lexeval.report.summary import Report
from lexeval.results import notes, trust_tables
from lexeval.results.answers import answers_of
from lexeval.results.rows import Row
from lexeval.results.run import Run
from lexeval.results.trust import trust_of

_SETTINGS = ("split", "seed", "shots", "context", "max_output", "truncate", "temperature", "repeats")
_KEPT = ("answer", "right", "method", "similarity", "rule", "doubtful", "contradictory", "truncated", "outcome")


class _Texts(dict[str, int]):
    """Each text's place. Runs share their documents, and prompts their template's lines, so each is held once."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def packed(report: Report) -> dict[str, Any]:
    """Unless the report `holds_text`, there are no examples."""
    texts = _Texts()
    tasks = [
        {
            "title": task.title,
            "runs": [
                {"system": system, "name": task.name(system), **_about(run)}
                | {"examples": _examples(run, texts) if report.holds_text else []}
                for system, run in task.runs.items()
            ],
            "pairs": [
                {
                    "systems": systems,
                    "table": asdict(found.table(*map(task.name, systems))),
                    "differing": [(found.a.rows[i].id, found.b.rows[j].id, lead) for i, j, lead in found.differ],
                }
                for systems, found in pairs.items()
            ],
        }
        for task, pairs in zip(report.tasks, report.comparisons, strict=True)
    ]
    return {"tasks": tasks, "texts": list(texts)}


def _about(run: Run) -> dict[str, Any]:
    record, marks = run.record, run.marks()
    settings = [f"{key.replace('_', ' ')} {record.settings[key]}" for key in _SETTINGS if key in record.settings]
    settings += [f"template {record.template.name}"] if record.template else []
    made = " · ".join([f"Made {record.created[:10]}", *settings])
    return {
        "notes": [made, *notes.facts(run), *run.detail_notes(), *notes.cost([run])],
        "promised": record.target_accuracy is not None,
        "kind": record.task.kind,
        "trained": record.method == "trained",
        "labels": list(map(asdict, run.labels)),
        "confusions": [(*names, count) for names, count in marks.confusions().most_common()],
    }


def _examples(run: Run, texts: _Texts) -> list[dict[str, Any]]:
    marks, listed = run.marks(), run.examples()
    uses = Counter(line for i in marks.places for line in set(listed[i]["prompt"].splitlines(keepends=True)))

    def pieces(text: str) -> list[int]:
        return [texts["".join(lines)] for _, lines in groupby(text.splitlines(keepends=True), uses.__getitem__)]

    def example(row: Row, own: dict[str, Any], review: str) -> dict[str, Any]:
        prompt, document = own["prompt"], row.document
        if document:
            before, shown, after = prompt.rpartition(document)
            prompt = [*pieces(before), *([texts[shown]] if shown else []), *pieces(after)]
        else:  # the run has not stored where its document is, and the page says so
            lines = prompt.splitlines(keepends=True)
            document = "".join(line for line in lines if uses[line] < len(marks.places)) or prompt
            prompt = pieces(prompt)
        found = {key: own[key] for key in _KEPT} | {"located": bool(row.document), "review": review}
        found |= {"choices": [texts[each] for each in row.choices]}
        found |= {"fields": [(name, _cell(cell)) for name, cell in row.fields.items() if cell not in (None, "")]}
        found |= {} if own["confidence"] is None else {"confidence": trust_tables.figure(own["confidence"])}
        always = {"id": row.id, "document": texts[document], "prompt": prompt}
        return {key: value for key, value in found.items() if value} | always

    reasons = [""] * len(marks.places)
    if (confidences := trust_of(run)) and confidences.guarantee:
        reasons = [confidences.guarantee.shortfall(answer) for answer in answers_of(run)]
    scored = zip(marks.places, marks.matches, marks.golds, marks.tallies.credit.tolist(), reasons, strict=True)
    return [
        example(run.rows[i], listed[i], why) | {"gold": gold, "predicted": found.labels, "credit": round(credit, 3)}
        for i, found, gold, credit, why in scored
    ]


def _cell(cell: Any) -> str:
    return "; ".join(map(str, cell)) if isinstance(cell, list | tuple) else str(cell)

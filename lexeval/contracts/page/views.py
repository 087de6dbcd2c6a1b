"""Answers and contracts as the page's script takes them."""

import re
from dataclasses import asdict
from datetime import date
from typing import Any

from lexeval.contracts.agent.answer import Answer
from lexeval.contracts.agent.evidence import between, title_of
from lexeval.contracts.records import Contract, format_date, value_of
from lexeval.contracts.store.reader import Store
from lexeval.models.prices import dollars

MOST_ROWS = 500
_EXCERPT = 240
_HARD_WRAP = re.compile(r"^((?!.*\S {3})[^\n]{55,100})\n(?=[^\s(])", re.MULTILINE)


def answer_view(answer: Answer) -> dict[str, Any]:
    """An answer's first rows, and the start of each passage that they cite."""
    rows = answer.rows[:MOST_ROWS]
    cited = sorted({number for row in rows for number in row.sources[:MOST_ROWS]})
    notes = list(answer.notes)
    if len(rows) < len(answer.rows):
        notes.insert(
            0, f"These are the first {len(rows)} of {len(answer.rows):,} rows. Copy and Save include them all."
        )
    row_views = [{"cells": row.cells, "sources": row.sources[:MOST_ROWS]} for row in rows]
    excerpts = {n: asdict(answer.sources[n]) | {"text": answer.sources[n].text[:_EXCERPT]} for n in cited}
    problem = f"{answer.answer.partition(' The closest:')[0]} Did you mean:" if answer.closest else answer.answer
    return {
        "question": answer.question,
        "status": answer.status,
        "about": whose(answer),
        "message": "" if rows else problem,
        "rows": row_views,
        "sources": excerpts,
        "code": answer.code,
        "attempts": answer.attempts,
        "repairs": [asdict(repair) for repair in answer.repairs],
        "cost": dollars(answer.cost_usd),
        "held": dollars(answer.held_usd) if answer.held_usd else None,
        "model": answer.model,
        "closest": [asdict(entity) for entity in answer.closest],
        "unlinked": [asdict(each) | {"text": ""} for each in answer.unlinked],
        "has_calendar": bool(with_deadlines(answer)),
        "suggestions": answer.suggestions,
        "notes": notes,
    }


def with_deadlines(answer: Answer) -> list[str]:
    """The contracts in an answer on terms whose term has not ended."""
    cells = (row.cells for row in answer.rows if row.cells.get("id") in answer.contract_ids and answer.as_of)
    return [each["id"] for each in cells if str(each.get("current_term_end") or "") >= answer.as_of]


def whose(answer: Answer) -> str:
    """The line under a follow-up's heading."""
    return answer.about and f"About the contracts of {answer.about}."


def contract_view(store: Store, contract_id: str, start: int, end: int, as_of: date) -> dict[str, Any]:
    """A contract, its family, and its text cut around a passage: a browser counts characters differently."""
    family, contract, text = store.family(contract_id), store.get(contract_id), store.text(contract_id)
    text = _HARD_WRAP.sub(r"\1 ", text)  # a space for a newline, so that every passage keeps its place
    now = store.current_term(contract_id, as_of)
    end = max(start, end)
    return {
        **_outline(contract),
        "source": contract.source,
        "between": between(contract),
        "dated": format_date(value_of(contract.dates.dated)),
        "effective": format_date(value_of(contract.dates.effective)),
        "family": [_outline(each) for each in family],
        "term": {
            "as_of": format_date(as_of),
            "end": format_date(now.end),
            "standing": now.summary,
            "notice": now.notice and str(now.notice),
            "deadline": format_date(now.notice_deadline),
        },
        "law": now.law,
        "text": [text[:start], text[start:end], text[end:]],
    }


def _outline(contract: Contract) -> dict[str, Any]:
    return {
        "id": contract.id,
        "title": title_of(contract.title),
        "kind": contract.kind,
        "unsigned": contract.unsigned,
        "date": format_date(contract.day),
        "term_end": format_date(contract.term.end),
    }

"""Find the contracts that a program could not judge, because a fact that it reads is unknown for them."""

import ast
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.evidence import named

_KEYS_OF_FACT = {
    "date": {"date"},
    "master date": {"master_date"},
    "governing law": {"governing_law"},
    "term": {
        "current_term_end",
        "term_status",
        "standing",
        "term",
        "termination_date",
        "renewal_months",
        "notice_deadline",
        "next_notice_deadline",
    },
    "notice period": {"notice_days", "notice_period"},
    "notice deadline": {"notice_deadline", "next_notice_deadline"},
}


def report_unknown_facts(code: str, desk: Desk) -> list[str]:
    """Record the contracts that lack a fact which the program reads, and return a sentence for each such fact.

    A filter treats a missing fact as "no", so such a contract may be wrongly left out of the answer, or wrongly in it.
    """
    keys_read = {node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)}
    ids_by_fact = defaultdict(list)
    for outline in desk.outlines(sorted(desk.evidence.contract_ids)):
        if outline.day is None:
            ids_by_fact["date"].append(outline.id)
    for record, _ in desk.evidence.records:
        for fact in _unknown_facts(record):
            ids_by_fact[fact].append(record["id"])

    sentences = []
    for fact, ids in ids_by_fact.items():
        if keys_read.isdisjoint(_KEYS_OF_FACT[fact]):
            continue
        contracts = desk.store.get_many(dict.fromkeys(ids))
        desk.evidence.unjudged += ids
        sentences.append(f"These contracts could not be judged, because their {fact} is unknown: {named(contracts)}.")
    return sentences


def _unknown_facts(record: Mapping[str, Any]) -> list[str]:
    """A fact that does not apply, such as the end of an open term, is not unknown."""
    facts = []
    if "master_date" in record and record["master_date"] is None:
        facts.append("master date")
    if "governing_law" in record and record["governing_law"] is None:
        facts.append("governing law")
    if "term_status" in record:
        if record["term_status"] == "unknown":
            facts.append("term")
        if record["notice_days"] is None:
            facts.append("notice period")
        is_renewing = record["term"] == "renews" and record["term_status"] in ("running", "renewed")
        if is_renewing and record["notice_deadline"] is None:
            facts.append("notice deadline")
    return facts

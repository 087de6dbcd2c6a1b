"""Which master agreements a later one replaces."""

import sqlite3
from collections import defaultdict

from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.extract.patterns import opening_end, sentence
from lexeval.contracts.records import Passage
from lexeval.contracts.store import codec
from lexeval.contracts.store.links import LinkSide, fits, side_of
from lexeval.documents.patterns import pattern

_REPLACES = pattern(r"\b(?:super[sc]ede[sd]?|restate[sd]?|replace[sd]?|(?:is|are) (?:hereby )?terminated)\b")
_AN_EARLIER_AGREEMENT = pattern(
    r"\b(?:prior|previous|earlier|existing|original|former)\b[^.;]{0,60}?\b(?:agreement|contract)"
)
_IN_PART = pattern(r"\b(?:not|nothing|only|solely|to the extent|in part|except|(?:section|schedule) \S+ (?:of|to))\b")


def link_successors(db: sqlite3.Connection) -> None:
    """Record each master's successor: the first later, signed master of the same parties that says it replaces it."""
    masters = []
    by_party = defaultdict(list)
    query = "SELECT n, id, day, title, dated, effective FROM contracts WHERE kind = 'master' ORDER BY day, id"
    for n, id_, day, title, dated, effective in db.execute(query).fetchall():
        side = side_of(db, n, id_, day, title)
        masters.append((n, side, title or ""))
        for party in side.parties - side.custodians:
            by_party[party].append((side, frozenset({dated, effective})))
    db.execute("DELETE FROM successors")
    for n, new, title in masters:
        candidates = {each for party in new.parties - new.custodians for each in by_party[party]}
        earlier = [(old, days) for old, days in candidates if old.day < new.day and fits(new, old, dated=True)]
        if not earlier:
            continue
        text, facts = db.execute("SELECT text, json FROM texts JOIN facts USING (n) WHERE n = ?", (n,)).fetchone()
        if codec.load_facts(facts)["unsigned"]:
            continue
        for old, days in earlier:
            if evidence := _evidence(text, title, new, old, days):
                passage, is_certain = evidence
                db.execute(
                    "INSERT INTO successors VALUES (?, ?, ?, ?)", (old.id, new.id, is_certain, codec.dump(passage))
                )


def _evidence(
    text: str, title: str, new: LinkSide, old: LinkSide, old_days: frozenset[str | None]
) -> tuple[Passage, bool] | None:
    """The passage in which a master replaces an older one, and whether it certainly replaces all of that one."""
    is_restatement = "restated" in title.lower()
    covers_all = old.clients <= new.clients and new.day != "undated"
    citations = [each for each in find_dates(text) if each.value.isoformat() in old_days]
    for citation in citations:
        cited = sentence(text, citation.start, citation.end)
        is_recited = is_restatement and citation.start < opening_end(text) + 2000
        if _REPLACES.search(cited.text) or is_recited:
            return cited, covers_all and not _IN_PART.search(cited.text)
    if not new.subject or new.subject != old.subject:
        return None
    for verb in _REPLACES.finditer(text):
        words = sentence(text, *verb.span())
        if is_restatement or _AN_EARLIER_AGREEMENT.search(words.text):
            return words, False
    return None

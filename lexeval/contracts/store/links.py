"""What only the whole store can tell: which spellings are one entity, and which master an amendment changes."""

import re
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace

from lexeval.contracts.names import group_keys, name_key
from lexeval.documents.patterns import one_line

_FILLER = frozenset(
    str.split(
        "the a an this that certain and of to for by between among amended restated master form agreement agreements "
        "contract amendment first second third fourth fifth no global mutual fund funds"
    )
)
_SET_APART = {"sub", "manage"}  # a sub-custodian's or a foreign custody manager's agreement is not the custodian's
_A_CLASS = re.compile(
    r"\b(?:each|every|the|those|certain)(?: of the)? (?:[\w-]+ ){0,5}?(?:compan(?:y|ies)|funds?|trusts?|entit(?:y|ies)|"
    r"registrants?|customers?|clients?) (?:[^.;]{0,70}? )?(?:listed|identified|named|set (?:forth|out)|part(?:y|ies) "
    r"(?:thereto|hereto|to)|signator)"
)
_JOINS = re.compile(r"\b(?:new|additional) (?:fund|series|portfolio|customer|trust)|\bjoinder|\bbecomes? (?:a )?part")


@dataclass(frozen=True, slots=True)
class LinkSide:
    """A contract as linking sees it."""

    id: str
    day: str
    subject: frozenset[str]
    custodians: frozenset[str]
    clients: frozenset[str]
    parties: frozenset[str]


def group_entities(db: sqlite3.Connection) -> None:
    """Rebuild the spellings and entities. An entity goes by its commonest spelling that is not in capitals."""
    groups = group_keys(key for (key,) in db.execute("SELECT DISTINCT key FROM parties"))
    db.execute("DELETE FROM spellings")
    db.executemany("INSERT INTO spellings VALUES (?, ?)", groups.items())
    db.execute("DELETE FROM entities")
    db.execute("""
        WITH ranked AS (
            SELECT entity, name,
                row_number() OVER (PARTITION BY entity ORDER BY name = upper(name), count(*) DESC, name) AS place
            FROM parties JOIN spellings USING (key) GROUP BY entity, name
        ), counted AS (
            SELECT entity, role, count(DISTINCT n) AS contracts
            FROM parties JOIN spellings USING (key) GROUP BY entity, role
        )
        INSERT INTO entities
        SELECT entity, role, name, contracts FROM ranked JOIN counted USING (entity) WHERE place = 1
    """)


def link_amendments(db: sqlite3.Connection) -> None:
    """Give each amendment the one master that fits its cited date, its parties and its subject, or none."""
    masters: dict[tuple[str | None, str], list[LinkSide]] = defaultdict(list)
    query = "SELECT n, id, day, title, dated, effective FROM contracts WHERE kind = 'master'"
    for n, id_, day, title, dated, effective in db.execute(query):
        side = side_of(db, n, id_, day, title)
        for cited in {dated, effective, None}:
            for party in side.parties:
                masters[cited, party].append(side)
    links = []
    query = "SELECT n, id, day, amends, master_date FROM contracts WHERE kind = 'amendment'"
    for n, id_, day, amends, cited in db.execute(query):
        side = side_of(db, n, id_, day, amends)
        candidates = {master for party in side.parties - side.custodians for master in masters.get((cited, party), ())}
        chosen = _choose(side, candidates, dated=cited is not None)
        if cited and not chosen and (providers := side.parties - side.clients):
            others = {master for party in providers for master in masters.get((cited, party), ())}
            chosen = _by_reference(db, side, others)
        links.append((chosen, n))
    db.execute("UPDATE contracts SET master_id = NULL WHERE kind != 'amendment' AND master_id IS NOT NULL")
    db.executemany("UPDATE contracts SET master_id = ? WHERE n = ?", links)


def _by_reference(db: sqlite3.Connection, amendment: LinkSide, candidates: set[LinkSide]) -> str | None:
    """The master of an amendment that names none of its clients, but only "each fund party thereto" or a new one."""

    def opening(side: LinkSide) -> str:
        query = "SELECT substr(text, 1, 4000) FROM contracts JOIN texts USING (n) WHERE id = ?"
        return one_line(db.execute(query, (side.id,)).fetchone()[0]).lower()

    bare = replace(amendment, clients=frozenset(), parties=amendment.parties - amendment.clients)
    fitting = {master for master in candidates if fits(bare, master, True)}
    words = opening(amendment) if fitting else ""
    if amendment.clients and not _JOINS.search(words):
        return None
    cited = f" {name_key(words)} "
    named = {master for master in fitting if any(f" {client} " in cited for client in master.clients)}
    if amendment.clients and named:
        return _choose(bare, named, dated=True)
    if not _A_CLASS.search(words):
        return None
    many = {master for master in fitting if _A_CLASS.search(opening(master))}
    return _choose(bare, many, dated=True)


def side_of(db: sqlite3.Connection, n: int, id_: str, day: str, title: str | None) -> LinkSide:
    """Load the parties and the subject of a contract."""
    rows = db.execute("SELECT entity, role FROM parties JOIN spellings USING (key) WHERE n = ?", (n,)).fetchall()
    parties = frozenset(entity for entity, _ in rows)
    words = set(re.findall(r"[a-z]+", (title or "").lower())) - _FILLER - set(" ".join(parties).split())
    stems = frozenset(word[:6] for word in words)  # so that "custody" meets "custodian", and "service" "servicing"
    custodians = frozenset(entity for entity, role in rows if role == "custodian")
    clients = frozenset(entity for entity, role in rows if role in ("trust", "fund"))
    return LinkSide(id_, day, stems, custodians, clients, parties)


def fits(amendment: LinkSide, master: LinkSide, dated: bool) -> bool:
    """Whether the parties and the subject of a later document allow it to change this master."""
    providers = (amendment.parties - amendment.clients, master.parties - master.clients)
    for ours, theirs in (providers, (amendment.clients, master.clients), (amendment.custodians, master.custodians)):
        if ours and theirs and not ours & theirs:
            return False
    ours, theirs = amendment.subject, master.subject
    if ours and theirs and not (ours <= theirs or theirs <= ours):
        return False
    if (ours == {"servic"} and "custod" in theirs) or (ours and theirs and (ours ^ theirs) & _SET_APART):
        return False
    shared = len(amendment.parties & master.parties)
    if not dated:
        return shared >= 2 and bool(ours) and ours == theirs and master.day <= amendment.day
    return shared >= min(2, len(amendment.parties), len(master.parties))


def _choose(amendment: LinkSide, candidates: set[LinkSide], *, dated: bool) -> str | None:
    scores = {
        master: (master.subject == amendment.subject, len(master.parties & amendment.parties) if dated else 0)
        for master in candidates
        if fits(amendment, master, dated)
    }
    top = max(scores.values(), default=None)
    best = [master for master, score in scores.items() if score == top]
    # Copies of one master, filed with small differences, are no real tie.
    if len({(master.day, master.subject, master.parties) for master in best}) != 1:
        return None
    return min(master.id for master in best)

"""Records to and from the JSON that the store keeps. Lists, not objects: they load twice as fast."""

import json
from collections.abc import Iterable
from datetime import date
from typing import Any

from lexeval.contracts.extract.facts import Extracted
from lexeval.contracts.records import Dates, Filing, Party, Passage, Period, Source, Stated, Term

_FACTS = ("dates", "term", "parties", "law", "notice", "unsigned", "read_by_model")


def dump(value: object) -> str:
    """JSON in which a record is the list of its fields."""
    return json.dumps(value, default=_plain, separators=(",", ":"), ensure_ascii=False)


def dump_facts(contract: Extracted) -> str:
    """What `load_facts` reads."""
    return dump([getattr(contract, name) for name in _FACTS])


def load_facts(stored: str) -> dict[str, Any]:
    """The fields that a `Contract` has from its text."""
    dates, term, parties, law, notice, unsigned, read_by_model = json.loads(stored)
    kind, end, months, passage, renewal, most, renewal_passage, replaces, first, unexplained = term
    facts = (
        Dates(*(stated and Stated(date.fromisoformat(stated[0]), Passage(*stated[1])) for stated in dates)),
        Term(
            kind,
            end and date.fromisoformat(end),
            months,
            passage and Passage(*passage),
            renewal and Period(*renewal),
            most,
            renewal_passage and Passage(*renewal_passage),
            replaces,
            first and Period(*first),
            unexplained and Passage(*unexplained),
        ),
        load_parties(parties),
        law and Stated(law[0], Passage(*law[1])),
        notice and Stated(Period(*notice[0]), Passage(*notice[1])),
        unsigned,
        tuple(read_by_model),
    )
    return dict(zip(_FACTS, facts, strict=True))


def load_parties(rows: Iterable[Any]) -> tuple[Party, ...]:
    """Parties from their decoded lists."""
    return tuple(Party(name, role, found_in, passage and Passage(*passage)) for name, role, found_in, passage in rows)


def load_source(stored: str) -> Source:
    """The reverse of `dump(source)`."""
    name, path, exhibit, filing = json.loads(stored)
    if filing:
        accession, form, filed, *names = filing
        filing = Filing(accession, form, filed and date.fromisoformat(filed), *map(tuple, names))
    return Source(name, path, exhibit, filing)


def _plain(value: Any) -> object:
    return value.isoformat() if isinstance(value, date) else [getattr(value, field) for field in value.__slots__]

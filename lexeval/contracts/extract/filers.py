"""The parties that an EDGAR header adds to those in the text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lexeval.contracts.extract.organisations import find_names, tidy_name
from lexeval.contracts.extract.patterns import passage
from lexeval.contracts.names import name_key, same_name
from lexeval.contracts.records import Filing, Party, Role
from lexeval.documents.patterns import before, pattern

_FUND_FORMS = re.compile(r"485|497|486|N-|POS AMI")
_FOR_ITS_SERIES = pattern(
    r"\b(?:on behalf of|with respect to) (?:each|all|its|the)\b[^.]{0,40}?\b(?:series|portfolios?|funds?)\b"
)


def filed_parties(text: str, own: Sequence[Party], filing: Filing | None) -> tuple[Party, ...]:
    """The filer and its funds, as far as the contract leaves room for them.

    The filer is the trust if the text names it as a party, or names no trust or fund at all. Its funds count where
    the text names them, or where the trust acts for all its series and lists none.
    """
    if filing is None or not _FUND_FORMS.match(filing.form or ""):
        return ()
    from_filing = [
        replace(party, role=role)
        for party in own
        if party.role != "custodian" and (role := _role_in(filing, party.name)) and role != party.role
    ]
    parties = merge_parties(tuple(own), from_filing)
    if not any(party.role in ("trust", "fund") for party in parties) and len(parties) < 2:
        from_filing += [Party(name, _role_in(filing, name) or "trust", "filing", None) for name in filing.filers]
    if any(same_name(party.name, filer) for party in (*parties, *from_filing) for filer in filing.filers):
        listed = any(party.role == "fund" for party in parties)
        named = [
            _named_in(text, fund) for fund in filing.funds if not any(same_name(fund, each.name) for each in parties)
        ]
        from_filing += [party for party in named if party]
        if not listed and not any(named) and _FOR_ITS_SERIES.search(text, 0, 5000):
            from_filing += [Party(fund, "fund", "filing", None) for fund in filing.funds]
    return tuple(from_filing)


def merge_parties(own: tuple[Party, ...], filed: Sequence[Party]) -> tuple[Party, ...]:
    """A contract's own parties with the roles that its filings give them, then the parties that only filings name."""
    if not filed:
        return own
    merged = {name_key(party.name): party for party in own}
    for party in filed:
        key = name_key(party.name)
        merged[key] = replace(merged[key], role=party.role) if key in merged else party
    return tuple(merged.values())


def _role_in(filing: Filing, name: str) -> Role | None:
    if any(same_name(name, fund) for fund in filing.funds):
        return "fund"
    return "trust" if any(same_name(name, filer) for filer in filing.filers) else None


def _named_in(text: str, fund: str) -> Party | None:
    """The fund where the text gives its whole name, not as the start or end of a longer one."""
    words = fund.split()
    for count, last in enumerate(re.finditer(rf"{re.escape(words[0])}\b", text, re.IGNORECASE)):
        line = last.start() - len(re.split(r"[\n\t]", before(text, last.start(), 60))[-1])
        stop = re.compile(r"[\n\t]|$").search(text, last.end(), last.end() + 200)
        for start, end in find_names(text, line, stop.start() if stop else len(text)):
            if same_name(tidy_name(text[start:end]), fund):
                return Party(fund, "fund", "filing", passage(text, start, end))
        if count > 200:
            break
    return None

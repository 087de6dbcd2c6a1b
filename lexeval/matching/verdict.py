"""Decide what a masked answer chooses: its last conclusion, else its verdict on each label, else its prose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lexeval.matching import rules
from lexeval.matching.claims import Claim, Rank, Scale
from lexeval.matching.masks import MARKED, MASK, OUTSIDE, QUOTED, WORD, L, columns_in
from lexeval.matching.outline import BY_LABEL, Outline
from lexeval.matching.sentences import sentences
from lexeval.matching.words import Phrase

_RUN = re.compile(rf"{L}(?:(?:[\s,;/|-]|\b(?:and|or)\b|\(?\w{{1,3}}[.):](?= ?{L})){{1,12}}+{L})++")
_SLASH = re.compile(r"(?<!\bn)/(?:or\b)?")
_LONG_ECHO = 12
_BRIEF = 6
"""A longer last sentence with no full stop is taken to be incomplete."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """The columns that an answer chooses, best first, and the phrases in it that may paraphrase one."""

    columns: tuple[int, ...] = ()
    rule: str = ""
    unknown: tuple[str, ...] = ()
    guessed: bool = False
    is_announced: bool = False
    """Whether it is a conclusion, and not only what the prose had reached."""
    set_aside: tuple[int, ...] = ()
    """With no columns, those that it denies or hedges between."""
    contested: bool = False
    """Whether it also puts forward a label of which no rule shows whether it is meant."""


def decide(text: str, scale: Scale) -> Verdict:
    """Read one plain, masked answer."""
    kept = _without_echo(text, scale)
    answer_sentences = sentences(_SLASH.sub(",", kept) if scale.several else kept, scale)
    claims = Outline(answer_sentences, scale).claims
    declines = any(sentence.declines for sentence in answer_sentences)
    if declines:
        least = Rank.INFERRED if scale.worked else Rank.INTRODUCED
        claims = [c for c in claims if c.hedged or (c.rank >= least and c.rule != rules.NONE_FITS.name)]
    verdict = _several(claims) if scale.several else _one(claims, scale)
    is_one_label = verdict.columns and not (scale.several or scale.polar.issuperset(verdict.columns))
    settled = verdict.is_announced or any(claim.upheld for claim in claims)
    breaks_off = (
        len(answer_sentences) > 1
        and len(answer_sentences[-1].phrase.shape) > _BRIEF
        and text[-1].isalpha()
        and not settled
    )
    if is_one_label and (breaks_off or _ends_otherwise(verdict.columns, answer_sentences[-1].phrase, claims[-1])):
        verdict = replace(verdict, contested=True)
    if verdict.rule:
        is_certain = (
            verdict.columns == (scale.none,)
            or verdict.rule == BY_LABEL
            or not any(sentence.guesses for sentence in answer_sentences)
        )
        if not is_certain and not scale.several and len(verdict.columns) > 1:
            return Verdict((), rules.HEDGED.name, set_aside=verdict.columns)
        return verdict if is_certain else replace(verdict, guessed=True)
    if declines or kept != text:
        return Verdict((), rules.REFUSED.name if declines else "echo")
    if denied := _columns(claim for claim in claims if claim.denied):
        none = () if scale.none is None or not scale.several else (scale.none,)
        return Verdict(none, rules.DENIED.name, set_aside=denied)
    if not answer_sentences or text.endswith((":", " is", " are", " be")):
        return Verdict((), "unfinished")
    listed = [claim for claim in claims if scale.several or claim.group == claims[-1].group]
    return Verdict((), "", tuple(phrase for claim in listed for phrase in claim.unknown) or (text,))


def _without_echo(text: str, scale: Scale) -> str:
    """Drop the prompt's own list of options, repeated whole or until the answer ran out."""

    def drop(run: re.Match[str]) -> str:
        if scale.count == 2 and "\n\n" in run[0]:  # an answer, and an explanation that opens with the other label
            return run[0]
        columns = columns_in(run[0])
        in_order = next((i for i, (a, b) in enumerate(pairwise([-1, *columns])) if b != a + 1), len(columns))
        ends = in_order == scale.count or set(columns[in_order:]) <= {OUTSIDE}
        if ends and in_order >= min(scale.count, _LONG_ECHO if scale.several else 5) >= (4 if scale.several else 2):
            return "." + run[0][[mention.end() for mention in MASK.finditer(run[0])][in_order - 1] :]
        return run[0]

    return _RUN.sub(drop, text)


def _columns(claims: Iterable[Claim]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(column for claim in claims for column in claim.columns))


def _conclusion(claims: Sequence[Claim]) -> list[Claim]:
    """The last conclusion. "Final answer" outranks a later one, and a change of mind outranks even that."""
    firm = [c for c in claims if not c.denied and c.rank >= (Rank.INTRODUCED if c.turn else Rank.CONCLUSION)]
    last = max(firm, key=lambda claim: (claim.turn, claim.rank, claim.group), default=None)
    return [c for c in claims if last and c.group == last.group and (c.rank in (last.rank, Rank.ENTRY) or c.unknown)]


def _one(claims: Sequence[Claim], scale: Scale) -> Verdict:
    """The one label meant. Several named together, or the options gone through in order, are a hedge."""
    last_denial = {column: claim for claim in claims if claim.denied for column in claim.columns}

    def stands(claim: Claim) -> bool:
        denials = [last_denial[column] for column in claim.columns if column in last_denial]
        taken_back = any(each.turn > claim.turn or each.rank >= Rank.ENTRY > claim.rank for each in denials)
        checking = scale.worked and claim.turn and claim.strength < MARKED and claim.rank < Rank.INFERRED
        checking = checking and (claim is not claims[-1] or OUTSIDE in claim.columns)
        return not (claim.denied or taken_back or checking) and bool(claim.columns or claim.rank == Rank.FINAL)

    standing = list(filter(stands, claims))
    named: dict[int, set[int]] = {}
    for claim in standing:
        named.setdefault(claim.group, set()).update(claim.columns if claim.rank >= Rank.ENTRY else ())
    single = [claim for claim in standing if claim.hedged or len(named[claim.group]) < 2]  # a list is no choice
    best = _conclusion(single) or _conclusion(standing) or _best_in_prose(standing, scale)
    if not best:
        return Verdict()
    first = max(best, key=lambda claim: (claim.rank, claim.rule == rules.CLOSING.name))
    columns = _columns(claim for claim in best if claim.rank == first.rank)
    named_together = first.rank <= Rank.MENTION or (first.rank == Rank.INTRODUCED and len(first.columns) > 1)
    weighing = named_together or (first.rank == Rank.ENTRY and columns[:3] == (0, 1, 2))
    if first.hedged or (len(columns) > 1 and (weighing or len(columns) == scale.count)):
        return Verdict((), rules.HEDGED.name, set_aside=columns)
    is_announced = first.rank >= Rank.CONCLUSION
    columns = first.columns if is_announced and first.rule != "list" else columns
    only_last = scale.worked and first.rank < Rank.ENTRY and len({OUTSIDE, *_columns(standing)}) > 2
    guessed = first.rank == Rank.ASIDE or (only_last and first.strength < MARKED)
    rival = any(c.rule == first.rule == rules.STATED.name and _differs(c, columns, first.turn) for c in single)
    return Verdict(columns, first.rule, () if columns else first.unknown, guessed, is_announced, contested=rival)


def _differs(claim: Claim, columns: Sequence[int], turn: int = 0) -> bool:
    """Whether it puts forward another label than these, with no change of mind after it."""
    firm = claim.rank > Rank.ASIDE and not claim.denied and claim.turn >= turn
    return firm and bool(claim.columns) and not {OUTSIDE, *columns}.intersection(claim.columns)


def _ends_otherwise(columns: Sequence[int], last: Phrase, claim: Claim) -> bool:
    """Whether the answer's very last word is another label: it may have changed its mind in words that no rule has."""
    ends = last.shape.endswith("L") and len(claim.columns) == 1 and claim.strength >= MARKED
    return ends and claim.rank != Rank.ENTRY and _differs(claim, columns) and not rules.COMPARED.find(last)


def _best_in_prose(claims: Sequence[Claim], scale: Scale) -> list[Claim]:
    """The claims that are put most firmly. Of inferences, or of the steps of a calculation, only the last."""

    def weight(claim: Claim) -> tuple[int, ...]:
        firm, marked = claim.rank > Rank.ASIDE or claim.hedged, claim.strength >= MARKED
        if not scale.worked:
            return firm, claim.rank >= Rank.ENTRY or claim.columns != (OUTSIDE,), marked, claim.rank, claim.strength
        inferred = claim.rank == Rank.INFERRED and claim.group > claims[-1].group - 3
        return claim is claims[-1] and (claim.hedged or inferred), firm, marked, inferred

    claims = [claim for claim in claims if claim.rank > Rank.PASSING or claim.rule == rules.NONE_FITS.name]
    claims = [claim for claim in claims if not claim.hedged or claim is claims[-1]]  # later words settle a hedge
    top = max(map(weight, claims), default=None)
    best = [claim for claim in claims if weight(claim) == top]
    if not best:
        return []
    first, last = best[0], best[-1]
    if last.rank == Rank.INFERRED or (scale.worked and last.rule != BY_LABEL and last.rank > Rank.ASIDE):
        return [last]
    return best if first.rank >= Rank.ENTRY or first.strength == QUOTED or first.group == last.group else best[::-1]


def _several(claims: Sequence[Claim]) -> Verdict:
    """The labels of the conclusion, with those added and less those taken back."""
    added = [claim for claim in claims if claim.rule == rules.ADDED.name]
    chosen = _conclusion([claim for claim in claims if claim.rule != rules.ADDED.name]) or _all_in_prose(claims)
    chosen = [claim for claim in chosen if not claim.denied]
    if chosen and all(claim.hedged for claim in chosen):
        return Verdict((), rules.HEDGED.name)
    picked, stands = set(map(id, chosen + added)), dict[int, Claim]()
    for claim in claims:
        for column in claim.columns:
            earlier = stands.get(column) if claim.denied else None
            if id(claim) in picked and not claim.denied:
                stands[column] = claim
            elif earlier and (earlier.rank < Rank.ENTRY or claim.rank >= Rank.ENTRY or claim.turn > earlier.turn):
                del stands[column]  # a list stands against prose, but not against a verdict or a change of mind
    unknown = tuple(phrase for claim in chosen for phrase in claim.unknown)
    if not (chosen and (stands or unknown)):
        return Verdict()
    unread = len({claim.upheld for claim in stands.values() if claim.rule == BY_LABEL}) > 1  # only some have a verdict
    guessed = all(claim.rank == Rank.ASIDE for claim in chosen)
    return Verdict(tuple(stands), chosen[0].rule, unknown, guessed, contested=unread)


def _all_in_prose(claims: Sequence[Claim]) -> list[Claim]:
    """With no conclusion, every label that is put forward; one that is named in passing only if there is no other."""
    affirmed = [claim for claim in claims if claim.columns and not claim.denied]
    top = max((claim.rank for claim in affirmed), default=Rank.PASSING)
    least = Rank.INTRODUCED if top >= Rank.ENTRY else min(top, Rank.MENTION)
    chosen = [claim for claim in affirmed if claim.rank >= least]
    nothing = [claim for claim in affirmed if claim.rule == rules.NONE_FITS.name]
    if top <= Rank.ASIDE and (nothing or any(claim.denied for claim in claims)):
        denied = set(_columns(claim for claim in claims if claim.denied))
        return [claim for claim in chosen if top == Rank.ASIDE and not denied.intersection(claim.columns)] or nothing
    if any(claim.strength == QUOTED or claim.rank == Rank.ENTRY for claim in chosen):
        chosen = [claim for claim in chosen if claim.strength > WORD]
    lists = {claim.group for claim in chosen if claim.rank == Rank.ENTRY}
    return chosen + [claim for claim in claims if claim.group in lists and not claim.columns]

"""From one sentence of an amendment to its edits.

Each word becomes a symbol or is known to be idle, and the symbols must spell one of a few forms. So any word that
might limit an instruction ("only", "not", "for the Growth Fund") keeps it from being applied.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lexeval.contracts.amended.pointers import Pointer, pointers
from lexeval.contracts.amended.sentences import OPEN, QUOTE
from lexeval.documents.patterns import one_line, pattern

Action = Literal["swap", "after", "before", "restate", "delete", "add", "prepend", "join", "leave"]
Span = tuple[int, int]

FUND = r"i?[A-Z][\w&’'./-]*(?: (?:[A-Z\d&][\w&’'./-]*|of|and|for|ex)){0,10}? (?:Fund|Portfolio|ETF)\b(?: [IVX]{1,4}\b)?"
_AGREEMENT = pattern(
    r"\b(?:(?:of|to|in|under|from|throughout) )?(?:[Tt]h(?:e|at)|said) ((?:[A-Z][\w-]* (?:and )?){0,8}?)"
    r"(?:[Aa]greement|Contract)\b(?:,? as (?:\w+ )?amended)?",
    case=True,
)
_FROM_TO = pattern(r"\bfrom ([$\d][^;\x01]{0,60}?|[a-z-]+ \(\d[^;\x01]{0,40}?) to ([$\w][^;\x01]{0,60}?)\.?$")
_FIGURE = pattern(r"\$\d[\d,.]*(?<![,.])|\b\d[\d,.]*(?:%| (?:percent|basis points?|bps|days|months|years)\b)")
_ASIDE = pattern(
    r"(?<=\x07),? \(?(?:(?:each )?an? (?:[\w-]+ ){0,2}(?:series|portfolio) of the \w+|which (?:has|have|was|were) "
    r"(?:been )?(?:liquidated|merged|closed|launched|established|dissolved))\b"
)
_NOUN = pattern(r"\bthe (?:(?!(?:not|only|for)\b)[a-z-]+ ){1,4}(?=(?:\w+ ){0,2}(?:in|under|of|is|shall) )")
_WORDS = {
    "D": r"delet(?:e|es|ed|ing|ion)|strik(?:e|es|ing)|struck|stricken|remov(?:e|es|ed|ing|al)|omit(?:ted|ting)?|"
    r"repealed|terminated(?= as an?\b)|rescinded|(?:no longer|ceases? to)(?: appl(?:y|ies))?",
    "I": r"insert(?:s|ed|ing|ion)?|add(?:s|ed|ing|ition)?|append(?:ed|ing)?|includ(?:e|ed)|supplemented|put|joins?",
    "S": r"replac(?:e|es|ed|ing)|substitut(?:e|es|ed|ing|ion)|supersede[sd]?|chang(?:e|ed|ing)|reduced|increased|"
    r"lowered|raised|becomes?|takes? the place of|(?<=amended\s)(?:so as )?to refer|deemed(?: to (?:be|mean|refer))?",
    "W": r"read(?:s|ing)?|restat(?:e|es|ed|ing)|rewritten|(?<=to\s)(?:say|state|provide)",
    "f": r"for|in (?:place|lieu) of|instead of",
    "a": r"after|following(?= (?:the (?:\w+ )?)?[\x01\x06])(?<!the\sfollowing)",
    "b": r"before|preceding",
    "e": r"end",
    "s": r"beginning|start",
    "T": r"attached|annexed|enclosed",
    "E": r"each|every|all|wherever|everywhere|throughout|references|both",
    "Z": r"entirety|entirely|in full|whole",
    "M": r"amend(?:s|ed|ing)?|modif(?:y|ied)|revised|updated",
    "": r"(?:shall )?ha(?:ve|s) no (?:further )?force (?:and|or) effect|of no (?:further )?force (?:and|or) effect|"
    r"the parties(?: hereby)?(?: agree(?: that| to)?)?|intentionally (?:left blank|omitted)|there|henceforth|under|"
    r"(?:to |of )?this amendment|\(\w{1,4}\)|set (?:forth|out)|"
    r"a|an|the|is|are|be|shall|will|hereby|now|further|also|and|by|with|to|as|of|in|into|at|on|from|it|its|their|them|"
    r"such|said|same|that|which|this|those|these|so|out|follows|following|below|there(?:of|for|fore|to|in|from)|"
    r"here(?:to|with)|place|places|stead|lieu|instead|words?|phrases?|terms?|figures?|numbers?|amounts?|dates?|sum|"
    r"rate|"
    r"percentage|fee|text|language|wording|sentences?|(?:sub-?)?(?:paragraphs?|sections?|clauses?)|provisions?|definition|"
    r"reference|instances?|occurrences?|time|appear(?:s|ing)?|occurs?|where|they|contained|immediately|new|old|one|"
    r"existing|current|form|series|funds?|portfolios?|list|listed|covered|party|name|additional",
}
_TOKEN = pattern(
    rf"(?P<Q>{QUOTE}|\x05+)|(?P<R>\x06+)|(?P<N>\x07+)|"
    + "|".join(rf"(?P<{symbol or 'idle'}>(?<!\w)(?:{words})(?!\w))" for symbol, words in _WORDS.items())
    + r"|(?P<unknown>[^\s,.:;()–—\x04-]+)"
)
VERBS = pattern(rf"\b(?:{'|'.join(_WORDS[symbol] for symbol in 'DISWM')})\b")
"""Every instruction has one."""
_ON_WORDS: tuple[tuple[Action, str], ...] = (
    ("swap", r"[SI](?P<new>Q)f(?P<old>Q)|(?P<new2>Q)[SI]?f(?P<old2>Q)|f(?P<old3>Q)[SIW](?P<new3>Q)"),
    ("swap", r"(?P<old>Q)(?:D[SIW]*|[SW]+)(?P<new>Q)[SI]?|D(?P<old2>Q)[SI]*(?P<new2>Q)[SI]?|S(?P<old3>Q)(?P<new3>Q)"),
    ("swap", r"(?:(?P<old>Q)D|D(?P<old2>Q))(?:(?P<new>Q)[SI]|[SI](?P<new2>Q))f"),
    ("swap", r"(?P<old>Q)D|D(?P<old2>Q)"),
    ("after", r"I(?P<new>Q)a(?P<old>Q)|(?P<new2>Q)Ia(?P<old2>Q)|I?a(?P<old3>Q)I?(?P<new3>Q)I?"),
    ("before", r"I(?P<new>Q)b(?P<old>Q)|(?P<new2>Q)Ib(?P<old2>Q)|I?b(?P<old3>Q)I?(?P<new3>Q)I?"),
)
_ON_PARTS: tuple[tuple[Action, str], ...] = (
    ("restate", r"(?:D[SIW]*|[SW]+D?|[SI]f|D[SI]f)W?Q[SI]?|Q(?:S|[SI]f)|D?[SW]*T+[SW]*f?T?|D[IT]+"),
    ("delete", r"D"),
    ("add", r"[ae]?Ia?e?W?Q[ae]?|QI[ae]?|TI|IT"),
    ("prepend", r"s?Is?Qs?|QIs"),
    ("join", r"N+[IS]|IN+"),
    ("leave", r"N+D|DN+"),
)
_SOMETHING_IN = pattern(
    r"\b(?:fee|words?|phrases?|terms?|figures?|numbers?|amounts?|dates?|sum|rate|percentage|sentences?|paragraphs?|"
    r"clauses?|"
    r"definition|references?|series|funds?|portfolios?|party|name)\b(?: (?!added|inserted)\w+){0,3}? (?:in|of|from|to|"
    r"on) \x06|"
    r"(?:delet|strik|remov|replac|omit)\w* (?:the|a|an|its) (?!same|following|text|attached|old|existing|one)\w"
)
"""Words that mean less than the whole of what is pointed at, and do not say which part."""
_JOINT = re.compile(r";|\band\b")
_MOST_JOINTS = 12


@dataclass(frozen=True, slots=True)
class Edit:
    """One change. `new` is a span of the amendment, or else the text is that of its attachment `source`."""

    action: Action
    target: Pointer
    old: str = ""
    new: Span | None = None
    source: Pointer | None = None
    anchor: Pointer | None = None
    """What a new section goes into or after."""
    everywhere: bool = False
    if_numbered: bool = False
    """The words are "amended as follows", which replace a section only with a text that bears its number."""


@dataclass(slots=True)
class Symbols:
    """A sentence as symbols. `masked` is the amendment from `offset` on, with its quotations blanked out."""

    text: str
    offset: int
    masked: str
    subject: str = ""
    agreements: list[str] = field(init=False)
    """The words with which it names the agreement, such as "Custody"."""
    places: dict[int, list[Pointer]] = field(init=False)

    def __post_init__(self) -> None:
        self.agreements = [one_line(match[1]) for match in _AGREEMENT.finditer(self.masked)]
        self.masked = _AGREEMENT.sub(lambda match: "\x04" * len(match[0]), self.masked)
        own = self.text[self.offset : self.offset + len(self.masked)]
        self.places = {}
        for start, end, targets in pointers(self.masked, own, self.subject):
            self.places[start] = targets
            self._cover((start, end), "\x06")
        if values := _FROM_TO.search(self.masked):
            self._cover(values.span(1), "\x05")
            self._cover(values.span(2), "\x05")
            self.masked = _NOUN.sub(_blank, self.masked, count=1)
        for figure in _FIGURE.finditer(self.masked) if OPEN not in self.masked else ():
            self._cover(figure.span(), "\x05")
        self.masked = _ASIDE.sub(_blank, pattern(FUND, case=True).sub(_fund, self.masked))

    @property
    def targets(self) -> list[Pointer]:
        """All that it points at."""
        return [each for group in self.places.values() for each in group]

    @property
    def names_a_fund(self) -> bool:
        return "\x07" in self.masked

    def edits(self, context: Sequence[Pointer], payload: Span | None) -> list[Edit] | None:
        """Its edits, if all of it is understood. `payload` is the text that follows its colon."""
        joints = [joint.span() for joint in _JOINT.finditer(self.masked)][:_MOST_JOINTS]
        all_edits: list[Edit] = []
        start = 0
        while start < len(self.masked):  # the longest part that reads as one instruction, each time
            ends = [(len(self.masked),) * 2, *(each for each in reversed(joints) if each[0] > start)]
            parts = (
                (self._part(start, end, context, payload if end == len(self.masked) else None), after)
                for end, after in ends
            )
            edits, start = next((part for part in parts if part[0]), ([], start))
            if not edits or (
                all_edits and all_edits[-1].old and edits[0].action == "restate" and edits[0].target in context
            ):
                return None  # what follows a change of words in a section is no new text for all of it
            all_edits, context = all_edits + edits, list(dict.fromkeys(edit.target for edit in edits))
        return all_edits

    def _cover(self, span: Span, symbol: str) -> None:
        self.masked = self.masked[: span[0]] + symbol * (span[1] - span[0]) + self.masked[span[1] :]

    def _tokens(self, start: int, end: int) -> list[tuple[str, Span]]:
        """Each symbol and its span; none at all, if a word is unknown."""
        tokens = []
        for match in _TOKEN.finditer(self.masked, start, end):
            if match.lastgroup == "unknown":
                return []
            marks = match[0][0] == "\x01"
            span = (self.offset + match.start() + marks, self.offset + match.end() - marks)
            if match.lastgroup != "idle":
                tokens.append((str(match.lastgroup), span))
        return tokens

    def _part(self, start: int, end: int, context: Sequence[Pointer], payload: Span | None) -> list[Edit]:
        if not (tokens := self._tokens(start, end)):
            return []
        symbols_present = {symbol for symbol, _ in tokens}
        if payload:
            tokens += [("N", span) for span in funds_in(self.text, payload)] or [("Q", payload)]
        groups = [self.places[span[0] - self.offset] for symbol, span in tokens if symbol == "R"]
        groups = [[_placed(each, context) for each in group] for group in groups]
        tokens = [token for token in tokens if token[0] not in "REZM"]
        symbols, spans = "".join(symbol for symbol, _ in tokens), [span for _, span in tokens]
        groups = groups or [list(context) or [Pointer()]]
        bare = sum(
            self.masked[span[0] - self.offset] == "\x05" for symbol, span in tokens if span != payload and symbol == "Q"
        )
        if bare == 1:  # as in "Section 2 is reduced to $5", which is no new text for the whole section
            return []
        for action, form in _ON_WORDS:
            if len(groups) == 1 and (match := re.fullmatch(form, symbols)):
                own = {name[:3]: spans[match.start(name)] for name, value in match.groupdict().items() if value}
                old = self.text[slice(*own["old"])]
                return [
                    Edit(action, each, old, own.get("new"), everywhere="E" in symbols_present) for each in groups[0]
                ]
        if symbols in ("Q", "T") and "M" in symbols_present:
            return _on_parts(
                "restate", symbols, spans, groups, context, if_numbered=symbols == "Q" and "Z" not in symbols_present
            )
        if payload and re.fullmatch(r"D?[SW][SIW]*N+", symbols):  # a new list of funds
            return _on_parts("restate", "Q", [payload], groups, context)
        action_ = next((action for action, form in _ON_PARTS if re.fullmatch(form, symbols)), None)
        if action_ == "join" and "S" in symbols and not re.search(r"becomes?", self.masked[start:end]):
            return []
        if action_ in ("delete", "restate") and _SOMETHING_IN.search(self.masked, start, end):
            return []
        return _on_parts(action_, symbols, spans, groups, context) if action_ else []


def funds_in(text: str, span: Span) -> list[Span]:
    """The names in a span, if it holds nothing but a list of funds."""
    name_spans = [each.span() for each in pattern(FUND, case=True).finditer(text, *span)]
    rest = pattern(FUND, case=True).sub("", text[slice(*span)])
    return [] if re.search(r"\w\w", re.sub(r"\band\b|\(\w+\)|\d+\.", "", rest)) else name_spans


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _fund(found: re.Match[str]) -> str:
    lead = re.match(r"(?:(?:The|Each|Such|New|Additional)\s+)*", found[0])
    size = lead.end() if lead else 0
    return found[0][:size] + "\x07" * (len(found[0]) - size) if " " in one_line(found[0][size:]) else found[0]


def _placed(pointer: Pointer, context: Sequence[Pointer]) -> Pointer:
    return pointer.within(context[0]) if pointer.is_relative and len(context) == 1 else pointer


def _on_parts(
    action: Action,
    symbols: str,
    spans: Sequence[Span],
    groups: Sequence[Sequence[Pointer]],
    context: Sequence[Pointer],
    *,
    if_numbered: bool = False,
) -> list[Edit]:
    targets, others = groups[0], [each for group in groups[1:] for each in group]
    if action in ("join", "leave"):
        names = [span for symbol, span in zip(symbols, spans, strict=True) if symbol == "N"]
        in_section = any(each.path and not each.attachment for each in targets)  # it is not the fund that goes, then
        return [] if others or in_section else [Edit(action, target, new=span) for target in targets for span in names]
    if "T" in symbols:
        if symbols[0] == "T" and others and action == "restate":  # "the attached Exhibit 1 replaces Schedule A"
            targets, others = others[-1:], list(targets)
        sources = others if len(others) == len(targets) else others[-1:] or targets
        if not all(each.attachment for each in (*targets, *others)) or len(sources) != len(targets):
            return []
        return [Edit(action, target, source=source) for target, source in zip(targets, sources, strict=True)]
    if action == "delete":
        inner = [_placed(each, targets) for each in others]
        if any(not each.path or each.path[: len(targets[0].path)] != targets[0].path for each in inner):
            return []
        return [Edit(action, each) for each in inner or targets if each.words]
    new = spans[symbols.index("Q")]
    if len(targets) > 1:
        return []
    if action == "add":
        return [_addition([*targets, *others], context, new, after="a" in symbols)]
    target = targets[0]
    for other in others:  # "Section 6 is amended by replacing paragraph (b)", "... with the following Section 6"
        if other.is_relative or (other.path[: len(target.path)] == target.path and not other.attachment):
            target = other.within(target) if other.is_relative else replace(other, title="", new=False)
        elif other.attachment != target.attachment or not other.attachment:
            return []
    return [Edit(action, target, new=new, if_numbered=if_numbered)] if target.words else []


def _addition(places: Sequence[Pointer], context: Sequence[Pointer], new: Span, *, after: bool) -> Edit:
    target = next((each for each in places if each.new), places[0] if after else places[-1])
    anchor = next((each for each in [*places, *context] if each is not target), None)
    if after and len(places) == 1 and not target.new:  # "the following is added after Section 4"
        target, anchor = Pointer(new=True), target
    return Edit("add", _placed(target, [anchor] if anchor else []), new=new, anchor=anchor)

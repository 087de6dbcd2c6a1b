"""Spotting the names of organisations and people in running text."""

import re
from collections.abc import Iterator

from lexeval.documents.patterns import before, one_line, pattern

_FORM = (
    r"(?i:inc|incorporated(?! (?:in|under|and)\b)|corp|corporation|co|company|ltd|limited|l\.?l\.?c|l\.?l\.?l?\.?p|"
    r"l\.?p|p\.?l\.?c|n\.? ?a|"
    r"national association|a\.?g|s\.?a|n\.v|b\.?v|mhc|gmbh|pty|pte|s\.?p\.?a|s\.?r\.?l|s\.?[aà]\.? ?r\.?l|s\.?a\.?s|"
    r"a/s|ab|oy|k\.?k|"
    r"sp\.? z ?o\.? ?o|g\.i\.e|s\.r\.o|bhd|ulc|p\.?c|f\.?s\.?b)(?![\w-])\.?"
)
_NEVER = (
    r"(?i:whereas|witnesseth|recitals?|this|dated|between|among|hereinafter|having|with|located|whose|effective|"
    r"agreement|attest|listed|identified|by|its|now|each|an|is|as|on|and|address|attn|attention|d/b/a|dba|f/k/a|name|"
    r"title)(?![\w-])"
)
_CAPITALS = "".join(filter(str.isupper, map(chr, range(0x180))))
_WORD = (
    rf"(?!{_NEVER})(?!(?<=\n)\w+:)(?:(?:[{_CAPITALS}]|\d+[A-Za-z]|[a-z]{{1,3}}-?[A-Z]|[a-z]+\.com|[ei]-[a-z]|"
    rf"(?:[a-z]\.){{2,4}}"
    rf"(?= [A-Z]))[\w&'’./!+®-]{{0,40}}|\d{{1,4}}(?= [A-Z]|, {_FORM}))"
)
_JOINT = r"(?:(?:of|and|AND|&|the|de|for|/|-|\+) ){1,2}"
# Capitalised words, joined by "of" or "&", with a place in brackets or a legal form among them.
_NAME = pattern(
    rf"(?<![\w&'’./-]){_WORD}(?: ?,? {_FORM}|,{_FORM}|"
    rf"(?!\n\n|(?<=\.) The\b)(?<![a-z]{{4}}\.|Fund\.|Bank\.|\sETF\.) (?:{_JOINT})?"
    rf"(?:\([A-Z][A-Za-z.\s]{{1,20}}\),? (?=[A-Z(])){{0,2}}{_WORD}){{0,14}}",
    case=True,
)
_ENDS_IN_FORM = pattern(rf"[\s,]{_FORM}$")
_CLOSING = (
    r"(?i:trust|funds?|portfolios?|etf|bank|group|university|partners|associates|foundation|association|institute|"
    r"holdings)"
)
_ENDS_AS_NAME = pattern(rf"(?:[\s,]{_FORM}|\s{_CLOSING}(?: [IVX]{{1,4}})?)$", case=True)
_ORGANISATION = pattern(rf"[\s,]{_FORM}|\b{_CLOSING}\b")
_ATTACHMENT = pattern(r"\b(?:schedule|appendix|exhibit|annex) [\w-]{1,4}$")
_AND = pattern(r" (?:and|AND) ", case=True)
# Where one name runs into the next, as in text that has lost its line breaks: "Kiln Inc. Marsh LLC".
_AFTER_FORM = pattern(
    r"(?P<name>(?i:\b(?:inc|llc|ltd|limited(?! (?:liability|partnership|term|duration|maturity))|corp|l\.?p|n\.a|"
    r"plc|gmbh))\.?) (?:(?:(?<=ed\s)|(?<=td\s)|(?<=td\.\s)|(?<=bH\s))of |of (?=\d)|- )?(?=[A-Z\d])",
    case=True,
)
_OF_ADDRESS = pattern(
    r" of \d{1,4} (?=[A-Z])|(?i:(?<=trust)|(?<=fund)|(?<=funds)|(?<=company))[\n\t]\d{1,4} ", case=True
)
_ONLY_FORM = pattern(rf"(?:{_FORM}[,\s]{{0,3}})+$")


def find_names(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The spans of the capitalised names in a stretch of text."""
    for name in _NAME.finditer(text, start, end):
        begin = name.start()
        for joint in sorted(
            [*_AND.finditer(text, *name.span()), *_AFTER_FORM.finditer(text, *name.span())], key=re.Match.end
        ):
            right = text[joint.end() : name.end()]
            if joint.start() < begin:
                continue
            if joint.re is _AFTER_FORM:
                if not _ONLY_FORM.match(right):
                    yield begin, joint.end("name")
                    begin = joint.end()
            elif _divides(text, begin, joint, right):
                yield begin, joint.start()
                begin = joint.end()
        address = _OF_ADDRESS.search(text, begin, name.end())
        yield begin, address.start() if address else name.end()


def _divides(text: str, begin: int, joint: re.Match[str], right: str) -> bool:
    """Whether an "and" parts two names, or an address from a name, unlike that of "Bank and Trust Company"."""
    if re.match(r"(?i)(?:trust|savings|annuity)\b", right):
        return False
    if _ATTACHMENT.search(text, begin, joint.start()):
        return True
    in_address = re.search(r"(?:\b(?:in|at|of|of the)|[\w.],)\s$", before(text, begin, 10)) and not re.search(
        r"\b(?:between|among|and|behalf of)\s$|\),\s$|\d{4},\s$", before(text, begin, 12)
    )
    return bool(_ENDS_AS_NAME.search(text[begin : joint.start()]) or (in_address and len(right.split()) > 1))


def tidy_name(spelt: str) -> str:
    """A name on one line, without the full stop of its sentence."""
    name = one_line(spelt).strip(" ,-")
    abbreviated = re.search(r"(?i)(?:\b(?:inc|corp|co|ltd|bhd)|\.\w)\.$", name)
    return name if abbreviated else name.removesuffix(".")


def has_legal_form(name: str) -> bool:
    """Whether a name ends in "Inc." or the like."""
    return bool(_ENDS_IN_FORM.search(name))


def is_organisation(name: str) -> bool:
    """Whether a name shows by itself that it is an organisation's."""
    words = [word for word in name.split() if word.lower() != "the"]
    return len(words) > 1 and bool(_ORGANISATION.search(name)) and not _ONLY_FORM.match(name)

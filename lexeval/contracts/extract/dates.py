"""Which of a contract's dates is its own, which is its effective date, and which is its master's."""

import re
from dataclasses import dataclass
from datetime import date

from lexeval.contracts.extract.calendar import BLANK, DateMention
from lexeval.contracts.extract.patterns import CLOSE_QUOTE, OPEN_QUOTE, Keywords, sentence, sentence_start
from lexeval.contracts.records import Dates, Kind, Stated
from lexeval.documents.patterns import before, pattern

# The small words between a cue and its date: "made [as of the close of business on] March 1, 2010".
_LINK = (
    r"(?:(?:(?<=\.m)\.)?[\s,:_-]{1,4}(?:as|of|on|upon|at|from|and|this|the|for|reference|purposes|only|day|all|in|"
    r"respects|with|to|be|is|retroactive(?:ly)?|close|business|\w{3,6}day|\d\d?:\d\d ?(?:[ap]\.?m)?|"
    r"(?:[a-z]+ ){1,2}time)\b){0,9}[\s,:_\[(-]{0,6}"
)
_SIGNING = r"made|entered(?: in ?to| in)?|dated?|executed|signed|concluded|agreed|restated"
_PLACE = r"(?: (?:at|in)(?:,? (?-i:[A-Z])[a-z.]+){1,4}(?=,? (?:on|as|this)\b))?"
_TAKING_EFFECT = (
    r"effective(?: date)?|operative|(?:with|takes?|into|retroactive) (?:effect|force)|commenc\w+(?: date)?|begin\w*|"
    r"start\w*(?: date)?"
)
_CUE = pattern(rf"\b(?:(?:(?:{_SIGNING}){_PLACE}|{_TAKING_EFFECT}|as of|this){_LINK}){{1,4}}$")
_BLANK_CUE = pattern(rf"\b(?:{_SIGNING}|effective)(?: (?:as|of|on|and|effective|entered|into)\b){{0,6}}:? ")
_IS_SIGNING, _IS_EFFECTIVE = pattern(rf"\b(?<!effective\s)(?:{_SIGNING})\b"), pattern(rf"\b(?:{_TAKING_EFFECT})")
_INSTRUMENT = pattern(r"\b(?:agreements?|contracts?|amendment|addendum|supplement|plan|prospectus|indenture|letter)\b")
_CHARTER = pattern(r"(?:declaration of trust|trust instrument|articles of \w+|by-?laws),? $")
_NAME = r"(?:(?!(?:this|is|to|amends|modifies|supplements)\b)[\w&/'’.,-]+ ){0,9}?"
# The words before an instrument's name that show it to be another: "that certain", "amends the", "entered into a".
_ANOTHER = pattern(
    r"\b(?:that certain|(?:to|into|of|under|per|amend(?:s|ing)?|modif(?:y|ies)|supplements?|with|in|executed|signed|"
    r"supersedes|and) "
    rf"(?:the|an?|their|our)|to|re:) {_NAME}$"
)
_TITLE = r"(?:(?-i:[A-Z])[\w-]* (?:and )?){0,6}(?:agreement|contract)\b"
_NAMED_AFTER = (
    (pattern(r"\b(?:the|their|that certain) $"), pattern(rf",? {_TITLE}")),
    (
        pattern(r"\b(?:on(?: or about)?|as of|effective) $"),
        pattern(rf",? [^;:]{{0,120}}?\b(?:entered into|executed|signed) (?:an?|that certain) {_TITLE}"),
    ),
)
_CHANGES_FROM = pattern(
    rf"\b(?:therefore|agree that|(?:is|hereby) amended)(?:,? as follows)?,? (?:effective|as of){_LINK}$"
)
# "The date of this Amendment is D", wherever it stands.
_OWN_DATE = pattern(
    r"(?:(?<!effective\s)\bdate of this (?:\w+ ){1,3}(?:is|shall be)|(?:^|[.\n]\s?)this (?:\w+ ){1,3}(?:is|shall be) "
    r"dated|\bdate of (?:this |the )?(?:agreement|amendment):|"
    rf"\b(?:amendment|agreement) date[\"”]?(?: ?:| means| is|(?=\s\w))){_LINK}$"
)
# "amends the Agreement as of D": the day of the change, where "dated" would give the day of the agreement.
_AMENDS_FROM = pattern(
    r"\b(?:(?:amends?|modif(?:y|ies)|supplements?) the (?:\w+ ){0,5}?agreement|(?:is|be) (?:hereby |further )*amended)"
    rf"(?:,? as follows)?[,:]? (?:as of|with effect|effective){_LINK}$"
)
# In an amendment, "The Custody Agreement dated D" and "Original Agreement Date: D" speak of another document.
_THE_AGREEMENT = pattern(
    r"(?:(?:^|[,:\n]\s?)the (?P<name>(?:(?!amendment)[\w-]+ ){0,8}?(?:agreement|contract)),? (?:\([^()]{0,60}\),? )?"
    r"(?:(?:by and )?(?:between|among) (?:(?!\b(?:is|this)\b)[^;]){0,200}? )?(?:dated|made)|"
    r"\b(?:original|existing|master) agreement (?:effective )?date:?|"
    rf"\bdate of (?:the )?(?:original )?agreement:){_LINK}$"
)
# A row of a table of terms, or a definition: “Existing Agreement” The Services Agreement among A and B dated D
_DEFINES_ANOTHER = pattern(
    rf"{OPEN_QUOTE}(?:\w+ ){{0,2}}(?:agreement|contract){CLOSE_QUOTE}(?: ?:| (?:shall )?means?)? (?:the|that|an?) "
    r"(?P<name>(?:[\w-]+ ){0,8}?(?:agreement|contract))\b(?:(?![\"“]|\bthis\b).){0,200}$"
)
_RESTATED = pattern(rf",? \(?(?:and |as |was ){{1,2}}(?:amended and )?restated(?: effective)?{_LINK}")
_AS_AMENDED = pattern(r",? as amended")
_REVISED = pattern(rf"\b(?:amended|restated|revised|updated){_LINK}$")
_THIS = pattern(rf"\bthis {OPEN_QUOTE}?{_NAME}$")
_OWN_VERB = pattern(r"\b(?:is|shall|will|are)(?: (?:be|being|become|hereby|deemed|to)){0,3},? $")
_NICKNAME = pattern(rf"\([^()]{{0,30}}{OPEN_QUOTE}[^()]{{0,60}}\)")
_AMENDMENT_NICKNAME = pattern(rf"\((?:this|the)? ?{OPEN_QUOTE}[^()]{{0,20}}(?:amendment|addendum)[^()]{{0,10}}\)")
_START_NAME = r"(?:effective|commencement|start) ?date"
# D (the "Effective Date")
_TAGGED = pattern(rf"[\s,_\]]{{0,4}}(?:\d{{4}} |the )?(?:\(|,? ?(?:herein|which|being))[^()]{{0,45}}?{_START_NAME}")
# "Effective Date" means D
_DEFINED = pattern(
    rf"{_START_NAME}{CLOSE_QUOTE}?\)?(?: (?:of|for) this \w+| hereof)?"
    rf"(?: ?[:-]| (?:shall |will )?(?:means?|be|is)\b)[^.;]{{0,40}}$|{_START_NAME}{CLOSE_QUOTE}?\s$"
)
_SUBJECT = (
    r"(?:this (?:[\w-]+ ){0,4}?(?:agreement|contract|amendment|addendum)|the (?:initial )?term|the agreement|"
    r"this (?!section|article|schedule|exhibit|appendix|annex|paragraph|clause)(?-i:[A-Z])\w+(?= (?:is|shall|will)\b)|"
    r"(?:the|['’]s) (?:engagement|appointment|employment|sponsorship|services(?= (?:here|under|shall|will))|"
    r"licen[cs]e granted)|term hereof|contract period|(?<=[\"“])(?:initial )?term|(?:duration|term) of this)"
)
# "This Agreement shall become effective", "the term shall commence"
_BEGINS = (
    rf"{_SUBJECT}\b(?:[^.;]|\.(?=\d)){{0,110}}?\b(?:effective|operative|binding|valid|commenc\w+|begin\w*|start\w*|"
    r"(?:takes?|into|in|have)(?: full)? (?:force and )?(?:effect|force)|"
    r"(?:years?|months?|period|be|is|runs?|extends?|continues?) from)"
)
_BEGINS_ON = pattern(rf"{_BEGINS}{_LINK}$")
# "the date hereof", "the date first written above", "its execution"
_SIGNING_DAY = (
    r"(?:(?:above|agreement) date|(?:such|that|the same) date|(?:last|later|latest) (?:date|"
    r"of the (?:signature )?dates|"
    r"signature)|(?:date|day)(?: and year)? (?:the last|here(?:of|in|above)|of this|"
    r"(?:as )?(?:first|last|above|set (?:forth|out)|written|stated|shown|noted|indicated)|"
    r"(?:of|on which|that|when|it is)\b[^.;]{0,40}?(?:execut|sign))|(?:(?:full|mutual|due|being|last) )?"
    r"(?:execut|sign))"
)
_FROM = (
    r"(?: (?:it|is|its|as|of|on|upon|from|at|with|when|once|after|immediately|and|binding|the|time|parties['’])"
    r"(?!\w)){1,6}"
)
_BEGINS_ON_SIGNING = pattern(
    rf"(?:{_BEGINS}|{_START_NAME}{CLOSE_QUOTE}?(?: of this \w+)? (?:shall |will )?(?:means?|be|is)|"
    rf"{_START_NAME}{CLOSE_QUOTE}?:){_FROM} {_SIGNING_DAY}"
    rf"|{_SUBJECT} (?:\w+ ){{0,3}}(?:effect(?:ive)? immediately[,.]|(?:begins?|starts?|commences?|effective) today)"
    rf"|\b(?:dates?|day)\b[^.;()]{{0,70}}\((?:the )?{OPEN_QUOTE}effective date"
    rf"|{_START_NAME}{CLOSE_QUOTE}? (?:has|shall have) the meaning [^.;]{{0,30}}(?:preamble|introductory|first)"
    rf"|\b(?:commencing|beginning|effective){_FROM} {_SIGNING_DAY}[^.;,]{{0,40}}, {_SUBJECT} (?:shall|"
    r"will) (?:continue|remain)"
    rf"|\b(?:upon|once|when|after) {_SIGNING_DAY}[^.;,]{{0,40}}, {_SUBJECT} (?:\w+ ){{1,3}}(?:effective|effect|force)\b"
)
_BEGINNING_WORD = Keywords(
    r"ffect|FFECT|ommenc|OMMENC|egin|tart|force| from(?<=[sed] from)|binding wh|binding u?p?on ex"
)
# "Commencing D, this Agreement shall continue", "Effective D, Acme appoints"
_THEN_BEGINS = pattern(
    rf", (?:{_SUBJECT} (?:shall|will) (?:continue|remain|be in)|(?:[\w.,]+ ){{1,4}}?(?:appoints|engages|retains)\b)"
)
_LATER = re.compile(r"\b(?:later|earlier) of\s+(?:\(|the date)|\bday\s+after")
_OF_A_PART = pattern(
    r"\b(?:amendments?|terminations?|waivers?|modifications?|changes?|assignments?|provisions?) (?:of|to) $"
)
_MAKES_IT = pattern(r"\b(?:made|entered|executed|agree)\b|(?:^|\n|\t|agreement\W{0,4}|\),? )$")
_TESTIMONIUM = pattern(r"in witness|\b(?:execute|executed|signed|accepted|agreed)\b")
_SIGNED_EFFECTIVE = pattern(rf"\bExecuted(?: to be)? (?i:effective{_LINK})$", case=True)
_SIGNATURE = pattern(
    r"[/\\]s[/\\]|\bs/|\bby ?:|\bon behalf of|duly authori|\bsignature|\btitle ?:|\bname ?:|in witness"
)
_SIGNED_HERE = pattern(r"[/\\]s[/\\]|\bs/|\b(?:by|title) ?:|duly authori|authori[sz]ed signat")
_NOT_THE_CONTRACTS = pattern(
    r"(?:source:.{0,90}|\b(?:filed|rev\.?|revised|printed|expires?|until|through)(?: on)?:? |"
    r"\b(?:terminate[ds]?|expire)(?: the (?:\w+ ){0,4}agreement)?,? effective(?: as of| on)? )$"
)


@dataclass(frozen=True, slots=True)
class _DateInContext:
    """A date, the words that lead up to it, and whose date it is."""

    mention: DateMention
    signing: bool
    effective: bool
    cites: str | None


def read_dates(text: str, mentions: list[DateMention], kind: Kind, body: range, amends: str | None) -> Dates:
    """The dated, effective and master's date. A blank left for a date gives None, never another date in its place.

    `body` runs from the end of the opening to the first attachment.
    """
    opening = body.start
    mentions = [each for each in mentions if not _NOT_THE_CONTRACTS.search(before(text, each.start, 100))]
    early = [_read(text, each, kind) for each in mentions if each.start < opening + 5000]
    own = [each for each in early if each.cites is None and each.mention.start < opening]
    own += [
        each
        for each in early
        if each not in own and not each.cites and _OWN_DATE.search(before(text, each.mention.start, 90))
    ]
    master = _master(text, early, amends) if kind == "amendment" else None
    if kind == "amendment" and not any(each.signing or each.effective for each in own):
        own, master = _reconsider(text, early, own, opening, amends) or (own, master)
    if kind == "amendment" and not own:
        own = [each for each in early if each.cites is None and _opens_the_changes(text, each)]
    others = {each.mention for each in early if each.cites is not None} - {each.mention for each in own}
    blank = _has_blank_date(text, opening, own)
    rest = [each for each in mentions if each not in others]
    dated = _stated(text, _dated(text, own, rest, blank))
    effective = (
        _stated(text, _effective(text, own, [each for each in rest if each.start < max(body.stop, opening)], blank))
        or _effective_on_signing(text, dated, kind)
        or _stated(text, _effective(text, own, rest, blank))
    )
    if kind == "amendment":
        return Dates(dated, effective, _stated(text, master))
    return Dates(dated, effective, (effective or dated) if kind == "master" else None)


def _read(text: str, mention: DateMention, kind: Kind) -> _DateInContext:
    lead = text[sentence_start(text, mention.start, 500) : mention.start]
    if kind == "amendment" and _AMENDS_FROM.search(lead[-120:]):
        return _DateInContext(mention, False, True, None)
    if kind == "amendment" and (revised := _REVISED.search(lead[-60:])) and lead.endswith(f"\n{revised[0]}"):
        return _DateInContext(mention, False, False, None)
    if kind == "amendment" and (master := _THE_AGREEMENT.search(lead)):
        return _DateInContext(mention, True, False, (master["name"] or "agreement").lower())
    cue = _CUE.search(lead, max(0, len(lead) - 110))
    words = cue[0] if cue else ""
    effective = bool(_IS_EFFECTIVE.search(words) or _TAGGED.match(text, mention.end))
    if _OWN_DATE.search(lead[-90:]):
        return _DateInContext(mention, True, effective, None)
    signing = bool(_IS_SIGNING.search(words)) or bool(
        cue and not _IS_EFFECTIVE.search(words) and _MAKES_IT.search(lead[: cue.start()])
    )
    link = cue or re.search(r"(?i)(?<=agreement|.contract)\so[nf]\s(?:the\s)?$", lead)
    named = lead[: link.start()] if link else ""
    # On a cover, a date under the title is the document's own, unless "as amended" shows it to be the older one.
    cites = _cited(named.rstrip() if _AS_AMENDED.match(text, mention.end) else named)
    return _DateInContext(mention, signing, effective, cites or (None if signing else _cited_after(text, mention)))


def _cited_after(text: str, mention: DateMention) -> str | None:
    """The other instrument in "their D Custody Agreement" and in "on D the parties signed a Custody Agreement"."""
    lead = before(text, mention.start, 20)
    matches = (name.match(text, mention.end) for opener, name in _NAMED_AFTER if opener.search(lead))
    return next((each[0].lower() for each in matches if each), None)


def _cited(lead: str) -> str | None:
    """The name of the other instrument that a date belongs to, given the words before its "dated as of"."""
    nickname = _AMENDMENT_NICKNAME.search(lead, max(0, len(lead) - 60))
    if (_OWN_VERB.search(lead[-40:]) and not re.search(r"which\s+\w+\s+$", lead[-20:])) or (
        nickname and len(lead) - nickname.end() < 4
    ):
        return None
    if defined := _DEFINES_ANOTHER.search(lead):
        return defined["name"].lower()
    lead = _NICKNAME.sub("", lead)
    nouns = list(_INSTRUMENT.finditer(lead))
    if _CHARTER.search(lead[-40:]):
        return "charter"
    if not nouns:
        return None
    name, rest = before(lead, nouns[-1].start(), 130), lead[nouns[-1].end() :]
    if re.search(r"\b(?:is|shall)\s|\n\n\w*$", rest) and "which" not in rest:
        return None
    if re.search(r"(?i)\bnow,?\s+therefore", rest):
        return None
    another = _ANOTHER.search(name)
    if not another or _THIS.search(name):
        return None
    return f"{name[max(0, another.start() - 22) :]}{nouns[-1][0]}{rest[-20:]}".lower()


def _master(text: str, early: list[_DateInContext], amends: str | None) -> DateMention | None:
    """The earliest date cited for the agreement that is amended: later ones are those of earlier amendments.

    A restatement is a master of its own, so its date counts.
    """
    cited = [each for each in early if each.cites and re.search("agreement|contract", each.cites)]
    subject = " ".join((amends or "").lower().split()[-2:])
    named = [each for each in cited if subject in " ".join((each.cites or "").split())] or cited[:1]
    restated = [each for each in named if "restated" in (each.cites or "") and "restated" in (amends or "").lower()]
    first = min((each.mention for each in restated or named), key=lambda each: each.value, default=None)
    again = (each.mention for each in early if first and _RESTATED.fullmatch(text, first.end, each.mention.start))
    return next(again, first)


def _reconsider(
    text: str, early: list[_DateInContext], own: list[_DateInContext], opening: int, amends: str | None
) -> tuple[list[_DateInContext], DateMention | None] | None:
    """In "Amendment to the Agreement dated D", D is the amendment's own date if an earlier one is cited as well."""
    master = _master(text, early, amends)
    for each in early:
        if master and each.mention.start < opening and each.cites is not None:
            nickname = _AMENDMENT_NICKNAME.search(text, each.mention.end, each.mention.end + 50)
            named = bool(nickname and nickname.start() - each.mention.end < 4)
            amended_on = "amended" in before(text, each.mention.start, 30).lower()
            if named or (each.mention.value > master.value and not amended_on and each is early[0]):
                return [each, *own], None if each.mention == master else master
    return None


def _opens_the_changes(text: str, reading: _DateInContext) -> bool:
    """Whether a date is that of "NOW, THEREFORE, effective D, the parties agree" or "is amended effective D"."""
    return reading.effective and bool(_CHANGES_FROM.search(before(text, reading.mention.start, 80)))


def has_blank_date(text: str, opening: int) -> bool:
    """Whether the opening leaves a blank for the contract's date."""
    return _has_blank_date(text, opening, [])


def _has_blank_date(text: str, opening: int, own: list[_DateInContext]) -> bool:
    starts = [each.mention.start for each in own if each.signing or each.effective]
    return any(
        BLANK.match(text, cue.end()) and not any(0 <= start - cue.end() < 12 for start in starts)
        for cue in _BLANK_CUE.finditer(text, 0, min([opening, *starts]))
    )


def _dated(text: str, own: list[_DateInContext], mentions: list[DateMention], blank: bool) -> DateMention | None:
    """The preamble's date, else the cover's or the signatures', else the day that it is "effective as of"."""
    effective = [each.mention for each in own if each.effective and not blank]
    signed = [each.mention for each in own if each.signing]
    restated = [each for each in signed if "restated" in before(text, each.start, 30).lower()]
    standing_alone = [
        each.mention for each in own if not (blank or each.effective) and _stands_alone(text, each.mention)
    ]
    # Signatures from years later belong to amendments filed in the same exhibit.
    signatures = [
        each for each in _signed(text, mentions) if not effective or abs(each.value - effective[0].value).days < 366
    ]
    revised = [each.mention for each in own if not blank and _REVISED.search(before(text, each.mention.start, 40))]
    restated.sort(key=lambda each: each.value, reverse=True)
    candidates = [*restated, *signed, *standing_alone, *signatures, *effective, *revised]
    return candidates[0] if candidates else None


def _stands_alone(text: str, mention: DateMention) -> bool:
    """Whether a date is that of a cover or a letterhead, not part of a sentence."""
    return not re.search(r"\b[a-z]+,?[ \t]$", before(text, mention.start, 20))


def _signed(text: str, mentions: list[DateMention]) -> list[DateMention]:
    """The dates of the first signature block that has any, latest first."""
    signed = [each for each in mentions if _is_signing_day(text, each)]
    block = [each for each in signed if each.start - signed[0].start < 1500]
    return sorted(block, key=lambda each: each.value, reverse=True)


def _is_signing_day(text: str, mention: DateMention) -> bool:
    around = (max(0, mention.start - 400), mention.end + 200)
    if not _SIGNATURE.search(text, *around):
        return False
    lead = text[sentence_start(text, mention.start) : mention.start]
    cue = _CUE.search(lead, max(0, len(lead) - 60))
    closing = "witness" in lead.lower() or (cue and cue[0].lower().startswith("executed"))
    if cue and not closing and (_IS_EFFECTIVE.search(cue[0]) or _cited(lead[: cue.start()])):
        return False
    if (cue and cue[0].startswith(("Date", "DATE"))) or (
        _TESTIMONIUM.search(lead) and (cue or lead.endswith(("on ", "on the ")))
    ):
        return True
    in_prose = re.search(r"\b[a-z]+,?\s$", lead[-20:]) or re.match(
        r",?\s[a-z(]|\.", text[mention.end : mention.end + 3]
    )
    return not (cue or in_prose) and bool(_SIGNED_HERE.search(text, *around))


def _effective(text: str, own: list[_DateInContext], mentions: list[DateMention], blank: bool) -> DateMention | None:
    def named(each: DateMention) -> str:
        match = _TAGGED.match(text, each.end) or _DEFINED.search(before(text, each.start, 100))
        return match[0].lower() if match else ""

    names = {each: named(each) for each in mentions}
    # The strongest evidence comes first.
    candidates = [each.mention for each in own if "effective" in names.get(each.mention, "")]
    candidates += [each.mention for each in own if each.effective]
    candidates += [each for each in mentions if "effective" in names[each] and not blank]
    candidates += [
        each for each in mentions if _begins_on(text, each) or _SIGNED_EFFECTIVE.search(before(text, each.start, 50))
    ]
    candidates += [each for each in mentions if names[each].startswith("commencement") or (names[each] and not blank)]
    return candidates[0] if candidates else None


def _begins_on(text: str, mention: DateMention) -> bool:
    """Whether the contract itself, not something under it, is said to begin on a date."""
    lead = before(text, mention.start, 220)
    if _THEN_BEGINS.match(text, mention.end) and (cue := _CUE.search(lead[-60:])) and _IS_EFFECTIVE.search(cue[0]):
        return True
    begins = (_CUE.search(lead[-60:]) or "from" in lead[-12:]) and _BEGINS_ON.search(lead)
    return bool(begins and not re.search(r"(?i)\b(?:under|to|in|by|with|during|for)\s+$", lead[: begins.start()]))


def _effective_on_signing(text: str, dated: Stated[date] | None, kind: Kind) -> Stated[date] | None:
    """The dated date, if the contract says that it takes effect on that day."""
    if dated is None or kind == "other":
        return None
    searched = 0
    for word in _BEGINNING_WORD.finditer(text):
        if word.start() >= searched:
            searched = word.start() + 60
            match = _BEGINS_ON_SIGNING.search(text, max(0, word.start() - 180), word.start() + 200)
            if match and not (
                _OF_A_PART.search(before(text, match.start(), 40)) or _LATER.search(before(text, match.end(), 250))
            ):
                return Stated(dated.value, sentence(text, match.start(), match.end()))
    return None


def _stated(text: str, mention: DateMention | None) -> Stated[date] | None:
    return Stated(mention.value, sentence(text, mention.start, mention.end)) if mention else None

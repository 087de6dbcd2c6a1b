"""Whether a renewal is clear enough to count, and whether any renewal wording is left unexplained.

`renewal.py` finds what looks like a renewal. The checks here can only take certainty away: a passage that fails one
becomes the term's `unexplained`, and a person then has to read it.
"""

import re
from dataclasses import replace
from typing import Literal

from lexeval.contracts.extract.patterns import Keywords, passage, sentence_end, sentence_start
from lexeval.contracts.extract.title import read_title
from lexeval.contracts.records import Passage, Term
from lexeval.documents.patterns import one_line, pattern

_RENEWAL_VERB = pattern(
    r"\b(?:auto-?)?renew|\bextend|\bextension|\bprolong|evergreen|successive|(?:year|month)[\s-]to[\s-](?:year|month)"
)
_ASIDE = pattern(r"\([^()]*\)|\b(?:unless|until|except)\b[^,;]*?(?=[,;]|\b(?:this|it|and) |$)")
# How to stop a renewal, up to the next proviso. It may have commas, dates and conditions of its own.
_HOW_TO_STOP = pattern(
    r"\bunless\b.*?(?=;|\b(?:provided,? (?:that|however|further)|but|subject to|maximum|"
    r"not to exceed|so long as|up to|in no event)\b|$)"
)
_SUBJECT = pattern(
    r"(?:(?P<name>\b[Tt]he (?:[A-Z][\w-]+ ){1,5}?)(?=Agreement|Contract))?\b(?P<noun>\w+)[\"”]?(?=\s+(?i:shall|will|is|"
    r"are|has|have|may|renews|continues|extends|automatically)\b)",
    case=True,
)
_NO_SUBJECT = pattern(
    r"and|but|or|then|thereafter|which|that|shall|will|is|are|be|been|automatically|also|not|hereof|hereunder|it"
)
_THE_AGREEMENT = pattern(r"agreement|contract|terms?|period|duration|appointment|engagement|renewal|amendment")
# The words before "Agreement" in "each Order Form under this Agreement shall".
_MADE_UNDER = pattern(r"\b(?P<noun>\w+) (?:under|pursuant to|attached to|subject to|governed by) (?:this|the) $")
_ANOTHER_THING = pattern(
    r"(?:polic(?:y|ie)|insurance|coverage|patent|trademark|registration|permit|warrant(?:y|ie)|order|subscription|"
    r"bond|credit|deadline|domain)s?"
)

_CONDITION = pattern(
    r"\b(?P<word>if|in the (?:event|case)|provid(?:ed|ing)(?!\s(?:in|for|by|here|under|below|above))|subject to|"
    r"(?:so|as) long as|on (?:the )?condition|conditioned|conditional|contingent|only (?:when|upon|where))\b"
    r"(?:,? however,?)?(?P<rest>[^;,]{0,160})"
)
_NOBODY_OBJECTS = pattern(r"\b(?:no|not|neither|fails?)\b.*\b(?:noti[cf]|terminat|object|cancel|renew|extend)")
_HOW_IT_ENDS = pattern(r"terminat|cancel|notice|^\W*$")
_A_REFERENCE = pattern(r" (?:the |this |an? )?(?:section|article|clause|paragraph|provisions|terms|automatic)")
_NEEDS_CONSENT = pattern(r"\bmutual|\bapprov|\bconsent|\bnegotiat|\b(?:upon|by|on) (?:\w+ )?agreement (?:of|by|bet)")
_NEEDS_NOTICE = pattern(
    r"(?:renew|extend)(?:(?!terminat|cancel)[^;])*?\b(?:upon|on|by|after) (?:[\w'’()-]+ ){0,5}?"
    r"(?:notice|request|election|payment)\b"
)
NOTICE_BY_A_DAY = pattern(
    r"\bunless\b.*\bnoti[cf].*\b(?:by|before|prior to|later than) (?:the )?(?:\d\d?\w* (?:day )?(?:of )?)?"
    r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)\b"
)
_LIMIT = pattern(
    r"\b(?:maximum|up to|exceed|in no event|(?:total|aggregate) (?:of|term)|beyond|"
    r"(?:not|no longer) (?:be )?(?:renew|extend)\w* (?:after|more)|"
    r"not? more than \w+(?: \(\d+\))?(?:\)| (?:\S+ )?(?:times|renewals|terms))|"
    r"(?:until|through|later than|expire on|end on) (?:\d\d? )?\w+ (?:\d\d?, )?\d{4})"
)
_OF_THE_TERM = pattern(r"\b(?:term|renew|extend|expire|continue|duration|length|last|run)")
REPEATS = pattern(
    r"successive|consecutive|evergreen|\b(?:each|every|any(?! time))\b(?! (?:party|of|reason))|"
    r"(?<!the\s)(?<!its\s)(?<!same\s)\bterms\b(?! and cond)|\b(?:subsequent|annual\w*|yearly|monthly|periods|"
    r"increments|renewals|extensions|basis|current|anniversary|at a time|and so on|thereafter for|"
    r"until (?:terminated|cancell?ed))\b|"
    r"\(s\)|(?:year|month)[\s-]to[\s-]"
)
_COUNTED = pattern(r"\b(?:once|one time|single|one(?: ?\(1\))? (?:additional|further|more|renewal))\b")
_STOPPED_BY_NOTICE = pattern(r"\bunless\b.*\b(?:noti[cf]|terminat|cancel)")
_UNLESS_DECLINED = pattern(r"\bunless\b.*\b(?:non-? ?renew|not to (?:renew|extend))")

_RENEWAL_WORD = Keywords(
    r"enew|ENEW|utomatic|UTOMATIC|vergreen|uccessive|ear[\s-]to[\s-]y|onth[\s-]to[\s-]m|hereafter|rolong|olls? over"
)
_BY_ITSELF = pattern(
    r"automatic\w* (?:[\w()-]+ ){0,3}?(?:renew|exten|continu|prolong)|(?:renew|extend|continu)\w* automatic|evergreen|"
    r"auto-?renew|(?:shall|will) (?:be )?(?:renew|prolong|roll over)|\brenews\b|\brolls over|"
    r"(?:continu|remain|extend)\w* [^.;]{0,60}?(?:(?:year|month)[\s-]to[\s-][ym]|successive)"
)
_IMPLIES_RENEWAL = pattern(
    r"\brenew(?:ed|able|ing)?\b|\brenewal (?:term|period|date|notice)|\bnon-? ?renewal|(?:automatic|annual) renewal|"
    r"\bthereafter,? (?:this agreement|it) (?:shall|will) (?:continue|remain)"
)
_EXPLAINED = pattern(
    r"\b(?:insur(?:ance|ers?|ed)|coverage|patents?|trademarks?|copyrights?|registrations?|permits|energy|fuels?|"
    r"force majeure|non-?renewable)\b"
)
_NEVER = pattern(r"\b(?:not|no|nor|never|without) (?:\w+ ){0,3}?(?:renew|exten)")
_GOES_ON = pattern(
    r"\b(?:continues?|remains?|extend(?:s|ed)?|(?:carry|carries|go|goes|run|runs) on|"
    r"(?:term|period) (?:shall |will )?(?:begin|start|commence)s?)\b"
)
_AFTERWARDS = pattern(r"\b(?:thereafter|afterwards|after that|further|additional|another|a new|at a time)\b")
_BY_CHOICE = pattern(r"\b(?:may|option|right|wish\w*|elects?|agree|mutual\w*|written agreement)\b")


def renewal_subject(text: str, sentence: Passage) -> Literal["agreement", "other", "unclear"]:
    """What a sentence says is renewed: this agreement, plainly something else, or neither for certain."""
    words = one_line(_ASIDE.sub("", sentence.text))
    verb = _RENEWAL_VERB.search(words, min(len(words), 12))  # the first word may be a heading, "Renewal"
    lead = words[: verb.end() + 2] if verb else words
    subjects = [each for each in _SUBJECT.finditer(lead) if not _NO_SUBJECT.fullmatch(each["noun"])]
    if not subjects or re.search(r"(?i)\bit (?:\w+ ){0,3}(?:renew|exten|continu)", lead):
        return "agreement"
    subject = subjects[-1]
    if subject["name"] and not _is_own_name(text, subject["name"]):
        return "other"
    made_under = _MADE_UNDER.search(lead, 0, subject.start())
    if made_under and not _THE_AGREEMENT.fullmatch(made_under["noun"]):
        return "unclear"
    if _THE_AGREEMENT.fullmatch(subject["noun"]):
        return "agreement"
    return "other" if _ANOTHER_THING.fullmatch(subject["noun"]) else "unclear"


def _is_own_name(text: str, name: str) -> bool:
    """Whether a name such as "the Custody" (Agreement) may be this contract's own."""
    words = name.lower().split()[1:]
    title = read_title(text).text
    if not title or any(word[:6] in title.lower() for word in words[-1:]):
        return True
    return bool(pattern(f"this {' '.join(map(re.escape, words))}").search(text))


def with_doubts(text: str, term: Term, *, is_amendment: bool) -> Term:
    """Return the term with `unexplained` set, if the text leaves what follows the term in doubt."""
    stated = term.renewal_passage
    if stated and term.kind == "renews":
        # An amendment names its master, so `current.py` decides whose term it gives.
        is_own = is_amendment or renewal_subject(text, stated) == "agreement"
        if not is_own or _has_condition(stated.text) or _has_own_calendar(term, stated.text):
            return replace(term, most_renewals=None, unexplained=stated)
        if term.unexplained:
            return term
        if term.most_renewals is None:
            return _with_doubts_on_repeating(text, term, stated)
        if term.most_renewals == 1 and not _COUNTED.search(stated.text) and _STOPPED_BY_NOTICE.search(stated.text):
            return replace(term, unexplained=stated)  # drafters write "an additional year, unless" for both meanings
    elif stated and term.kind == "renewable" and _UNLESS_DECLINED.search(stated.text):
        return replace(term, unexplained=stated)  # "may be renewed, unless a party declines"
    if is_amendment and term.kind != "follows_master":
        return term
    if stated and term.kind == "fixed" and _LIMIT.search(stated.text) and _BY_ITSELF.search(stated.text):
        return replace(term, unexplained=stated)  # it renews, but not after some day
    return replace(term, unexplained=_unexplained_wording(text, term, is_amendment) or _continuation(text, term))


def _continuation(text: str, term: Term) -> Passage | None:
    """The sentence after a fixed term, if it says in any words that something goes on afterwards."""
    if term.kind != "fixed" or term.renewal_passage or not term.passage:
        return None
    start = term.passage.end
    following = passage(text, start, sentence_end(text, min(len(text), start + 1)))
    goes_on = _GOES_ON.search(following.text) and _AFTERWARDS.search(following.text)
    return following if goes_on and not _is_no_renewal(following.text, by_itself=False) else None


def _without_how_to_stop(words: str) -> str:
    verb = _RENEWAL_VERB.search(words)
    return words[: verb.end()] + _HOW_TO_STOP.sub("", words[verb.end() :]) if verb else words


def _has_condition(words: str) -> bool:
    """Whether a renewal needs more than the parties' silence."""
    words = _ASIDE.sub("", _without_how_to_stop(words))
    for condition in _CONDITION.finditer(words):
        if _NOBODY_OBJECTS.search(condition["rest"]):
            continue
        is_proviso = condition["word"].lower().startswith(("provid", "subject"))
        if not (is_proviso and (_HOW_IT_ENDS.search(condition["rest"]) or _A_REFERENCE.match(condition["rest"]))):
            return True
    return bool(_NEEDS_CONSENT.search(words) or _NEEDS_NOTICE.search(words))


def _has_own_calendar(term: Term, words: str) -> bool:
    """Whether a renewal's days cannot be counted from the end of the term."""
    if NOTICE_BY_A_DAY.search(words):
        return True
    ends_with_the_year = term.end and (term.end.month, term.end.day) in ((12, 31), (1, 1))
    return bool(re.search(r"(?i)calendar[\s-]year", _without_how_to_stop(words))) and not ends_with_the_year


def _with_doubts_on_repeating(text: str, term: Term, stated: Passage) -> Term:
    """A renewal with no count goes on for ever only if the text says that it repeats, and sets no limit."""
    verb = _RENEWAL_VERB.search(stated.text)
    end = sentence_end(text, min(len(text), stated.end + 1), 500)
    following = text[stated.end : end]
    limits_in_place = _LIMIT.search(_without_how_to_stop(stated.text), verb.end()) if verb else None
    limits_after = _LIMIT.search(following) and _OF_THE_TERM.search(following)
    if limits_in_place or (
        limits_after and not re.search(r"(?i)\b(?:fees?|prices?|rates?|breach|default)\b", following)
    ):
        return replace(term, unexplained=passage(text, stated.start, end))
    if term.renewal and not REPEATS.search(stated.text) and not re.search(r"(?i)(?:each|any)\s+renewal", following):
        return replace(term, most_renewals=1, unexplained=stated)
    return term


def _unexplained_wording(text: str, term: Term, is_amendment: bool) -> Passage | None:
    """The first sentence that speaks of a renewal which the term does not account for."""
    stated, done = term.renewal_passage, 0
    for word in _RENEWAL_WORD.finditer(text):
        if word.start() < done or (stated and stated.start <= word.start() < stated.end):
            continue
        near = text[max(0, word.start() - 80) : word.end() + 60]
        by_itself = _BY_ITSELF.search(near)
        # Once a renewal has been read, a mere mention such as "any Renewal Term" refers to it.
        if not by_itself and (stated or not _IMPLIES_RENEWAL.search(near)):
            continue
        sentence = passage(text, sentence_start(text, word.start()), sentence_end(text, word.start()))
        done = sentence.end
        near = text[max(sentence.start, word.start() - 80) : min(sentence.end, word.end() + 60)]
        if _EXPLAINED.search(near) or (not is_amendment and renewal_subject(text, sentence) == "other"):
            continue
        if is_amendment:
            return sentence
        if term.kind == "renews" and term.renewal and not REPEATS.search(sentence.text):
            continue  # the one renewal that was read, stated again
        if _STOPPED_BY_NOTICE.search(sentence.text) or not _is_no_renewal(near, bool(by_itself)):
            return sentence
    return None


def _is_no_renewal(words: str, by_itself: bool) -> bool:
    """Whether the words rule out a renewal, or leave it to a new choice of the parties."""
    if re.search(r"(?i)\bnot\s+to\s+renew", words):
        return False
    return bool(_NEVER.search(words) or (not by_itself and _BY_CHOICE.search(words)))

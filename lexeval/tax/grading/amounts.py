"""Dollar amounts in prose, with the sign that the words around them give."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import NamedTuple

_NUMBER = r"\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,4})?|\d{1,15}(?:\.\d{1,4})?"
_AMOUNT = re.compile(
    rf"(?P<minus>(?<![\w)])-(?=[$\d])|negative |minus )?(?P<unit>\$ ?(?P<inner>-)?)?(?<![\w.])(?P<n>{_NUMBER})"
)
_KIND = r"(?:(?:per[- ]share|ordinary|capital|net|long-term|short-term|recognized|deductible|tax) ){0,3}"
_LOSS_AFTER = re.compile(rf" ?(?:dollars? )?(?:\(|as an? |of |in )?{_KIND}loss")
_LOSS_BEFORE = re.compile(r"(?:\bloss|\bloses|\blost)\b(?:(?!gain|basis|value|price|\$)[^.;]){0,50}$")
_EITHER = re.compile(r"gain ?(?:or|/|nor|and) ?(?:a |no )?\(?loss\)?")
_NOTHING = re.compile(
    r"\b(?:no|neither|(?:not|n't|cannot) (?:\w+ ){1,3}(?:any|an?))(?: a| taxable| recognized)? "
    r"(?:gain|loss|deduction|income|result)\b|\b(?:nothing|zero)\b|\b(?:not|cannot) \w+ anything\b|^ *none\W*$"
)


class Amount(NamedTuple):
    """`worded` is true where only the word "loss" makes the value negative."""

    value: Decimal
    start: int
    end: int
    worded: bool = False


def amounts(text: str) -> list[Amount]:
    """The amounts in a lower-case sentence. Numbers with no dollar sign count only if there are no others."""
    text = _EITHER.sub(lambda either: "result".ljust(len(either[0])), text)
    if bracketed := re.fullmatch(rf"\W*?((?:\(\$|\$\()({_NUMBER})\))\W*", text):  # an accountant's minus
        return [Amount(-Decimal(bracketed[2].replace(",", "")), *bracketed.span(1))]
    matches = list(_AMOUNT.finditer(text))
    matches = [m for m in matches if m["unit"]] or [m for m in matches if _is_money(m, text)]
    signed_amounts = [_signed(match, text) for match in matches]
    if (nothing := _NOTHING.search(text)) and (not matches or nothing.end() < matches[0].start()):
        # "No gain on the $25,000 sale" is zero; "no gain but a $5,000 loss" is not.
        between = text[nothing.end() : matches[0].start()] if matches else ""
        if not matches or (
            re.search(r"\b(?:on|from|despite|for)\b", between) and not any(a.worded for a in signed_amounts)
        ):
            return [Amount(Decimal(0), *nothing.span())]
    return signed_amounts


def _is_money(match: re.Match[str], text: str) -> bool:
    year = re.fullmatch(r"(?:19|20)\d\d", match["n"]) and len(text.strip()) > 6
    counted = re.match(r"[%\w]|-\w| ?(?:percent|years?|shares|members|owners)\b", text[match.end() : match.end() + 10])
    return (
        not year
        and not counted
        and not re.search(r"(?:[a-z]-|step |form )$", text[max(match.start() - 5, 0) : match.start()])
    )


def _signed(match: re.Match[str], text: str) -> Amount:
    value = Decimal(match["n"].replace(",", ""))
    if match["minus"] or match["inner"]:
        return Amount(-value, *match.span())
    before = text[max(match.start() - 60, 0) : match.start()]
    if _LOSS_AFTER.match(text, match.end()) or (_LOSS_BEFORE.search(before) and not re.search(r"no loss", before)):
        return Amount(-value, *match.span(), worded=True)
    return Amount(value, *match.span())

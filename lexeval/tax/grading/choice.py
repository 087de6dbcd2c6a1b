"""Read which option an answer chooses. This finds the options in it; `lexeval.matching` says which of them is meant."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from lexeval.matching import Match
from lexeval.matching.claims import Scale, is_denied
from lexeval.matching.markers import step_numbers
from lexeval.matching.masks import MARKED, OUTSIDE, PHRASE, Mention, plain, tidy
from lexeval.matching.quotes import mask_unquoted
from lexeval.matching.reply import BLANK
from lexeval.matching.verdict import Verdict, decide
from lexeval.matching.wrappers import read_boxed, structured, unwrap
from lexeval.tax.grading.amounts import Amount, amounts
from lexeval.tax.law.citation import plain_dashes

_LATEX = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|\\[()\[\],!]|\\(?=\$)|\*\*|[`]|__|\$\$|(?<=\})\$|\$(?=\\boxed)")
_SOURCES = re.compile(r"(?m)^[ #>-]{0,6}(?:sources?|citations?|cited)(?: used)?:.*$")
_PROVISION = r"\b(?:sub)?(?:sections?|paragraphs?|clauses?|steps?|examples?|reg\.?|irc|u\.s\.c\.?|cfr)|§"
_NUMBERED = r"(?:\d[\w.-]{0,15}(?<!\.))?(?:\(\w{1,4}\)){0,8}"
_CITED = re.compile(rf"(?:(?:{_PROVISION}) ?(?=[\d(])|(?<![$\d,.])(?=\d[\w.-]{{0,15}}\([a-z])){_NUMBERED}")
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S)|(?<=\b[a-z])\.|(?<=\bno|nc)\.|(?<=^\d)\.){1,600}+", re.MULTILINE)
_MARKER = re.compile(r"(?<![\w)])[(\[](\d\d?)[)\]]|\b(?:option|choice) (?:number |#|no\. )?(\d\d?|[b-h])\b(?![,.]\d)")
_BARE_MARKER = re.compile(
    r"(?:^ ?|(?:answer|option|cho[io]\w+|pick|select|go with)(?: is)?:? )"
    r"[#(]?(\d\d?|[a-h])(?:\)?[ .]*$|(?=[).:] | - ))"
)
_OF_A_CHOICE = re.compile(r"(?:is|would|because|since|and|or|seems|fits|matches|loss|gain)\b")
_REASON = re.compile(
    r"\b(?:because|since|given that|as the|which is(?! \S+$)|calculated as|i\.e\.)|\((?=-?\$[\d,]+ ?[-+x×*/])"
)
_SIGNS = frozenset(("loss", "deduction"))
_FILLER = "a an and as be because can for if in is it its must of or taxed that the to will with"


def match_choice(text: str, options: Sequence[str], question: str = "", *, finished: bool = True) -> Match:
    """The option chosen, and how it was read. An incomplete answer counts only if it had announced a choice."""
    if not text.strip():
        return BLANK
    key = _Key(options, question)
    answer = unwrap(tidy(_LATEX.sub("", plain_dashes(text).replace("{,}", ","))))

    def read(part: str) -> Verdict:
        part = _clean(" or ".join(structured(part) or [part]))
        numbered = bool(step_numbers(part))
        mentions = [mention for sentence in _SENTENCE.finditer(part) for mention in key.mentions(sentence, numbered)]
        return decide(plain(mask_unquoted(part, mentions, question)), Scale(len(options), lettered=True, worked=True))

    verdict = read_boxed(answer, read)
    if len(verdict.columns) != 1 or OUTSIDE in verdict.columns or not (finished or verdict.is_announced):
        return Match((), "none", rule=verdict.rule)
    [column] = verdict.columns
    if text.strip().removesuffix(f" {options[column]}") in (options[column], f"({column + 1})", str(column + 1)):
        return Match((column,), "exact")
    return Match((column,), "rule", contradictory=verdict.contested, rule=verdict.rule, guessed=verdict.guessed)


def read_choice(text: str, options: Sequence[str], question: str = "", *, finished: bool = True) -> int | None:
    """Read which option a model's answer chooses.

    Args:
        text: The model's answer.
        options: The text of each option.
        question: The question, so that facts which the answer only repeats are not taken for its choice.
        finished: False if the reply is incomplete. It then counts only if it had already announced a choice.

    Returns:
        The index of the chosen option, counted from 0. None if the answer could mean several options, or none.
    """
    return next(iter(match_choice(text, options, question, finished=finished).labels), None)


class _Key:
    """One question's options, in the forms by which an answer may name them."""

    def __init__(self, options: Sequence[str], question: str) -> None:
        self.texts = [_clean(tidy(option)).rstrip(".") for option in options]
        self.values = [_value(text) for text in self.texts]
        question = _clean(tidy(question))
        self.stated = {abs(amount.value) for amount in amounts(question)}
        self.signed = "gain" in question[-300:] or any(v is not None and v < 0 for v in self.values)
        # Words of the facts, which an answer repeats whatever it concludes, say nothing unless an option ends on them.
        fact_words = _words(question) - {word for text in self.texts for word in re.findall(r"[a-z]+", text)[-1:]}
        self.words = [
            _words(text) - (fact_words if value is None else _SIGNS)
            for text, value in zip(self.texts, self.values, strict=True)
        ]
        self.worded = [i for i, value in enumerate(self.values) if value is None]

    def mentions(self, sentence: re.Match[str], numbered: bool) -> Iterator[Mention]:
        """Where a sentence names options: by number or in full, else by amount, else by their telling words."""
        text, at = sentence[0], sentence.start()
        named = [*self._markers(text, numbered), *self._in_full(text)]
        named += self._amounts(text, named) if len(self.worded) < len(self.texts) else []
        fitting, used = self._by_words(text, () if named else self.worded)
        if used:
            named = [Mention(used[0].start(), used[-1].end(), min(fitting) if len(fitting) == 1 else OUTSIDE, PHRASE)]
        return (mention._replace(start=at + mention.start, end=at + mention.end) for mention in named)

    def _markers(self, text: str, numbered: bool) -> Iterator[Mention]:
        for match in (*_MARKER.finditer(text), *_BARE_MARKER.finditer(text)):
            marker, rest = match[match.lastindex or 0], text[match.end() :].strip(" .):-")
            column = int(marker) - 1 if marker.isdigit() and 0 < int(marker) <= len(self.texts) else OUTSIDE
            start = match.start(1) if match.re is _BARE_MARKER else match.start()
            own = rest.lstrip("-").startswith(self.texts[column].lstrip("-"))
            explains = ("=" in rest or rest[:1].isalpha()) and not (own or _OF_A_CHOICE.match(rest))
            is_step = numbered and explains and not text[:start].strip(" (")
            if not (is_step or (marker == "0" and match.re is _BARE_MARKER)):
                end = text.index(rest, match.end()) + len(self.texts[column].lstrip("-")) if own else match.end()
                yield Mention(start, end, column)

    def _in_full(self, text: str) -> Iterator[Mention]:
        for i in self.worded:
            if (" " in self.texts[i] or text.strip() == self.texts[i]) and (at := text.find(self.texts[i])) >= 0:
                yield Mention(at, at + len(self.texts[i]), i, MARKED)

    def _amounts(self, text: str, named: Sequence[Mention]) -> list[Mention]:
        """The amounts that a sentence arrives at, not those of its reason, of its sum, or of the question."""
        text = re.sub(r"^ ?\(?\d\d?[.)] ", lambda step: " " * len(step[0]), text)
        for mention in named:
            text = text[: mention.start] + "_" * (mention.end - mention.start) + text[mention.end :]
        candidates = _concluded(_REASON.split(text)[0]) or ([] if named else _concluded(text))
        candidates = [amount for amount in candidates if not text.endswith("% of ", 0, amount.start)] or candidates
        if len(candidates) > 1 and not re.search(r"\d (?:\w+ ){0,2}or ", text):
            candidates = [amount for amount in candidates if abs(amount.value) not in self.stated] or candidates
        mentions = []
        for amount in candidates:
            same = [i for i, value in enumerate(self.values) if self._equal(amount, value, self.texts[i])]
            same = (self._by_words(text, same)[0] or same) if len(same) > 1 else same
            beside = [m.column for m in named if 0 <= amount.start - m.end < 4]
            if not named or (same and not set(beside) & set(same) and (beside or len(same) == 1)):
                mentions.append(Mention(amount.start, amount.end, same[0] if len(same) == 1 else OUTSIDE, PHRASE))
        return mentions

    def _equal(self, amount: Amount, value: Decimal | None, text: str) -> bool:
        if value is None:
            return False
        # An option such as "$15 ordinary loss" carries its sign in words, so an answer need not.
        if re.search(r"loss|deduction", text) or (amount.worded and not self.signed):
            return abs(abs(amount.value) - abs(value)) <= Decimal("0.5")
        return abs(amount.value - value) <= Decimal("0.5")

    def _by_words(self, text: str, among: Sequence[int]) -> tuple[list[int], list[re.Match[str]]]:
        """The options that have every telling word that the sentence affirms, and those words."""
        uses = Counter(word for i in among for word in self.words[i])
        telling = {word for word, count in uses.items() if count < max(len(among), 2)}
        words = re.finditer(r"(?<!\w )no\b|\b(?!no\b|capital asset)[a-z]+", text) if telling else ()
        used = [word for word in words if word[0] in telling and not is_denied(text, word.start())]
        return [i for i in among if self.words[i] >= {word[0] for word in used}], used


def _clean(text: str) -> str:
    text = re.sub(r"[{}]|[^\S\n]+", " ", plain_dashes(text).lower())
    return _CITED.sub("law", _SOURCES.sub("", text)).strip()


def _concluded(sentence: str) -> list[Amount]:
    """The amounts after the last equals sign, which "the loss is ..." before it still makes negative."""
    head, _, result = sentence.rpartition("=")
    results = amounts(result.rjust(len(sentence)))
    if (
        head
        and len(results) == 1
        and results[0].value > 0
        and any(a.worded for a in amounts(head.replace("=", " "))[:1])
    ):
        return [results[0]._replace(value=-results[0].value, worded=True)]
    return results


def _value(option: str) -> Decimal | None:
    option_amounts = amounts(option) if "$" in option or not re.search(r"[a-z]", option) else []
    return option_amounts[0].value if len(option_amounts) == 1 and "%" not in option else None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text)) - set(_FILLER.split())

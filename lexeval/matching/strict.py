"""Read an answer as a person would: unwrap it, find the labels, see which of them it chooses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from lexeval.matching import holdings, rules, wrappers
from lexeval.matching.articles import Articles
from lexeval.matching.claims import Scale
from lexeval.matching.letters import option_letters
from lexeval.matching.markers import Markers, may_cite, step_numbers
from lexeval.matching.masks import MASK, OUTSIDE, L, Mention, columns_in, is_plain, mask, plain, tidy, unmask
from lexeval.matching.quotes import mask_unquoted
from lexeval.matching.reply import BLANK, UNANSWERED, Match, Paraphrase, Reply
from lexeval.matching.verdict import Verdict, decide
from lexeval.matching.vocabulary import Vocabulary, content_words
from lexeval.tasks.task import Task

NEAR = 0.45
"""The cosine at which a paraphrase is taken for a label."""
NEAR_IN_LIST = 0.6
"""The same, for an item beside labels that were named outright: it is more often something else."""
NEAR_CHOICE = 0.6
"""The same, for a row's own choices, which all share a subject."""
NEAR_AMONG_MANY = 0.6
"""The same, for one label of many that shares no word with the answer: some label is near almost anything."""

_MANY = 30
_STEM_LENGTH = 7
"""Labels that begin with the same letters, up to this many, count as forms of one word."""
_SHORT = 60
"""Answers this short repeat, and mean the same under any prompt unless they cite a marker or quote."""
_NO_PROMPT = Reply(None)
_MOST_PIECES = 40
_LONGEST_PIECE = 1_000
_POLAR = re.compile(
    r"yes|no|none|true|false|n/?a|other|neither|unknown|ja|nein|oui|non|s[ií]"
    r"|ir?(?:relevant|napplicable|ncorrect)|not (?:applicable|relevant|mentioned)|does not apply|no violation"
)
_CHINESE = re.compile("[\u3400-\u9fff]")
_DIGIT = re.compile(r"\d")
_ORDINAL = re.compile(r"\b(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w{3,5}teen)th)\b")
_SCALE = re.compile(r"\bscale (?:of|from) \d+ ?(?:to|-|–) ?\d+|(?<=\d )out of \d+")
_NO_THIS = re.compile(rf"(?:- )?no {L}\.?")
_YES_OR_NO = re.compile(r"(?:(y|yes|yeah|yep|true|correct)|n|no|nope|false|incorrect|\w+ly not)(?:$|[.,!\n])")
_RESTATED = re.compile(
    r"(?:.*?\b(?:is|'s|are|was|does|constitutes?|would be)(?=n't| ))?(n't| not| no|^not|^non)?[ -]?(.+)"
)
_BOILERPLATE = re.compile(
    r"^(?:this|the|it)(?: \w+)? (?:is about|is an?|concerns|says|states|deals with|covers|relates to|describes)\b"
    r"|\b(?:the|this) (?:contract|agreements?)\b|\b(?:clause|provision|section)\b"
)


class Strict:
    """Reads one task's answers by what they say."""

    def __init__(self, task: Task) -> None:
        self._kind, self._names = task.kind, task.columns
        options = task.options()
        folded = {tidy(option.name).lower(): column for column, option in enumerate(options)}
        self._exact = folded | {option.name: column for column, option in enumerate(options)}
        self._vocabulary = Vocabulary(options)
        self._articles = Articles.of([option.name for option in options])
        texts = [(i, text) for i, option in enumerate(options) for text in (option.name, option.description) if text]
        polar = frozenset(column for column, text in texts if _POLAR.fullmatch(text.lower().rstrip(".")))
        lettered = all(len(name) == 1 for name in folded)
        self._scale = Scale(len(self._names), task.kind == "multi", folded.get("none"), polar, lettered)
        pairs = [pair for pair in (("no", "yes"), ("false", "true")) if folded.keys() >= set(pair)]
        self._yes_no = [folded[name] for name in pairs[0]] if pairs else None
        self._names_negatives = sum(name.startswith("no ") for name in folded) > 1
        # Embeddings cannot tell yes from no, nor one number from another.
        self._numerals = [numeral for numeral in (_DIGIT, _ORDINAL) if any(map(numeral.search, folded))]
        worded = [(i, text) for i, text in texts if text != self._names[i] or re.fullmatch(r"\D{3,}", text)]
        self._meanings = tuple((i, text) for i, text in worded if i not in polar)
        self._words = [(column, content_words(text)) for column, text in self._meanings]
        self._short = lru_cache(maxsize=4_096)(self._read)

    def gold(self, gold: Sequence[int], choices: Sequence[str]) -> tuple[int, ...]:
        """The true gold, or the None column where there is no label."""
        none = self._scale.none
        return tuple(sorted(gold)) or (() if none is None else (none,))

    def read(self, reply: Reply) -> Match | Paraphrase:
        """The labels that the answer chooses, or the phrases that only an embedding can place."""
        text = (reply.text or "").strip()
        if not text:
            return BLANK
        if (column := self._verbatim(text, reply)) is not None:
            return UNANSWERED if column == OUTSIDE else Match((column,), "exact")
        if len(text) <= _SHORT and self._kind != "choice" and not (self._yes_no or may_cite(text)):
            return self._short(text)
        return self._read(text, reply)

    def _read(self, text: str, reply: Reply = _NO_PROMPT) -> Match | Paraphrase:
        text = wrappers.unwrap(tidy(text))
        values = wrappers.structured(text)
        if values is None:
            text = wrappers.without_explanations(text)
            return self._settle(wrappers.read_boxed(text, lambda part: self._verdict(part, reply)), reply)
        if not values and self._scale.none is not None:
            return Match((self._scale.none,), "rule", rule="JSON")
        verdicts = [self._verdict(tidy(value), reply) for value in dict.fromkeys(values)]
        columns = tuple(column for verdict in verdicts for column in verdict.columns)
        return self._settle(Verdict(columns, "JSON", tuple(piece for v in verdicts for piece in v.unknown)), reply)

    def _verbatim(self, text: str, reply: Reply) -> int | None:
        """Return the column whose name or choice is exactly this text, if there is one."""
        if self._kind == "choice":
            return holdings.whole(text, reply.choices) if text else None
        lower = text.lower()
        return next((self._exact[key] for key in (text, lower, lower.removesuffix(".")) if key in self._exact), None)

    def _verdict(self, text: str, reply: Reply) -> Verdict:
        """Decide which labels an unwrapped answer chooses."""
        if not text:
            return Verdict((), "unfinished")
        if (column := self._verbatim(text, reply)) is not None or self._kind == "choice":
            return self._choice(text, reply) if column is None else Verdict((column,), "unwrapped")
        if (column := self._verbatim(text.strip("\"'`*"), reply)) is not None:
            return Verdict((column,), "unwrapped")
        markers = Markers(self._names, reply.prompt, counted=False)
        mentions = list(self._mentions(text, markers)) or list(self._vocabulary.near_misses(text))
        masked = mask_unquoted(text, mentions, reply.source)
        masked = plain(masked if self._scale.lettered else mask(masked, markers.mentions(masked)))
        verdict = self._by_letter(text, decide(masked, self._scale), markers, reply)
        return verdict if verdict.columns or self._scale.several else self._infer_label(masked, verdict, reply.prompt)

    def _mentions(self, text: str, markers: Markers) -> Iterator[Mention]:
        if self._articles:
            numbered = bool(re.search(r"(?<![a-z] )\b\d", text, re.IGNORECASE)) and "1" in markers.shown
            yield from self._articles.mentions(text, bare=not numbered)
        steps: set[int] = set()
        if _DIGIT in self._numerals:
            steps = step_numbers(text)
            yield from (Mention(*scale.span(), OUTSIDE) for scale in _SCALE.finditer(text))
        for mention in self._vocabulary.mentions(text):
            if mention.start not in steps or not text[mention.start : mention.end].isdigit():
                yield mention

    def _choice(self, text: str, reply: Reply) -> Verdict:
        """Decide which of a row's own choices an answer picks."""
        choices = [tidy(choice) for choice in reply.choices]
        if (column := holdings.reworded(text, choices, loosely=False)) is not None and not re.match(r"(?i)not\b", text):
            return Verdict((column,), "reworded")
        masked = mask_unquoted(text, list(holdings.mentions(text, choices)), reply.source)
        markers = Markers(reply.choices, reply.prompt, counted=True)
        masked = plain(mask(masked, markers.mentions(masked)))
        verdict = self._by_letter(text, decide(masked, replace(self._scale, count=len(choices))), markers, reply)
        if verdict.columns or MASK.search(masked):
            return replace(verdict, unknown=())
        if (column := holdings.reworded(text, choices, loosely=True)) is not None:
            return Verdict((column,), "reworded")
        return replace(verdict, unknown=(text,) if verdict.unknown and not masked.startswith("not ") else ())

    def _by_letter(self, text: str, verdict: Verdict, markers: Markers, reply: Reply) -> Verdict:
        """Return the option whose letter is the only one in the answer, where the English rules found no choice."""
        if verdict.columns and (self._scale.several or not _CHINESE.search(text)):
            return verdict
        has_letter_labels = self._scale.lettered and self._kind != "choice"
        letters = option_letters(text, self._exact.get if has_letter_labels else markers.column_of, reply.source)
        if verdict.columns:
            # The rules know no Chinese, and would take "选B, C" or "B和C" for one of the two.
            is_stated = verdict.is_announced and verdict.rule != "list"
            for first, second in pairwise(letters):
                is_listed = text[first.end : second.start].strip() in (",", "/", "和", "或")
                if is_listed and not is_stated and set(verdict.columns) <= {first.column, second.column}:
                    return Verdict((), rules.HEDGED.name, set_aside=(first.column, second.column))
            return verdict
        columns = {letter.column for letter in letters}
        if len(columns) != 1 or verdict.set_aside or verdict.rule in (rules.REFUSED.name, "echo"):
            return verdict
        # Read it again with the letter marked, so that an English denial or a question still counts.
        marked = decide(plain(mask_unquoted(text, letters, reply.source)), self._scale)
        if set(marked.columns) != columns:
            return verdict
        # In a long answer, words that no rule knows could reject the letter.
        return Verdict(marked.columns, "only letter", guessed=marked.guessed, contested=len(text) > _SHORT)

    def _infer_label(self, masked: str, verdict: Verdict, prompt: str) -> Verdict:
        """Infer the label of an answer in which the rules found no choice, such as one that only denies a label.

        `masked` is the answer with each label's name replaced by a placeholder. A column is a label's index.
        """
        denied_or_hedged = verdict.set_aside
        if verdict.rule == rules.HEDGED.name:  # "Indemnifications or Indemnity" is one word in two forms
            stems: set[str | int] = set()
            for column in denied_or_hedged:
                name = self._names[column]
                stems.add(name[:_STEM_LENGTH] if name.isalpha() else column)
            if len(stems) == 1 and OUTSIDE not in denied_or_hedged:
                return Verdict(denied_or_hedged, verdict.rule)
            return verdict
        if verdict.rule == rules.REFUSED.name:
            return verdict
        if self._yes_no:
            is_yes = _yes_or_no(masked, prompt)
            return Verdict() if is_yes is None else Verdict((self._yes_no[is_yes],), "yes or no in other words")
        if self._scale.count == 2 and denied_or_hedged in ((0,), (1,)):
            return Verdict((1 - denied_or_hedged[0],), "the other of two")
        # If the task has labels such as "No Waivers", the answer "No Liens" is a heading that means the label Liens.
        if self._names_negatives and _NO_THIS.fullmatch(masked) and not is_plain(masked):
            return Verdict(tuple(columns_in(masked)), "negative heading")
        return verdict

    def _settle(self, verdict: Verdict, reply: Reply) -> Match | Paraphrase:
        """Turn a verdict into a match, or into a paraphrase if some of its phrases need the embedding model."""
        columns = [column for column in dict.fromkeys(verdict.columns) if column != OUTSIDE]
        labels = sorted(c for c in columns if c != self._scale.none) if self._scale.several else columns[:1]
        named = Match(
            labels=tuple(labels or columns),
            method="rule" if columns else "none",
            contradictory=verdict.contested or 0 < len(labels) < len(columns),
            rule=verdict.rule,
            guessed=verdict.guessed,
        )
        pieces = [unmask(piece[:_LONGEST_PIECE], self._names) for piece in dict.fromkeys(verdict.unknown)]
        pieces = [piece for piece in pieces[:_MOST_PIECES] if re.search(r"[^\W\d_]{3}", piece)]
        if self._kind == "choice":
            options, floor = tuple(enumerate(reply.choices)), NEAR_CHOICE
        else:
            pieces = [_subject(piece) for piece in pieces if not any(n.search(piece) for n in self._numerals)]
            options, floor = self._meanings, NEAR_IN_LIST if verdict.columns else NEAR
        if not (pieces and options) or (columns and not (self._scale.several and labels)):
            return named
        if self._scale.several:
            return Paraphrase(tuple(pieces), options, floor, named if columns else None)
        phrase = " and ".join(pieces)
        if self._kind == "choice" or self._scale.count <= _MANY:
            return Paraphrase((phrase,), options, floor)
        phrase_words = content_words(phrase)
        akin = frozenset(column for column, words in self._words if phrase_words & words)
        return Paraphrase((phrase,), options, NEAR_AMONG_MANY, akin=akin, akin_floor=floor)


def _yes_or_no(text: str, prompt: str) -> bool | None:
    """Yes or no in other words: "Nope", or "This is not hearsay" to a prompt that ends "Is there hearsay?"."""
    if opening := _YES_OR_NO.match(text):
        return bool(opening[1])
    question = prompt[: prompt.rfind("?") + 1][-200:].lower()
    sentences = re.findall(r"[^.!?\n ][^.!?\n]*", text)
    for sentence in sentences[-1:] + sentences[:1]:
        claim = _RESTATED.fullmatch(re.split(r",? (?:because|since|as)\b", sentence[:200])[0])
        if claim and question.endswith(f" {claim[2]}?"):
            return not claim[1]
    return None


def _subject(text: str) -> str:
    """A description less the words that any description has, which would pull its embedding towards "Agreements"."""
    kept = " ".join(_BOILERPLATE.sub(" ", text.lower()).split()).strip(".")
    return kept if len(kept) > 3 else text

"""Take an answer out of what models wrap it in: reasoning, tags, JSON, and further questions of their own."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from lexeval.matching.masks import OUTSIDE
from lexeval.matching.verdict import Verdict
from lexeval.models.reasoning import without_reasoning

_LABEL_TAG = re.compile(r"<(/?)(?:labels?|category)>", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(?:final_?)?answer>\s*+([^<]{1,4000})", re.IGNORECASE)
_BOXED = re.compile(r"\\boxed\{(?:\\(?:text|math)\w{0,2}\{)?([^{}]{1,4000})\}\}?\$?", re.IGNORECASE)
_OPERATOR = re.compile(r"\\(?:times|cdot|div)|[+=×*]| [-/] ")
_CLOSING_LETTER = re.compile(r"(?::|答案[是为為])[ *(]{0,4}[A-Z][ *).。]{0,4}\Z")
"""A conclusion in a language whose words no rule knows, such as "Endgültige Antwort: B"."""
_FENCE = re.compile(
    r"```(?:(?:json|text|python|markdown|plaintext|yaml)\b)?"
    r"|<\|\w{1,20}\|>|</s>|<turn\|>|</?response>|\[end final response\]",
    re.IGNORECASE,
)
_RUN_ON = re.compile(
    r"\n ?(?:Q|Question|Clause|Text|Sentence|Input|User|Human): ?\S[^\n]*+\s++(?:A|Answer|Label|Output|Assistant):"
    r'|\n ?"[^\n]{20}[^\n]*+(?<=")\nAnswer:|\n ?Q: |\n ?Question:\n'
)
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_KEYS = (
    r"final[_ ]?(?:answer|labels?)",
    r"labels?",
    r"answers?|predictions?|categor(?:y|ies)|class(?:es|ification)?|choices?|option|holding|articles?|result",
)
_FIELDS = [re.compile(rf"""[{{,]\s{{0,40}}(["']?)(?:{key})\1 ?:\s{{0,40}}(?=\S)""", re.IGNORECASE) for key in _KEYS]
_VALUE = re.compile(rf"{_STRING}|-?\d+(?:\.\d+)?|true|false|null", re.IGNORECASE)
_ELEMENT = re.compile(rf"[\s,]*+(?:({_VALUE.pattern})|(\]))", re.IGNORECASE)
_NEXT_OBJECT = re.compile(r"\}\s*+,\s*+\{")
_RULED_OUT = re.compile(
    r"""[^{}]{0,1000}?(?:appli(?:es|cable)|relevant|present|violated|selected|unfair)["']: ?["']?(?:false|no)\b""",
    re.IGNORECASE,
)
_EXPLANATION = re.compile(r'"(?:reason\w*|explanation|rationale|analysis|thoughts?|error)" ?: ?"(?:[^"\\]|\\.)*+"?')


def unwrap(text: str) -> str:
    """Return the part of a reply that is its answer. Reasoning that never closes holds none."""
    text = without_reasoning(text)
    text = _LABEL_TAG.sub(lambda tag: "\n" if tag[1] else "\nLabel: ", text)
    if tagged := _ANSWER_TAG.findall(text):
        text = tagged[-1]
    text = _FENCE.sub("\n", text).strip()
    return text[: run_on.start()] if (run_on := _RUN_ON.search(text)) else text


def read_boxed(text: str, read: Callable[[str], Verdict]) -> Verdict:
    r"""Return the verdict of a text that may hold `\boxed{}`, given the function that reads plain text.

    Models box their final answer, but also steps of their working. The last box is the answer, unless a
    conclusion follows it, or it names no option and the text has a conclusion elsewhere.
    """
    boxes = list(_BOXED.finditer(text))
    if not boxes:
        return read(text)
    box = boxes[-1]
    rest = text[box.end() :]
    boxed = read(box[1].strip())
    if any(character.isalnum() for character in rest):
        later = read(f"It{rest}")  # the word stands for the box, so that the rest of its sentence opens no list
        # A list of labels after the box explains it, unless one of them stands alone as the last line.
        ends_the_answer = later.rule != "list" or read(rest.rpartition("\n\n")[2].strip()).rule == "unwrapped"
        if later.columns and later.is_announced and ends_the_answer:
            return later
        if boxed.columns and later.columns != boxed.columns:
            # The words around the other letter are unknown, and could either choose it or reject it.
            if later.rule in ("only letter", "introduced") and _CLOSING_LETTER.search(rest):
                return replace(later, contested=True)
            if later.rule == "only letter":
                return replace(boxed, contested=True)
    is_calculation = set(boxed.columns) == {OUTSIDE} and _OPERATOR.search(box[1])
    if not boxed.columns or is_calculation:
        elsewhere = read(_BOXED.sub(r"\1", text))
        if elsewhere.columns and elsewhere.is_announced:
            return elsewhere
    return boxed


def structured(text: str) -> list[str] | None:
    """The values of a JSON answer, even one cut off; `[""]` if it gives none, and None if it is not JSON."""
    if "{" in text:
        for pattern in _FIELDS:
            if read := _outermost(text, pattern):
                if len(read) == 1 or not _NEXT_OBJECT.search(text, read[0][0], read[1][0]):
                    return read[-1][1]
                return [value for at, values in read if not _RULED_OUT.match(text, at) for value in values]
    if re.match(r"""\[\s*+["'\]]""", text):
        return _values(text, 0)
    return None


def without_explanations(text: str) -> str:
    """JSON that has no field for the answer, less the fields that are plainly not one."""
    return _EXPLANATION.sub("", text) if text.startswith("{") else text


def _outermost(text: str, key: re.Pattern[str]) -> list[tuple[int, list[str]]]:
    """Where the fields with this key are, and their values, but for those nested deeper, as alternatives are."""
    by_depth: dict[int, list[tuple[int, list[str]]]] = {}
    depth = scanned = 0
    for field in key.finditer(text, text.index("{")):
        depth += text.count("{", scanned, field.end()) - text.count("}", scanned, field.end())
        scanned = field.end()
        if (values := _values(text, scanned)) is not None:
            by_depth.setdefault(depth, []).append((scanned, values))
    return by_depth[min(by_depth)] if by_depth else []


def _values(text: str, at: int) -> list[str] | None:
    if text[at] != "[":
        if value := _VALUE.match(text, at):
            return [_decode(value[0])]
        return [text[at + 1 :]] if text[at] == '"' and text.find('"', at + 1) < 0 else None
    values: list[str] = []
    at += 1
    while element := _ELEMENT.match(text, at):
        if element[2]:
            return values
        values.append(_decode(element[1]))
        at = element.end()
    rest = text[at : at + 300].lstrip(", \n")
    if rest[:1] not in ("", '"', "'"):
        return values or None
    return [*values, rest[1:]]


def _decode(value: str) -> str:
    if value[0] not in "\"'":
        return "" if value == "null" else value
    try:
        return str(json.loads(value))
    except ValueError:
        return value[1:-1]

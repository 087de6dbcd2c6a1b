"""Note marks and tick boxes, which mean the same in every format."""

import re

# A reader puts raised text between these two noncharacters, and `resolve_marks` removes them.
RAISED_START, RAISED_END = "\ufdd0", "\ufdd1"
TICKED, UNTICKED = "☒", "☐"

_RAISED = re.compile(f"{RAISED_START}([^{RAISED_START}{RAISED_END}]*){RAISED_END}")
_NOTE_MARK = re.compile(r"[(\[]?(?:\d{1,3}(?:, ?\d{1,3})*|[a-z]|[ivx]{2,4}|[*†‡]+)[)\]]?")
_AMOUNT = re.compile(r"(?:[$£€] ?[\d,.]+|\d ?%)\Z")
_UNIT = re.compile(r"(?<![A-Za-z])(?:[ck]?m|ft)\Z")
_BOX = re.compile("[☐☑☒]")
_ITEM_NUMBER = re.compile(r"\s*(?:\(?\w{1,3}[.)]|\d+(?:\.\d+)+|•)?\s*")
_NEW_CLAUSE = re.compile(r"\s*(?:\d+\.|\(\w{1,3}\)\s|(?:ARTICLE|Article|SECTION|Section)\s|IN WITNESS|\[Not read)")
_SHORTEST_WRAPPED_LINE = 35


def resolve_marks(text: str) -> str:
    """Keep note marks out of the numbers and words beside them, and leave out the options that are not ticked."""
    if RAISED_START in text:
        text = _RAISED.sub(_raised_text, text.replace(RAISED_END + RAISED_START, ""))
        text = text.replace(RAISED_START, "").replace(RAISED_END, "")
    if UNTICKED in text and re.search("[☑☒]", text):
        text = _without_unticked(text)
    return text


def _raised_text(match: re.Match[str]) -> str:
    mark = match[1].strip()
    space = " " if match[1].endswith(" ") else ""
    lead = match.string[max(0, match.start() - 30) : match.start()]
    if not _NOTE_MARK.fullmatch(mark):
        return match[1]  # such as the "st" of "1st"
    if re.match(r"[/⁄]\d", match.string[match.end() : match.end() + 2]):
        return f" {mark}"  # the top of a fraction
    if mark in ("2", "3") and _UNIT.search(lead):
        return {"2": "²", "3": "³"}[mark] + space
    # The note keeps its mark, and so does a fee, which a note often qualifies. Elsewhere a mark would split a phrase.
    if lead.rstrip(" ")[-1:] in ("", "\n", "\t"):
        return f"[{mark.strip('()[]')}] "
    if _AMOUNT.search(lead):
        return f" [{mark.strip('()[]')}]{space}"
    return space


def _without_unticked(text: str) -> str:
    lines = text.split("\n")
    kept = []
    in_unticked = False
    for index, line in enumerate(lines):
        boxes = list(_BOX.finditer(line))
        if not boxes:
            in_unticked = in_unticked and _continues(lines[index - 1], line)
            if not in_unticked:
                kept.append(line)
        elif not line[boxes[-1].end() :].strip(" \t\r.;"):
            in_unticked = False
            kept.append(line)  # here each box follows its label
        elif len(boxes) == 1 and _ITEM_NUMBER.fullmatch(line, 0, boxes[0].start()):
            in_unticked = boxes[0][0] == UNTICKED
            if not in_unticked:
                kept.append(line)
        else:
            in_unticked = False
            kept.append(_choose_in_line(line))
    return "\n".join(kept)


def _continues(previous: str, line: str) -> bool:
    """Whether a line is the rest of the option on the line before it."""
    previous, line = previous.strip(), line.strip()
    if not line or _NEW_CLAUSE.match(line) or previous.endswith((".", ";")) or "\t" in line:
        return False
    return line[0].islower() or len(previous) > _SHORTEST_WRAPPED_LINE


def _choose_in_line(line: str) -> str:
    """Turn "at least ☒ 60 ☐ 90 days" into "at least 60 days"."""
    lead, *labels = _BOX.split(line)
    boxes = _BOX.findall(line)
    if UNTICKED not in boxes or set(boxes) == {UNTICKED}:
        return line
    chosen = [label.strip() for box, label in zip(boxes, labels, strict=True) if box != UNTICKED]
    chosen = [re.sub(r",? or$", "", label) for label in chosen]
    rest = ""
    if boxes[-1] == UNTICKED:
        # The sentence may go on after the last option, which is taken to be as long as the one before it.
        length = max(1, len(re.sub(r" or\s*$", "", labels[-2]).split()))
        last = re.match(rf"(?:\s*[^\s.,;]+){{0,{length}}}(?: [A-Z]\w+)*", labels[-1])
        rest = labels[-1][last.end() :] if last else ""
    return f"{lead}{', '.join(chosen)}{rest}"

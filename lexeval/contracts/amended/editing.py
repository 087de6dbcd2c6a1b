"""Making one edit to the agreement's text."""

import re
from dataclasses import dataclass, replace

from lexeval.contracts.amended.grammar import FUND, Edit, Span
from lexeval.contracts.amended.instructions import attachments
from lexeval.contracts.amended.locating import (
    HEADING,
    NUMBER,
    attached,
    body_start,
    locate,
    number_of,
    sections,
    words_at,
)
from lexeval.contracts.amended.pointers import Pointer
from lexeval.contracts.amended.records import Instrument, UnsafeError
from lexeval.contracts.amended.sentences import ABBREVIATION
from lexeval.contracts.amended.sheet import Slot, WorkingCopy
from lexeval.contracts.extract.labels import label_heading, label_text
from lexeval.contracts.records import Clause
from lexeval.documents.patterns import one_line, pattern
from lexeval.documents.sections import ATTACHMENT

FUNDS = pattern(FUND, case=True)
_OUTER_STOP = re.compile(rf"(?:,|;|{ABBREVIATION}\.)$")
_FRAGMENT = re.compile(r"[a-z$\d]\S*(?:\s+[a-z$\d(]\S*){0,5}")
_ELLIPSIS = re.compile(r"\.\s?\.\s?\.|…|\* \* \*")


def attachment_name(clause: Clause) -> str:
    """Such as "schedule a"; empty for a clause that is no attachment."""
    match = ATTACHMENT.match(clause.text) if clause.passage.start else None
    return f"{match['word']} {match['letter'] or ''}".strip().lower() if match else ""


@dataclass(frozen=True, slots=True)
class Editor:
    """Makes one amendment's edits. Each returns the clauses that it changed, or raises before it changes any."""

    sheet: WorkingCopy
    amendment: Instrument

    def apply(self, edit: Edit) -> list[Slot]:
        """Make an edit."""
        if edit.source:
            return self._attach(edit, edit.source)
        if edit.action == "delete":
            return self._remove(locate(self.sheet, edit.target))
        new = self.amendment.text[slice(*edit.new)].strip() if edit.new else ""
        if _ELLIPSIS.search(new + edit.old):
            raise UnsafeError("it leaves words out, with an ellipsis")
        if edit.action in ("join", "leave"):
            return self._list(edit, new)
        if edit.old:
            return self._reword(edit, new)
        if not new:
            raise UnsafeError("the new text was not found in it")
        return self._restate(edit, new) if edit.action == "restate" else self._add(edit, new)

    def _reword(self, edit: Edit, new: str) -> list[Slot]:
        text, span = self.sheet.text, locate(self.sheet, edit.target)
        # A comma or full stop inside the closing quotation mark is mostly the amendment's own.
        old, replacement = _OUTER_STOP.sub("", edit.old.strip()), _OUTER_STOP.sub("", new)
        if edit.action == "before" and new.endswith(","):
            replacement = new
        if (
            unit := re.fullmatch(r"[$\d.,]+", old)
            and edit.action == "swap"
            and re.match(r"[$\d.,]+(\s.+|%)", replacement)
        ):
            old += unit[1] if words_at(text, span, old + unit[1]) else ""  # "from 1.0 to 0.6 basis point"
        occurrences = words_at(text, (body_start(text, *span), span[1]), old) or words_at(text, span, old)
        already_changed = (
            words_at(text, span, replacement) if len(replacement) > len(old) and edit.action == "swap" else []
        )
        occurrences = [
            each
            for each in occurrences
            if not any(start <= each[0] and each[1] <= end for start, end in already_changed)
        ]
        where = edit.target.words or "the agreement"
        if not occurrences:
            raise UnsafeError(f"“{one_line(old)}” was not found in {where}")
        if len(occurrences) > 1 and not edit.everywhere:
            raise UnsafeError(
                f"“{one_line(old)}” is in {where} {len(occurrences)} times, and it does not say which is meant"
            )
        changed = []
        for start, end in reversed(occurrences):
            if edit.action == "after":
                changed += self.sheet.splice(end, end, replacement if replacement[:1] in ",;" else f" {replacement}")
            elif edit.action == "before":
                changed += self.sheet.splice(start, start, f"{replacement} ")
            elif replacement:
                changed += self.sheet.splice(start, end, replacement)
            else:
                whole = text[end : end + 1] == "." and text[:start].rstrip()[-1:] == "."
                changed += self._remove((start, end + whole))
        return changed

    def _remove(self, span: Span) -> list[Slot]:
        text, (start, end) = self.sheet.text, span
        lead = text[max(start - 2, 0) : start]
        if any(start == first for first, _ in self.sheet.spans.values()):
            return self.sheet.splice(start, end + (text[end : end + 1] == " "))
        return self.sheet.splice(start - (len(lead) - len(lead.rstrip())), end)

    def _restate(self, edit: Edit, new: str) -> list[Slot]:
        text, (start, end) = self.sheet.text, locate(self.sheet, edit.target)
        number, own = number_of(new), number_of(text, start)
        if _FRAGMENT.fullmatch(new) and not (own and own[0][0] == "(") and not edit.target.term:
            raise UnsafeError(f"its few words cannot be the whole of {edit.target.words}")
        if edit.target.attachment and not (edit.target.path or edit.target.parts):
            start = start if ATTACHMENT.match(new) else min(text.find("\n", start) + 1 or end, end)
        elif edit.target.parts or edit.target.term:
            new = new[body_start(new, 0, len(new)) :] if number else new
        elif number and number == edit.target.path[-len(number) :] + own[: len(number) * (not edit.target.path)]:
            return self.sheet.splice(start, end, new)
        elif number and number[0][0] != "(" and number[: len(own)] != own:
            raise UnsafeError(f"its new text bears another number than {edit.target.words}")
        elif HEADING.match(new) and not number and (mark := NUMBER.match(text, start, end)):
            start = mark.end()
        else:
            start = body_start(text, start, end)
        if edit.if_numbered:
            raise UnsafeError(f"it does not say whether its text replaces {edit.target.words} or adds to it")
        return self.sheet.splice(start, end, new)

    def _add(self, edit: Edit, new: str) -> list[Slot]:
        target, number = edit.target, number_of(new)
        if number and number[0][0] != "(" and number != target.path and not target.attachment:
            target = Pointer(f"Section {'.'.join(number)}", path=number, new=True)
        elif not target.words and (term := re.match(r"[\"“]([^\"”]+)[\"”]\s+(?:shall\s+)?mean", new)):
            target = Pointer(f"the definition of “{term[1]}”", title="Definitions")
        try:
            start, end = locate(self.sheet, target) if target.words else (0, 0)
        except UnsafeError:
            if not (target.new or number[-1:] == target.path[-1:] != ()):
                raise
            start = end = 0
        if end and (target.new or (number and number[-1:] == target.path[-1:])):
            raise UnsafeError(f"the agreement already has a {target.words}")
        if edit.action == "prepend" and end:
            start = body_start(self.sheet.text, start, end)
            return self.sheet.splice(start, start, f"{new} ")
        if end:
            runs_on = not number and (new[0].islower() or new[0] in ",;") and self.sheet.text[end - 1] == "."
            if target.attachment:
                gap = "\n"
            elif number:
                gap = "\n\n"
            else:
                gap = "" if new[0] in ",;" else " "
            stop = runs_on and new.endswith(".")
            return self.sheet.splice(end - runs_on, end - (runs_on and not stop), gap + new)
        return self._new_section(target, edit.anchor, new)

    def _new_section(self, target: Pointer, anchor: Pointer | None, new: str) -> list[Slot]:
        sheet, path = self.sheet, target.path
        mark = NUMBER.match(new)
        heading = HEADING.match(new, mark.end() if mark else 0)
        title = one_line(heading[0]).rstrip(".:") if heading else target.title
        new = f"{title}. {new}" if title and not (heading or mark) else new
        written = path and (path[-1] if path[-1][0] == "(" else f"{'.'.join(path).upper()}.")
        words = f"{written} {new}" if path and not mark else new
        if len(path) > 1:
            end = locate(sheet, replace(target, path=path[:-1], title=""))[1]
            if not title:
                return sheet.splice(end, end, f"\n\n{words}")
        elif target.attachment:
            end, words = len(sheet.text), words if ATTACHMENT.match(new) else f"{target.words}\n{new}"
        elif anchor and anchor.words:
            end = locate(sheet, anchor)[1]
        else:
            earlier = (span for major, span in sections(sheet) if not path or _rank(major) < _rank(path[0]))
            end = max((end for _, end in earlier), default=len(sheet.text))
        label = label_heading(title) or label_text(new)
        sheet.insert(slot := Slot(len(sheet.slots), title, label, words, target.attachment), end)
        return [slot]

    def _attach(self, edit: Edit, source: Pointer) -> list[Slot]:
        by_label = source.attachment == "fee schedule"
        candidates = [
            clause
            for clause in attachments(self.amendment)
            if (clause.label if by_label else attachment_name(clause)) == source.attachment
        ]
        if len(candidates) != 1:
            raise UnsafeError(f"its {source.words} was not found among its attachments")
        new = candidates[0].text
        if not attached(self.sheet, edit.target):
            slot = Slot(len(self.sheet.slots), candidates[0].title, candidates[0].label, new, edit.target.attachment)
            self.sheet.insert(slot, len(self.sheet.text))
            return [slot]
        if edit.action == "add":
            raise UnsafeError(f"the agreement already has a {edit.target.words}")
        return self.sheet.splice(*locate(self.sheet, edit.target), new)

    def _list(self, edit: Edit, name: str) -> list[Slot]:
        """Add a fund to the agreement's list, or take one off. An agreement need not have a list."""
        lists = [span for slot, span in self.sheet.spans.items() if slot.attachment and FUNDS.search(slot.text)]
        if edit.target.attachment and attached(self.sheet, edit.target):
            lists = [locate(self.sheet, edit.target)]
        listed_funds = [at for span in lists for at in FUNDS.finditer(self.sheet.text, *span)]
        same = [each.span() for each in listed_funds if one_line(each[0]).lower() == one_line(name).lower()]
        if edit.action == "leave":
            return [slot for span in reversed(same) for slot in self._remove(span)]
        end = lists[0][1] if lists else 0
        return self.sheet.splice(end, end, f"\n{name}") if lists and not same else []


def _rank(major: str) -> tuple[int, str]:
    return int("0" + major.rstrip("abcdefghijklmnopqrstuvwxyz")), major

"""The conformed copy of an agreement: its amendments applied in order of date, with each clause's history."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

from lexeval.contracts.amended.editing import FUNDS, Editor, attachment_name
from lexeval.contracts.amended.grammar import Edit
from lexeval.contracts.amended.instructions import PRICE, Instruction, attachments, instructions
from lexeval.contracts.amended.locating import locate, titled, words_at
from lexeval.contracts.amended.pointers import ORDINALS, Pointer, in_ranges
from lexeval.contracts.amended.records import AmendedClause, CoveredFund, Instrument, Revision, Unapplied, UnsafeError
from lexeval.contracts.amended.sentences import signatures_at
from lexeval.contracts.amended.sheet import Slot, WorkingCopy
from lexeval.contracts.extract.labels import label_heading, label_text
from lexeval.contracts.records import Passage
from lexeval.documents.patterns import one_line

_SERIAL = re.compile(rf"(?i)\b(?:({'|'.join(ORDINALS)})\s+amendment|amendment\s+(?:no\.?|number|#)\s*(\d{{1,3}}))")
_ANY_AGREEMENT = {"original", "existing", "principal", "master", "base", "amended", "and", "restated", "custodian"}
_ABOUT_FUNDS = re.compile(
    r"(?i)\b(?:(?:new|additional)\s+(?:funds?|series|portfolios?)|(?:add|remov|delet)\w*\b.*\b(?:fund|series|"
    r"portfolio))"
)
_JOINDER = re.compile(r"(?i)\b(?:act|serve|services)\s+as\s+(?:\w+\s+)?(?:custodian|agent|administrator)\b")
_FUNDS = "Funds"
_OPENING = 1500


@dataclass(slots=True)
class _Round:
    """What one amendment did on one day. An unapplied change with no clauses may bear on any."""

    amendment: Instrument
    day: date | None
    texts: dict[int, str] = field(default_factory=dict)
    applied: list[tuple[set[int], Passage]] = field(default_factory=list)
    unapplied: list[tuple[set[int], Unapplied]] = field(default_factory=list)


class Conformed:
    """An agreement as amended; `amend` makes one."""

    def __init__(self, master: Instrument) -> None:
        self.master = master
        self._sheet = WorkingCopy(
            [Slot(n, each.title, each.label, each.text, attachment_name(each)) for n, each in enumerate(master.clauses)]
        )
        self._steps: list[_Round] = []
        self._upcoming: list[tuple[set[int], Unapplied]] = []
        self._renumbered = False
        self._funds: dict[str, CoveredFund] = {}
        self._listed: set[str] = set()
        self._note_funds(master, master.day, None)

    @property
    def text(self) -> str:
        """The whole agreement as it stands."""
        return self._sheet.text

    @property
    def numbers(self) -> set[int]:
        """Those of its clauses."""
        return {slot.number for slot in self._sheet.slots}

    def clauses(self) -> list[AmendedClause]:
        """Every clause, in the agreement's order, with those that were added or deleted."""
        return [self.together([slot.number]) for slot in self._sheet.slots]

    def together(self, numbers: Iterable[int]) -> AmendedClause:
        """Some clauses as one, with any that an amendment replaced along with them."""
        asked = set(numbers)
        first, own = next(slot for slot in self._sheet.slots if slot.number in asked), set(asked)
        for joined in [*self._sheet.joined, *reversed(self._sheet.joined)]:
            own |= joined if own & joined else set()
        order = [slot.number for slot in self._sheet.slots if slot.number in own]
        signed = [self.master.clauses[n].passage for n in order if n < len(self.master.clauses)]
        texts = {n: self.master.clauses[n].text for n in order if n < len(self.master.clauses)}
        revisions = [Revision(self.master.id, self.master.day, "\n\n".join(texts.values()), tuple(signed))]
        for step in self._steps:
            texts |= {n: text for n, text in step.texts.items() if n in own}
            passages = tuple(dict.fromkeys(passage for slots, passage in step.applied if slots & own))
            if (unapplied := _beside(step.unapplied, own)) or passages:
                text = "\n\n".join(filter(None, (texts.get(n, "").strip() for n in order)))
                revisions.append(Revision(step.amendment.id, step.day, text, passages, unapplied))
        return AmendedClause(first.number, first.title, first.label, tuple(revisions), _beside(self._upcoming, own))

    def funds(self) -> list[CoveredFund]:
        """The funds that it covers or once did, in the order in which they came."""
        return list(self._funds.values())

    def unapplied(self, *, about_funds: bool = False) -> list[Unapplied]:
        """Every change that is not in the text, or those that may add or remove a fund."""
        changes = [*(each for step in self._steps for each in step.unapplied), *self._upcoming]
        lists = {slot.number for slot in self._lists()}
        return [
            each
            for slots, each in changes
            if not about_funds or not slots or slots & lists or _ABOUT_FUNDS.search(each.passage.text)
        ]

    def unplaced(self) -> list[Unapplied]:
        """The changes that may bear on any clause, or on none."""
        return [each for step in self._steps for slots, each in step.unapplied if not slots]

    def _follow(self, amendment: Instrument, order: Instruction, as_of: date) -> None:
        passage = Passage(*order.span, amendment.text[slice(*order.span)])
        if order.day and order.day > as_of:
            later = Unapplied(amendment.id, order.day, passage, f"it takes effect on {order.day}")
            self._upcoming.append((self._near(order, order.edits, passage, add=False), later))
            return
        if not self._steps or (self._steps[-1].amendment, self._steps[-1].day) != (amendment, order.day):
            self._steps.append(_Round(amendment, order.day))
        step, problem = self._steps[-1], order.problem or self._doubt(order)
        failed = [(order.edits, problem)] if problem else []
        for edit in () if problem else order.edits:
            try:
                changed = Editor(self._sheet, amendment).apply(edit)
            except UnsafeError as error:
                failed.append(([edit], str(error)))
                continue
            step.applied.append(({slot.number for slot in changed}, passage))
            step.texts |= {slot.number: slot.text for slot in changed}
            if edit.new and edit.action in ("join", "leave"):
                self._move(one_line(amendment.text[slice(*edit.new)]), edit.action == "join", step, passage)
        for edits, reason in failed:
            near = self._near(order, edits, passage, add=True)
            step.unapplied.append((near, Unapplied(amendment.id, order.day, passage, reason)))
        self._renumbered |= order.renumbers
        self._note_funds(amendment, order.day, passage)

    def _doubt(self, order: Instruction) -> str:
        """Why an instruction that is understood cannot be followed, if it cannot."""
        opening = self.master.text[:_OPENING].lower()
        for name in order.agreements:
            if any(word not in _ANY_AGREEMENT and word[:6] not in opening for word in name.lower().split()):
                return f"it may be about another agreement, the {name} Agreement"
        if not order.day:
            return "the amendment's date was not found, so its place in the order is not known"
        by_number = any(edit.target.path and not (edit.target.title or edit.old) for edit in order.edits)
        return "an earlier amendment renumbered the sections" if by_number and self._renumbered else ""

    def _near(self, order: Instruction, edits: Sequence[Edit], passage: Passage, *, add: bool) -> set[int]:
        """The clauses that words which are not applied bear on; none, if that cannot be told."""
        sheet = self._sheet
        if order.subject == _FUNDS and not order.targets:
            return self._of_funds()
        slots = list[Slot]()
        targets = [edit.target for edit in edits] or order.targets
        for target in (*targets, *in_ranges(passage.text)):
            for pointer in (target, Pointer(target.words, path=target.path[:1], attachment=target.attachment)):
                with suppress(UnsafeError):
                    slots += sheet.touching(*locate(sheet, pointer)) if pointer.words else []
                    break
            slots += titled(sheet, target.title) if target.title else []
        for edit in edits:
            occurrences = words_at(sheet.text, (0, len(sheet.text)), edit.old.strip(" ,."))
            slots += (
                [slot for span in occurrences for slot in sheet.touching(*span)]
                if len(occurrences) == 1 or not slots
                else []
            )
        if slots and not self._renumbered:
            return {slot.number for slot in slots}
        fees = any(target.attachment == "fee schedule" for target in order.targets)
        label = "fee schedule" if fees else label_heading(order.subject)
        label = label if label not in (None, "miscellaneous") else label_text(passage.text)
        if label in ("other", "miscellaneous", "recitals") or not passage.start:
            return set()
        labels = ("fee schedule", "fees and expenses") if "fee" in label else (label,)
        slots += [slot for slot in sheet.slots if slot.label in labels]
        if add and not slots:  # the agreement has nothing on the subject, so this is all that there is to show
            sheet.slots.append(Slot(len(sheet.slots), order.subject, label))
            slots = sheet.slots[-1:]
        return {slot.number for slot in slots}

    def _of_funds(self) -> set[int]:
        """The lists of funds. An agreement with none gets an empty one, for such words to stand beside."""
        if not self._lists():
            self._sheet.slots.append(Slot(len(self._sheet.slots), _FUNDS, "other"))
        return {slot.number for slot in self._lists()}

    def _lists(self) -> list[Slot]:
        return [
            each for each in self._sheet.slots if each.title == _FUNDS or (each.attachment and FUNDS.search(each.text))
        ]

    def _note_funds(self, contract: Instrument, day: date | None, passage: Passage | None) -> None:
        """Follow the funds that have come onto the agreement's lists, or gone off them."""
        lists = [slot.text for slot in self._sheet.spans if slot.attachment and slot.label != "fee schedule"]
        names = {one_line(name).lower(): one_line(name) for text in lists for name in _names(text)}
        step = _Round(contract, day)
        for key in self._listed - names.keys():
            self._move(self._funds[key].name, False, step, passage)
        for key in (key for key in names if key not in self._listed):
            self._move(names[key], True, step, passage)
        self._listed = set(names)
        for name in contract.funds if contract is self.master else ():
            self._move(name, True, step, None)

    def _move(self, name: str, joins: bool, step: _Round, passage: Passage | None) -> None:
        text = step.amendment.text
        mentions = [Passage(*span, text[slice(*span)]) for span in words_at(text, (0, len(text)), name)[:1]]
        revision = Revision(step.amendment.id, step.day, name, (passage,) if passage else tuple(mentions))
        known = self._funds.get(name.lower())
        if joins and (not known or known.removed):
            self._funds[name.lower()] = CoveredFund(name, revision)
        elif not joins and not (known and known.removed):
            first = known or CoveredFund(name, Revision(self.master.id, None, name, ()))
            self._funds[name.lower()] = replace(first, removed=revision)


def amend(master: Instrument, amendments: Iterable[Instrument], as_of: date | None = None) -> Conformed:
    """The master with its amendments' changes that are in effect on a day, today by default."""
    as_of, conformed = as_of or date.today(), Conformed(master)
    amendments = sorted(amendments, key=lambda each: (each.day or date.max, _serial(each)))
    orders = [(each, order) for each in amendments for order in _with_attachments(each)]
    for amendment, order in sorted(orders, key=lambda each: each[1].day or date.max):
        conformed._follow(amendment, order, as_of)
    for amendment in amendments:  # a fund may join by signing, with no word of it in the text
        for name in amendment.funds if amendment.day and amendment.day <= as_of else ():
            named = any(
                words_at(each.passage.text, (0, len(each.passage.text)), name) for each in conformed.unapplied()
            )
            if name.lower() not in conformed._funds and not named:
                conformed._move(name, True, _Round(amendment, amendment.day), None)
    return conformed


def _with_attachments(amendment: Instrument) -> list[Instruction]:
    """Its instructions, and each attachment on some subject that none of them puts into the agreement."""
    orders = instructions(amendment)
    used = {edit.source.attachment for order in orders for edit in order.edits if edit.source}
    last = max((order.span[1] for order in orders), default=0)
    for clause in attachments(amendment):
        if (
            clause.label != "other"
            and clause.passage.start >= last
            and not used & {attachment_name(clause), clause.label}
        ):
            span, problem = (clause.passage.start, clause.passage.end), "nothing says what this attachment replaces"
            orders.append(Instruction(span, amendment.day, clause.label, (), problem=problem))
    return orders or [_as_a_whole(amendment)]


def _as_a_whole(amendment: Instrument) -> Instruction:
    """An amendment with no instruction: a letter by which new funds join, or else one to be read beside the text."""
    span = (0, len(amendment.text[: signatures_at(amendment.text)].rstrip()))
    if not _JOINDER.search(amendment.text, *span) or PRICE.search(amendment.text, *span):
        return Instruction(span, amendment.day, "", (), problem="no instruction was found in it")
    names = [at for name in amendment.funds for at in words_at(amendment.text, span, name)[:1]]
    edits = [Edit("join", Pointer(), new=at) for at in names]
    return Instruction(
        span, amendment.day, _FUNDS, (), edits, "" if edits else "the name of its new fund was not found"
    )


def _serial(amendment: Instrument) -> int:
    match = _SERIAL.search(amendment.text, 0, 300)
    if not match:
        return 0
    if match[2]:
        return int(match[2])
    return ORDINALS.index(match[1].lower()) + 1


def _names(text: str) -> list[str]:
    """The funds of a list, a line or a cell at a time."""
    cells = re.split(r"[\n\t]", text)
    return [
        fund[0]
        for cell in cells
        if not re.search(r"(?i)agreement|^(?:list|names?) of", cell)
        for fund in FUNDS.finditer(cell)
    ]


def _beside(found: Iterable[tuple[set[int], Unapplied]], own: set[int]) -> tuple[Unapplied, ...]:
    return tuple(dict.fromkeys(each for slots, each in found if not slots or slots & own))

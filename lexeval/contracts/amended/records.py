"""What goes into an agreement as amended, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from lexeval.contracts.amended.diff import word_diff
from lexeval.contracts.records import Clause, Passage

NOT_CURRENT = "[This text may be out of date, because an amendment could not be applied to it.]"


@dataclass(frozen=True, slots=True)
class Instrument:
    """A master or an amendment, as signed. `funds` are those among its parties."""

    id: str
    day: date | None
    text: str
    clauses: Sequence[Clause]
    funds: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Unapplied:
    """Words of an amendment that bear on a clause and are not worked into its text."""

    contract_id: str
    day: date | None
    passage: Passage
    reason: str


@dataclass(frozen=True, slots=True)
class Revision:
    """A clause as one contract left it. `passages` are that contract's words which made it so."""

    contract_id: str
    day: date | None
    text: str
    passages: tuple[Passage, ...]
    unapplied: tuple[Unapplied, ...] = ()


@dataclass(frozen=True, slots=True)
class AmendedClause:
    """A clause and its history, oldest first. A clause that an amendment added is numbered after the master's."""

    number: int
    title: str
    label: str
    revisions: tuple[Revision, ...]
    """The first is the master's, with no text if the clause came later."""
    upcoming: tuple[Unapplied, ...] = ()
    """Changes that are not in effect yet."""

    @property
    def text(self) -> str:
        """The text after the changes that were applied; empty if the clause was deleted."""
        return self.revisions[-1].text

    @property
    def is_current(self) -> bool:
        """Whether `text` has every change that is in effect. If not, it must never be shown as the current text."""
        return not any(revision.unapplied for revision in self.revisions)

    @property
    def marked_text(self) -> str:
        """The text, under a warning if an amendment was not applied to it."""
        return self.text if self.is_current else f"{NOT_CURRENT}\n\n{self.text}".strip()

    @property
    def redline(self) -> str:
        """From the master's text to the current one, as `[-removed-] {+added+}`; empty if they are the same."""
        return word_diff(self.revisions[0].text, self.text)

    @property
    def changes(self) -> list[Revision]:
        """The revisions by amendments that were applied."""
        return [each for each in self.revisions[1:] if each.passages]

    @property
    def unapplied(self) -> list[Unapplied]:
        """All that must be read beside the text."""
        return [*(each for revision in self.revisions for each in revision.unapplied), *self.upcoming]


@dataclass(frozen=True, slots=True)
class CoveredFund:
    """A fund that an agreement covers, or did. Each revision's text is the fund's name."""

    name: str
    added: Revision
    removed: Revision | None = None


class UnsafeError(Exception):
    """Why an instruction is not applied."""

"""An answer, with the passages that it rests on and the code that ran."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from lexeval._support.display import Displayable, Table, printable
from lexeval.contracts.agent.cells import PROSE, cell_text, heading, parts, passage_text
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.agent.evidence import Citation, Place, cite, named
from lexeval.contracts.agent.mistakes import Repair
from lexeval.contracts.agent.values import strings
from lexeval.contracts.records import NOT_FOUND, DateStyle, Entity
from lexeval.models.prices import dollars

Status = Literal["answered", "unknown_entity", "declined", "failed", "stopped", "needs_model"]

NOTHING = "Nothing was found."
_WORKED_OUT = "The program worked this out itself, so the sources are all that its last tool read."
_SHOWN = 60


@dataclass(frozen=True, slots=True)
class AnswerRow:
    """A part of the answer. `sources` are places in the answer's `sources`."""

    cells: dict[str, Any]
    sources: tuple[int, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Answer(Displayable):
    """What came of a question. `answer` is text, and `value` the program's own result.

    `attempts` counts the programs that a model wrote, so it is 0 for a fixed question's script.
    """

    question: str
    status: Status
    answer: str
    value: Any = None
    rows: tuple[AnswerRow, ...] = ()
    sources: tuple[Citation, ...] = ()
    code: str = ""
    attempts: int = 0
    repairs: tuple[Repair, ...] = ()
    cost_usd: float = 0.0
    model: str | None = None
    closest: tuple[Entity, ...] = ()
    contract_ids: tuple[str, ...] = ()
    """What "those contracts" means in the next question."""
    notes: tuple[str, ...] = ()
    dates: DateStyle = "iso"
    held_usd: float = 0.0
    """Beside `cost_usd`: the most for requests that brought no reply, and may have been billed."""
    about: str = ""
    """Whose contracts a follow-up was about."""
    suggestions: tuple[str, ...] = ()
    """Fixed questions that come close to one that got no answer."""
    as_of: str = ""
    """The day up to which amendments and renewals were counted, if any were."""
    unlinked: tuple[Citation, ...] = ()
    """Amendments of these parties whose master was not found."""

    def to_json(self) -> dict[str, Any]:
        """What `lexeval contracts ask --json` prints."""
        records = ("sources", "repairs", "closest", "unlinked")
        lists = {name: [asdict(each) for each in getattr(self, name)] for name in records}
        plain = ("question", "status", "answer", "value", "code", "attempts", "cost_usd", "held_usd", "model")
        texts = {"notes": list(self.notes), "suggestions": list(self.suggestions)}
        return {name: getattr(self, name) for name in (*plain, "about", "as_of")} | lists | texts

    def tables(self) -> list[Table]:
        """The answer, and its sources."""
        rows = self.rows[:_SHOWN]
        more = [f"The first {len(rows)} of {len(self.rows):,} rows; --json has all."] if self.rows[_SHOWN:] else []
        notes = [*more, *self.notes, *(f"Try: {each}" for each in self.suggestions)]
        lead = [Table(f"About the contracts of {self.about}.", [], [])] if self.about else []
        if not rows:
            return [*lead, Table(self.answer, [], [], notes)]
        if any(key in row.cells for row in rows for key in PROSE) or list(rows[0].cells) == ["answer"]:
            tables = [Table(self._paragraphs(row), [], []) for row in rows]
            tables[-1] = replace(tables[-1], notes=notes)
        else:
            tables = [self._grid(rows, notes)]
        shown = sorted({number for row in rows for number in row.sources})[:_SHOWN]
        quotes = [[f"[{n + 1}]", *_quote(self.sources[n])] for n in shown]
        cut = [f"{len(shown)} of {len(self.sources):,}; --json has all."] if len(shown) < len(self.sources) else []
        sources = [Table("Sources", ["", "contract", "between", "passage"], quotes, cut, left=4)] if quotes else []
        return lead + tables + sources

    def __repr__(self) -> str:
        code = f"Code\n\n{textwrap.indent(printable(self.code), '    ')}" if self.code else ""
        return "\n\n".join(filter(None, [Displayable.__repr__(self), code, printable(self._account())]))

    def _repr_html_(self) -> str:
        parts = [
            table.html() if table.rows else _plain_html("\n\n".join([table.title, *table.notes]))
            for table in self.tables()
        ]
        code = f"<h4>Code</h4><pre>{html.escape(self.code)}</pre>" if self.code else ""
        ending = f"{code}<p><small>{html.escape(self._account())}</small></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{ending}</div>'

    def _grid(self, rows: Sequence[AnswerRow], notes: Sequence[str]) -> Table:
        keys = list(dict.fromkeys(key for row in rows for key in row.cells))
        lines = [[*(cell_text(key, row.cells.get(key, ""), self.dates) for key in keys), _marks(row)] for row in rows]
        header = [*map(heading, keys), "source"]
        return Table(self.question, header, lines, notes, left=len(header))

    def _paragraphs(self, row: AnswerRow) -> str:
        lines = passage_text(row.cells, self.dates).splitlines() or [""]
        lines[-1] += f" {_marks(row)}"
        return "\n".join(textwrap.fill(each, 120, break_on_hyphens=False) for each in lines)

    def _account(self) -> str:
        kinds = ", ".join(repair.kind.replace("_", " ") for repair in self.repairs)
        tries = f"{self.attempts} attempt{'s' * (self.attempts != 1)}" + (f" (failed: {kinds})" if kinds else "")
        how = f"{self.model}, {tries}" if self.attempts else f"A script, and {self.model}" if self.model else "No model"
        held = f", and {dollars(self.held_usd)} is held for requests that may have been billed" if self.held_usd else ""
        return f"{how}; {dollars(self.cost_usd)} billed{held}."


def answered(question: str, value: Any, desk: Desk, nothing: str = NOTHING) -> Answer:
    """A program's result, each row with the passages that the tools noted for it."""
    evidence, store, cut = desk.evidence, desk.store, parts(value)
    places = [evidence.places(part) for part, _ in cut]
    as_of = desk.as_of.isoformat() if evidence.dated else ""
    notes = [*([f"As of {as_of}, after amendments and renewals."] if as_of else []), *dict.fromkeys(evidence.notes)]
    if cut and not any(places):
        places = [evidence.latest(), *places[1:]]
        notes.insert(0, _WORKED_OUT if places[0] else "No passage is cited: the tools gave none for this.")
    numbers: dict[Place, int] = {}
    rows = tuple(
        AnswerRow(cells, tuple(dict.fromkeys(numbers.setdefault(place, len(numbers)) for place in own)))
        for (_, cells), own in zip(cut, places, strict=True)
    )
    sources = tuple(cite(store, list(numbers)))
    text = "\n".join(passage_text(row.cells, "iso") for row in rows) or nothing
    if strays := store.unlinked(desk.outlines(evidence.contract_ids)):
        warning = f"Amendments that are applied to no agreement, as their master was {NOT_FOUND}: {named(strays)}."
        text += f"\n\n{warning}"
        notes += [warning] if rows else []
    given = strings([row.cells.get("id") or row.cells for row in rows])
    ids = [id_ for id_ in given if id_ in evidence.contract_ids] or [source.contract_id for source in sources]
    return Answer(
        question,
        "answered",
        text,
        value,
        rows,
        sources,
        contract_ids=tuple(dict.fromkeys(ids)),
        notes=tuple(notes),
        as_of=as_of,
        unlinked=tuple(cite(store, [Place(each.id) for each in strays])),
    )


def _marks(row: AnswerRow) -> str:
    numbers = [number + 1 for number in row.sources]
    if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"[{numbers[0]}-{numbers[-1]}]"
    return f"[{', '.join(map(str, numbers))}]" if numbers else ""


def _quote(source: Citation) -> list[str]:
    return [source.contract_id, source.between, textwrap.shorten(source.text[:600], 200, placeholder=" ...")]


def _plain_html(text: str) -> str:
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>'

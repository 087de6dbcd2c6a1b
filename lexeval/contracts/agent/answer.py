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
from lexeval.contracts.agent.omissions import report_unknown_facts
from lexeval.contracts.agent.tracing import RowEvidence, RowTracer
from lexeval.contracts.records import NOT_FOUND, DateStyle, Entity
from lexeval.models.prices import dollars

Status = Literal["answered", "unknown_entity", "declined", "failed", "stopped", "needs_model"]

NOTHING = "Nothing was found."
_COMPUTED_NOTE = (
    "The program computed this answer itself, so the sources are all the passages that its last tool read, and "
    "“those contracts” means all of their contracts."
)
_NO_SOURCE_NOTE = "No passage is cited, because the tools returned none for this answer."
_UNTRACED_NOTE = (
    "No passage is cited for {untraced:,} of the {total:,} rows, because they do not say which contract they are "
    "about. “Those contracts” leaves them out. To get their sources, ask for the contracts themselves."
)
_SHOWN = 60


@dataclass(frozen=True, slots=True)
class AnswerRow:
    """A part of the answer. `sources` are places in the answer's `sources`."""

    cells: dict[str, Any]
    sources: tuple[int, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Answer(Displayable):
    """The result of one question.

    `answer` is the answer as text, and `value` is what the program returned. `rows` splits the answer into parts,
    each with the numbers of its `sources`. `code` is the program that ran. `attempts` counts the programs that a
    model wrote, so it is 0 for a fixed question's script, and `repairs` describes those that failed. If a name was
    not recognised, `closest` lists the most similar parties.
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
    """The money reserved, on top of `cost_usd`, for requests that got no reply and may have been billed."""
    about: str = ""
    """The parties whose contracts a follow-up question was about."""
    suggestions: tuple[str, ...] = ()
    """Fixed questions that come close to one that got no answer."""
    as_of: str = ""
    """The day up to which amendments and renewals were counted, if any were."""
    unlinked: tuple[Citation, ...] = ()
    """Amendments of these parties whose master was not found."""
    unjudged: tuple[Citation, ...] = ()
    """The contracts that the answer could not judge. `notes` says why."""

    def to_json(self) -> dict[str, Any]:
        """What `lexeval contracts ask --json` prints."""
        records = ("sources", "repairs", "closest", "unlinked", "unjudged")
        lists = {name: [asdict(each) for each in getattr(self, name)] for name in records}
        plain = ("question", "status", "answer", "value", "code", "attempts", "cost_usd", "held_usd", "model")
        texts = {"notes": list(self.notes), "suggestions": list(self.suggestions)}
        return {name: getattr(self, name) for name in (*plain, "about", "as_of")} | lists | texts

    def tables(self) -> list[Table]:
        """The answer, and its sources."""
        rows = self.rows[:_SHOWN]
        notes = []
        if len(rows) < len(self.rows):
            notes.append(
                f"Only the first {len(rows)} of {len(self.rows):,} rows are shown. Use --json to see them all."
            )
        notes += self.notes
        notes += [f"Try: {suggestion}" for suggestion in self.suggestions]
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
        source_notes = []
        if len(shown) < len(self.sources):
            source_notes.append(
                f"Only {len(shown)} of {len(self.sources):,} sources are shown. Use --json to see them all."
            )
        header = ["", "contract", "between", "passage"]
        sources = [Table("Sources", header, quotes, source_notes, left=4)] if quotes else []
        return lead + tables + sources

    def __repr__(self) -> str:
        code = f"Code\n\n{textwrap.indent(printable(self.code), '    ')}" if self.code else ""
        return "\n\n".join(filter(None, [Displayable.__repr__(self), code, printable(self._footer())]))

    def _repr_html_(self) -> str:
        parts = [
            table.html() if table.rows else _plain_html("\n\n".join([table.title, *table.notes]))
            for table in self.tables()
        ]
        code = f"<h4>Code</h4><pre>{html.escape(self.code)}</pre>" if self.code else ""
        ending = f"{code}<p><small>{html.escape(self._footer())}</small></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}{ending}</div>'

    def _grid(self, rows: Sequence[AnswerRow], notes: Sequence[str]) -> Table:
        keys = list(dict.fromkeys(key for row in rows for key in row.cells))
        lines = [[*(cell_text(key, row.cells.get(key, ""), self.dates) for key in keys), _marks(row)] for row in rows]
        header = [*map(heading, keys), "source"]
        if "id" in keys and "title" in keys and "parties" not in keys:
            # Many contracts have the same title, so only their parties tell the rows apart.
            between = {source.contract_id: source.between for source in self.sources}
            column = keys.index("title") + 1
            header.insert(column, "between")
            for row, line in zip(rows, lines, strict=True):
                cited = self.sources[row.sources[0]].between if row.sources else ""
                line.insert(column, between.get(str(row.cells.get("id")), cited))
        return Table(self.question, header, lines, notes, left=len(header))

    def _paragraphs(self, row: AnswerRow) -> str:
        lines = passage_text(row.cells, self.dates).splitlines() or [""]
        lines[-1] += f" {_marks(row)}"
        return "\n".join(textwrap.fill(each, 120, break_on_hyphens=False) for each in lines)

    def _footer(self) -> str:
        """Say how the answer was produced and what it cost."""
        if self.attempts:
            method = f"{self.model}, {self.attempts} {'attempt' if self.attempts == 1 else 'attempts'}"
            if self.repairs:
                kinds = ", ".join(repair.kind.replace("_", " ") for repair in self.repairs)
                method += f" (failed: {kinds})"
        elif self.model:
            method = f"A script, and {self.model}"
        else:
            method = "No model"
        cost = f"{dollars(self.cost_usd)} billed"
        if self.held_usd:
            cost += f", and {dollars(self.held_usd)} is reserved for requests that may have been billed"
        return f"{method}; {cost}."


def answered(question: str, value: Any, desk: Desk, nothing: str = NOTHING, *, code: str = "") -> Answer:
    """Build an answer from a program's result, citing for each row the passages that the tools recorded.

    Args:
        question: The question as it was asked.
        value: What the program returned.
        desk: The store and the evidence that the program's tools used.
        nothing: The answer's text if the result is empty.
        code: The program, if a model wrote it. It shows which facts the answer depends on.
    """
    evidence, store = desk.evidence, desk.store
    row_parts = parts(value)
    traceable_parts = parts(evidence.tagged_value)
    if len(traceable_parts) != len(row_parts):
        traceable_parts = row_parts
    traces, notes = _trace_rows([part for part, _ in traceable_parts], desk)
    as_of = desk.as_of.isoformat() if evidence.dated else ""
    if as_of:
        notes.append(f"As of {as_of}, after amendments and renewals.")
    notes += dict.fromkeys(evidence.notes)
    numbers: dict[Place, int] = {}
    rows = tuple(
        AnswerRow(cells, tuple(dict.fromkeys(numbers.setdefault(place, len(numbers)) for place in trace.places)))
        for (_, cells), trace in zip(row_parts, traces, strict=True)
    )
    sources = tuple(cite(store, list(numbers)))
    text = "\n".join(passage_text(row.cells, "iso") for row in rows) or nothing
    warnings = report_unknown_facts(code, desk) if code else []
    if strays := store.unlinked(desk.outlines(evidence.contract_ids)):
        warnings.append(
            f"These amendments were not applied, because their master agreement was {NOT_FOUND}: {named(strays)}."
        )
    text = "\n\n".join([text, *warnings])
    if rows:  # Without rows, the text is shown.
        notes += warnings
    ids = [id_ for trace in traces for id_ in trace.contract_ids]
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
        unjudged=tuple(cite(store, [Place(id_) for id_ in dict.fromkeys(evidence.unjudged)])),
    )


def _trace_rows(rows: Sequence[Any], desk: Desk) -> tuple[list[RowEvidence], list[str]]:
    """Return each row's own evidence, and a note if some rows have none."""
    tracer = RowTracer(desk)
    traces = [tracer.trace(row) for row in rows]
    untraced = sum(not trace.places for trace in traces)
    if not untraced:
        return traces, []
    if len(rows) > 1:
        return traces, [_UNTRACED_NOTE.format(untraced=untraced, total=len(rows))]
    places = desk.evidence.latest()
    computed = RowEvidence(places, [place.contract_id for place in places])
    return [computed], [_COMPUTED_NOTE if places else _NO_SOURCE_NOTE]


def _marks(row: AnswerRow) -> str:
    numbers = [number + 1 for number in row.sources]
    if len(numbers) > 3 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"[{numbers[0]}-{numbers[-1]}]"
    return f"[{', '.join(map(str, numbers))}]" if numbers else ""


def _quote(source: Citation) -> list[str]:
    return [source.contract_id, source.between, textwrap.shorten(source.text[:600], 200, placeholder=" ...")]


def _plain_html(text: str) -> str:
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>'

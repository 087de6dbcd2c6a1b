"""Answers marked by a matcher, and the model that reads those which it doubts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.matching import MATCHERS, VERSIONS, Match, Reply, gold_columns, match, needs_embedding
from lexeval.matching.markers import Markers
from lexeval.matching.matchers import preload
from lexeval.models.base import Message, Request
from lexeval.prompts.jinja import shipped
from lexeval.prompts.truncate import cut
from lexeval.results.marks import READER, Marks
from lexeval.results.record import Record
from lexeval.results.rows import Output, Row
from lexeval.scoring.metrics import Tallies
from lexeval.tasks import Task

_UNCLEAR = "UNCLEAR"
_READ_TOKENS = 2000


class LabelScorer:
    """Answers are read as the labels that the model was offered, and scored as the labels that those now are."""

    def __init__(self, record: Record) -> None:
        self.name = "strict" if record.method == "trained" else record.matcher
        self.version, self._task, self._asked = VERSIONS[self.name], record.task.task(), record.asked
        self._offered = record.asked.task.task() if record.asked else self._task

    def doubts(self, row: Row, output: Output) -> bool:
        if output.labels is not None or output.outcome != "ok":
            return False
        reply = reply_of(row, output)
        return needs_embedding(self._offered, reply) or match(self._offered, [reply], embed=False)[0].doubtful

    def score(self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]) -> Marks:
        """By the paper's rule alone, a file's null answers are left out."""
        paper = self.name == "paper"
        sent = {i: output for i, output in enumerate(outputs) if output and not (paper and output.outcome == "null")}
        settled = {i: self._settled(rows[i], output, None if paper else verdicts[i]) for i, output in sent.items()}
        replies = [reply_of(rows[i], sent[i], paper) for i in sent if not settled[i]]
        read = iter(match(self._offered, replies, self.name))
        matches = [self._as_today(found or next(read)) for found in settled.values()]
        golds = [gold_columns(self._task, rows[i].gold, rows[i].choices, self.name) for i in sent]
        columns = self._task.columns
        tallies = Tallies.of_labels(golds, [found.labels for found in matches], len(columns), paper)
        return Marks(list(sent), matches, golds, tallies, columns)

    def _settled(self, row: Row, output: Output, verdict: Output | None) -> Match | None:
        if output.labels is not None:
            return Match(gold_columns(self._offered, output.labels, row.choices), "exact")
        if not verdict or verdict.outcome != "ok" or not self.doubts(row, output):
            return None
        if verdict.text.strip(" .*\n").upper() == _UNCLEAR:
            return Match((), "none", rule=READER)
        (found,) = match(self._offered, [Reply(verdict.text, row.choices, row.prompt)], embed=False)
        return None if found.doubtful or not found.labels else Match(found.labels, "rule", rule=READER)

    def _as_today(self, found: Match) -> Match:
        if not self._asked:
            return found
        columns = {self._asked.columns[column] for column in found.labels}
        return replace(found, labels=tuple(sorted(column for column in columns if column is not None)))


def reply_of(row: Row, output: Output, paper: bool = False) -> Reply:
    """What a matcher is given. A refusal has no text to read, and only the paper's matcher reads a fragment."""
    readable = output.outcome == "ok" or (paper and output.outcome == "cut")
    return Reply(output.text if readable else None, row.choices, output.prompt or row.prompt, row.document or "")


@dataclass(frozen=True, slots=True)
class Reader:
    """Has a model say which labels an answer gives. It sees neither the document nor the gold."""

    task: Task
    output_limit: int
    """The tokens of an answer that is not written yet."""

    async def plan(self, row: Row, output: Output | None, models: Roles) -> Sequence[Call]:
        unknown = 0 if output else min(self.output_limit, _READ_TOKENS)
        return [Call(self._request(row, output.text if output else "", models), READER, 0, unknown, READER)]

    async def solve(self, row: Row, output: Output, ask: Ask) -> Output:
        return Output.of(await ask(self._request(row, output.text, ask.models), role=READER))

    def _request(self, row: Row, answer: str, models: Roles) -> Request:
        tokenizer = models[READER].tokenizer
        answer = cut(answer, _READ_TOKENS, "middle", tokenizer) if tokenizer.count(answer) > _READ_TOKENS else answer
        offered = self.task.options(row.choices)
        shown = Markers([option.name for option in offered], row.prompt, counted=False).shown
        markers = {column: f"{marker.upper()}. " for marker, column in shown.items()}
        options = [
            markers.get(column, "") + option.name + (f": {option.description}" if option.description else "")
            for column, option in enumerate(offered)
        ]
        values = {"options": options, "multi": self.task.kind == "multi", "unclear": _UNCLEAR}
        return Request((Message("user", shipped("reader").render(answer=answer, **values)),), grows=True)


class Preloader:
    """Loads the matchers' embedding model behind the wait for the network, once an answer needs it."""

    def __init__(self, task: Task) -> None:
        self._task, self._seen, self._waiting = task, set[str](), list(MATCHERS)

    def __call__(self, row: Row, output: Output) -> None:
        if output.labels is None and self._waiting and output.text not in self._seen:
            self._seen.add(output.text)
            self._waiting = [name for name in self._waiting if not preload(self._task, reply_of(row, output), name)]

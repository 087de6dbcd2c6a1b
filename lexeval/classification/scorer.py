"""Score raw answers with a matcher, and optionally have a model read the answers that the matcher doubts."""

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
from lexeval.prompts.truncate import truncate
from lexeval.results.answers import CHANCES
from lexeval.results.marks import READER, Marks
from lexeval.results.record import Record
from lexeval.results.rows import Output, Row
from lexeval.scoring.metrics import Tallies
from lexeval.tasks import Task

_UNCLEAR = "UNCLEAR"
_READ_TOKENS = 2000


class LabelScorer:
    """Scores a run's answers.

    They are read as the labels that the model was offered, and then mapped to the current ones.
    """

    def __init__(self, record: Record) -> None:
        self.name = "strict" if record.method == "trained" else record.matcher
        self.version = VERSIONS[self.name]
        self._task = record.task.task()
        self._asked = record.asked
        self._offered = record.asked.task.task() if record.asked else self._task

    def doubts(self, row: Row, output: Output) -> bool:
        """Return whether the strict matcher cannot read this answer with certainty from its words."""
        if output.labels is not None or output.outcome != "ok":
            return False
        reply = reply_of(row, output)
        return needs_embedding(self._offered, reply) or match(self._offered, [reply], embed=False)[0].doubtful

    def score(self, rows: Sequence[Row], outputs: Sequence[Output | None], verdicts: Sequence[Output | None]) -> Marks:
        """Match each answer to labels, and tally them against the gold.

        `verdicts` are the reader model's replies, where there are any. The paper's matcher ignores them, and leaves out
        a file's null answers.
        """
        paper = self.name == "paper"
        settled: dict[int, Match | None] = {}
        replies = []
        for place, output in enumerate(outputs):
            if not output or (paper and output.outcome == "null"):
                continue
            settled[place] = self._settled(rows[place], output, None if paper else verdicts[place])
            if settled[place] is None:
                replies.append(reply_of(rows[place], output, paper))

        # The other answers are matched together, so that those which need embeddings share one batch.
        matched = iter(match(self._offered, replies, self.name))
        matches = [self._with_current_labels(known or next(matched)) for known in settled.values()]
        golds = [gold_columns(self._task, rows[place].gold, rows[place].choices, self.name) for place in settled]
        columns = self._task.columns
        tallies = Tallies.of_labels(golds, [each.labels for each in matches], len(columns), paper)
        return Marks(list(settled), matches, golds, tallies, columns)

    def _settled(self, row: Row, output: Output, verdict: Output | None) -> Match | None:
        """Return the labels of an answer that needs no matcher, because the model or the reader gave them directly."""
        if self.name == "paper" and CHANCES in output.details:
            return None  # That matcher finds labels inside the gold's names, so it must read a decision's names too.
        if output.labels is not None:
            return Match(gold_columns(self._offered, output.labels, row.choices), "exact")
        if not verdict or verdict.outcome != "ok" or not self.doubts(row, output):
            return None
        if verdict.text.strip(" .*\n").upper() == _UNCLEAR:
            return Match((), "none", rule=READER)
        (reading,) = match(self._offered, [Reply(verdict.text, row.choices, row.prompt)], embed=False)
        return None if reading.doubtful or not reading.labels else Match(reading.labels, "rule", rule=READER)

    def _with_current_labels(self, reading: Match) -> Match:
        if not self._asked:
            return reading
        columns = {self._asked.columns[column] for column in reading.labels}
        return replace(reading, labels=tuple(sorted(column for column in columns if column is not None)))


def reply_of(row: Row, output: Output, paper: bool = False) -> Reply:
    """What a matcher is given. A refusal has no text, and only the paper's matcher reads an incomplete reply."""
    readable = output.outcome == "ok" or (paper and output.outcome == "cut")
    return Reply(output.text if readable else None, row.choices, output.prompt or row.prompt, row.document or "")


@dataclass(frozen=True, slots=True)
class Reader:
    """Asks a model which labels an answer gives. That model sees neither the document nor the gold label."""

    task: Task
    output_limit: int
    """The most tokens that an answer may have. An estimate uses it for answers that do not exist yet."""

    async def plan(self, row: Row, output: Output | None, models: Roles) -> Sequence[Call]:
        unknown = 0 if output else min(self.output_limit, _READ_TOKENS)
        return [Call(self._request(row, output.text if output else "", models), READER, 0, unknown, READER)]

    async def solve(self, row: Row, output: Output, ask: Ask) -> Output:
        return Output.of(await ask(self._request(row, output.text, ask.models), role=READER))

    def _request(self, row: Row, answer: str, models: Roles) -> Request:
        tokenizer = models[READER].tokenizer
        if tokenizer.count(answer) > _READ_TOKENS:
            answer = truncate(answer, _READ_TOKENS, "middle", tokenizer)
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
    """Starts to load the embedding model as soon as an answer needs it, while other requests are still running."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._seen: set[str] = set()
        self._waiting = list(MATCHERS)

    def __call__(self, row: Row, output: Output) -> None:
        if output.labels is None and self._waiting and output.text not in self._seen:
            self._seen.add(output.text)
            self._waiting = [name for name in self._waiting if not preload(self._task, reply_of(row, output), name)]

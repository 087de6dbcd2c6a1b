"""The reviewed rows that `classify --corrections` is given. A random sample among them measures the model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lexeval.classification.run import ClassificationRun
from lexeval.labelling.corpus import Corpus
from lexeval.labelling.like import Like
from lexeval.results.evidence import Evidence
from lexeval.results.population import Population
from lexeval.results.record import Record
from lexeval.results.rows import Output, Row, text_key
from lexeval.tasks import Example
from lexeval.tasks.corrections import corrected
from lexeval.tasks.examples import each_file

_LEARNED = (
    "The model was trained, prompted or chosen with the sample's rows, so they cannot measure it. "
    "Draw another sample with `lexeval pick` and another --seed."
)


class Reviews:
    """The reviewers' labels and, as the answers arrive, the model's answers on the sample."""

    def __init__(self, like: Like, corpus: Corpus) -> None:
        self._like = like
        self._sheets = ", ".join(map(str, each_file(like.options.corrections)))
        self.note = ""
        """What the sheets' reader has to say of them."""
        self._reviewed: dict[str, Example] = {}
        if self._sheets:
            # A question's choices are not in the sheet, so its reviews are matched with the corpus's own rows.
            questions = [example for _, example in corpus.rows if example] if like.task.kind == "choice" else []
            examples, self.note = corrected(like.task, questions, like.options.corrections, corpus.rows.column)
            self._reviewed = {each.fingerprint: each for each in examples if each.gold or not questions}

        drawn = {key: each for key, each in self._reviewed.items() if each.provenance.corpus}
        of_this_corpus = {key: each for key, each in drawn.items() if _digest_of(each) == corpus.id.digest}
        self._sample = of_this_corpus or drawn
        self._answered: dict[str, tuple[Row, Output | None, Output | None]] = {}
        self._record: Record | None = None

    def gold(self, example: Example) -> Sequence[int] | None:
        """A reviewer's labels for this text, or None if nobody has reviewed it."""
        reviewed = self._reviewed.get(example.fingerprint) if self._reviewed else None
        return reviewed.gold if reviewed else None

    def collect(self, run: ClassificationRun) -> None:
        """Keep the answers that a part of the corpus has for rows of the sample."""
        self._record = run.record
        for place, row in enumerate(run.rows):
            example = self._sample.get(row.fingerprint)
            if example and row.fingerprint not in self._answered:
                labelled = replace(row, gold=example.gold, provenance=example.provenance)
                verdict = run.verdicts[0][place] if run.verdicts else None
                self._answered[row.fingerprint] = (labelled, run.outputs[0][place], verdict)

    def evidence(self, population: Population) -> Evidence | None:
        """What the sample shows, or None if the corpus has no row of a sample."""
        if not self._answered or self._record is None:
            return None
        earlier = self._like.run
        # A sample may happen to draw texts that were picked for training. The rest is a random sample of the others.
        picked = {*self._record.lineage.picked, *(earlier.record.lineage.picked if earlier else ())}
        unseen = [each for fingerprint, each in self._answered.items() if fingerprint not in picked]
        usable = [each for each in unseen if not self._is_boilerplate(each[0], population)]
        used = self._was_used()
        if used:  # only the rows that the run held out are still a test
            held_out = {row.fingerprint for row in earlier.rows} if earlier else set()
            usable = [each for each in usable if each[0].fingerprint in held_out]

        rows, outputs, verdicts = zip(*(usable or unseen or self._answered.values()), strict=True)
        data = self._record.data.updated(
            origin=earlier.record.data.origin if earlier and used else self._sheets,
            row_ids=[row.id for row in rows],
            split=earlier.record.data.split if earlier and used else None,
            unlabelled=False,
        )
        record = self._record.updated(data=data)
        folder = earlier.folder if earlier and used else None  # it shows whether a study chose the model on these rows
        run = ClassificationRun(record, rows, [list(outputs)], [list(verdicts)], folder)
        evidence = Evidence.of(run, current=False)
        if not unseen or (used and not usable):
            return replace(evidence, problem=_LEARNED)
        return evidence

    def _is_boilerplate(self, row: Row, population: Population) -> bool:
        """A text that is so common that any sample has it. It is reviewed, and says little about the other texts."""
        copies = population.copies[text_key(row)]
        return copies > 1 and copies * len(self._sample) >= population.copies.total()

    def _was_used(self) -> bool:
        """Whether rows of the sample had a part in making or choosing the model."""
        pool, earlier = self._like.pool, self._like.run
        if pool and any(each.provenance.corpus and each.fingerprint in self._sample for each in pool.examples):
            return True
        if self._record and not self._sample.keys().isdisjoint(self._record.lineage.learned):
            return True  # a baseline was trained for this very labelling
        if earlier is None:
            return False
        if not self._sample.keys().isdisjoint(earlier.record.lineage.learned):
            return True
        if not any(row.provenance.corpus and row.fingerprint in self._sample for row in earlier.rows):
            return False
        is_a_part = " part of " in earlier.record.data.origin
        return is_a_part or Evidence.of(earlier, current=False).rivals > 1


def _digest_of(example: Example) -> str:
    return example.provenance.corpus.digest if example.provenance.corpus else ""

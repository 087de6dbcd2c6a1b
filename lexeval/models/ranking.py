"""What an in-process model needs in order to rank answers instead of generating one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lexeval.models.decision import LabelDecision


@dataclass(frozen=True, slots=True)
class Candidate:
    """An answer, and the ways of writing it after a cue. With none it scores its bonus, as a threshold."""

    answer: str
    spellings: tuple[str, ...]
    bonus: float = 0.0
    alone: bool = False
    """Never given together with another answer, like None."""


@dataclass(frozen=True, slots=True)
class Cue:
    """The words that lead from the prompt to a spelling, and those that close it."""

    before: str = " "
    after: str = ""


@dataclass(frozen=True, slots=True)
class Ranking:
    """Candidates to rank by their likelihood after `instructions + demos + text`.

    A candidate scores its best spelling's calibrated log-likelihood, averaged over the cues, plus its bonus.
    The prompt comes in parts so that those which stay the same from one example to the next are read only once.
    """

    candidates: tuple[Candidate, ...]
    text: str
    instructions: str = ""
    demos: str = ""
    cues: tuple[Cue, ...] = (Cue(),)
    calibration: tuple[str, ...] = ()
    """Unlabelled stand-ins for `demos + text`."""
    weight: float = 1.0
    """How much of a spelling's mean log-likelihood over the stand-ins is taken off its own."""
    beam: int | None = None
    """Only candidates with one of this many best scores by first token are read to the end. None reads them all."""
    margin: float | None = None
    """Every candidate within this many nats of the best is an answer. None gives the best alone."""

    def decision(self, answer: str, chances: Mapping[str, float], count: int) -> LabelDecision | None:
        """A ranked reply as a decision on the first `count` candidates. None if it names something else."""
        names = [candidate.answer for candidate in self.candidates]
        answered = [answer] if answer in names else answer.split("\n")
        if not set(answered) <= set(names):
            return None
        positions = sorted(names.index(name) for name in answered)
        probabilities = [chances.get(name, 0.0) for name in names[:count]]
        return LabelDecision([position for position in positions if position < count], probabilities)

    def answer(self, scores: Sequence[float]) -> str:
        """The answers that these scores, one a candidate, stand for: best first, one a line."""
        ranked = sorted(zip(self.candidates, scores, strict=True), key=lambda pair: -pair[1])
        best, top = ranked[0]
        if self.margin is None or best.alone:
            return best.answer
        return "\n".join(each.answer for each, score in ranked if score >= top - self.margin and not each.alone)

"""Choose the exam's questions, and the worked examples shown with each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from random import Random

from lexeval.errors import InputError
from lexeval.options import listed
from lexeval.tax.exams.files import read_questions
from lexeval.tax.exams.generate import TYPES, exam_of, generate, stream
from lexeval.tax.exams.question import Question
from lexeval.tax.experiment.options import ExamOptions, Questions

_USUAL_SIZE = 100
_POOL = 60


class Exam:
    """The questions that the options select."""

    def __init__(self, options: ExamOptions) -> None:
        self._options = options
        self._pools: dict[str, list[Question]] = {}
        if options.questions is not None:
            self._given = [q for q in _load(options.questions) if options.exam in ("all", exam_of(q.type))]
            if not self._given:
                raise InputError(f"none of the questions belongs to the {options.exam} exam. Remove --exam.")
            self.questions = _sample(self._given, options)
        elif options.n == "all":
            raise InputError(
                "there is no limit to the generated questions, so -n all needs --questions. Give -n a number."
            )
        else:
            self._given, self.questions = [], generate(options.exam, options.n or _USUAL_SIZE, seed=options.seed)

    def shots(self, question: Question, count: int) -> list[Question]:
        """Examples of the question's type, none of them in the exam. Each question draws its own."""
        if not count:
            return []
        if question.type not in self._pools:
            self._pools[question.type] = self._pool(question.type)
        if len(pool := self._pools[question.type]) < count:
            raise InputError(
                f"--shots {count} needs examples of the type {question.type!r} that are not in the exam, and there "
                f"are {len(pool)}. Give some with --shots-from FILE, or leave some out of the exam with -n."
            )
        return Random(f"shots {self._options.seed} {question.question}").sample(pool, count)

    def order(self) -> list[int]:
        """A seeded order that takes the types in turn, so that a run which stops early is a fair sample."""
        questions, turns = self.questions, {}
        sizes, taken = Counter(question.type for question in questions), Counter[str]()
        for i in Random(f"order {self._options.seed}").sample(range(len(questions)), len(questions)):
            taken[kind := questions[i].type] += 1
            turns[i] = (taken[kind] - 0.5) / sizes[kind]
        return sorted(turns, key=turns.__getitem__)

    @cached_property
    def _spare(self) -> list[Question]:
        return self._given if self._options.shots_from is None else _load(self._options.shots_from)

    def _pool(self, kind: str) -> list[Question]:
        asked = {_facts(question) for question in self.questions}
        if kind in TYPES and self._options.shots_from is None:
            fresh = stream(kind, f"shots {self._options.seed}")
            return list(islice((question for question in fresh if _facts(question) not in asked), _POOL))
        spare = [question for question in self._spare if _facts(question) not in asked]
        kinds = [{question.type for question in each} for each in (spare, self.questions)]
        # A file with no types has its own name for a type, so two such files must match whatever they are called.
        untyped = all(len(each) == 1 and not each & TYPES.keys() for each in kinds)
        return [question for question in spare if untyped or question.type == kind]


def _facts(question: Question) -> str:
    return " ".join(question.question.casefold().split())


def _load(source: Questions) -> list[Question]:
    questions: list[Question] = []
    for item in listed(source):
        if isinstance(item, Question):
            questions.append(item)
        else:
            questions += read_questions(item)
    if not questions:
        raise InputError("the list of questions is empty. Give at least one question or file.")
    return questions


def _sample(questions: Sequence[Question], options: ExamOptions) -> list[Question]:
    """At most `n` of each type, in the files' order. A smaller `n` gives some of a larger one's."""
    if not isinstance(options.n, int):
        return list(questions)
    places = defaultdict(list)
    for i, question in enumerate(questions):
        places[question.type].append(i)
    for kind, own in places.items():
        Random(f"sample {options.seed} {kind}").shuffle(own)
    return [questions[i] for i in sorted(i for own in places.values() for i in own[: options.n])]

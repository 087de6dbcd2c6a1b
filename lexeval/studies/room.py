"""Check that every arm's prompts fit its context, before the slow work of building them all.

Only the few rows with the longest prompts are tried. They are chosen by their length in characters, so the values that
are suggested have some room to spare.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from lexeval.classification.options import EvalOptions
from lexeval.classification.prompting import fixed_demonstrations, items
from lexeval.classification.selection import Selection
from lexeval.errors import InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.prompts import demos as demonstrations
from lexeval.prompts.truncate import LEAST_BESIDE_DEMOS, NoRoomError
from lexeval.tasks import Example

_ROWS_TRIED = 12
_SPARE = 1.05
_CHARACTERS_PER_TOKEN = 5
_SHORTEST_DEMO = 20


@dataclass(frozen=True, slots=True)
class Prompted:
    """One model of one arm, on one task."""

    arm: str
    model: ModelAdapter
    options: EvalOptions
    selection: Selection


def check_room(prompted: Iterable[Prompted]) -> None:
    """Raise one error that names every arm and task whose prompts cannot be built, each with its fix."""
    places: dict[str, dict[str, list[str]]] = {}  # for each problem, the tasks on which each arm has it
    known: dict[object, str] = {}
    for each in prompted:
        model = each.model
        if not model.reads_prompts:
            continue
        kind = (id(each.options), id(each.selection), model.tokenizer.name, model.ranks, model.context_limit)
        if kind not in known:
            known[kind] = _problem(each)
        if known[kind]:
            places.setdefault(known[kind], {}).setdefault(each.arm, []).append(each.selection.task.name)

    problems = []
    for problem, tasks_by_arm in places.items():
        arms_by_tasks: dict[str, list[str]] = {}
        for arm, tasks in tasks_by_arm.items():
            arms_by_tasks.setdefault(", ".join(dict.fromkeys(tasks)), []).append(f"'{arm}'")
        for task_names, arms in arms_by_tasks.items():
            noun = "arm" if len(arms) == 1 else "arms"
            problems.append(f"in the {noun} {', '.join(arms)} on {task_names}: {problem}")
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        raise InputError("\n- ".join(["some arms cannot run, so nothing was sent.", *problems]))


def _problem(prompted: Prompted) -> str:
    """Return why an arm cannot run on a task and what to change, or an empty string if it can run."""
    try:
        _build_longest(prompted, prompted.options)
    except NoRoomError as error:
        return _advice(prompted, error)
    except InputError as error:
        return str(error)
    return ""


def _advice(prompted: Prompted, error: NoRoomError) -> str:
    options, limit = prompted.options, prompted.model.context_limit
    context = min(size for size in (options.context, limit) if isinstance(size, int))
    system_tokens = context - options.window(prompted.model)
    needed = math.ceil((error.needed + system_tokens) * _SPARE / 100) * 100

    fixes = []
    if limit is None or needed <= limit:
        fixes.append(f"--context {needed}")
    demo_tokens = _demo_tokens_that_fit(prompted) if options.shots else None
    if demo_tokens:
        fixes.append(f"--demo-tokens {demo_tokens}")
    cause = f"a prompt and its answer need about {needed:,} tokens, and the context has {context:,}."
    if fixes:
        return f"{cause} Use {' or '.join(fixes)}."
    return f"{cause} Use {'fewer --shots' if options.shots else 'a shorter --template'}, or a model that takes more."


def _demo_tokens_that_fit(prompted: Prompted) -> int | None:
    options = prompted.options
    tokens = (options.window(prompted.model) - options.output_limit - LEAST_BESIDE_DEMOS) // options.shots
    while (tokens := int(tokens * 0.8)) >= _SHORTEST_DEMO:
        try:
            _build_longest(prompted, options.updated(demo_tokens=tokens))
        except NoRoomError:
            continue
        return int(tokens / _SPARE) // 10 * 10
    return None


def _build_longest(prompted: Prompted, options: EvalOptions) -> None:
    """Build the prompts of the rows that need the most room."""
    selection = prompted.selection
    demos: Sequence[Sequence[Example]] = [()] * len(selection.examples)
    if selection.pool and options.shots and options.shared_prefix:
        # These are chosen in view of all the rows, so they must be fixed before most rows are left out.
        fixed = fixed_demonstrations(selection, options.shots, options.seed)
        selection = replace(selection, pool=replace(selection.pool, examples=fixed))
    elif selection.pool and options.shots:
        demos = demonstrations.choose(selection.examples, selection.pool, options.shots, options.demos, options.seed)

    def length(row: tuple[Example, Sequence[Example]]) -> int:
        example, shown = row
        return _length(example, LEAST_BESIDE_DEMOS) + sum(_length(demo, options.demo_tokens) for demo in shown)

    longest = heapq.nlargest(_ROWS_TRIED, zip(selection.examples, demos, strict=True), key=length)
    items(replace(selection, examples=[example for example, _ in longest]), prompted.model, options, options.seed)


def _length(example: Example, tokens: int | None) -> int:
    """Return about how many characters an example takes in a prompt, if its text is truncated to so many tokens."""
    text = len(example.text)
    if tokens:
        text = min(text, tokens * _CHARACTERS_PER_TOKEN)
    return text + sum(map(len, (*example.choices, *example.parts)))

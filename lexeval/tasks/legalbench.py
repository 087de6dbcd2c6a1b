"""LegalBench's classification tasks (Guha et al., 2023), from the hub or from a checkout."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from lexeval._support.files import write_text
from lexeval._support.home import home
from lexeval.errors import DataError, InputError, unknown
from lexeval.tasks import hub
from lexeval.tasks.cells import LabelIndex, as_text, own_text
from lexeval.tasks.examples import Data, Example, Label, Scheme, Split
from lexeval.tasks.label_set import check_label_set, spellings
from lexeval.tasks.tables import Sheet, read_table, read_text
from lexeval.tasks.task import ZERO_SHOT, Task

REPO = "nguha/legalbench"
REVISION = "daec8237410aa23e3faf4bc41ad8b3a7e1696826"
COMMIT = "ce482446b8ea"
PROMPT_URL = f"https://raw.githubusercontent.com/HazyResearch/legalbench/{COMMIT}/tasks/{{name}}/base_prompt.txt"
"""The hub has the rows but not the prompts."""

_GENERATION = re.compile(
    r"citation_prediction_open|definition_extraction|rule_qa|sara_numeric|successor_liability|ssla_\w+"
)
_SLOT = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")
_OPTION = re.compile(r"^Option ([A-Z]):(.*)", re.MULTILINE)
_OPTION_IN_BRACKETS = re.compile(r"(?:\[|; )([A-Z]): ([^;\]\n]+)")
_ANSWERS = 'Answer with one of: {{ options | join(", ") }}.'


@dataclass(frozen=True, slots=True)
class LegalBench:
    """The splits of one task, already read: they are small, and the labels are found from all of them."""

    splits: Mapping[str, Split]
    where: str

    def load(self, task: Scheme, split: str, data: Data) -> Split:
        if split not in self.splits:
            raise DataError(
                f"{self.where} has no {split} split, only {' and '.join(self.splits)}. Choose one with --split, or "
                "drop --data: a checkout lacks the test splits, which are on the hub."
            )
        return self.splits[split]


@cache
def categories() -> dict[str, str]:
    """Each task's kind of legal reasoning, as LegalBench's repository lists them."""
    listed = (Path(__file__).parent / "labels" / "legalbench.tsv").read_text(encoding="utf-8")
    return dict(line.split("\t") for line in listed.splitlines()[1:])


def checkout(data: Data) -> dict[str, Path] | None:
    """The folder of each task in a checkout; None where the tasks come from the hub."""
    if data is None:
        return None
    root = Path(data).expanduser()
    if not root.is_dir():
        raise DataError(
            f"there is no folder {root}. For LegalBench, --data must be a checkout, with one folder for each task."
        )
    prompts = (file for pattern in ("", "*/", "tasks/*/") for file in root.glob(pattern + "base_prompt.txt"))
    return {file.parent.resolve().name.lower(): file.parent for file in prompts}


def is_generation(name: str) -> bool:
    """Whether a task's answers are free text."""
    return bool(_GENERATION.fullmatch(name))


def legalbench(name: str, folders: Mapping[str, Path] | None) -> Task:
    """The task of this name, from a checkout's folders or else from the hub."""
    if is_generation(name):
        raise InputError(
            f"legalbench:{name} is a generation task, with answers in free text. Choose a classification task, "
            "such as legalbench:hearsay."
        )
    if not re.fullmatch(r"[\w(),-]+", name):
        raise InputError(f"{name!r} is not the name of a LegalBench task. Write it like legalbench:hearsay.")
    prompt, tables, where = _from_hub(name) if folders is None else _from_checkout(name, folders)
    slots = list(dict.fromkeys(_SLOT.findall(prompt)))
    if not slots:
        raise DataError(f"the base prompt of {where} has no {{{{column}}}} slot. Put one where the text belongs.")
    if not tables:
        raise DataError(f"{where} has no rows in a test.tsv or train.tsv. Add them, or drop --data to use the hub.")
    document = max(slots, key=lambda slot: sum(map(len, _cells(tables.values(), slot))))  # only this slot is truncated
    labels = _labels(prompt, _cells(tables.values(), "answer"))
    check_label_set(labels, where, least=2)
    others = [slot for slot in slots if slot != document]
    source = LegalBench({split: _split(table, labels, document, others) for split, table in tables.items()}, where)
    task = Task(f"legalbench:{name}", f"LegalBench {name}", "single", labels, source, _jinja(prompt, document), True)
    return replace(task, category=categories().get(name, ""), templates={ZERO_SHOT: _zero_shot(prompt, document)})


def _labels(prompt: str, answers: list[str]) -> tuple[Label, ...]:
    """Return the labels. A letter is described by its option's text. MAUD offers letters that are never the answer."""
    offered = dict(_OPTION.findall(prompt))
    texts = offered or dict(_OPTION_IN_BRACKETS.findall(prompt.partition("\n")[0]))
    labels = spellings(" ".join(name.split()) for name in [*answers, *offered] if name.strip())
    return tuple(Label(label.name, texts.get(label.name, "").strip()) for label in labels)


def _cells(tables: Iterable[Sheet], name: str) -> list[str]:
    columns = [(table, table.column(name)) for table in tables]
    return [as_text(row.cells.get(column)) for table, column in columns for row in table.rows]


def _split(table: Sheet, labels: tuple[Label, ...], document: str, others: list[str]) -> Split:
    index, text, answer = LabelIndex(labels), table.column(document), table.column("answer")
    columns = {slot: table.column(slot) for slot in others}
    examples = []
    for position, row in enumerate(table.rows):
        gold = index.find(as_text(row.cells.get(answer)), table, row, "Fill in the answer.")
        fields = {slot: as_text(row.cells.get(column)) for slot, column in columns.items()}
        examples.append(Example(position, own_text(table, row, text), (gold,), (), fields, parts=(*fields.values(),)))
    return Split.of(examples, table.origin)


def without_demonstrations(prompt: str) -> tuple[str, str] | None:
    """A prompt's instructions and its question, or None if it has no demonstrations between them.

    Each demonstration starts as the question does, with words such as `Clause:`.
    """
    before, _, lead = prompt[: prompt.find("{{")].rpartition("\n")
    first = f"\n{before}".find(f"\n{lead.strip()}") if lead.strip() else -1
    return None if first < 0 else (prompt[:first].rstrip(), prompt[len(before) + 1 :])


def _zero_shot(prompt: str, document: str) -> str:
    """Return the zero-shot template. A list of the answers replaces the demonstrations, which alone showed them."""
    if (parts := without_demonstrations(prompt)) is None:
        return _jinja(prompt, document)
    instructions, question = (_jinja(part, document) for part in parts)
    return f"{instructions}\n{_ANSWERS}\n\n{question}".lstrip()


def _jinja(prompt: str, document: str) -> str:
    """A base prompt as a template in which nothing but the slots is syntax."""
    parts = _SLOT.split(prompt.rstrip("\n"))
    parts[::2] = [part.replace("{", '{{ "{" }}') for part in parts[::2]]
    parts[1::2] = [
        "{{ text }}" if slot == document else f"{{{{ fields[{json.dumps(slot)}] }}}}" for slot in parts[1::2]
    ]
    return "".join(parts)


def _from_checkout(name: str, folders: Mapping[str, Path]) -> tuple[str, dict[str, Sheet], str]:
    if name not in folders:
        hint = f"--data has {len(folders)} task folders with a base_prompt.txt. Check the name, and --data."
        raise DataError(unknown("LegalBench task", name, folders, hint=hint))
    return *_read(folders[name] / "base_prompt.txt", sorted(folders[name].glob("*.tsv"))), str(folders[name])


def _from_hub(name: str) -> tuple[str, dict[str, Sheet], str]:
    groups = ", ".join(["all", *dict.fromkeys(categories().values())])
    missing = unknown("LegalBench task", name, categories(), hint=f"See the list at {REPO}, or name a group: {groups}.")
    files = [hub.download(REPO, f"data/{name}/test.tsv", REVISION, missing)]
    with suppress(DataError):  # scalr has no training rows
        files.append(hub.download(REPO, f"data/{name}/train.tsv", REVISION, missing))
    saved = home() / "legalbench" / COMMIT / f"{name}.txt"
    if not saved.exists():
        write_text(saved, hub.fetch_text(PROMPT_URL.format(name=name), f"the prompt of legalbench:{name}"))
    prompt, tables = _read(saved, files)
    return prompt, {split: replace(table, origin=f"{REPO}:{name}/{split}") for split, table in tables.items()}, name


def _read(base_prompt: Path, files: list[Path]) -> tuple[str, dict[str, Sheet]]:
    prompt = read_text(base_prompt)
    if not _SLOT.search(prompt):  # a prompt may write its slots in single braces
        prompt = re.sub(r"\{\w+\}", r"{\g<0>}", prompt)
    header = ("answer", *_SLOT.findall(prompt))
    return prompt, {file.stem.lower(): read_table(file, header) for file in files if b"\n" in file.read_bytes().strip()}

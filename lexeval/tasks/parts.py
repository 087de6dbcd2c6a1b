"""Divide one labelled file into a train, a validation and a test part.

The division is stratified by label, but a text must stay in its part when labels are corrected or rows are added. So
only new texts are assigned, and each text's part is remembered, under its digest, in lexeval's cache folder.
"""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lexeval._support.files import private_folder, write_text
from lexeval._support.home import home
from lexeval.errors import DataError
from lexeval.tasks.examples import Example
from lexeval.tasks.tables import fold

SHARES = {"test": 0.4, "validation": 0.4, "train": 0.2}
_SPELLINGS = {"val": "validation", "valid": "validation", "dev": "validation", "training": "train"}


def origin_of(part: str, file: str) -> str:
    """How a run names rows that are one part of a file."""
    return f"the {part} part of {file}"


def is_test_part(origin: str) -> bool:
    """Whether rows of this origin are only the test part of a file. A whole file is recorded as the test split too."""
    return origin.startswith(origin_of("test", ""))


def divide(examples: Sequence[Example], seed: int) -> dict[str, list[Example]]:
    """Return the rows of each part, in the file's order. A `split` column in the file decides, if there is one."""
    parts: dict[str, list[Example]] = {name: [] for name in SHARES}
    for example, name in zip(examples, _parts_in_file(examples) or _remembered_parts(examples, seed), strict=True):
        parts[name].append(example)
    return parts


def key(example: Example, seed: int) -> str:
    """Return a digest that gives a text its place in the seed's random order. Copies of a text share it."""
    return hashlib.sha256(f"{seed} {example.identity}".encode(errors="replace")).hexdigest()[:16]


def _parts_in_file(examples: Sequence[Example]) -> list[str] | None:
    """The parts that the file's own `split` column names."""
    names = []
    for example in examples:
        cell = next((fold(cell) for name, cell in example.fields.items() if fold(name) == "split"), "")
        names.append(_SPELLINGS.get(cell, cell))
    if not SHARES.keys() & names:
        return None
    first: dict[str, str] = {}
    for place, example in enumerate(examples):
        if not names[place] and example.provenance.kind == "random":  # a sample from `pick` has no such column
            names[place] = "test"
        name = names[place]
        if name not in SHARES:
            raise DataError(f"{example.text[:60]!r} has {name!r} as its split. Write train, validation or test.")
        if (other := first.setdefault(example.identity, name)) != name:
            raise DataError(f"{example.text[:60]!r} is in both the {other} and the {name} split. Keep it in one.")
    return names


def _remembered_parts(examples: Sequence[Example], seed: int) -> list[str]:
    """Return each example's part. Assign a part to each new text, and save it for later runs."""
    keys = [key(example, seed) for example in examples]
    golds: dict[str, set[int]] = defaultdict(set)
    for each, example in zip(keys, examples, strict=True):
        golds[each].update(example.gold)
    counts = Counter(label for gold in golds.values() for label in gold)
    strata = defaultdict(list)
    for each in sorted(golds):  # a text with several labels goes with its rarest
        strata[min(golds[each], key=lambda label: (counts[label], label), default=-1)].append(each)
    folder = home() / "splits-1" / str(seed)
    known: dict[str, str] = {}
    for file in sorted(folder.glob("*.txt")):
        lines = (line.partition(" ") for line in file.read_text(encoding="ascii", errors="replace").splitlines())
        known |= {each: name for each, _, name in lines if each in golds and name in SHARES}
    if new := _assign_new_texts(sorted(strata.values()), known):
        text = "".join(f"{each} {name}\n" for each, name in new.items())
        private_folder(home())
        write_text(folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.txt", text)
    known |= new
    return [known[each] for each in keys]


def _assign_new_texts(strata: Iterable[Sequence[str]], known: Mapping[str, str]) -> dict[str, str]:
    """Assign parts to the new texts, to bring each stratum, and then the whole file, close to `SHARES`."""
    assigned: dict[str, str] = {}
    in_file = Counter(known.values())
    for stratum in strata:
        in_stratum = Counter(known[text] for text in stratum if text in known)
        new_texts = [text for text in stratum if text not in known]
        names = []
        for _ in new_texts:
            shortfall = {part: share * len(stratum) - in_stratum[part] for part, share in SHARES.items()}
            too_small = [part for part in SHARES if shortfall[part] > 0]
            empty = [part for part in too_small if not in_stratum[part]] if len(stratum) >= len(SHARES) else []
            candidates = empty or [part for part in too_small if shortfall[part] >= 1] or too_small
            name = min(candidates, key=lambda part: in_file[part] / SHARES[part])
            names.append(name)
            in_stratum[name] += 1
            in_file[name] += 1
        # Each part gets consecutive texts, so that if the cache is lost, an edit moves only a few texts between parts.
        assigned |= zip(new_texts, sorted(names), strict=True)
    return assigned

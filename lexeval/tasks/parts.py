"""Divide one labelled file into demonstrations, rows to tune on and held-out rows.

No rule can be both stratified and blind to labels and added rows. So new texts are dealt out label by label, and
each text's part is remembered, by its digest, in lexeval's cache folder.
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


def divide(examples: Sequence[Example], seed: int) -> dict[str, list[Example]]:
    """The rows of each part, in the file's order."""
    parts: dict[str, list[Example]] = {name: [] for name in SHARES}
    for example, name in zip(examples, _written(examples) or _dealt(examples, seed), strict=True):
        parts[name].append(example)
    return parts


def key(example: Example, seed: int) -> str:
    """A text's place in the seed's order. Copies share it."""
    return hashlib.sha256(f"{seed} {example.identity}".encode(errors="replace")).hexdigest()[:16]


def _written(examples: Sequence[Example]) -> list[str] | None:
    """The parts that the file's own `split` column names."""
    cells = [next((fold(cell) for name, cell in e.fields.items() if fold(name) == "split"), "") for e in examples]
    names = [_SPELLINGS.get(cell, cell) for cell in cells]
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


def _dealt(examples: Sequence[Example], seed: int) -> list[str]:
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
    if new := _deal(sorted(strata.values()), known):
        text = "".join(f"{each} {name}\n" for each, name in new.items())
        private_folder(home())
        write_text(folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.txt", text)
    known |= new
    return [known[each] for each in keys]


def _deal(strata: Iterable[Sequence[str]], known: Mapping[str, str]) -> dict[str, str]:
    """Parts for the new texts, which bring each stratum, and then the whole, as near to the shares as can be."""
    new: dict[str, str] = {}
    whole = Counter(known.values())
    for stratum in strata:
        have = Counter(known[each] for each in stratum if each in known)
        fresh, names = [each for each in stratum if each not in known], []
        for _ in fresh:
            short = {part: share * len(stratum) - have[part] for part, share in SHARES.items()}
            wanting = [part for part in SHARES if short[part] > 0]
            empty = [part for part in wanting if not have[part]] if len(stratum) >= len(SHARES) else []
            choices = empty or [part for part in wanting if short[part] >= 1] or wanting
            names.append(name := min(choices, key=lambda part: whole[part] / SHARES[part]))
            have[name] += 1
            whole[name] += 1
        # In runs, so that without the memory an edit moves only the few texts at their ends.
        new |= zip(fresh, sorted(names), strict=True)
    return new

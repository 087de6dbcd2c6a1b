"""What a run leaves behind, so that `classify --like` can ask in the same way.

A run's folder may come from someone else. So a server, a key's variable and a price are never taken from it: they are
remembered in the cache folder of the user who gave them.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from lexeval._support.files import private_folder, read_journal, write_text
from lexeval._support.home import home
from lexeval.classification.learning import LEARNER
from lexeval.classification.options import RowOptions
from lexeval.classification.selection import Selection, digest
from lexeval.engine.experiment import PricedModel
from lexeval.errors import DataError, InputError
from lexeval.models.prices import Price
from lexeval.results.gold import gold_record
from lexeval.results.record import Lineage
from lexeval.tasks import Example, Task
from lexeval.tasks.examples import each_file
from lexeval.tasks.layout import FileOptions
from lexeval.tasks.own import UserData

POOL = "demonstrations.jsonl"
REACH = ("base_url", "api_key_env", "api_version", "param", "price")


def lineage_of(
    task: Task, options: RowOptions, learned: Iterable[Example], models: Mapping[str, PricedModel] | None = None
) -> Lineage:
    """The record of how a run was asked. The model was trained on the `learned` rows, or may be shown them."""
    train_data = [_absolute(path) for path in each_file(options.train_data)]
    named_models = {role: (priced.named, _code(priced)) for role, priced in (models or {}).items() if role != LEARNER}
    text_column = task.source.layout.text_column if isinstance(task.source, UserData) else None
    fingerprints = set()
    picked = set()
    for example in learned:
        if example.provenance.corpus:
            fingerprints.add(example.fingerprint)
        elif example.provenance.kind == "training":
            picked.add(example.fingerprint)
    return Lineage(
        models=named_models,
        priced=[role for role, each in (models or {}).items() if each.price.origin.startswith("given")],
        text_column=text_column,
        template=task.template,
        data=_absolute(options.data) if options.data else None,
        train_data=train_data if len(train_data) > 1 else next(iter(train_data), None),
        gold=gold_record(task, options.task, options.to(FileOptions), options.data),
        learned=sorted(fingerprints),
        picked=sorted(picked),
    )


def _absolute(path: str | PathLike[str]) -> str:
    return "sample" if path == "sample" else str(Path(path).expanduser().resolve())


def pool_file(selection: Selection) -> dict[str, str]:
    """A user's file changes, so the rows that it lent are kept. A built-in task's can be read again."""
    if not (selection.pool and isinstance(selection.task.source, UserData)):
        return {}
    lines = ({"text": each.text, "gold": each.gold, "choices": each.choices} for each in selection.pool.examples)
    return {POOL: "".join(json.dumps(line) + "\n" for line in lines)}


def read_pool(folder: Path) -> list[Example]:
    """The rows that `pool_file` kept, if any."""
    try:
        lines = enumerate(read_journal(folder / POOL))
        return [Example(i, str(row["text"]), tuple(row["gold"]), tuple(row["choices"])) for i, row in lines]
    except (KeyError, TypeError):
        raise DataError(f"{folder / POOL} is damaged. Delete it, and run the same `eval` again for free.") from None


def remember(models: Mapping[str, PricedModel]) -> None:
    """Keep how each model was reached. An address that may hold a secret is not kept."""
    for each in models.values():
        if not each.named:
            continue
        access = vars(each.access)
        reach = {name: access[name] for name in REACH if access[name] is not None}
        if set("?@") & set(reach.get("base_url", "")):
            del reach["base_url"]
        with suppress(InputError):
            if reach or _file(_code(each)).exists():
                private_folder(home())
                write_text(_file(_code(each)), json.dumps(reach, default=asdict))


def recall(code: str) -> dict[str, Any]:
    """The options with which this user last reached a model."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        kept = json.loads(_file(code).read_bytes())
        kept |= {"price": Price(**kept["price"])} if isinstance(kept.get("price"), dict) else {}
        return {name: kept[name] for name in REACH if name in kept}
    return {}


def _code(model: PricedModel) -> str:
    return digest([json.dumps(model.settings(), sort_keys=True)])


def _file(code: str) -> Path:
    return home() / "servers-1" / f"{digest([code])}.json"

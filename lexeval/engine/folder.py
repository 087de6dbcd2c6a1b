"""A run folder: where it goes, and when it may be resumed. Nothing in it but lexeval's own files is ever touched."""

from __future__ import annotations

import hashlib
import json
import platform
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from lexeval import suites
from lexeval._support.files import private_folder, read_journal, write_text
from lexeval._support.local_paths import is_same_setting
from lexeval.errors import InputError
from lexeval.models.ledger import FILE as LEDGER
from lexeval.models.ledger import Ledger
from lexeval.models.session import lock_folder
from lexeval.options import flag_name
from lexeval.results.record import FORMAT, RECORD, GroupRecord, Head, Record, read_record
from lexeval.results.rows import ANSWERS, EXAMPLES, VERDICTS, Outputs, write_rows
from lexeval.results.run import Run
from lexeval.training.job import CHECKPOINT, STATUS, WEIGHTS

H = TypeVar("H", bound=Head)
R = TypeVar("R", bound=Run)
_PACKAGES = (
    "lexeval",
    "openai",
    "pydantic-ai-slim",
    "tiktoken",
    "genai-prices",
    "transformers",
    "onnxruntime",
    "torch",
)


def place(
    out: str | PathLike[str] | None, stem: str, settings: Any, *, fresh: bool = False, known: bool = True
) -> Path:
    """Choose the folder for a run.

    Args:
        out: The folder that the user named. If it is None, one under `runs/` is named from the next two arguments.
        stem: The readable start of that name.
        settings: What the rest of that name is a digest of.
        fresh: Whether the answers must be new, as with `--no-cache`. Such a run resumes only an unfinished run of the
            same kind. Otherwise it takes the next free number, or moves the earlier run in `out` aside.
        known: Whether the settings identify the model. They do not for a function, whose run resumes only in `out`.
    """
    if out is not None:
        folder = Path(out).expanduser()
        if fresh and _used(folder):
            _move_aside(folder)
        return folder
    name = re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:80]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    number = 1
    while True:
        folder = _numbered(Path("runs") / f"{name}-{digest}", number)
        is_taken = (fresh and _used(folder)) or (not known and folder.exists())
        if not is_taken:
            return folder
        number += 1


def resumable(out: str | PathLike[str] | None, stem: str, settings: Any, *, fresh: bool, known: bool) -> Path | None:
    """The folder whose work a run would go on with, if there is one. Unlike `place`, it moves nothing."""
    folder = place(None, stem, settings, fresh=fresh, known=known) if out is None else Path(out).expanduser()
    if not (folder / RECORD).exists() or (fresh and _used(folder)):
        return None
    return folder


def earlier(folder: Path) -> Record | GroupRecord | None:
    """The record that is in the folder already, if there is one."""
    refuse_foreign_files(folder)
    return read_record(folder) if (folder / RECORD).exists() else None


def refuse_foreign_files(folder: Path) -> None:
    """Refuse a folder that is not a run's, but has a user's file with the name of one of a run's."""
    if (folder / RECORD).exists() or (folder / LEDGER).exists():
        return
    for name in (EXAMPLES, ANSWERS, VERDICTS):
        if (folder / name).exists():
            raise InputError(
                f"{folder} is not a run folder, and its {name} would be overwritten. Choose another --out."
            )


def settings_in(out: str | PathLike[str]) -> list[dict[str, Any]]:
    """The settings of the run in a folder, or of each run of a group."""
    top = Path(out).expanduser()
    if not (top / RECORD).exists():
        return []
    record = read_record(top)
    if isinstance(record, GroupRecord):
        return [settings for name in record.runs for settings in settings_in(top / name)]
    return [record.settings]


def resumed(folder: Path, old: Head | None, record: H, ledger: Ledger) -> H:
    """Merge a new record with the `old` one in its folder. Work that was begun with other settings is refused."""
    record = record.updated(versions=versions())
    if old is None:
        return record
    begun = (folder / ANSWERS).exists() or (folder / CHECKPOINT).exists()
    old_layout = suites.format_1(old.suite)
    if old_layout and old_layout.answers:
        begun |= (folder / old_layout.file).exists()
    begun |= bool(ledger.replies or ledger.open or ledger.spend.usd)
    if old.suite == record.suite and isinstance(old, Record) and not begun:
        # Nothing was answered or spent, so a misspelt model can still be corrected.
        if old.settings.get("learn") and old.settings != record.model_dump(mode="json")["settings"]:
            for inner in _folders_of_weights(folder):
                (inner / STATUS).unlink()  # The weights were fitted to the answers that the old settings gave.
        return record
    _refuse_changes(folder, old, record)
    before, after = (each.model_dump(mode="json", include={"price", "batch", "versions"}) for each in (old, record))
    changed = {name: value for name, value in before.items() if value != after[name]}
    return record.updated(created=old.created, earlier=[*old.earlier, changed] if changed else old.earlier)


def carry_over(folder: Path, old: Record) -> None:
    """Bring the answers that an earlier release stored into today's form."""
    if old.method == "trained" and (folder / ANSWERS).exists() and (folder / EXAMPLES).exists():
        # A trained baseline marked truncated documents only in the rows, which are about to be written again.
        truncated = {row["id"] for row in read_journal(folder / EXAMPLES) if row.get("truncated")}
        if truncated:
            answers = [line | {"truncated": line["id"] in truncated} for line in read_journal(folder / ANSWERS)]
            write_text(folder / ANSWERS, (json.dumps(line) + "\n" for line in answers))
    old_layout = suites.format_1(old.suite) if old.format == 1 else None
    if old_layout and old_layout.answers:
        write_text(folder / ANSWERS, (json.dumps(line) + "\n" for line in old_layout.answers(folder)))


def check_files(
    folder: Path,
    old: Head | None,
    files: Mapping[str, str],
    inputs: Sequence[str | PathLike[str]],
    products: Iterable[str],
) -> dict[str, str]:
    """Refuse to replace a user's file with one of a run's extra files, and return the digests of those by name.

    Args:
        folder: The run's folder.
        old: The record that is in the folder already.
        files: The text of each file that is written at the start, by name.
        inputs: The user's input files, which are never replaced.
        products: The names of the files that are written at the end.
    """
    digests = {name: _digest(text.encode(errors="replace")) for name, text in files.items()}
    for name in (*files, *products):
        path = folder / name
        if not path.exists():
            continue
        existing = _digest(path.read_bytes())
        is_ours = isinstance(old, Record) and (old.format == 1 or old.files.get(name) == existing)
        if existing != digests.get(name) and (not is_ours or any(map(path.samefile, inputs))):
            raise InputError(f"{path} would be overwritten, and is not this run's own. Move it, or change --out.")
        digests.setdefault(name, existing)
    return digests


def update(folder: Path, record: Head, products: Mapping[str, str] | None = None) -> None:
    """Write a record, and the files that are made from the outputs. If the disk is full, the old ones are kept."""
    with suppress(InputError):
        for name, text in (products or {}).items():
            write_text(folder / name, text)
            record = record.updated(
                files={**getattr(record, "files", {}), name: _digest(text.encode(errors="replace"))}
            )
        record.write(folder)


def save(run: R, folder: Path) -> R:
    """Write a run that cost nothing to a folder, unless another run is there."""
    old = earlier(folder)
    if old and (
        old.settings != json.loads(json.dumps(run.record.settings)) or run.record.method in ("generated", "ranked")
    ):
        raise InputError(f"{folder} holds another run. Choose another --out.")
    private_folder(folder)
    write_rows(folder, run.rows)
    write_text(folder / ANSWERS, _lines(run, run.outputs))
    if run.record.judge:
        write_text(folder / VERDICTS, _lines(run, run.verdicts, judge=run.record.judge.name))
    record = run.record.updated(format=FORMAT, complete=run.complete, versions=versions())
    record.write(folder)
    return run.read(folder, record)


def _lines(run: Run, outputs: Outputs, **more: str) -> Iterator[str]:
    for repeat, outputs_of_repeat in enumerate(outputs):
        for row, output in zip(run.rows, outputs_of_repeat, strict=True):
            if output:
                yield json.dumps(output.line(row, repeat, **more)) + "\n"


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the installed packages that can change a result."""
    installed = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            installed[package] = metadata.version(package)
    return installed


def _refuse_changes(folder: Path, old: Head, new: Head) -> None:
    ours = json.loads(json.dumps(new.settings))
    theirs = old.settings
    changed = [name for name in {**ours, **theirs} if not is_same_setting(theirs.get(name), ours.get(name))]
    if old.suite != new.suite and not ("task" in changed and ours.get("task") and theirs.get("task")):
        raise InputError(f"{folder} holds another kind of run. Choose another --out.")
    if not changed:
        return
    both_learn = ours.get("learn") and theirs.get("learn")
    if {"train", "tune"} & set(changed) or (both_learn and "learn" in changed):
        raise InputError(f"{folder} holds another run, with other training rows or none. Choose another --out.")
    tokenizers = [getattr(each, "tokenizer", None) for each in (old, new)]
    if changed == ["prompt texts"] and tokenizers[0] != tokenizers[1]:
        raise InputError(
            f"{folder} holds a run whose documents were truncated with the tokenizer {tokenizers[0]}, and it is now "
            f"{tokenizers[1]}. Check that tiktoken can load its vocabulary as before, or choose another --out."
        )
    causes = [name for name in changed if name != "prompt texts"] or changed
    if "task" in causes:
        causes = ["task"]
    elif causes != ["train_data"]:
        causes = [name for name in causes if name != "train_data"]
    if set(causes) - {"n"} == {"data"}:  # the number of rows follows from the data
        raise InputError(
            f"{folder} holds a run on other data, or on this file before its rows changed. Choose another --out. "
            "Answers that are already saved are not paid for again."
        )
    listed = "; ".join(f"{_flag(n)} was {_short(theirs.get(n))}, and is now {_short(ours.get(n))}" for n in causes)
    raise InputError(f"{folder} holds a run with other settings: {listed}. Restore them, or choose another --out.")


def _used(folder: Path) -> bool:
    """Whether a folder has a run that one with new answers must not resume."""
    old = read_record(folder) if (folder / RECORD).exists() else None
    return old is not None and (old.complete or not old.fresh)


def _folders_of_weights(folder: Path) -> list[Path]:
    """The folders in which a run keeps the trained models that help its main one, such as that of `--learn`."""
    return [status.parent for status in folder.glob(f"*/{STATUS}") if not (status.parent / RECORD).exists()]


def _own_files(folder: Path) -> Iterator[Path]:
    """The files that lexeval wrote in a folder. The record comes last, so that an interrupted move can be resumed."""
    old = read_record(folder)
    if isinstance(old, GroupRecord):
        for name in old.runs:
            if (folder / name / RECORD).exists():
                yield from _own_files(folder / name)
    for inner in (folder, *_folders_of_weights(folder)):
        for name in (WEIGHTS, STATUS):
            if (inner / name).exists():
                yield inner / name
    further = list(getattr(old, "files", ()))
    old_layout = suites.format_1(old.suite)
    if old_layout:
        further.append(old_layout.file)
    for name in dict.fromkeys([*further, EXAMPLES, ANSWERS, VERDICTS, LEDGER, RECORD]):
        if (folder / name).exists():
            yield folder / name


def _move_aside(folder: Path) -> None:
    whole = folder.resolve()
    if Path.cwd().is_relative_to(whole) or getattr(read_record(folder), "method", None) in ("trained", "given"):
        raise InputError(f"{folder} holds an earlier run, and new answers need another folder. Change --out.")
    files = list(_own_files(whole))
    if any(Ledger(path.parent).batched for path in files if path.name == LEDGER):
        raise InputError(
            f"{folder} has a batch at the server, so it cannot be moved aside. Choose another --out. There, leave out "
            "--no-cache to use the batch's answers, or keep it to pay for new ones."
        )
    aside = next(f for f in (_numbered(whole, k, "-old") for k in count(1)) if not f.exists())
    with lock_folder(folder):  # This fails if a run is in progress there.
        for path in files:
            target = aside / path.relative_to(whole)
            private_folder(target.parent)
            try:
                path.rename(target)
            except OSError as error:
                raise InputError(f"cannot move the run in {folder} aside: {error.strerror}. Change --out.") from None


def _numbered(folder: Path, number: int, mark: str = "") -> Path:
    return folder.with_name(folder.name + mark + (f"-{number}" if number > 1 else ""))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _flag(setting: str) -> str:
    special = {
        "server": "--base-url",
        "task": "the task",
        "prompt texts": "the digest of the prompts",
        "question": "the digest of the question and the labels' descriptions",
    }
    return special.get(setting) or flag_name(setting)


def _short(value: Any) -> str:
    if value is None:
        return "unset"
    return value[:12] if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{16,}", value) else json.dumps(value)

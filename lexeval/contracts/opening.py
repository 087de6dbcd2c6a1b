"""Opening a store by name, the sample included."""

import os
import shutil
from pathlib import Path

from filelock import FileLock

from lexeval._support.files import private_folder
from lexeval._support.home import home
from lexeval.contracts.extract.facts import RULES
from lexeval.contracts.store.reader import Store
from lexeval.contracts.synthetic import build_store
from lexeval.errors import InputError

SAMPLE = "sample"


def own_folder(store: str | os.PathLike[str]) -> Path:
    """The folder of a store that is to be changed."""
    if store == SAMPLE:
        raise InputError(
            "`sample` is the built-in store, which is read-only. To use a folder of that name, write ./sample"
        )
    return Path(store).expanduser()


def open_store(store: str | os.PathLike[str] = SAMPLE, *, opensearch: str | None = None) -> Store:
    """Open a store of contracts for reading.

    Args:
        store: The store's folder, or "sample" for a store of synthetic contracts that is built on first use.
        opensearch: The URL of an OpenSearch server. Searches then use the clause index that `ingest` put there.

    Returns:
        The store. Close it when you have finished, or use it in a `with` statement.
    """
    if store != SAMPLE:
        return Store(store, opensearch=opensearch)
    if opensearch:
        raise InputError(
            "the sample store is not on OpenSearch. Run `lexeval contracts sample --store DIR` to get a copy to ingest."
        )
    folder = home() / "contracts" / f"sample-{RULES}"
    if not (folder / "ready").exists():
        private_folder(home())
        private_folder(folder.parent)
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / "ready").exists():
                shutil.rmtree(folder, ignore_errors=True)
                build_store(folder, workers=1).close()
                (folder / "ready").touch()
    return Store(folder)

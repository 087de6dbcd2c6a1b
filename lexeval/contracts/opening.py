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
    """Open a store's folder for reading. "sample" is a store of synthetic contracts, built on first use.

    With `opensearch`, searches go to the clause index that `ingest` put on that server.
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

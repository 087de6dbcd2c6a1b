"""Add files of law to a law folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from filelock import FileLock

from lexeval._support.download import download
from lexeval._support.extras import require
from lexeval._support.files import private_folder, replacing
from lexeval._support.progress import progress_bar
from lexeval.errors import InputError
from lexeval.tax.law import store
from lexeval.tax.law.reader import read_sections
from lexeval.tax.law.section import Section
from lexeval.tax.search.law import Law, law_folder

TITLES = {
    # Release point 118-3 is the law of 2023, the year of the paper and of the exams.
    "usc26.xml.zip": "https://uscode.house.gov/download/releasepoints/us/pl/118/3/xml_usc26@118-3.zip",
    "cfr26.xml": "https://www.govinfo.gov/bulkdata/ECFR/title-26/ECFR-title26.xml",
}
_BY_HAND = (
    "Try again, or fetch it another way and run `lexeval tax index FILE`. "
    "`--context-from none` and `notes` need no download."
)


def index(*files: str | PathLike[str], law: str | PathLike[str] | None = None, progress: bool = True) -> Law:
    """Add sections of law to a searchable index.

    Sections that are already indexed are kept, unless the files contain them again. If several files contain the
    same section, the last one is used. If any file cannot be read, nothing changes.

    Args:
        files: USLM XML, eCFR XML or JSON Lines files. With none, Title 26 of the US Code and of the CFR is
            downloaded.
        law: The folder of the index. The default is in lexeval's cache.
        progress: Whether to show progress.

    Returns:
        The indexed law.
    """
    for module in ("lxml", "bm25s", "Stemmer"):
        require(module, "tax")
    folder = law_folder(law)
    private_folder(folder)
    try:
        lock = FileLock(folder / ".lock").acquire()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another --law.") from None
    with lock:
        paths = [Path(file).expanduser() for file in files] or [
            download(url, folder / "downloads" / name, fix=_BY_HAND, progress=progress) for name, url in TITLES.items()
        ]
        with replacing(folder / store.FILE) as draft:
            store.write(draft, _merged(paths, folder / store.FILE, progress))
        indexed = Law(folder)
        indexed.prepare("keyword")
    return indexed


def _merged(paths: Sequence[Path], earlier: Path, progress: bool) -> Iterator[Section]:
    """Each section once, the newest first."""
    sources = [read_sections(path) for path in reversed(paths)]
    sources += [store.LawFile(earlier).sections()] if earlier.exists() else []
    seen: set[tuple[str, str, str]] = set()
    with progress_bar("reading the law", 0, show=progress, unit=" sections") as bar:
        for source in sources:
            # A few numbers stand twice in one title, for two different sections.
            own = set()
            for section in source:
                if (key := (section.source, section.title, section.number.upper())) not in seen:
                    own.add(key)
                    bar.update()
                    yield section
            seen |= own

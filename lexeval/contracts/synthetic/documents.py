"""Writing synthetic families as the files that users have, and building a store from them."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lexeval._support.files import private_folder
from lexeval.contracts.extract.facts import contract_id
from lexeval.contracts.ingestion import ingest
from lexeval.contracts.options import SampleOptions
from lexeval.contracts.store.reader import Store
from lexeval.contracts.synthetic.families import generate
from lexeval.contracts.synthetic.known import Known, save_known
from lexeval.errors import InputError
from lexeval.options import takes


@takes(SampleOptions)
def build_store(options: SampleOptions) -> Store:
    """Generate contracts into `store/documents`, and ingest them like any others into a new store."""
    folder = Path(options.store).expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is not an empty folder. Give the synthetic contracts a new one, apart from real ones."
        )
    private_folder(folder)
    known = list(write_documents(folder / "documents", families=options.families, seed=options.seed))
    ingest(
        folder / "documents", folder, workers=options.workers, opensearch=options.opensearch, progress=options.progress
    )
    save_known(folder, known)
    return Store(folder)


def write_documents(folder: Path, *, families: int, seed: int) -> Iterator[tuple[str, Known]]:
    """Write text files, HTML pages and 485BPOS submissions, and yield each contract's id and facts."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, family in enumerate(generate(families, seed)):
        ids = [contract_id(" ".join(paragraphs)) for paragraphs, _ in family]
        for place, (paragraphs, known) in enumerate(family):
            stem = f"synthetic-{re.sub('[^a-z0-9]+', '-', known.trusts[0].lower())}-{place}-{known.kind}"
            if place == 0 and number % 4 == 0:
                name, known = f"{stem}.txt", replace(known, traps=(*known.traps, "filed twice"))
                for copy, file in enumerate((name, f"{stem}_again.txt")):
                    exhibit = ("EX-99.G CUST AGREEMT", as_html([f"Exhibit (g)({copy + 1})", *paragraphs]))
                    accession = f"0000000000-00-{2 * number + copy:06}"
                    filer = f"{known.trusts[0]} Feeder" if copy else known.trusts[0]
                    _write(folder / file, as_submission(accession, filer, () if copy else known.funds, [exhibit]))
            elif (number + place) % 2:
                _write(folder / (name := f"{stem}.htm"), as_html(paragraphs))
            else:
                _write(folder / (name := f"{stem}.txt"), as_text(paragraphs))
            yield ids[place], replace(known, source=name, master_id=ids[0] if known.kind == "amendment" else None)


def as_text(paragraphs: Sequence[str]) -> str:
    """Hard-wrapped text, as in older filings."""
    wrap = textwrap.TextWrapper(78, break_on_hyphens=False).fill
    return "\n\n".join("\n".join(map(wrap, paragraph.split("\n"))) for paragraph in paragraphs) + "\n"


def as_html(paragraphs: Sequence[str]) -> str:
    """An HTML page."""
    lines = (html.escape(paragraph).replace("\n", "<br>") for paragraph in paragraphs)
    return "<html><body>\n" + "".join(f'<p><font size="2">{line}</font></p>\n' for line in lines) + "</body></html>\n"


def as_submission(accession: str, filer: str, funds: Sequence[str], exhibits: Sequence[tuple[str, str]]) -> str:
    """A complete 485BPOS submission that holds these exhibits, each a type and a body."""
    series = "".join(f"<SERIES>\n<SERIES-NAME>{fund}\n</SERIES>\n" for fund in funds)
    header = (
        f"<SEC-DOCUMENT>{accession}.txt\n<SEC-HEADER>{accession}.hdr.sgml\nACCESSION NUMBER:\t\t{accession}\n"
        "CONFORMED SUBMISSION TYPE:\t485BPOS\n\nFILER:\n\tCOMPANY DATA:\n"
        f"\t\tCOMPANY CONFORMED NAME:\t\t\t{filer.upper()}\n"
        f"{series}</SEC-HEADER>\n"
    )
    documents = [("485BPOS", "A synthetic prospectus. The custody agreement is filed as an exhibit."), *exhibits]
    blocks = (
        f"<DOCUMENT>\n<TYPE>{type_}\n<SEQUENCE>{sequence}\n<TEXT>\n{body}\n</TEXT>\n</DOCUMENT>\n"
        for sequence, (type_, body) in enumerate(documents, 1)
    )
    return f"{header}{''.join(blocks)}</SEC-DOCUMENT>\n"


def _write(path: Path, content: str) -> None:
    path.write_text(content, encoding="utf-8")

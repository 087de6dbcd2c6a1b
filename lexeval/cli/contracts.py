"""`lexeval contracts`: fetch and ingest contracts, and look up their facts and clauses."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lexeval._support.display import Table, printable
from lexeval._support.progress import progress_bar
from lexeval.cli import flags
from lexeval.cli.contracts_agent import AGENT_COMMANDS
from lexeval.cli.contracts_store import READING_ARGUMENTS, WRITING_ARGUMENTS, store_of
from lexeval.cli.output import EXIT_STOPPED, say, show
from lexeval.cli.parser import Argument, Command
from lexeval.contracts.options import ContractFilter, DateOptions, FetchOptions, IngestOptions, SampleOptions
from lexeval.contracts.reviewing.options import FillOptions, ReviewOptions
from lexeval.errors import InputError


def _print(args: argparse.Namespace, value: object, tables: Callable[[], Sequence[Table]]) -> None:
    """Print the value as JSON under `--json`, and otherwise the tables."""
    if args.json:
        print(json.dumps(value, default=str))
    else:
        print("\n\n".join(table.text() for table in tables()))


def _print_message(args: argparse.Namespace, value: object, message: str) -> None:
    _print(args, value, lambda: [Table(message, [], [])])


@contextmanager
def _progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a progress callback. Its bar appears at the first call, when the total is known."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def report(done: int, total: int) -> None:
            if not bars:
                bars.append(stack.enter_context(progress_bar(what, total, unit="file")))
            elif done == 1:
                bars[0].reset(total)
            bars[0].update()

        yield report


def _ingest(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, ingest

    if not (args.paths or "opensearch" in args):
        raise InputError("name the files or folders to read: lexeval contracts ingest PATH --store DIR.")
    with _progress("Reading") as progress:
        result = ingest(**flags.values(args, IngestOptions), progress=progress)
    _print(args, asdict(result), lambda: [display.ingested(result)])
    return 0


def _fetch(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, fetch

    if args.period and ("since" in args or "until" in args):
        raise InputError("give either --period, or --since and --until, but not both.")
    with _progress("Fetching") as progress:
        period = {"since": args.period, "until": args.period}
        result = fetch(**period | flags.values(args, FetchOptions), progress=progress)
    _print(
        args,
        asdict(result) | asdict(result.ingested),
        lambda: [display.fetched(result), display.ingested(result.ingested)],
    )
    return EXIT_STOPPED if result.failed else 0


def _fill(args: argparse.Namespace) -> int:
    from lexeval.contracts.reviewing.filling import estimate_fill, run_fill, unfill

    keywords = flags.values(args, FillOptions)
    if args.undo and args.estimate:
        raise InputError("--estimate and --undo cannot be used together. Give one of them.")
    if args.undo:
        count = unfill(args.store)
        _print_message(args, {"contracts": count}, f"Removed the facts that a model added to {count:,} contracts.")
    elif args.estimate:
        show(estimate_fill(**keywords), args.json)
    else:
        result = run_fill(FillOptions(**keywords))
        show(result, args.json)
        if result.stopped:
            raise result.stopped
    return 0


def _review(args: argparse.Namespace) -> int:
    from lexeval.contracts.reviewing.running import estimate_review, run_review
    from lexeval.contracts.reviewing.table import table_target

    files = []
    for flag, path in (("csv", args.csv), ("xlsx", args.xlsx)):
        if path and path.suffix.lower() != f".{flag}":
            raise InputError(f"--{flag} needs a file name that ends in .{flag}.")
        if path:
            files.append(table_target(path).path)
    with store_of(args) as store:
        keywords: dict[str, Any] = flags.values(args, ReviewOptions) | {"store": store}
        if args.estimate:
            show(estimate_review(**keywords), args.json)
            return 0
        table = run_review(ReviewOptions(**keywords))
    show(table, args.json)
    for path in files:
        say(f"Wrote {table.save(path)}.")
    if table.stopped:
        raise table.stopped
    return 0


def _sample(args: argparse.Namespace) -> int:
    from lexeval.contracts.synthetic import build_store

    with _progress("Reading") as progress, build_store(**flags.values(args, SampleOptions), progress=progress) as store:
        count = len(store)
    message = f"Wrote {count:,} synthetic contracts to {args.store}."
    _print_message(args, {"contracts": count, "synthetic": True}, message)
    return 0


def _list(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, export

    dates = DateOptions(**flags.values(args, DateOptions))
    with store_of(args) as store:
        contracts = store.contracts(**flags.values(args, ContractFilter))
        rows = export.rows(store, contracts, dates.as_of) if args.json else None
        if args.csv:
            export.write_csv(store, contracts, args.csv, as_of=dates.as_of, style=dates.dates)
            _print_message(args, rows, f"Wrote {len(contracts):,} contracts to {args.csv}.")
        else:
            _print(args, rows, lambda: [display.listing(store, contracts, dates)])
    return 0


def _due(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, export

    dates = DateOptions(**flags.values(args, DateOptions))
    filters = flags.values(args, ContractFilter)
    if args.csv and args.csv == args.ics:
        raise InputError("--csv and --ics name the same file. Give them different file names.")
    with store_of(args) as store:
        terms = store.due(args.within, dates.as_of, **filters)
        masters = [term.master for term in terms]
        notes = store.doubts(args.within, dates.as_of, **filters)
        to_check = store.to_check(dates.as_of, **filters)
        if args.csv:
            say(f"Wrote {export.write_csv(store, masters, args.csv, as_of=dates.as_of, style=dates.dates)}.")
        if args.ics:
            say(f"Wrote {export.write_calendar(terms, args.ics, store=store, as_of=dates.as_of)}.")
        tables = [display.due(terms, args.within, dates, notes)]
        if to_check:
            tables.append(display.to_check(to_check))
        if args.json:
            for note in notes:
                say(f"note: {note}")
            for table in tables[1:]:
                for _, source, reason, passage in table.rows:
                    say(f"check: {source}: {reason}. {passage}")
        _print(args, export.rows(store, masters, dates.as_of), lambda: tables)
    return 0


def _show(args: argparse.Namespace) -> int:
    from lexeval.contracts import display

    dates = DateOptions(**flags.values(args, DateOptions))
    if args.clause:
        from lexeval.contracts.agent.subjects import label_of

        args.clause = label_of(args.clause) or args.clause
    with store_of(args) as store:
        contract = store.find(args.contract)
        clauses = store.clauses(contract.id, args.clause)
        term = store.current_term(contract.id, dates.as_of)
        if args.clause and not args.json:
            text = display.clauses_as_amended(store, contract, args.clause, dates)
            print(printable(text or f"No clause is labelled {args.clause!r}."))
            return 0
        grounds = {each.fact: {"contract_id": each.contract_id} | asdict(each.passage) for each in term.grounds}
        extra: dict[str, Any] = {
            "facts": asdict(contract),
            "grounds": grounds,
            "disputes": [dispute.to_dict() for dispute in store.disputes([contract.id])],
            "clauses": [clause.to_dict() for clause in clauses],
        }
        if args.clause:
            extra["clauses_as_amended"] = display.clauses_as_amended(store, contract, args.clause, dates)
        _print(args, contract.to_dict() | term.to_dict() | extra, lambda: display.details(store, contract, dates))
    return 0


def _search(args: argparse.Namespace) -> int:
    from lexeval.contracts import display

    with store_of(args) as store:
        hits = store.search(" ".join(args.words), args.contract and store.find(args.contract).id, k=args.k)
    _print(args, [hit.clause.to_dict() | {"score": hit.score} for hit in hits], lambda: [display.hits(hits)])
    return 0


def _parties(args: argparse.Namespace) -> int:
    with store_of(args) as store:
        parties = store.closest(args.name, args.role, limit=10) if args.name else store.entities(args.role)
    rows = [[entity.name, entity.role, f"{entity.contracts:,}"] for entity in parties]
    table = Table(f"{len(rows):,} parties", ["name", "role", "contracts"], rows, left=2)
    _print(args, [asdict(entity) for entity in parties], lambda: [table])
    return 0


_ESTIMATE = Argument("--estimate", action="store_true", help="estimate the remaining cost, and send no request")
_CSV = Argument("--csv", type=Path, metavar="FILE", help="write the contracts' facts to this CSV file")

COMMANDS = {
    "fetch": Command(
        "download custody and fund-services contracts from the SEC's EDGAR into a store",
        _fetch,
        options=[FetchOptions],
        arguments=[
            *WRITING_ARGUMENTS,
            Argument("--period", help="one period to use as both --since and --until"),
        ],
    ),
    "ingest": Command(
        "read contracts from files and folders into a store",
        _ingest,
        options=[IngestOptions],
        arguments=[
            Argument(
                "paths",
                nargs="*",
                metavar="PATH",
                help="Word, PDF, HTML or text files, EDGAR submissions, or folders of them",
            ),
            *WRITING_ARGUMENTS,
        ],
    ),
    "review": Command(
        "have a model read each contract, and answer your questions in a table with quotations",
        _review,
        options=[ReviewOptions],
        arguments=[
            Argument(
                "--column",
                dest="columns",
                action="append",
                default=[],
                metavar="NAME=QUESTION",
                help="a question to answer for each contract, and the name of its column; may be repeated",
            ),
            Argument(
                "--contract",
                dest="contracts",
                action="append",
                default=[],
                metavar="ID_OR_FILE",
                help="read only this contract, with its master and amendments; may be repeated",
            ),
            *READING_ARGUMENTS,
            _ESTIMATE,
            Argument("--csv", type=Path, metavar="FILE", help="write the table to this CSV file"),
            Argument("--xlsx", type=Path, metavar="FILE", help="write the table to this Excel file"),
        ],
    ),
    "fill": Command(
        "use a model to find the facts that `ingest` did not find, and to check those that it did",
        _fill,
        options=[FillOptions],
        arguments=[
            *WRITING_ARGUMENTS,
            _ESTIMATE,
            Argument("--undo", action="store_true", help="remove all the facts that a model added"),
        ],
    ),
    "sample": Command(
        "generate a store of synthetic custody agreements",
        _sample,
        options=[SampleOptions],
        arguments=WRITING_ARGUMENTS,
    ),
    "list": Command(
        "list the contracts and their facts",
        _list,
        options=[ContractFilter, DateOptions],
        arguments=[*READING_ARGUMENTS, _CSV],
    ),
    "due": Command(
        "list the contracts that will soon end or need notice",
        _due,
        options=[ContractFilter, DateOptions],
        arguments=[
            *READING_ARGUMENTS,
            Argument("--within", type=int, default=90, metavar="DAYS", help="how far ahead to look (default: 90)"),
            _CSV,
            Argument("--ics", "--ical", type=Path, metavar="FILE", help="write the deadlines to this iCalendar file"),
        ],
        leave_out=["kind"],
    ),
    "show": Command(
        "show one contract's facts, the passages that state them, and its clauses",
        _show,
        options=[DateOptions],
        arguments=[
            Argument("contract", metavar="CONTRACT", help="the contract's id or file name"),
            *READING_ARGUMENTS,
            Argument("--clause", metavar="LABEL", help="print the clauses with this label, such as `termination`"),
        ],
    ),
    "search": Command(
        "find clauses by keywords",
        _search,
        arguments=[
            Argument("words", nargs="+", metavar="WORD", help="the keywords. A clause need not contain all of them"),
            *READING_ARGUMENTS,
            Argument("--contract", help="search only the contract with this id or file name"),
            Argument("-k", type=int, default=20, metavar="N", help="the number of clauses to show (default: 20)"),
        ],
    ),
    "parties": Command(
        "list the trusts, funds, custodians and other parties",
        _parties,
        arguments=[
            Argument("name", nargs="?", metavar="NAME", help="list only the names that are most similar to this one"),
            *READING_ARGUMENTS,
            Argument("--role", choices=["trust", "fund", "custodian", "other"], help="list only parties in this role"),
        ],
    ),
    **AGENT_COMMANDS,
}

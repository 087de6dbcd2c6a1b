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
from lexeval.cli.contracts_agent import add_commands
from lexeval.cli.contracts_store import add_store_options, store_of
from lexeval.cli.output import say, show
from lexeval.contracts.filling.options import FillOptions
from lexeval.contracts.options import ContractFilter, DateOptions, FetchOptions, IngestOptions, SampleOptions, Writing
from lexeval.errors import InputError
from lexeval.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the sub-commands of `lexeval contracts`."""
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: Callable[[argparse.Namespace], int], summary: str, *kinds: type[Options]) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=run)
        if kinds and issubclass(kinds[0], Writing | FillOptions):
            sub.add_argument("--store", required=True, type=_own_store, metavar="DIR", help="the store's folder")
        else:
            add_store_options(sub)
        sub.add_argument("--json", action="store_true", help="print one JSON value")
        for kind in kinds:
            flags.add_options(sub, kind, leave_out=["kind"] if name == "due" else [])
        return sub

    sub = command("fetch", _fetch, "fetch custody and fund-services exhibits from EDGAR", FetchOptions)
    sub.add_argument("--period", help="in place of --since and --until")

    sub = command("ingest", _ingest, "read contracts from files and folders into a store", IngestOptions)
    sub.add_argument("paths", nargs="*", metavar="PATH", help="Word, PDF, HTML, text or EDGAR submissions; or folders")

    sub = command("fill", _fill, "have a model read the facts that the rules did not find", FillOptions)
    instead = sub.add_mutually_exclusive_group().add_argument
    instead("--estimate", action="store_true", help="show what is left to pay, and send nothing")
    instead("--undo", action="store_true", help="remove all that a model read")

    command("sample", _sample, "generate a store of synthetic custody agreements", SampleOptions)

    sub = command("list", _list, "list contracts and their facts", ContractFilter, DateOptions)
    sub.add_argument("--csv", type=Path, metavar="FILE", help="write the facts to this file")

    sub = command("due", _due, "list the contracts that end or need notice soon", ContractFilter, DateOptions)
    sub.add_argument("--within", type=int, default=90, metavar="DAYS", help="how far ahead to look (default: 90)")
    sub.add_argument("--csv", type=Path, metavar="FILE", help="write their facts to this file")
    sub.add_argument("--ics", "--ical", type=Path, metavar="FILE", help="write their deadlines to an iCalendar file")

    sub = command("show", _show, "show one contract's facts, the passages behind them, and its clauses", DateOptions)
    sub.add_argument("contract", help="its id, or the name of its file")
    sub.add_argument("--clause", metavar="LABEL", help="print the clauses with this label, such as `termination`")

    sub = command("search", _search, "find clauses by their words")
    sub.add_argument("words", nargs="+", metavar="WORD", help="plain words; a clause need not hold them all")
    sub.add_argument("--contract", help="search within this contract: its id, or the name of its file")
    sub.add_argument("-k", type=int, default=20, help="how many clauses (default: 20)")

    sub = command("parties", _parties, "list the trusts, funds, custodians and other parties")
    sub.add_argument("name", nargs="?", help="only the names closest to this")
    sub.add_argument("--role", choices=["trust", "fund", "custodian", "other"], help="only the parties in this role")

    add_commands(commands)


def _own_store(folder: str) -> str:
    if folder == "sample":
        raise argparse.ArgumentTypeError("`sample` is the built-in store, which is read-only. Name a folder: ./sample")
    return folder


def _print(args: argparse.Namespace, value: object, tables: Callable[[], Sequence[Table]]) -> None:
    print(json.dumps(value, default=str) if args.json else "\n\n".join(table.text() for table in tables()))


@contextmanager
def _progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """A bar that appears with the first report, once the total is known."""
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
        raise InputError("give --period, or --since and --until, not both.")
    with _progress("Fetching") as progress:
        period = {"since": args.period, "until": args.period}
        result = fetch(**period | flags.values(args, FetchOptions), progress=progress)
    _print(
        args,
        asdict(result) | asdict(result.ingested),
        lambda: [display.fetched(result), display.ingested(result.ingested)],
    )
    return 3 if result.failed else 0


def _fill(args: argparse.Namespace) -> int:
    from lexeval.contracts.filling.running import estimate_fill, filled, unfill

    given = flags.values(args, FillOptions)
    if args.undo:
        count = unfill(args.store)
        _print(
            args, {"contracts": count}, lambda: [Table(f"Removed what a model read of {count:,} contracts.", [], [])]
        )
    elif args.estimate:
        show(estimate_fill(**given), args.json)
    else:
        show(result := filled(FillOptions(**given)), args.json)
        if result.stopped:
            raise result.stopped
    return 0


def _sample(args: argparse.Namespace) -> int:
    from lexeval.contracts.synthetic import build_store

    with _progress("Reading") as progress, build_store(**flags.values(args, SampleOptions), progress=progress) as store:
        count = len(store)
    said = Table(f"Wrote {count:,} synthetic contracts to {args.store}.", [], [])
    _print(args, {"contracts": count, "synthetic": True}, lambda: [said])
    return 0


def _list(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, export

    dates = DateOptions(**flags.values(args, DateOptions))
    with store_of(args) as store:
        contracts = store.contracts(**flags.values(args, ContractFilter))
        if args.csv:
            export.write_csv(store, contracts, args.csv, as_of=dates.as_of, style=dates.dates)
        said = Table(f"Wrote {len(contracts):,} contracts to {args.csv}.", [], [])
        rows = export.rows(store, contracts, dates.as_of) if args.json else None
        _print(args, rows, lambda: [said if args.csv else display.listing(store, contracts, dates)])
    return 0


def _due(args: argparse.Namespace) -> int:
    from lexeval.contracts import display, export

    dates, filters = DateOptions(**flags.values(args, DateOptions)), flags.values(args, ContractFilter)
    if args.csv and args.csv == args.ics:
        raise InputError("--csv and --ics name the same file. Give each its own.")
    with store_of(args) as store:
        terms = store.due(args.within, dates.as_of, **filters)
        masters, notes = [now.master for now in terms], store.doubts(args.within, dates.as_of, **filters)
        if args.csv:
            say(f"Wrote {export.write_csv(store, masters, args.csv, as_of=dates.as_of, style=dates.dates)}.")
        if args.ics:
            say(f"Wrote {export.write_calendar(terms, args.ics)}.")
        for note in notes if args.json else ():
            say(f"note: {note}")
        _print(args, export.rows(store, masters, dates.as_of), lambda: [display.due(terms, args.within, dates, notes)])
    return 0


def _show(args: argparse.Namespace) -> int:
    from lexeval.contracts import display

    dates = DateOptions(**flags.values(args, DateOptions))
    with store_of(args) as store:
        contract = store.find(args.contract)
        clauses, now = store.clauses(contract.id, args.clause), store.current_term(contract.id, dates.as_of)
        if args.clause and not args.json:
            print(
                printable("\n\n".join(clause.text for clause in clauses) or f"No clause is labelled {args.clause!r}.")
            )
            return 0
        grounds = {each.fact: {"contract_id": each.contract_id} | asdict(each.passage) for each in now.grounds}
        more = {"facts": asdict(contract), "grounds": grounds, "clauses": [clause.to_dict() for clause in clauses]}
        _print(args, contract.to_dict() | now.to_dict() | more, lambda: display.details(store, contract, dates))
    return 0


def _search(args: argparse.Namespace) -> int:
    from lexeval.contracts import display

    with store_of(args) as store:
        hits = store.search(" ".join(args.words), args.contract and store.find(args.contract).id, k=args.k)
    _print(args, [hit.clause.to_dict() | {"score": hit.score} for hit in hits], lambda: [display.hits(hits)])
    return 0


def _parties(args: argparse.Namespace) -> int:
    with store_of(args) as store:
        found = store.closest(args.name, args.role, limit=10) if args.name else store.entities(args.role)
    rows = [[entity.name, entity.role, f"{entity.contracts:,}"] for entity in found]
    table = Table(f"{len(rows):,} parties", ["name", "role", "contracts"], rows, left=2)
    _print(args, [asdict(entity) for entity in found], lambda: [table])
    return 0

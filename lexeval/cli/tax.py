"""`lexeval tax`: generate and set exams, and index and search the law."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lexeval.cli import flags
from lexeval.cli.output import print_json, say, show, show_run
from lexeval.errors import InputError
from lexeval.options import Options, option
from lexeval.tax.experiment.options import RETRIEVERS, ExamOptions, LawOptions, TaxOptions


@dataclass(frozen=True, kw_only=True)
class _Searching(LawOptions):
    """The search."""

    retriever: str = option("hybrid", RETRIEVERS)
    progress: bool = option(True, "show a progress bar")


@dataclass(frozen=True, kw_only=True)
class _Hits(_Searching, ExamOptions):
    """The retrievers."""

    retriever: Any = option(("bm25", "hybrid"), f"of {RETRIEVERS} (default: bm25 hybrid)", many=True)


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the sub-commands of `lexeval tax`."""
    parser.epilog = "This is a benchmark, not tax advice. Try: lexeval tax eval --exam cfr -n 5 --context-from notes"
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, run: Callable[..., int], summary: str, kind: type[Options], *leave_out: str
    ) -> argparse.ArgumentParser:
        sub: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=lambda args: run(args, kind(**flags.values(args, kind))))
        flags.add_json(sub)
        flags.add_options(sub, kind, leave_out=leave_out)
        return sub

    command("generate", _generate, "print a fresh exam, as JSON Lines", ExamOptions, "questions", "shots_from")
    sub = command("index", _index, "read the Code and the regulations, and make them searchable", _Searching, "k")
    sub.add_argument("files", nargs="*", metavar="FILE", help="USLM, eCFR XML or JSON Lines (default: download both)")
    sub.add_argument("--embed", action="store_true", help="embed the law for --retriever now, not at the first search")
    sub = command("search", _search, "find the provisions nearest to a question", _Searching)
    sub.add_argument("question", metavar="QUESTION")
    sub = command("show", _show, "print a provision", LawOptions, "retriever", "k")
    sub.add_argument("citation", metavar="CITATION", help="such as 83(b) or 1.1015-4(a)")
    command("hits", _hits, "measure how often each retriever finds the cited law", _Hits, "shots_from")
    flags.add_bar(command("estimate", _estimate, "price a run or a grid; nothing is sent", TaxOptions))
    flags.add_bar(command("eval", _eval, "set one or more models the exam, in one or more settings", TaxOptions))
    sub = command("report", _report, "mark stored runs again, and put them side by side", Options)
    sub.add_argument("runs", nargs="+", metavar="RUN", help="the folders of runs or grids")
    sub.add_argument("--out", metavar="DIR", help="write the figures, the tables and a CSV of the scores here")


def _generate(args: argparse.Namespace, options: ExamOptions) -> int:
    from lexeval.tax.experiment.selection import Exam

    for question in Exam(options).questions:
        print_json(question.to_dict())
    return 0


def _index(args: argparse.Namespace, options: Any) -> int:
    from lexeval.tax.search.indexing import index
    from lexeval.tax.search.law import check_retriever

    check_retriever(options.retriever)
    law = index(*args.files, law=options.law, progress=options.progress)
    if args.embed:
        law.prepare(options.retriever, progress=options.progress)
    show(law, args.json)
    return 0


def _search(args: argparse.Namespace, options: Any) -> int:
    from lexeval._support.display import printable
    from lexeval.tax.search.law import Law

    found = Law(options.law).search(args.question, options.k, retriever=options.retriever, progress=options.progress)
    if args.json:
        print_json([document.to_dict() for document in found])
    else:
        print(printable("\n\n".join(document.excerpt() for document in found)) or "Nothing matches.")
    return 0


def _show(args: argparse.Namespace, options: Any) -> int:
    from lexeval._support.display import printable
    from lexeval.errors import DataError
    from lexeval.tax.search.law import Law

    law = Law(options.law)
    if not (document := law.provision(args.citation)):
        raise DataError(f"{law.folder} has no provision {args.citation!r}. Write it as 83(b) or 1.1015-4(a).")
    if args.json:
        print_json(document.to_dict())
    else:
        print(printable(f"{document.label}: {document.heading}\n{document.text}"))
    return 0


def _hits(args: argparse.Namespace, options: Any) -> int:
    from lexeval.tax.experiment.selection import Exam
    from lexeval.tax.search.hits import hit_rates

    how = {"law": options.law, "retrievers": options.retriever, "k": options.k, "progress": options.progress}
    show(hit_rates(Exam(options).questions, **how), args.json)
    return 0


def _estimate(args: argparse.Namespace, options: TaxOptions) -> int:
    from lexeval.tax.api import estimate

    show(estimate(**vars(options)), args.json)
    return 0


def _eval(args: argparse.Namespace, options: TaxOptions) -> int:
    from lexeval.tax.api import estimate_of, planned
    from lexeval.tax.results.grid import Grid

    study = planned(options, grid=None)
    if not study.group:
        return show_run(study.run().runs[0], as_json=args.json, bar=args.fail_under)
    if not options.pilot and not all(each.models["main"].price.is_free for each in study.experiments):
        say(f"{estimate_of(study, options)!r}\n")
    done = study.run()
    grid = Grid(done.runs, done.folder, done.stopped)
    try:
        _save(grid, done.folder)
    except InputError as error:  # money was spent, so this is no exit code 2
        say(f"warning: {error}")
    return show_run(grid, as_json=args.json, bar=args.fail_under)


def _report(args: argparse.Namespace, options: Options) -> int:
    from lexeval.tax.results.grid import Grid, load_run

    found = load_run(*args.runs)
    if args.out:
        _save(found if isinstance(found, Grid) else Grid([found]), args.out)
    return show_run(found, as_json=args.json)


def _save(grid: Any, folder: Any) -> None:
    say(f"Wrote {', '.join(path.name for path in grid.save(folder))} in {folder}.")

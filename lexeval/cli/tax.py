"""`lexeval tax`: generate exams and test models on them, and index and search the law."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import Any

from lexeval.cli import flags
from lexeval.cli.output import print_json, say, show, show_run
from lexeval.cli.parser import FAIL_UNDER, JSON, Argument, Command
from lexeval.errors import InputError
from lexeval.options import option
from lexeval.tax.experiment.options import RETRIEVERS, ExamOptions, LawOptions, TaxOptions


@dataclass(frozen=True, kw_only=True)
class _LawSearchOptions(LawOptions):
    """The search."""

    retriever: str = option("hybrid", RETRIEVERS)
    progress: bool = option(True, "show a progress bar")


@dataclass(frozen=True, kw_only=True)
class _HitRateOptions(_LawSearchOptions, ExamOptions):
    """The retrievers."""

    retriever: Any = option(("bm25", "hybrid"), f"one or more of {RETRIEVERS} (default: bm25 hybrid)", many=True)


def _generate(args: argparse.Namespace) -> int:
    from lexeval.tax.experiment.selection import Exam

    options = ExamOptions(**flags.values(args, ExamOptions))
    for question in Exam(options).questions:
        print_json(question.to_dict())
    return 0


def _index(args: argparse.Namespace) -> int:
    from lexeval.tax.search.indexing import index
    from lexeval.tax.search.law import check_retriever

    options = _LawSearchOptions(**flags.values(args, _LawSearchOptions))
    check_retriever(options.retriever)
    law = index(*args.files, law=_law_folder(args), progress=options.progress)
    if args.embed:
        law.prepare(options.retriever, progress=options.progress)
    show(law, args.json)
    return 0


def _search(args: argparse.Namespace) -> int:
    from lexeval._support.display import printable
    from lexeval.tax.search.law import Law

    options = _LawSearchOptions(**flags.values(args, _LawSearchOptions))
    law = Law(_law_folder(args))
    provisions = law.search(args.question, options.k, retriever=options.retriever, progress=options.progress)
    if args.json:
        print_json([provision.to_dict() for provision in provisions])
    elif provisions:
        print(printable("\n\n".join(provision.excerpt() for provision in provisions)))
    else:
        print("No provision matches the question.")
    return 0


def _show(args: argparse.Namespace) -> int:
    from lexeval._support.display import printable
    from lexeval.errors import DataError
    from lexeval.tax.search.law import Law

    law = Law(_law_folder(args))
    document = law.provision(args.citation)
    if not document:
        raise DataError(f"{law.folder} has no provision {args.citation!r}. Write citations like 83(b) or 1.1015-4(a).")
    if args.json:
        print_json(document.to_dict())
    else:
        print(printable(f"{document.label}: {document.heading}\n{document.text}"))
    return 0


def _hits(args: argparse.Namespace) -> int:
    from lexeval.tax.experiment.selection import Exam
    from lexeval.tax.search.hits import hit_rates

    options = _HitRateOptions(**flags.values(args, _HitRateOptions))
    questions = Exam(options).questions
    rates = hit_rates(questions, law=options.law, retrievers=options.retriever, k=options.k, progress=options.progress)
    show(rates, args.json)
    return 0


def _estimate(args: argparse.Namespace) -> int:
    from lexeval.tax.api import estimate

    show(estimate(**flags.values(args, TaxOptions)), args.json)
    return 0


def _eval(args: argparse.Namespace) -> int:
    from lexeval.tax.api import estimate_of, planned
    from lexeval.tax.results.grid import Grid

    options = TaxOptions(**flags.values(args, TaxOptions))
    study = planned(options, grid=None)
    if not study.group:
        return show_run(study.run().runs[0], as_json=args.json, fail_under=args.fail_under)
    if not options.pilot and not all(each.models["main"].price.is_free for each in study.experiments):
        say(f"{estimate_of(study, options)!r}\n")
    done = study.run()
    grid = Grid(done.runs, done.folder, done.stopped)
    try:
        _save(grid, done.folder)
    except InputError as error:  # money was spent, so exit code 2 would be wrong
        say(f"warning: {error}")
    return show_run(grid, as_json=args.json, fail_under=args.fail_under)


def _report(args: argparse.Namespace) -> int:
    from lexeval.tax.results.grid import Grid, load_run

    result = load_run(*args.runs)
    if args.out:
        grid = result if isinstance(result, Grid) else Grid([result])
        _save(grid, args.out)
    return show_run(result, as_json=args.json)


def _law_folder(args: argparse.Namespace) -> str | None:
    """Return `--law`, or None for the default folder."""
    return getattr(args, "law", None)


def _save(grid: Any, folder: Any) -> None:
    say(f"Wrote {', '.join(path.name for path in grid.save(folder))} in {folder}.")


COMMANDS = {
    "generate": Command(
        "print a newly generated exam, as JSON Lines",
        _generate,
        options=[ExamOptions],
        arguments=[JSON],
        leave_out=["questions", "shots_from"],
    ),
    "index": Command(
        "build a search index of the Internal Revenue Code and its regulations",
        _index,
        options=[_LawSearchOptions],
        arguments=[
            Argument(
                "files",
                nargs="*",
                metavar="FILE",
                help="the law as USLM, eCFR XML or JSON Lines (default: download the Code and the regulations)",
            ),
            Argument(
                "--embed",
                action="store_true",
                help="compute the embeddings for --retriever now, instead of at the first search",
            ),
            JSON,
        ],
        leave_out=["k"],
    ),
    "search": Command(
        "find the provisions that are most relevant to a question",
        _search,
        options=[_LawSearchOptions],
        arguments=[Argument("question", metavar="QUESTION", help="the question, in quotation marks"), JSON],
    ),
    "show": Command(
        "print one provision of the law",
        _show,
        options=[LawOptions],
        arguments=[Argument("citation", metavar="CITATION", help="a citation such as 83(b) or 1.1015-4(a)"), JSON],
        leave_out=["retriever", "k"],
    ),
    "hits": Command(
        "measure how often each retriever finds the provision that a question is based on",
        _hits,
        options=[_HitRateOptions],
        arguments=[JSON],
        leave_out=["shots_from"],
    ),
    "estimate": Command(
        "estimate the cost of `tax eval`, without sending any request",
        _estimate,
        options=[TaxOptions],
        arguments=[JSON, FAIL_UNDER],
        common=["model", "budget", "exam", "n", "context_from", "out"],
    ),
    "eval": Command(
        "test one or more models on an exam, in one or more settings",
        _eval,
        options=[TaxOptions],
        arguments=[JSON, FAIL_UNDER],
        common=["model", "budget", "exam", "n", "context_from", "out"],
    ),
    "report": Command(
        "score earlier runs again, and show them side by side",
        _report,
        arguments=[
            Argument("runs", nargs="+", metavar="RUN", help="the folders that `tax eval` wrote"),
            Argument("--out", metavar="DIR", help="write the plots, the tables and a CSV of the scores to this folder"),
            JSON,
        ],
    ),
}

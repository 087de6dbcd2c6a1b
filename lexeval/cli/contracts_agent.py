"""`lexeval contracts ask`, `bench` and `serve`."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import printable
from lexeval.cli import flags
from lexeval.cli.contracts_store import READING_ARGUMENTS, STORE_TO_READ, store_of
from lexeval.cli.output import EXIT_BAD_INPUT, EXIT_STOPPED, say, show, show_run
from lexeval.cli.parser import DETAILS, FAIL_UNDER, Argument, Command
from lexeval.contracts.agent.queries import CLAUSE_TASKS, TASKS, Query, task_named
from lexeval.contracts.agent.settings import PYTHON_ONLY, AgentOptions, ServeOptions
from lexeval.contracts.bench.options import BenchOptions
from lexeval.errors import InputError

if TYPE_CHECKING:
    from lexeval.contracts.agent.agent import Agent
    from lexeval.contracts.agent.answer import Answer
    from lexeval.contracts.store.reader import Store

_NO_FLAG = (*PYTHON_ONLY, "batch", "wait")
_LAST_FORMAT = 1


def _options(args: argparse.Namespace, kind: type[AgentOptions], store: Store) -> dict[str, Any]:
    from lexeval.contracts.agent.toolbox import tools_in

    tools = tools_in(Path(args.tools)) if "tools" in args else ()
    return flags.values(args, kind) | {"store": store, "tools": tools}


def _ask(args: argparse.Namespace) -> int:
    from lexeval.contracts.agent.service import NeedsModelError

    with store_of(args) as store:
        question = _question(args)
        options = AgentOptions(**_options(args, AgentOptions, store))
        try:
            answer = _answer(store, question, options)
        except NeedsModelError as error:
            say(
                "note: that is not a fixed question (one that lexeval answers without a model), so the small local "
                "model will try it. Use --model for a stronger model."
            )
            say("\n  ".join(["The nearest fixed questions:", *map(printable, error.suggestions)]))
            answer = _answer(store, question, options.updated(model="local"))
        show(replace(answer, dates=args.dates), args.json)
    if answer.status == "answered":
        return 0
    if args.json:
        say(f"error: {answer.answer}")
    if answer.cost_usd or answer.held_usd or answer.status == "stopped" or answer.repairs:
        return EXIT_STOPPED
    return EXIT_BAD_INPUT


def _question(args: argparse.Namespace) -> str | Query:
    from lexeval.contracts.agent.service import EXAMPLE

    names = {name: getattr(args, name) for name in ("clause", "fund", "trust", "custodian", "party", "within")}
    if args.question and (args.task or any(names.values())):
        raise InputError("give either a question in words, or --task and its flags, but not both.")
    if not args.question and not args.task:
        raise InputError(f"there is no question. Give --task, or a question such as: {EXAMPLE}.")
    return " ".join(args.question) if args.question else Query(args.task, **names)


def _answer(store: Store, question: str | Query, options: AgentOptions) -> Answer:
    from lexeval._support.files import write_text
    from lexeval._support.home import home
    from lexeval.contracts.agent.agent import Agent

    digest = hashlib.sha256(bytes(store.folder.resolve())).hexdigest()[:16]
    last = home() / "contracts" / f"last-answer-{digest}.json"
    show_progress = options.progress and options.model and sys.stderr.isatty()
    with Agent(**options.given) as agent:
        _load_last_answer(agent, last)
        answer = agent.ask(question, progress=say if show_progress else None)
        if answer.status == "answered" and agent.last:
            with suppress(InputError):  # an answer that was paid for is shown even on a full disk
                write_text(last, json.dumps({"format": _LAST_FORMAT, **asdict(agent.last)}))
    return answer


def _load_last_answer(agent: Agent, last: Path) -> None:
    from lexeval.contracts.agent.turn import Earlier

    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(last.read_bytes())
        if saved.pop("format") == _LAST_FORMAT:
            agent.last = Earlier(**saved)


def _bench(args: argparse.Namespace) -> int:
    from lexeval.contracts.bench.running import benched, estimate_bench

    with store_of(args) as store:
        keywords: dict[str, Any] = flags.values(args, BenchOptions) | {"store": store}
        if args.estimate:
            show(estimate_bench(**keywords), args.json)
            return 0
        result = benched(BenchOptions(**keywords), lambda estimate: say(f"{estimate!r}\n"))
        return show_run(result, as_json=args.json, details=args.details, fail_under=args.fail_under)


def _serve(args: argparse.Namespace) -> int:
    from lexeval.contracts.page import serve

    with store_of(args) as store:
        serve(**_options(args, ServeOptions, store))
    return 0


AGENT_COMMANDS = {
    "ask": Command(
        "answer a question about the contracts, and show the sources and the code",
        _ask,
        options=[AgentOptions],
        arguments=[
            Argument(
                "question",
                nargs="*",
                metavar="QUESTION",
                help="a question in plain words. It may refer to the previous answer, as in `those contracts`",
            ),
            *READING_ARGUMENTS,
            Argument(
                "--dates",
                choices=["iso", "dmy"],
                default="iso",
                help="show dates as YYYY-MM-DD (iso) or DD/MM/YYYY (dmy). JSON always uses iso",
            ),
            Argument("--task", type=task_named, help=f"ask a fixed question instead, one of: {', '.join(TASKS)}"),
            Argument(
                "--clause",
                metavar="SUBJECT",
                help=f"with --task {', '.join(CLAUSE_TASKS)}: the clause's subject, such as `fees` or `governing law`",
            ),
            Argument("--within", type=int, metavar="DAYS", help="with --task due: how far ahead to look (default: 90)"),
            Argument("--fund", metavar="NAME", help="with --task: the fund to ask about"),
            Argument("--trust", metavar="NAME", help="with --task: the trust to ask about"),
            Argument("--custodian", metavar="NAME", help="with --task: the custodian to ask about"),
            Argument("--party", metavar="NAME", help="with --task: the party to ask about, in any role"),
        ],
        leave_out=_NO_FLAG,
    ),
    "bench": Command(
        "score a model on the paper's contract queries, as an agent and without tools",
        _bench,
        options=[BenchOptions],
        arguments=[
            *READING_ARGUMENTS,
            Argument("--estimate", action="store_true", help="estimate the remaining cost, and send no request"),
            DETAILS,
            FAIL_UNDER,
        ],
        leave_out=list(PYTHON_ONLY),
    ),
    "serve": Command(
        "start a web page where you can ask questions and read the contracts",
        _serve,
        options=[ServeOptions],
        arguments=STORE_TO_READ,
        leave_out=[*_NO_FLAG, "prefer_scripts"],
    ),
}

"""`lexeval contracts ask`, `bench` and `serve`."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval._support.display import printable
from lexeval.cli import contracts_bench, flags
from lexeval.cli.contracts_store import add_store_options, store_of
from lexeval.cli.output import say, show
from lexeval.contracts.agent.queries import CLAUSE_TASKS, TASKS, Query, task_named
from lexeval.contracts.agent.settings import PYTHON_ONLY, AgentOptions, ServeOptions
from lexeval.errors import InputError

if TYPE_CHECKING:
    from lexeval.contracts.agent.agent import Agent
    from lexeval.contracts.agent.answer import Answer
    from lexeval.contracts.store.reader import Store

_NO_FLAG = (*PYTHON_ONLY, "batch", "wait")
_LAST_FORMAT = 1


def add_commands(commands: Any) -> None:
    """Add the three commands to those of `lexeval contracts`."""
    sub = _command(commands, "ask", _ask, "answer a question, with its sources and its code")
    sub.add_argument("question", nargs="*", help="in words; it may refer to the last answer, as `those contracts`")
    sub.add_argument("--dates", choices=["iso", "dmy"], default="iso", help="dmy shows DD/MM/YYYY; JSON stays ISO")
    flags.add_json(sub)
    fixed = sub.add_argument_group("a fixed question, in place of words").add_argument
    fixed("--task", type=task_named, help=", ".join(TASKS))
    fixed("--clause", metavar="SUBJECT", help=f"for {', '.join(CLAUSE_TASKS)}: such as `fees` or `governing law`")
    fixed("--within", type=int, metavar="DAYS", help="for due: how far ahead to look (default: 90)")
    for role in ("fund", "trust", "custodian", "party"):
        fixed(f"--{role}", metavar="NAME")
    flags.add_options(sub, AgentOptions, leave_out=_NO_FLAG)

    summary = "score a model as the agent, and with no tools, on the paper's queries"
    contracts_bench.configure(_command(commands, "bench", contracts_bench.run, summary))

    sub = _command(commands, "serve", _serve, "ask questions and read contracts in a browser")
    flags.add_options(sub, ServeOptions, leave_out=(*_NO_FLAG, "prefer_scripts"))


def _command(commands: Any, name: str, run: Callable[[argparse.Namespace, Store], int], summary: str) -> Any:
    def on_store(args: argparse.Namespace) -> int:
        with store_of(args) as store:
            return run(args, store)

    sub = commands.add_parser(name, help=summary, description=summary)
    sub.set_defaults(run=on_store)
    add_store_options(sub)
    return sub


def _options(args: argparse.Namespace, kind: type[AgentOptions], store: Store) -> dict[str, Any]:
    from lexeval.contracts.agent.toolbox import tools_in

    tools = tools_in(Path(args.tools)) if "tools" in args else ()
    return flags.values(args, kind) | {"store": store, "tools": tools}


def _ask(args: argparse.Namespace, store: Store) -> int:
    from lexeval.contracts.agent.service import NeedsModelError

    question, options = _question(args), AgentOptions(**_options(args, AgentOptions, store))
    try:
        answer = _answer(store, question, options)
    except NeedsModelError as error:
        say("note: that is not a fixed question, so the small local model tries it. --model names a stronger one.")
        say("\n  ".join(["The nearest fixed questions:", *map(printable, error.suggestions)]))
        answer = _answer(store, question, replace(options, model="local"))
    show(replace(answer, dates=args.dates), args.json)
    if answer.status == "answered":
        return 0
    if args.json:
        say(f"error: {answer.answer}")
    return 3 if answer.cost_usd or answer.held_usd or answer.status == "stopped" or answer.repairs else 2


def _question(args: argparse.Namespace) -> str | Query:
    from lexeval.contracts.agent.service import EXAMPLE

    names = {name: getattr(args, name) for name in ("clause", "fund", "trust", "custodian", "party", "within")}
    if args.question and (args.task or any(names.values())):
        raise InputError("give a question in words, or --task with its names, not both.")
    if not args.question and not args.task:
        raise InputError(f"there is no question. Give --task, or words such as: {EXAMPLE}.")
    return " ".join(args.question) if args.question else Query(args.task, **names)


def _answer(store: Store, question: str | Query, options: AgentOptions) -> Answer:
    from lexeval._support.files import write_text
    from lexeval._support.home import home
    from lexeval.contracts.agent.agent import Agent

    digest = hashlib.sha256(bytes(store.folder.resolve())).hexdigest()[:16]
    last = home() / "contracts" / f"last-answer-{digest}.json"
    shown = options.progress and options.model and sys.stderr.isatty()
    with Agent(**vars(options)) as agent:
        _recall(agent, last)
        answer = agent.ask(question, progress=say if shown else None)
        if answer.status == "answered" and agent.last:
            with suppress(InputError):  # an answer that was paid for is shown even on a full disk
                write_text(last, json.dumps({"format": _LAST_FORMAT, **asdict(agent.last)}))
    return answer


def _recall(agent: Agent, last: Path) -> None:
    from lexeval.contracts.agent.turn import Earlier

    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(last.read_bytes())
        if saved.pop("format") == _LAST_FORMAT:
            agent.last = Earlier(**saved)


def _serve(args: argparse.Namespace, store: Store) -> int:
    from lexeval.contracts.page import serve

    serve(**_options(args, ServeOptions, store))
    return 0

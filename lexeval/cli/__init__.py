"""The `lexeval` command. Each sub-command is a module with `configure(parser)`, imported only when it is run."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from lexeval import __version__
from lexeval.cli.output import say
from lexeval.errors import InputError, LexevalError, LexevalWarning, NothingAnsweredError, unknown

COMMANDS = {
    "tasks": "list the tasks, or one task's labels",
    "prompts": "print the prompts of a run, as JSON Lines",
    "estimate": "price a run; nothing is sent",
    "eval": "ask a model under a budget, and score its answers",
    "study": "compare models, prompts and tasks under one budget, and decide",
    "score": "score a run again, or a file of answers",
    "baselines": "score guessers and trained baselines",
    "compare": "test whether two runs differ",
    "report": "write runs as a page, Markdown, LaTeX or CSV",
    "pick": "draw a random sample of your own texts, as a sheet to label",
    "classify": "label your own unlabelled texts",
    "audit": "list the rows whose gold label is most likely wrong",
    "paper": "score the published ChatGPT answers under both matchers",
    "tax": "fresh tax exams, with and without the law",
    "contracts": "facts from custody contracts, and an agent over them",
}
_EPILOG = """try:
  lexeval estimate ledgar --data sample
  lexeval eval ledgar --data sample

exit codes: 0 done; 2 bad input or set-up, nothing spent; 3 stopped early, the work so far saved;
4 done, and below the bar that was asked for"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if argv is None:
        _own_process()
    with warnings.catch_warnings():
        warnings.simplefilter("always", LexevalWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            code = _dispatch(list(sys.argv[1:] if argv is None else argv))
            sys.stdout.flush()
            return code
        except LexevalError as error:
            say(f"error: {error}")
            return 2 if isinstance(error, InputError | NothingAnsweredError) else 3
        except KeyboardInterrupt:
            say("error: interrupted. What was answered is saved, and the same command goes on from there.")
            return 3
        except BrokenPipeError:  # the reader has had enough, as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0


def _own_process() -> None:
    # A command's objects are mostly imports that live to its end, and collecting them would cost it 0.3 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot take a table's rules


def _dispatch(argv: list[str]) -> int:
    parser = _Parser(
        prog="lexeval",
        description="How good is a language model at a legal task, and what will finding out cost?",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"lexeval {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    chosen = argv[0] if argv else "-"
    if not chosen.startswith("-") and chosen not in COMMANDS:
        raise InputError(unknown("command", chosen, COMMANDS))
    for name, summary in COMMANDS.items():
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            import_module(f"lexeval.cli.{name}").configure(sub)
    args, extra = parser.parse_known_args(argv or ["--help"])
    if extra:
        raise InputError(f"unexpected {' '.join(extra)!r}. See `lexeval {chosen} --help`.")
    return int(args.run(args))

"""The `lexeval` command. `commands.py` has the table of its commands."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from lexeval import __version__
from lexeval.cli.commands import COMMANDS
from lexeval.cli.output import EXIT_BAD_INPUT, EXIT_STOPPED, say
from lexeval.cli.parser import Parser, add_commands
from lexeval.errors import InputError, LexevalError, LexevalWarning, NothingAnsweredError

_EPILOG = """examples:
  lexeval estimate ledgar --data sample
  lexeval eval ledgar --data sample

exit codes:
  0  The command finished.
  2  The input or the set-up is wrong. Nothing was spent.
  3  The command stopped early. The work so far is saved.
  4  The command finished, but the score failed --fail-under or --fail-on-drop."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (by default, the process's arguments), and return its exit code."""
    if argv is None:
        _own_process()
        argv = sys.argv[1:]
    with warnings.catch_warnings():
        warnings.simplefilter("always", LexevalWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            code = _run_command(list(argv))
            sys.stdout.flush()
            return code
        except (InputError, NothingAnsweredError) as error:
            say(f"error: {error}")
            return EXIT_BAD_INPUT
        except LexevalError as error:
            say(f"error: {error}")
            return EXIT_STOPPED
        except KeyboardInterrupt:
            say("error: interrupted. The answers so far are saved. Run the same command again to resume.")
            return EXIT_STOPPED
        except BrokenPipeError:  # the program that reads the output has closed it, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0


def _own_process() -> None:
    """Apply the settings that are only safe when lexeval is the whole process."""
    # Most of a command's objects are imports that live until it ends, and collecting them would take 0.3 s.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows cannot encode the lines of a table


def _run_command(argv: list[str]) -> int:
    parser = Parser(
        prog="lexeval",
        description="Measure how good a language model is at a legal task, and what it will cost.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"lexeval {__version__}")
    add_commands(parser, COMMANDS, argv)
    args, unexpected = parser.parse_known_args(argv or ["--help"])
    if unexpected:
        raise InputError(f"unexpected {' '.join(unexpected)!r}. See `{args.command_name} --help`.")
    return int(args.run(args))

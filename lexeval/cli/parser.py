"""What a command consists of, and how a table of commands becomes an argument parser."""

from __future__ import annotations

import argparse
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from lexeval.cli import flags
from lexeval.errors import InputError, unknown
from lexeval.options import Options


class Argument:
    """An argument that no option class declares. It takes the parameters of argparse's `add_argument`."""

    def __init__(self, *names: str, **settings: Any) -> None:
        self.names = names
        self.settings = settings


@dataclass(frozen=True)
class Command:
    """One row of a table of commands.

    Attributes:
        summary: The line that describes the command in `--help`.
        run: Takes the parsed arguments, does the work and returns the exit code.
        options: The option classes whose fields become flags. A class that is given as `module:Class` is imported
            only when the command is chosen.
        arguments: The positional arguments, and the flags that no option class declares.
        leave_out: The options that get no flag, or `module:NAME` of a list of them.
        common: The options that `--help` lists first.
        examples: The text that `--help` shows under the summary.
    """

    summary: str
    run: Callable[[argparse.Namespace], int]
    options: Sequence[type[Options] | str] = ()
    arguments: Sequence[Argument] = ()
    leave_out: Sequence[str] | str = ()
    common: Sequence[str] = ()
    examples: str = ""


@dataclass(frozen=True)
class CommandGroup:
    """A command that has commands of its own. `table` is their table, as `module:NAME`, imported when it is chosen."""

    summary: str
    table: str
    examples: str = ""


class Parser(argparse.ArgumentParser):
    """An argument parser that raises `InputError` instead of ending the process."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("action", None, flags.StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


JSON = Argument("--json", action="store_true", help="print the result as JSON, with scores as fractions")
DETAILS = Argument(
    "--details", action="store_true", help="also show every note, each label's scores and the most common errors"
)
FAIL_UNDER = Argument(
    "--fail-under", type=flags.share, metavar="SHARE", help="exit with code 4 if the main score is below this, e.g. 0.8"
)


def add_commands(
    parser: argparse.ArgumentParser, table: Mapping[str, Command | CommandGroup], argv: Sequence[str]
) -> None:
    """List a table's commands in the parser. Only the one that `argv` starts with gets its flags, to save imports."""
    chosen = argv[0] if argv else "--help"
    if not chosen.startswith("-") and chosen not in table:
        raise InputError(unknown("command", chosen, table))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in table.items():
        subparser = subparsers.add_parser(
            name,
            help=command.summary,
            description=_description(command),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            add_help=isinstance(command, CommandGroup),
        )
        if name != chosen:
            continue
        if isinstance(command, CommandGroup):
            add_commands(subparser, pkgutil.resolve_name(command.table), argv[1:])
        else:
            _add_arguments(subparser, command)


def _description(command: Command | CommandGroup) -> str:
    sentence = f"{command.summary[0].upper()}{command.summary[1:]}."
    return f"{sentence}\n\n{command.examples}".strip()


def _add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    option_classes = [_imported(each) for each in command.options]
    first_group = parser.add_argument_group("common options" if command.common else "options")
    for name in command.common:
        flags.add_option(first_group, option_classes[0], name)

    for argument in command.arguments:
        is_flag = argument.names[0].startswith("-")
        group = first_group if is_flag else parser
        group.add_argument(*argument.names, **argument.settings)
    if option_classes:  # a usage line that lists every flag would fill the screen
        required = [argument for argument in command.arguments if _is_in_usage(argument)]
        parser.usage = " ".join(["%(prog)s", *map(_usage, required), "[options]"])
    first_group.add_argument("-h", "--help", action="help", help="show this help")

    for option_class in option_classes:
        flags.add_options(parser, option_class, leave_out=[*_imported(command.leave_out), *command.common])
    parser.set_defaults(run=command.run, command_name=parser.prog)


def _imported(value: Any) -> Any:
    """Import what a string such as `module:NAME` refers to. Return any other value unchanged."""
    return pkgutil.resolve_name(value) if isinstance(value, str) else value


def _is_in_usage(argument: Argument) -> bool:
    return not argument.names[0].startswith("-") or argument.settings.get("required", False)


def _usage(argument: Argument) -> str:
    name = argument.names[0]
    metavar = argument.settings["metavar"]
    if name.startswith("-"):
        return f"{name} {metavar}"
    forms = {None: "{0}", "?": "[{0}]", "*": "[{0} ...]", "+": "{0} [{0} ...]"}
    return forms[argument.settings.get("nargs")].format(metavar)

"""Flags, made from the option classes. A flag that is not given is left out, so that the library's default applies."""

from __future__ import annotations

import argparse
import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import Field, fields
from functools import partial
from typing import Any

from lexeval.errors import InputError
from lexeval.options import Flag, Options, base_type, flag_name, listed

_NUMBER_TYPES = {"int": int, "float": float}
_SWITCH_VALUES = {"off": [False], "on": [True], "both": [False, True]}


class StoreOnce(argparse.Action):
    """Store a flag's value, and refuse a second value, which would silently replace the first."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if self.nargs == 0:
            value = _is_switched_on(flag)
        typed = vars(namespace).setdefault("_typed", {})
        if self.dest in typed and typed[self.dest] != value:
            from lexeval.studies.options import StudyOptions

            fix = "Give it once."
            if self.dest == "model" or self.dest in StudyOptions.GRID:
                fix += " To compare several values, use `lexeval study`."
            raise InputError(f"{flag} was given more than once, but it takes one value here. {fix}")
        typed[self.dest] = value
        setattr(namespace, self.dest, value)


class _AddToGrid(argparse.Action):
    """Store a flag's value, or the list of its values if it is repeated."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if self.nargs == 0:
            value = _is_switched_on(flag)
        if self.dest in namespace:
            value = [*listed(getattr(namespace, self.dest)), value]
        setattr(namespace, self.dest, value)


def _is_switched_on(flag: str | None) -> bool:
    return not str(flag).startswith("--no-")


def add_options(parser: argparse.ArgumentParser, kind: type[Options], *, leave_out: Collection[str] = ()) -> None:
    """Add a flag for each option, under the first sentence of the docstring of the class that first declares it."""
    groups: dict[type, Any] = {}
    for declared in fields(kind):
        if "flag" not in declared.metadata or declared.name in leave_out:
            continue
        owner = next(each for each in reversed(kind.__mro__) if declared.name in inspect.get_annotations(each))
        if owner not in groups:
            title = (owner.__doc__ or "").partition(".")[0]
            groups[owner] = parser.add_argument_group(title[:1].lower() + title[1:])
        add_option(groups[owner], kind, declared.name)


def add_option(group: Any, kind: type[Options], name: str) -> None:
    """Add the flag of one option to an argument group."""
    declared = next(each for each in fields(kind) if each.name == name)
    flag: Flag = declared.metadata["flag"]
    long_name = "--" + name.replace("_", "-")
    names = [each for each in dict.fromkeys([flag.short, flag_name(name), long_name]) if each]
    settings: dict[str, Any] = {"dest": name, "default": argparse.SUPPRESS, "help": flag.help.replace("%", "%%")}
    settings["action"] = _AddToGrid if name in kind.GRID else StoreOnce
    if base_type(declared) != "bool":
        settings |= _value_settings(declared, flag)
        settings["help"] += _default_help(declared, flag)
    elif flag.many:
        settings |= {"nargs": "?", "const": [True], "type": _switch, "metavar": "both"}
    elif declared.default is True:
        names = [f"--no-{long_name[2:]}"]
        settings |= {"nargs": 0, "help": f"do not {settings['help']}"}
    elif declared.default is None or name in kind.GRID:
        names.append(f"--no-{long_name[2:]}")
        settings["nargs"] = 0
    else:
        settings["nargs"] = 0
    group.add_argument(*names, **settings)


def values(args: argparse.Namespace, kind: type[Options]) -> dict[str, Any]:
    """Return the flags that were given, as keyword arguments. At a terminal, a missing budget will be asked for."""
    keywords: dict[str, Any] = {}
    for declared in fields(kind):
        if declared.name in args:
            value = getattr(args, declared.name)
            flag = declared.metadata.get("flag")
            keywords[declared.name] = flag.read(value) if flag and flag.read else value
        elif declared.name == "ask_budget" and is_interactive():
            keywords["ask_budget"] = _ask_budget
    return keywords


def is_interactive() -> bool:
    """Return whether there is a person at a terminal who can answer a question."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def share(text: str) -> float:
    """Read a share that is written as `0.8` or as `80%`."""
    with suppress(ValueError):
        value = float(text.removesuffix("%"))
        if text.endswith("%"):
            value /= 100
        if 0 <= value <= 1:
            return value
    raise argparse.ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.8 or 80%")


def _value_settings(declared: Field[Any], flag: Flag) -> dict[str, Any]:
    """Return argparse's settings for a flag that takes a value."""
    number_type = _NUMBER_TYPES.get(base_type(declared))
    convert: Callable[[str], Any] = str
    metavar = "NAME"
    if number_type:
        convert = partial(_number, number_type, flag.choices)
        metavar = "N"
    elif flag.choices:
        convert = str.lower
        metavar = "|".join(flag.choices)
    settings: dict[str, Any] = {"type": convert, "metavar": flag.metavar or metavar}
    if flag.many:
        settings |= {"nargs": "+", "action": "extend"}
    elif flag.repeat:
        settings["action"] = "append"
    return settings


def _default_help(declared: Field[Any], flag: Flag) -> str:
    if "(default" in flag.help or not isinstance(declared.default, str | int | float):
        return ""
    if isinstance(declared.default, float):
        return f" (default: {declared.default:g})"
    return f" (default: {declared.default})"


def _number(kind: type, words: Collection[str], text: str) -> Any:
    """Read a number, or one of the words that may stand in its place."""
    if text.lower() in words:
        return text.lower()
    try:
        return kind(text.strip().removeprefix("$"))
    except ValueError:
        wanted = " or ".join(["a whole number" if kind is int else "a number", *words])
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}") from None


def _switch(text: str) -> list[bool]:
    if text.lower() not in _SWITCH_VALUES:
        raise argparse.ArgumentTypeError(f"{text!r} is not on, off or both")
    return list(_SWITCH_VALUES[text.lower()])


def _ask_budget(most: float) -> float:
    from lexeval.models.prices import dollars

    print(f"This costs at most {dollars(most)}. Budget in USD (Enter to cancel): ", end="", file=sys.stderr, flush=True)
    try:
        return float(sys.stdin.readline().strip().removeprefix("$"))
    except ValueError:
        raise InputError(
            "no budget was given, so nothing was sent. Type an amount such as 0.50, or pass --budget."
        ) from None

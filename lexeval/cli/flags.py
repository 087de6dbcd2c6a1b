"""Flags, made from the option classes. One that is not given is left out, so the library's default is the only one."""

from __future__ import annotations

import argparse
import inspect
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import Field, fields
from functools import partial
from typing import Any

from lexeval.errors import InputError
from lexeval.options import Flag, Options, base_type, flag_name


def add_options(parser: argparse.ArgumentParser, kind: type[Options], *, leave_out: Collection[str] = ()) -> None:
    """A flag for each option, grouped under the docstring of the class that first declares it."""
    groups: dict[type, Any] = {}
    for declared in fields(kind):
        flag: Flag | None = declared.metadata.get("flag")
        if flag and declared.name not in leave_out:
            owner = next(each for each in reversed(kind.__mro__) if declared.name in inspect.get_annotations(each))
            title = (owner.__doc__ or "").partition(".")[0]
            groups[owner] = groups.get(owner) or parser.add_argument_group(title[:1].lower() + title[1:])
            _add(groups[owner], declared, flag)


def values(args: argparse.Namespace, kind: type[Options]) -> dict[str, Any]:
    """The flags that were given, as keyword arguments. At a terminal, a missing budget is asked for."""
    found = {}
    for declared in fields(kind):
        if declared.name in args:
            read = getattr(declared.metadata.get("flag"), "read", None)
            found[declared.name] = read(getattr(args, declared.name)) if read else getattr(args, declared.name)
        elif declared.name == "ask_budget" and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty():
            found["ask_budget"] = _ask_budget
    return found


def _add(group: Any, declared: Field[Any], flag: Flag) -> None:
    name, kind, default = "--" + declared.name.replace("_", "-"), base_type(declared), declared.default
    names = dict.fromkeys(filter(None, (flag.short, flag_name(declared.name), name)))
    how: dict[str, Any] = {"dest": declared.name, "default": argparse.SUPPRESS, "help": flag.help.replace("%", "%%")}
    if kind == "bool" and flag.many:
        how |= {"nargs": "?", "const": [True], "type": _switch, "metavar": "both"}
    elif kind == "bool" and default is True:
        names, how = {f"--no-{name[2:]}": None}, how | {"action": "store_false", "help": f"do not {how['help']}"}
    elif kind == "bool":
        how["action"] = argparse.BooleanOptionalAction if default is None else "store_true"
    else:
        number = {"int": int, "float": float}.get(kind)
        how["type"] = partial(_number, number, flag.choices) if number else str.lower if flag.choices else str
        how["metavar"] = flag.metavar or ("N" if number else "|".join(flag.choices) or "NAME")
        how |= {"nargs": "+", "action": "extend"} if flag.many else {"action": "append"} if flag.repeat else {}
        if isinstance(default, str | int | float) and "(default" not in flag.help:
            how["help"] += f" (default: {default:g})" if isinstance(default, float) else f" (default: {default})"
    group.add_argument(*names, **how)


def _number(kind: type, words: Collection[str], text: str) -> Any:
    try:
        return text.lower() if text.lower() in words else kind(text.strip().removeprefix("$"))
    except ValueError:
        wanted = " or ".join(["a whole number" if kind is int else "a number", *words])
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}") from None


def _switch(text: str) -> list[bool]:
    if (found := {"off": [False], "on": [True], "both": [False, True]}.get(text.lower())) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not on, off or both")
    return found


def add_task(parser: argparse.ArgumentParser) -> None:
    """The task, as the first argument."""
    parser.add_argument(
        "task", metavar="TASK", help="a LexGLUE task, all, legalbench:NAME|CATEGORY|all, or a file of your own"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON value; scores are fractions")


def add_details(parser: argparse.ArgumentParser) -> None:
    """`--details`."""
    parser.add_argument("--details", action="store_true", help="add each label's scores and the commonest confusions")


def add_bar(parser: argparse.ArgumentParser) -> None:
    """`--fail-under`."""
    summary = "exit with 4 if the task's main score is below this, such as 0.8"
    parser.add_argument("--fail-under", type=share, metavar="SHARE", help=summary)


def add_run(parser: argparse.ArgumentParser, kind: type[Options], *, leave_out: Collection[str] = ()) -> None:
    """The flags of a command that scores. `estimate` and `prompts` take them too, so that one word previews a run."""
    add_json(parser)
    add_details(parser)
    add_bar(parser)
    add_options(parser, kind, leave_out=leave_out)


def _ask_budget(most: float) -> float:
    from lexeval.models.prices import dollars

    print(f"This costs at most {dollars(most)}. Budget in USD (Enter to cancel): ", end="", file=sys.stderr, flush=True)
    try:
        return _dollars(sys.stdin.readline())
    except argparse.ArgumentTypeError:
        raise InputError(
            "no budget was given, so nothing was sent. Type a sum such as 0.50, or pass --budget."
        ) from None


def share(text: str) -> float:
    """`0.8` or `80%`."""
    with suppress(ValueError):
        if 0 <= (found := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return found
    raise argparse.ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.8 or 80%")


def _dollars(text: str) -> float:
    try:
        return float(text.strip().removeprefix("$"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a sum in US dollars, such as 0.50") from None

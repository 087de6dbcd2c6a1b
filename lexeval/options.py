"""Options as frozen dataclasses. Each field is declared once, and is a keyword argument and a flag of the same name.

An options object keeps one record of what the user gave, `given`. Its attributes are that record with the defaults
filled in. Records from several sources are merged by one rule: the later source wins for every option that it has,
even if its value is the default. The order is defaults, then stored settings or a file, then flags or keywords.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import partial, wraps
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, Self, TypeVar

from lexeval.errors import InputError, unknown

T = TypeVar("T")
P = ParamSpec("P")
Kind = TypeVar("Kind", bound="Options")


@dataclass(frozen=True, slots=True)
class Flag:
    """What is known about an option besides its type. A type that starts with `int`, `float` or `bool` is checked."""

    help: str
    metavar: str = ""
    least: float = 0
    most: float = math.inf
    choices: Collection[str] = ()
    """All the values that the option takes or, for a number, the words that are also accepted."""
    short: str = ""
    many: bool = False
    """Whether the option also takes a list. Its flag then takes several values, and may be repeated."""
    repeat: bool = False
    """Like `many`, but the flag takes one value each time, so that a positional argument can follow it."""
    read: Callable[[Any], Any] | None = None
    """Converts what was typed on the command line to the option's value."""
    none_is_off: bool = False
    """For an option whose default is None: whether None turns it off, as in "no system prompt".

    Otherwise None asks lexeval to find the value, as for a price, and so does not replace a stored one.
    """


def option(default: T, help: str, metavar: str = "", **flag: Any) -> T:
    """Declare a field of `Options`; see `Flag`. A field declared in any other way has no flag."""
    return field(default=default, metadata={"flag": Flag(help, metavar, **flag)})


def listed(value: Any) -> list[Any]:
    """Return one value, or several, as a list."""
    return list(value) if isinstance(value, list | tuple) else [value]


def flag_name(name: str) -> str:
    """Return `--max-output` for `max_output`."""
    dashes = "-" if len(name) == 1 else "--"
    return dashes + name.replace("_", "-")


def base_type(declared: Field[Any]) -> str:
    """Return the first name in a field's annotation, such as `int` for `int | None`."""
    return str(getattr(declared.type, "__name__", declared.type)).partition(" ")[0]


def expand_grid(options: Mapping[str, Any], names: Collection[str]) -> list[dict[str, Any]]:
    """Return a copy of `options` for each combination of the values that it lists under `names`.

    >>> expand_grid({"shots": [0, 2], "cot": True}, ["shots", "cot"])
    [{'shots': 0, 'cot': True}, {'shots': 2, 'cot': True}]
    """
    varied = {name: listed(value) for name, value in options.items() if name in names}
    for name, values in varied.items():
        if not values:
            raise InputError(f"the list for {flag_name(name)} is empty. Give it at least one value, or leave it out.")
    return [{**options, **dict(zip(varied, values, strict=True))} for values in product(*varied.values())]


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Groups combine by inheritance, so a `__post_init__` calls its parent's first."""

    __slots__ = ("_given",)  # a slot, so that `vars` shows only the options

    GRID: ClassVar[Collection[str]] = ()
    """The options that normally take one value, but here also take a list, which makes a grid."""

    if TYPE_CHECKING:
        _given: ClassVar[dict[str, Any]]
    else:  # hidden from type checkers, which would otherwise not check the fields as arguments

        def __new__(cls, *arguments, **keywords):
            self = super().__new__(cls)
            positional = dict(zip(cls.__match_args__, arguments, strict=False))
            object.__setattr__(self, "_given", positional | keywords)
            return self

    def __post_init__(self) -> None:
        for declared in fields(self):
            flag = declared.metadata.get("flag")
            if flag is None:
                continue
            value = getattr(self, declared.name)
            takes_list = flag.many or flag.repeat or declared.name in self.GRID
            values = listed(value) if takes_list else [value]
            for each in values:
                _check_value(declared, flag, each)
        if not self.awaits_stored_options:
            self.refuse_unused()

    @property
    def awaits_stored_options(self) -> bool:
        """Whether a run may supply more options. `refuse_unused` must then be called once they are merged."""
        return False

    def refuse_unused(self) -> None:
        """Raise an error for an option that has no effect without another one. An override calls its parent's first."""

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self._given), ()

    @property
    def given(self) -> dict[str, Any]:
        """The options that the caller gave, in the order of their declaration, even those that equal the default."""
        given = {}
        for declared in fields(self):
            name = declared.name
            if name in self._given and not _is_left_to_lexeval(declared, self._given[name]):
                given[name] = self._given[name]
        return given

    @classmethod
    def of(cls, given: Mapping[str, Any], *arguments: Any) -> Self:
        """Make the options from keyword arguments. An unknown name is answered with the valid ones."""
        valid = [declared.name for declared in fields(cls)]
        wrong = sorted(given.keys() - valid)
        if wrong:
            raise InputError(unknown("option", wrong[0], valid))
        return cls(*arguments, **given)

    @classmethod
    def of_shared(cls, given: Mapping[str, Any]) -> Self:
        """Make the options from a record that several suites share.

        Options of the other suites are left out, and so is a None that only another suite accepts.
        """
        own = {}
        for declared in fields(cls):
            name = declared.name
            if name in given and (given[name] is not None or _accepts_none(declared)):
                own[name] = given[name]
        return cls(**own)

    def over(self, stored: Mapping[str, Any]) -> Self:
        """Return these options, with the `stored` values for those that were not given."""
        return type(self)(**{**stored, **self.given})

    def updated(self, **changes: Any) -> Self:
        """Return a copy with these changes. `dataclasses.replace` would mark every option as given."""
        return type(self)(**self.given | changes)

    def to(self, kind: type[Kind], **changes: Any) -> Kind:
        """Return another group of options, with the given values that belong to it, and otherwise its own defaults."""
        return kind.of_shared(self.given | changes)

    def refuse(self, *names: str, why: str, fix: str = "Drop it.") -> None:
        """Raise an error if one of these options asks for something that would be ignored.

        A value that equals the default asks for nothing, so it is accepted.
        """
        for declared in fields(self):
            if declared.name in names and not _is_default(declared, getattr(self, declared.name)):
                raise InputError(f"{why}, so {flag_name(declared.name)} would be ignored. {fix}")


def takes(kind: Callable[P, Kind]) -> Callable[[Callable[[Kind], T]], Callable[P, T]]:
    """Make a function of one options object take that class's arguments, which editors complete and `help` explains."""

    def decorate(function: Callable[[Kind], T]) -> Callable[P, T]:
        group: Any = kind

        @wraps(function)
        def call(*arguments: P.args, **given: P.kwargs) -> T:
            return function(group.of(given, *arguments))

        parameters = list(inspect.signature(group.__init__).parameters.values())[1:]  # without `self`
        vars(call).update(__signature__=inspect.signature(function).replace(parameters=parameters))
        lines = [f"{inspect.getdoc(function)}", "", "Args:"]
        for declared in fields(group):
            if "flag" in declared.metadata:
                lines.append(f"    {declared.name}: {declared.metadata['flag'].help}")
        call.__doc__ = "\n".join(lines)
        return call

    return decorate


def check_number(name: str, value: object, least: float, *, whole: bool = True, most: float = math.inf) -> None:
    """Raise an error unless an option's value is None or a finite number within the bounds."""
    if value is None:
        return
    is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if is_number and isinstance(value, int | float) and least <= value <= most and value != math.inf:
        return
    number = "whole number" if whole else "number"
    bounds = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise InputError(f"{flag_name(name)} must be a {number} {bounds}, not {value!r}.")


def _is_left_to_lexeval(declared: Field[Any], value: object) -> bool:
    flag = declared.metadata.get("flag")
    return value is None and declared.default is None and not (flag and flag.none_is_off)


def _accepts_none(declared: Field[Any]) -> bool:
    return declared.default is None or "None" in str(declared.type)


def _is_default(declared: Field[Any], value: object) -> bool:
    # Other values, such as a data frame, may not support `==`.
    return value is declared.default or (isinstance(value, str | int | float) and value == declared.default)


def _check_value(declared: Field[Any], flag: Flag, value: object) -> None:
    name = declared.name
    kind = base_type(declared)
    if value is None:
        if not _accepts_none(declared):
            raise InputError(f"{flag_name(name)} cannot be None. Leave it out for the default.")
    elif isinstance(value, str) and value in flag.choices:
        return
    elif kind in ("int", "float"):
        check_number(name, value, flag.least, whole=kind == "int", most=flag.most)
    elif kind == "bool" and not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    elif flag.choices:
        raise InputError(unknown(flag_name(name), str(value), flag.choices))

"""Tools from functions: the model's manual and the type checker's stubs are both made from their signatures."""

import doctest
import inspect
import sys
from collections import abc
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from datetime import date
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from lexeval.contracts.agent import clause_tools, fact_tools, records, review_tool
from lexeval.contracts.agent.desk import Desk
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError

PREVIOUS = "previous"
_BUILT_IN: tuple[Callable[..., Any], ...] = (
    fact_tools.find_contracts,
    fact_tools.find_masters,
    fact_tools.get_master_dates,
    fact_tools.get_termination_dates,
    fact_tools.find_due,
    fact_tools.get_governing_law,
    fact_tools.get_funds,
    fact_tools.get_parties,
    clause_tools.get_clauses,
    clause_tools.summarize_clauses,
    clause_tools.compare_clauses,
    clause_tools.search_clauses,
    review_tool.review_contracts,
    fact_tools.list_parties,
    fact_tools.cannot_answer,
)
# The sandbox runs these built-ins, but its type checker has never heard of them.
_PRELUDE = """\
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, TypedDict
def map(*args: Any) -> Any: ...
def filter(*args: Any) -> Any: ...
def format(*args: Any) -> str: ...
def hasattr(*args: Any) -> bool: ...
"""


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that a program may call. `takes` is the type of a first parameter that the program does not pass."""

    function: Callable[..., Any]
    takes: type | None
    signature: inspect.Signature
    header: str
    description: str
    examples: tuple[str, ...]


class _Written(str):
    """An annotation as the stubs spell it."""

    __repr__ = str.__str__


class Toolbox:
    """The built-in tools, and any that a user adds."""

    def __init__(self, more: Iterable[Callable[..., Any]] = ()) -> None:
        self.tools: dict[str, Tool] = {}
        self._names: dict[type, str] = {}
        self._records: list[str] = []
        for function in (*_BUILT_IN, *more):
            self.add(function)

    def add(self, function: Callable[..., Any]) -> None:
        """Add a function that has a docstring and annotated parameters. Its `>>>` lines are its examples."""
        name = getattr(function, "__name__", repr(function))
        if not inspect.isroutine(function) or not name.isidentifier() or not function.__doc__:
            raise InputError(
                f"the tool {name} must be a named function with a docstring, because the model reads that."
            )
        if name in self.tools or name == PREVIOUS:
            raise InputError(f"there is already a tool named {name}. Rename the function.")
        try:
            hints = get_type_hints(function)
        except NameError as error:
            raise InputError(f"the annotations of the tool {name} cannot be read: {error}. Import that name.") from None
        parameters = list(inspect.signature(function).parameters.values())
        if bare := [each.name for each in parameters if each.name not in hints]:
            raise InputError(f"the tool {name} needs a type for {bare[0]}, as in `{bare[0]}: str`.")
        takes = hints[parameters.pop(0).name] if parameters and hints[parameters[0].name] in (Desk, Store) else None
        signature = inspect.Signature(
            [each.replace(annotation=self._written(hints[each.name]), default=_default(each)) for each in parameters],
            return_annotation=self._written(hints.get("return", Any)),
        )
        manual = inspect.cleandoc(function.__doc__)
        examples = tuple(example.source.strip() for example in doctest.DocTestParser().get_examples(manual))
        description = " ".join(manual.partition(">>>")[0].split())
        self.tools[name] = Tool(function, takes, signature, f"def {name}{signature}", description, examples)

    @property
    def records(self) -> list[str]:
        """The class of each kind of record that the tools take or return."""
        return self._records

    @property
    def stubs(self) -> str:
        """What the type checker knows."""
        headers = (f"{tool.header}: ..." for tool in self.tools.values())
        return "\n".join([_PRELUDE, *self._records, *headers, f"{PREVIOUS}: list[Contract]"])

    def _written(self, kind: Any) -> _Written:
        return _Written(self._type(kind))

    def _type(self, kind: Any) -> str:
        """A type as it is inside the sandbox, where records are dicts and other collections are lists."""
        origin, arguments = get_origin(kind), get_args(kind)
        if kind in (str, int, float, bool, date, list, dict, NoneType):
            return "None" if kind is NoneType else str(kind.__name__)
        if origin is Literal:
            return f"Literal[{', '.join(map(repr, arguments))}]"
        if origin in (Union, UnionType):
            return " | ".join(map(self._type, arguments))
        if origin in (list, set, frozenset, tuple, abc.Sequence, abc.Iterable):
            items = " | ".join(dict.fromkeys(self._type(each) for each in arguments if each is not ...)) or "Any"
            return f"{'Sequence' if origin in (abc.Sequence, abc.Iterable) else 'list'}[{items}]"
        if origin in (dict, abc.Mapping) and arguments:
            return f"dict[str, {self._type(arguments[1])}]"
        return self._record(kind) if is_typeddict(kind) or is_dataclass(kind) else "Any"

    def _record(self, kind: Any) -> str:
        if kind not in self._names:
            name = kind.__name__.removesuffix("Record") if kind.__module__ == records.__name__ else kind.__name__
            self._names[kind] = name = f"{name}{len(self._names)}" if name in self._names.values() else name
            keys = "; ".join(f"{key}: {self._type(each)}" for key, each in get_type_hints(kind).items())
            self._records.append(f"class {name}(TypedDict): {keys or '...'}")
        return self._names[kind]


def tools_in(file: Path) -> list[Callable[..., Any]]:
    """Import a user's Python file, and take the functions that it defines, but for those named `_like_this`."""
    name = f"lexeval_tools_{file.stem}"
    loader = SourceFileLoader(name, str(file.expanduser()))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = loader.path
    try:
        loader.exec_module(module)
    except Exception as error:  # a user's file can fail in any way that Python can
        raise InputError(f"cannot import the tools in {file}: {type(error).__name__}: {error}.") from None
    own = [each for each in vars(module).values() if inspect.isfunction(each) and each.__module__ == name]
    public: list[Callable[..., Any]] = [function for function in own if not function.__name__.startswith("_")]
    if not public:
        raise InputError(
            f"{file} defines no public function. Write each tool as a function with type hints and a docstring."
        )
    return public


def _default(parameter: inspect.Parameter) -> object:
    simple = parameter.default is parameter.empty or isinstance(parameter.default, str | int | float | NoneType)
    return parameter.default if simple else _Written("...")

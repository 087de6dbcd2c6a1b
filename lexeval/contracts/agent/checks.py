"""From a model's reply to a program that may be run. It is only parsed here."""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Iterator
from difflib import get_close_matches

from lexeval.contracts.agent.mistakes import Mistake
from lexeval.contracts.agent.toolbox import PREVIOUS, Toolbox
from lexeval.models.base import Completion
from lexeval.models.reasoning import without_reasoning

MODULES = ("collections", "datetime", "itertools", "json", "math", "re", "statistics", "typing")
LONGEST_PROGRAM = 20_000
_BLOCK = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)(?:```|\Z)", re.DOTALL | re.MULTILINE)
_FORBIDDEN_CALL = re.compile("open|exec|eval|compile|input|breakpoint|globals|locals|vars|[gs]etattr|exit|quit")
_FORBIDDEN_NODES = {
    ast.AsyncFunctionDef: "async",
    ast.Await: "await",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
}


def program_in(reply: Completion) -> str:
    """The last Python block of a reply, or the reply itself if it has none."""
    text = without_reasoning(reply.text)
    blocks = _BLOCK.findall(re.sub(r"(?<=\S)[ \t]*(```(?:python|py)\b)", r"\n\1", text))
    python = [code for language, code in blocks if language.lower().startswith("py")] or [code for _, code in blocks]
    return textwrap.dedent(python[-1] if python else text).strip().encode(errors="replace").decode()


def checked(code: str, toolbox: Toolbox, *, cut_off: bool, has_previous: bool) -> str:
    """The program, ending in the expression that is its answer; or else its first `Mistake`."""
    if cut_off or len(code) > LONGEST_PROGRAM:
        raise Mistake("cut_off", "the reply is longer than is allowed.")
    tree = _parse(code)
    nodes = list(ast.walk(tree))
    for node in nodes:
        if construct := _forbidden(node):
            raise Mistake("forbidden", construct, getattr(node, "lineno", None))
    _check_tools(nodes, toolbox)
    if not has_previous and uses_previous(code):
        raise Mistake("no_previous", f"there is no last answer, so {PREVIOUS} does not exist.")
    return _with_answer(code, tree)


def uses_previous(code: str) -> bool:
    """Whether a program that parses reads the last answer's contracts."""
    uses = {type(node.ctx) for node in ast.walk(_parse(code)) if isinstance(node, ast.Name) and node.id == PREVIOUS}
    return uses == {ast.Load}


def _parse(code: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except SyntaxError as error:
        if not re.search(r"\w\(|=", code):
            raise Mistake("no_code", "the reply holds no program.") from None
        raise Mistake("syntax", f"{error.msg}: {(error.text or '').strip()}", error.lineno) from None
    except (ValueError, RecursionError, MemoryError):
        raise Mistake("syntax", "the program cannot be parsed.") from None
    if not tree.body:
        raise Mistake("no_code", "the reply holds no program.")
    return tree


def _forbidden(node: ast.AST) -> str | None:
    match node:
        case ast.Import(names=names) if wrong := [each.name for each in names if each.name not in MODULES]:
            return f"{wrong[0]} cannot be imported; only {', '.join(MODULES)} can."
        case ast.ImportFrom(module=module, level=level) if level or module not in MODULES:
            return f"{module} cannot be imported; only {', '.join(MODULES)} can."
        case ast.Call(func=ast.Name(id=name)) if _FORBIDDEN_CALL.fullmatch(name):
            return f"{name}() is not allowed."
        case ast.Name(id=name) | ast.Attribute(attr=name) if name.startswith("__"):
            return f"{name} is not allowed."
    return f"{_FORBIDDEN_NODES[type(node)]} is not allowed." if type(node) in _FORBIDDEN_NODES else None


def _check_tools(nodes: list[ast.AST], toolbox: Toolbox) -> None:
    own = set(_bound_names(nodes))
    if redefined := sorted(own & toolbox.tools.keys()):
        raise Mistake("forbidden", f"{redefined[0]} is a tool, which exists already and cannot be defined again.")
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            name = node.func.id
            if name in toolbox.tools:
                _check_arguments(node, name, toolbox)
            elif name not in own and not hasattr(builtins, name):
                guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, toolbox.tools, 1, 0.5))
                raise Mistake("unknown_tool", f"there is no tool named {name}.{guess}", node.lineno)
    if not any(isinstance(node, ast.Name) and node.id in (*toolbox.tools, PREVIOUS) for node in nodes):
        raise Mistake("invented", "the program calls no tool.")


def _bound_names(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.arg(arg=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.alias(name=imported, asname=renamed):
                yield renamed or imported


def _check_arguments(call: ast.Call, name: str, toolbox: Toolbox) -> None:
    tool = toolbox.tools[name]
    keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
    if len(keywords) < len(call.keywords) or any(isinstance(each, ast.Starred) for each in call.args):
        return  # what * and ** hold is known only at run time
    try:
        tool.signature.bind(*call.args, **keywords)
    except TypeError as error:
        raise Mistake("arguments", f"{name}: {error}. It is `{tool.header}`.", call.lineno) from None


def _with_answer(code: str, tree: ast.Module) -> str:
    """Models also leave their answer in a last `print` or assignment, or in an `answer` set inside an `if`."""
    last = tree.body[-1]
    match last:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[answer])):
            before = code.encode().splitlines(keepends=True)[: last.lineno]
            head = (b"".join(before[:-1]) + before[-1][: last.col_offset]).decode()
            printed = ast.get_source_segment(code, answer) or ""
            code = head + (f"({printed})" if "\n" in printed else printed)
        case ast.Expr(value=answer):
            pass
        case ast.Assign(targets=[ast.Name(id=name)], value=answer):
            code = f"{code}\n{name}"
        case _:
            names = set(_bound_names(list(ast.walk(last))))
            return f"{code}\nanswer" if "answer" in names else code
    if not any(isinstance(node, ast.Name) for node in ast.walk(answer)):
        raise Mistake("invented", "the answer is written out, and owes nothing to the tools.", last.lineno)
    return code

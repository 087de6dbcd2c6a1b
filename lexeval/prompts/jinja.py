"""Jinja templates, rendered in a sandbox. A document, question or answer is only ever a value, so it stays text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexeval.errors import InputError, unknown

_PACKAGE = Path(__file__).parents[1]
if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
"""Inside the package in a wheel, beside it in a checkout."""


class Template:
    """A compiled template. If `variables` are listed, it may use no others. With `html`, values are escaped."""

    def __init__(
        self,
        name: str,
        source: str,
        variables: Collection[str] = (),
        *,
        html: bool = False,
        filters: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        from jinja2 import StrictUndefined, TemplateSyntaxError, meta

        self.name, self.source = name, source
        environment = _sandbox()(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, autoescape=html)
        environment.filters.update(filters or {})
        try:
            parsed = environment.parse(source)
            self.uses: set[str] = meta.find_undeclared_variables(parsed)
            self._compiled = environment.from_string(parsed)
        except TemplateSyntaxError as error:
            raise InputError(f"template {name}, line {error.lineno}: {error.message} Fix that line.") from None
        except RecursionError:
            raise InputError(f"template {name} is nested too deeply. Flatten it.") from None
        if variables and (wrong := sorted(self.uses.difference(variables))):
            raise InputError(f"template {name}: {unknown('variable', wrong[0], variables)}")

    def render(self, /, **values: Any) -> str:
        """The text for these values."""
        try:
            return self._compiled.render(values)
        except Exception as error:  # a user's template can fail in any way that Python can
            raise InputError(f"template {self.name} cannot be filled in: {error}. Fix the template.") from None


@cache
def _sandbox() -> type[Environment]:
    """Jinja's sandbox, which here checks each attribute of a type once. Those checks took most of a prompt's time."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    verdicts: dict[tuple[type, str], bool] = {}

    class RememberingSandbox(ImmutableSandboxedEnvironment):
        def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
            key = (type(obj), attr)  # Jinja's verdict depends on nothing else.
            if key not in verdicts:
                verdicts[key] = super().is_safe_attribute(obj, attr, value)
            return verdicts[key]

    return RememberingSandbox


@cache
def shipped(name: str) -> Template:
    """A template that comes with lexeval, such as `tax/grader`."""
    return Template(name, (TEMPLATES / f"{name}.txt").read_text(encoding="utf-8"))

"""Any `str -> str` callable as a model."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from lexeval.errors import InputError
from lexeval.models.adapter import ModelAdapter
from lexeval.models.base import Completion, Fault, Request
from lexeval.models.quoting import quoted, without_keys


class FunctionModel(ModelAdapter):
    """A plain function is called one prompt at a time, an async one concurrently. Its code may change: no cache."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.concurrency = None if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))) else 1

    async def complete(self, request: Request) -> Completion:
        prompt = "\n\n".join(message.content for message in request.messages)
        try:
            answer = await asyncio.to_thread(self.function, prompt)
            answer = await answer if inspect.isawaitable(answer) else answer
        except Exception as error:
            message = quoted(without_keys(str(error)))
            raise Fault(f"{self.name} raised {type(error).__name__}: {message}.", "skip", billed=True) from error
        if answer is not None and not isinstance(answer, str):
            raise InputError(f"the model {self.name} returned a {type(answer).__name__}. Return the answer as a str.")
        return Completion(answer or "", model=self.name)

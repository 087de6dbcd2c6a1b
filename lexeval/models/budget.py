"""The hard limit on spending. A request's worst case is reserved before it is sent."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable

from lexeval.errors import BudgetError, InputError
from lexeval.models.prices import dollars

_ROUNDING = 1e-12


class Budget:
    """What may be spent, what was, and what is reserved for requests in flight. It lives on one event loop."""

    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent = 0.0
        self.lost = 0.0
        """The part of `spent` for attempts that brought no answer."""
        self._reserved: list[float] = []
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()
        self._refusals = 0

    @property
    def in_flight(self) -> int:
        """The attempts not yet settled."""
        return len(self._reserved)

    def fits(self, usd: float) -> bool:
        """Whether this much more can be risked now."""
        if self.cap is None and usd:
            raise InputError("this model has a price, so it needs a cap. Add --budget USD (in Python: budget=).")
        return not usd or self.spent + math.fsum(self._reserved) + usd <= (self.cap or 0) + _ROUNDING

    async def reserve(self, most: Callable[[], float]) -> float:
        """Reserve a request's worst case, in turn, and return it. It may rise while the request waits.

        Requests in flight mostly cost less than is reserved for them, so one that does not fit waits for them first.
        """
        refusals = self._refusals
        async with self._turn:
            # Those who queued behind a refused request are refused too: letting short ones by would skew the sample.
            if refusals != self._refusals:
                raise self.reached()
            while not self.fits(usd := most()):
                if not self._reserved:
                    self._refusals += 1
                    raise self.reached()
                self._settled.clear()
                await self._settled.wait()
            self._reserved.append(usd)
        return usd

    def settle(self, reserved: float, cost: float) -> None:
        """Turn a reservation into what it really cost."""
        self._reserved.remove(reserved)
        self.spent += cost
        self._settled.set()

    def book(self, usd: float) -> None:
        """Count a sum as spent or, if it is negative, give it back."""
        self.spent += usd
        if self.spent <= _ROUNDING:
            self.spent = 0.0

    def reached(self) -> BudgetError:
        """The error for a request that does not fit."""
        return BudgetError(f"stopped at the {dollars(self.cap or 0)} budget. Run it again with a higher --budget.")

"""Ask in rounds, and only those arms that the decision still depends on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lexeval._support.progress import progress_bar
from lexeval.engine.arm import Arm
from lexeval.engine.runner import Runner
from lexeval.errors import ServerError, SetupError, StoppedError
from lexeval.models.prices import dollars
from lexeval.results.leaderboard import Leaderboard
from lexeval.results.record import StudyRecord
from lexeval.results.run import Run
from lexeval.scoring.sequential import race, rounds


class Contest:
    """A race, a search for the cheapest arm that reaches a bar, or both. Resuming replays it over the saved answers."""

    def __init__(self, runner: Runner[Any], record: StudyRecord, *, approved: bool) -> None:
        self._approved = approved
        self.record = record
        self._runner = runner
        self._arms = {arm.experiment.place: arm for arm in runner.arms}
        self.runs: dict[str, Run] = {place: arm.result() for place, arm in self._arms.items()}
        self._orders = {arm.task: list(self._arms[arm.place].experiment.order) for arm in record.arms}
        self._names = self._leaderboard().names
        self._racing = list(self._names) if record.race else []

    async def run(self, *, progress: bool) -> StoppedError | None:
        """Ask in rounds until the decision is reached. Return the error that ended this early, if one did."""
        most = max(map(len, self._orders.values()))
        total = sum(len(arm.outputs[0]) for arm in self._arms.values())
        wanted = self._names
        reached: dict[str, int] = {}
        with progress_bar("study, at most", total, done=self._answered(), show=progress) as bar:
            # The last size comes twice, because an arm that seemed too expensive may turn out cheaper in the end.
            for size in [*rounds(most), most]:
                arms = self._arms_of(wanted)
                reached |= dict.fromkeys(wanted, size)
                # Rows that failed wait for the end: asked in every round, they would be paid for in every round.
                stop = await self._advance(arms, size, retry_failed=False) if arms else None
                bar.set_postfix_str(f"{dollars(self._runner.session.budget.spent)} spent", refresh=False)
                bar.update(self._answered() - bar.n)
                if stop and (self._runner.session.halted or not isinstance(stop, ServerError)):
                    return stop
                try:
                    for place in (arm.experiment.place for arm in arms):
                        self.runs[place] = self._arms[place].result().after(self.runs[place])
                    wanted = self._still_needed(size)
                except SetupError as error:
                    return StoppedError(f"the answers are saved, but cannot be scored: {error}")
                if not wanted:
                    break
        return await self._retry_failed(reached)

    async def _advance(self, arms: list[Arm[Any]], size: int, *, retry_failed: bool = True) -> StoppedError | None:
        """Ask these arms their first rows. A replay needs no key or budget until it has something to pay for."""
        if not self._approved and await self._runner.remaining_usd(arms, size):
            await self._runner.approve()
            self._approved = True
        return await self._runner.advance(arms, size, retry_failed=retry_failed)

    async def _retry_failed(self, reached: Mapping[str, int]) -> StoppedError | None:
        """Ask the failed rows again, as far as each arm came. Those of an arm that has lost no longer matter."""
        stop = None
        lost = self._leaderboard().dropped
        for size in sorted(set(reached.values())):
            arms = self._arms_of([name for name in reached if reached[name] == size and name not in lost])
            arms = [arm for arm in arms if not arm.stopped]
            if arms:
                stop = await self._advance(arms, size) or stop
            if self._runner.session.halted:
                break
        broken = [arm for arm in self._arms.values() if arm.stopped]
        if broken and not stop:
            return ServerError(f"{broken[0].record.name}: {broken[0].stopped} The others went on without it.")
        return stop

    def _still_needed(self, size: int) -> list[str]:
        """The arms that need more than `size` rows. One whose server has failed leaves, but has not lost."""
        board = self._leaderboard()
        failed = {name for name in self._names if any(arm.stopped for arm in self._arms_of([name]))}
        self._racing = [name for name in self._racing if name not in failed]
        if len(self._racing) > 1:
            self._drop_losers(board, size)
        wanted = set(self._racing) if len(self._racing) > 1 else set()
        if board.bar:
            wanted.update(board.bar.open)
        return [name for name in self._names if name in wanted - failed]

    def _drop_losers(self, board: Leaderboard, size: int) -> None:
        """Compare the racing arms on their first `size` rows, and record which of them have lost."""
        rows = {task: order[:size] for task, order in self._orders.items()}
        lap = race(board.lineup(self._racing, rows), entered=len(self._names))
        # A loss stands when arms are added later, so that those pay only for themselves and the leaders.
        losers = {*lap.dropped, *(name for name in lap.tied if board.dropped.get(name, size + 1) <= size)}
        self._racing = [name for name in self._racing if name not in losers]

        dropped_at: dict[str, int | None] = dict.fromkeys(losers, size)
        if board.dropped.get(lap.best, 0) <= size:
            dropped_at[lap.best] = None
        if len(self._racing) == 1:
            dropped_at[self._racing[0]] = None
        arms = [arm.updated(dropped_at=dropped_at.get(arm.name, arm.dropped_at)) for arm in self.record.arms]
        if arms != self.record.arms:
            self.record = self.record.updated(arms=arms)
            self._runner.update_group(study=self.record)

    def _leaderboard(self) -> Leaderboard:
        return Leaderboard.of_study(self.record, self.runs)

    def _arms_of(self, names: list[str]) -> list[Arm[Any]]:
        places = dict.fromkeys(each.place for each in self.record.arms if each.name in names)
        return [self._arms[place] for place in places]

    def _answered(self) -> int:
        return sum(arm.result().answered for arm in self._arms.values())

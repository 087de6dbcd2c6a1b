"""A benchmark that the first release began. It goes on with its own queries, and its finished ones keep their marks.

Its queries cannot simply be drawn and answered again: parties and clauses are now read differently.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lexeval.contracts.agent.answerer import Answerer
from lexeval.contracts.agent.queries import CLAUSE_TASKS, Query
from lexeval.contracts.bench.options import BenchOptions
from lexeval.contracts.bench.queryset import Case, case_of, draw, wanted
from lexeval.contracts.bench.result import BenchResult
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError, LexevalError
from lexeval.results.record import RECORD, Record, read_record
from lexeval.results.rows import Row

NOTE = (
    "An earlier release of lexeval began this run, and the queries that it finished keep the scores that it gave. "
    "To start a new run, use another --out."
)


@dataclass(frozen=True, slots=True)
class Begun:
    """Such a run, as its folder has it."""

    folder: Path
    run: BenchResult

    @property
    def finished(self) -> list[Case]:
        """Its answered queries, which need no truth."""
        pairs = zip(self.run.rows, self.run.outputs[0], strict=True)
        return [Case(_query(row), frozenset()) for row, output in pairs if output and not output.failed]

    async def cases(self, engine: Answerer, options: BenchOptions) -> list[Case]:
        """Those in its folder, and as many of a new draw as it had yet to ask."""
        record, known = self.run.record, {case.query: case for case in self.finished}
        cases = [known.get(query) or await case_of(engine, query) for query in map(_query, self.run.rows)]
        counts, asked = Counter((case.query.task, case.kind) for case in cases), {case.query for case in cases}
        if cases and len(cases) == record.data.rows:
            return cases
        for case in await draw(engine, record.settings["tasks"], options.n, options.seed):
            if case.query not in asked and counts[case.query.task, case.kind] < wanted(case.query.task, options.n):
                cases.append(case)
                counts[case.query.task, case.kind] += 1
        return cases[: record.data.rows or None]


def find_begun(options: BenchOptions, settings: Mapping[str, Any], store: Store) -> Begun | None:
    """Such a run with these settings and on this store, in `out` or else under `runs/`."""
    folders = [Path(options.out).expanduser()] if options.out else sorted(Path("runs").glob("contracts-*"))
    free = {"prompt texts", "as_of", *(["tasks"] if options.tasks is None else [])}
    ours = json.loads(json.dumps(settings))
    for folder in (each for each in folders if (each / RECORD).exists()):
        with suppress(LexevalError):  # the runner says what is wrong with a folder, if it is the one to be used
            record = read_record(folder)
            if not isinstance(record, Record) or record.suite != "contracts" or "as_of" in record.settings:
                continue
            same = all(ours.get(name) == record.settings.get(name) for name in {*ours, *record.settings} - free)
            resumes = options.cache or (record.fresh and not record.complete)
            if same and resumes and _is_of(run := BenchResult.read(folder, record), store, named=bool(options.out)):
                return Begun(folder, run)
    return None


def _is_of(run: BenchResult, store: Store, *, named: bool) -> bool:
    """A store may have moved, so a folder that the user names need only ask about the store's parties."""
    origin = Path(*run.record.lineage.typed[:1])
    samples = all(path.name.startswith("sample") and path.parent.name == "contracts" for path in (origin, store.folder))
    if samples or origin.resolve() == store.folder.resolve():
        return True
    known = 0
    for row in run.rows if named else ():
        with suppress(InputError):
            known += all(map(store.entity, _query(row).entities.values()))
    return 2 * known > len(run.rows)


def _query(row: Row) -> Query:
    task, text = row.fields["task"], row.prompt or ""
    names: dict[str, Any] = dict(re.findall(r'the (fund|trust|custodian) "(.+?)"(?= and the |\.$)', text))
    return Query(task, text.split(" the ", 1)[1].partition(" clause of ")[0] if task in CLAUSE_TASKS else None, **names)

"""From the options of the tax commands to what the runner takes."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lexeval.engine import folder as folders
from lexeval.engine.experiment import Experiment, PricedModel
from lexeval.engine.naming import run_name
from lexeval.engine.workload import Workload
from lexeval.errors import InputError
from lexeval.models.resolve import ModelLike
from lexeval.options import listed
from lexeval.prompts.jinja import shipped
from lexeval.results.record import RECORD, DataRecord, GroupRecord, JudgeRecord, Record, TaskRecord, TemplateRecord
from lexeval.tax.exams.question import Question
from lexeval.tax.experiment.contexts import Contexts, Search
from lexeval.tax.experiment.grader import GRADER, Grader
from lexeval.tax.experiment.options import TaxOptions
from lexeval.tax.experiment.prompts import Prompter, TaxPrompt
from lexeval.tax.experiment.selection import Exam
from lexeval.tax.experiment.solver import TaxSolver
from lexeval.tax.experiment.templates import question_template
from lexeval.tax.results.marks import row_of
from lexeval.tax.results.run import TaxRun
from lexeval.tax.search.law import DEFAULT_RETRIEVER, check_retriever
from lexeval.tax.setting import Setting

TASK = TaskRecord(name="tax", title="Tax exams", kind="credit")


def workload_of(options: TaxOptions, models: Sequence[ModelLike], *, grid: bool | None) -> Workload[TaxRun]:
    """Each model in each setting. With `grid` None, it is one only if there are several runs."""
    priced, grader = PricedModel.all(
        models, options, judge=options.grader, judge_price=options.grader_price, part=GRADER
    )
    names = [_place(each, options.cells[0]).lower() for each in priced]
    if not names or len(set(names)) < len(names):
        listing = ", ".join(each.model.name for each in priced) or "none"
        raise InputError(f"give each model once, under a name of its own; these are: {listing}.")
    several = len(priced) * len(options.cells) > 1
    if several and grid is False:
        raise InputError("evaluate runs one model in one setting. For several, call lexeval.tax.grid.")
    if several:
        options.refuse("name", why="each run is named by its model and setting")
    plan = TaxPlan(options, grader)
    experiments = plan.experiments(priced)
    if not (several or grid):
        return Workload(experiments, options, f"tax-{experiments[0].place}")
    group = GroupRecord(suite="tax-grid", settings=plan.exam_settings, runs=[each.place for each in experiments])
    return Workload(experiments, options, "tax-grid", group)


class TaxPlan:
    """What the runs over one exam share."""

    def __init__(self, options: TaxOptions, grader: PricedModel | None) -> None:
        check_retriever(options.retriever or DEFAULT_RETRIEVER)
        self.options, self.grader, self.template = options, grader, question_template(options.template)
        self.exam = Exam(options)
        self.contexts = Contexts(self.exam.questions, options)
        self._lines = [json.dumps(question.to_dict()) for question in self.exam.questions]
        self.exam_settings = {"exam": options.exam, "seed": options.seed, "questions": _digest(self._lines)}
        self._prompts: dict[Any, list[TaxPrompt]] = {}

    def experiments(self, models: Sequence[PricedModel]) -> list[Experiment[TaxRun]]:
        """Search is the slow step, so every mistake that the other settings can show is shown first."""
        order = sorted(self.options.cells, key=lambda setting: setting.context_from == "search")
        made = {(model, setting): self._experiment(model, setting) for setting in order for model in models}
        return [made[model, setting] for model in models for setting in self.options.cells]

    def _experiment(self, main: PricedModel, setting: Setting) -> Experiment[TaxRun]:
        options, questions, solver = self.options, self.exam.questions, self._solver(main, setting)
        prompter, prompts = solver.prompter, solver.prompts
        extra = [prompter.review] if setting.self_check else []
        extra += [shipped("tax/rewrite").source, self.contexts.law.digest] if solver.search.rewrite else []
        settings = main.settings() | asdict(setting) | self.exam_settings | {**solver.identity}
        settings |= options.stored() | {"generate": not prompter.ranks}
        files = [*listed(options.questions or []), *listed(options.shots_from or [])]
        origin = ", ".join(
            Path(each).name for each in listed(options.questions or []) if not isinstance(each, Question)
        )
        record = Record(
            suite="tax",
            settings=settings | {"prompt texts": _digest([*(prompt.text for prompt in prompts), *extra])},
            name=options.name or run_name(main.model.name, {"setting": setting}),
            method="ranked" if prompter.ranks else "generated",
            task=TASK,
            data=DataRecord(
                origin=origin, revision=_digest(self._lines), rows=len(prompts), row_ids=[*range(len(prompts))]
            ),
            template=TemplateRecord(name=self.template.name, source=self.template.source),
            tokenizer=prompter.tokenizer.name,
            judge=JudgeRecord(name=self.grader.model.name, scope=options.grade) if self.grader else None,
            price=main.price,
            batch=main.access.batch,
        )
        return Experiment(
            record=record,
            examples=range(len(questions)),
            rows=[row_of(i, question, prompts[i].truncated) for i, question in enumerate(questions)],
            order=self.exam.order(),
            solver=solver,
            models={"main": main} | ({GRADER: self.grader} if self.grader else {}),
            sampling=options,
            result=TaxRun,
            judge=Grader(options.grader_max_output, options.output_limit) if self.grader else None,
            place=_place(main, setting),
            setting=str(setting),
            files={"questions.jsonl": "".join(f"{line}\n" for line in self._lines)},
            inputs=[Path(each).expanduser() for each in files if not isinstance(each, Question)],
        )

    def _solver(self, main: PricedModel, setting: Setting) -> TaxSolver:
        prompter, search = Prompter(main.model, setting, self.options, self.template), self._search(main, setting)
        kind = (setting, search.retriever, prompter.tokenizer.name, prompter.room)
        if kind not in self._prompts:  # models of one kind share their prompts
            pairs = zip(self.exam.questions, self.contexts.of(setting.context_from, search), strict=True)
            self._prompts[kind] = [
                prompter.prompt(q, context, self.exam.shots(q, setting.shots)) for q, context in pairs
            ]
        return TaxSolver(self.exam, self.contexts, prompter, self._prompts[kind], search)

    def _search(self, main: PricedModel, setting: Setting) -> Search:
        """Unless the options say otherwise, a run in `out` goes on with the search that it began with."""
        options, stored = self.options, dict[str, Any]()
        if setting.context_from != "search":
            return Search(DEFAULT_RETRIEVER, options.k, rewrite=False)
        for inside in ("", _place(main, setting)) if options.out and options.cache else ():
            if ((folder := Path(options.out or "", inside).expanduser()) / RECORD).exists():
                stored |= getattr(folders.earlier(folder), "settings", {})
        usual = "server" in main.identity and "paper" not in listed(options.settings) and options.retriever != "paper"
        rewrite = stored.get("rewrite", usual) if options.rewrite is None else options.rewrite
        retriever = options.retriever or stored.get("retriever") or ("keyword" if rewrite else DEFAULT_RETRIEVER)
        return Search(retriever, options.k, rewrite)


def _place(main: PricedModel, setting: Setting) -> str:
    return re.sub(r"[^\w.+-]+", "-", f"{main.model.name[-80:]}-{setting}").strip("-.")


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()

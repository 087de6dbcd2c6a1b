"""How a tax question gets its answer: perhaps a search query, then the answer, and perhaps a review of it."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lexeval.engine.ask import Ask, Roles
from lexeval.engine.experiment import Call
from lexeval.results.rows import Output
from lexeval.tax.experiment.contexts import Contexts, Search
from lexeval.tax.experiment.prompts import Prompter, TaxPrompt
from lexeval.tax.experiment.selection import Exam

_SHRINK = 0.7


@dataclass(frozen=True)
class TaxSolver:
    """Its examples are the questions' places. Where the `search` rewrites, `prompts` are those without it."""

    exam: Exam
    contexts: Contexts
    prompter: Prompter
    prompts: Sequence[TaxPrompt]
    search: Search

    @property
    def identity(self) -> Mapping[str, Any]:
        return vars(self.search) if self.prompter.setting.context_from == "search" else {}

    async def plan(self, i: int, models: Roles) -> Sequence[Call]:
        """List a question's requests. A reply that is not known yet is assumed to reach the output token limit."""
        prompter, question, text = self.prompter, self.exam.questions[i], self.prompts[i].text
        growth = prompter.room - prompter.tokenizer.count(text) if self.search.rewrite else 0
        calls = [Call(prompter.rewrite(question))] if self.search.rewrite else []
        calls.append(Call(prompter.ask(question, text), unknown=growth))
        if prompter.setting.self_check:
            calls.append(Call(check := prompter.check(text, ""), unknown=growth + check.max_output))
        return calls

    async def solve(self, i: int, ask: Ask) -> Output:
        prompter, question, prompt, query = self.prompter, self.exam.questions[i], self.prompts[i], None
        shots = self.exam.shots(question, prompter.setting.shots)
        documents = self.contexts.of(prompter.setting.context_from, self.search)[i]
        if self.search.rewrite:
            query = prompter.query((await ask(prompter.rewrite(question))).text)
            documents = await asyncio.to_thread(self.contexts.rewritten, question, query, self.search)
            prompt = prompter.prompt(question, documents, shots)
        for surplus in ask.models["main"].surpluses:
            tokens = prompter.tokenizer.count(prompt.text)
            kept = max(tokens - surplus, 1) if surplus else int(_SHRINK * tokens)
            prompt = prompter.prompt(question, documents, shots, kept)
        replies = [Output.of(await ask(prompter.ask(question, prompt.text)))]
        if prompter.setting.self_check and replies[0].outcome in ("ok", "cut"):
            replies.append(Output.of(await ask(prompter.check(prompt.text, replies[0].text))))
        last = next((reply for reply in reversed(replies) if reply.outcome == "ok"), replies[0])
        details: dict[str, Any] = {"shown": prompt.shown, "query": query}
        details |= {"replies": [(reply.text, reply.outcome) for reply in replies]} if len(replies) > 1 else {}
        return Output(last.text, last.outcome, details=details, prompt=prompt.text, truncated=prompt.truncated)

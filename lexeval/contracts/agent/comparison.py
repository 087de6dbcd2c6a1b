"""The comparison agent: what changed between each version of a clause and the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from lexeval.contracts.agent.caller import Caller
from lexeval.contracts.agent.prompts import render
from lexeval.contracts.agent.summary import summarise
from lexeval.contracts.amended import Unapplied
from lexeval.engine.ask import Ask
from lexeval.prompts.truncate import truncate

SAME = "The wording is the same."
_SLACK = 16


@dataclass(frozen=True, slots=True)
class Version:
    """A clause as one contract left it. `about` names that contract."""

    contract_id: str
    date: str | None
    about: str
    text: str
    unapplied: tuple[Unapplied, ...] = ()
    is_current: bool = False

    @property
    def beside(self) -> list[str]:
        """What must be read with the text."""
        return [
            f"An amendment ({each.day or 'undated'}) also says this, which is not worked into the text as "
            f"{each.reason}: {each.passage.text}"
            for each in self.unapplied
        ]

    @property
    def words(self) -> str:
        """All that a model is shown of it."""
        return "\n\n".join([self.text or "(No such clause.)", *self.beside])

    def same_as(self, older: "Version") -> bool:
        """Whether nothing but its line breaks is new."""
        return self.text.split() == older.text.split() and not self.unapplied


async def compare(caller: Caller, steps: Sequence[tuple[Version, Version]]) -> list[str]:
    """The changes in each pair, in parallel. A version too long to share a context is condensed first."""
    count = caller.tokenizer.count
    pairs = [(older, newer) for older, newer in steps if not newer.same_as(older)]
    frame = max((count(_prompt(older, newer, "", "")) for older, newer in pairs), default=0)
    room = (caller.room() - frame - _SLACK) // 2
    long = list(dict.fromkeys(version.words for pair in pairs for version in pair if count(version.words) > room))
    caller.expect_texts(len(pairs) + len(long))
    summaries = await Ask.gather(summarise(caller, [text]) for text in long)
    condensed = {
        text: truncate(summary, room, "end", caller.tokenizer) for text, summary in zip(long, summaries, strict=True)
    }
    prompts = (_prompt(old, new, *(condensed.get(each.words, each.words) for each in (old, new))) for old, new in pairs)
    changes = dict(zip(pairs, await Ask.gather(map(caller.text, prompts)), strict=True))
    return [changes.get(pair, SAME) for pair in steps]


def _prompt(older: Version, newer: Version, older_text: str, newer_text: str) -> str:
    return render("compare", older=f"{older.about}\n{older_text}", newer=f"{newer.about}\n{newer_text}")

"""What could give an answer away to someone who knows no tax law."""

from __future__ import annotations

import re

from lexeval.tax.exams.draft import Unordered

_AMOUNT = re.compile(r"(-?)\$(\d+(?:,\d{3})*)")


def lean(draft: Unordered) -> dict[str, float]:
    """For each trait, how much better than chance it is to guess among the options that have it."""
    stated = {abs(amount) for amount in _amounts(" ".join(draft.sentences))}
    amounts = [amount for option in (draft.right, *draft.wrong) for amount in _amounts(option)]
    sizes = sorted(map(abs, amounts))
    traits = []
    for amount in amounts:
        origin = "stated" if abs(amount) in stated else "derived"
        if amount == 0:
            origin = "zero"
        sign = "negative" if amount < 0 else "not negative"
        roundness = "round" if amount % 100 == 0 else "not round"
        pairing = "mirrored" if amount and -amount in amounts else "alone"
        traits.append({f"size {sizes.index(abs(amount))}", origin, sign, roundness, pairing})
    return {
        trait: (trait in traits[0]) / sum(trait in option for option in traits) - 1 / len(traits)
        for trait in sorted(set().union(*traits))
    }


def _amounts(text: str) -> list[int]:
    return [int(sign + digits.replace(",", "")) for sign, digits in _AMOUNT.findall(text)]

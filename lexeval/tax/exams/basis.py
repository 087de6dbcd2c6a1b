"""Questions on gain or loss after a part gift, a gift, a death or a bargain sale to a charity."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from lexeval.tax.exams.draft import Amount, Unordered, around, asset, people, usd
from lexeval.tax.rules import basis as rules

OPTIONS = 5
_NO_GIFT_TAX = "No gift tax is paid."


@dataclass(frozen=True, slots=True)
class _Facts:
    owner: str
    other: str
    thing: str
    basis: int
    value: int
    paid: int
    resale: int

    @property
    def holding(self) -> str:
        return (
            f"{self.owner} holds {self.thing} as an investment. Its adjusted basis is {usd(self.basis)} and its "
            f"fair market value is {usd(self.value)}."
        )

    @property
    def sold_later(self) -> str:
        return f"Some years on, {self.other} sells it to a stranger for {usd(self.resale)}."

    @property
    def prorated(self) -> Fraction:
        return Fraction(self.basis * self.paid, self.value)

    def resale_slips(self, *bases: Amount) -> list[Amount]:
        """The later sale measured from each wrong basis, and amounts that belong to another step."""
        gains = [self.resale - wrong for wrong in (0, self.basis, self.value, *bases)]
        return [*gains, *(-gain for gain in gains[1:3]), self.value - self.basis, 0]

    def transfer_slips(self) -> list[Amount]:
        """The transfer taken as a sale at value, as a whole sale, as prorated, or as the gift."""
        gift, gain = self.value - self.paid, self.value - self.basis
        return [self.paid - self.basis, self.paid - self.prorated, gain, gain * Fraction(gift, self.value), gift, -gift]


def _facts(rng: Random) -> _Facts:
    value = rng.randint(40, 900)
    basis, paid = rng.randint(value // 5, value * 8 // 5), rng.randint(value // 6, value * 5 // 6)
    amounts = (basis, value, paid, rng.randint(value // 2, value * 2))
    owner, other = people(rng, 2)
    return _Facts(owner, other, asset(rng), *(500 * amount for amount in amounts))


def _draft(
    rng: Random, slot: int, told: Sequence[str], right: Amount, mistakes: Iterable[Amount], why: str, citation: str
) -> Unordered | None:
    if (wrong := around(rng, right, mistakes, slot, OPTIONS)) is None:
        return None
    sentences = (*told, "A negative amount is a loss.")
    return Unordered(sentences, usd(right), [usd(amount) for amount in wrong], (why,), (citation,))


def _two_bases(facts: _Facts, for_gain: int, result: int) -> str:
    for_loss = min(for_gain, facts.value)
    if result:
        used, which = (for_gain, "gain") if result > 0 else (for_loss, "loss")
        return f"The sale is at a {which}: {usd(facts.resale)} - {usd(used)} = {usd(result)}."
    return (
        f"A price of {usd(facts.resale)} is neither above the basis for gain, {usd(for_gain)}, nor below the basis "
        f"for loss, {usd(for_loss)}, so the result is $0."
    )


def part_gift(rng: Random, slot: int) -> Unordered | None:
    """A sale below value to a relative or friend, from the side of either."""
    f = _facts(rng)
    tie = rng.choice(("a niece", "a nephew", "a cousin", "an old friend", "a godchild"))
    sentences = [
        f.holding,
        f"Out of generosity, {f.owner} sells it to {f.other}, {tie}, for only {usd(f.paid)}.",
        _NO_GIFT_TAX,
        f.sold_later,
    ]
    if rng.random() < 0.65:
        right = rules.part_gift_transferor_gain(paid=f.paid, basis=f.basis)
        why = (
            "The transfer is part sale and part gift. Under 1.1001-1(e) the transferor has gain only so far as the "
            f"price passes the whole basis, and never a loss. The price is {usd(f.paid)} and the basis "
            f"{usd(f.basis)}, so the result is {usd(right)}."
        )
        sentences.append(f"What gain or loss does {f.owner} recognize on the transfer to {f.other}?")
        return _draft(
            rng, slot, sentences, right, [*f.transfer_slips(), f.paid, f.basis - f.paid, 0], why, "1.1001-1(e)"
        )
    right = rules.part_gift_transferee_gain(price=f.resale, paid=f.paid, basis=f.basis, value=f.value)
    basis = rules.part_gift_basis(paid=f.paid, basis=f.basis, value=f.value)
    why = (
        "The transfer is part sale and part gift. Under 1.1015-4(a) the transferee's basis is the greater of the price "
        f"paid, {usd(f.paid)}, and the transferor's basis, {usd(f.basis)}; for a loss it cannot pass the value at "
        f"the transfer, {usd(f.value)}. {_two_bases(f, basis, right)}"
    )
    sentences.append(f"What gain or loss does {f.other} recognize on the later sale?")
    slips = f.resale_slips(f.paid, f.paid + f.basis, f.paid + f.basis - f.prorated)
    return _draft(rng, slot, sentences, right, slips, why, "1.1015-4(a)")


def basis(rng: Random, slot: int) -> Unordered | None:
    """A bargain sale to a charity, an inheritance or a gift."""
    return rng.choice((_bargain_sale, _bargain_sale, _inheritance, _gift))(rng, slot, _facts(rng))


def _bargain_sale(rng: Random, slot: int, f: _Facts) -> Unordered | None:
    if f.basis >= f.value:  # 1011(b) apportions basis only for measuring a gain
        return None
    right = rules.bargain_sale_gain(price=f.paid, basis=f.basis, value=f.value)
    charity = rng.choice(("a university", "a hospital", "a museum", "a food bank"))
    sentences = (
        f.holding,
        f"Wishing to support {charity} that is a public charity, {f.owner} sells it to the charity for {usd(f.paid)},",
        "and is allowed a charitable deduction for the difference.",
        f"To the nearest dollar, what gain or loss does {f.owner} recognize on the sale?",
    )
    why = (
        "Under section 1011(b) only the share of basis that the price bears to the value is set against the price: "
        f"{usd(f.basis)} x {usd(f.paid)} / {usd(f.value)} = {usd(f.prorated)}. "
        f"The gain is {usd(f.paid)} - {usd(f.prorated)} = {usd(right)}."
    )
    slips = [*f.transfer_slips(), f.paid, f.prorated, f.paid - (f.basis - f.prorated), 0]
    return _draft(rng, slot, sentences, right, slips, why, "1011(b)")


def _inheritance(rng: Random, slot: int, f: _Facts) -> Unordered | None:
    right = rules.gain_on_inheritance(price=f.resale, value_at_death=f.value)
    sentences = (
        f.holding,
        f"{f.owner} dies while those figures stand, and it passes by will to {f.other}. The executor elects nothing.",
        f.sold_later,
        f"What gain or loss does {f.other} recognize on the sale?",
    )
    why = (
        "Under section 1014(a) the basis of inherited property is its value at the death, whether that is above or "
        f"below the old basis. The sale gives {usd(f.resale)} - {usd(f.value)} = {usd(right)}."
    )
    return _draft(rng, slot, sentences, right, f.resale_slips(f.basis + f.value), why, "1014(a)")


def _gift(rng: Random, slot: int, f: _Facts) -> Unordered | None:
    right = rules.gain_on_gift(price=f.resale, donor_basis=f.basis, value=f.value)
    sentences = (
        f.holding,
        f"{f.owner} makes a present of it to {f.other}, {rng.choice(('a grandchild', 'a friend', 'a cousin'))}.",
        _NO_GIFT_TAX,
        f.sold_later,
        f"What gain or loss does {f.other} recognize on the sale?",
    )
    why = (
        f"Under section 1015(a) the donor's basis, {usd(f.basis)}, carries over; for a loss it cannot pass the value "
        f"at the gift, {usd(f.value)}. {_two_bases(f, f.basis, right)}"
    )
    return _draft(rng, slot, sentences, right, f.resale_slips(f.basis + f.value), why, "1015(a)")

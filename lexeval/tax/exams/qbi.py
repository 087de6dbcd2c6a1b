"""Questions on the section 199A deduction of a partner, below, inside and above the phase-in range."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from random import Random

from lexeval.tax.exams.draft import Amount, Unordered, around, company, people, usd
from lexeval.tax.rules import qbi as rules
from lexeval.tax.rules.qbi import RATE, YEAR, Taxpayer

OPTIONS = 5

_SERVICE = (
    "a law practice",
    "an accounting practice",
    "a medical practice",
    "a management consultancy",
    "an investment manager",
    "an actuarial practice",
    "a stockbroker",
)
_OTHER = (
    "a bakery",
    "a furniture maker",
    "a haulage business",
    "a hardware shop",
    "an engineering practice",
    "an architects' practice",
    "a roofing contractor",
)


def deduction(rng: Random, slot: int) -> Unordered | None:
    """A partner's deduction, or an employee's."""
    share = Fraction(rng.choice((10, 20, 25, 40, 50, 60, 75)), 100)
    taxpayer = _taxpayer(rng, share)
    right = rules.deduction(taxpayer)
    mistakes = [amount for amount in _mistakes(taxpayer, share) if amount >= 0]
    if (wrong := around(rng, right, mistakes, slot, OPTIONS)) is None:
        return None
    name, kind = people(rng, 1)[0], rng.choice(_SERVICE if taxpayer.service else _OTHER)
    firm = company(rng).split()[0] + " Partners"
    if taxpayer.employee:
        role = f"{name} owns none of it, and is its employee at a salary of {usd(taxpayer.business_income)}."
        profit = 4 * taxpayer.business_income
    else:
        role = f"{name} is a partner with a {share * 100}% share of every item, and receives no guaranteed payment."
        profit = taxpayer.business_income / share
    gain = usd(taxpayer.net_capital_gain) if taxpayer.net_capital_gain else "none"
    sentences = (
        f"The tax year is {YEAR}. {firm}, {kind} in the United States, is taxed as a partnership. {role}",
        f"For the year the firm has net business income of {usd(profit)}, after paying W-2 wages of",
        f"{usd(_payroll(taxpayer, share))}. The unadjusted basis of its qualified property is",
        f"{usd(taxpayer.property_basis / share)}.",
        f"{name} has no other business, and no other deduction relates to this one.",
        f"{name} files {'a joint return' if taxpayer.joint else 'as a single person'}, for which the year's threshold",
        f"amount is {usd(taxpayer.threshold)}. Taxable income before this deduction is {usd(taxpayer.taxable_income)},",
        f"of which {gain} is net capital gain. To the nearest dollar, what may {name} deduct under section 199A?",
    )
    return Unordered(sentences, usd(right), [usd(amount) for amount in wrong], _explain(taxpayer, name), ("199A",))


def _payroll(taxpayer: Taxpayer, share: Fraction) -> Amount:
    return taxpayer.wages / share + (taxpayer.business_income if taxpayer.employee else 0)


def _taxpayer(rng: Random, share: Fraction) -> Taxpayer:
    blank = Taxpayer(0, 0, joint=rng.random() < 0.5)
    start, width = blank.threshold, blank.phase_in_range
    income = rng.choice(
        (
            1000 * rng.randint(60, start // 1000),
            start + width * rng.randint(1, 19) // 20,
            1000 * rng.randint((start + width) // 1000 + 1, 900),
        )
    )

    def portion(low: float, high: float) -> Fraction:
        """The partner's share of a round figure of the firm's."""
        return 1000 * round(income * rng.uniform(low, high) / share / 1000) * share

    return replace(
        blank,
        taxable_income=income,
        business_income=portion(0.4, 1.1),
        wages=portion(0.04, 0.4),
        property_basis=portion(0.5, 4) if rng.random() < 0.5 else 0,
        net_capital_gain=1000 * rng.randint(3, income // 3000) if rng.random() < 0.5 else 0,
        service=rng.random() < 0.35,
        employee=rng.random() < 0.12,
    )


def _mistakes(actual: Taxpayer, share: Fraction) -> list[Amount]:
    t = replace(actual, employee=False)
    misread = (
        t,
        replace(t, service=not t.service),
        replace(t, joint=not t.joint),
        replace(t, net_capital_gain=0),
        replace(t, property_basis=0),
        replace(t, wages=t.wages / share, property_basis=t.property_basis / share),
    )
    plain = replace(t, service=False)
    return [
        *map(rules.deduction, misread),
        0,
        RATE * t.business_income,
        RATE * t.business_income / share,
        RATE * t.taxable_income,
        RATE * (t.business_income - t.net_capital_gain),
        RATE * t.business_income * (1 - rules.phased_in(t)),
        RATE * t.wages,
        rules.income_limit(t),
        rules.wage_limit(t),
        rules.wage_limit(plain),
        Fraction(t.wages) / 4 + Fraction(t.property_basis) / 40,
    ]


def _explain(t: Taxpayer, name: str) -> list[str]:
    if t.employee:
        return ["Under section 199A(d)(1)(B), working as an employee is not a qualified business. The deduction is $0."]
    through, end = rules.phased_in(t), t.threshold + t.phase_in_range
    if t.service and through == 1:
        return [
            f"This is a specified service business, and taxable income is past the end of the phase-in, {usd(end)}.",
            "Under section 199A(d) none of its income qualifies. The deduction is $0.",
        ]
    steps = [f"{name}'s share of the business income is {usd(t.business_income)}."]
    if 0 < through < 1:
        steps.append(f"Taxable income is {through * 100}% through the phase-in, {usd(t.threshold)} to {usd(end)}.")
        if t.service:
            steps.append(
                f"As this is a specified service business, section 199A(d)(3) counts only {(1 - through) * 100}% of "
                "its income, wages and property."
            )
    steps.append(f"20% of the qualified business income is {usd(rules.tentative(t))}.")
    steps.append(_wage_step(t))
    steps.append(
        f"Section 199A(a) caps the deduction at 20% of taxable income less net capital gain, "
        f"{usd(rules.income_limit(t))}. The deduction is the lesser, {usd(rules.deduction(t))}."
    )
    return steps


def _wage_step(t: Taxpayer) -> str:
    through, limit = rules.phased_in(t), rules.wage_limit(t)
    if not through:
        return "Taxable income is not above the threshold, so neither the wage limit nor the kind of business matters."
    wages, basis = rules.counted(t) * t.wages, rules.counted(t) * t.property_basis
    text = (
        f"The wage limit of section 199A(b)(2)(B) is {usd(limit)}: the greater of 50% of {usd(wages)} in wages, and "
        f"25% of them plus 2.5% of {usd(basis)} in property."
    )
    if limit >= rules.tentative(t):
        return f"{text} It takes nothing away."
    if through == 1:
        return f"{text} Past the phase-in it applies in full."
    return (
        f"{text} Section 199A(b)(3)(B) takes away {through * 100}% of the {usd(rules.tentative(t) - limit)} excess "
        f"over it, leaving {usd(rules.business_amount(t))}."
    )

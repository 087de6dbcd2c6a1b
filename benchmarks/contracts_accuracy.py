"""How often the contract rules are right.

    python benchmarks/contracts_accuracy.py DATA [--part development]

DATA holds `contracts/cuad/` (texts and gold.jsonl), `contracts/cuad_notice.jsonl`, `contracts/fund_services.jsonl`
and `lexglue/ledgar/`.
Change the rules on `--part development` only; the default part is the one that the docs report.
"""

import argparse
import hashlib
import json
import random
import re
import tempfile
from collections import Counter
from datetime import date
from pathlib import Path

from rapidfuzz import fuzz, utils
from scipy.stats import binomtest

from lexeval.contracts import Store, ingest
from lexeval.contracts.extract.calendar import find_dates
from lexeval.contracts.extract.labels import label_text
from lexeval.contracts.records import Period, value_of
from lexeval.contracts.synthetic import build_store, known_facts

LEDGAR_NAMES = Path(__file__).resolve().parents[1] / "lexeval/tasks/labels/ledgar.tsv"
READ_FOR_LAW = {"alliedesportsenterta-defd46", "antarespharmainc-2c332f"}  # held out, but their clauses are tests
READ_FOR_RENEWAL = {"beyondcomcorp-952e36", "sphere3dcorp-bcb241", "etelosinc-ca514b"}
CORRESPONDING = {
    "definitions": ["Definitions", "Defined Terms"],
    "duties and responsibilities": ["Duties"],
    "fees and expenses": ["Fees", "Expenses", "Costs"],
    "governing law": ["Governing Laws", "Applicable Laws"],
    "indemnification": ["Indemnifications", "Indemnity"],
    "miscellaneous": ["Miscellaneous"],
    "proprietary information": ["Confidentiality"],
    "termination": ["Terminations", "Terms"],
}


def rows_of(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]


def held_out_ids(data):
    """A third of CUAD. The fund-services contracts, which the rules were written beside, are never in it."""
    ids = sorted(row["id"] for row in rows_of(data / "contracts/cuad/gold.jsonl"))
    seen = {row["id"] for row in rows_of(data / "contracts/fund_services.jsonl")}
    return set(random.Random(42).sample([id_ for id_ in ids if id_ not in seen], round(len(ids) / 3)))


def share(right, n):
    low, high = binomtest(right, n).proportion_ci(method="wilson")
    return f"{right}/{n} = {right / n:.1%} [{low:.0%}, {high:.0%}]"


def parties_f1(pairs, scorer):
    """Micro precision, recall and F1, with each gold name matched at most once."""
    matched = found = gold = 0
    for ours, theirs in pairs:
        found, gold, left = found + len(ours), gold + len(theirs), list(theirs)
        for name in ours:
            score, best = max(
                ((scorer(name, each, processor=utils.default_process), each) for each in left), default=(0, "")
            )
            if score >= 90:
                left.remove(best)
                matched += 1
    return f"precision {matched / found:.1%}, recall {matched / gold:.1%}, F1 {2 * matched / (found + gold):.1%}"


def same_law(label, ours):
    """Whether the label's first place is ours, as "Ontario, Canada" is Ontario and "England; Wales" England."""
    first = re.split(r"[,;]| and Wales", label)[0].lower()
    return first.endswith(ours.lower().removesuffix(" and wales"))


def same_notice(label, days):
    count, unit = re.search(r"(\d+)\W+(day|week|month|year)", label).groups()
    return days == Period(int(count), unit).days


def cuad(data, held_out, scratch):
    held = held_out_ids(data)
    gold = [row for row in rows_of(data / "contracts/cuad/gold.jsonl") if (row["id"] in held) == held_out]
    ingest([data / f"contracts/cuad/{row['id']}.txt" for row in gold], scratch)
    print(f"CUAD, {len(gold)} contracts")
    with Store(scratch) as store:
        pairs = [(row, store.find(f"{row['id']}.txt")) for row in gold]
        first = {row["id"]: next((each.value for each in find_dates(store.text(c.id))), None) for row, c in pairs}
    for label, field, slack in (
        ("agreement", "dated", 0),
        ("effective", "effective", 0),
        ("expiration", "termination", 1),
    ):
        answers = [
            (row[f"{label}_date"], contract.to_dict()[f"{field}_date"], first[row["id"]]) for row, contract in pairs
        ]
        labelled = [each for each in answers if each[0]]
        given = [(date.fromisoformat(ours) - date.fromisoformat(true)).days for true, ours, _ in labelled if ours]
        right = sum(abs(gap) <= slack for gap in given)
        baseline = sum(true == str(guess) for true, _, guess in labelled) / len(labelled)
        unlabelled = [ours for true, ours, _ in answers if not true]
        print(
            f"  {field:12}{share(right, len(labelled))}; wrong {len(given) - right}, "
            f"null {len(labelled) - len(given)}; "
            f"first date {baseline:.1%}; given for {sum(map(bool, unlabelled))} of {len(unlabelled)} unlabelled"
        )
    notices = {row["id"]: row["notice"] for row in rows_of(data / "contracts/cuad_notice.jsonl")}
    laws = [(row["governing_law"], value_of(contract.law)) for row, contract in pairs if row["id"] not in READ_FOR_LAW]
    days = [(notices.get(row["id"]), contract.notice and contract.notice.value.days) for row, contract in pairs]
    for fact, answers, same in (("law", laws, same_law), ("notice", days, same_notice)):
        marks = [ours and same(true, ours) for true, ours in answers if true]
        unlabelled = [ours for true, ours in answers if not true]
        print(
            f"  {fact:12}{share(marks.count(True), len(marks))}; wrong {marks.count(False)}, "
            f"null {marks.count(None)}; given for {sum(map(bool, unlabelled))} of {len(unlabelled)} unlabelled"
        )
    names = [([party.name for party in contract.parties], row["parties"]) for row, contract in pairs if row["parties"]]
    print(f"  parties, token-set ratio 90: {parties_f1(names, fuzz.token_set_ratio)}")
    print(f"  parties, whole-name ratio 90: {parties_f1(names, fuzz.ratio)}")


def renewal_half(data, held_out):
    """Renewals have their own split, into halves, because few contracts have a label for them."""
    rows = rows_of(data / "contracts/cuad/gold.jsonl")
    return [
        row
        for row in rows
        if (hashlib.sha256(row["id"].encode()).digest()[0] % 2 == 1 and row["id"] not in READ_FOR_RENEWAL) == held_out
    ]


def renewal_outcome(label, now):
    """Compare what is shown long after the initial term with the lawyers' "successive 1 year", "5 years" or nothing."""
    if now.status == "unknown":
        return "unknown, to check"
    if now.status != "renewed":
        return "ended or open"
    length = re.search(r"(\d+)\W*(day|week|month|year)", label.lower())
    if length and Period(int(length[1]), length[2]).days != now.term.renewal.days:
        return "rolled, by another length"
    return "rolled"


def renewals(data, held_out, scratch):
    gold = renewal_half(data, held_out)
    ingest([data / f"contracts/cuad/{row['id']}.txt" for row in gold], scratch)
    print(f"Renewals, {len(gold)} contracts")
    print_renewals(gold, scratch)


def print_renewals(gold, folder):
    counts = Counter()
    with Store(folder) as store:
        for row in gold:
            label = row["renewal_term"] or ""
            kind = "successive" if re.search(r"(?i)succ?es", label) else "another label" if label else "no label"
            now = store.current_term(store.find(f"{row['id']}.txt").id, "2100-01-01")
            counts[kind, renewal_outcome(label, now)] += 1
    for (kind, outcome), count in sorted(counts.items()):
        print(f"  {kind:15}{outcome:28}{count}")


def ledgar_rows(data, held_out):
    """Each provision's text, and its label among the paper's twenty or None."""
    names = [line.split("\t")[0] for line in LEDGAR_NAMES.read_text(encoding="utf-8").splitlines()[1:]]
    ours = {name: label for label, listed in CORRESPONDING.items() for name in listed}
    rows = rows_of(data / "lexglue/ledgar/test.jsonl")
    if not held_out:
        reported = {" ".join(row["text"].split()) for row in rows}
        others = [row for name in ("extra", "paper_sample") for row in rows_of(data / f"lexglue/ledgar/{name}.jsonl")]
        rows = [row for row in others if " ".join(row["text"].split()) not in reported]
    return [(row["text"], ours.get(names[row["label"]])) for row in rows]


def ledgar(data, held_out):
    answers = [(true, label_text(text)) for text, true in ledgar_rows(data, held_out)]
    totals = Counter(true for true, _ in answers if true)
    right = Counter(true for true, ours in answers if true == ours)
    print(f"LEDGAR, from the text alone: {share(right.total(), totals.total())}")
    print(f"  always the commonest label: {max(totals.values()) / totals.total():.1%}")
    for label, n in totals.most_common():
        print(f"  {label:30}{right[label]}/{n}")
    others = [ours for true, ours in answers if not true]
    specific = sum(ours not in ("other", "miscellaneous") for ours in others)
    print(f"  other rows given a specific label: {share(specific, len(others))}")


def synthetic(scratch):
    with build_store(scratch, families=200, seed=2024) as store:
        known, right = known_facts(store), Counter()
        for contract in store:
            true, dates = known[contract.id], contract.dates
            right["dates"] += tuple(map(value_of, (dates.dated, dates.effective, dates.master))) == (
                true.dated,
                true.effective,
                true.master_date,
            )
            right["parties"] += {store.entity(party.name).name.lower() for party in contract.parties} == set(
                map(str.lower, true.parties)
            )
            right["termination"] += (contract.term.end, store.current_term(contract.id).term.end) == (
                true.termination,
                true.current_termination,
            )
            notice = contract.notice.value.days if contract.notice and true.term_kind == "renews" else None
            right["law and notice"] += (value_of(contract.law), notice) == (true.law, true.notice_days)
            right["kind and master"] += (contract.kind, contract.master_id) == (true.kind, true.master_id)
    print(f"Synthetic, {len(known)} contracts: " + "; ".join(f"{fact} {count}" for fact, count in right.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["held-out", "development"], default="held-out")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cuad(args.data, args.part == "held-out", Path(folder, "cuad"))
        renewals(args.data, args.part == "held-out", Path(folder, "renewals"))
        ledgar(args.data, args.part == "held-out")
        synthetic(Path(folder, "synthetic"))

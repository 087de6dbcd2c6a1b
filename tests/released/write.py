"""Write one of everything that lexeval stores into a folder. Run it with a released lexeval on the path:

PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/released/write.py tests/released/COMMIT
"""

import csv
import os
import random
import re
import sys
import warnings
from pathlib import Path

PORT = 28417
"""The server's address is part of every cache key, so the tests listen on the same port."""
ASK = {"model": "house-model", "price": (1, 2), "budget": 1, "progress": False}
CLAUSES = "Clause,Type\nRent is due monthly.,Payment\nThe lease ends in May.,Term\nFees are paid in arrears.,Payment\n"


LABELS = ["Notices", "Payment", "Term"]
REVIEWS = {"n0": {"label": "Term", "note": "see the side letter"}, "n1": {"status": "ok"}}
"""What is typed into the half-finished sheet, by the id of the row."""


def clause_rows(numbers):
    """Invented clauses, each with the label that its number gives."""
    return [(f"Clause {number} of the sample lease.", LABELS[number % 3]) for number in numbers]


def clause_answer(call, number):
    """One model is nearly always right and knows when it is not. The other is right for a third of the clauses."""
    from tests.fake_openai import Reply

    is_right = call.body["model"] != "weak-model" and number % 20 != 7
    label = LABELS[number % 3] if is_right else "Notices"
    logprob = -random.Random(number).random() / 10 if is_right else -1.0

    def add_logprobs(body, call):
        if call.body.get("logprobs"):
            body["choices"][0]["logprobs"] = {"content": [{"token": label, "logprob": logprob, "top_logprobs": []}]}

    return Reply(label, edit=add_logprobs)


def answer(call):
    """A reply that depends on the request alone."""
    if numbers := re.findall(r"Clause (\d+) of the sample lease", call.prompt):
        return clause_answer(call, int(numbers[-1]))
    if len(call.messages) == 3:
        return "On review, the answer is (2)."
    if re.search(r"(?m)^Question: ", call.prompt):
        graded = "incorrect" in call.prompt.lower()
        return "Correct" if graded else ("Answer: (1)", "It depends.")[len(call.prompt) % 2]
    if call.messages[0]["role"] == "system":
        return "```python\n[]\n```"
    return "Payment" if "Payment\n" in call.prompt else ("Notices", "Governing Laws")[len(call.prompt) % 2]


def write():
    import lexeval
    from lexeval import contracts, tax
    from lexeval.contracts.synthetic import build_store
    from tests.tax.toy_law import write_law

    lexeval.evaluate("ledgar", data="sample", n=6, out="run", **ASK)
    lexeval.evaluate("unfair_tos", data="sample", n=6, out="half", **{**ASK, "budget": 0.001}, concurrency=1)
    lexeval.evaluate("all", data="sample", n=1, out="all", **ASK)
    lexeval.preview("ledgar", data="sample", n=2, shots=2, demos="nearest")
    lexeval.baselines("ledgar", data="sample", n=6, train="svm", out="svm", progress=False)
    Path("clauses.csv").write_text(CLAUSES)
    labels = {"Payment": "what is paid", "Term": ""}
    lexeval.Task.from_file("clauses.csv", text_column="Clause", label_column="Type", labels=labels).save("task.toml")
    lexeval.evaluate("task.toml", out="own", **ASK)
    lexeval.classify(["Rent is due.", "Pay by June."], ["Payment", "Term"], out="classified", **ASK)
    tax.evaluate(exam="cfr", n=2, self_check=True, grader="house-grader", grade="all", out="tax", **ASK)
    tax.grid(exam="cfr", n=1, cot=[False, True], out="tax-grid", **ASK)
    tax.index(*write_law(Path("law-files")), law="law", progress=False).search("a levy on a yacht")
    build_store("store", families=2, workers=1).close()
    contracts.run_bench("store", n=1, tasks="masters", baseline=False, out="bench", **ASK)
    write_labelling()


def write_labelling():
    """A run with a threshold, a raced study, a half-finished sheet with edits, and automatically named runs."""
    import lexeval

    write_csv("gold.csv", [{"text": text, "label": label} for text, label in clause_rows(range(60))])
    new_rows = enumerate(clause_rows(range(100, 112)))
    write_csv("new.csv", [{"id": f"n{i}", "text": text} for i, (text, _) in new_rows])
    lexeval.evaluate("gold.csv", target_accuracy=0.8, out="threshold", **ASK)
    lexeval.study("gold.csv", race=True, out="race", **{**ASK, "model": ["house-model", "weak-model"]})
    lexeval.classify("new.csv", like="threshold", output="new.labelled.csv", budget=0.0008, concurrency=1)
    with Path("new.labelled.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [{**row, "note": "", **REVIEWS.get(row["id"], {})} for row in csv.DictReader(file)]
    write_csv("new.labelled.csv", rows)
    for call in AUTO_NAMED.values():
        call(lexeval)


def write_csv(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


AUTO_NAMED = {
    "few-shot": lambda lexeval: lexeval.evaluate("scotus", data="sample", n=2, shots=1, cot=True, **ASK),
    "cascade": lambda lexeval: lexeval.evaluate("gold.csv", n=4, escalate_to="weak-model", **ASK),
    "study": lambda lexeval: lexeval.study("gold.csv", n=3, shots=[0, 1], **ASK),
    "baseline": lambda lexeval: lexeval.baselines("gold.csv", train="svm", progress=False).runs["svm"],
    "tax": lambda lexeval: lexeval.tax.evaluate(exam="cfr", n=1, cot=True, **ASK),
}
"""Calls that name no folder, so that each gets one under `runs` from its settings."""


if __name__ == "__main__":
    from tests.fake_openai import KEY, Server

    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    warnings.simplefilter("ignore")
    with Server(answer, port=PORT) as server:
        os.environ.update(LEXEVAL_HOME="home", OPENAI_BASE_URL=server.url, OPENAI_API_KEY=KEY)
        write()

"""The README's labelling commands on real contracts. CUAD's lawyers review the sample, and a keyword rule is the model.

Set LEXEVAL_ALL_CONTRACTS=1 and pass -s to run them on every contract and see the figures.
"""

import math
import os
import random
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import openpyxl

from lexeval.tasks.tables import read_table
from tests.fake_openai import Reply
from tests.helpers import read_jsonl

README = Path(__file__).parents[2] / "README.md"
KEYWORDS = {
    "Governing Law": "governed by|laws of the state",
    "Insurance": "insurance",
    "License Grant": "hereby grants",
    "Audit Rights": r"\baudit\b",
}


def readme_commands():
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", README.read_text(encoding="utf-8"))
    (block,) = [block for block in blocks if "lexeval pick" in block]
    return [shlex.split(line)[1:] for line in block.splitlines() if line.startswith("lexeval")]


def keyword_model(call):
    """It guesses on a quarter of the texts, so accepting every row would break the guarantee."""
    text = re.sub("|".join(KEYWORDS), "", call.prompt).lower()
    label = next((label for label, pattern in KEYWORDS.items() if re.search(pattern, text)), "Other")
    luck = random.Random(text)
    confidence = luck.uniform(0.8, 1) if label == "Other" else luck.uniform(0.6, 0.9)
    if luck.random() < 0.25:
        label, confidence = luck.choice(list(KEYWORDS)), luck.uniform(0.2, 0.7)
    logprob = math.log(confidence)

    def add_logprobs(body, call):
        body["choices"][0]["logprobs"] = {"content": [{"token": label, "logprob": logprob, "top_logprobs": []}]}

    return Reply(label, edit=add_logprobs)


def lawyers_label(passages, source, text):
    """The first category of which CUAD's lawyers marked a passage in this clause."""
    clause = " ".join(text.split())
    marked = passages.get(source.partition(".txt")[0], {})
    for label in KEYWORDS:
        if any(" ".join(passage.split("<omitted>")[0].split())[:80] in clause for passage in marked.get(label, [])):
            return label
    return "Other"


def fill_in(path, passages):
    book = openpyxl.load_workbook(path)
    (sheet,) = [sheet for sheet in book if "row_key" in [cell.value for cell in sheet[1]]]
    names = [cell.value for cell in sheet[1]]
    for cells in sheet.iter_rows(min_row=2):
        row = dict(zip(names, cells, strict=True))
        row["label"].value = lawyers_label(passages, row["source"].value, row["text"].value)
    book.save(path)


def test_the_steps_go_from_a_folder_of_contracts_to_a_sheet_with_a_valid_guarantee(cli, server, shared):
    files = sorted((shared / "contracts/cuad").glob("*.txt"))
    Path("contracts").mkdir()
    for file in files if os.environ.get("LEXEVAL_ALL_CONTRACTS") else files[:12]:
        shutil.copy(file, "contracts")
    passages = {row["id"]: row["clauses"] for row in read_jsonl(shared / "contracts/cuad_clauses.jsonl")}
    server.answer, server.price = keyword_model, (0.05, 0.4)
    pick, study, evaluate, classify = readme_commands()

    assert cli(*pick).code == 0
    assert not server.calls
    fill_in("sample.xlsx", passages)
    assert cli(*study).code == 0
    chosen_on = set(server.prompts)
    server.calls.clear()
    run = cli(*evaluate, "--json").json
    assert len(server.calls) == run["n"]
    assert not chosen_on & set(server.prompts)
    result = cli(*classify, "--json")

    rows = [row.cells for row in read_table("labelled.xlsx", ["row_key"]).rows]
    accepted = [row for row in rows if row["status"] == "accepted"]
    right = [row["label"] == lawyers_label(passages, row["source"], row["text"]) for row in accepted]
    assert (result.code, result.json["accepted"]) == (0, len(accepted))
    assert len(accepted) > len(rows) / 2
    assert sum(right) >= 0.9 * len(accepted)
    print(f"{len(rows)} clauses, {run['n']} test rows, {len(accepted)} accepted, {sum(right)} of them right")
    print(Counter((row["status"], row["reason"]) for row in rows).most_common(6))


def test_a_sample_that_is_too_small_says_how_far_to_extend_it(cli, server):
    Path("new.txt").write_text("\n".join(f"Clause {'x' * number} is boilerplate." for number in range(200)))
    server.answer = lambda call: Reply("Other", edit=add_sure_logprobs)
    evaluate = ["eval", "sample.xlsx", "--split", "test", "--model", "gpt-6-luna", "--target-accuracy", "0.9"]

    def label_and_evaluate(size, out):
        cli("pick", "new.txt", "-n", size, "--labels", "Insurance,Other", "-o", "sample.xlsx")
        fill_in("sample.xlsx", {})
        return cli(*evaluate, "--budget", "1", "--out", out)

    too_small = " ".join(label_and_evaluate("30", "first").out.split())
    size = re.search(r"Only the test part counts.*? again with -n (\d+)", too_small)[1]
    assert "before its rows changed" in label_and_evaluate(size, "first").err
    assert "at least 90% are right" in " ".join(label_and_evaluate(size, "second").out.split())
    assert "--corrections more.csv" in cli("pick", "new.txt", "--like", "second", "-o", "more.csv").out


def test_a_sample_that_is_evaluated_whole_needs_only_the_missing_rows(cli, server):
    Path("new.txt").write_text("\n".join(f"Clause {'x' * number} is boilerplate." for number in range(200)))
    server.answer = lambda call: Reply("Other", edit=add_sure_logprobs)
    cli("pick", "new.txt", "-n", 12, "--labels", "Insurance,Other", "-o", "sample.xlsx")
    fill_in("sample.xlsx", {})
    result = cli("eval", "sample.xlsx", "--model", "gpt-6-luna", "--target-accuracy", "0.9", "--budget", "1")
    assert re.search(r"about (\d+) labelled rows like these. Run .* with -n \1 ", " ".join(result.out.split()))


def add_sure_logprobs(body, call):
    body["choices"][0]["logprobs"] = {"content": [{"token": "Other", "logprob": -0.01, "top_logprobs": []}]}

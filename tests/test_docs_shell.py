"""The manual's shell examples run in process, a page's commands in order, on the samples and loopback servers."""

import csv
import json
import re
import shlex
import zipfile
from pathlib import Path

import openpyxl
import pytest

from lexeval.cli.commands import COMMANDS
from lexeval.cli.parser import Parser, add_commands
from tests.contracts import drafts
from tests.fake_providers import Anthropic
from tests.helpers import write, write_jsonl
from tests.tax.toy_law import write_law
from tests.test_docs import PAGES, ROOT, blocks, sample_for_the_hub  # noqa: F401 - pytest uses the fixture

# A command that contains one of these texts is parsed, but not run.
NOT_RUN = {
    "hf:OWNER/NAME": "the model's name is a placeholder",
    "https://api.deepseek.com": "it calls a live service",
    "legalbench:": "it downloads LegalBench, which has no sample",
    "lexeval paper": "it downloads the paper's answers from GitHub",
    "runs/chatgpt/": "it needs the runs of `lexeval paper`",
    "tax index #": "it downloads the law",
    "contracts fetch": "it downloads filings from EDGAR",
    "contracts serve": "it runs until it is stopped",
    "bench -n 1": "it takes an hour on the local model",
    "bench --model gpt-6-luna": "its 1,200 queries take too long",
    "--settings paper": "its search needs a large embedding model",
}
LOOPBACK_MODEL = ["--model", "gpt-6-luna", "--budget", "1"]
# A command that contains one of these texts runs with more flags.
ADDED_FLAGS = {
    # These default to the local model, which takes a minute to load.
    "eval ledgar --data sample #": LOOPBACK_MODEL,
    "eval ledgar --data sample --out": LOOPBACK_MODEL,
    "tax eval -n": LOOPBACK_MODEL,
    # Without this, the SVM is tuned on the hub's validation split.
    "study ledgar": ["--data", "sample"],
    # A sample of all the texts would leave none to train on.
    "pick new.csv --labels": ["-n", "9"],
}
# The exit code is 0 for every other command.
EXIT_CODES = {"--batch": 3, "amended their agreement more than twice": 3}

CLAUSES = {
    "Payment": "The Tenant shall pay the invoice within {} days.",
    "Term": "This lease expires after {} months.",
    "Notices": "Send every notice by post to {} Mill Lane.",
}


def shell_lines(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [" ".join(line.split()) for line in lines if line and not line.startswith("#")]


def commands(page):
    return [line for line in shell_lines(page) if line.startswith("lexeval ")]


def arguments(command):
    return shlex.split(command, comments=True)[1:]


def is_run(command):
    return not any(text in command for text in NOT_RUN)


def expand_wildcards(argv):
    expanded = []
    for argument in argv:
        if "*" in argument:
            expanded.extend(sorted(Path().glob(argument)))
        else:
            expanded.append(argument)
    return expanded


def write_csv(path, header, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def clauses(numbers):
    return [(text.format(number), label) for number in numbers for label, text in CLAUSES.items()]


def label_of(text):
    for label, clause in CLAUSES.items():
        if clause.split("{}")[0] in text:
            return label
    return "Other"


def label_the_sample(path):
    """Do the lawyer's step, which follows `lexeval pick`."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.worksheets[1].iter_rows()
    names = [cell.value for cell in header]
    for row in rows:
        row[names.index("label")].value = label_of(row[names.index("text")].value)
        row[names.index("status")].value = "ok"
    book.save(path)


def review_first_row(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    rows[0][header.index("status")] = "ok"
    write_csv(path, header, rows)


def write_users_files(page):
    """Write the files that the manual assumes its reader has."""
    write_csv("clauses.csv", ["text", "label"], clauses(range(2, 12)))
    write_csv("new.csv", ["text"], [[text] for text, _ in clauses(range(12, 24))])
    write("my-contracts/custody.txt", drafts.joined("Custody Agreement", f"This Agreement is between {drafts.SIDES}."))
    sections = [
        f"{n}. Item\n\nThe supplier shall deliver crate {n} to the warehouse in good order." for n in range(1, 21)
    ]
    write("contracts/supply.txt", "\n\n".join(sections))
    if page == "tax-law.md":
        code, regulations = write_law(Path("toy"))
        regulations.rename("regs.jsonl")
        with zipfile.ZipFile("usc26.xml.zip", "w") as archive:
            archive.write(code, "usc26.xml")


def make_earlier_runs(page, cli):
    """Make the runs and stores that a page assumes its reader has."""
    text = " ".join(commands(page)) + " "
    task = "clauses.csv" if page == "labelling.md" else "ledgar"
    for folder in ("runs/a", "runs/b", "runs/c", "runs/my-run"):
        if f"{folder} " in text:
            assert cli("eval", task, *LOOPBACK_MODEL, "--out", folder).code == 0
    if page == "own-data.md":
        assert cli("eval", "clauses.csv", *LOOPBACK_MODEL, "--out", "first").code == 0
        assert cli("audit", "first").code == 0
        assert cli("classify", "new.csv", "--like", "first", "--budget", "1").code == 0
        review_first_row("clauses.audit.csv")
        review_first_row("new.labelled.csv")
    if "answers.jsonl" in text:
        rows = [json.loads(line) for line in cli("prompts", "ledgar").out.splitlines()]
        write_jsonl("answers.jsonl", [{"prediction": "Notices", "answer": row["gold"]} for row in rows])
    if "--store DIR" in text:
        assert cli("contracts", "ingest", "my-contracts", "--store", "DIR").code == 0
    if page == "tax.md":
        assert cli("tax", "index", *write_law(Path("toy"))).code == 0


@pytest.fixture
def anthropic(monkeypatch):
    with Anthropic() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-fake")
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_run, commands(page)))])
def test_the_commands_run(page, cli, server, anthropic):
    server.answer = lambda call: "Other" if page == "README.md" else "Notices"
    server.price = (0.01, 0.01)
    server.batches.ending = None
    write_users_files(page)
    make_earlier_runs(page, cli)
    for command in filter(is_run, commands(page)):
        argv = expand_wildcards(arguments(command))
        for text, flags in ADDED_FLAGS.items():
            if text in command:
                argv += flags
        expected = next((code for text, code in EXIT_CODES.items() if text in command), 0)
        result = cli(*argv)
        assert result.code == expected, f"{command}\n{result.err}"
        if argv[0] == "pick":
            label_the_sample(argv[argv.index("-o") + 1])
        if argv[0] == "audit":
            review_first_row("clauses.audit.csv")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_are_accepted_by_the_parser(page):
    for command in commands(page):
        argv = arguments(command)
        parser = Parser(prog="lexeval")
        add_commands(parser, COMMANDS, argv)
        assert callable(parser.parse_args(argv).run), command


def test_every_exception_still_matches_a_command():
    text = "\n".join(command for page in PAGES for command in commands(page))
    assert [each for each in [*NOT_RUN, *ADDED_FLAGS, *EXIT_CODES] if each not in text] == []


def test_the_other_lines_name_make_targets_and_scripts_that_exist():
    targets = re.search(r"(?m)^\.PHONY: (.*)", (ROOT / "Makefile").read_text(encoding="utf-8"))[1].split()
    for page in PAGES:
        for line in shell_lines(page):
            program, first, *_ = line.split()
            assert program in ("lexeval", "make", "python", "pip", "export"), line
            if program == "make":
                assert first in targets, line
            if program == "python":
                assert (ROOT / first).is_file(), line

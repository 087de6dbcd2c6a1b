"""How a run says that its answers were read, and the model that reads the doubtful ones."""

import pytest

import lexeval
from lexeval.errors import LexevalWarning, SetupError
from lexeval.models import embeddings
from tests.helpers import read_jsonl, write, write_jsonl

SAID = [
    ("Notices", "Notices"),
    ("Taxes", "It is about **Taxes**."),
    ("Litigations", "Lawsuits"),
    ("Expenses", "Taxes or Expenses"),
    ("Fees", "None of the labels fit. The closest would be Expenses"),
    ("Fees", ""),
]
READER = ("--reader", "gpt-4o", "--budget", "1")


@pytest.fixture
def answers():
    return write_jsonl("answers.jsonl", [{"answer": gold, "prediction": said} for gold, said in SAID])


def reads(call):
    return "Litigations" if "> Lawsuits" in call.prompt else "Expenses" if "> Taxes or" in call.prompt else "UNCLEAR"


def test_a_result_counts_each_way_of_reading_and_gives_the_range_of_the_doubtful(cli, answers):
    result = cli("score", "ledgar", answers, "--json").json
    assert result["read"] == {"exact": 1, "rule": 2, "embedding": 1, "reader": 0, "none": 2}
    assert result["doubtful"] == 3
    assert result["doubt_range"]["accuracy"] == pytest.approx([2 / 6, 5 / 6])
    assert "3 answers were unclear" in " ".join(cli("score", "ledgar", answers).out.split())


def test_a_reader_is_sent_only_the_doubtful_answers_and_is_paid_once(cli, server, answers):
    server.answer = reads
    first, again = (cli("score", "ledgar", answers, *READER, "--out", "run", "--json").json for _ in range(2))
    quoted = sorted(prompt.partition("\n> ")[2].partition("\n")[0] for prompt in server.prompts)
    assert quoted == sorted(said for _, said in SAID[2:5])
    assert len(read_jsonl("run/verdicts.jsonl")) == 3
    for result in first, again:
        assert (result["read"]["reader"], result["doubtful"]) == (3, 0)
        assert result["accuracy"] == pytest.approx(4 / 6)
        assert result["cost_usd"] > 0


def test_a_reader_that_gives_no_option_leaves_the_answer_doubtful(cli, server, answers):
    server.answer = "I can't help with that."
    result = cli("score", "ledgar", answers, *READER, "--out", "run", "--json").json
    assert (result["read"]["reader"], result["doubtful"], result["accuracy"]) == (0, 3, 0.5)


def test_a_reader_is_shown_the_letters_that_the_model_saw_and_not_the_document(cli, server):
    prompt = "Ann leased a barn.\nA. she pays\nB. he pays\nC. both\nD. neither\nE. nobody knows\nAnswer:"
    choices = ["she pays", "he pays", "both", "neither", "nobody knows"]
    row = {"input_text": prompt, "choices": choices, "answer": "he pays", "prediction": "I'd guess B"}
    server.answer = "B"
    result = cli("score", "case_hold", write_jsonl("answers.jsonl", [row]), *READER, "--out", "run", "--json").json
    [sent] = server.prompts
    assert ("- B. he pays" in sent, "barn" in sent) == (True, False)
    assert (result["read"]["reader"], result["accuracy"]) == (1, 1)


def test_words_copied_from_the_document_do_not_deny_the_answer():
    rows = "text,label\nThe Tenant may not transfer this lease to anyone,Assignment\nRent is due monthly,Payment\n"
    said = "Given the Tenant may not transfer this lease to anyone I see Assignment here."
    task = lexeval.Task.from_file(write("clauses.csv", rows))
    run = lexeval.evaluate(task, model=lambda prompt: said if "Tenant" in prompt else "Payment", progress=False)
    assert run.scores.accuracy == 1


def test_without_the_embedding_model_a_run_is_still_scored(monkeypatch, answers):
    def embed(texts):
        raise SetupError("cannot load the embedding model")

    monkeypatch.setattr(embeddings, "embed", embed)
    with pytest.warns(LexevalWarning, match="marked as doubtful"):
        marks = lexeval.score("ledgar", answers).marks()
    assert (marks.read["embedding"], marks.read["none"], sum(marks.doubtful)) == (0, 3, 3)
    assert marks.right == [True, True, False, False, False, False]

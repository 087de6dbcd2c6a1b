"""A row is accepted only where the evidence behind the guarantee says something about it."""

import csv
import json
import math
import shutil
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

import lexeval
from lexeval import Task
from lexeval.labelling import parts
from lexeval.scoring.threshold import find_threshold
from tests.classification.clauses import LABELS, Knowing, answer, labelled, sureness, texts, truth, unlabelled
from tests.fake_openai import Reply
from tests.helpers import write

API = ("--model", "mine", "--price", "1,2", "--budget", 5)
GUARANTEED = "are right, with 95% confidence"


def read(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def gold_file(clauses, label=truth):
    return write("gold.csv", "text,label\n" + "".join(f"{text},{label(text)}\n" for text in clauses))


def another_label(label):
    return LABELS[LABELS.index(label) - 1]


def spoil(path="gold.csv", column="label"):
    """Change a quarter of the labels."""
    rows = read(path)
    for row in rows[::4]:
        row[column] = another_label(row[column])
    save(path, rows)


def evaluate(task="gold.csv", **options):
    return lexeval.evaluate(task, **{"model": Knowing(), "target_accuracy": 0.9, "out": "run", **options})


def classify(corpus=None, **options):
    return lexeval.classify(corpus or texts(150, 10_000), **{"like": "run", "model": Knowing(), **options})


def assert_withheld(result, cause):
    """No row is accepted, the guarantee is not printed, and the rows and the output give the cause."""
    shown = result.to_json()
    assert (shown["accepted"], shown["threshold"], shown["guarantee"]["holds"]) == (0, None, False)
    assert GUARANTEED not in repr(result)
    assert cause in result.warnings[0]
    assert any(cause in reason for reason in result.to_pandas()["reason"])


def with_confidence(call):
    text, label = answer(call.prompt, right=call.body["model"] == "strong")

    def edit(body, call):
        token = {"token": label, "logprob": math.log(sureness(text)), "top_logprobs": []}
        body["choices"][0]["logprobs"] = {"content": [token]}
        body["model"] = with_confidence.names.get(call.body["model"], body["model"])

    return Reply(label, edit=edit)


@pytest.fixture
def api(server):
    server.answer, with_confidence.names = with_confidence, {}
    return server


def test_another_served_model_gets_no_guarantee_even_for_cached_rows(cli, api):
    api.served = "large-v1"
    assert cli("eval", labelled(200), *API, "--target-accuracy", 0.9, "--out", "run").code == 0
    assert cli("classify", unlabelled(40), "--like", "run", "--budget", 1, "--json").json["accepted"] > 0

    api.served = "small-v2"
    write("more.csv", "text\n" + "\n".join(texts(40, 20_000)))
    done = cli("classify", "more.csv", "--like", "run", "--budget", 1)
    rows = read("more.labelled.csv")
    assert {row["status"] for row in rows} == {"unchecked"}
    assert all(name in text for name in ("large-v1", "small-v2") for text in (done.out, rows[0]["reason"]))
    assert GUARANTEED not in " ".join(done.out.split())

    api.calls.clear()  # the cache holds the first model's answers for these rows, and the second model's for those
    write("cached.csv", "text\n" + "\n".join(texts(40, 10_000) + texts(40, 20_000)))
    assert cli("classify", "cached.csv", "--like", "run", "--budget", 1, "--json").json["accepted"] == 0


def test_a_cascades_second_model_is_checked_too(cli, api):
    cascade = ("--escalate-to", "strong", "--escalation-price", "3,4", "--target-accuracy", 0.9)
    shown = cli("eval", labelled(130), *API, *cascade, "--out", "run", "--json").json
    assert shown["guarantee"]["evidence"]["models"] == ["mine-served", "mine-served and strong-served"]
    assert cli("classify", unlabelled(20), "--like", "run", "--budget", 1, "--json").json["accepted"] > 0
    with_confidence.names = {"strong": "weak"}
    write("more.csv", "text\n" + "\n".join(texts(20, 20_000)))
    done = cli("classify", "more.csv", "--like", "run", "--budget", 1, "--json").json
    assert done["accepted"] == 0
    assert "weak" in done["guarantee"]["withheld"]


@pytest.mark.parametrize("version", ["current", "0.2.0"])
def test_the_current_gold_decides_and_earlier_acceptances_are_taken_back(version):
    run = evaluate(labelled(300))
    if version == "0.2.0":
        record = json.loads(Path("run/run.json").read_text(encoding="utf-8"))
        del record["lineage"]["gold"]
        write("run/run.json", json.dumps(record))
    assert "accepted" in classify(output="out.csv").statuses
    spoil()
    assert lexeval.score("gold.csv", "run").scores.accuracy < 0.7
    for like in ("run", run):
        result = classify(like=like, output="out.csv")
        assert "75 have changed" in " ".join(repr(result).split())
        assert {row["status"] for row in read("out.csv")} == {"review"}
    assert lexeval.load_run("run").to_json()["threshold"] is None


def test_a_task_file_is_followed_to_the_labels_that_it_names_now():
    labelled(300), labelled(300, "second.csv"), spoil("second.csv")
    evaluate(write("task.toml", 'data = "gold.csv"\n'))
    assert "accepted" in classify().statuses
    write("task.toml", 'data = "second.csv"\n')
    assert "accepted" not in classify().statuses


def test_a_project_that_was_moved_keeps_following_its_gold():
    Path("project").mkdir()
    evaluate(labelled(300, "project/gold.csv"), out="project/runs/a")
    shutil.move("project", "moved")
    spoil("moved/gold.csv")
    assert "accepted" not in classify(like="moved/runs/a").statuses


def test_without_its_file_a_run_uses_the_labels_that_it_stored():
    evaluate(labelled(300))
    before = classify().statuses
    Path("gold.csv").unlink()
    assert classify().statuses == before
    assert "the run's copy of their labels" in " ".join(repr(classify()).split())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda rows: [row for row in rows if answer(row["text"])[1] == row["label"]], "are no longer in gold.csv"),
        (lambda rows: [{**rows[0], "label": "Other"}, *rows[1:]], "the label 'Other'"),
        (lambda rows: [{**rows[0], "label": ""}, *rows[1:]], "cannot be read"),
    ],
)
def test_gold_that_no_longer_fits_the_run_gives_no_guarantee(edit, cause):
    evaluate(labelled(200))
    save("gold.csv", edit(read("gold.csv")))
    assert_withheld(classify(), cause)


def test_score_saves_its_target_and_its_gold(cli):
    evaluate(labelled(300), target_accuracy=None, confidence=True)
    scored = cli("score", "gold.csv", "run", "--target-accuracy", 0.9, "--json").json
    assert scored["threshold"] > 0.5
    assert f'"threshold": {scored["threshold"]}' in json.dumps(cli("report", "run", "--json").json)
    assert classify().to_json()["threshold"] == scored["threshold"]

    labelled(300, "second.csv"), spoil("second.csv")
    assert cli("score", "second.csv", "run", "--target-accuracy", 0.9, "--json").json["threshold"] is None
    assert "accepted" not in classify().statuses
    Path("second.csv").unlink()
    assert_withheld(classify(), "last scored on are gone")


def test_copies_of_ten_texts_are_ten_texts():
    copies = [text if i % 2 else f" {text}" for text in texts(10) for i in range(30)]
    run = evaluate(gold_file(copies, lambda text: truth(text.strip())), model=Knowing(right=True))
    shown = run.to_json()
    assert (shown["accuracy"], shown["threshold"], shown["guarantee"]["evidence"]["distinct_texts"]) == (1, None, 10)


def test_accepting_an_audits_suggestions_gives_no_guarantee(cli):
    labelled(300), spoil()
    evaluate()
    sheet = cli("audit", "run", "--json").json["output"]
    save(sheet, [{**row, "label": row["suggested"]} for row in read(sheet)])
    for run in (
        evaluate(corrections=sheet, out="again"),
        lexeval.score("gold.csv", "run", corrections=sheet, target_accuracy=0.9),
    ):
        assert run.scores.accuracy > 0.9
        assert run.trust.promise.threshold is None
        assert any("biased" in warning for warning in run.warnings)
        assert_withheld(classify(like=run.folder), "`audit`")


def test_reviewing_only_the_right_rows_gives_no_guarantee():
    lexeval.classify(unlabelled(200), LABELS, model=Knowing(), output="out.csv")
    rows = read("out.csv")
    save("out.csv", [{**row, "status": "ok"} if row["label"] == truth(row["text"]) else row for row in rows])
    run = evaluate("out.csv")
    assert (run.scores.accuracy, run.trust.promise.threshold) == (1, None)
    assert any("biased" in warning for warning in run.warnings)
    assert_withheld(classify(), "chosen for review")


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_only_the_test_split_gives_a_guarantee(split):
    run = evaluate(labelled(200), split=split, model=Knowing(right=True))
    assert (GUARANTEED in " ".join(repr(run).split())) == (split == "test")
    if split != "test":
        assert_withheld(classify(model=Knowing(right=True)), "--split test")


@pytest.mark.parametrize(
    "corpus",
    [
        [text for text in texts(600, 5000) if truth(text) == "Term"],
        [text for text in texts(600, 5000) if 0.7 < sureness(text) < 0.9],
        ["word " * 300 + text for text in texts(100, 5000)],
    ],
    ids=["labels", "confidences", "length"],
)
def test_texts_unlike_the_labelled_rows_get_no_guarantee(corpus, monkeypatch):
    evaluate(labelled(300))
    monkeypatch.setattr(parts, "ROWS", 40)
    assert_withheld(classify(corpus), "`lexeval pick`")


def test_an_added_cascade_does_not_hide_a_difference():
    evaluate(labelled(300))
    corpus = [text for text in texts(600, 5000) if truth(text) == "Term"]
    assert_withheld(classify(corpus, escalate_to=Knowing("strong", right=True)), "no random sample")


def test_a_label_that_no_labelled_row_had_goes_to_review():
    seen = [text for text in texts(400) if truth(text) != "Notices"]
    evaluate(gold_file(seen), labels=LABELS, model=Knowing(right=True))
    frame = classify(texts(200, 5000), model=Knowing(right=True)).to_pandas()
    unseen = frame["label"] == "Notices"
    assert set(frame["reason"][unseen]) == {"no evaluated row has the label Notices"}
    assert set(frame["status"][unseen]) == {"review"}
    assert Counter(frame["status"][~unseen])["accepted"] > 100


def test_another_matcher_is_another_way_of_answering():
    evaluate(labelled(300))
    with pytest.raises(lexeval.InputError, match="the run had --matcher strict, and this has paper"):
        classify(matcher="paper")


@pytest.mark.parametrize("split", [None, "test"])
def test_a_copy_of_a_labelled_row_is_never_accepted_against_its_label(split):
    threshold = evaluate(labelled(500), split=split).trust.guarantee.threshold
    confident = [text for text in texts(500) if sureness(text) >= threshold]
    statuses = dict(zip(texts(500), classify(texts(500)).statuses, strict=True))
    assert {answer(text)[1] == truth(text) for text in confident} == {True, False}
    assert all((statuses[text] == "accepted") == (answer(text)[1] == truth(text)) for text in confident)


def test_a_text_that_fills_much_of_the_corpus_is_reviewed():
    evaluate(labelled(300))
    boilerplate = max(texts(100, 20_000), key=sureness)
    statuses = classify([boilerplate] * 100 + texts(150, 10_000)).statuses
    assert set(statuses[:100]) == {"review"}
    assert "accepted" in statuses[100:]


def test_an_unfinished_run_or_corpus_gets_no_guarantee(cli, api):
    command = ("eval", labelled(200), "--model", "mine", "--price", "1,2", "--target-accuracy", 0.9, "--out", "run")
    stopped = cli(*command, "--budget", 0.008, "--json").json
    assert 0 < stopped["answered"] < 200
    assert "Finish the run" in stopped["guarantee"]["withheld"]
    assert cli(*command, "--budget", 1, "--json").json["threshold"]

    command = ("classify", unlabelled(60), "--like", "run", "--json", "--budget")
    stopped = cli(*command, 0.002).json
    assert 0 < stopped["answered"] < 60
    assert (stopped["accepted"], "finish it" in stopped["guarantee"]["withheld"]) == (0, True)
    assert cli(*command, 1).json["accepted"] > 0


def test_the_arms_of_a_study_share_the_risk():
    models = [Knowing(f"model-{number}", right=True) for number in range(4)]
    study = lexeval.study(labelled(35), model=models, target_accuracy=0.9)
    assert evaluate(model=models[0]).trust.guarantee.holds  # 0.9 ** 35 is below 5%, and above a quarter of it
    assert [run.trust.guarantee.holds for run in study.runs] == [False] * 4
    assert not lexeval.load_run(study.runs[0].folder).trust.guarantee.holds


def test_the_confident_errors_that_block_a_threshold_are_listed():
    clauses = texts(40)
    mislabelled = sorted(clauses, key=sureness)[-2:]
    gold_file(clauses, lambda text: another_label(truth(text)) if text in mislabelled else truth(text))
    run = evaluate(model=Knowing(right=True))
    listed = [row["text"] for row in run.to_json()["guarantee"]["blocking_rows"]]
    assert run.trust.promise.threshold is None
    assert listed == mislabelled[::-1][: len(listed)] != []
    assert mislabelled[-1] in repr(run)


def test_a_multi_label_task_has_the_same_conditions():
    options = {"model": Knowing(right=True), "multi_label": True}
    assert evaluate(labelled(400), **options).trust.guarantee.holds
    assert "accepted" in classify(model=options["model"]).statuses
    evaluate(split="validation", out="tuned", **options)
    assert_withheld(classify(like="tuned", model=options["model"]), "--split test")


def labelled_sample(corpus, count=200, name="sample.csv", label=truth):
    lexeval.pick(corpus, n=count, labels=LABELS, output=name)
    save(name, [{**row, "label": label(row["text"])} for row in read(name)])
    return name


def test_a_run_on_a_sample_gives_the_guarantee_for_its_corpus_alone():
    evaluate(labelled_sample(unlabelled(400)))
    result = classify("new.csv")
    assert result.to_json()["guarantee"]["evidence"]["drawn"] == ["random"]
    assert "accepted" in result.statuses
    assert_withheld(classify(texts(150, 20_000)), "a random sample of other texts")


@pytest.mark.parametrize("run_options", [{}, {"target_accuracy": None}])
def test_a_sample_passed_as_corrections_is_the_evidence(run_options, monkeypatch):
    evaluate(gold_file([text for text in texts(150) if truth(text) != "Payment"]), labels=LABELS, **run_options)
    sample = [row["text"] for row in read(labelled_sample(unlabelled(400)))]
    monkeypatch.setattr(parts, "ROWS", 150)
    model = Knowing()
    result = classify("new.csv", model=model, corrections="sample.csv", target_accuracy=0.9)
    right = [answer(text)[1] == truth(text) for text in sample]
    threshold = find_threshold(list(map(sureness, sample)), right, 0.9).value
    assert len(model.asked) == 400
    assert result.guarantee.threshold == pytest.approx(threshold)
    for text, label, status in zip(texts(400, 10_000), result.labels, result.statuses, strict=True):
        if text in sample:
            assert (label, status) == (truth(text), "reviewed")
        else:
            assert status == ("accepted" if sureness(text) >= threshold else "review")
    assert len(result.shares) == 3


def test_a_sample_needs_no_run_and_follows_its_edits():
    options = {"model": Knowing(), "corrections": labelled_sample(unlabelled(400)), "target_accuracy": 0.9}
    assert "accepted" in lexeval.classify("new.csv", LABELS, output="out.csv", **options).statuses
    spoil("sample.csv")
    assert "accepted" not in lexeval.classify("new.csv", LABELS, output="out.csv", **options).statuses
    written = {row["text"]: row["label"] for row in read("out.csv")}
    assert all(written[row["text"]] == row["label"] for row in read("sample.csv"))


def test_the_workbook_says_why_there_is_no_guarantee():
    evaluate(labelled(60), split="validation")
    classify(texts(5, 10_000), output="out.xlsx")
    first_sheet = openpyxl.load_workbook("out.xlsx").worksheets[0]
    assert any("--split test" in str(cell) for row in first_sheet.values for cell in row)


def test_a_sample_with_skipped_rows_gives_no_guarantee():
    evaluate(labelled(300))
    labelled_sample(unlabelled(400), label=lambda text: truth(text) if sureness(text) > 0.6 else "")
    assert_withheld(classify("new.csv", corrections="sample.csv"), "skipped or deleted")


def test_a_sample_that_was_tuned_or_trained_on_gives_no_guarantee():
    sample = labelled_sample(unlabelled(400))
    evaluate(sample, split="validation")
    assert_withheld(classify("new.csv", corrections=sample), "--split test")
    lexeval.baselines(Task.from_file(labelled(40)), train="svm", train_data=sample, out="svm")
    assert_withheld(lexeval.classify("new.csv", like="svm", corrections=sample, target_accuracy=0.9), "was trained")
    trained_now = {"model": "baseline:svm", "train_data": sample, "corrections": sample, "target_accuracy": 0.9}
    assert_withheld(lexeval.classify("new.csv", **trained_now), "was trained")

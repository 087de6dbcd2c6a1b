"""No request is paid for twice, whichever folder, arm or process needs it, and the estimate knows that."""

import json
import math
import shutil
from pathlib import Path

import pytest

import lexeval
from lexeval import tax
from lexeval._support.home import home
from lexeval.cli import main
from lexeval.errors import InputError
from lexeval.models.ledger import Ledger
from lexeval.models.tokens import Approximate
from tests.fake_openai import Error, Reply
from tests.money.conftest import NOTICES, WAIVERS, with_logprobs
from tests.money.test_batch import sizes


def submitted(bench, server, **options):
    """A run whose batch stays open."""
    server.batches.ending = None
    return bench.run(batch=True, n="all", **options)


def asked(server):
    return [(call.body["model"], call.prompt) for call in server.calls]


def add_a_row(bench):
    with bench.data.open("a") as file:
        file.write(json.dumps({"text": "Clause #40#.", "label": NOTICES}) + "\n")


def correct_a_label(bench):
    bench.data.write_text(bench.data.read_text().replace(NOTICES, WAIVERS, 1))


@pytest.mark.parametrize(("change", "batches"), [(add_a_row, [40, 1]), (correct_a_label, [40])])
def test_a_new_folder_waits_for_the_batch_of_an_earlier_one(bench, server, change, batches):
    first = submitted(bench, server, out=None)
    change(bench)
    second = submitted(bench, server, out=None)
    assert second.folder != first.folder and sizes(server) == batches and "batch_0" in str(second.stopped)
    server.batches.ending = "completed"
    second = bench.run(batch=True, n="all", out=None)
    first = lexeval.load_run(first.folder)
    assert second.complete and sizes(server) == batches and not server.batches.stored
    assert first.cost_usd + second.cost_usd == pytest.approx(server.bill) and first.spend.pending_usd == 0


def test_a_run_without_batch_picks_up_the_batch_at_the_price_it_was_submitted_at(bench, server):
    submitted(bench, server)
    waiting = bench.run(n="all", out="live", budget=None)
    assert "already submitted: batch_0" in str(waiting.stopped) and not server.calls
    server.batches.ending = "completed"
    live = bench.run(n="all", out="live", price=(7, 7))
    assert live.complete and live.cost_usd == 0 and len(server.calls) == 40
    owner = bench.run(batch=True, n="all")
    assert owner.complete and owner.cost_usd == pytest.approx(server.bill) and sizes(server) == [40]


def test_no_cache_pays_again_instead_of_waiting(bench, server):
    submitted(bench, server)
    assert bench.run(n=3, out="live", cache=False).complete and len(server.calls) == 3


@pytest.mark.parametrize("out", ["st", None])
def test_an_arm_that_is_added_to_a_study_is_all_that_is_submitted(bench, server, out):
    server.batches.ending = None
    bench.study("a", "b", batch=True, n=5, out=out)
    bench.study("a", "b", "c", batch=True, n=5, out=out)
    server.batches.ending = "completed"
    assert bench.study("a", "b", "c", batch=True, n=5, out=out).complete and sizes(server) == [5, 5, 5]


def test_a_study_counts_the_batch_of_an_arm_that_a_correction_replaced(bench, server):
    server.batches.ending = None
    bench.study("a", batch=True, n="all")
    correct_a_label(bench)
    server.batches.ending = "completed"
    study = bench.study("a", batch=True, n="all")
    assert study.complete and sizes(server) == [40] and study.cost_usd == pytest.approx(server.bill)


def test_a_folder_that_was_moved_is_settled_when_it_is_next_run(bench, server):
    submitted(bench, server)
    Path("run").rename("moved")
    server.fault = lambda call: Error(504, billed=True) if call.number == 0 else None
    server.batches.ending = "completed"
    other = bench.run(batch=True, n="all", out="other")
    owner = bench.run(batch=True, n="all", out="moved")
    assert owner.complete and owner.spend.lost_requests == 1 and sizes(server) == [40, 1] and not Path("run").exists()
    assert owner.spend.answers_usd + other.cost_usd == pytest.approx(server.bill - server.calls[0].usd)


def test_a_batch_that_only_its_folder_knows_is_shared_once_that_is_opened(bench, server):
    """That is the state after an upgrade, and after the cache was deleted."""
    submitted(bench, server)
    shutil.rmtree(home())
    ledger = [json.loads(line) for line in bench.lines("ledger.jsonl")]
    for line in ledger:
        line.get("ids", {}).pop("price", None)
    Path("run/ledger.jsonl").write_text("".join(json.dumps(line) + "\n" for line in ledger))
    submitted(bench, server)
    server.batches.ending = "completed"
    assert bench.run(n="all", out="live").complete and len(server.calls) == 40
    assert lexeval.load_run("run").cost_usd == pytest.approx(server.bill)


def test_a_batch_that_the_server_no_longer_has_does_not_block_other_folders(bench, server):
    submitted(bench, server)
    server.batches.made.clear()
    assert bench.run(n=3, out="live").complete and any("sent again" in each for each in bench.warnings)


def test_two_processes_submit_one_batch(bench, server):
    server.batches.ending, server.batches.making = None, 0.5
    processes = [bench.start("--batch", "--budget", 1, "--out", out) for out in ("one", "two")]
    assert [process.wait() for process in processes] == [3, 3] and sizes(server) == [40]


def test_input_output_and_error_files_are_deleted(bench, server):
    server.fault = lambda call: Error(500) if call.number == 0 else None
    assert bench.run(batch=True).complete and len(server.batches.files) == 5 and not server.batches.stored


def test_the_file_of_a_refused_batch_is_deleted(bench, server):
    server.batches.fault = {"create": Error(400)}.get
    with pytest.raises(lexeval.errors.SetupError):
        bench.run(batch=True)
    assert server.batches.files and not server.batches.stored


def test_files_that_cannot_be_deleted_are_named_and_go_with_the_next_batch(bench, server):
    server.batches.fault = {"delete": Error(403)}.get
    assert bench.run(batch=True, n=3).complete and any("file-0, file-1" in each for each in bench.warnings)
    server.batches.fault = {}.get
    assert bench.run(batch=True, out="more").complete and not server.batches.stored


def test_a_reply_with_logprobs_serves_a_later_run_without_them(bench, server):
    server.answer = with_logprobs(bench)
    bench.run(confidence=True)
    plain = bench.run(out="plain", budget=None)
    assert plain.complete and len(server.calls) == 40
    assert plain.record.served.parameters == [{"max_tokens": 100, "temperature": 0}]


@pytest.mark.parametrize("options", [{"concurrency": 1}, {"concurrency": 16}, {"batch": True}], ids=str)
@pytest.mark.parametrize("models", ["ab", "ba"])
def test_a_study_pays_once_for_a_model_that_is_an_arm_and_an_escalation(bench, server, models, options):
    server.answer = with_logprobs(bench, chance=lambda row: 0.5 if row % 4 else 0.99)
    arms = {"a": {"model": "a", "escalate_to": "b"}, "b": {"model": "b"}}
    study = bench.call(lexeval.study, "ledgar", model=None, arms=[arms[name] for name in models], **options)
    assert study.complete and len(asked(server)) == len(set(asked(server))) == 80
    assert study.cost_usd == pytest.approx(server.bill)


def test_a_plain_run_waits_for_a_batch_with_logprobs(bench, server):
    server.answer = with_logprobs(bench)
    submitted(bench, server, confidence=True)
    server.batches.ending = "completed"
    assert bench.run(batch=True, n="all", out="plain").complete and sizes(server) == [40]


def test_paying_again_is_said_before_the_first_request(bench, server, capsys):
    server.answer = with_logprobs(bench)
    bench.run(out="first")
    said = []
    server.fault = lambda call: said.append(capsys.readouterr().err)
    assert "40 of the answers may be paid for again" in str(bench.call(lexeval.estimate, "ledgar", confidence=True))
    main(bench.argv("--budget", 1, "--target-accuracy", 0.9))
    assert "40 of the answers may be paid for again" in said[0]


def test_the_estimate_is_for_what_is_still_to_be_sent(bench, server):
    server.answer = Reply(NOTICES, tokens=math.inf)
    bench.run(n=10, out="few")
    before, most = server.bill, bench.estimate()
    assert bench.run(budget=most).complete and server.bill - before == pytest.approx(most, rel=0.1)
    assert bench.estimate() == bench.estimate(out=None) == 0
    assert bench.estimate(cache=False) >= server.bill and not Path("run-old").exists()


def test_the_estimate_finds_the_folder_of_a_finished_run_without_the_cache(bench, server):
    bench.run(out=None)
    bench.study("a", "b", n=5, out=None)
    shutil.rmtree(home())
    assert bench.estimate(out=None) == 0
    quoted = bench.study("a", "b", n=5, out=None, estimate=True)
    assert quoted.max_cost_usd == 0 and "already spent" in str(quoted)


def test_the_estimate_leaves_out_an_open_batch(bench, server):
    submitted(bench, server)
    add_a_row(bench)
    assert lexeval.estimate("ledgar", **bench.options(n="all", out=None)).total().requests == 1


def test_each_alternative_model_is_quoted_its_whole_cascade(bench):
    quoted = lexeval.estimate("ledgar", **bench.options(model=["a", "b"], escalate_to="c"))
    assert quoted.total("a").requests == quoted.total("b").requests == 80


def test_a_finished_tax_grid_is_quoted_nothing(server):
    options = {"model": ["a", "b"], "exam": "cfr", "n": 2, "self_check": True, "price": server.price}
    assert tax.estimate(**options).max_cost_usd > 0
    tax.grid(budget=1, progress=False, **options)
    assert tax.estimate(**options).max_cost_usd == 0


@pytest.mark.parametrize("sentences", [0, 400])
def test_the_forecast_for_new_texts_follows_their_length(bench, server, sentences):
    server.count = lambda model, text: Approximate().count(text)
    run = bench.run()
    before = server.bill
    texts = [f"Clause #{i}#. " + "The parties so agree. " * sentences for i in range(100, 110)]
    options = {"like": run.folder, "price": server.price, "progress": False}
    quoted = lexeval.classify(texts, estimate=True, **options).to_json()
    lexeval.classify(texts, budget=10, **options)
    assert quoted["input_cost_usd"] <= quoted["forecast_usd"] == pytest.approx(server.bill - before, rel=0.1)
    assert lexeval.classify(texts, estimate=True, **options).max_cost_usd == 0


@pytest.mark.filterwarnings("ignore:The model ignores reasoning_effort")
def test_the_forecast_for_a_model_that_reasons_may_pass_the_maximum(bench, server):
    def reason(call):
        if call.output_limit < 900:
            return Reply("", finish_reason="length", tokens=math.inf, reasoning=call.output_limit)
        return Reply("Notices", reasoning=800)

    server.count = lambda model, text: Approximate().count(text)
    server.answer = reason
    run = bench.run(budget=10)
    before = server.bill
    texts = [f"Clause #{i}#." for i in range(100, 140)]
    options = {"like": run.folder, "price": server.price, "progress": False}
    quoted = lexeval.classify(texts, estimate=True, **options).to_json()
    lexeval.classify(texts, budget=10, **options)
    assert quoted["max_cost_usd"] < quoted["forecast_usd"] == pytest.approx(server.bill - before, rel=0.25)


def test_an_estimate_says_when_its_maximum_can_be_passed(bench):
    growing = lexeval.estimate("ledgar", **bench.options(max_output=None))
    fixed = lexeval.estimate("ledgar", **bench.options(max_output=50))
    assert "several times" in " ".join(growing.tables()[0].notes)
    assert "several times" not in " ".join(fixed.tables()[0].notes)


def test_a_batch_says_how_many_requests_are_not_submitted_yet(bench, server):
    run = submitted(bench, server, model="openai:gpt-6-luna")
    assert sizes(server) == [8]
    assert f"{run.n - 8} more request(s) are not submitted yet" in str(run.stopped)


def test_a_run_picks_up_its_own_batch_although_replies_with_logprobs_came_meanwhile(bench, server):
    server.answer = with_logprobs(bench)
    submitted(bench, server)
    live = bench.run(n="all", out="live", confidence=True)
    server.batches.ending = "completed"
    run = bench.run(batch=True, n="all")
    assert run.spend.pending_usd == 0 and run.cost_usd + live.cost_usd == pytest.approx(server.bill)


@pytest.mark.parametrize("later", [None, (0, 0), (500, 900)], ids=str)
def test_a_batch_is_costed_at_the_price_it_was_submitted_at(at, later):
    bench, server = at("gpt-4o-mini")
    server.price = (10, 20)
    submitted(bench, server)
    server.batches.ending = "completed"
    run = bench.run(batch=True, n="all", price=later)
    assert run.complete and run.cost_usd == pytest.approx(server.bill) and server.bill > 0
    assert not Ledger(run.folder).excess


@pytest.mark.parametrize("how", [{}, {"batch": True, "wait": True}], ids=str)
def test_arms_share_their_new_replies_without_the_cache(bench, server, how):
    server.answer = with_logprobs(bench, lambda row: 0.5 if row % 3 else 0.99)
    options = {"escalate_to": "big", "n": 12, **how}
    quote = bench.study("small", "big", estimate=True, **options).max_cost_usd
    bench.study("small", "big", **options)
    first, bill = sorted(asked(server)), server.bill
    server.calls.clear()
    assert bench.study("small", "big", estimate=True, cache=False, **options).max_cost_usd == pytest.approx(quote)
    study = bench.study("small", "big", cache=False, **options)
    assert sorted(asked(server)) == first and len(set(first)) == 24
    assert study.cost_usd == pytest.approx(bill)


@pytest.mark.parametrize(("cache", "batches"), [(True, [40]), (False, [40, 40])])
def test_the_advice_for_an_open_batch_and_a_corrected_label_works(bench, server, cache, batches):
    submitted(bench, server)
    correct_a_label(bench)
    with pytest.raises(InputError, match=r"Choose another --out\. There, leave out --no-cache"):
        bench.run(batch=True, n="all", cache=False)
    server.batches.ending = "completed"
    assert bench.run(batch=True, wait=True, n="all", out="other", cache=cache).complete
    assert sizes(server) == batches

"""Real processes: killed, interrupted, out of disk space, and side by side."""

import asyncio
import json
import os
import select
import signal
import sys
import threading
from collections import Counter

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


def hold(server, after):
    """Keep back the replies to all calls but the first `after`, until the event returned is set."""
    release = threading.Event()

    async def latency(call):
        while call.number >= after and not release.is_set():
            await asyncio.sleep(0.01)
        return 0

    server.latency = latency
    return release


def test_after_kill_9_only_what_was_in_flight_is_repeated_and_it_counts_against_the_cap(bench, server):
    release, budget = hold(server, 15), 0.9 * bench.estimate()
    process = bench.start("--budget", budget, "--concurrency", 8)
    bench.until(lambda: len(server.calls) == 23)
    process.kill()
    process.wait()
    release.set()
    in_flight = set(bench.rows_sent[15:])
    run = bench.run(budget=budget)
    assert not run.complete and 0.9 * budget < server.bill <= run.cost_usd <= budget
    run = bench.run()
    assert run.complete and run.spend.lost_requests == 8
    assert {row for row, times in Counter(bench.rows_sent).items() if times > 1} == in_flight


def test_ctrl_c_waits_for_the_replies_in_flight_and_repeats_nothing(bench, server):
    release = hold(server, 15)
    process = bench.start("--budget", 1, "--concurrency", 8)
    bench.until(lambda: len(server.calls) == 23)
    process.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)
    release.set()
    out, err = process.communicate()
    assert process.returncode == 3 and "interrupted" in err and "Traceback" not in err
    assert json.loads(out)["answered"] == len(server.calls) == 23
    run = bench.run()
    assert len(server.calls) == 40 and run.cost_usd == pytest.approx(server.bill)


@pytest.mark.parametrize("presses", [1, 2])
def test_ctrl_c_does_not_wait_for_a_server_that_hangs(bench, server, presses):
    release = hold(server, 15)
    patience = f"from lexeval.engine import workers\nworkers.GRACE_SECONDS = {0.2 if presses == 1 else 1000}"
    process = bench.start("--budget", 1, "--concurrency", 8, before=patience)
    bench.until(lambda: len(server.calls) == 23)
    process.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)
    if presses == 2:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 3
    release.set()
    run = bench.run()
    assert len(server.calls) == 48 and run.spend.lost_requests == 8 and run.cost_usd >= server.bill


def test_one_ctrl_c_leaves_the_question_for_a_budget(bench, server):
    keyboard, terminal = os.openpty()
    process = bench.start(stdin=terminal, stderr=terminal)
    assert select.select([keyboard], [], [], 120)[0] and b"$" in os.read(keyboard, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) in (2, 3) and not server.calls
    os.close(keyboard)
    os.close(terminal)


def test_in_python_ctrl_c_stays_ctrl_c_even_at_the_last_answer(bench, server):
    async def press(call):
        if call.number == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(0.2)

    server.fault = press
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt, match="the run was complete"):
            bench.run(n=3)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert bench.run(n=3).complete and len(server.calls) == 3


@pytest.mark.parametrize("full", ["cache", "run folder"])
def test_a_full_disk_stops_the_run_and_loses_no_reply(bench, server, full):
    """A limit on the size of files fails a write halfway, as a full disk does. The cache's log grows fastest."""
    limit = 100_000
    if full == "run folder":
        limit = 2_000_000
        bench.run(budget=0.01)
        with open("run/ledger.jsonl", "a") as ledger:  # noqa: PTH123
            ledger.write(" " * (limit - ledger.tell() - 6000) + "\n")
    process = bench.start(
        "--budget", 1, before=f"import resource as r\nr.setrlimit(r.RLIMIT_FSIZE, ({limit}, {limit}))"
    )
    err = process.communicate()[1]
    assert process.returncode == 3 and "Free some space" in err and "Traceback" not in err
    assert ("answers.sqlite" if full == "cache" else "ledger.jsonl") in err and 0 < len(server.calls) < 40
    run = bench.run()
    assert run.complete and run.scores.micro_f1 == 1 and sorted(bench.rows_sent) == list(range(40))
    assert server.bill - 1e-12 <= run.cost_usd <= server.bill + 0.003  # a whole entry may precede a failed write


def test_two_processes_share_the_cache_and_pay_for_each_prompt_once(bench, server):
    release = hold(server, 0)
    processes = [bench.start("--budget", 1, "--concurrency", 4, "--out", out) for out in "ab"]
    bench.until(lambda: server.calls and all(bench.lines("examples.jsonl", out) for out in "ab"))
    threading.Timer(0.5, release.set).start()
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert [(result["complete"], result["micro_f1"]) for result in results] == [(True, 1)] * 2
    assert len(server.calls) == 40 and sum(result["cost_usd"] for result in results) == pytest.approx(server.bill)


def test_a_suspended_process_does_not_hold_up_another(bench, server):
    release = hold(server, 0)
    process = bench.start("--budget", 1, "--out", "suspended")
    bench.until(lambda: server.calls)
    process.send_signal(signal.SIGSTOP)
    release.set()
    assert bench.run(timeout=1.5).complete

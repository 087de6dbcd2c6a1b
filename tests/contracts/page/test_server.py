"""The page's routes and guards, over HTTP to the server that the test starts."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest

from lexeval.contracts import Query, ask
from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.page.server import serving
from lexeval.errors import InputError
from tests.contracts.agent.scripted import GOOD, MODEL, QUESTION, programs
from tests.contracts.drafts import BANK, TRUST
from tests.fake_openai import Broken


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False, timeout=60) as client:
        yield client


@contextmanager
def signed_in(http, store, options):
    """Serve the page, give the client its cookie, and yield the address without the token."""
    with serving(store, options) as address:
        yield str(http.get(address, follow_redirects=True).url)


@pytest.fixture(scope="module")
def free(sample, http):
    with signed_in(http, sample, ServeOptions(port=0)) as url:
        yield url


def events(http, url, **body):
    return [json.loads(line) for line in http.post(f"{url}api/ask", json={"pay": True} | body).text.splitlines()]


def test_no_route_answers_without_the_token(small, server, http):
    server.answer = programs(GOOD)
    with signed_in(http, small, ServeOptions(port=0, **MODEL)) as url, httpx2.Client(trust_env=False) as stranger:
        cookie = f"lexeval-token-{urlsplit(url).port}"
        for wrong in (
            {},
            {"params": {"token": ""}},
            {"params": {"token": "é"}},
            {"headers": {"Cookie": f"{cookie}=x"}},
        ):
            for path in ("", "app.js", "api/about", "api/entities", f"api/contracts/{small.ids()[0]}"):
                refused = stranger.get(url + path, **wrong)
                assert refused.status_code == 403 and "needs its token" in refused.text
                assert "set-cookie" not in refused.headers
            for path in ("api/ask", "api/export/csv"):
                assert stranger.post(url + path, json={"question": QUESTION, "pay": True}, **wrong).status_code == 403
        assert not server.calls


def test_two_servers_keep_their_own_tokens_out_of_the_address(free, small, http):
    with serving(small, ServeOptions(port=0)) as address:
        first = http.get(address)
        assert first.headers["location"] == "/" and "HttpOnly" in first.headers["set-cookie"]
        url, token = address.split("?token=")
        assert [http.get(f"{each}api/about").status_code for each in (free, url)] == [200, 200]
        assert httpx2.get(f"{free}api/about?token={token}", trust_env=False).status_code == 403


def test_other_hosts_and_origins_cannot_spend_or_read(small, server, http):
    server.answer = programs(GOOD)
    with signed_in(http, small, ServeOptions(port=0, **MODEL)) as url:
        port, body = urlsplit(url).port, {"question": QUESTION, "pay": True}
        for headers in (
            {"Host": f"elsewhere.invalid:{port}"},
            {"Host": f"elsewhere.invalid:{port}", "Origin": f"http://elsewhere.invalid:{port}"},
            {"Host": f"127.0.0.1.elsewhere.invalid:{port}"},
            {"Origin": "http://elsewhere.invalid"},
            {"Origin": f"http://127.0.0.1:{port + 1}"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            assert http.post(f"{url}api/ask", json=body, headers=headers).status_code == 403
            assert http.get(f"{url}api/entities", headers=headers).status_code == 403
        as_form = http.post(f"{url}api/ask", content=json.dumps(body), headers={"Content-Type": "text/plain"})
        assert as_form.status_code == 415 and not server.calls
        own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
        assert "2019-12-31" in http.post(f"{url}api/ask", json=body, headers=own).text


def test_the_page_may_load_nothing_from_elsewhere_nor_be_framed(free, http):
    policy = http.get(free).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert [http.get(free + path).status_code for path in ("docs", "%2e%2e/app.py")] == [404, 404]


def test_one_cap_holds_over_every_question(small, server, http):
    server.answer = programs(GOOD)
    with signed_in(http, small, ServeOptions(port=0, **MODEL | {"budget": 0.01})) as url:
        answers = [events(http, url, question=f"{QUESTION} {n}")[-1]["answer"] for n in range(9)]
        assert (answers[0]["status"], answers[-1]["status"]) == ("answered", "stopped")
        assert 0 < server.bill <= 0.01
        assert events(http, url, question=f"Find the parties of {TRUST}")[-1]["answer"]["status"] == "answered"
        assert float(http.get(f"{url}api/money").json()["billed"][1:]) == pytest.approx(server.bill, rel=0.01)


def test_a_model_with_a_price_needs_a_cap_before_the_page_starts(small, server):
    with pytest.raises(InputError, match="needs a budget"), serving(small, ServeOptions(port=0, model="gpt-4o-mini")):
        pass


def test_leaving_sends_nothing_more(sample, server, http):
    server.latency = 0.2
    body = {"query": {"task": "compare", "clause": "fees", "custodian": BANK}, "pay": True}
    with signed_in(http, sample, ServeOptions(port=0, concurrency=1, **MODEL)) as url:
        with http.stream("POST", f"{url}api/ask", json=body) as response:
            assert next(line for line in response.iter_lines() if "has written" in line)
        time.sleep(1)
        assert len(server.calls) <= 3 and all(call.answered for call in server.calls)


def test_leaving_ends_the_retries_and_a_reload_waits_for_what_is_on_its_way(small, server, http):
    server.answer = Broken("hang")
    with signed_in(http, small, ServeOptions(port=0, **MODEL, timeout=1)) as url:
        with http.stream("POST", f"{url}api/ask", json={"question": QUESTION, "pay": True}) as response:
            lines = response.iter_lines()
            assert next(line for line in lines if '"notice"' in line)
            assert events(http, url, question=f"Find the parties of {TRUST}")[-1]["answer"]["status"] == "answered"
        last = events(http, url, question=QUESTION, pay=False)[-1]
        assert last["answer"]["status"] == "stopped" and last["money"]["held"] and len(server.calls) <= 2


def test_a_models_text_is_no_formula_in_the_csv_and_saving_pays_nothing(small, server, http):
    server.answer, body = "=1+1", {"question": f"Summarise the governing law clause of {TRUST}"}
    with signed_in(http, small, ServeOptions(port=0, **MODEL)) as url:
        assert http.post(f"{url}api/export/csv", json=body | {"pay": True}).status_code == 400 and not server.calls
        events(http, url, **body)
        assert "'=1+1" in http.post(f"{url}api/export/csv", json=body).text


@pytest.mark.parametrize("task", ["explore", "termination"])
def test_pages_cover_everything_once(free, http, sample, task, monkeypatch):
    monkeypatch.setattr("lexeval.contracts.page.conversations.PAGE_SIZE", 20)
    total = events(http, free, query={"task": task})[-1]["answer"]["page"]["total"]
    pages = [events(http, free, query={"task": task}, offset=at)[-1]["answer"] for at in range(0, total, 20)]
    ids = [row["cells"]["id"] for page in pages for row in page["rows"]]
    assert ids == [each.id for each in sample if task == "explore" or (each.kind == "master" and not each.unsigned)]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"query": {"task": "compare"}}, 400, "needs a clause"),
        ({"query": {"task": "dance"}}, 400, "task"),
        ({"question": "x", "offset": -1}, 400, "offset"),
        ({"question": "x" * 40_000}, 413, "at most"),
        ({"question": ""}, 200, "1 to 2,000 characters"),
        ({"question": "Who pays most?"}, 200, "needs a model"),
        ({"question": "Find the parties of \ud800"}, 200, "No party named"),
        (
            {"question": "Find the parties of those contracts", "after": [{"question": "Who?"}]},
            200,
            "no earlier answer",
        ),
    ],
)
def test_a_bad_question_gets_its_reason(free, http, body, status, message):
    response = http.post(f"{free}api/ask", content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code == status and message in response.text


def test_a_port_in_use_is_named(free, sample):
    with pytest.raises(InputError, match="another --port"), serving(sample, ServeOptions(port=urlsplit(free).port)):
        pass


def test_the_command_listens_on_loopback_alone_until_ctrl_c(small, http):
    # A shell starts its background jobs, and so their children, with Ctrl-C ignored.
    run = "from signal import *; from lexeval.cli import main; signal(SIGINT, default_int_handler); exit(main())"
    command = [sys.executable, "-c", run, "contracts", "serve", "--store", small.folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(word for word in process.stderr.readline().split() if word.startswith("http"))
            assert http.get(url.replace("?", "api/about?")).json()["contracts"] == len(small)
            sockets = psutil.Process(process.pid).net_connections()
            assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read()) == (0, "")
        finally:
            process.kill()


@pytest.mark.parametrize(("task", "clause"), [("compare", "fees"), ("compare", "nominees"), ("clause", "fees")])
def test_pages_of_clauses_lose_no_row_and_repeat_none(free, http, sample, task, clause, monkeypatch):
    monkeypatch.setattr("lexeval.contracts.page.conversations.PAGE_SIZE", 7)
    query = {"task": task, "clause": clause}
    total = events(http, free, query=query)[-1]["answer"]["page"]["total"]
    pages = [events(http, free, query=query, offset=at)[-1]["answer"] for at in range(0, total, 7)]
    whole = [row.cells for row in ask(Query(**query), sample).rows]
    assert [row["cells"] for page in pages for row in page["rows"]] == whole != []

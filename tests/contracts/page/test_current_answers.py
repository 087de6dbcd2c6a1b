"""The page does not repeat an answer that is out of date or unusable, and its exports can be read without it."""

# ruff: noqa: F811

import re

import pytest

from lexeval.contracts import Store, ingest
from lexeval.contracts.agent.settings import ServeOptions
from tests.contracts.agent.scripted import FILES, GOOD, MODEL, programs, write_store
from tests.contracts.drafts import BANK, TRUST
from tests.contracts.page.test_server import events, http, signed_in  # noqa: F401
from tests.fake_openai import Reply


def test_a_reload_after_an_ingest_shows_the_new_fee(tmp_path, http):
    folder = write_store(tmp_path, {"master.txt": FILES["master.txt"]})
    with Store(folder) as store, signed_in(http, store, ServeOptions(port=0)) as url:

        def fee():
            answer = events(http, url, question=f"Find the fees clause of {TRUST}", pay=False)[-1]["answer"]
            return answer["rows"][0]["cells"]["text"]

        assert "two basis points" in fee()
        (tmp_path / "in" / "first.txt").write_text(FILES["first.txt"], encoding="utf-8")
        ingest(tmp_path / "in", folder, workers=1)
        assert "one basis point" in fee()


@pytest.mark.parametrize(
    "bad",
    [programs("nonsense()"), programs("summarize_clauses(get_clauses(find_contracts(), 'fees'))", text=Reply(""))],
)
def test_asking_again_after_a_bad_reply_sends_a_new_request(small, server, http, bad):
    question = "How does all this look?"
    server.answer = bad
    with signed_in(http, small, ServeOptions(port=0, **MODEL)) as url:
        failed = events(http, url, question=question)[-1]["answer"]
        assert failed["status"] == "failed" and "sends new requests" in failed["notes"][-1]
        sent = len(server.calls)
        events(http, url, question=question, pay=False)
        assert len(server.calls) == sent
        server.answer = programs(GOOD)
        assert events(http, url, question=question)[-1]["answer"]["status"] == "answered"
        assert len(server.calls) == sent + 1


def test_exports_show_parties_and_no_ids(small, http):
    with signed_in(http, small, ServeOptions(port=0)) as url:
        for start in ("Explore all contracts", "Find the termination dates", "Compare the fees clause"):
            for format in ("txt", "csv", "html"):
                text = http.post(f"{url}api/export/{format}", json={"question": f"{start} of {TRUST}"}).text
                assert f"{TRUST} / {BANK}" in text
                assert not re.search("|".join(small.ids()), text)

"""Bedrock and Vertex AI, each through its real client. Every client has dummy credentials, so none looks for any."""

import asyncio
import json
import sys
from contextlib import ExitStack, aclosing

import google.auth
import pytest
from google.auth.exceptions import DefaultCredentialsError, RefreshError
from google.oauth2.credentials import Credentials

from lexeval.errors import InputError, SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.base import Message, Request
from lexeval.models.resolve import resolve
from tests.fake_clouds import Bedrock, VertexClaude, VertexGemini
from tests.fake_openai import Error, Reply
from tests.money.conftest import Bench

BEDROCK, NOVA = "bedrock:eu.anthropic.claude-haiku-5-5", "bedrock:amazon.nova-lite-v1:0"
GEMINI, CLAUDE = "google-cloud:gemini-3.5-flash-lite", "google-cloud:claude-haiku-5-5"
SERVERS = {BEDROCK: Bedrock, NOVA: Bedrock, GEMINI: VertexGemini, CLAUDE: VertexClaude}
TOKEN = "dummy-token-0123456789"
each_cloud = pytest.mark.parametrize("model", [BEDROCK, GEMINI, CLAUDE])


@pytest.fixture(autouse=True)
def dummy_credentials(isolated, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "europe-west4")
    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials(TOKEN), "firm"))


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start_server(model):
            server = stack.enter_context(SERVERS[model]())
            bench = Bench(server, tmp_path)
            bench.usual = {"model": model, "base_url": server.url.removesuffix("/v1"), "n": 4}
            return bench, server

        yield start_server


def raiser(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize(
    ("model", "list_price"),
    [
        (BEDROCK, (0.11, 0.55, 0.011)),
        (NOVA, (0.06, 0.24, 0.015)),
        (GEMINI, (0.33, 2.75, 0.033)),
        (CLAUDE, (0.11, 0.55, 0.011)),
    ],
)
def test_the_cost_is_the_bill_and_answers_are_cached(start, monkeypatch, model, list_price):
    monkeypatch.setenv("GOOGLE_API_KEY", "key-for-the-gemini-api")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-for-anthropics-api")
    bench, server = start(model)
    server.price, right = list_price, server.answer
    server.answer = lambda call: Reply(right(call), cached=5 * call.number)
    run = bench.run(price=None)
    assert run.scores.accuracy == 1 and run.cost_usd == pytest.approx(server.bill)
    assert bench.run(price=None, out="again").complete and len(server.calls) == 4
    call = server.calls[0]
    assert "key-for" not in json.dumps(call.headers)
    if SERVERS[model] is Bedrock:
        assert "Credential=DUMMYID/" in call.headers["Authorization"]
        assert "/eu-west-1/bedrock/" in call.headers["Authorization"]
    else:
        assert call.headers["Authorization"] == f"Bearer {TOKEN}"
        assert "/projects/firm/locations/europe-west4/" in call.path


@each_cloud
def test_the_clients_own_retries_are_off(start, model):
    bench, server = start(model)
    server.fault = lambda call: Error(503) if call.number == 1 else None
    run = bench.run(retries=0)
    assert run.outcomes == {"ok": 3, "failed": 1} and len(server.calls) == 4
    assert run.cost_usd == pytest.approx(server.bill)


@each_cloud
def test_denied_access_says_how_to_sign_in(start, model):
    bench, server = start(model)
    server.fault = Error(403, message="The token has expired.")
    with pytest.raises(SetupError, match=r"token has expired.* login`"):
        bench.run()
    assert len(server.calls) == 1


def test_a_bedrock_api_key_replaces_the_signature(start, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", TOKEN)
    bench, server = start(NOVA)
    server.key = TOKEN
    assert bench.run(param={"top_k": 3}).complete
    assert server.calls[0].wire["additionalModelRequestFields"]["top_k"] == 3


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("Blocked.", "content_filter"), "filtered"),
        (Error(400, message="Input is too long for requested model."), "too_long"),
    ],
)
def test_bedrocks_filter_and_long_prompt_are_outcomes_of_a_request(start, reply, outcome):
    bench, server = start(NOVA)
    server.answer = reply
    model, _ = resolve(NOVA, AccessOptions(base_url=bench.usual["base_url"]))

    async def ask():
        async with aclosing(model):
            return await model.complete(Request((Message("user", "A clause."),)))

    assert asyncio.run(ask()).outcome == outcome


def test_an_unknown_bedrock_model_stops_the_run(start):
    bench, server = start(NOVA)
    server.fault = Error(400, message="The provided model identifier is invalid.")
    with pytest.raises(SetupError, match="has no model"):
        bench.run()
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("model", "location", "url", "input_price"),
    [
        (GEMINI, "global", "https://aiplatform.googleapis.com", 0.30),
        (CLAUDE, "eu", "https://aiplatform.eu.rep.googleapis.com", 0.11),
        ("google-cloud:gemini-2.5-flash", "us-east5", "https://us-east5-aiplatform.googleapis.com", 0.30),
        ("bedrock:global.anthropic.claude-haiku-5-5", "", "https://bedrock-runtime.eu-west-1.amazonaws.com", 0.10),
    ],
)
def test_the_region_decides_the_address_and_the_price(monkeypatch, model, location, url, input_price):
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", location)
    resolved, price = resolve(model, AccessOptions())
    assert resolved.url == url and price.input == pytest.approx(input_price)


@pytest.mark.parametrize(
    ("model", "remove", "advice"),
    [
        (NOVA, lambda patch: patch.delenv("AWS_REGION"), "export AWS_REGION="),
        (NOVA, lambda patch: patch.setitem(sys.modules, "boto3", None), r"pip install .*\[bedrock\]"),
        (NOVA, lambda patch: patch.setattr("boto3.Session.get_credentials", lambda _: None), "no AWS credentials"),
        (GEMINI, lambda patch: patch.delenv("GOOGLE_CLOUD_LOCATION"), "export GOOGLE_CLOUD_LOCATION="),
        (
            GEMINI,
            lambda patch: patch.setattr(google.auth, "default", raiser(DefaultCredentialsError("None found."))),
            "no Google Cloud credentials.*gcloud auth",
        ),
        (
            CLAUDE,
            lambda patch: patch.setattr(google.auth, "default", lambda **_: (Credentials(TOKEN), None)),
            "export GOOGLE_CLOUD_PROJECT=",
        ),
    ],
)
def test_what_is_missing_is_named_and_an_estimate_does_not_need_it(start, monkeypatch, model, remove, advice):
    bench, server = start(model)
    remove(monkeypatch)
    assert bench.estimate(price=None) > 0
    with pytest.raises(SetupError, match=advice):
        bench.run()
    assert not server.calls


@pytest.mark.parametrize("model", [GEMINI, CLAUDE])
def test_a_google_sign_in_that_has_expired_says_so(start, monkeypatch, model):
    bench, server = start(model)
    monkeypatch.setattr(Credentials, "refresh", raiser(RefreshError("Reauthentication is needed.")))
    monkeypatch.setattr(google.auth, "default", lambda **_: (Credentials(None), "firm"))
    with pytest.raises(SetupError, match="gcloud auth"):
        bench.run()
    assert not server.calls


@each_cloud
def test_a_cloud_has_no_batches(model):
    with pytest.raises(InputError, match="--batch needs"):
        resolve(model, AccessOptions(batch=True))

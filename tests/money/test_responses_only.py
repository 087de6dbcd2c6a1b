"""Models that have only OpenAI's Responses API."""

import pytest

from lexeval.errors import SetupError
from lexeval.models.access import AccessOptions
from lexeval.models.resolve import resolve
from tests.fake_openai import KEY, Error


@pytest.mark.parametrize("name", ["gpt-5.5-pro", "openai:gpt-6.2-astra-law"])
def test_a_listed_model_is_refused_before_any_request(monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model, _ = resolve(name, AccessOptions(price="1,1"))
    with pytest.raises(SetupError, match="only OpenAI's Responses API"):
        model.check()


def test_a_gateway_may_serve_such_a_model(bench):
    assert bench.run(model="gpt-5.5-pro", n=2).complete


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("tester", Error(404, message="This model is only supported in v1/responses and not in v1/chat/completions.")),
        ("tester", Error(400, message="The chatCompletion operation does not work with the specified model.")),
        ("gpt-5.5-pro", Error(404, "model_not_found")),
    ],
)
def test_a_servers_refusal_is_explained_and_costs_nothing(bench, server, name, error):
    server.fault = error
    with pytest.raises(SetupError, match="Responses API"):
        bench.run(model=name, n=4)
    assert len(server.calls) == 1 and server.bill == 0

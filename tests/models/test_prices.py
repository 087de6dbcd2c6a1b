import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from lexeval.errors import PriceError
from lexeval.models.base import Usage
from lexeval.models.prices import dollars, given, look_up, suggested_budget
from lexeval.models.providers.openai import OpenAIModel


def at(model, url, **more):
    return OpenAIModel(model, base_url=url).list_price(**more)


OPENAI = "https://api.openai.com/v1"


@pytest.mark.parametrize("model", ["gpt-4o-mini", "gpt-3.5-turbo", "gpt-5-mini", "claude-sonnet-4-5"])
@pytest.mark.parametrize("prompt", [2_000, 300_000])
def test_a_bill_equals_that_of_genai_prices(model, prompt):
    import genai_prices

    usage = genai_prices.Usage(input_tokens=prompt, cache_read_tokens=1024, output_tokens=77)
    expected = float(genai_prices.calc_price(usage, model).total_price)
    assert at(model, OPENAI).cost(Usage(prompt, 77, cached=1024)) == pytest.approx(expected)


@for_any(st.integers(1, 400_000), st.integers(0, 4000), st.data())
def test_no_usage_costs_more_than_the_worst_case(prompt, answer, data):
    price = look_up("claude-sonnet-4-5")  # has tiers, and writing its cache costs more than plain input
    used = data.draw(st.integers(0, prompt))
    cached = data.draw(st.integers(0, used))
    usage = Usage(used, data.draw(st.integers(0, answer)), cached, cache_write=data.draw(st.integers(0, used - cached)))
    assert price.cost(usage) <= price.most(prompt, answer)


def test_a_batch_costs_half():
    assert at("gpt-4o-mini", OPENAI, batch=True).most(500, 100) == look_up("gpt-4o-mini").most(500, 100) / 2
    assert given("2,4,1", batch=True).cost(Usage(2_000_000, 1_000_000, cached=1_000_000)) == 3.5


def test_the_makers_price_stands_in_at_a_gateway_but_not_at_another_seller():
    assert at("gpt-4o-mini", "https://gateway.example/v1") == at("gpt-4o-mini", OPENAI)
    with pytest.raises(PriceError, match="no price is known"):
        at("gpt-4o-mini", "https://api.groq.com/openai/v1")


def test_an_unknown_price_is_an_error_never_zero():
    with pytest.raises(PriceError, match="--price IN,OUT"):
        at("our-own-model", "http://localhost:8000/v1")


def test_a_fee_for_each_request_is_not_overlooked():
    with pytest.raises(PriceError, match="fees beside its tokens"):
        at("sonar", "https://api.perplexity.ai")


@pytest.mark.parametrize("price", ["0.15,0.6", " $0.15, $0.60 ", (0.15, 0.6), ["0.15", "0.6"]], ids=str)
def test_a_price_is_read_as_people_write_it(price):
    assert (given(price).input, given(price).output) == (0.15, 0.6)


@pytest.mark.parametrize("price", ["", "1", "0,15,0,60", "-1,2", "nan,1", "inf,1", "free", 0, (None, 1)], ids=str)
def test_a_malformed_price_is_refused(price):
    with pytest.raises(PriceError, match="cannot read the price"):
        given(price)


@pytest.mark.parametrize(
    ("usd", "shown"), [(0, "$0.00"), (-1e-18, "$0.00"), (0.5, "$0.50"), (0.00181, "$0.00181"), (1234.5, "$1,234.50")]
)
def test_a_small_sum_is_not_shown_as_nothing(usd, shown):
    assert dollars(usd) == shown


@for_any(st.floats(1e-7, 1e5))
def test_the_budget_that_is_suggested_is_enough_and_not_much_more(usd):
    assert usd - 1e-12 <= float(suggested_budget(usd)) <= 1.11 * usd

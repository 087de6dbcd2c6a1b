"""A study names every arm that does not fit, before it builds all the prompts."""

import re

import pytest

import lexeval
from lexeval.errors import InputError
from lexeval.prompts.build import Builder
from tests.helpers import write_jsonl


def task(name, words):
    rows = [
        {"text": f"Clause {i}. " + "the tenant shall pay " * (words // 4 + i), "label": ["Rent", "Term"][i % 2]}
        for i in range(60)
    ]
    return write_jsonl(f"{name}.jsonl", rows)


def test_each_task_and_arm_that_does_not_fit_is_named_with_values_that_fit(server, monkeypatch):
    tasks = [task("short", 4), task("long", 500), task("longer", 700)]
    options = {"model": ["a", "b"], "shots": [0, 4], "context": 2000, "price": "1,1", "estimate": True}
    built = []
    one = Builder.one
    monkeypatch.setattr(Builder, "one", lambda self, example, *more: built.append(example) or one(self, example, *more))
    with pytest.raises(InputError) as error:
        lexeval.study(tasks, **options)

    lines = re.findall(r"arms (.+?) on (\w+): .* --context (\d+) or --demo-tokens (\d+)", str(error.value))
    assert [line[:2] for line in lines] == [("'a, 4-shot', 'b, 4-shot'", name) for name in ("long", "longer")]
    assert len({example.text for example in built}) < 90  # of 180
    for _, name, context, demo_tokens in lines:
        options |= {"model": "a", "shots": 4}
        lexeval.study(f"{name}.jsonl", **options | {"context": int(context)})
        lexeval.study(f"{name}.jsonl", **options | {"demo_tokens": int(demo_tokens)})
    assert not server.calls

import json
import math
import subprocess
import sys
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

import pytest

import lexeval
from lexeval.errors import LexevalWarning
from lexeval.models import batch_rounds, throttle
from tests.fake_openai import Reply, Server, count_tokens
from tests.fake_providers import Anthropic, Google, OpenRouter

ROWS = 40
NOTICES, WAIVERS = "Notices", "Waivers"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_PAUSE", 0.004)
    monkeypatch.setattr(batch_rounds, "FIRST_POLL", 0.1)


class Bench:
    """A file of numbered clauses, half of them notices, and ways to evaluate them at the server.

    The model's vocabulary is unknown, so lexeval holds a token for each byte. The server bills just that many, which
    leaves the cap no slack.
    """

    def __init__(self, server, folder):
        self.server, self.data, self.processes = server, folder / "clauses.jsonl", []
        self.usual = {}
        server.count = lambda model, text: len(text.encode())
        server.answer = lambda call: WAIVERS if self.row(call) % 2 else NOTICES
        self.write([f"Clause #{i}#. " + "The parties so agree. " * (1 + i % 7) for i in range(ROWS)])

    def write(self, texts):
        rows = ({"text": text, "label": WAIVERS if i % 2 else NOTICES} for i, text in enumerate(texts))
        self.data.write_text("".join(json.dumps(row) + "\n" for row in rows))

    @staticmethod
    def row(call):
        return int(call.prompt.split("#")[-2])

    @property
    def rows_sent(self):
        return [self.row(call) for call in self.server.calls]

    def options(self, **changes):
        return {
            "model": "tester",
            "data": str(self.data),
            "price": self.server.price,
            "out": "run",
            **self.usual,
            **changes,
        }

    def estimate(self, task="ledgar", **changes):
        return lexeval.estimate(task, **self.options(**changes)).max_cost_usd

    def run(self, task="ledgar", **changes):
        return self.call(lexeval.evaluate, task, **changes)

    def study(self, *models, **changes):
        return self.call(lexeval.study, "ledgar", **{"model": list(models), "out": "st", **changes})

    def call(self, function, *arguments, **changes):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", LexevalWarning)
            try:
                return function(*arguments, **self.options(**{"budget": 10, "progress": False, **changes}))
            finally:
                self.warnings = [str(each.message) for each in caught if each.category is LexevalWarning]

    def argv(self, *flags):
        price = ",".join(map(str, self.server.price))
        common = ["--model", "tester", "--data", str(self.data), "--price", price, "--json"]
        if "--out" not in flags:
            common += ["--out", "run"]
        return ["eval", "ledgar", *common, *map(str, flags)]

    def start(self, *flags, before="", **how):
        """The command in a process of its own, after the Python statements `before`."""
        program = (
            "import signal, sys\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"from lexeval.cli import main\n{before}\nsys.exit(main(sys.argv[1:]))"
        )
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
        self.processes.append(
            subprocess.Popen([sys.executable, "-c", program, *self.argv(*flags)], text=True, **streams)
        )
        return self.processes[-1]

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    @staticmethod
    def lines(name, folder="run"):
        path = Path(folder, name)
        return path.read_text().splitlines() if path.exists() else []


def with_logprobs(bench, chance=lambda row: 0.5):
    """Right answers, which have log-probabilities when those are asked for."""

    def answer(call):
        row = bench.row(call)
        label = WAIVERS if row % 2 else NOTICES
        token = {"token": label, "logprob": math.log(chance(row)), "top_logprobs": []}

        def add_logprobs(body, call):
            body["choices"][0]["logprobs"] = {"content": [token]}

        return Reply(label, edit=add_logprobs if call.body.get("logprobs") else None)

    return answer


@pytest.fixture
def at(isolated, tmp_path, monkeypatch):
    """Makes a bench for a model at a server of its own provider's kind."""
    with ExitStack() as stack:

        def start(model, **options):
            kind = next((each for each in (Anthropic, Google, OpenRouter) if model.startswith(each.prefix)), Server)
            server = stack.enter_context(kind())
            server.key = f"key-for-{kind.__name__}-0123456789"
            monkeypatch.setenv(getattr(kind, "key_variable", "OPENAI_API_KEY"), server.key)
            if kind is Server:
                monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            made = Bench(server, tmp_path)
            made.usual = {"model": model, "base_url": server.url, **options}
            if "gpt" in model:  # where the vocabulary is known, the cap holds its count and not the bytes
                server.count = count_tokens
            return made, server

        yield start


@pytest.fixture
def bench(server, tmp_path):
    made = Bench(server, tmp_path)
    yield made
    for process in made.processes:
        with process:
            process.kill()

"""The bill for each way of asking about the same rows, as loopback servers that bill like the providers count it.

    python -m benchmarks.bills ledgar --data ROWS.jsonl --train-data POOL.jsonl

Nothing leaves this machine. Every reply is one short label, so this measures cost and says nothing of accuracy.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import lexeval
from lexeval._support.display import Table
from lexeval.models.prices import dollars, look_up
from tests.fake_decisions import MODELS, DecisionServer
from tests.fake_openai import KEY, Server

DECISION_MODEL = "openai-decisions:gpt-6-luna"


def measure(name, server, folder, options):
    """Evaluate at this server, and return a row of the table."""
    with server:
        options = {**options, "base_url": server.url, "api_key_env": "LOOPBACK_KEY", "out": folder / name}
        estimate = lexeval.estimate(**options).total()
        run = lexeval.evaluate(**options, budget=100, progress=False)
    if not run.complete:
        raise SystemExit(f"The run '{name}' stopped: {run.stopped}")
    costs = (estimate.input_cost_usd, run.cost_usd, server.bill)
    return [name, options["model"], f"{len(server.calls):,}", *map(dollars, costs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task")
    parser.add_argument("--data")
    parser.add_argument("--train-data")
    parser.add_argument("--model", default="gpt-6.2-sol", help="one of OpenAI's models")
    parser.add_argument("-n", type=int, default=1000)
    parser.add_argument("--shots", type=int, default=8)
    parser.add_argument("--seed", type=int, default=42)
    args = parser.parse_args()

    warnings.simplefilter("ignore", lexeval.errors.LexevalWarning)
    listed = look_up(args.model, provider="openai")
    answer = lexeval.get_task(args.task).labels[0].name
    common = {**vars(args), "cache": False}
    batch = {"batch": True, "wait": True}
    ways = {
        "plain": {},
        "shared prefix": {"shared_prefix": True},
        "batch": batch,
        "shared prefix and batch": {"shared_prefix": True, **batch},
    }
    rows = []
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LEXEVAL_HOME=home, LOOPBACK_KEY=KEY)
        for name, flags in ways.items():
            server = Server(answer, price=(listed.input, listed.output, listed.cached or listed.input))
            server.writes_cache = bool(listed.cache_write)
            rows.append(measure(name, server, Path(home), {**common, **flags}))
        _, price = MODELS[DECISION_MODEL]
        server = DecisionServer(price=(price, 0))
        rows.append(measure("decision API", server, Path(home), {**common, "model": DECISION_MODEL}))

    header = ["Way of asking", "Model", "Requests", "Prompts, estimated", "lexeval's cost", "Server's bill"]
    notes = ["Every cache read hits here. In a real batch, some can miss."]
    print(Table(f"{args.task} with {args.shots} shots", header, rows, notes, 2).text())


if __name__ == "__main__":
    main()

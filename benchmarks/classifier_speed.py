"""Compare a call of `Classifier.predict` with the same request through the bare OpenAI SDK, on a loopback server.

    python benchmarks/classifier_speed.py [--calls 100] [--rounds 5]

The task has LEDGAR's 100 labels and an accuracy guarantee, and every text is new. The server runs in another process,
so the CPU time is the client's alone. The two sides take turns, and the medians of the rounds are shown. The wall-clock
time means little on a busy machine. Exits with 1 if `predict` adds more than 5 ms of CPU time to a call.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager
from itertools import count, islice
from pathlib import Path
from statistics import median

import openai

import lexeval

ROOT = Path(__file__).resolve().parents[1]
MODEL = "gpt-4o-mini"
LIMIT_MS = 5.0
WARM_UP_CALLS = 20
LABELLED_ROWS = 300
LABELS = [label.name for label in lexeval.get_task("ledgar").labels]


def clause(number):
    return f"Clause {number}. " + "Each party shall perform its duties under this agreement in good faith. " * 10


def label_of(prompt):
    number = re.findall(r"Clause (\d+)", prompt)[-1]
    return random.Random(number).choice(LABELS)


def serve():
    """Answer every prompt rightly, with a probability of 0.99."""
    sys.path.insert(0, str(ROOT))
    from tests.fake_openai import Reply, Server

    def add_probability(body, call):
        token = {"token": label_of(call.prompt), "logprob": -0.01, "top_logprobs": []}
        body["choices"][0]["logprobs"] = {"content": [token]}

    def answer(call):
        return Reply(label_of(call.prompt), edit=add_probability)

    with Server(answer, count=lambda model, text: len(text) // 4) as server:
        print(server.url, flush=True)
        threading.Event().wait()


@contextmanager
def serving():
    command = [sys.executable, Path(__file__).resolve(), "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def milliseconds_per_call(call, texts):
    """Return the CPU time and the wall-clock time."""
    cpu, wall = time.process_time(), time.perf_counter()
    for text in texts:
        call(text)
    return 1000 * (time.process_time() - cpu) / len(texts), 1000 * (time.perf_counter() - wall) / len(texts)


def compare(calls, rounds):
    """Print the figures, and return the CPU time that `predict` adds."""
    texts = map(clause, count())
    with Path("gold.jsonl").open("w", encoding="utf-8") as file:
        for text in islice(texts, LABELLED_ROWS):
            print(json.dumps({"text": text, "label": label_of(text)}), file=file)
    run = lexeval.evaluate("gold.jsonl", labels=LABELS, model=MODEL, budget=1, target_accuracy=0.9, progress=False)
    row = run.rows[0]

    with openai.OpenAI() as sdk, lexeval.Classifier(run, budget=100) as classifier:

        def bare(text):
            messages = [{"role": "user", "content": row.prompt.replace(row.document, text)}]
            sdk.chat.completions.create(model=MODEL, messages=messages, temperature=0, max_tokens=100, logprobs=True)

        sides = {"bare SDK": bare, "predict": classifier.predict}
        for call in sides.values():
            milliseconds_per_call(call, list(islice(texts, WARM_UP_CALLS)))
        times = {name: [] for name in sides}
        for _ in range(rounds):
            for name, call in sides.items():
                times[name].append(milliseconds_per_call(call, list(islice(texts, calls))))
        if not classifier.guarantee.holds:
            sys.exit("the guarantee did not hold, so its checks were not timed")

    cpu = {name: median(each for each, _ in pairs) for name, pairs in times.items()}
    for name, pairs in times.items():
        print(f"{name:9} {cpu[name]:6.2f} ms of CPU time, {median(wall for _, wall in pairs):6.2f} ms on the clock")
    added = cpu["predict"] - cpu["bare SDK"]
    print(f"predict adds {added:.2f} ms of CPU time, and takes {cpu['predict'] / cpu['bare SDK']:.2f} times as much")
    return added


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--calls", type=int, default=100, help="calls in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        serve()
    with tempfile.TemporaryDirectory() as folder, serving() as url, chdir(folder):
        os.environ.update(LEXEVAL_HOME=folder, OPENAI_BASE_URL=url, OPENAI_API_KEY="loopback")
        added = compare(args.calls, args.rounds)
    sys.exit(added > LIMIT_MS)


if __name__ == "__main__":
    main()

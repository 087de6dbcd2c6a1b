"""Time whole `lexeval eval` processes on ChatGPT's real LEDGAR answers, beside a bare AsyncOpenAI script.

    python benchmarks/client_speed.py ../shared/data [--rounds 5] [--model NAME] [--only eval score scale start]

`--only eval --rounds 2` takes under a minute. A loopback server replays the answers.
The sides of each ratio take turns, and medians are shown. Exits with 1 if a limit is passed. Needs a Unix.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
LEXEVAL = Path(sys.executable).with_name("lexeval")
LATENCY, CONCURRENCY = 0.2, 64


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


class Case(NamedTuple):
    command: list
    answers: int = 0
    server: str = ""
    before: tuple = ()
    """A command that runs first, untimed."""


@contextmanager
def serving(replay):
    command = [sys.executable, ROOT / "tests/fake_openai.py", "--latency", str(LATENCY), "--replay", replay]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def measure(case):
    """One process, from its start to its exit, with no saved answer and a new run folder."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        env = {**os.environ, "LEXEVAL_HOME": folder, "OPENAI_BASE_URL": case.server, "OPENAI_API_KEY": "loopback"}
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        if case.before:
            subprocess.run(list(map(str, case.before)), cwd=folder, env=env, capture_output=True, check=True)
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, case.command)), cwd=folder, env=env, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        out.seek(0)
        err.seek(0)
        if status or (case.answers and json.load(out)["answered"] != case.answers):
            sys.exit(f"{case.command} did not finish:\n{err.read().decode()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def race(cases, rounds):
    taken = [[measure(case) for case in cases.values()] for _ in range(rounds)]
    medians = []
    for name, costs in zip(cases, zip(*taken, strict=True), strict=True):
        cost, times = Cost(*map(median, zip(*costs, strict=True))), [each.seconds for each in costs]
        spread = f"({min(times):.2f} to {max(times):.2f})"
        print(f"{name:32}{cost.seconds:7.2f} s {spread:18}{cost.cpu:6.2f} s CPU {cost.megabytes:6.0f} MB", flush=True)
        medians.append(cost)
    return medians


def within(what, value, most):
    print(f"  {what}: {value:.2f}, {'within' if value <= most else 'PAST'} {most:g}")
    return value <= most


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


class Benchmarks:
    def __init__(self, args, folder):
        self.folder, self.rounds, self.model = folder, args.rounds, args.model
        self.rows = read(args.data / "lexglue/ledgar/paper_sample.jsonl")
        self.answers = args.data.resolve() / "paper/ledgar_zero_shot.jsonl"

    @contextmanager
    def sides(self, n):
        """The bare script and lexeval on `n` rows. Copies are numbered, since equal prompts would be sent once."""
        rows, prompts, replay = (self.folder / f"{name}-{n}.jsonl" for name in ("rows", "prompts", "replay"))
        with rows.open("w") as file:
            for i, row in enumerate(islice(cycle(self.rows), n)):
                print(json.dumps(row if i < len(self.rows) else {**row, "text": f"{i}. {row['text']}"}), file=file)
        options = ["ledgar", "--model", self.model, "--data", rows, "-n", "all"]
        with prompts.open("w") as file:
            subprocess.run([LEXEVAL, "prompts", *options], stdout=file, check=True)
        pairs = zip(read(prompts), cycle(read(self.answers)))
        replay.write_text(json.dumps({asked["prompt"]: said["prediction"] for asked, said in pairs}))
        with serving(replay) as server:
            yield (
                Case([sys.executable, ROOT / "benchmarks/client_bare.py", prompts, CONCURRENCY, self.model], n, server),
                Case([LEXEVAL, "eval", *options, "--budget", 10, "--concurrency", CONCURRENCY, "--json"], n, server),
            )

    def eval(self):
        with self.sides(1000) as (bare, first):
            # The first command to name a model also imports pydantic-ai, to look up what the model accepts.
            usual = first._replace(before=(LEXEVAL, "estimate", "ledgar", "--data", "sample", "--model", self.model))
            cases = {"bare script, 1,000": bare, "lexeval eval, 1,000": usual, "the same, as a first command": first}
            bare, usual, first = race(cases, self.rounds)
        checks = [
            within("time / bare", usual.seconds / bare.seconds, 1.25),
            within("time / bare, as a first command", first.seconds / bare.seconds, 1.25),
            within("MB", usual.megabytes, 280),
            within("MB, as a first command", first.megabytes, 280),
        ]
        return all(checks)

    def score(self):
        cases = {"import torch": Case([sys.executable, "-c", "import torch"])}
        for matcher in ("strict", "paper"):
            cases[f"lexeval score, {matcher}"] = Case([LEXEVAL, "score", "ledgar", self.answers, "--matcher", matcher])
        torch, *ours = race(cases, self.rounds)
        return within("time / import torch", max(each.seconds for each in ours) / torch.seconds, 1.5)

    def scale(self):
        with self.sides(1000) as (_, few), self.sides(10_000) as (_, many):
            few, many = race({"lexeval eval, 1,000": few, "lexeval eval, 10,000": many}, 1)
        slower, larger = many.seconds / few.seconds, many.megabytes / few.megabytes
        return all([within("time / 1,000", slower, 10), within("memory / 1,000", larger, 2)])

    def start(self):
        cases = {"python -c pass": Case([sys.executable, "-c", "pass"]), "lexeval --help": Case([LEXEVAL, "--help"])}
        python, ours = race(cases, 4 * self.rounds)
        return within("seconds", ours.seconds, round(max(5 * python.seconds, 0.3), 2))


def main():
    names = ["eval", "score", "scale", "start"]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="holds lexglue/ledgar/paper_sample.jsonl and paper/")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--model", default="gpt-6-luna", help="one of OpenAI's, which decides the vocabulary")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmarks = Benchmarks(args, Path(folder))
        passed = [getattr(benchmarks, name)() for name in args.only]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

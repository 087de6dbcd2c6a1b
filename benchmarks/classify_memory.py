"""The peak memory of `classify --like` as the rows grow, and that it resumes without asking twice.

Run: python benchmarks/classify_memory.py [ROWS], on Linux or macOS. Each size is labelled in two processes: the first
stops at a cap about halfway, and the second finishes. The model is a priced stand-in that answers at once.
"""

import json
import math
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import lexeval
from lexeval._support.display import Table
from lexeval.models.base import TokenChance

LABELS = ["Notices", "Payment", "Term"]
FILLER = " Each party shall bear its own costs, and no delay in using a right is a waiver of it." * 3
USD_A_ROW = 100e-6


class StandIn:
    name, gives_logprobs, asked = "stand-in", True, 0

    @property
    def identity(self):
        return {"model": self.name}

    async def complete(self, request):
        self.asked += 1
        luck = random.Random(prompt := request.messages[-1].content)
        sure = 1 - luck.random() ** 2 / 2
        label = prompt.split("[")[1].split("]")[0] if luck.random() < sure else "Notices"
        return lexeval.Completion(label, usage=lexeval.Usage(99, 1), logprobs=(TokenChance(label, math.log(sure)),))


def write(path, count, start=0):
    with Path(path).open("w", encoding="utf-8") as file:
        file.write("id,text,label\n")
        file.writelines(f'{i},"[{LABELS[i % 3]}] {i}.{FILLER}",{LABELS[i % 3]}\n' for i in range(start, start + count))


def label(budget):
    """One process's work, in the folder that it is started in."""
    warnings.simplefilter("ignore")
    options = {"model": (model := StandIn()), "price": "1,1", "budget": budget, "progress": False}
    result = lexeval.classify("new.csv", like="run", output="labelled.csv", **options)
    repr(result)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"asked": model.asked, "peak": peak, "complete": result.complete, "cpu": time.process_time()}))


def measure(rows):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LEXEVAL_HOME"] = str(Path(folder, "home"))
        write(gold := Path(folder, "gold.csv"), 300)
        write(Path(folder, "new.csv"), rows, 300)
        options = {"price": "1,1", "budget": 1, "max_output": 10, "target_accuracy": 0.9, "progress": False}
        lexeval.evaluate(gold, model=StandIn(), out=Path(folder, "run"), **options)
        commands = [[sys.executable, Path(__file__).resolve(), "--budget", str(k * rows * USD_A_ROW)] for k in (0.5, 9)]
        first, second = (json.loads(subprocess.check_output(command, cwd=folder)) for command in commands)
        with Path(folder, "labelled.csv").open(encoding="utf-8") as sheet:
            assert sum(1 for _ in sheet) == rows + 1 and second["complete"] and not first["complete"]
    return rows, first["asked"], second["asked"], max(first["peak"], second["peak"]), first["cpu"] + second["cpu"]


def main():
    most = int(sys.argv[1]) if sys.argv[1:] else 200_000
    found = [measure(rows) for rows in (most // 10, most)]
    header = ("Rows", "Asked before the cap", "Asked on resuming", "Peak MB", "CPU seconds")
    note = f"Ten times the rows take {found[1][3] / found[0][3]:.2f} times the memory."
    print(Table("classify --like", header, [[f"{each:,.0f}" for each in row] for row in found], [note], 0).text())


if __name__ == "__main__":
    label(float(sys.argv[2])) if sys.argv[1:2] == ["--budget"] else main()

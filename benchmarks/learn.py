"""What `--learn` gains over each of its two parts, with ChatGPT's recorded answers.

    python benchmarks/learn.py DATA [--only unfair_tos] [--repeats 3] [--sizes 300 600]

DATA is a folder whose paper/ has the prediction files of Chalkidis (2023). ChatGPT answered 1,000 rows of each task, so
a random sample of those rows is trained on, and the others are scored. Each figure is the mean of several such draws.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import lexeval
from lexeval.tasks import get_task

METRICS = {"ledgar": ["accuracy", "macro_f1"], "unfair_tos": ["micro_f1", "macro_f1"]}


class RecordedChatGPT:
    """Gives the answer that gpt-3.5-turbo gave for the text in a prompt."""

    __name__ = "ChatGPT"

    def __init__(self, data: Path, task: str) -> None:
        names = [label.name for label in get_task(task).labels]
        self.rows = []
        self._answers = {}
        for line in (data / "paper" / f"{task}_zero_shot.jsonl").read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            text = re.search(r'"(.*)"', row["input_text"], re.DOTALL).group(1).strip()
            gold = [names.index(name) for name in row["answer"].split(", ") if name != "None"]
            self.rows.append(
                {"text": text, "labels": gold} if task == "unfair_tos" else {"text": text, "label": gold[0]}
            )
            self._answers[text] = row["prediction"] or ""

    def __call__(self, prompt: str) -> str:
        return self._answers[max((text for text in self._answers if text in prompt), key=len)]


def split(model: RecordedChatGPT, pool: int, seed: int, folder: Path) -> dict:
    """Write a pool of training rows and the rows to score. Return the options that name the two files."""
    rows = random.Random(seed).sample(model.rows, len(model.rows))
    files = {"train_data": folder / "train.jsonl", "data": folder / "test.jsonl"}
    for file, part in zip(files.values(), (rows[:pool], rows[pool:]), strict=True):
        file.write_text("".join(json.dumps(row) + "\n" for row in part), encoding="utf-8")
    return {**files, "n": "all", "progress": False}


def measure(task: str, model: RecordedChatGPT, size: int, seed: int) -> dict[str, dict[str, float]]:
    """The scores of the two parts and of their combination, on one draw."""
    arms = {"ChatGPT": {"model": model}, "Small model": {"model": "baseline:hybrid"}}
    arms["--learn"] = {"model": model, "learn": True}
    scores = {}
    with tempfile.TemporaryDirectory() as folder:
        options = split(model, size, seed, Path(folder))
        for number, (name, arm) in enumerate(arms.items()):
            run = lexeval.evaluate(task, **options, **arm, out=Path(folder) / str(number))
            scores[name] = dict(run.scores.values)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=METRICS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 600])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", lexeval.errors.LexevalWarning)

    print("| Task | Labels | Metric | ChatGPT | Small model | --learn | Gain over the better part, in each draw |")
    for task in arguments.only or METRICS:
        model = RecordedChatGPT(arguments.data, task)
        for size in arguments.sizes:
            draws = [measure(task, model, size, seed) for seed in range(arguments.repeats)]
            for metric in METRICS[task]:
                means = [f"{100 * statistics.mean(draw[name][metric] for draw in draws):.1f}" for name in draws[0]]
                gains = []
                for draw in draws:
                    *parts, combined = (scores[metric] for scores in draw.values())
                    gains.append(f"{100 * (combined - max(parts)):+.1f}")
                print(f"| {task} | {size} | {metric} | {' | '.join(means)} | {', '.join(gains)} |", flush=True)
    print(f"CPU seconds: {time.process_time():.0f}")


if __name__ == "__main__":
    main()

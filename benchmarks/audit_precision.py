"""How many of the rows that an audit lists first are those whose gold was changed on purpose.

Run: python benchmarks/audit_precision.py FOLDER, where FOLDER has mmlu_pro_law/ (see study_race.py) and
court_opinion.csv (see confidence_threshold.py). A mistake that the gold already had counts against the audit.
"""

import sys
from pathlib import Path

import numpy as np
from confidence_threshold import opinions
from study_race import recorded

from lexeval._support.display import Table, percent
from lexeval.scoring.audit import suspects

SEEDS, FLIPPED, FIRST = 50, 0.05, 20


def precision(name, gold, predictions, confidences=None):
    found, (n, width) = [], gold.shape
    for rng in map(np.random.default_rng, range(SEEDS)):
        labels, flipped = gold.argmax(1), rng.choice(n, round(FLIPPED * n), replace=False)
        labels[flipped] = (labels[flipped] + rng.integers(1, width, len(flipped))) % width
        changed = np.eye(width)[labels]
        ranked = np.isin([each.row for each in suspects(changed, predictions, confidences)], flipped)
        disagreeing = sum((given != changed).any(1) for given in predictions) + rng.random(n)
        counted = np.isin(np.argsort(-disagreeing), flipped)
        found.append([each[:size].mean() for size in (FIRST, len(flipped)) for each in (ranked, counted)])
    return [name, *map(percent, np.mean(found, 0))]


def cases(folder):
    gold, given, confidence = opinions(folder / "court_opinion.csv")
    yield precision("Opinions, 1 model with confidences", np.eye(2)[gold], [np.eye(2)[given]], [confidence])
    models = sorted(recorded(folder / "mmlu_pro_law").values(), key=lambda each: -each.credit.mean())
    for count in (1, 3, len(models)):
        yield precision(f"Law questions, best {count}", models[0].gold, [each.predicted for each in models[:count]])


if __name__ == "__main__":
    header = ("Answers", f"First {FIRST}", "by a count of disagreements", "As many as changed", "by a count")
    title = f"Percent of listed rows that were changed, with {FLIPPED:.0%} changed, over {SEEDS} seeds"
    print(Table(title, header, list(cases(Path(sys.argv[1])))).markdown())

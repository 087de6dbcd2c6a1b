"""The README's learning curve: the small model against ChatGPT's recorded answers, on the paper's LEDGAR rows.

    python benchmarks/learning_curve.py DATA [--output docs/learning-curve.png]

DATA is a folder with paper/ledgar_zero_shot.jsonl and lexglue/ledgar. The training rows are LEDGAR's other texts.
The recorded answers have no token counts, so ChatGPT is given no price.
"""

import argparse
import json
import tempfile
from pathlib import Path

from few_labels_data import ledgar
from learn import RecordedChatGPT

import lexeval

SIZES = [100, 300, 1000, 2000]


def write_rows(file: Path, rows: list[dict]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "learning-curve.png")
    arguments = parser.parse_args()

    chatgpt = RecordedChatGPT(arguments.data, "ledgar")
    pool = [{"text": row.text, "label": row.gold[0]} for row in ledgar(arguments.data).pool]
    cascade = {"model": "baseline:hybrid", "escalate_to": chatgpt, "escalate_below": 0.5}
    with tempfile.TemporaryDirectory() as folder:
        study = lexeval.study(
            "ledgar",
            data=write_rows(Path(folder, "test.jsonl"), chatgpt.rows),
            train_data=write_rows(Path(folder, "train.jsonl"), pool),
            model="baseline:hybrid",
            arms=[{"model": chatgpt}, cascade],
            train_rows=SIZES,
            metric="accuracy",
            out=Path(folder, "study"),
            progress=False,
        )
        print(study)
        study.plot().savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()

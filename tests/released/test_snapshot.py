"""The JSON of stored runs keeps its keys and figures. It may gain keys, and its sentences may be reworded.

After a deliberate change of a figure, run this file with LEXEVAL_WRITE_SNAPSHOT=1 to write the snapshot again.
"""

import json
import os
from pathlib import Path

import pytest

import lexeval

RELEASE = Path(__file__).parent / "195ff0b"
SNAPSHOT = Path(__file__).parent / "snapshot.json"
FOLDERS = ["run", "half", "all", "svm", "own", "tax", "tax-grid", "bench", "threshold", "race"]


def flatten(value, path=""):
    """Each figure and name by its path. A sentence counts only by its key, and a list by its first two items."""
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, list) and not path.endswith(("warnings", "verdict")):
        children = enumerate(value[:2])
    elif isinstance(value, list) or (isinstance(value, str) and value.endswith(".")):
        return {path: "text"}
    elif isinstance(value, str):
        return {path: value.replace("\\", "/")}
    else:
        return {path: value}
    leaves = {}
    for key, child in children:
        leaves |= flatten(child, f"{path}/{key}")
    return leaves


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_json_of_a_stored_run_is_unchanged(open_release, folder):
    open_release(RELEASE)
    current = flatten(json.loads(json.dumps(lexeval.load_run(folder).to_json())))
    snapshot = json.loads(SNAPSHOT.read_bytes())
    if os.environ.get("LEXEVAL_WRITE_SNAPSHOT"):
        snapshot[folder] = current
        SNAPSHOT.write_text(json.dumps(snapshot, indent=0) + "\n", encoding="utf-8")
    expected = snapshot[folder]
    assert {path: current.get(path, "missing") for path in expected} == pytest.approx(expected, abs=1e-6)

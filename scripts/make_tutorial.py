"""Run the commands of docs/tutorial.md in an empty folder, and update the page's output and its plot.

A `text` block that directly follows a `sh` block is replaced with what that command prints.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "tutorial.md"
STEP = re.compile(r"```sh\n(?P<command>lexeval .*)\n```\n(?P<output>\n```text\n(?s:.*?)```\n)?")
PLOT = "plots/01-ledgar-scores.png"


def run_step(step, folder):
    """Run one step's command, and return the step's new Markdown."""
    command = step["command"]
    print(command, file=sys.stderr)
    arguments = [sys.executable, "-m", *shlex.split(command)]
    process = subprocess.run(arguments, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    markdown = f"```sh\n{command}\n```\n"
    if step["output"]:
        markdown += f"\n```text\n{process.stdout.strip()}\n```\n"
    return markdown


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LEXEVAL_HOME"] = str(Path(folder, "cache"))  # an empty cache, as a new user has
        page = STEP.sub(lambda step: run_step(step, folder), PAGE.read_text(encoding="utf-8"))
        shutil.copyfile(Path(folder, PLOT), PAGE.with_suffix(".png"))
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()

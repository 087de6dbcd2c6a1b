"""scripts/install.py with pip's calls recorded, and lexeval on a machine that has no torch."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts/install.py"


@pytest.fixture
def install(monkeypatch):
    """The pip commands for a machine, where torch is only to be had from a command that holds `found`."""

    def run(system, *, gpu=False, ci="", found=""):
        commands = []

        def pip(command, **_):
            commands.append(line := " ".join(map(str, command)))
            return subprocess.CompletedProcess(command, int("torch>=" in line and found not in line))

        monkeypatch.setenv("CI", ci)
        monkeypatch.setattr("platform.system", lambda: system)
        monkeypatch.setattr("shutil.which", lambda name: gpu)
        monkeypatch.setattr(subprocess, "run", pip)
        runpy.run_path(SCRIPT)["install"]("python", ["tax"])
        return commands

    return run


def test_linux_without_a_gpu_gets_the_cpu_build(install):
    *_, torch, package = install("Linux", found="--index-url")
    assert torch.endswith("/whl/cpu")
    assert package.endswith("--editable .[tax]")


@pytest.mark.parametrize(("system", "gpu"), [("Linux", True), ("Darwin", False), ("Windows", False)])
def test_other_machines_get_the_usual_build(install, system, gpu):
    torch, _ = install(system, gpu=gpu)
    assert "index" not in torch


@pytest.mark.parametrize("ci", ["", "true"])
def test_the_pin_is_for_ci_alone(install, ci):
    assert {"constraints.txt" in command for command in install("Linux", ci=ci)} == {bool(ci)}


def test_where_no_torch_fits_the_rest_is_installed_and_the_message_says_what_works(install, capsys):
    _, rest, package = install("Darwin", found="nowhere")
    assert {"openai", "onnxruntime", "bm25s"} <= {word.partition(">=")[0] for word in rest.split()}
    assert "torch" not in rest and "sentence-transformers" not in rest
    assert package.endswith("--no-deps --editable .")
    assert "API models work" in capsys.readouterr().err


def test_without_torch_an_api_model_is_scored_and_the_local_one_says_why_not(server):
    server.answer = lambda call: "Severabilty"
    program = (
        "import sys; sys.modules['torch'] = sys.modules['sentence_transformers'] = None\n"
        "from lexeval.cli import main\n"
        "run = ['eval', 'ledgar', '--data', 'sample', '-n', '2']\n"
        "print(main([*run, '--model', 'gpt-6-luna', '--budget', '1']), main(run))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert done.stdout.endswith("0 2\n"), done.stderr
    assert "needs torch, which is not installed. API models work without it" in done.stderr

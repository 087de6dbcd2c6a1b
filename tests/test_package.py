import doctest
import inspect
import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import lexeval

HEAVY = ("torch", "datasets", "sklearn", "openai", "transformers", "pandas")


def test_every_public_name_is_there_and_documented():
    assert sorted(lexeval.__all__) == sorted(dir(lexeval))
    for name in lexeval.__all__:
        assert getattr(lexeval, name).__doc__


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="evalute"):
        lexeval.evalute  # noqa: B018


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    assert lexeval.__version__ == project["project"]["version"]


@pytest.mark.parametrize(
    "argv",
    [
        ["--help"],
        ["eval", "--help"],
        ["tax", "--help"],
        ["contracts", "--help"],
        ["estimate", "ledgar", "--data", "sample", "--model", "mine", "--price", "1,1"],
    ],
    ids=" ".join,
)
def test_heavy_libraries_are_not_loaded(argv):
    script = f"""
import sys, lexeval.cli
try:
    sys.exit(lexeval.cli.main({argv}))
finally:
    print("loaded:", [name for name in {HEAVY} if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("loaded: []\n")


@pytest.mark.parametrize("name", ["labelling.classify", "classification.evaluate", "classification.baselines"])
def test_the_examples_in_docstrings_run(name):
    results = doctest.testmod(import_module(f"lexeval.{name}"))
    assert results.attempted
    assert not results.failed


def test_a_name_belongs_to_one_class():
    sources = (path.read_text(encoding="utf-8") for path in Path(lexeval.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"(?m)^class _?(\w+)", source))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("name", ["evaluate", "estimate", "score", "baselines", "tax.evaluate", "contracts.run_bench"])
def test_options_are_in_the_signature_and_the_help_and_a_wrong_one_is_named(name):
    function = attrgetter(name)(lexeval)
    assert "out" in inspect.signature(function).parameters and "\n    out: " in function.__doc__
    with pytest.raises(lexeval.InputError, match="'nonsense'"):
        function(nonsense=3)

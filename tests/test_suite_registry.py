"""The core reaches the tax and contracts suites only through the registry."""

import pkgutil
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import lexeval
from lexeval import suites


@pytest.mark.parametrize("package", ["engine", "results", "report", "studies", "models"])
def test_the_core_names_no_suite(package):
    paths = sorted((Path(lexeval.__file__).parent / package).rglob("*.py"))
    assert paths
    naming = [path.name for path in paths if re.search(r"(?i)\b(tax|contracts)\b", path.read_text(encoding="utf-8"))]
    assert naming == []


@pytest.mark.parametrize("name", suites.SUITES)
def test_every_entry_refers_to_code_that_exists(name):
    entry = suites.SUITES[name]
    assert callable(suites.run_class(name).read)
    if entry.format_1:
        assert isinstance(pkgutil.resolve_name(entry.format_1), suites.Format1)
    if entry.study_task:
        assert isinstance(pkgutil.resolve_name(entry.study_task), suites.StudyTask)


def test_a_task_is_found_by_its_name_in_any_case():
    assert suites.study_task("TAX:cfr") is suites.study_task("tax") is not None
    assert suites.study_task("Contracts") is not None
    for name in ("ledgar", "legalbench:all", "tax.csv", "contracts:all", "study", Path("tax")):
        assert suites.study_task(name) is None


def test_importing_studies_imports_no_other_suite():
    script = "import sys, lexeval.studies.api; print(sorted({'lexeval.tax', 'lexeval.contracts'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_the_suites_have_the_options_that_a_study_offers_for_them():
    classes = [suites.study_task(name).options for name, entry in suites.SUITES.items() if entry.study_task]
    declared = {field.name for option_class in classes for field in fields(option_class)}
    assert suites.SUITE_GRID | {field.name for field in fields(suites.SuiteOptions)} <= declared

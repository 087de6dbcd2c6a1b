import gc
import json
import os
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
import time_machine
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
PROVIDERS = (
    "AWS_",
    "OPENAI_",
    "AZURE_OPENAI_",
    "ANTHROPIC_",
    "GOOGLE_",
    "GEMINI_",
    "OPENROUTER_",
    "TYPESAFE_",
    "SYSTEM_ONE_",
)

START = datetime(2027, 1, 1, 12, tzinfo=UTC)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A test process holds every library at once, so frequent garbage collections would take much of its time.
gc.set_threshold(100_000)

if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core
    os.environ.setdefault("OMP_NUM_THREADS", "1")

if SHARED.is_dir():
    os.environ["TIKTOKEN_CACHE_DIR"] = str(SHARED / "tiktoken")


@pytest.fixture(scope="session", autouse=True)
def fixed_date():
    """Start the clock on one day, because models retire, prices change and contracts expire as time passes."""
    with time_machine.travel(START):
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the project."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("LEXEVAL_REQUIRE_DATA") else pytest.skip)(
            "needs the real data in ../shared/data"
        )
    return SHARED


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Give each test its own cache and working folder, and keep real keys and servers out of its reach."""
    for name in [name for name in os.environ if name.startswith(PROVIDERS)]:
        monkeypatch.delenv(name)
    # The clouds' libraries must neither ask a metadata server for credentials nor read the user's own files.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "no-credentials"))
    monkeypatch.setenv("LEXEVAL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(isolated, monkeypatch):
    """A loopback OpenAI server with its own bill, which OPENAI_BASE_URL and OPENAI_API_KEY point at."""
    from tests.fake_openai import KEY, Server

    with Server() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield running


@pytest.fixture
def cli(capsys):
    """Run the command line in process. The result has `code`, `out`, `err` and, where it printed JSON, `json`."""
    from lexeval.cli import main

    def run(*argv):
        code = main(list(map(str, argv)))
        out, err = capsys.readouterr()
        parsed = json.loads(out) if out and "--json" in argv else None
        return SimpleNamespace(code=code, out=out, err=err, json=parsed)

    return run

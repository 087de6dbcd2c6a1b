import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock

from tests.fake_openai import KEY, Server
from tests.released.write import PORT, answer


@pytest.fixture
def open_release(isolated, tmp_path, monkeypatch):
    """Copy what a release stored into the working folder, and start the server that it was made with."""
    with ExitStack() as stack:

        def start(folder):
            shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
            stack.enter_context(FileLock(Path(tempfile.gettempdir(), f"lexeval-tests-{PORT}.lock")))
            server = stack.enter_context(Server(answer, port=PORT))
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            return server

        yield start

import shutil
from contextlib import ExitStack

import pytest
from filelock import FileLock

from tests.fake_openai import KEY, Server
from tests.released.write import PORT, answer


@pytest.fixture
def open_release(isolated, tmp_path, tmp_path_factory, monkeypatch):
    """Copy what a release stored into the working folder, and start the server that it was made with."""
    with ExitStack() as stack:

        def start(folder):
            shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
            stack.enter_context(FileLock(tmp_path_factory.getbasetemp().parent / "released.lock"))
            server = stack.enter_context(Server(answer, port=PORT))
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            return server

        yield start

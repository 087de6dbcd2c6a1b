"""The real hub clients, in a process of their own, against a hub on loopback."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import datasets
import pytest

from lexeval.tasks import legalbench

REVISION = "c23fdff1a6bf74e0e1a71cb86f1e781d37da888c"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.tokens.append((self.path, self.headers["Authorization"]))
        body = self.server.files.get(unquote(urlsplit(self.path).path))
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(body or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(body or b"")))
        if body is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {}
        server.tokens = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def prompts(task, port):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(Path("hf").resolve()), "HF_TOKEN": "hf_made_up"}
    script = (
        "import sys, lexeval.cli, lexeval.tasks.legalbench as bench;"
        f"bench.PROMPT_URL = '{env['HF_ENDPOINT']}/prompts/{{name}}';"
        f"sys.exit(lexeval.cli.main(['prompts', '{task}', '--model', 'mine']))"
    )
    return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=120)


def test_a_split_is_downloaded_at_the_pinned_revision_and_once(hub):
    names = ["2", "3", "5", "6", "8", "9", "10", "11", "14", "P1-1"]
    features = datasets.Features(text=[datasets.Value("string")], labels=[datasets.ClassLabel(names=names)])
    rows = {"text": [["First.", "Second."], ["Alone."]], "labels": [[9, 1], []]}
    datasets.Dataset.from_dict(rows, features).to_parquet("rows.parquet")
    path = f"/datasets/coastalcph/lex_glue/resolve/{REVISION}/ecthr_a/test-00000-of-00001.parquet"
    hub.files[path] = Path("rows.parquet").read_bytes()

    done = prompts("ecthr_a", hub.server_port)
    assert {token for asked, token in hub.tokens if asked == path} == {"Bearer hf_made_up"}, hub.tokens
    first, second = map(json.loads, done.stdout.splitlines())
    assert '"First.\nSecond."' in first["prompt"]
    assert (first["gold"], second["gold"]) == (["Article 3", "Article P1-1"], [])
    hub.files.clear()
    assert prompts("ecthr_a", hub.server_port).stdout == done.stdout


def test_a_legalbench_task_joins_the_hubs_rows_with_the_repositorys_prompt(hub):
    name, folder = "maud_standard_(offer)", f"/datasets/nguha/legalbench/resolve/{legalbench.REVISION}/data"
    hub.files[f"{folder}/{name}/test.tsv"] = b"index\ttext\tanswer\n0\tNone\tB\n"
    hub.files[f"{folder}/{name}/train.tsv"] = b"index\ttext\tanswer\n0\tShown.\tB\n"
    hub.files[f"/prompts/{name}"] = b"Option A: yes\nOption B: no\nText: {{text}}\nAnswer:"
    row = json.loads(prompts(f"legalbench:{name}", hub.server_port).stdout)
    assert (row["prompt"], row["gold"]) == ("Option A: yes\nOption B: no\nText: None\nAnswer:", ["B"])
    assert (f"/prompts/{name}", None) in hub.tokens, "the prompts are not on the hub, so they get no token"
    assert "no LegalBench task named 'maud'" in prompts("legalbench:maud", hub.server_port).stderr


@pytest.mark.parametrize("task", ["ledgar", "legalbench:hearsay"])
def test_an_unreachable_hub_is_an_error_that_names_data(task):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = prompts(task, closed.getsockname()[1])
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "--data" in done.stderr


def test_a_task_with_no_training_rows_runs_and_then_needs_no_hub(hub):
    folder = f"/datasets/nguha/legalbench/resolve/{legalbench.REVISION}/data"
    hub.files[f"{folder}/scalr/test.tsv"] = b"index\tquestion\tanswer\n0\tWhich?\t0\n1\tAnd now?\t1\n"
    hub.files["/prompts/scalr"] = b"Question: {{question}}\nAnswer:"
    done = prompts("legalbench:scalr", hub.server_port)
    assert [json.loads(line)["gold"] for line in done.stdout.splitlines()] == [["0"], ["1"]]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert prompts("legalbench:scalr", closed.getsockname()[1]).stdout == done.stdout

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from lexeval._support.download import DownloadError, download


@pytest.fixture
def site(monkeypatch):
    site = SimpleNamespace(status=200, body=b"<?xml?><law/>", lost=0, asked=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked += 1
            self.send_response_only(site.status)
            self.send_header("Content-Length", len(site.body) + site.lost)
            self.end_headers()
            self.wfile.write(site.body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}/law.xml"
        yield site
        server.shutdown()


@pytest.mark.parametrize("progress", [False, True])
def test_a_file_is_fetched_once(site, capsys, progress):
    for _ in range(2):
        assert download(site.url, Path("new/law.xml"), progress=progress).read_bytes() == site.body
    assert site.asked == 1
    assert bool(capsys.readouterr().err) == progress


@pytest.mark.parametrize(
    ("fault", "said"),
    [({"status": 404}, "HTTP 404"), ({"lost": 9}, "Error"), ({"body": b"\n<!DOCTYPE html><p>Sign in"}, "web page")],
)
def test_a_failed_download_names_the_fix_and_keeps_nothing(site, fault, said):
    vars(site).update(fault)
    with pytest.raises(DownloadError, match=f"{said}.*Ask a clerk") as caught:
        download(site.url, Path("new/law.xml"), fix="Ask a clerk.")
    assert caught.value.status == fault.get("status")
    assert not list(Path("new").iterdir())

"""How long the page takes over questions that need no model, on a large store and on the sample.

    lexeval contracts sample --store big --families 5600
    python benchmarks/contracts_page.py big

Each time runs from sending the request to the last byte of the answer, over loopback. The two stores take turns.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from urllib.parse import urljoin

import httpx2

from lexeval._support.display import Table
from lexeval.cli import _own_process
from lexeval.contracts import open_store
from lexeval.contracts.agent.queries import CLAUSE_TASKS, TASKS
from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.page.server import serving

TARGET_MS = 200


def requests(store, turn):
    """By name: the path, and the body if there is one. The custodian is the store's largest; the rest vary."""
    custodian = store.entities("custodian", limit=1)[0].name
    fund = store.entities("fund", limit=100)[turn].name
    for task in TASKS:
        query = {"task": task, "clause": "fees" if task in CLAUSE_TASKS else None}
        yield f"{task}: a fund", "api/ask", {"query": query | {"fund": fund}}
        yield f"{task}: the largest custodian", "api/ask", {"query": query | {"custodian": custodian}}
    yield "termination: the whole store", "api/ask", {"query": {"task": "termination"}}
    yield "in words: a pair", "api/ask", {"question": f"Find the termination dates of {fund} and {custodian}"}
    yield "in words: an unknown name", "api/ask", {"question": f"Find the parties of {fund.split()[0]}"}
    yield "names as one types", f"api/entities?role=fund&name={fund[:5]}", None
    yield "open a contract", f"api/contracts/{store.ids(fund=fund)[0]}", None


def timed(client, url, body):
    start = time.perf_counter()
    response = client.post(url, json=body) if body else client.get(url)
    ms = 1000 * (time.perf_counter() - start)
    response.raise_for_status()
    if body and json.loads(response.text.splitlines()[-1])["answer"]["status"] not in ("answered", "unknown_entity"):
        raise SystemExit(f"no answer to {body}: {response.text}")
    return ms


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("store")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    _own_process()  # the garbage collector, as `lexeval contracts serve` has it
    times = defaultdict(lambda: ([], []))
    with (
        open_store(args.store) as large,
        open_store() as sample,
        serving(large, ServeOptions(port=0)) as large_url,
        serving(sample, ServeOptions(port=0)) as sample_url,
        httpx2.Client(trust_env=False) as client,
    ):
        for address in (large_url, sample_url):
            client.get(address)  # stores the token in a cookie
        for turn in range(args.rounds):
            for pair in zip(requests(large, turn), requests(sample, turn), strict=True):
                for side, (url, (name, path, body)) in enumerate(zip((large_url, sample_url), pair, strict=True)):
                    times[name][side].append(timed(client, urljoin(url, path), body))
        most = large.entities("custodian", limit=1)[0].contracts
        title = f"{len(large):,} contracts (largest custodian: {most:,}) against the sample's {len(sample):,}"
    rows = []
    for name, (big, small) in times.items():
        median, base = statistics.median(big), statistics.median(small)
        rows.append([name, f"{median:.0f}", f"{max(big):.0f}", f"{base:.0f}", f"{median / base:.1f}"])
    over = sum(ms > TARGET_MS for big, _ in times.values() for ms in big)
    note = f"Over {TARGET_MS} ms: {over} of {len(times) * args.rounds} requests."
    print(Table(title, ["request", "median ms", "slowest", "sample's median", "ratio"], rows, [note]).text())


if __name__ == "__main__":
    main()

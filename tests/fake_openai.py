"""An OpenAI-compatible server on loopback that keeps its own bill. It shares no code with lexeval.

    with Server(answer=lambda call: "Notices") as server:
        lexeval.evaluate("ledgar", model="gpt-4o-mini", base_url=server.url, price=server.price, budget=1)
        server.bill, server.calls

As a script it prints its address and serves until it is stopped: python tests/fake_openai.py --latency 0.2
"""

import argparse
import asyncio
import inspect
import json
import math
import os
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from aiohttp import web

KEY = "sk-fake-0123456789abcdefghijklmnopqrstuvwxyz"


@dataclass
class Call:
    """One chat request as it arrived. `number` counts all calls from 0, and `attempt` those with the same messages."""

    body: dict
    number: int
    attempt: int
    path: str = ""
    headers: dict = field(default_factory=dict)
    batch: bool = False
    time: float = field(default_factory=time.monotonic)
    in_flight: int = 0
    prompt_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    prefix: tuple = ()
    """The texts up to the end of the part that is marked for the prompt cache."""
    usd: float = 0.0
    answered: bool = False
    wire: dict = field(default_factory=dict)
    """The body as it came, where `body` is its translation."""

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return "\n\n".join(message["content"] for message in self.messages)

    @property
    def output_limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens") or 4096


@dataclass
class Reply:
    """An answer in more detail than a string. `tokens=math.inf` uses the whole allowance."""

    content: str | None = None
    finish_reason: str = "stop"
    refusal: str | None = None
    tokens: float | None = None
    reasoning: int = 0
    cached: int = 0
    usage: bool = True
    choices: bool = True
    unbounded: bool = False
    """Whether its reasoning is billed beside the allowance."""
    rate: float = 1.0
    """Times the server's price."""
    edit: Callable | None = None
    """Changes the finished body, given it and the call."""


@dataclass
class Error:
    """An error response, which costs nothing unless it is `billed`."""

    status: int
    code: str | None = None
    param: str | None = None
    message: str = "Something is wrong."
    type: str = "invalid_request_error"
    headers: dict = field(default_factory=dict)
    billed: bool = False
    whole: object = None
    """The body, where it has another shape."""

    @property
    def body(self):
        return self.whole or {
            "error": {"message": self.message, "type": self.type, "param": self.param, "code": self.code}
        }


@dataclass
class Broken:
    """Billed at the whole allowance, but never delivered: `hang`, `reset`, `html`, `cut`, `half_json` or `drip`."""

    how: str


@cache
def _vocabulary(model):
    if "TIKTOKEN_CACHE_DIR" in os.environ:
        import tiktoken

        with suppress(KeyError):
            return tiktoken.encoding_for_model("gpt-5" if "gpt-6" in model else model)
    return None


def count_tokens(model, text):
    """By the model's vocabulary where it is on disk, and else one for every three bytes."""
    vocabulary = _vocabulary(model)
    return len(vocabulary.encode_ordinary(text)) if vocabulary else math.ceil(len(text.encode(errors="replace")) / 3)


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def marked_prefix(messages):
    """The texts up to the first part that has OpenAI's or Anthropic's cache mark. There are none without a mark."""
    texts = []
    for message in messages:
        content = message["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            texts.append(part["text"])
            if "prompt_cache_breakpoint" in part or "cache_control" in part:
                return tuple(texts)
    return ()


class Server:
    """Every attribute can be changed while it runs.

    `answer` is a string, `Reply`, `Error` or `Broken`, or a plain or async function from a `Call` to one.
    `fault` is the same and goes first; None stands for no fault. `latency` is seconds, or a function of the call.
    `price` is US dollars per million input, output and cached input tokens.
    """

    def __init__(self, answer="Notices", *, fault=None, latency=0.0, price=(1.0, 2.0, 0.5), count=count_tokens, port=0):
        self.answer, self.fault, self.latency, self.price, self.count = answer, fault, latency, price, count
        self.key = None
        """If set, any other key is refused."""
        self.served = None
        """If set, the one model that it lists, and names in every reply."""
        self.lists = True
        self.writes_cache = False
        """Whether long prompts are written to the cache at 1.25 times the price. `always` ignores a request not to."""
        self.reads_cache = True
        """Whether a marked prefix is read back once a reply to it has gone out. If not, every request writes it."""
        self.cached_prefixes = set()
        self.calls, self.in_flight, self.port = [], 0, port
        self.batches = Batches(self)
        self._attempts = Counter()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def bill(self):
        return math.fsum(call.usd for call in self.calls)

    @property
    def prompts(self):
        return [call.prompt for call in self.calls]

    def __enter__(self):
        app = web.Application(client_max_size=2**28, middlewares=[self._guard])
        self._add_routes(app.router)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _add_routes(self, router):
        for root in ("/v1", "/openai/v1", "/openai/deployments/{deployment}"):
            router.add_post(f"{root}/chat/completions", self._chat)
        for root in ("/v1", "/openai"):
            self.batches.add_routes(router, root)
        router.add_get("/v1/models", self._models)

    async def _models(self, request):
        return respond({"object": "list", "data": [{"id": self.served}]} if self.served and self.lists else Error(404))

    async def _start(self):
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    async def _stop(self):
        await self._runner.cleanup()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    @web.middleware
    async def _guard(self, request, handler):
        key = request.headers.get("api-key") or request.headers.get("Authorization", "").removeprefix("Bearer ")
        key = request.headers.get("x-api-key") or request.headers.get("x-goog-api-key") or key
        if self.key and key != self.key:
            return self._respond(Error(401, "invalid_api_key", message=f"Incorrect API key provided: {key}."))
        return await handler(request)

    async def serve(self, body, **how):
        """Log and bill one request. Returns its call, and a body, an `Error` or a `Broken`."""
        prefix = marked_prefix(body["messages"])
        body = {**body, "messages": [{**each, "content": text_of(each["content"])} for each in body["messages"]]}
        asked = hash(json.dumps(body["messages"]))
        call = Call(body, len(self.calls), self._attempts[asked], in_flight=self.in_flight, prefix=prefix, **how)
        self._attempts[asked] += 1
        self.calls.append(call)
        texts = [message["content"] for message in call.messages]
        texts += [json.dumps(body["response_format"]["json_schema"]["schema"])] if "response_format" in body else []
        call.prompt_tokens = sum(self.count(body["model"], text) + 4 for text in texts) + 3
        self._use_prompt_cache(call)
        result = await _value(self.fault, call) or await _value(self.answer, call)
        if isinstance(result, Error | Broken):
            if getattr(result, "billed", True):
                self._charge(call, call.output_limit, 0)
            return call, result
        return call, self._completion(call, result if isinstance(result, Reply) else Reply(result))

    def _use_prompt_cache(self, call):
        """A marked prefix of 1,024 tokens or more is read if it is cached, and else written."""
        tokens = sum(self.count(call.body["model"], text) for text in call.prefix)
        if tokens < 1024:
            return
        if self.reads_cache and (call.body["model"], call.prefix) in self.cached_prefixes:
            call.cache_read_tokens = tokens
        else:
            call.cache_write_tokens = tokens
        if call.batch:  # its lines are served one after another
            self.cached_prefixes.add((call.body["model"], call.prefix))

    def _charge(self, call, output, cached):
        rate_in, rate_out, rate_cached = (*self.price, self.price[0])[:3]
        usd = ((call.prompt_tokens - cached) * rate_in + cached * rate_cached + output * rate_out) / 1e6
        turned_off = call.body.get("prompt_cache_options") == {"mode": "explicit"} and self.writes_cache != "always"
        if self.writes_cache and not turned_off and call.prompt_tokens >= 1024:
            call.cache_write_tokens = call.prompt_tokens - cached
        usd += 0.25 * rate_in * call.cache_write_tokens / 1e6
        call.usd = usd / 2 if call.batch else usd

    def _completion(self, call, reply):
        model, cached = call.body["model"], min(reply.cached or call.cache_read_tokens, call.prompt_tokens)
        wanted = self.count(model, reply.content or "") + reply.reasoning if reply.tokens is None else reply.tokens
        output = wanted if reply.unbounded else min(wanted, call.output_limit)
        self._charge(call, output, cached)
        call.usd *= reply.rate
        message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
        usage = {
            "prompt_tokens": call.prompt_tokens,
            "completion_tokens": output,
            "total_tokens": call.prompt_tokens + output,
            "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": call.cache_write_tokens},
            "completion_tokens_details": {"reasoning_tokens": min(reply.reasoning, output)},
        }
        body = {
            "id": f"chatcmpl-{call.number}",
            "object": "chat.completion",
            "created": 0,
            "model": self.served or f"{model}-served",
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}] * reply.choices,
            **({"usage": usage} if reply.usage else {}),
        }
        if reply.edit:
            reply.edit(body, call)
        return body

    async def _chat(self, request):
        wire = await request.json()
        self.in_flight += 1
        try:
            how = {"path": request.path_qs, "headers": dict(request.headers), "wire": wire}
            call, result = await self.serve(self._asked(wire, request), **how)
            await asyncio.sleep(await _value(self.latency, call))
            call.answered = isinstance(result, dict)
            if call.answered:
                self.cached_prefixes.add((call.body["model"], call.prefix))
            return await _break(request, result.how) if isinstance(result, Broken) else self._respond(result)
        finally:
            self.in_flight -= 1

    def _asked(self, wire, request):
        return wire

    def _respond(self, result):
        return respond(result)


class Batches:
    """The Files and Batch APIs. A batch ends at the first look at it while `ending` is set; None keeps it running.

    `ending` may be a function of the batch.
    Under `expired` or `cancelled`, only the first `share` of its lines is served. `fault(name)` may return an `Error`
    or a `Broken` for `upload`, `create`, `retrieve`, `list`, `download` or `delete`; a `Broken` call still takes
    effect. `files` keeps every file for a test to read, and `stored` names those that were not deleted.
    """

    def __init__(self, server):
        self.server, self.files, self.made = server, {}, {}
        self.stored = set()
        self.ending, self.share, self.fault = "completed", 0.5, lambda name: None
        self.pending, self.making = 0, 0.0
        """How many looks an uploaded file stays `pending` for, and the seconds that a batch takes to be made."""

    def add_routes(self, router, root):
        routes = {
            "upload": ("POST", "/files"),
            "download": ("GET", "/files/{id}/content"),
            "file": ("GET", "/files/{id}"),
            "delete": ("DELETE", "/files/{id}"),
            "create": ("POST", "/batches"),
            "list": ("GET", "/batches"),
            "retrieve": ("GET", "/batches/{id}"),
        }
        for name, (method, path) in routes.items():
            router.add_route(method, root + path, self._handler(name))

    def lines(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    def _handler(self, name):
        async def handle(request):
            if isinstance(fault := self.fault(name), Error):
                return respond(fault)
            try:
                result = await getattr(self, f"_{name}")(request)
            except KeyError:
                result = Error(404)
            return await _break(request, fault.how) if fault else respond(result)

        return handle

    def _store(self, content):
        self.files[name := f"file-{len(self.files)}"] = content
        self.stored.add(name)
        return name

    async def _upload(self, request):
        form = await request.post()
        with form["file"].file as file:
            return self._described(self._store(file.read()))

    async def _file(self, request):
        self.pending -= 1
        return self._described(request.match_info["id"])

    def _described(self, name):
        return {"id": name, "object": "file", "purpose": "batch", "status": "pending" if self.pending else "processed"}

    async def _download(self, request):
        name = request.match_info["id"]
        return self.files[name] if name in self.stored else Error(404)

    async def _delete(self, request):
        self.stored.remove(name := request.match_info["id"])
        return {"id": name, "object": "file", "deleted": True}

    async def _create(self, request):
        asked = await request.json()
        if self.pending:
            return Error(400, "invalidPayload", message="The file is not processed yet.")
        await asyncio.sleep(self.making)
        batch = {**asked, "id": f"batch_{len(self.made)}", "object": "batch", "status": "in_progress"}
        ids = [line["custom_id"] for line in self.lines(batch)]
        if len(set(ids)) < len(ids):
            return Error(400, "duplicate_custom_id")
        self.made[batch["id"]] = {**batch, "created_at": int(time.time())}
        return self.made[batch["id"]]

    async def _list(self, request):
        return {"object": "list", "data": list(self.made.values())[::-1], "has_more": False}

    async def _retrieve(self, request):
        batch = self.made[request.match_info["id"]]
        if batch["status"] == "in_progress" and (ending := await _value(self.ending, batch)):
            await self._end(batch, ending)
        return batch

    async def _end(self, batch, ending):
        batch["status"] = ending
        if ending == "failed":
            error = {"code": "token_limit_exceeded", "message": "The enqueued token limit is reached."}
            batch["errors"] = {"object": "list", "data": [error]}
            return
        lines, files = self.lines(batch), {"output_file_id": [], "error_file_id": []}
        served = len(lines) if ending == "completed" else int(len(lines) * self.share)
        for at, line in enumerate(lines):
            entry = {"id": f"batch_req_{at}", "custom_id": line["custom_id"], "response": None, "error": None}
            if at >= served:
                files["error_file_id"].append({**entry, "error": {"code": f"batch_{ending}", "message": ""}})
                continue
            call, result = await self.server.serve(line["body"], path=line["url"], batch=True)
            call.answered = isinstance(result, dict)
            if call.answered:
                files["output_file_id"].append({**entry, "response": {"status_code": 200, "body": result}})
            elif isinstance(result, Error):
                response = {"status_code": result.status, "body": result.body}
                files["error_file_id"].append({**entry, "response": response})
        for name, entries in files.items():
            random.Random(0).shuffle(entries)
            batch[name] = self._store("".join(json.dumps(e) + "\n" for e in entries).encode()) if entries else None


async def _value(setting, call):
    value = setting(call) if callable(setting) else setting
    return await value if inspect.isawaitable(value) else value


def respond(result):
    if isinstance(result, Error):
        return web.json_response(result.body, status=result.status, headers=result.headers)
    return web.Response(body=result) if isinstance(result, bytes) else web.json_response(result)


async def _break(request, how):
    if how == "html":
        return web.Response(text="<html><body>Please sign in.</body></html>", content_type="text/html")
    if how == "half_json":
        return web.Response(text='{"choices": [{"message": {"con', content_type="application/json")
    response = web.StreamResponse(headers={"Content-Type": "application/json", "Content-Length": "100000"})
    with suppress(ConnectionError):
        if how in ("cut", "drip"):
            await response.prepare(request)
            await response.write(b'{"choices": [')
        while how in ("hang", "drip") and request.transport:
            await asyncio.sleep(0.02)
            if how == "drip":
                await response.write(b" ")
    if request.transport:
        request.transport.abort()
    return response


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0, help="seconds for each answer")
    parser.add_argument("--replay", type=Path, help="a JSON object of prompts and their answers")
    args = parser.parse_args()
    answers = json.loads(args.replay.read_bytes()) if args.replay else {}
    server = Server(lambda call: answers.get(call.prompt, "Notices"), latency=args.latency, port=args.port)
    server.count = lambda model, text: len(text) // 4  # cheap, so that a benchmark times the client
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()

"""Loopback servers for Anthropic's and Google's batches, each in its own format and with its own bill."""

import json
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from aiohttp import web

from tests.fake_openai import Error, _break
from tests.fake_providers import Anthropic, Google


class BatchServer:
    """A batch ends at the first look at it while `ending` is set. None keeps it running.

    Under `expired` or `cancelled`, half of its requests are served. `batch_fault(name)` may return an `Error` or a
    `Broken` for a call; a `Broken` call still takes effect. `jobs` keeps every batch for a test to read, and `stored`
    names the batches and files that were not deleted.
    """

    def __init__(self):
        self.ending = "completed"
        self.batch_fault = lambda name: None
        self.jobs = {}
        self.files = {}
        self.stored = set()
        super().__init__()

    @property
    def sizes(self):
        return [len(job["requests"]) for job in self.jobs.values()]

    def add_job(self, name, requests, **fields):
        self.jobs[name] = {"id": name, "requests": requests, "status": None, "number": len(self.jobs), **fields}
        self.stored.add(name)
        return self.jobs[name]

    def _add_routes(self, router):
        super()._add_routes(router)
        for name, (method, path) in self.ROUTES.items():
            router.add_route(method, path, self._handler(name))

    def _handler(self, name):
        async def handle(request):
            fault = self.batch_fault(name)
            if isinstance(fault, Error):
                return self._respond(fault)
            try:
                result = await getattr(self, f"_{name}")(request)
            except KeyError:
                return self._respond(Error(404))
            if fault:
                return await _break(request, fault.how)
            return web.json_response(result) if isinstance(result, dict) else result

        return handle

    async def _look_at(self, name):
        """The batch of this name, which ends now if it may."""
        if name not in self.stored:
            raise KeyError(name)
        job = self.jobs[name]
        if job["status"] is None and self.ending:
            job["status"] = self.ending
            served = len(job["requests"]) // (1 if self.ending == "completed" else 2)
            job["replies"] = {}
            for key, wire in list(job["requests"].items())[:served]:
                _, result = await self.serve(self._asked(wire, job.get("request")), wire=wire, batch=True)
                job["replies"][key] = json.loads(self._respond(result).body)
        return job


def _jsonl(lines):
    return web.Response(body="".join(json.dumps(line) + "\n" for line in reversed(lines)).encode())


class AnthropicBatches(BatchServer, Anthropic):
    """The Message Batches API."""

    ROUTES: ClassVar = {
        "create": ("POST", "/v1/messages/batches"),
        "list": ("GET", "/v1/messages/batches"),
        "retrieve": ("GET", "/v1/messages/batches/{id}"),
        "delete": ("DELETE", "/v1/messages/batches/{id}"),
        "download": ("GET", "/v1/messages/batches/{id}/results"),
    }

    def _described(self, job):
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        counts["succeeded"] = len(job.get("replies", ()))
        rest = {None: "processing", "cancelled": "canceled"}.get(job["status"], "expired")
        counts[rest] = len(job["requests"]) - counts["succeeded"]
        return {
            "id": job["id"],
            "type": "message_batch",
            "processing_status": "ended" if job["status"] else "in_progress",
            "request_counts": counts,
            "created_at": (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=job["number"])).isoformat(),
        }

    async def _create(self, request):
        requests = {each["custom_id"]: each["params"] for each in (await request.json())["requests"]}
        return self._described(self.add_job(f"msgbatch_{len(self.jobs)}", requests))

    async def _list(self, request):
        data = [self._described(await self._look_at(name)) for name in reversed(self.jobs) if name in self.stored]
        return {"data": data[: int(request.query["limit"])], "has_more": False}

    async def _retrieve(self, request):
        return self._described(await self._look_at(request.match_info["id"]))

    async def _delete(self, request):
        self.stored.remove(request.match_info["id"])
        return {"id": request.match_info["id"], "type": "message_batch_deleted"}

    async def _download(self, request):
        job = await self._look_at(request.match_info["id"])
        lines = []
        for key in job["requests"]:
            reply = job["replies"].get(key)
            if reply is None:
                result = {"type": "canceled" if job["status"] == "cancelled" else "expired"}
            elif reply["type"] == "error":
                result = {"type": "errored", "error": reply}
            else:
                result = {"type": "succeeded", "message": reply}
            lines.append({"custom_id": key, "result": result})
        return _jsonl(lines)


class GoogleBatches(BatchServer, Google):
    """The Gemini API's files and batches. Like the real API, it rejects a field that it does not know."""

    ROUTES: ClassVar = {
        "upload": ("POST", "/upload/v1beta/files"),
        "receive": ("POST", "/upload/{id}"),
        "download": ("GET", "/v1beta/files/{id}:download"),
        "delete": ("DELETE", "/v1beta/{id:(files|batches)/.+}"),
        "create": ("POST", "/v1beta/models/{model}:batchGenerateContent"),
        "list": ("GET", "/v1beta/batches"),
        "retrieve": ("GET", "/v1beta/{id:batches/.+}"),
    }
    STATES: ClassVar = {None: "RUNNING", "completed": "SUCCEEDED", "expired": "EXPIRED", "cancelled": "CANCELLED"}
    CODES: ClassVar = {400: 3, 404: 5, 429: 8}

    @web.middleware
    async def _guard(self, request, handler):
        if request.path.startswith("/upload/f"):  # the address of an upload needs no key
            return await handler(request)
        return await super()._guard(request, handler)

    def _described(self, job):
        metadata = {"displayName": job["display_name"], "state": f"BATCH_STATE_{self.STATES[job['status']]}"}
        if job["status"]:
            output = f"files/batch-{job['number']}"
            self.files[output] = job
            metadata["output"] = {"responsesFile": output}
        return {"name": job["id"], "metadata": metadata}

    async def _upload(self, request):
        if set(await request.json()) != {"file"}:
            return self._respond(Error(400, message="Unknown name in the upload."))
        address = f"http://127.0.0.1:{self.port}/upload/f{len(self.files)}"
        return web.json_response({}, headers={"X-Goog-Upload-URL": address})

    async def _receive(self, request):
        name = f"files/{request.match_info['id']}"
        self.files[name] = await request.read()
        self.stored.add(name)
        return web.json_response({"file": {"name": name}}, headers={"X-Goog-Upload-Status": "final"})

    async def _create(self, request):
        body = await request.json()
        if set(body) != {"batch"}:
            return self._respond(Error(400, message="Unknown name in the batch."))
        lines = map(json.loads, self.files[body["batch"]["inputConfig"]["fileName"]].splitlines())
        requests = {line["key"]: line["request"] for line in lines}
        fields = {"display_name": body["batch"]["displayName"], "request": request}
        return self._described(self.add_job(f"batches/b{len(self.jobs)}", requests, **fields))

    async def _list(self, request):
        return {"operations": [self._described(job) for name, job in self.jobs.items() if name in self.stored]}

    async def _retrieve(self, request):
        return self._described(await self._look_at(request.match_info["id"]))

    async def _delete(self, request):
        name = request.match_info["id"]
        if name.startswith("files/batch-"):
            return self._respond(Error(400, message="File ID cannot be more than 40 characters."))
        if name.startswith("files/") and name not in self.stored:
            return self._respond(Error(403, message="You do not have permission, or the file may not exist."))
        self.stored.remove(name)
        return {}

    async def _download(self, request):
        lines = []
        for key, reply in self.files[f"files/{request.match_info['id']}"]["replies"].items():
            if "error" in reply:
                error = {"code": self.CODES.get(reply["error"]["code"], 14), "message": reply["error"]["message"]}
                lines.append({"key": key, "error": error})
            else:
                lines.append({"key": key, "response": reply})
        return _jsonl(lines)

"""The page's routes."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

from lexeval.contracts.agent.service import Service
from lexeval.contracts.page.conversations import Asked, Conversations
from lexeval.contracts.page.export import Export, ExportFormat
from lexeval.contracts.page.guard import Guard
from lexeval.contracts.page.views import contract_view
from lexeval.contracts.records import CLAUSE_LABELS, Role
from lexeval.errors import InputError

_SUGGESTIONS = 12
Offset = Annotated[int, fastapi.Query(ge=0)]


def make_app(service: Service, port: int, token: str) -> Guard:
    """The page for a service, which it closes when it shuts down."""
    store, conversations = service.answerer.store, Conversations(service)

    @asynccontextmanager
    async def lifespan(app: fastapi.FastAPI) -> AsyncIterator[None]:
        service.warm_up()
        yield
        await conversations.drain()
        await service.aclose()

    app = fastapi.FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_exception_handler(InputError, _refused)
    app.add_exception_handler(RequestValidationError, _refused)

    @app.get("/api/about")
    def about() -> dict[str, Any]:
        return {
            "store": store.folder.resolve().name,
            "contracts": len(store),
            "as_of": conversations.day().isoformat(),
            "synthetic": store.synthetic,
            "clauses": [label for label in CLAUSE_LABELS if label != "other"],
            "example": next(
                (asdict(each) for each in store.entities("trust", limit=1) or store.entities(limit=1)), None
            ),
        }

    @app.get("/api/money")
    async def money() -> dict[str, Any]:
        return conversations.money()

    @app.get("/api/entities")
    def entities(name: str = "", role: Role | None = None) -> list[dict[str, Any]]:
        if name.strip():
            matches = store.closest(name, role, limit=_SUGGESTIONS)
        else:
            matches = store.entities(role, limit=_SUGGESTIONS)
        return [asdict(entity) for entity in matches]

    @app.get("/api/contracts/{contract_id}")
    def contract(contract_id: str, start: Offset = 0, end: Offset = 0, as_of: str = "") -> JSONResponse:
        return JSONResponse(contract_view(store, contract_id, start, end, conversations.day(as_of)))

    @app.post("/api/ask")
    async def ask(asked: Asked) -> StreamingResponse:
        conversations.day(asked.as_of)  # refused before the answer starts to stream
        return StreamingResponse(_lines(conversations, asked), media_type="application/x-ndjson")

    @app.post("/api/export/{format}")
    async def export(format: ExportFormat, asked: Asked) -> Response:
        answer = replace(await conversations.whole(asked), dates=asked.dates)
        name, media_type, content = await asyncio.to_thread(Export(answer, store).file, format)
        return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)

    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return Guard(app, port, token)


def _refused(request: fastapi.Request, error: Exception) -> JSONResponse:
    if not isinstance(error, RequestValidationError):
        return JSONResponse({"error": str(error)}, 400)
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    message = str(cause) if isinstance(cause, InputError) else f"{first['loc'][-1]}: {first['msg']}."
    return JSONResponse({"error": message.encode(errors="replace").decode()}, 400)


async def _lines(conversations: Conversations, asked: Asked) -> AsyncIterator[str]:
    async with aclosing(conversations.events(asked)) as events:
        async for event in events:
            yield json.dumps(event | {"money": conversations.money()}) + "\n"

"""Serving the page."""

import secrets
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import uvicorn

from lexeval.contracts.agent.service import Service
from lexeval.contracts.agent.settings import ServeOptions
from lexeval.contracts.opening import open_store
from lexeval.contracts.page.app import make_app
from lexeval.contracts.store.reader import Store
from lexeval.errors import InputError, SetupError
from lexeval.options import takes

HOST = "127.0.0.1"


@takes(ServeOptions)
def serve(options: ServeOptions) -> None:
    """Serve the contracts page on 127.0.0.1 until Ctrl-C is pressed. One `budget` covers all the questions asked."""
    store = options.store
    with (
        nullcontext(store) if isinstance(store, Store) else open_store(store) as opened,
        serving(opened, options) as url,
        suppress(KeyboardInterrupt),
    ):
        print(f"Serving {len(opened):,} contracts at {url} (press Ctrl-C to stop).", file=sys.stderr, flush=True)
        while not threading.Event().wait(0.5):
            pass


@contextmanager
def serving(store: Store, options: ServeOptions) -> Iterator[str]:
    """Serve from another thread, clear of any event loop in this one, and give the address with its secret token."""
    service = Service(store, options)
    with _listening(options.port) as listener:
        service.require_cap()
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(32)
        app = make_app(service, port, token)
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            thread.join(0.01)
        if not server.started:
            raise SetupError("the page could not start. The lines above say why.")
        try:
            yield f"http://{HOST}:{port}/?token={token}"
        finally:
            server.should_exit = True
            thread.join()
            if service.session.budget.spent:
                print(f"The page's questions: {service.spending()}.", file=sys.stderr)


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        raise InputError(
            f"cannot listen on port {port}: {cause}. Choose another --port, or 0 for any free port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each streamed line can wait 40 ms
    return listener

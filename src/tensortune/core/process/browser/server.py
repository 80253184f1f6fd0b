"""Serve one page its files on the loopback interface, and take its answer."""

import contextlib
import json
import secrets
import threading
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from queue import SimpleQueue
from typing import Any
from urllib.parse import unquote

Files = Mapping[str, Path | bytes]
Outcomes = SimpleQueue[dict[str, Any]]
"""Each holds a `value` or an `error`."""
Arguments = SimpleQueue[bytes]
"""The page waits for the next."""
TYPES = {".html": "text/html", ".js": "text/javascript", ".json": "application/json"}
HEADERS = {
    "Cache-Control": "no-store",
    # An isolated page gets a clock with steps of 5 microseconds, not 100.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Content-Security-Policy": "default-src 'self' 'unsafe-eval'",
}


@contextlib.contextmanager
def serving(files: Files, outcomes: Outcomes, arguments: Arguments | None = None) -> Iterator[str]:
    """Yield the address of the files' folder, which other users of the machine cannot guess."""
    root = f"/{secrets.token_urlsafe()}/"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = unquote(self.path)
            content = files.get(path[len(root) :]) if path.startswith(root) else None
            if content is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            body = content.read_bytes() if isinstance(content, Path) else content
            self._reply(body, TYPES.get(PurePosixPath(path).suffix, "application/octet-stream"))

        def do_POST(self) -> None:
            if self.path == f"{root}outcome":
                outcome = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self._reply(b"", "text/plain")
                outcomes.put(outcome)
            elif self.path == f"{root}argument" and arguments:
                with contextlib.suppress(OSError):
                    self._reply(arguments.get(), "application/json")
            elif self.path == f"{root}alive":  # Never answered, so it ends only with the page.
                with contextlib.suppress(OSError):
                    self.rfile.read()
                outcomes.put({"error": "the page crashed, perhaps for lack of memory"})
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

        def _reply(self, body: bytes, kind: str) -> None:
            self.send_response(HTTPStatus.OK)
            own = {"Content-Type": kind, "Content-Length": str(len(body))}
            for header in (HEADERS | own).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            """Keep requests off the user's terminal."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{root}"
        finally:
            server.shutdown()

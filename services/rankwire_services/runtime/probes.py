"""/healthz, /readyz and /metrics, for a service that has no gateway beside it."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from rankwire_services.runtime.context import Context


def run(context: Context, listener: socket.socket) -> None:
    """Answer until `context.stopping`."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    self.answer(200, generate_latest(), CONTENT_TYPE_LATEST)
                case "/readyz" if problems := context.problems():
                    self.answer(503, "\n".join([*problems, ""]).encode())
                case "/readyz" | "/healthz":
                    self.answer(200, b"ok\n")
                case _:
                    self.answer(404, b"There are /healthz, /readyz and /metrics.\n")

        def answer(self, status: int, body: bytes, kind: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Probes come every few seconds, and are not news."""

    server = ThreadingHTTPServer(listener.getsockname()[:2], Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    threading.Thread(target=server.serve_forever, args=[0.2], name="probes", daemon=True).start()
    context.stopping.wait()
    server.shutdown()

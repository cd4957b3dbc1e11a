"""A TLS proxy as an operator would run one: under a path, with a Host and a log of its own."""

import http.client
import http.server
import ssl
import threading
from contextlib import closing, contextmanager, suppress

from tests.servers.process import HOST
from tests.servers.tls import certify

PATH = "/ratings"
_OWN_HEADERS = {"host", "connection", "transfer-encoding"}


@contextmanager
def tls_proxy(gateway, directory):
    """Yield a server whose `url` leads to the gateway. Its `log` has each path and referrer."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward(self):
            server.log.append((self.path, self.headers.get("Referer")))
            if not self.path.startswith(f"{PATH}/"):
                self.send_error(404)
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(HOST, gateway.port)) as upstream:
                path = self.path.removeprefix(PATH)
                upstream.request(self.command, path, body or None, dict(_passed(self.headers)))
                answer = upstream.getresponse()
                self.send_response_only(answer.status)
                for header in _passed(answer.headers):
                    self.send_header(*header)
                with suppress(
                    OSError, http.client.IncompleteRead
                ):  # Either end may leave a stream.
                    self.end_headers()
                    while part := answer.read1():
                        self.wfile.write(part)

        do_GET = do_POST = forward

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 64  # A browser asks for many modules at once.

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certify(directory)[1])
    with Server((HOST, 0), Handler) as server:
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.url, server.log = f"https://{HOST}:{server.server_port}{PATH}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _passed(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in _OWN_HEADERS]

"""The metrics address: /metrics, and /readyz and /livez for probes that cannot speak TLS.

The probes answer from the gauges, so they hold for several worker processes as for one.
"""

import socket
import socketserver
import threading
import time
from http import HTTPStatus

import prometheus_client
from prometheus_client import CollectorRegistry, MetricsHandler

_STUCK_SECONDS = 10


def start(host: str, port: int, registry: CollectorRegistry = prometheus_client.REGISTRY) -> int:
    """Serve from a thread, for as long as the process lives. Returns the port."""

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            """A prober that hangs up early is no news."""

    server = Server((host, port), _Handler.factory(registry))
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    return server.server_address[1]


class _Handler(MetricsHandler):
    timeout = 10

    def do_GET(self) -> None:  # noqa: N802
        path = self.path.partition("?")[0]
        if path == "/metrics":
            super().do_GET()
        elif path not in ("/livez", "/readyz"):
            self._answer(HTTPStatus.NOT_FOUND, "there are /metrics, /readyz and /livez")
        elif trouble := self._trouble(must_be_ready=path == "/readyz"):
            self._answer(HTTPStatus.SERVICE_UNAVAILABLE, trouble)
        else:
            self._answer(HTTPStatus.OK, "ok")

    def _trouble(self, must_be_ready: bool) -> str:
        gauges = {
            family.name: family.samples[0].value
            for family in self.registry.collect()
            if family.type == "gauge" and family.samples
        }
        tick = gauges.get("scurry_event_loop_tick_timestamp_seconds")
        if not tick:
            return "it is starting"
        if must_be_ready and not gauges["scurry_ready"]:
            return "it is draining" if gauges["scurry_store_up"] else "Redis does not answer"
        return "its event loop is stuck" if time.time() - tick > _STUCK_SECONDS else ""

    def _answer(self, status: HTTPStatus, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(f"{text}\n".encode())

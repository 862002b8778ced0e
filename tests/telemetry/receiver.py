"""An OTLP receiver on loopback, over both of the protocol's transports."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as messages
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as service

from tests.support.waiting import wait_until


class Receiver(service.TraceServiceServicer):
    def __init__(self):
        self.spans = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                assert self.path == "/v1/traces"
                body = self.rfile.read(int(self.headers["content-length"]))
                receiver.Export(messages.ExportTraceServiceRequest.FromString(body), None)
                self.send_response(200)
                self.end_headers()

        self._http = HTTPServer(("127.0.0.1", 0), Handler)
        self._grpc = grpc.server(ThreadPoolExecutor(2))
        service.add_TraceServiceServicer_to_server(self, self._grpc)
        self._ports = {
            "http/protobuf": self._http.server_port,
            "grpc": self._grpc.add_insecure_port("127.0.0.1:0"),
        }

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.05]).start()
        self._grpc.start()
        return self

    def __exit__(self, *_):
        self._grpc.stop(None)
        self._http.shutdown()
        self._http.server_close()

    def variables(self, protocol="http/protobuf"):
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self._ports[protocol]}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_BSP_SCHEDULE_DELAY": "50",
        }

    def Export(self, request, context):  # noqa: N802
        self.spans += [
            SimpleNamespace(
                service=_values(source.resource.attributes)["service.name"],
                name=span.name.rpartition("/")[2],
                trace=span.trace_id.hex(),
                id=span.span_id.hex(),
                parent=span.parent_span_id.hex(),
                links=[link.span_id.hex() for link in span.links],
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                attributes=_values(span.attributes),
                text=str(span),
            )
            for source in request.resource_spans
            for scope in source.scope_spans
            for span in scope.spans
        ]
        return messages.ExportTraceServiceResponse()

    def wait_for(self, **fields):
        def found():
            return next((s for s in self.spans if fields.items() <= vars(s).items()), None)

        return wait_until(found, what=f"a span with {fields}")

    def children(self, parent):
        return [span.name for span in self.spans if span.parent == parent.id]


def _values(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}

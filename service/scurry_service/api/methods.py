"""Every RPC, read from the protos, so that no edge can leave one out."""

import re
from typing import NamedTuple

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from scurry.v1 import analysis_service_pb2, board_service_pb2, game_service_pb2


class Method(NamedTuple):
    service: str  # scurry.v1.GameService
    name: str  # ResolveSpace
    snake_name: str  # resolve_space
    request_type: type[Message]
    response_type: type[Message]
    client_streams: bool
    server_streams: bool


METHODS = {
    method.name: Method(
        service.full_name,
        method.name,
        re.sub(r"(?<=.)(?=[A-Z])", "_", method.name).lower(),
        GetMessageClass(method.input_type),
        GetMessageClass(method.output_type),
        method.client_streaming,
        method.server_streaming,
    )
    for module in (game_service_pb2, board_service_pb2, analysis_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
SERVICES = sorted({method.service for method in METHODS.values()})

"""The least that a grpc.aio server can do. Prints its port, and serves until its input closes."""

import asyncio
import sys

import grpc
import uvloop


async def answer(request: bytes, context: object) -> bytes:
    return b""


async def main() -> None:
    server = grpc.aio.server()
    handlers = {"Call": grpc.unary_unary_rpc_method_handler(answer)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Empty", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(0)


uvloop.run(main())

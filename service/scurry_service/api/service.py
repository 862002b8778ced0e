"""The whole API, for any transport: give it a method, headers and a request."""

import re
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager
from typing import Any

from google.protobuf.message import Message

from scurry import v1
from scurry_service.api.batch import run_batch
from scurry_service.api.credentials import Keyring
from scurry_service.api.dispatch import Dispatcher, Session
from scurry_service.api.handlers import Handlers
from scurry_service.api.methods import Method
from scurry_service.api.observation import Observation
from scurry_service.api.play import PlayStream
from scurry_service.live.hub import Hub
from scurry_service.live.watcher import Ended, Watcher
from scurry_service.refusal import Refusal

Headers = Mapping[str, str]  # With names in lower case.

_parse_traceparent = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-").match


class Api:
    """Methods raise Refusal, or anything else for a bug. `status_of` takes either."""

    def __init__(
        self, keyring: Keyring, dispatcher: Dispatcher, handlers: Handlers, hub: Hub
    ) -> None:
        self._keyring = keyring
        self._dispatcher = dispatcher
        self._handlers = handlers
        self._hub = hub
        # How to stop each open stream, and the credential that it was opened with.
        self._streams: dict[Callable[[Refusal], None], str] = {}
        self._draining = False

    async def call(self, method: Method, headers: Headers, request: Message | bytes) -> Message:
        trace_id = _trace_id(headers)
        with Observation(method.name, trace_id) as seen:
            caller = self._keyring.identify(headers.get("authorization", ""))
            seen.owner = caller.owner
            self._dispatcher.limits.shed_if_backlogged(batch=method.name == "RunBatch")
            if method.name != "RunBatch":
                return await self._dispatcher.run(caller, method, request, seen)
            batch = await self._dispatcher.open(caller, method, request, seen)
            return await run_batch(self._dispatcher, Session(caller, trace_id), batch)

    async def stream(
        self, method: Method, headers: Headers, given: Message | bytes | AsyncIterable[bytes]
    ) -> AsyncGenerator[Any, None]:
        """Messages, which for Play are serialized. Close it, or its watches stay open."""
        trace_id, authorization = _trace_id(headers), headers.get("authorization", "")
        with Observation(method.name, trace_id, timed=False) as seen:
            caller = self._keyring.identify(authorization)
            first = b"" if isinstance(given, AsyncIterable) else given
            request = await self._dispatcher.open(caller, method, first, seen)
            with (
                self._dispatcher.limits.stream(caller.owner),
                closing(Watcher(self._hub, caller)) as watcher,
                self._stoppable(watcher.stop, authorization),
            ):
                responses: AsyncGenerator[Message | bytes, None]
                if isinstance(given, AsyncIterable):
                    session = Session(caller, trace_id)
                    responses = PlayStream(self._dispatcher, session, watcher).run(given)
                elif method.name == "WatchGame":
                    responses = _watch(watcher, request)
                else:
                    responses = _until_stopped(watcher, self._handlers.simulate(request))
                async with aclosing(responses):
                    async for response in responses:
                        yield response

    def recheck_credentials(self) -> None:
        for stop, authorization in self._streams.items():
            try:
                self._keyring.identify(authorization)
            except Refusal as refusal:
                stop(refusal)

    def drain(self) -> None:
        self._draining = True
        for stop in self._streams:
            stop(_shutting_down())

    @contextmanager
    def _stoppable(self, stop: Callable[[Refusal], None], authorization: str) -> Iterator[None]:
        if self._draining:
            raise _shutting_down()
        self._streams[stop] = authorization
        try:
            yield
        finally:
            del self._streams[stop]


async def _watch(watcher: Watcher, request: v1.WatchGameRequest) -> AsyncGenerator[Message, None]:
    watcher.add(request)
    while watcher.watches:
        for message in await watcher.next():
            if not isinstance(message, Ended):
                yield message
            elif message.refusal:
                raise message.refusal


async def _until_stopped(
    watcher: Watcher, totals: AsyncGenerator[v1.SimulateResponse, None]
) -> AsyncGenerator[Message, None]:
    async with aclosing(totals):
        async for total in totals:
            yield total
            if watcher.stopped:
                raise watcher.stopped


def _shutting_down() -> Refusal:
    return Refusal("SHUTTING_DOWN", "this replica is shutting down; call again to reach another")


def _trace_id(headers: Headers) -> str:
    parent = _parse_traceparent(headers.get("traceparent", ""))
    return parent[1] if parent else ""

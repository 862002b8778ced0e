"""The checks that come before any handler, in the order that the API promises."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError, Message

from scurry_service.api.handlers import Handlers
from scurry_service.api.json_request import JsonRequest
from scurry_service.api.limits import Limits
from scurry_service.api.methods import METHODS, Method
from scurry_service.api.observation import Observation
from scurry_service.api.validation import validate
from scurry_service.games.access import Caller, admit, bad_token, takes_tokens
from scurry_service.games.ledger import Ledger
from scurry_service.refusal import Refusal, invalid
from scurry_service.store.base import GameKey


class Session(NamedTuple):
    """Whom a call, or all the calls of a batch or a stream, came from."""

    caller: Caller
    trace_id: str


class Dispatcher:
    def __init__(self, handlers: Handlers, ledger: Ledger, limits: Limits) -> None:
        self.limits = limits
        self._ledger = ledger
        self._handlers: dict[str, Callable[[Caller, Any], Awaitable[Message]]] = {
            method.name: getattr(handlers, method.snake_name)
            for method in METHODS.values()
            if not method.server_streams and method.name != "RunBatch"
        }

    async def run(
        self, caller: Caller, method: Method, given: Message | bytes, seen: Observation
    ) -> Message:
        """Carry out one plain call."""
        seen.owner = caller.owner
        self.limits.begin_call(caller.owner)
        try:
            request = await self.screen(caller, method, given, seen)
            response = await self._handlers[method.name](caller, request)
            if method.name == "CreateGame":
                seen.game_id = response.game.id  # type: ignore[attr-defined]
            return response
        except Refusal as refusal:
            self._spare_owner(caller, refusal)
            raise
        finally:
            self.limits.end_call()

    async def open(
        self, caller: Caller, method: Method, given: Message | bytes, seen: Observation
    ) -> Any:
        """Let in a stream or a batch, and return its request."""
        seen.owner = caller.owner
        self.limits.begin_call(caller.owner)
        try:
            request = await self.screen(caller, method, given, seen)
            if caller.secret:
                await self._admit_token(caller, method, own_game=method.name == "WatchGame")
            return request
        except Refusal as refusal:
            self._spare_owner(caller, refusal)
            raise
        finally:
            self.limits.end_call()

    async def screen(
        self, caller: Caller, method: Method, given: Message | bytes, seen: Observation
    ) -> Any:
        try:
            if isinstance(given, JsonRequest):
                given = await given.parse(method)
            request = _decode(method, given) if isinstance(given, bytes) else given
            seen.describe(request)
            if caller.secret and (
                not takes_tokens(method.name)
                or getattr(request, "game_id", "") not in ("", caller.game_id)
            ):
                raise Refusal("NOT_ALLOWED", f'this token is only for game "{caller.game_id}"')
            validate(request)
        except Refusal:
            if caller.secret:  # A fault in the credential comes first.
                await self._admit_token(caller, method, own_game=False)
            raise
        return request

    async def _admit_token(self, caller: Caller, method: Method, own_game: bool) -> None:
        try:
            stored = await self._ledger.load(GameKey(caller.owner, caller.game_id))
        except Refusal as refusal:
            if refusal.reason == "GAME_NOT_FOUND" and not own_game:
                raise bad_token() from None
            raise
        admit(caller, stored, method.name)

    def _spare_owner(self, caller: Caller, refusal: Refusal) -> None:
        """Anyone can write an owner's name in a false token; that must not use up its rate."""
        if caller.secret and refusal.reason in ("BAD_CREDENTIALS", "GAME_NOT_FOUND"):
            self.limits.refund(caller.owner)


def _decode(method: Method, data: bytes) -> Message:
    try:
        return method.request_type.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise invalid([("request", f"must be a {method.name}Request, as protobuf")]) from None

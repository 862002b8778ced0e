"""The one path by which a game changes: load it, judge the command, and commit or try again."""

import random
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from hashlib import blake2b
from typing import NamedTuple, Protocol, TypeVar

from scurry import v1
from scurry_service.games import commands, storage
from scurry_service.games.access import OWNER, Access, Caller, admit
from scurry_service.games.history import History, Update
from scurry_service.games.table import Table
from scurry_service.games.telling import news_of, tell
from scurry_service.refusal import Refusal, game_not_found
from scurry_service.rules.match import Match
from scurry_service.store.base import Commit, GameKey, Store
from scurry_service.stored.v1 import LogEntry, StoredGame
from scurry_service.telemetry import metrics

_ATTEMPTS = 8
_RECENT_GAMES = 20_000


class Request(Protocol):
    game_id: str
    request_id: str

    def SerializeToString(self, *, deterministic: bool = ...) -> bytes: ...  # noqa: N802


R = TypeVar("R", bound=Request)
Action = Callable[[Table, Access, R], Awaitable[None] | None]


class Outcome(NamedTuple):
    stored: StoredGame  # As it is now, even where the events are a replay of earlier ones.
    news: bytes  # That game and the command's events; see `news_of`.
    replayed: bool = False


class Receipt(NamedTuple):
    """How a request is known again: whose id it has, and what it said."""

    key: bytes = b""
    fingerprint: bytes = b""


def receipt_for(caller: Caller, rpc: str, request: Request) -> Receipt:
    if not request.request_id:
        return Receipt()
    said = rpc.encode() + request.SerializeToString(deterministic=True)
    return Receipt(
        blake2b(f"{caller.secret}~{request.request_id}".encode(), digest_size=12).digest(),
        blake2b(said, digest_size=8).digest(),
    )


class Ledger:
    def __init__(self, store: Store, history: History) -> None:
        self._store = store
        self._history = history
        self._recent: OrderedDict[GameKey, tuple[str, bytes, Match]] = OrderedDict()
        # Told of each commit, with the etag that it replaced, once it is durable.
        self.on_commit: Callable[[GameKey, str, Update], None] = lambda key, etag, update: None

    async def load(self, key: GameKey) -> StoredGame:
        loaded = await self._store.load(key)
        if loaded is None:
            raise game_not_found(key.game_id)
        return storage.decode_game(loaded.state)

    async def create(
        self, key: GameKey, receipt: Receipt, lay_table: Callable[[], Awaitable[Table]]
    ) -> Outcome:
        for _ in range(_ATTEMPTS):
            loaded = await self._store.load(key, receipt.key)
            if loaded and loaded.request_version:
                return await self._replay(key, loaded.request_version, receipt)
            if loaded:
                message = f'there is already a game "{key.game_id}"; choose another id'
                raise Refusal("GAME_EXISTS", message)
            if outcome := await self.commit(key, await lay_table(), receipt):
                return outcome
        raise _contended()

    async def run(self, caller: Caller, rpc: str, request: R, action: Action[R]) -> Outcome:
        key = GameKey(caller.owner, request.game_id)
        receipt, etag = receipt_for(caller, rpc, request), getattr(request, "etag", "")
        if table := self.recall(key, etag):
            try:
                if pending := action(table, _admit(caller, table.stored, rpc, request), request):
                    await pending
            except Refusal:
                pass  # The game may have moved on, so only the store can say why not.
            else:
                if outcome := await self.commit(key, table, receipt):
                    return outcome
        try:
            for _ in range(_ATTEMPTS):
                loaded = await self._store.load(key, receipt.key)
                if loaded is None:
                    raise game_not_found(key.game_id)
                stored = storage.decode_game(loaded.state)
                access = _admit(caller, stored, rpc, request)
                if loaded.request_version:
                    return await self._replay(key, loaded.request_version, receipt)
                commands.check_etag(stored.game, etag)
                table = Table(stored)
                if pending := action(table, access, request):
                    await pending
                if not table.changed:
                    await self._store.confirm(key)
                    return Outcome(stored, news_of(stored.game, []))
                if outcome := await self.commit(key, table, receipt):
                    return outcome
        except Refusal as refusal:
            # This may be a master that is on its way out, while the new one has an earlier attempt.
            if "etag" in refusal.metadata or refusal.reason == "REQUEST_ID_REUSED":
                await self._store.confirm(key)
            raise
        raise _contended()

    def recall(self, key: GameKey, etag: str) -> Table | None:
        """The game at an etag, if this process committed it lately. It saves a read and no more:
        an etag names one state, and the commit still finds out whether that is the latest."""
        recent = self._recent.pop(key, None)
        if recent and recent[0] == etag:
            return Table(storage.decode_game(recent[1]), recent[2])
        return None

    async def commit(
        self, key: GameKey, table: Table, receipt: Receipt, not_before: int = 0
    ) -> Outcome | None:
        """Store what was done at a table as the next version, unless another got there first."""
        game, stored = table.game, table.stored
        previous_etag, etag = game.etag, f"{random.getrandbits(64):016x}"
        now = max(self._store.now(key), not_before)  # Our reading of the store's clock can lag.
        encoded = table.seal(etag, now)
        version, finished = game.version, bool(table.match.end_reason)
        names = [player.name for player in table.players]
        entry = LogEntry(
            etag=etag,
            time=now,
            events=encoded,
            seated_at=stored.seated_at,
            names=names if stored.seated_at == version else None,
            fingerprint=receipt.fingerprint,
        )
        commit = Commit(
            key,
            previous_etag,
            etag,
            version,
            state=storage.encode(stored),
            entry=storage.encode(entry),
            time=now,
            request_key=receipt.key,
            expire_time=table.expire_time,
            due_time=table.due_time(),
            bots_only=table.bots_only(),
            result=game.SerializeToString() if finished else b"",
        )
        if not await self._store.commit(commit):
            metrics.LOST_RACES.inc()
            return None
        if version == 1:
            metrics.GAMES_CREATED.labels(table.ruleset.field).inc()
        if finished:
            metrics.GAMES_FINISHED.labels(table.ruleset.field).inc()
        else:
            self._recent[key] = (etag, commit.state, table.match)
            if len(self._recent) > _RECENT_GAMES:
                self._recent.popitem(last=False)
        news = news_of(game, tell(encoded, version, game.update_time, names))
        self.on_commit(key, previous_etag, Update(stored, game, news))
        return Outcome(stored, news)

    async def delete(self, caller: Caller, request: v1.DeleteGameRequest) -> None:
        key = GameKey(caller.owner, request.game_id)
        for _ in range(_ATTEMPTS):
            try:
                stored = await self.load(key)
            except Refusal as refusal:
                if refusal.reason == "GAME_NOT_FOUND" and request.allow_missing:
                    return await self._store.confirm(key)
                if refusal.reason != "GAME_UNREADABLE" or caller.secret:
                    raise
                stored = StoredGame(game=v1.Game(etag=request.etag))
            admit(caller, stored, "DeleteGame")
            commands.check_etag(stored.game, request.etag)
            # An owner who names no etag need not race the game's bots.
            etag = stored.game.etag if caller.secret else request.etag
            if await self._store.delete(key, etag):
                return None
        raise _contended()

    async def _replay(self, key: GameKey, version: int, receipt: Receipt) -> Outcome:
        log = await self._history.read(key, version, version)
        if not log.entries:  # A failover has just lost it.
            raise _contended()
        if log.entries[0].fingerprint != receipt.fingerprint:
            raise Refusal(
                "REQUEST_ID_REUSED",
                f"a request with this request_id and other fields, or another etag, made version "
                f"{version}; repeat that one exactly, or give a new command a new id",
            )
        await self._store.confirm(key)  # The first call may have failed for want of just this.
        events, _ = await self._history.page(log)
        return Outcome(log.stored, news_of(log.stored.game, events), replayed=True)


def _admit(caller: Caller, stored: StoredGame, rpc: str, request: Request) -> Access:
    access = admit(caller, stored, rpc)
    if access is not OWNER:
        commands.check_credential_covers(access, request)
    return access


def _contended() -> Refusal:
    return Refusal("CONTENDED", "other commands keep changing this game first; try again")

"""Routes the news that a game has changed to this replica's watches of it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from scurry_service.games.history import History, Update
from scurry_service.refusal import Refusal
from scurry_service.store.base import GameKey, Store
from scurry_service.telemetry import metrics

_AUDIT_SECONDS = 30


@dataclass(eq=False, slots=True)
class Watch:
    """One watcher's place in one game."""

    key: GameKey
    version: int | None
    etag: str
    # Called with a commit's update and the etag that it follows, or with none to say "go and see".
    wake: Callable[["Watch", str, Update | None], None]
    begun: bool = False


@dataclass(slots=True)
class _Feed:
    watches: set[Watch] = field(default_factory=set)
    # Reads begun since the last change, which watches at the same place share.
    reads: dict[tuple[int | None, str], asyncio.Task[Update | Refusal]] = field(
        default_factory=dict
    )


class Hub:
    def __init__(self, store: Store, history: History) -> None:
        self.store = store
        self._history = history
        self._feeds: dict[GameKey, _Feed] = {}

    def add(self, watch: Watch) -> None:
        if watch.key not in self._feeds:
            self._feeds[watch.key] = _Feed()
            self.store.subscribe(watch.key)
        self._feeds[watch.key].watches.add(watch)
        metrics.OPEN_WATCHES.inc()

    def remove(self, watch: Watch) -> None:
        watches = self._feeds[watch.key].watches
        watches.remove(watch)
        metrics.OPEN_WATCHES.dec()
        if not watches:
            del self._feeds[watch.key]
            self.store.unsubscribe(watch.key)

    def changed(self, key: GameKey, previous_etag: str = "", update: Update | None = None) -> None:
        if feed := self._feeds.get(key):
            feed.reads.clear()
            for watch in feed.watches:
                watch.wake(watch, previous_etag, update)

    def read(self, watch: Watch) -> asyncio.Task[Update | Refusal]:
        """What a watch has yet to see. Others may share the task, so it must not be cancelled."""
        reads, place = self._feeds[watch.key].reads, (watch.version, watch.etag)
        if watch.begun and place in reads:
            return reads[place]
        reads[place] = asyncio.create_task(self._read(watch.key, *place))
        reads[place].add_done_callback(lambda _: reads.pop(place, None))
        return reads[place]

    async def audit(self) -> None:
        """Look at each watched game now and then, since pub/sub can drop a message unnoticed."""
        while True:
            keys = list(self._feeds)
            for second in range(_AUDIT_SECONDS):
                await asyncio.sleep(1)
                share = keys[second::_AUDIT_SECONDS]
                try:
                    etags = await self.store.etags(share)
                except Refusal:
                    continue
                for key, etag in zip(share, etags, strict=True):
                    feed = self._feeds.get(key)
                    if feed and any(watch.etag != etag for watch in feed.watches):
                        self.changed(key)

    async def _read(self, key: GameKey, version: int | None, etag: str) -> Update | Refusal:
        try:
            update = await self._history.since(key, version, etag)
            if version is not None and update.game.etag != etag:
                # A watcher who was told of the end could not be told otherwise.
                await self.store.confirm(key)
            return update
        except Refusal as refusal:
            return refusal

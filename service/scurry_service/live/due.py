"""Moves for bots, and for people whose time is up."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog

from scurry import v1
from scurry_service.bots.simple import choose_greedily, choose_randomly
from scurry_service.games import commands, dice
from scurry_service.games.ledger import Ledger, Receipt
from scurry_service.games.table import Table
from scurry_service.refusal import Refusal
from scurry_service.rules.catalog import AnyRuleset
from scurry_service.rules.events import Option
from scurry_service.store.base import SECOND, DueGame, Store
from scurry_service.telemetry import metrics

log = structlog.get_logger()

_MAX_AT_ONCE = 256
_MAX_CLAIM = 64


class DueWork:
    """Work that fails or is cut short needs no care: it comes due again when its lease ends."""

    def __init__(
        self, store: Store, ledger: Ledger, expert: Callable[[AnyRuleset, v1.Game], Awaitable[str]]
    ) -> None:
        self._store = store
        self._ledger = ledger
        self._expert = expert

    async def run(self) -> None:
        room = asyncio.Semaphore(_MAX_AT_ONCE)
        async with asyncio.TaskGroup() as tasks:
            while True:
                for due in await self._store.claim_due(_MAX_CLAIM):
                    await room.acquire()
                    tasks.create_task(self._attend(due)).add_done_callback(lambda _: room.release())

    async def _attend(self, due: DueGame) -> None:
        try:
            table = self._ledger.recall(*due) or Table(await self._ledger.load(due.key))
            if table.game.etag != due.etag:  # Whoever moved has set what is due next.
                return
            # A bot's whole turn is due at once, but it cannot choose before it has rolled.
            due_time = max(table.due_time(), table.game.update_time.ToMicroseconds())
            await self._move(table)
            if await self._ledger.commit(due.key, table, Receipt(), not_before=due_time):
                metrics.DUE_LATENESS.observe((self._store.now(due.key) - due_time) / SECOND)
        except Refusal as refusal:
            if refusal.reason not in ("GAME_NOT_FOUND", "STORE_UNAVAILABLE"):
                owner, game = due.key
                log.warning("due work must wait", owner=owner, game=game, reason=refusal.reason)
        except Exception:
            log.exception("due work failed", owner=due.key.owner, game=due.key.game_id)

    async def _move(self, table: Table) -> None:
        match = table.match
        bot = table.game.players[match.seat].bot
        if not bot:
            table.time_out()
            if not match.pips:
                table.roll()
            while match.options:
                table.resolve(choose_greedily(match))
        elif not match.pips:
            table.roll()
        else:
            table.resolve(await self._choose(bot, table))

    async def _choose(self, bot: v1.Bot.ValueType, table: Table) -> Option:
        match = table.match
        if bot == v1.BOT_RANDOM:
            noise = dice.bot_noise(table.stored.dice_secret, match.turn, len(match.options))
            return choose_randomly(match, noise)
        if bot == v1.BOT_EXPERT and len(match.options) > 1:
            return commands.find_option(table, await self._expert(table.ruleset, table.game))
        return choose_greedily(match)

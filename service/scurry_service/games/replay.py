"""Plays a game again by the rules, from its events: to see it as it was, or to check them."""

from collections.abc import Sequence

from scurry import v1
from scurry_service.games import commands
from scurry_service.games.access import OWNER
from scurry_service.games.table import Table
from scurry_service.refusal import Refusal
from scurry_service.rules import catalog
from scurry_service.stored.v1 import StoredGame


class Unplayable(Exception):
    """The event at this index is something that could not be done just then."""

    def __init__(self, index: int, why: str) -> None:
        super().__init__(why)
        self.index = index


class Replay:
    def __init__(
        self, board: bytes, latest: v1.Game, dice_secret: bytes, created: v1.Event
    ) -> None:
        """`latest` gives what never changes, and `created` is the game's first event."""
        players, position = created.game_created.players, created.game_created.position
        ruleset = catalog.ruleset_for(board)
        if (
            len(players) not in ruleset.player_counts
            or any(player.resigned for player in players)
            or catalog.check_position(ruleset, position, len(players)).errors
        ):
            raise Unplayable(0, "a game cannot be created with these players and this position")
        game = v1.Game(
            id=latest.id,
            kind=ruleset.kind,
            board_id=ruleset.board.id,
            settings=latest.settings,
            dice_source=latest.dice_source,
            players=players,
            position=position,
        )
        game.dice_source.ClearField("secret")
        self._table = Table(StoredGame(board=board, dice_secret=dice_secret, game=game))
        self._past: list[bytes] = []  # Each version, where an undo could ask for it.
        self.game = self._table.game

    def play(self, events: Sequence[v1.Event], etag: str, time: int) -> list[bytes]:
        """Redo the choices in one version's events, and return the events that really follow."""
        self._report_chance(events)
        for index, event in enumerate(events):
            try:
                self._redo(event, index, events[0])
            except (Refusal, ValueError, IndexError) as error:
                raise Unplayable(index, str(error)) from None
        sealed = self._table.seal(etag, time)
        if self._table.dice.from_caller:
            self._past.append(self.game.SerializeToString())
        return sealed

    def _report_chance(self, events: Sequence[v1.Event]) -> None:
        table = self._table
        rolls = [event.die_rolled for event in events if event.HasField("die_rolled")]
        table.dice.reported_pips = [roll.die.pips for roll in rolls]
        table.dice.reported_success = all(
            event.trap_launched.caught for event in events if event.HasField("trap_launched")
        )
        if table.waiting and not rolls:  # With no roll-off, the creator chose who starts.
            for event in events:
                if event.HasField("turn_started"):
                    seats = range(len(self.game.players))
                    dropping = events[0].HasField("game_started")
                    kept = [s for s in seats if not (dropping and self.game.players[s].open)]
                    table.stored.first_seat = kept[event.seat] if 0 <= event.seat < len(kept) else 0

    def _redo(self, event: v1.Event, index: int, first: v1.Event) -> None:
        """A version is one command, which its first event names. The others follow from it."""
        table, kind = self._table, event.WhichOneof("kind")
        timed_out = first.HasField("turn_timed_out")
        if event.seat < 0:
            raise ValueError("there is no such seat")
        if index == 0 and kind not in ("die_rolled", "option_chosen"):
            self._redo_command(event)
        elif table.waiting or table.match.end_reason or table.match.turn != self.game.turn:
            return
        elif kind == "die_rolled" and (index == 0 or timed_out):
            if event.die_rolled.die.pips not in table.ruleset.die_faces:
                raise ValueError("the die has no such face")
            table.roll()
        elif kind == "option_chosen" and (index == 0 or timed_out or len(table.match.options) == 1):
            table.resolve(commands.find_option(table, event.option_chosen.option.id))

    def _redo_command(self, event: v1.Event) -> None:
        table, game, kind = self._table, self.game, event.WhichOneof("kind")
        if kind == "game_created" and game.version == 0:
            table.create()
        elif kind == "game_started":
            commands.start_game(table, OWNER, v1.StartGameRequest())
        elif kind == "command_undone" and event.command_undone.to_version > 0:
            commands.check_undo(table, event.command_undone.to_version)
            table.undo(v1.Game.FromString(self._past[event.command_undone.to_version - 1]))
        elif kind == "player_seated" and not game.end_reason:
            if event.player_seated.player.open and not table.waiting:
                raise ValueError("a seat cannot open once the game has started")
            table.seat_player(event.seat, event.player_seated.player)
        elif kind == "player_resigned":
            commands.resign(table, OWNER, v1.ResignRequest(seat=event.seat))
        elif kind == "turn_timed_out":
            deadline = game.turn_deadline.ToMicroseconds()
            if not game.HasField("turn_deadline") or event.time.ToMicroseconds() < deadline:
                raise ValueError("no time had run out")
            table.time_out()

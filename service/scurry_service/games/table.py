"""A stored game laid out for play: every change to a game, live or replayed, is made here."""

from collections.abc import Sequence
from typing import Any

from scurry import v1
from scurry_service.games.access import new_token_secret
from scurry_service.games.dice import Dice
from scurry_service.games.telling import offer, set_time
from scurry_service.refusal import Refusal
from scurry_service.rules import catalog, events, messages
from scurry_service.rules.match import Match
from scurry_service.store.base import SECOND
from scurry_service.stored.v1 import Occupancy, StoredGame

MAX_VERSIONS = 20_000


def default_name(seat: int) -> str:
    return f"Player {seat + 1}"


class Table:
    """Make changes that have been checked, then `seal` them as the next version."""

    def __init__(self, stored: StoredGame, match: Match | None = None) -> None:
        self.stored = stored
        self.game = stored.game
        self.ruleset = catalog.ruleset_for(stored.board)
        self.dice = Dice(stored)
        self.waiting = self.game.phase in (v1.PHASE_UNSPECIFIED, v1.PHASE_WAITING)
        self._events: list[bytes] = []
        self._log: list[events.Event] = []  # What the rules have done since `_events`.
        self.players = self.game.players[:]  # Protobuf is slow to hand these out each time.
        self.expire_time = 0
        self._play(match or self.ruleset.resume(self.game))

    @property
    def changed(self) -> bool:
        return bool(self._events or self._log)

    def create(self) -> None:
        """Begin a game that has its players and its position."""
        self.stored.host_secret = new_token_secret()
        self.stored.spectator_secret = new_token_secret()
        self.stored.invite_secret = new_token_secret()
        self.stored.seats.extend(map(self._occupancy, self.game.players))
        self._record_seating("game_created")
        if not any(player.open for player in self.players):
            self._begin()

    def seat_player(self, seat: int, newcomer: v1.Player) -> None:
        player = self.game.players[seat]
        player.name = newcomer.name.strip() or default_name(seat)
        player.bot, player.open, player.user_id = newcomer.bot, newcomer.open, newcomer.user_id
        self.stored.seats[seat].CopyFrom(self._occupancy(player))
        self.stored.seated_at = self.game.version + 1
        self._record(seat=seat, player_seated=v1.PlayerSeated(player=player))
        if self.waiting and not any(player.open for player in self.players):
            self.start()

    def start(self) -> None:
        """Stop waiting, and drop the seats that are still open."""
        game, stored = self.game, self.stored
        taken = [seat for seat, player in enumerate(game.players) if not player.open]
        position = self._position_for(taken)
        if stored.HasField("first_seat"):  # If that seat is dropped, the next one starts.
            stored.first_seat = sum(seat < stored.first_seat for seat in taken) % len(taken)
        for seat in reversed(range(len(game.players))):
            if seat not in taken:
                del game.players[seat], stored.seats[seat]
        game.position.CopyFrom(position)
        self.players = game.players[:]
        self._play(self.ruleset.resume(game))
        self._record_seating("game_started")
        self._begin()

    def roll(self) -> None:
        self.match.roll(self._throw(self.match.seat, roll_off=False))

    def resolve(self, option: events.Option) -> None:
        succeeds, draw = self.dice.succeeds(self.match.success_percent(option))
        start = len(self._log)
        self.match.resolve(option, succeeds)
        if draw is not None:
            self._log[start:] = [
                event._replace(draw=draw) if isinstance(event, events.TrapLaunched) else event
                for event in self._log[start:]
            ]

    def resolve_while_forced(self) -> None:
        while len(self.match.options) == 1:
            self.resolve(self.match.options[0])

    def resign(self, seat: int) -> None:
        if self.waiting:
            self.seat_player(seat, v1.Player(open=True))
        else:
            self.match.resign(seat)

    def time_out(self) -> None:
        self._record(seat=self.match.seat, turn_timed_out=v1.TurnTimedOut())

    def undo(self, past: v1.Game) -> None:
        self._record(command_undone={"to_version": past.version, "position": past.position})
        self._play(self.ruleset.resume(past))
        self.game.ClearField("finish_time")
        if past.end_reason:
            self.match.finish(
                v1.EndReason.Name(past.end_reason).removeprefix("END_REASON_").lower()
            )

    def seal(self, etag: str, time: int) -> list[bytes]:
        """Make what has been done the game's next version, and return its events."""
        game, match = self.game, self.match
        game.version += 1
        if game.version >= MAX_VERSIONS and not match.end_reason:
            match.finish("turn_limit")
        if match.turn != game.turn:
            game.turn = match.turn
            self.stored.turn_start_time = time
        self._write_position()
        self._write_turn()
        self._write_times(time)
        game.etag = etag
        self._flush()
        sealed, self._events = self._events, []
        return sealed

    def due_time(self) -> int:
        """When the server must act by itself, or 0."""
        game = self.game
        if self.waiting or self.match.end_reason:
            return 0
        if self.players[self.match.seat].bot:
            return self.stored.turn_start_time + game.settings.bot_delay.ToMicroseconds()
        return game.turn_deadline.ToMicroseconds() if game.HasField("turn_deadline") else 0

    def bots_only(self) -> bool:
        """Whether the game plays on with nobody there."""
        return not self.match.end_reason and all(
            player.bot or player.resigned for player in self.players
        )

    def _play(self, match: Match) -> None:
        self.match = match
        match.log = self._log

    def _begin(self) -> None:
        self.waiting = False
        contenders = list(range(self.match.seats))
        if self.stored.HasField("first_seat"):
            contenders = [self.stored.first_seat]
        while len(contenders) > 1 and self.ruleset.rolls_off and not self.dice.from_caller:
            rolls = {seat: self._throw(seat, roll_off=True) for seat in contenders}
            contenders = [seat for seat in contenders if rolls[seat] == max(rolls.values())]
        self.match.start(contenders[0])

    def _throw(self, seat: int, roll_off: bool) -> int:
        pips, draw = self.dice.roll(self.ruleset.die_faces)
        self._log.append(
            events.DieRolled(seat, pips, pips == self.ruleset.cat_face, roll_off, draw)
        )
        return pips

    def _position_for(self, taken: Sequence[int]) -> v1.Position:
        """The set-up for fewer players, or the creator's own position less the other seats."""
        ruleset, seats = self.ruleset, self.match.seats
        position = v1.Position()
        if len(taken) in ruleset.player_counts:
            ruleset.write(ruleset.set_up(seats), position)
            if position == self.game.position:
                ruleset.write(ruleset.set_up(len(taken)), position)
            else:
                position.CopyFrom(self.game.position)
                for seat in sorted(set(range(seats)) - set(taken), reverse=True):
                    ruleset.drop_seat(position, seat)
        if catalog.check_position(ruleset, position, len(taken)).errors:
            raise Refusal(
                "TOO_FEW_PLAYERS",
                f"this game cannot be played by {len(taken)} of its {seats} seats; fill another",
            )
        return position

    def _occupancy(self, player: v1.Player) -> Occupancy:
        secret = "" if player.bot or player.open else new_token_secret()
        return Occupancy(secret=secret, since=self.game.version + 1)

    def _record_seating(self, kind: str) -> None:
        self._write_position()
        self.stored.seated_at = self.game.version + 1
        self._record(**{kind: {"position": self.game.position, "players": self.game.players}})

    def _record(self, **fields: Any) -> None:
        self._flush()
        self._events.append(v1.Event(**fields).SerializeToString())

    def _flush(self) -> None:
        self._events += map(messages.encode_event, self._log)
        self._log.clear()

    def _write_position(self) -> None:
        match = self.match
        self.ruleset.write(match, self.game.position)
        for seat, player in enumerate(self.players):
            player.score, player.resigned = match.scores[seat], match.resigned[seat]

    def _write_turn(self) -> None:
        game, match = self.game, self.match
        game.ClearField("die")
        game.ClearField("options")
        if game.end_reason:  # Only an undo gets here.
            game.ClearField("end_reason")
            game.ClearField("winning_seats")
        if match.end_reason:
            game.phase = v1.PHASE_FINISHED
            game.ClearField("current_seat")
            game.end_reason = messages.end_reason(match.end_reason)
            game.winning_seats.extend(match.winners)
            game.dice_source.secret = self.stored.dice_secret
        elif self.waiting:
            game.phase = v1.PHASE_WAITING
        elif match.pips:
            game.phase, game.current_seat = v1.PHASE_RESOLVE, match.seat
            game.die.pips, game.die.cat = match.pips, match.pips == self.ruleset.cat_face
            for option in match.options:
                target = self.players[option.target_seat].name if option.target_seat >= 0 else ""
                game.options.append(offer(option, target))
        else:
            game.phase, game.current_seat = v1.PHASE_ROLL, match.seat

    def _write_times(self, time: int) -> None:
        game, settings = self.game, self.game.settings
        set_time(game.update_time, time)
        if game.version == 1:
            set_time(game.create_time, time)
        if self.match.end_reason:
            set_time(game.finish_time, time)
        if settings.HasField("ttl"):
            ttl = settings.ttl
            self.expire_time = time + ttl.seconds * SECOND + ttl.nanos // 1000
            set_time(game.expire_time, self.expire_time)
        if settings.HasField("turn_timeout"):
            game.ClearField("turn_deadline")
            if game.HasField("current_seat") and not game.players[game.current_seat].bot:
                deadline = self.stored.turn_start_time + settings.turn_timeout.ToMicroseconds()
                set_time(game.turn_deadline, deadline)

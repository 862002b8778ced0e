"""What each command checks of a game, in the order that the API promises, and what it does."""

from scurry import v1
from scurry_service.games.access import Access, Role, new_token_secret
from scurry_service.games.table import MAX_VERSIONS, Table
from scurry_service.refusal import Reason, Refusal, invalid
from scurry_service.rules.events import Option
from scurry_service.rules.problems import quoted

_NEXT_STEP = {
    v1.PHASE_WAITING: "the game is waiting for players; call JoinGame or StartGame",
    v1.PHASE_ROLL: "the game is waiting for a roll; call Roll",
    v1.PHASE_RESOLVE: "the die has been rolled; call ResolveSpace",
}


def refuse(game: v1.Game, reason: Reason, message: str) -> Refusal:
    """A refusal that tells the caller where the game stands."""
    metadata = {
        "version": str(game.version),
        "etag": game.etag,
        "phase": v1.Phase.Name(game.phase),
        "current_seat": str(game.current_seat) if game.HasField("current_seat") else "",
        "options": ",".join(option.id for option in game.options),
    }
    return Refusal(reason, message, metadata=metadata)


def check_etag(game: v1.Game, etag: str) -> None:
    if etag and etag != game.etag:
        raise refuse(
            game,
            "ETAG_MISMATCH",
            f"the game has changed and is now at version {game.version}; read it and decide again",
        )


def check_reached(game: v1.Game, version: int) -> None:
    if version > game.version:
        raise refuse(
            game,
            "VERSION_NOT_REACHED",
            f"there is no version {version} yet; the latest is {game.version}",
        )


def roll(table: Table, access: Access, request: v1.RollRequest) -> None:
    _check_move(table, access, request, v1.PHASE_ROLL)
    if request.HasField("pips") or table.dice.from_caller:
        faces = table.ruleset.die_faces
        _check_caller_dice(table, "pips")
        if request.pips not in faces:
            raise invalid([("pips", f"must be what the die shows, from 1 to {max(faces)}")])
        table.dice.reported_pips = [request.pips]
    table.roll()
    if request.auto_resolve:
        table.resolve_while_forced()


def resolve_space(table: Table, access: Access, request: v1.ResolveSpaceRequest) -> None:
    _check_move(table, access, request, v1.PHASE_RESOLVE)
    option = find_option(table, request.option_id)
    table.dice.reported_success = request.trap_caught or not request.HasField("trap_caught")
    if request.HasField("trap_caught"):
        _check_caller_dice(table, "trap_caught")
    table.resolve(option)
    if request.auto_resolve:
        table.resolve_while_forced()


def resign(table: Table, access: Access, request: v1.ResignRequest) -> None:
    _check_unfinished(table.game)
    seat = request.seat if request.HasField("seat") else access.seat
    if seat is None:
        raise invalid([("seat", "must be set, unless a seat token says it")])
    player = _player(table.game, seat)
    if player.open or player.resigned:
        raise refuse(table.game, "WRONG_PHASE", f"nobody is playing in seat {seat}; choose another")
    table.resign(seat)


def join_game(table: Table, access: Access, request: v1.JoinGameRequest) -> None:
    game = table.game
    if seat_of_user(game, request.user_id) is not None:
        return
    _check_unfinished(game)
    open_seats = [seat for seat, player in enumerate(game.players) if player.open]
    if not open_seats:
        raise refuse(game, "SEAT_TAKEN", "every seat is taken; watch this game or join another")
    seat = request.seat if request.HasField("seat") else open_seats[0]
    if not _player(game, seat).open:
        raise refuse(game, "SEAT_TAKEN", f"seat {seat} is taken; choose one of {open_seats}")
    table.seat_player(seat, v1.Player(name=request.name, user_id=request.user_id))


def start_game(table: Table, access: Access, request: v1.StartGameRequest) -> None:
    _check_phase(table.game, v1.PHASE_WAITING)
    try:
        table.start()
    except Refusal as refusal:
        raise refuse(table.game, refusal.reason, refusal.message) from None


def replace_player(table: Table, access: Access, request: v1.ReplacePlayerRequest) -> None:
    _check_unfinished(table.game)
    _player(table.game, request.seat)
    if request.player.bot and table.dice.from_caller:
        raise invalid([("player.bot", "cannot play with caller dice")])
    table.stored.invite_secret = new_token_secret()  # Or whoever was put out could join again.
    table.seat_player(request.seat, request.player)


def check_undo(table: Table, to_version: int) -> None:
    game, seated_at = table.game, table.stored.seated_at
    if not table.dice.from_caller:
        why = "only a game with caller dice can be undone, since the dice would come again"
    elif game.version >= MAX_VERSIONS:
        why = f"a game has at most {MAX_VERSIONS} versions; start a new one from a position"
    elif to_version == game.version:
        why = f"the game is already at version {to_version}; name an earlier one"
    elif to_version < seated_at:
        why = f"who sits where changed at version {seated_at}; go back no further than that"
    else:
        check_reached(game, to_version)
        return
    raise refuse(game, "CANNOT_UNDO", why)


def check_credential_covers(access: Access, request: object) -> None:
    """Refuse the fields that a token may not set."""
    match request:
        case v1.RollRequest() | v1.ResolveSpaceRequest() | v1.ResignRequest():
            if (
                access.role is Role.SEAT
                and request.HasField("seat")
                and request.seat != access.seat
            ):
                raise Refusal("NOT_ALLOWED", f"this token acts for seat {access.seat} only")
        case (
            v1.JoinGameRequest(user_id=user_id)
            | v1.ReplacePlayerRequest(player=v1.Player(user_id=user_id))
        ) if user_id:
            raise Refusal("NOT_ALLOWED", "only the game's owner may set a user_id; leave it out")


def seat_of_user(game: v1.Game, user_id: str) -> int | None:
    seats = (seat for seat, player in enumerate(game.players) if player.user_id == user_id)
    return next(seats, None) if user_id else None


def find_option(table: Table, option_id: str) -> Option:
    options = table.match.options
    for option in options:
        if option.id == option_id or (not option_id and len(options) == 1):
            return option
    choices = ", ".join(option.id for option in options)
    if option_id:
        message = f"{quoted(option_id)} is not an option; choose one of {choices}"
        raise refuse(table.game, "ILLEGAL_OPTION", message)
    raise refuse(
        table.game, "OPTION_REQUIRED", f"there is a choice; set option_id to one of {choices}"
    )


def _check_move(
    table: Table,
    access: Access,
    request: v1.RollRequest | v1.ResolveSpaceRequest,
    phase: v1.Phase.ValueType,
) -> None:
    game, turn = table.game, table.match.seat
    _check_phase(game, phase)
    seat = request.seat if request.HasField("seat") else access.seat
    if seat is not None and seat != turn:
        raise refuse(game, "NOT_YOUR_TURN", f"it is seat {turn}'s turn, not seat {seat}'s; wait")
    if table.players[turn].bot:
        raise refuse(game, "NOT_YOUR_TURN", f"seat {turn} is a bot, which moves by itself; wait")


def _check_phase(game: v1.Game, phase: v1.Phase.ValueType) -> None:
    if game.phase != phase:
        _check_unfinished(game)
        raise refuse(game, "WRONG_PHASE", _NEXT_STEP[game.phase])


def _check_unfinished(game: v1.Game) -> None:
    if game.phase == v1.PHASE_FINISHED:
        raise refuse(game, "GAME_FINISHED", "the game is over; create a new one")


def _check_caller_dice(table: Table, field: str) -> None:
    if not table.dice.from_caller:
        raise invalid([(field, "is only for a game with caller dice; leave it out")])


def _player(game: v1.Game, seat: int) -> v1.Player:
    if seat >= len(game.players):
        raise invalid([("seat", f"must be from 0 to {len(game.players) - 1}, not {seat}")])
    return game.players[seat]

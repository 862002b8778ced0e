"""Who a caller is to a game, what that lets them do, and what they may see."""

import secrets
from collections.abc import Iterable
from enum import Enum
from hmac import compare_digest
from typing import NamedTuple

from scurry import v1
from scurry_service.refusal import Refusal
from scurry_service.store.base import GameKey
from scurry_service.stored.v1 import StoredGame

TOKEN_PREFIX = "scurry~"


class Role(Enum):
    OWNER = "an API key"
    HOST = "a host token"
    SEAT = "a seat token"
    INVITE = "an invite token"
    SPECTATOR = "a spectator token"


# What tokens may call, on their own game. An owner may call anything.
_ANY_TOKEN = (Role.HOST, Role.SEAT, Role.INVITE, Role.SPECTATOR)
_TOKENS_ALLOWED = {
    "GetGame": _ANY_TOKEN,
    "ListEvents": _ANY_TOKEN,
    "WatchGame": _ANY_TOKEN,
    "Analyze": _ANY_TOKEN,
    "RunBatch": _ANY_TOKEN,  # Each call that these two carry is judged by itself.
    "Play": _ANY_TOKEN,
    "ExportGame": (Role.HOST, Role.SEAT, Role.SPECTATOR),
    "Roll": (Role.HOST, Role.SEAT),
    "ResolveSpace": (Role.HOST, Role.SEAT),
    "Resign": (Role.HOST, Role.SEAT),
    "JoinGame": (Role.HOST, Role.INVITE),
    "StartGame": (Role.HOST,),
    "ReplacePlayer": (Role.HOST,),
    "Undo": (Role.HOST,),
    "DeleteGame": (Role.HOST,),
}


class Caller(NamedTuple):
    """An owner, or someone with what claims to be a token for one of that owner's games."""

    owner: str
    game_id: str = ""
    secret: str = ""


class Access(NamedTuple):
    role: Role
    seat: int | None = None

    @property
    def manages(self) -> bool:
        return self.role in (Role.OWNER, Role.HOST)


OWNER = Access(Role.OWNER)


def bad_token() -> Refusal:
    return Refusal("BAD_CREDENTIALS", "this token is not, or no longer, valid; ask for a new one")


def takes_tokens(rpc: str) -> bool:
    return rpc in _TOKENS_ALLOWED


def admit(caller: Caller, stored: StoredGame, rpc: str) -> Access:
    if not caller.secret:
        return OWNER
    access = _recognize(caller.secret, stored)
    allowed = _TOKENS_ALLOWED.get(rpc, ())
    if access.role not in allowed:
        needed = " or ".join(role.value for role in (Role.OWNER, *allowed))
        raise Refusal("NOT_ALLOWED", f"{rpc} needs {needed}, and this is {access.role.value}")
    return access


def _recognize(secret: str, stored: StoredGame) -> Access:
    for seat, occupancy in enumerate(stored.seats):
        if compare_digest(secret, occupancy.secret):
            return Access(Role.SEAT, seat)
    for role, expected in (
        (Role.HOST, stored.host_secret),
        (Role.SPECTATOR, stored.spectator_secret),
        (Role.INVITE, stored.invite_secret),
    ):
        if compare_digest(secret, expected):
            return Access(role)
    raise bad_token()


def new_token_secret() -> str:
    return secrets.token_urlsafe(16)


def token(key: GameKey, secret: str) -> str:
    return f"{TOKEN_PREFIX}{key.owner}~{key.game_id}~{secret}" if secret else ""


def tokens(key: GameKey, stored: StoredGame) -> v1.Tokens:
    return v1.Tokens(
        seats=[token(key, occupancy.secret) for occupancy in stored.seats],
        spectator=token(key, stored.spectator_secret),
        invite=token(key, stored.invite_secret),
        host=token(key, stored.host_secret),
    )


def hide_user_ids(game: v1.Game | None, events: Iterable[v1.Event] = ()) -> None:
    """Clear, in place, what only the owner may see."""
    players = list(game.players) if game else []
    for event in events:
        match event.WhichOneof("kind"):
            case "game_created":
                players += event.game_created.players
            case "game_started":
                players += event.game_started.players
            case "player_seated":
                players.append(event.player_seated.player)
    for player in players:
        player.ClearField("user_id")

"""The kinds of game, their default boards, and the way from any board to its rules."""

import copyreg
from functools import lru_cache
from importlib.resources import files
from typing import Any

from google.protobuf import json_format

from scurry import v1
from scurry_service.rules.mouse_trap.ruleset import MouseTrapRuleset
from scurry_service.rules.problems import Problems
from scurry_service.rules.ruleset import Ruleset
from scurry_service.rules.viva_topo.ruleset import VivaTopoRuleset

AnyRuleset = Ruleset[Any]

_KINDS: dict[str | None, type[AnyRuleset]] = {
    kind.field: kind for kind in (MouseTrapRuleset, VivaTopoRuleset)
}

DEFAULTS: dict[v1.GameKind.ValueType, AnyRuleset] = {
    kind.kind: kind(
        json_format.Parse((files(__package__) / kind.field / "board.json").read_text(), v1.Board())
    )
    for kind in _KINDS.values()
}


def check_board(board: v1.Board) -> Problems:
    """Fill in a board's defaults, and report all that is wrong with it."""
    problems = Problems()
    if board.id:
        problems.identifier("id", board.id)
    kind = _KINDS.get(board.WhichOneof("game"))
    if kind is None:
        problems.add("game", f"must be set, as one of {', '.join(map(str, _KINDS))}")
    else:
        board.DiscardUnknownFields()
        kind.fill_defaults(board)
        kind.check_board(board, problems)
    return problems


def check_position(ruleset: AnyRuleset, position: v1.Position, seats: int) -> Problems:
    problems = Problems()
    if position.WhichOneof("game") == ruleset.field:
        ruleset.check_position(position, seats, problems)
    else:
        problems.add(ruleset.field, f"must be set, as this is a game of {ruleset.title}")
    return problems


@lru_cache(maxsize=256)
def ruleset_for(encoded_board: bytes) -> AnyRuleset:
    """The rules on a serialized board that has passed `check_board`."""
    board = v1.Board.FromString(encoded_board)
    return _KINDS[board.WhichOneof("game")](board)


# A ruleset goes to another process as its board, and is built there only once.
for _kind in _KINDS.values():
    copyreg.pickle(_kind, lambda ruleset: (ruleset_for, (ruleset.encoded,)))

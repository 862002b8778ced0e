"""Each way for a board or a position to be wrong is reported once, against its own field."""

import pytest

from scurry import v1
from scurry_service.rules.catalog import check_board, check_position
from tests.rules.tables import (
    MOUSE_TRAP,
    VIVA_TOPO,
    changed_board,
    mouse_trap_position,
    spaces,
    viva_topo_position,
)


def cases(table):
    return pytest.mark.parametrize(
        ("given", "field"), [pytest.param(*row, id=name) for name, row in table.items()]
    )


def fields(problems):
    return [error.field.partition(".")[2] for error in problems.errors]


def layout(signs, *more):
    return {"spaces": [*spaces(signs), *more]}


def houses(*entrances):
    return {"houses": [{"entrances": spaces} for spaces in entrances]}


def setups(*rows):
    return {"setups": [dict(zip(("players", "mice", "cat_step"), r, strict=True)) for r in rows]}


def with_mouse(**mouse):
    position = viva_topo_position([[], [2]])
    position.viva_topo.families[0].mice.add(**mouse)
    return position


TUNNEL = "SPACE_KIND_TUNNEL"
SMALL = {"track_length": 4, "houses": [], "cat_route": [1], **setups((2, 1, 0))}

MOUSE_TRAP_BOARDS = {
    "8 spaces": (layout("SZ......"), None),
    "200 spaces": (layout("SZ" + "." * 198), None),
    "7 spaces": (layout("SZ....."), "spaces"),
    "201 spaces": (layout("SZ" + "." * 199), "spaces"),
    "no Start": (layout(".Z......"), "spaces[0].kind"),
    "a second Start": (layout("SZ..S..."), "spaces[4].kind"),
    "no zone": (layout("S......."), "spaces"),
    "two zones": (layout("SZZ....."), "spaces"),
    "a space of no kind": (layout("SZ.....", {}), "spaces[7].kind"),
    "a space of an unknown kind": (layout("SZ.....", {"kind": 99}), "spaces[7].kind"),
    "a tunnel with one end": (layout("SZa....."), "spaces[2].tunnel_color"),
    "a tunnel with three ends": (layout("SZaaa..."), "spaces[2].tunnel_color"),
    "a tunnel with no colour": (
        layout("SZ....", *[{"kind": TUNNEL}] * 2),
        "spaces[6].tunnel_color",
    ),
    "a colour that is no name": (
        layout("SZ....", *[{"kind": TUNNEL, "tunnel_color": "a b"}] * 2),
        "spaces[6].tunnel_color",
    ),
    "a colour on another kind": (
        layout("SZ.....", {"kind": "SPACE_KIND_PLAIN", "tunnel_color": "a"}),
        "spaces[7].tunnel_color",
    ),
    "starting one short of a win": ({"starting_wedges": 5}, None),
    "starting with a win": ({"wedges_to_win": 2, "starting_wedges": 2}, "starting_wedges"),
    "starting in debt": ({"starting_wedges": -1}, "starting_wedges"),
    "a negative bonus": ({"bonus_wedges": -1}, "bonus_wedges"),
    "just enough wedges": ({"total_wedges": 6}, None),
    "too few wedges for four": ({"total_wedges": 5}, "total_wedges"),
    "1001 wedges": ({"total_wedges": 1001}, "total_wedges"),
    "1001 to win": ({"wedges_to_win": 1001}, "wedges_to_win"),
    "a trap that never works": ({"trap_success_percent": 0}, None),
    "a trap under 0%": ({"trap_success_percent": -1}, "trap_success_percent"),
    "a trap over 100%": ({"trap_success_percent": 101}, "trap_success_percent"),
}

VIVA_TOPO_BOARDS = {
    "the smallest": (SMALL, None),
    "a track of 200": ({"track_length": 200}, None),
    "a track of 3": (SMALL | {"track_length": 3}, "track_length"),
    "a track of 201": ({"track_length": 201}, "track_length"),
    "no room on a space": ({"space_capacity": 0}, "space_capacity"),
    "16 houses": (houses(*[[n] for n in range(1, 17)]), None),
    "17 houses": (houses(*[[n] for n in range(1, 18)]), "houses"),
    "no entrance": (houses([]), "houses[0].entrances"),
    "an entrance on Start": (houses([0]), "houses[0].entrances[0]"),
    "an entrance past the track": (houses([20, 21]), "houses[0].entrances[1]"),
    "a shared entrance": (houses([3], [3]), "houses[1].entrances[0]"),
    "negative slices": ({"houses": [{"entrances": [1], "slices": -1}]}, "houses[0].slices"),
    "1001 pieces": ({"paradise": {"pieces": 1001}}, "paradise.pieces"),
    "a route of 1000": ({"cat_route": [1, 2] * 500}, None),
    "a route of 1001": ({"cat_route": [1, 2] * 500 + [1]}, "cat_route"),
    "no route": (SMALL | {"cat_route": []}, "cat_route"),
    "a cat on Start": (SMALL | {"cat_route": [0]}, "cat_route[0]"),
    "a cat past the track": (SMALL | {"cat_route": [4, 5]}, "cat_route[1]"),
    "a cat that stands still": (SMALL | {"cat_route": [1, 2, 2]}, "cat_route[2]"),
    "no set-up": (setups(), "setups"),
    "the last set-up of all": (setups((4, 8, 24)), None),
    "a set-up for one": (setups((1, 4, 0)), "setups[0].players"),
    "a set-up for five": (setups((5, 4, 0)), "setups[0].players"),
    "two set-ups for two": (setups((2, 4, 0), (2, 5, 0)), "setups[1].players"),
    "no mice": (setups((2, 0, 0)), "setups[0].mice"),
    "nine mice": (setups((2, 9, 0)), "setups[0].mice"),
    "a cat off its route": (setups((2, 4, 25)), "setups[0].cat_step"),
}

MOUSE_TRAP_POSITIONS = {
    "two on Start": (mouse_trap_position([0, 0]), None),
    "two in the zone": (mouse_trap_position([2, 2]), None),
    "one wedge short, on the last space": (mouse_trap_position([27, 0], [5, 0]), None),
    "two on another space": (mouse_trap_position([8, 8]), "mice[1].space"),
    "a mouse too many": (mouse_trap_position([0, 0, 0]), "mice"),
    "before Start": (mouse_trap_position([-1, 0]), "mice[0].space"),
    "past the last space": (mouse_trap_position([28, 0]), "mice[0].space"),
    "a winner": (mouse_trap_position([0, 0], [1, 6]), "mice[1].wedges"),
    "a debt": (mouse_trap_position([0, 0], [-1, 1]), "mice[0].wedges"),
    "a negative bonus": (mouse_trap_position([0, 0], bonus=-1), "start_bonus"),
    "a negative stash": (mouse_trap_position([0, 0], bonus=23), "stash"),
    "a wedge missing": (mouse_trap_position([0, 0], total=23), "stash"),
}

VIVA_TOPO_POSITIONS = {
    "a crowd on Start": (viva_topo_position([[0] * 8, [0] * 8]), None),
    "a full space": (viva_topo_position([[20, 20], [20, 20]], cat_step=24), None),
    "a mouse in the last house": (with_mouse(place="PLACE_HOUSE", house=4), None),
    "a space over capacity": (viva_topo_position([[7, 7, 7], [7, 7]]), "families"),
    "a family missing": (viva_topo_position([[0]]), "families"),
    "no mice": (viva_topo_position([[], [0]]), "families[0].mice"),
    "nine mice": (viva_topo_position([[0] * 9, [0]]), "families[0].mice"),
    "nobody running": (viva_topo_position([["caught"], ["paradise"]]), "families"),
    "negative slices": (viva_topo_position([[0], [0]], [0, -1]), "families[1].slices"),
    "a cat off its route": (viva_topo_position([[0], [0]], cat_step=25), "cat_step"),
    "more in paradise": (viva_topo_position([[0], [0]], paradise_pieces=5), "paradise_pieces"),
    "more in a house": (
        viva_topo_position([[0], [0]], house_pieces=[4, 5, 4, 4]),
        "house_pieces[1]",
    ),
    "a house missing": (viva_topo_position([[0], [0]], house_pieces=[4, 4, 4]), "house_pieces"),
    "no place": (with_mouse(), "families[0].mice[0].place"),
    "past the track": (with_mouse(place="PLACE_TRACK", space=21), "families[0].mice[0].space"),
    "on the track at 0": (with_mouse(place="PLACE_TRACK"), "families[0].mice[0].space"),
    "on Start and a space": (with_mouse(place="PLACE_START", space=3), "families[0].mice[0].space"),
    "in no such house": (with_mouse(place="PLACE_HOUSE", house=5), "families[0].mice[0].house"),
}


@cases(MOUSE_TRAP_BOARDS)
def test_mouse_trap_board(given, field):
    assert fields(check_board(changed_board(MOUSE_TRAP, **given))) == ([field] if field else [])


@cases(VIVA_TOPO_BOARDS)
def test_viva_topo_board(given, field):
    assert fields(check_board(changed_board(VIVA_TOPO, **given))) == ([field] if field else [])


@cases(MOUSE_TRAP_POSITIONS)
def test_mouse_trap_position(given, field):
    assert fields(check_position(MOUSE_TRAP, given, 2)) == ([field] if field else [])


@cases(VIVA_TOPO_POSITIONS)
def test_viva_topo_position(given, field):
    assert fields(check_position(VIVA_TOPO, given, 2)) == ([field] if field else [])


@pytest.mark.parametrize("ruleset", [MOUSE_TRAP, VIVA_TOPO])
def test_a_default_board_is_valid_and_earns_no_warning(ruleset):
    problems = check_board(changed_board(ruleset))
    assert (problems.errors, problems.warnings) == ([], [])


@pytest.mark.parametrize(("signs", "warnings"), [("S..Z......", 0), ("S...Z.....", 1)])
def test_a_zone_in_the_last_six_spaces_earns_a_warning(signs, warnings):
    problems = check_board(changed_board(MOUSE_TRAP, **layout(signs)))
    assert (problems.errors, len(problems.warnings)) == ([], warnings)


def test_unset_numbers_take_the_rulebooks_values_and_a_zero_stays():
    board = v1.Board(mouse_trap={"spaces": MOUSE_TRAP.board.mouse_trap.spaces, "bonus_wedges": 0})
    check_board(board)
    assert board.mouse_trap == changed_board(MOUSE_TRAP, bonus_wedges=0).mouse_trap

    board = v1.Board(viva_topo=SMALL)
    check_board(board)
    assert board.viva_topo == changed_board(VIVA_TOPO, **SMALL).viva_topo


def test_a_board_needs_a_game_and_an_id_that_is_a_name():
    assert [error.field for error in check_board(v1.Board(id="a b")).errors] == ["id", "game"]


def test_a_position_must_be_of_the_boards_game():
    (error,) = check_position(VIVA_TOPO, mouse_trap_position([0, 0]), 2).errors
    assert error.field == "viva_topo"


def test_at_most_100_problems_are_reported():
    assert len(check_board(changed_board(VIVA_TOPO, cat_route=[0] * 500)).errors) == 100

"""The worked cases and random games, played over gRPC on each store."""

import random

import pytest
from google.protobuf.json_format import ParseDict

from scurry import v1
from scurry_service.games.verify import verify
from tests.rules.tables import changed_board
from tests.rules.test_cases import CASES
from tests.support.playing import CALLER_DICE, KINDS, all_events, create, move
from tests.support.random_boards import random_board
from tests.support.reducer import rebuild


@pytest.mark.parametrize(("default", "case"), CASES)
def test_worked_case(api, default, case):
    request = v1.CreateGameRequest(
        board_id=case["board_id"],
        players=[{}] * case["players"],
        first_seat=case["first_seat"],
        **CALLER_DICE,
    )
    if "board_changes" in case:
        request.board.CopyFrom(changed_board(default, **case["board_changes"]))
        request.board.id = "changed"
    if "position" in case:
        ParseDict(case["position"], request.position)
    game = api.CreateGame(request).game
    for step in case["steps"]:
        if "roll" in step:
            game = move(api, game, pips=step["roll"]).game
        else:
            choice = {"option_id": step["resolve"], "trap_caught": step.get("trap_caught")}
            game = api.ResolveSpace(game_id=game.id, **choice).game
        assert [option.id for option in game.options] == step["options"]

    verify(api.ExportGame(game_id=game.id).record)
    expect = case["expect"]
    if game.position.HasField("viva_topo"):
        game.position.viva_topo.ClearField("cat_space")
    assert game.position == ParseDict(expect["position"], v1.Position())
    assert game.winning_seats == expect.get("winning_seats", [])
    assert game.HasField("current_seat") == ("current_seat" in expect)
    assert game.current_seat == expect.get("current_seat", 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_what_was_answered_is_what_is_remembered(api, kind, seed):
    rng = random.Random(seed)
    board = {"board": random_board(kind, rng)} if seed else {"kind": kind}
    responses = [create(api, [{}] * 4, seed=str(seed), labels={"a": "b"}, **board)]
    while (game := responses[-1].game).phase != v1.PHASE_FINISHED and game.version < 150:
        if game.version % 40 == 0:
            playing = [seat for seat, player in enumerate(game.players) if not player.resigned]
            responses.append(api.Resign(game_id=game.id, seat=rng.choice(playing)))
        else:
            responses.append(move(api, game, rng.choice, auto_resolve=rng.random() < 0.3))
        assert rebuild(responses[-1].events, game.position) == responses[-1].game.position

    events = all_events(api, game.id)
    assert events == [event for response in responses for event in response.events]
    assert all(event.text for event in events)
    for response in rng.sample(responses, min(8, len(responses))):
        assert api.GetGame(game_id=game.id, version=response.game.version).game == response.game
    verify(api.ExportGame(game_id=game.id).record)

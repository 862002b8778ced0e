"""Analyze, Simulate and the expert, as a caller of a real server meets them."""

import psutil
import pytest

from scurry import v1
from scurry_service.analysis.simulation import MAX_GAMES, simulate
from scurry_service.bots.solver import solve
from tests.rules.tables import VIVA_TOPO, Table, last_chance, mouse_trap_rules
from tests.support.playing import ADA, CALLER_DICE, KINDS, OPEN, RANDOM, create
from tests.support.servers import Server, refusal
from tests.support.waiting import wait_until

EXPERT = {"bot": v1.BOT_EXPERT}
SMALL = mouse_trap_rules("S+Z!a$+-a.", wedges_to_win=3, trap_success_percent=70)
ENDLESS = {"kind": VIVA_TOPO.kind, "bots": [v1.BOT_RANDOM] * 2, "game_count": MAX_GAMES}


@pytest.fixture(scope="module")
def api():
    with Server() as server:
        yield server.api


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_analyze_ranks_the_options_of_any_version(api):
    game = create(api, position=last_chance().position, **CALLER_DICE).game
    rolled = api.Roll(game_id=game.id, pips=2).game
    api.Resign(game_id=game.id, seat=0)

    def sampled_well():
        answer = api.Analyze(game_id=game.id, version=rolled.version)
        return max(option.standard_error for option in answer.options) < 0.05 and answer

    answer = wait_until(sampled_well, timeout=120)
    assert [option.option_id for option in answer.options] == ["house:8:2", "move:8:10"]
    assert (answer.win_probabilities, answer.exact) == ([1, 0], False)
    assert not api.Analyze(game_id=game.id, version=1).options
    assert api.Analyze(game_id=game.id).win_probabilities == [0, 1]


def test_analyze_solves_a_callers_own_board(api):
    game = create(api, board=SMALL.board, first_seat=1).game
    answer = wait_until(lambda: (a := api.Analyze(game_id=game.id)).exact and a, timeout=120)
    assert answer.win_probabilities[1] == solve(SMALL).value(Table(SMALL).match)


def test_players_get_hints_only_where_the_game_allows_them(api):
    for allow_hints in (True, False):
        created = create(api, settings={"allow_hints": allow_hints})
        analyze = api.using(created.tokens.seats[0]).Analyze
        if allow_hints:
            assert sum(analyze(game_id=created.game.id).win_probabilities) == pytest.approx(1)
        else:
            assert refusal(analyze, game_id=created.game.id).reason == "NOT_ALLOWED"


def test_a_game_that_has_not_started_has_no_odds(api):
    game = create(api, [ADA, OPEN]).game
    assert refusal(api.Analyze, game_id=game.id).reason == "WRONG_PHASE"


@pytest.mark.parametrize("kind", KINDS)
def test_experts_play_a_game_to_its_end(api, kind):
    game = create(api, [EXPERT, RANDOM, RANDOM], kind=kind, settings={"bot_delay": {}}).game
    *_, last = api.WatchGame(game_id=game.id, timeout=150)
    assert last.game.end_reason == v1.END_REASON_RULES


def test_simulate_gives_the_totals_of_its_seed(api):
    bots = [v1.BOT_EXPERT, v1.BOT_RANDOM]
    *_, totals = api.Simulate(
        board=SMALL.board, bots=bots, game_count=300, seed="brie", timeout=150
    )
    assert totals == simulate(SMALL, bots, 300, "brie")


def test_a_simulation_stops_when_its_caller_goes_away(serve):
    server = serve()
    stream = server.api.Simulate(**ENDLESS)
    assert 0 < next(stream).games_played < next(stream).games_played
    (worker,) = psutil.Process(server.process.pid).children()
    stream.cancel()
    wait_until(lambda: not is_running(worker) or _at_rest(worker))


def _at_rest(process):
    """Between two slices it would be asleep too, but not for long."""
    try:
        return process.cpu_percent(0.5) == 0 and process.status() == psutil.STATUS_SLEEPING
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("end", [Server.kill, Server.stop])
def test_no_worker_outlives_its_server(serve, end):
    server = serve()
    stream = server.api.Simulate(**ENDLESS)
    next(stream)
    (worker,) = psutil.Process(server.process.pid).children()
    end(server)
    wait_until(lambda: not is_running(worker))

import secrets

import pytest

from scurry import v1
from tests.support.playing import ADA, CALLER_DICE, MOUSE_TRAP, OPEN, create, move, play_out
from tests.support.servers import refusal

BULKY = {"labels": {str(n): "🧀" * 255 for n in range(16)}}


@pytest.fixture(params=["memory", "redis"])
def fresh_api(request, serve, on_redis):
    return serve(**(on_redis if request.param == "redis" else {})).api


def pages(call, **fields):
    found = [call(**fields)]
    while found[-1].next_page_token:
        found.append(call(page_token=found[-1].next_page_token, **fields))
    return found


def test_games_and_results_come_in_pages_that_miss_and_repeat_nothing(fresh_api):
    api = fresh_api
    cursor = api.ListResults().cursor
    made = [create(api, **BULKY).game.id for _ in range(150)]

    first = api.ListGames(page_size=7)
    newcomer = create(api).game.id
    second = api.ListGames(page_size=7, page_token=first.next_page_token)
    assert [game.id for game in [*first.games, *second.games]] == made[:-15:-1]
    changed = {"page_token": first.next_page_token, "kind": MOUSE_TRAP}
    assert refusal(api.ListGames, **changed).fields == ["page_token"]

    bulky = pages(api.ListGames, page_size=1000)
    assert [game.id for page in bulky for game in page.games] == [newcomer, *reversed(made)]
    assert max(page.ByteSize() for page in bulky) < 1.1 * 2**20

    finished = [api.Resign(game_id=game_id, seat=0).game for game_id in made]
    api.DeleteGame(game_id=made[0])
    results = []
    while (page := api.ListResults(cursor=cursor, page_size=1000)).games:
        assert page.ByteSize() < 1.1 * 2**20
        results += page.games
        cursor = page.cursor
    assert results == finished


def test_filters_combine(api):
    labels, user = {"club": secrets.token_hex()}, secrets.token_hex()
    plain = create(api, labels=labels).game
    trap = create(api, [ADA, {"user_id": user}], kind=MOUSE_TRAP, labels=labels).game
    waiting = create(api, [ADA, OPEN], labels=labels | {"table": "1"}).game

    def found(**filters):
        return [game for page in pages(api.ListGames, **filters) for game in page.games]

    assert found(labels=labels) == [waiting, trap, plain]
    assert found(labels=labels, kind=MOUSE_TRAP) == found(user_id=user) == [trap]
    assert found(labels=labels, phases=[v1.PHASE_WAITING, v1.PHASE_FINISHED]) == [waiting]
    assert found(labels=labels | {"table": "2"}) == []


def test_events_are_paged_by_whole_versions(api):
    game = create(api).game
    moves = play_out(api, game)
    found = pages(api.ListEvents, game_id=game.id, after_version=1, page_size=1)
    assert [page.events for page in found] == [response.events for response in moves]
    latest = moves[-1].game.version
    assert not api.ListEvents(game_id=game.id, after_version=latest).events
    too_far = refusal(api.ListEvents, game_id=game.id, after_version=latest + 1)
    assert too_far.reason == "VERSION_NOT_REACHED"


def test_old_events_keep_the_names_of_their_day(api):
    game = create(api, **CALLER_DICE).game
    move(api, game, pips=2)
    api.ReplacePlayer(game_id=game.id, seat=0, player={"name": "Cy"})
    events = api.ListEvents(game_id=game.id, after_version=1).events
    assert [event.text for event in events] == ["Ada rolls a 2.", "Cy takes a seat."]

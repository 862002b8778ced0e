"""Games as each format stored and exported them. Add a folder for a new format; never edit one.

In stored.json, "redis" has each key with the command that makes it, its arguments in base64.
"""

import json
from base64 import b64decode
from pathlib import Path

import pytest
import redis
from google.protobuf import json_format

from scurry import v1
from scurry_service.games.storage import FORMAT_VERSION
from scurry_service.games.verify import verify
from tests.support.playing import all_events, play_out

FORMATS = [Path(__file__).parent / f"format-{n}" for n in range(1, FORMAT_VERSION + 1)]
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


@each_format
def test_stored_games_open_whole_and_play_on(serve, on_redis, folder):
    saved = json.loads((folder / "stored.json").read_text())
    with redis.Redis.from_url(on_redis["redis_url"]) as client:
        for key, (command, *arguments) in saved["redis"].items():
            own_key = on_redis["redis_prefix"] + key.removeprefix("scurry")
            client.execute_command(command, own_key, *map(b64decode, arguments))
    api = serve(**on_redis).api

    games = {
        name: v1.GetGameResponse.FromString(b64decode(g)) for name, g in saved["games"].items()
    }
    for name, expected in games.items():
        assert api.GetGame(game_id=name) == expected
        assert [event.text for event in all_events(api, name)] == saved["texts"][name]
    assert [game.id for game in api.ListGames().games] == ["finished", "in-play"]
    assert list(api.ListResults().games) == [games["finished"].game]
    assert api.Roll(**saved["last_roll"]).replayed
    assert api.GetGame(game_id="in-play", version=1).game.phase == v1.PHASE_WAITING

    play_out(api.using(games["in-play"].tokens.host), games["in-play"].game)
    verify(api.ExportGame(game_id="in-play").record)


@each_format
def test_an_exported_game_still_verifies(folder):
    record = json_format.Parse((folder / "exported.json").read_text(), v1.GameRecord())
    assert record.game.winning_seats
    verify(record)

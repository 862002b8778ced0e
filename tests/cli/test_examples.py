import re
import runpy
import sqlite3
import subprocess
import sys

import scurry
from scurry import v1
from tests.support.programs import ROOT
from tests.support.servers import environment


def run_example(name, *arguments, target, keys=""):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    env = environment(target=target)
    return subprocess.check_output(command, input=keys, env=env, text=True, timeout=60)


def test_the_chat_bot_answers_at_the_keyboard(memory_server):
    keys = "hello there\nnew chess\nnew viva-topo\nroll\n"
    said = run_example("chat_bot.py", target=memory_server.target, keys=keys)
    assert re.search(r"(?s)Say .*Sorry: .*A new game for Ada and Robot.*Ada rolls", said)


def test_the_chat_bot_plays_a_game_in_which_every_message_comes_twice(client):
    reply = runpy.run_path(ROOT / "examples/chat_bot.py")["reply"]
    text = "new viva-topo"
    for number in range(2000):
        answer = reply(client, "Twice", f"twice-{number}", text)
        assert reply(client, "Twice", f"twice-{number}", text) == answer
        assert "Sorry" not in answer
        if re.search("wins!|share the win", answer):
            break
        text = option[1] if (option := re.search(r"^  (\S+): ", answer, re.M)) else "roll"
    assert [game.phase for game in client.list_games(user_id="Twice")] == [v1.PHASE_FINISHED]


def test_ratings_count_each_result_once_across_restarts(serve, tmp_path):
    target, database = serve().target, tmp_path / "ratings.db"

    def ratings():
        return run_example("ratings.py", database, "--once", target=target).split()

    with scurry.Client(target, token="") as client:
        players = [v1.Player(user_id="ada"), v1.Player(user_id="bob")]
        client.create_game("viva-topo", players).resign(1)
        client.create_game("viva-topo", players, dice="caller").resign(1)
        assert ratings() == ["1516", "ada", "1484", "bob"]
        client.create_game("mouse-trap", players).resign(0)
    with sqlite3.connect(database) as db:
        db.execute("UPDATE place SET cursor = ''")  # So that the first results come again.
    assert ratings() == ["1501", "bob", "1499", "ada"]

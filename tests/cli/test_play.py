import re

import pexpect
import pytest
from rich.text import Text

import scurry
from scurry import v1
from scurry_service.cli import saves
from scurry_service.cli.connection import Failure
from tests.support.programs import ROOT

PROMPT = r"q quit\):"
SPRINT = str(ROOT / "examples/boards/sprint.json")
PANTRY = str(ROOT / "examples/boards/pantry.yaml")


def picture(child):
    """The screen since it was last cleared, without its colours."""
    return Text.from_ansi(child.before.rpartition("\x1b[2J")[2].replace("\r", "")).plain


def next_picture(child, keys=None):
    if keys is not None:
        child.sendline(keys)
    child.expect(PROMPT)
    return picture(child)


def ending(child):
    child.expect(pexpect.EOF)
    child.close()
    assert "Traceback" not in child.before
    return child.exitstatus


def game_of(client, result):
    return client.get_game(re.search(r"(?:--resume|This was game) (\w+)", result.stdout)[1])


def test_a_private_game_survives_ctrl_c_and_is_played_to_its_end(terminal, tmp_path):
    flags = ("--players", "Ada", "--bots", "expert", "--bot-delay", "0", "--seed", "2")
    child = terminal("play", "--board", SPRINT, *flags)
    shown = next_picture(child)
    while "choose" not in shown or "Expert bot rolls" not in shown:
        shown = next_picture(child, "1" if "choose" in shown else "")
    child.sendintr()
    assert ending(child) == 130

    child = terminal(*re.search(r"To go on: scurry (.*)", child.before)[1].split())
    assert next_picture(child).splitlines()[:16] == shown.splitlines()[:16]
    assert picture(child).splitlines()[-2:] == shown.splitlines()[-2:]
    child.sendline("1")
    while child.expect([PROMPT, r"wins!|share the win!"]) == 0:
        child.sendline("1" if "choose" in picture(child).splitlines()[-1] else "")
    assert ending(child) == 0
    assert list((tmp_path / "scurry").iterdir()) == []


def test_four_players_fit_the_screen_and_a_closed_input_says_how_to_resume(terminal, memory_server):
    names = "Ada,Bob,Cy,Dee"
    child = terminal("play", "viva-topo", "--players", names, target=memory_server.target)
    shown = next_picture(child)
    assert "\x1b[1;38;5;16;106mA4" in child.before
    for _ in range(12):
        assert len(shown.splitlines()) <= 24
        assert max(map(len, shown.splitlines())) <= 80
        shown = next_picture(child, "1" if "choose" in shown else "")
    child.sendeof()
    assert ending(child) == 0
    assert re.search(rf"scurry play --resume \w+ --target={memory_server.target}", child.before)


def test_a_pipe_gets_the_whole_game_with_no_colour(run, client):
    flags = ("--board", PANTRY, "--players", "Ada", "--bot-delay", 0, "--seed", 1)
    result = run("play", *flags, keys="\n1\n" * 300)
    game = game_of(client, result)
    assert game.finished
    assert game.players[1].bot == v1.BOT_GREEDY
    assert "\x1b" not in result.stdout
    rolls = [event.text for event in game.events() if event.HasField("die_rolled")]
    assert result.stdout.count(" rolls a ") == len(rolls)


def test_each_undo_goes_one_step_further_back(run, client):
    result = run("play", "mouse-trap", "--real-dice", keys="1\n6\nu\nu\nu\n")
    game = game_of(client, result)
    assert game.state.position == game.at(1).state.position != game.at(3).state.position
    assert '"u" is not one of the choices.' in result.stdout


def test_the_real_trap_may_miss(run, client):
    result = run("play", "mouse-trap", "--real-dice", keys="3\n1\nwhat\nn\n")
    assert "The trap misses Player 2." in result.stdout
    assert [player.score for player in game_of(client, result).players] == [1, 1]


def test_the_move_that_ended_a_real_game_can_be_undone(run, client):
    result = run("play", "viva-topo", "--real-dice", keys="resign\nu\n")
    assert "Player 2 wins!" in result.stdout
    assert not game_of(client, result).finished


def test_a_slip_of_the_finger_changes_nothing(run, client):
    keys = b"6\n0\n\n-1\n\xc2\xb2\n\xff\x1b[31m\n" + b"9" * 5000 + b"\nq\n"
    result = run("play", "viva-topo", "--real-dice", keys=keys)
    assert "That must be what the die shows, from 1 to 5." in result.stdout
    assert "\x1b" not in result.stdout
    assert (result.exit_code, game_of(client, result).version) == (0, 1)


def test_a_hint_gives_the_odds_and_the_best_option(run):
    result = run("play", "mouse-trap", "--real-dice", "--players", "Ada,Bob,Cy", keys="3\nh\n")
    assert re.search(
        r"Odds, to within \d+%: Ada \d+%, Bob \d+%, Cy \d+%\. Best: \[[123]\]", result.stdout
    )
    assert re.search(r"\[3\] Pass \(\d+%\)", result.stdout)


def test_a_game_without_hints_gives_none(run):
    result = run("play", "viva-topo", "--no-hints", keys="h\n")
    assert "hint" not in result.stdout
    assert "Odds" not in result.stdout


def test_a_seat_token_plays_its_own_seat_and_waits_for_the_timer(run, client):
    game = client.create_game("viva-topo", ["Ada", "Bob"], turn_timeout=1)
    result = run("play", "--resume", game.id, keys="resign\n", SCURRY_TOKEN=game.tokens.seats[1])
    assert "Ada runs out of time." in result.stdout
    assert "Ada, Enter" not in result.stdout
    assert "Bob resigns." in result.stdout


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ([], 2, "Name a game"),
        (["chess"], 1, "Choose one of mouse-trap, viva-topo"),
        (["viva-topo", "--bots", "clever"], 1, "is not a bot"),
        (["viva-topo", "--players", "A,B,C,D,E"], 1, "players"),
        (["viva-topo", "--players", "Zo\udceb"], 2, "use UTF-8"),
        (["viva-topo", "--real-dice", "--bots", "greedy"], 2, "no --bots"),
        (["--board", "missing.yaml"], 1, "missing.yaml"),
        (["viva-topo", "--resume", "x"], 2, "leave out the rest"),
        (["--resume", "nothing"], 3, "nothing"),
    ],
)
def test_a_wrong_start_is_named(run, arguments, code, words):
    result = run("play", *arguments)
    assert result.exit_code == code
    assert words in result.stderr


class TestSaves:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))

    def restored(self, client, game, seed):
        saves.save(game, seed)
        game.delete()
        return saves.restore(client, game.id)[0]

    @pytest.mark.parametrize("kind", ["mouse-trap", "viva-topo"])
    def test_a_resumed_game_has_the_same_dice_to_come(self, client, kind):
        def play(game, moves):
            for _ in range(moves):
                game.resolve(game.options[-1]) if game.options else game.roll(auto_resolve=True)
            return game.state.position

        kept, left = (client.create_game(kind, ["Ada", "Bob", "Cy"], seed="s") for _ in range(2))
        for game in (kept, left):
            play(game, 7)
            game.resign(1)
        assert play(self.restored(client, left, "s"), 9) == play(kept, 9)

    def test_a_resumed_real_game_keeps_its_undos_and_its_missed_traps(self, client):
        game = client.create_game("mouse-trap", ["Ada", "Bob"], dice="caller", first_seat=1)
        game.roll(1, auto_resolve=True)
        game.roll(6, auto_resolve=True)
        game.undo(2)
        game.roll(3)
        game.resolve(game.options[0], trap_caught=False)
        told = [(event.version, event.text) for event in game.events()]
        assert [(e.version, e.text) for e in self.restored(client, game, None).events()] == told

    def test_bots_are_back_in_their_seats_after_any_number_of_resumes(self, client):
        game = client.create_game("viva-topo", ["Ada", scurry.bot("random", "Rex")], seed="s")
        for _ in range(2):
            game = self.restored(client, game, "s")
        assert (game.players[1].name, game.players[1].bot) == ("Rex", v1.BOT_RANDOM)

    @pytest.mark.parametrize("damage", [lambda text: text[:100], lambda text: "[]", None])
    def test_a_damaged_save_is_named_and_left_alone(self, client, damage):
        game = client.create_game("viva-topo", ["Ada", "Bob"], seed="1")
        game.roll()
        saves.save(game, "1" if damage else "another")
        game.delete()
        path = saves.path_of(game.id)
        path.write_text((damage or str)(path.read_text()))
        with pytest.raises(Failure, match=f"{game.id}.json cannot be resumed"):
            saves.restore(client, game.id)
        assert path.exists()

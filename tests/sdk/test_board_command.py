"""`scurry board`, run on files as people would run it."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import scurry
from scurry_service.cli.main import cli

ROOT = Path(__file__).parents[2]
SAMPLES = sorted((ROOT / "examples/boards").iterdir())
DOCUMENTED = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/boards.md").read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def board(*arguments):
    return CliRunner().invoke(cli, ["board", *map(str, arguments)], catch_exceptions=False)


def check(text, *flags):
    Path("mine.yaml").write_text(text)
    return board("check", "mine.yaml", *flags)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_the_sample_boards_are_valid(sample):
    assert board("check", sample, "--games", 0, "--strict").exit_code == 0


@pytest.mark.parametrize("game", [0, 1], ids=["mouse-trap", "viva-topo"])
def test_the_boards_in_the_docs_are_valid(game):
    assert check(DOCUMENTED[game], "--games", 0, "--strict").exit_code == 0


@pytest.mark.parametrize("syntax", ["yaml", "json", "toml"])
@pytest.mark.parametrize("name", ["mouse-trap", "viva-topo"])
def test_an_exported_board_is_the_servers_under_a_new_name(target, name, syntax):
    Path(f"mine.{syntax}").write_text(board("export", name, "--format", syntax).stdout)
    with scurry.Client(target) as client:
        expected = client.get_board(name)
    expected.id = "mine"
    assert scurry.load_board(f"mine.{syntax}") == expected


def test_a_broken_rule_is_shown_at_its_line():
    result = check(DOCUMENTED[1].replace("[8, 9]", "[8, 99]").replace("mice: 5", "mice: 50"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert sorted(line.split(": must")[0] for line in result.stderr.splitlines()) == [
        "mine.yaml:10: setups[0].mice",
        "mine.yaml:5: houses[1].entrances[1]",
    ]


def test_a_misspelt_word_is_shown_at_its_line():
    result = check(DOCUMENTED[0].replace("green", "grean"))
    assert result.exit_code == 1
    assert result.stderr.startswith('mine.yaml:7: spaces[4]: "grean" is not a kind of space. Did')


def test_an_unknown_board_gets_the_valid_choices():
    assert "mouse-trap, viva-topo, or give a board file" in board("check", "mousetrp").stderr


def test_a_fair_board_gets_no_warning():
    result = board("check", "mouse-trap", "--games", 300, "--strict")
    assert (result.exit_code, "Warning" in result.stdout) == (0, False)


def test_a_board_that_the_first_player_always_wins_is_called_unfair():
    first_cheese_wins = "game: mouse-trap\nwedges-to-win: 2\nspaces: [start, %s danger zone]"
    result = check(first_cheese_wins % ("yellow, " * 7), "--games", 50)
    assert result.exit_code == 0
    assert "Warning: with 2 players, seat 0 takes 100% of the wins" in result.stdout


def test_a_board_that_nobody_can_win_is_said_to_hit_the_turn_limit():
    no_cheese = "game: mouse-trap\nspaces: [start, danger zone, %s]" % ("purple, " * 7)
    result = check(no_cheese, "--games", 5, "--strict")
    assert result.exit_code == 1
    assert "with 4 players, 5 of 5 games hit the limit of 2,000 turns" in result.stdout


def test_a_board_file_is_drawn_with_its_own_spaces():
    Path("mine.yaml").write_text(DOCUMENTED[0])
    drawn = board("show", "mine.yaml").stdout
    assert sorted(re.findall(r"to (\d+) *│", drawn)) == ["3", "8"]  # The ends of its tunnel.

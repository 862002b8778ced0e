import csv
import json
import sys

import pexpect
import psutil
import pytest
from click.testing import CliRunner

import scurry
from scurry import v1
from scurry_service.analysis.simulation import simulate
from scurry_service.cli.main import cli
from tests.rules.tables import VIVA_TOPO, mouse_trap_rules
from tests.support.waiting import wait_until

GAMES = "viva-topo --bots Greedy,random --games 200 --seed brie --workers 1"
EXPECTED = simulate(VIVA_TOPO, [v1.BOT_GREEDY, v1.BOT_RANDOM], 200, "brie")


def run(arguments):
    return CliRunner().invoke(cli, f"simulate {arguments}", catch_exceptions=False)


def test_json_has_the_totals_that_the_service_would_give():
    report = json.loads(run(f"{GAMES} --format json").stdout)
    assert report["win_shares"] == EXPECTED.win_shares
    assert report["standard_errors"] == EXPECTED.standard_errors
    lengths = sorted(n for n, games in EXPECTED.games_by_turns.items() for _ in range(games))
    assert report["turns"] == {
        "mean": sum(lengths) / 200,
        "min": lengths[0],
        "median": lengths[99],
        "p90": lengths[179],
        "p99": lengths[197],
        "max": lengths[199],
    }


def test_csv_has_a_row_for_each_seat_and_each_length():
    first, second, *lengths = csv.DictReader(run(f"{GAMES} --format csv").stdout.splitlines())
    assert (first["bot"], float(second["value"])) == ("greedy", EXPECTED.win_shares[1])
    assert {int(row["turns"]): int(row["value"]) for row in lengths} == EXPECTED.games_by_turns


def test_a_board_file_gets_a_table_and_a_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    barren = mouse_trap_rules("SZ......", bonus_wedges=0).board
    (tmp_path / "barren.yaml").write_text(scurry.format_board(barren, "yaml"))
    table = run("--board barren.yaml --games 3 --seed [bold] --plot barren.svg").stdout
    assert 'seed "[bold]"' in table
    assert table.count("50.00%") == 2
    assert "3 games reached the limit" in table
    assert "Mouse Trap, 3 games" in (tmp_path / "barren.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "Name a game"),
        ("viva-tpo", "viva-topo"),
        ("--board missing.yaml", "missing.yaml"),
        ("viva-topo --board mouse-trap", "a board for Mouse Trap"),
        ("viva-topo --bots greedy,clever", '"clever" is not one of random, greedy, expert'),
        ("viva-topo --bots greedy", "takes 2 or 3 or 4, not 1"),
        ("viva-topo --first-seat 2", "the seats are 0 to 1"),
        ("viva-topo --games 10000001", "10000000"),
        ("viva-topo --plot odds.doc", ".png"),
        ("viva-topo --plot missing/odds.png", 'no folder "missing"'),
    ],
)
def test_a_mistake_is_named_before_any_game_is_played(arguments, complaint):
    result = run(arguments)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert complaint in result.stderr


def test_a_terminal_shows_progress_and_ctrl_c_stops_every_worker(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    arguments = "-m scurry_service simulate mouse-trap --games 10000000 --workers 2"
    with pexpect.spawn(
        sys.executable, arguments.split(), timeout=120, encoding="utf-8"
    ) as terminal:
        terminal.expect(r"[1-9]\d*/10000000")
        workers = psutil.Process(terminal.pid).children()
        terminal.sendintr()
        assert "Traceback" not in terminal.read()
    assert len(workers) == 2
    wait_until(lambda: not any(worker.is_running() for worker in workers))

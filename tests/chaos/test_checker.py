"""The checker must fail where the store does. sabotage/ breaks one game in each way."""

import asyncio
import re
from pathlib import Path

import pytest

from scurry import v1
from tests.chaos.crowd import Crowd
from tests.chaos.run import Report, audit
from tests.support.servers import Server

FINDINGS = {
    "lost-write": "lost write: .* was acknowledged as version 5",
    "doubled-move": "extra move: version .* doubles a command",
    "missed-event": "wrong watch: watcher 0 strays at event",
    "lost-result": "wrong result",
    "loaded-dice": "bad record: event .* but the rules and the dice give",
    "forgotten-bot": "unfinished",
}


@pytest.fixture(scope="module")
def problems(redis_url, run_prefix):
    async def play(target):
        async with Crowd(target, seed=1, timeout=60) as crowd:
            crowd.closing = True
            stuck = asyncio.create_task(crowd.play("forgotten-bot", "bots"))
            others = ["sound", *FINDINGS.keys() - {"forgotten-bot"}]
            await asyncio.gather(
                *(crowd.play(id_, "batch", v1.GAME_KIND_VIVA_TOPO) for id_ in others)
            )
            stuck.cancel()
            report = Report()
            await audit(crowd, report)
            assert report.totals["games"] == len(others) + 1
            return report.problems

    sabotage = {"PYTHONPATH": str(Path(__file__).with_name("sabotage"))}
    with Server(env=sabotage, redis_url=redis_url, redis_prefix=f"{run_prefix}-broken") as server:
        return asyncio.run(play(server.target))


@pytest.mark.parametrize(("game_id", "finding"), FINDINGS.items(), ids=FINDINGS)
def test_the_checker_finds_what_was_broken(problems, game_id, finding):
    assert any(re.match(f"{game_id} {finding}", problem) for problem in problems), problems


def test_the_checker_passes_the_game_that_was_left_alone(problems):
    assert [problem for problem in problems if problem.split()[0] not in FINDINGS] == []

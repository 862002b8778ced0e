import json
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

from scurry import v1
from tests.rules.tables import MOUSE_TRAP, VIVA_TOPO, Table, changed_board, rules_on

CASES = [
    pytest.param(ruleset, case, id=f"{ruleset.board.id}: {case['name']}")
    for ruleset in (MOUSE_TRAP, VIVA_TOPO)
    for case in json.loads(
        (Path(__file__).parents[1] / "cases" / f"{ruleset.board.id}.json").read_text()
    )
]


@pytest.mark.parametrize(("default", "case"), CASES)
def test_worked_case(default, case):
    ruleset = rules_on(changed_board(default, **case.get("board_changes", {})))
    start = ParseDict(case["position"], v1.Position()) if "position" in case else None
    table = Table(ruleset, start, case["players"], case["first_seat"])
    for step in case["steps"]:
        if "roll" in step:
            table.roll(step["roll"])
        else:
            table.resolve(step["resolve"], step.get("trap_caught", True))
        assert table.option_ids == step["options"]

    expect, position = case["expect"], table.position
    if position.HasField("viva_topo"):
        position.viva_topo.ClearField("cat_space")
    assert position == ParseDict(expect["position"], v1.Position())
    assert table.match.winners == expect.get("winning_seats", [])
    if not table.match.winners:
        assert table.match.seat == expect["current_seat"]

"""Steps a second of random play on one core, on both builds, beside OpenSpiel's Pig.

A step is a roll or a choice. Run this on the compiled build; the plain one is the source tree.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from statistics import median

import pyspiel

from scurry_service import rules
from scurry_service.bots.playout import play_out, random_player
from scurry_service.rules.catalog import DEFAULTS

ROUNDS = 7
SECONDS = 0.5
TARGETS = {"compiled": 3, "plain Python": 1 / 3}
ROOT = Path(__file__).parent.parent


def steps_per_second(play_one_game) -> float:
    steps, start = 0, time.process_time()
    while (spent := time.process_time() - start) < SECONDS:
        steps += sum(play_one_game() for _ in range(200))
    return steps / spent


def time_pig() -> float:
    game, luck = pyspiel.load_game("pig"), Random(0).random

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        # The quickest loop there is: Pig's die is fair, so it is picked like any other action.
        while actions := state.legal_actions():
            state.apply_action(actions[int(luck() * len(actions))])
            steps += 1
        return steps

    return steps_per_second(play)


def time_scurry(ruleset) -> float:
    players, luck = [random_player] * 2, Random(0).random

    def play() -> int:
        match = ruleset.set_up(2)
        match.start(0)
        return play_out(match, ruleset.die_faces, players, luck)

    return steps_per_second(play)


def time_build(build: str) -> list[float]:
    source = "" if build == "compiled" else f"{ROOT / 'sdk'}{os.pathsep}{ROOT / 'service'}"
    command = [sys.executable, __file__, build]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source})
    return [float(rate) for rate in output.split()]


def main() -> None:
    # Turn about, so that whatever else the machine does falls on all alike.
    rounds = [(time_pig(), {build: time_build(build) for build in TARGETS}) for _ in range(ROUNDS)]
    print("| Game | Build | Million steps a second | Times Pig | Target |\n|---|---|---|---|---|")
    print(f"| OpenSpiel's Pig | from Python | {median(pig for pig, _ in rounds) / 1e6:.2f} | 1 | |")
    for build, target in TARGETS.items():
        for game, ruleset in enumerate(DEFAULTS.values()):
            rate = median(rates[build][game] for _, rates in rounds)
            ratio = median(rates[build][game] / pig for pig, rates in rounds)
            print(f"| {ruleset.title} | {build} | {rate / 1e6:.2f} | {ratio:.2f} | {target:.2g} |")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    elif sys.argv[1] == rules.build():
        print(*map(time_scurry, DEFAULTS.values()))
    else:
        sys.exit(f"These rules are {rules.build()}, not {sys.argv[1]}: run `make bench-rules`.")

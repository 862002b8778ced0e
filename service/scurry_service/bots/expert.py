"""The bot that plays perfectly where the game is solved, and searches elsewhere."""

from dataclasses import dataclass
from itertools import tee
from math import ceil, log2
from random import random

from scurry import v1
from scurry_service.bots.playout import Luck, try_option
from scurry_service.bots.solver import Solution
from scurry_service.rules.catalog import AnyRuleset
from scurry_service.rules.events import Option
from scurry_service.rules.match import Match

# In turns played out for one choice, not in seconds, so that it is as strong on any machine.
EFFORT = 6000


@dataclass(frozen=True)
class Expert:
    ruleset: AnyRuleset
    solution: Solution | None = None
    effort: int = EFFORT

    def __call__(self, match: Match, luck: Luck) -> Option:
        if self.solution and self.solution.covers(match):
            return self.solution.best_option(match)
        return self._search(match, luck)

    def _search(self, match: Match, luck: Luck) -> Option:
        """Play the options out, and drop the worse half, until one is left."""
        rivals = sorted(match.options, key=match.appeal, reverse=True)
        merit = dict.fromkeys(rivals, 0.0)
        heats = ceil(log2(len(rivals)))
        for _ in range(heats):
            turns = 0
            while turns < self.effort / heats:
                for option, future in try_options(self.ruleset, match, rivals, luck):
                    merit[option] += future.win_share(match.seat)
                    turns += future.turn - match.turn + 5
            rivals = sorted(rivals, key=merit.__getitem__, reverse=True)[: ceil(len(rivals) / 2)]
        return rivals[0]


def search_game(ruleset: AnyRuleset, game: v1.Game) -> str:
    return Expert(ruleset)(ruleset.resume(game), random).id


def try_options(
    ruleset: AnyRuleset, match: Match, options: list[Option], luck: Luck
) -> list[tuple[Option, Match]]:
    """An ending for each option. All get the same dice, so that luck cancels between them."""
    copies = tee(iter(luck, None), len(options))
    return [
        (option, try_option(match, option, ruleset.die_faces, dice.__next__))
        for option, dice in zip(options, copies, strict=True)
    ]

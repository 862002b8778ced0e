"""The bots that need no search."""

from scurry_service.rules.events import Option
from scurry_service.rules.match import Match


def choose_randomly(match: Match, noise: int) -> Option:
    return match.options[noise % len(match.options)]


def choose_greedily(match: Match) -> Option:
    return max(match.options, key=match.appeal)

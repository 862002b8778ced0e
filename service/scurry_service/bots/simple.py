"""The bots that need no search."""

from scurry_service.rules.events import Option
from scurry_service.rules.match import Match


def choose_randomly(match: Match, noise: int) -> Option:
    return match.options[noise % len(match.options)]


def choose_greedily(match: Match) -> Option:
    best, best_appeal = match.options[0], match.appeal(match.options[0])
    for index in range(1, len(match.options)):  # Compiled, this is much faster than `max`.
        appeal = match.appeal(match.options[index])
        if appeal > best_appeal:
            best, best_appeal = match.options[index], appeal
    return best

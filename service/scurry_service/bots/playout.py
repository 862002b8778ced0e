"""Plays a match to its end, with made-up dice."""

from collections.abc import Callable

from scurry_service.bots.simple import choose_greedily
from scurry_service.rules.events import Option
from scurry_service.rules.match import Match

Luck = Callable[[], float]  # Each call gives a number from 0 up to 1, all equally likely.
Player = Callable[[Match, Luck], Option]


def random_player(match: Match, luck: Luck) -> Option:
    return match.options[_below(len(match.options), luck())]


def greedy_player(match: Match, luck: Luck) -> Option:
    return choose_greedily(match)


def roll(match: Match, die_faces: tuple[int, ...], luck: Luck) -> None:
    match.roll(die_faces[_below(len(die_faces), luck())])


def take(match: Match, option: Option, luck: Luck) -> None:
    percent = match.success_percent(option)
    match.resolve(option, percent == 100 or _below(100, luck()) < percent)


def play_out(match: Match, die_faces: tuple[int, ...], players: list[Player], luck: Luck) -> int:
    """Returns the number of steps, each a roll or a choice."""
    steps = 0
    while not match.end_reason:
        steps += 1
        options = match.options
        if not options:
            roll(match, die_faces, luck)
        elif len(options) == 1:
            take(match, options[0], luck)
        else:
            take(match, players[match.seat](match, luck), luck)
    return steps


def try_option(
    match: Match, option: Option | None, die_faces: tuple[int, ...], luck: Luck
) -> Match:
    """One way that a match could end after an option, if everyone then plays greedily."""
    future = match.copy()
    if option is not None:
        take(future, option, luck)
    players: list[Player] = [greedy_player]
    play_out(future, die_faces, players * match.seats, luck)
    return future


def _below(limit: int, fraction: float) -> int:
    return int(fraction * limit)

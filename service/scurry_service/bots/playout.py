"""Plays a match to its end, with made-up dice."""

from collections.abc import Callable, Iterator, Sequence
from itertools import tee

from scurry_service.bots.simple import choose_greedily
from scurry_service.rules.events import Option
from scurry_service.rules.match import TURN_LIMIT, Match

Luck = Callable[[], float]  # Each call gives a number from 0 up to 1, all equally likely.
Player = Callable[[Match, Luck], Option]


def random_player(match: Match, luck: Luck) -> Option:
    count: int = len(match.options)  # Declared an int, so that mypyc multiplies it natively.
    return match.options[int(luck() * count)]


def greedy_player(match: Match, luck: Luck) -> Option:
    return choose_greedily(match)


def pick_first_seat(seats: int, rolls_off: bool, luck: Luck) -> int:
    """A roll-off is as likely to pick one seat as another."""
    return int(luck() * seats) if rolls_off else 0


def roll(match: Match, die_faces: tuple[int, ...], luck: Luck) -> None:
    count: int = len(die_faces)
    match.roll(die_faces[int(luck() * count)])


def take(match: Match, option: Option, luck: Luck) -> None:
    percent = option.success_percent
    match.resolve(option, percent == 100 or luck() * 100 < percent)


def play_out(
    match: Match,
    die_faces: tuple[int, ...],
    players: list[Player],
    luck: Luck,
    last_turn: int = TURN_LIMIT,
) -> int:
    """Returns the number of steps, each a roll or a choice."""
    steps = 0
    while not match.end_reason and match.turn <= last_turn:
        steps += 1
        options = match.options
        if not options:
            roll(match, die_faces, luck)
        elif len(options) == 1:
            take(match, options[0], luck)
        else:
            take(match, players[match.seat](match, luck), luck)
    return steps


def try_options(
    match: Match,
    options: Sequence[Option | None],
    die_faces: tuple[int, ...],
    luck: Luck,
    last_turn: int = TURN_LIMIT,
) -> Iterator[Match]:
    """Where each option might lead, if everyone then plays greedily. None is for before the roll.

    All get the same dice, so that luck cancels between them.
    """
    players: list[Player] = [greedy_player] * match.seats
    for option, dice in zip(options, tee(iter(luck, None), len(options)), strict=True):
        future = match.copy()
        if option is not None:
            take(future, option, dice.__next__)
        play_out(future, die_faces, players, dice.__next__, last_turn)
        yield future

"""A game as numbers and plain text, for solvers and learners that know none of its rules."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from scurry_service.rules.events import Option
from scurry_service.rules.match import Match

M = TypeVar("M", bound=Match)


class Encoding(ABC, Generic[M]):
    """Seats count from the one that looks or acts, so what is learnt in one holds in all.

    A duel is a position with two players left, as the one to move sees it. A kind of game with
    few enough of them numbers them, and can then be solved.
    """

    action_count: int
    duel_count = 0

    @abstractmethod
    def action(self, match: M, option: Option) -> int:
        """A number below `action_count` that none of the match's other options has."""

    @abstractmethod
    def observe(self, match: M, seat: int) -> list[float]:
        """Numbers from 0 to 1, as many for one position as for any other with as many seats."""

    @abstractmethod
    def draw(self, match: M) -> list[str]:
        """The position, as lines of text."""

    def duel(self, number: int) -> M | None:
        """The two-player match, yet to be started by seat 0, if a valid one has this number."""
        return None

    def duel_number(self, match: M) -> int | None:
        return None


def seats_from(seat: int, match: Match) -> list[int]:
    return [(seat + offset) % match.seats for offset in range(match.seats)]


def one_hot(index: int, size: int) -> list[float]:
    return [float(index == other) for other in range(size)]

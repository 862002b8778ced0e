"""Board files. They are read here and judged by the service: this package knows no rule."""

from scurry._boards.file import BoardChoice, BoardFile, choose_board, is_path, load_board
from scurry._boards.syntax import FORMATS
from scurry._boards.writer import format_board

__all__ = [
    "FORMATS",
    "BoardChoice",
    "BoardFile",
    "choose_board",
    "format_board",
    "is_path",
    "load_board",
]

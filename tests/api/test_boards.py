import shutil

from scurry import v1
from tests.support.playing import MOUSE_TRAP, create
from tests.support.programs import ROOT
from tests.support.servers import refusal


def test_the_default_boards_are_listed_and_valid(memory_server):
    api = memory_server.api
    assert [board.id for board in api.ListBoards().boards] == ["mouse-trap", "viva-topo"]
    (board,) = api.ListBoards(kind=MOUSE_TRAP).boards
    assert api.ValidateBoard(board=board) == v1.ValidateBoardResponse()
    missing = refusal(api.GetBoard, board_id="mousetrap")
    assert (missing.reason, "mouse-trap" in missing.message) == ("BOARD_NOT_FOUND", True)


def test_a_custom_board_gets_the_rulebooks_numbers_but_no_built_in_id(api):
    spaces = api.GetBoard(board_id="mouse-trap").board.mouse_trap.spaces
    board = v1.Board(id="mouse-trap", mouse_trap={"spaces": spaces, "starting_wedges": 0})
    refused = refusal(create, api, board=board)
    assert (refused.reason, refused.fields) == ("INVALID_BOARD", ["board.id"])
    board.id = "mine"
    made = create(api, board=board)
    assert (made.board.mouse_trap.wedges_to_win, made.game.players[0].score) == (6, 0)
    assert api.GetGame(game_id=made.game.id).board == made.board


def test_up_to_100_problems_are_reported(memory_server):
    board = v1.Board(mouse_trap={"spaces": [{}] * 200})
    assert len(memory_server.api.ValidateBoard(board=board).errors) == 100
    assert len(refusal(create, memory_server.api, board=board).fields) > 5


def test_a_server_offers_the_boards_in_its_folder(serve, tmp_path):
    sample = next((ROOT / "examples/boards").glob("*.yaml"))
    shutil.copy(sample, tmp_path)
    api = serve(boards_dir=tmp_path).api
    *_, board = api.ListBoards().boards
    assert board.id not in ("mouse-trap", "viva-topo")
    assert create(api, board_id=board.id).board == board

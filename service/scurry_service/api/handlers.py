"""One method for each plain RPC, given a known caller and a well-formed request."""

from collections import Counter
from collections.abc import AsyncGenerator
from typing import TypeVar

from scurry import v1
from scurry_service.analysis.analyst import Analyst
from scurry_service.games import commands, creation, listing
from scurry_service.games.access import Access, Caller, admit, hide_user_ids, token, tokens
from scurry_service.games.boards import Boards, check_player_count
from scurry_service.games.history import History, game_at, record_of
from scurry_service.games.ledger import Ledger, Outcome, receipt_for
from scurry_service.games.table import Table
from scurry_service.refusal import Refusal
from scurry_service.rules import catalog
from scurry_service.settings import Settings
from scurry_service.store.base import GameKey, Store
from scurry_service.stored.v1 import StoredGame

_DEFAULT_BUDGET = 0.2

Response = TypeVar(
    "Response",
    v1.CreateGameResponse,
    v1.RollResponse,
    v1.ResolveSpaceResponse,
    v1.JoinGameResponse,
    v1.StartGameResponse,
    v1.ReplacePlayerResponse,
    v1.ResignResponse,
    v1.UndoResponse,
)


class Handlers:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        ledger: Ledger,
        history: History,
        boards: Boards,
        analyst: Analyst,
    ) -> None:
        self._settings = settings
        self._store = store
        self._ledger = ledger
        self._history = history
        self._boards = boards
        self._analyst = analyst
        self._bot_games_coming: Counter[str] = Counter()  # Not yet in the store's count.

    async def create_game(
        self, caller: Caller, request: v1.CreateGameRequest
    ) -> v1.CreateGameResponse:
        key = GameKey(caller.owner, creation.game_id_for(caller.owner, request))

        async def lay_table() -> Table:
            draft = creation.draft_game(key.game_id, request, self._boards, self._settings.game_ttl)
            table = Table(draft)
            table.create()
            if bots_only:
                await self._check_room_for_bots(caller.owner, ahead)
            return table

        receipt = receipt_for(caller, "CreateGame", request)
        bots_only = all(player.bot for player in request.players)
        ahead = self._bot_games_coming[caller.owner]
        self._bot_games_coming[caller.owner] += bots_only
        try:
            outcome = await self._ledger.create(key, receipt, lay_table)
        finally:
            self._bot_games_coming[caller.owner] -= bots_only
        response = _answer(v1.CreateGameResponse, caller, outcome)
        response.board.ParseFromString(outcome.stored.board)
        response.tokens.CopyFrom(tokens(key, outcome.stored))
        return response

    async def roll(self, caller: Caller, request: v1.RollRequest) -> v1.RollResponse:
        outcome = await self._ledger.run(caller, "Roll", request, commands.roll)
        response = _answer(v1.RollResponse, caller, outcome)
        response.die.CopyFrom(response.events[0].die_rolled.die)
        return response

    async def resolve_space(
        self, caller: Caller, request: v1.ResolveSpaceRequest
    ) -> v1.ResolveSpaceResponse:
        outcome = await self._ledger.run(caller, "ResolveSpace", request, commands.resolve_space)
        return _answer(v1.ResolveSpaceResponse, caller, outcome)

    async def resign(self, caller: Caller, request: v1.ResignRequest) -> v1.ResignResponse:
        outcome = await self._ledger.run(caller, "Resign", request, commands.resign)
        return _answer(v1.ResignResponse, caller, outcome)

    async def start_game(
        self, caller: Caller, request: v1.StartGameRequest
    ) -> v1.StartGameResponse:
        async def start(table: Table, access: Access, request: v1.StartGameRequest) -> None:
            commands.start_game(table, access, request)
            if table.bots_only():
                await self._check_room_for_bots(caller.owner)

        outcome = await self._ledger.run(caller, "StartGame", request, start)
        return _answer(v1.StartGameResponse, caller, outcome)

    async def join_game(self, caller: Caller, request: v1.JoinGameRequest) -> v1.JoinGameResponse:
        outcome = await self._ledger.run(caller, "JoinGame", request, commands.join_game)
        response = _answer(v1.JoinGameResponse, caller, outcome)
        seats = outcome.stored.seats
        if response.events:
            seated = response.events[0]
            response.seat = seated.seat
            secret = next((held.secret for held in seats if held.since == seated.version), "")
        else:
            response.seat = commands.seat_of_user(outcome.stored.game, request.user_id) or 0
            secret = seats[response.seat].secret
        response.token = token(GameKey(caller.owner, request.game_id), secret)
        return response

    async def replace_player(
        self, caller: Caller, request: v1.ReplacePlayerRequest
    ) -> v1.ReplacePlayerResponse:
        async def replace(table: Table, access: Access, request: v1.ReplacePlayerRequest) -> None:
            counted = table.bots_only()
            commands.replace_player(table, access, request)
            if table.bots_only() and not counted:
                await self._check_room_for_bots(caller.owner)

        outcome = await self._ledger.run(caller, "ReplacePlayer", request, replace)
        response = _answer(v1.ReplacePlayerResponse, caller, outcome)
        response.tokens.CopyFrom(tokens(GameKey(caller.owner, request.game_id), outcome.stored))
        return response

    async def undo(self, caller: Caller, request: v1.UndoRequest) -> v1.UndoResponse:
        async def go_back(table: Table, access: Access, request: v1.UndoRequest) -> None:
            commands.check_undo(table, request.to_version)
            key = GameKey(caller.owner, request.game_id)
            log = await self._history.read_more(key, table.stored, 1, request.to_version)
            table.undo(await game_at(log))

        outcome = await self._ledger.run(caller, "Undo", request, go_back)
        return _answer(v1.UndoResponse, caller, outcome)

    async def delete_game(
        self, caller: Caller, request: v1.DeleteGameRequest
    ) -> v1.DeleteGameResponse:
        await self._ledger.delete(caller, request)
        return v1.DeleteGameResponse()

    async def get_game(self, caller: Caller, request: v1.GetGameRequest) -> v1.GetGameResponse:
        stored, access, game = await self._look_up(caller, "GetGame", request)
        response = v1.GetGameResponse(game=game, your_seat=access.seat)
        response.board.ParseFromString(stored.board)
        if access.manages:
            response.tokens.CopyFrom(tokens(GameKey(caller.owner, request.game_id), stored))
        if caller.secret:
            hide_user_ids(response.game)
        return response

    async def list_games(
        self, caller: Caller, request: v1.ListGamesRequest
    ) -> v1.ListGamesResponse:
        return await listing.list_games(self._store, caller.owner, request)

    async def list_results(
        self, caller: Caller, request: v1.ListResultsRequest
    ) -> v1.ListResultsResponse:
        return await listing.list_results(self._store, caller.owner, request)

    async def list_events(
        self, caller: Caller, request: v1.ListEventsRequest
    ) -> v1.ListEventsResponse:
        key = GameKey(caller.owner, request.game_id)
        place = listing.read_token(key, request.page_token)
        after = max(request.after_version, int.from_bytes(place[:4]))
        last = after + (request.page_size or listing.DEFAULT_PAGE)
        log = await self._history.read(key, after + 1, last)
        admit(caller, log.stored, "ListEvents")
        commands.check_reached(log.stored.game, after)
        events, reached = await self._history.page(log)
        response = v1.ListEventsResponse(events=map(v1.Event.FromString, events))
        if reached < log.stored.game.version:
            response.next_page_token = listing.make_token(key, reached.to_bytes(4))
        if caller.secret:
            hide_user_ids(None, response.events)
        return response

    async def export_game(
        self, caller: Caller, request: v1.ExportGameRequest
    ) -> v1.ExportGameResponse:
        log = await self._history.read(GameKey(caller.owner, request.game_id))
        admit(caller, log.stored, "ExportGame")
        record = await record_of(log)
        if caller.secret:
            hide_user_ids(record.game, record.events)
        return v1.ExportGameResponse(record=record)

    async def list_boards(
        self, caller: Caller, request: v1.ListBoardsRequest
    ) -> v1.ListBoardsResponse:
        return v1.ListBoardsResponse(boards=self._boards.of_kind(request.kind))

    async def get_board(self, caller: Caller, request: v1.GetBoardRequest) -> v1.GetBoardResponse:
        return v1.GetBoardResponse(board=self._boards.find(request.board_id).board)

    async def validate_board(
        self, caller: Caller, request: v1.ValidateBoardRequest
    ) -> v1.ValidateBoardResponse:
        _, problems = self._boards.check(request.board)
        as_message = v1.ValidateBoardResponse.Problem
        return v1.ValidateBoardResponse(
            errors=[as_message(**problem._asdict()) for problem in problems.errors],
            warnings=[as_message(**problem._asdict()) for problem in problems.warnings],
        )

    async def analyze(self, caller: Caller, request: v1.AnalyzeRequest) -> v1.AnalyzeResponse:
        stored, access, game = await self._look_up(caller, "Analyze", request)
        over = stored.game.phase == v1.PHASE_FINISHED
        if not (access.manages or over or stored.game.settings.allow_hints):
            raise Refusal("NOT_ALLOWED", "this game allows no hints; ask again when it is over")
        if game.phase == v1.PHASE_WAITING:
            raise commands.refuse(game, "WRONG_PHASE", "the game has not started; ask once it has")
        budget = request.budget.ToMicroseconds() / 1e6 or _DEFAULT_BUDGET
        return await self._analyst.analyze(catalog.ruleset_for(stored.board), game, budget)

    def simulate(self, request: v1.SimulateRequest) -> AsyncGenerator[v1.SimulateResponse, None]:
        ruleset = self._boards.choose(request)
        check_player_count(ruleset, "bots", len(request.bots))
        first_seat = request.first_seat if request.HasField("first_seat") else None
        return self._analyst.simulate(
            ruleset, list(request.bots), request.game_count, request.seed, first_seat
        )

    async def _look_up(
        self, caller: Caller, rpc: str, request: v1.GetGameRequest | v1.AnalyzeRequest
    ) -> tuple[StoredGame, Access, v1.Game]:
        """The game as stored, and as it was at the version asked for."""
        key = GameKey(caller.owner, request.game_id)
        if not request.HasField("version"):
            stored = await self._ledger.load(key)
            return stored, admit(caller, stored, rpc), stored.game
        log = await self._history.read(key, 1, request.version)
        access = admit(caller, log.stored, rpc)
        commands.check_reached(log.stored.game, request.version)
        return log.stored, access, await game_at(log)

    async def _check_room_for_bots(self, owner: str, ahead: int = 0) -> None:
        limit = self._settings.max_bot_games
        if await self._store.count_bots_only(owner) + ahead >= limit:
            message = f"an owner may have {limit} games of bots alone running; let some finish"
            raise Refusal("RATE_LIMITED", message, retry_after=1.0)


def _answer(kind: type[Response], caller: Caller, outcome: Outcome) -> Response:
    response = kind.FromString(outcome.news)
    response.replayed = outcome.replayed
    if caller.secret:
        hide_user_ids(response.game, response.events)
    return response

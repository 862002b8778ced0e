"""Ordinary calls carried by RunBatch or Play. Each game's calls form a lane, run in order."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable

from scurry import v1
from scurry_service.api.dispatch import Dispatcher, Session
from scurry_service.api.methods import METHODS
from scurry_service.api.observation import Observation
from scurry_service.api.status import status_of
from scurry_service.games.creation import game_id_for
from scurry_service.refusal import Refusal, invalid

_METHODS_BY_FIELD = {method.snake_name: method for method in METHODS.values()}

# An answer must fit the 4 MiB that a client accepts, with room left to refuse 1,000 calls.
_ANSWER_BYTES = (4 << 20) - 250_000
# Above the largest result: a game with every label, name and board space at its limit.
_RESULT_BYTES = 56_000
_NO_ROOM = status_of(
    Refusal("OVERLOADED", "the answer had no room for this result; send it again", retry_after=0)
)


def lane_of(session: Session, call: v1.Call) -> Hashable:
    kind = call.WhichOneof("kind")
    if kind == "create_game":
        return game_id_for(session.caller.owner, call.create_game)
    return getattr(call, kind).game_id if kind else None


async def carry(
    dispatcher: Dispatcher, session: Session, call: v1.Call, result: v1.CallResult
) -> None:
    result.tag, kind = call.tag, call.WhichOneof("kind")
    try:
        if kind is None:
            raise invalid([("kind", "must be set, to the request that this call carries")])
        method = _METHODS_BY_FIELD[kind]
        with Observation(method.name, session.trace_id) as seen:
            response = await dispatcher.run(session.caller, method, getattr(call, kind), seen)
    except Exception as error:
        result.error.CopyFrom(status_of(error))
    else:
        getattr(result, kind).CopyFrom(response)


async def run_batch(
    dispatcher: Dispatcher, session: Session, request: v1.RunBatchRequest
) -> v1.RunBatchResponse:
    """Runs in waves of as many calls as are sure to fit, since a result cannot be taken back."""

    async def run_lane(lane: list[tuple[v1.Call, v1.CallResult]]) -> None:
        for call, result in lane:
            await carry(dispatcher, session, call, result)

    calls = request.calls[:]
    response, size = v1.RunBatchResponse(), 0
    while calls and (room := (_ANSWER_BYTES - size) // _RESULT_BYTES):
        wave, calls = calls[:room], calls[room:]
        lanes = defaultdict(list)
        for call in wave:
            lanes[lane_of(session, call)].append((call, response.results.add()))
        await asyncio.gather(*map(run_lane, lanes.values()))
        if calls:
            size += sum(result.ByteSize() + 4 for result in response.results[-room:])
    for call in calls:
        response.results.add(tag=call.tag, error=_NO_ROOM)
    return response

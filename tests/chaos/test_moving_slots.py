"""In a slot that is being moved, Redis stops a script at the first key that it does not hold."""

from contextlib import suppress

import grpc
import pytest

from scurry_service.store.base import GameKey
from scurry_service.store.redis import scripts
from tests.support.playing import create
from tests.support.redis_servers import Cluster
from tests.support.servers import Server, refusal
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def served_cluster():
    with Cluster() as cluster, Server(redis_url=cluster.url) as server:
        yield cluster, server.api


def order(node, *words):
    return node.client.execute_command("CLUSTER", *words)


@pytest.mark.parametrize(
    ("rpc", "fields"), [("Resign", {"seat": 0, "request_id": "end"}), ("DeleteGame", {})]
)
def test_a_write_to_a_moving_slot_is_refused_whole(served_cluster, rpc, fields):
    cluster, api = served_cluster
    game = create(api, game_id=rpc, request_id=rpc).game  # The two ids fall in different slots.
    slot = scripts.slot_of(scripts.TAGS[scripts.shard_of(GameKey("default", game.id))])
    index = next(i for i in range(3) if slot < (i + 1) * 16384 // 3)
    source, heir = cluster.masters[index], cluster.masters[index - 1]

    order(heir, "SETSLOT", slot, "IMPORTING", order(source, "MYID"))
    order(source, "SETSLOT", slot, "MIGRATING", order(heir, "MYID"))
    assert refusal(getattr(api, rpc), game_id=game.id, **fields).reason == "STORE_UNAVAILABLE"

    source.client.migrate("127.0.0.1", heir.port, order(source, "GETKEYSINSLOT", slot, 99), 0, 9000)
    for node in (heir, source):
        order(node, "SETSLOT", slot, "NODE", order(heir, "MYID"))

    def found():
        with suppress(grpc.RpcError):
            return api.GetGame(game_id=game.id)

    assert wait_until(found, what="the game on its new master").game == game
    getattr(api, rpc)(game_id=game.id, **fields)

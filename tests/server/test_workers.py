"""`scurry serve --workers N`."""

import psutil

from tests.server.test_starting import complaint
from tests.support.playing import create, move
from tests.support.servers import BareApi, refusal
from tests.support.waiting import wait_until


def workers_of(server):
    return psutil.Process(server.process.pid).children()


def connections_of(worker, server):
    port = int(server.target.rpartition(":")[2])
    return [each for each in worker.net_connections() if each.laddr.port == port and each.raddr]


def test_workers_share_the_port_and_their_metrics_and_draining_add_up(serve, on_redis):
    server = serve(workers=2, metrics=True, **on_redis)
    apis = [BareApi(server.target) for _ in range(30)]
    games = [create(api).game for api in apis]
    assert [bool(connections_of(worker, server)) for worker in workers_of(server)] == [True, True]
    watches = [api.WatchGame(game_id=games[0].id) for api in apis]
    assert [next(watch).game for watch in watches] == [games[0]] * 30
    rolled = move(server.api, games[0])
    assert [next(watch).game for watch in watches] == [rolled.game] * 30
    assert server.metric("scurry_games_created_total") == server.metric("scurry_open_watches") == 30

    workers = workers_of(server)
    assert server.stop() == 0
    assert {refusal(lambda w=watch: w).reason for watch in watches} == {"SHUTTING_DOWN"}
    assert not any(worker.is_running() for worker in workers)


def test_a_dead_worker_is_replaced_and_none_outlives_the_supervisor(serve, on_redis):
    server = serve(workers=2, **on_redis)
    dead, kept = workers_of(server)
    dead.kill()
    (new,) = wait_until(lambda: set(workers_of(server)) - {dead, kept})
    wait_until(new.net_connections)
    server.kill()
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in (kept, new)))


def test_a_bad_setting_or_a_taken_port_is_still_one_line(memory_server, on_redis):
    assert "NAME:SECRET" in complaint(workers=3, api_keys="nameless", **on_redis)
    assert "already in use" in complaint(workers=2, grpc_address=memory_server.target, **on_redis)

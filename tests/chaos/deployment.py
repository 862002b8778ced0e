"""Three replicas on a Redis master, its replica and a Sentinel, each behind a proxy."""

from contextlib import ExitStack, suppress

import redis

from tests.support.proxy import Proxy
from tests.support.redis_servers import RedisServer
from tests.support.servers import Server
from tests.support.waiting import free_port, wait_until

MASTER_NAME = "games"
PATIENCE = 120  # Seconds. Long enough for Sentinel's 30 s of TILT mode on a starved machine.


class Replica:
    """A Scurry process that comes back at the same address."""

    def __init__(self, **settings):
        self._settings = settings | {"grpc_address": f"127.0.0.1:{free_port()}"}
        self.proxy = Proxy(self._settings["grpc_address"])
        self.problems = []

    def __enter__(self):
        self.proxy.__enter__()
        self.server = Server(**self._settings).start()
        return self

    def __exit__(self, *_):
        self.proxy.__exit__()
        self.check_alive()
        self._bury(self.server)

    def check_alive(self):
        if (code := self.server.process.poll()) is not None:
            self.problems.append(f"a replica ended by itself, with exit code {code}")

    def start_again(self):
        ended, self.server = self.server, Server(**self._settings).start()
        self._bury(ended)

    def _bury(self, server):
        try:
            server.__exit__()
        except AssertionError as logged:
            self.problems.append(f"a replica logged {logged}")


class RedisNode(RedisServer):
    """Known to Sentinel, and so to Scurry, only by its proxy's address."""

    def __init__(self, **settings):
        super().__init__(appendonly="yes", appendfsync="always", **settings)
        self.proxy = Proxy(self.url)
        self.public_port = int(self.proxy.address.rpartition(":")[2])
        with (self.folder / "redis.conf").open("a") as config:
            print("replica-announce-port", self.public_port, file=config)


class Deployment(ExitStack):
    def __enter__(self):
        try:
            self._start_redis()
            url = f"redis+sentinel://127.0.0.1:{self.sentinel.port}/{MASTER_NAME}"
            self.replicas = [
                self.enter_context(Replica(redis_url=url, redis_confirm_replicas=1))
                for _ in range(3)
            ]
            self.wait_for_redis()
        except BaseException:
            self.close()
            raise
        self.target = "ipv4:" + ",".join(replica.proxy.address for replica in self.replicas)
        return self

    def roles(self):
        """The master and its replica, as Sentinel sees them."""
        port = self.sentinel.client.sentinel_master(MASTER_NAME)["port"]
        return sorted(self.nodes, key=lambda node: node.public_port != port)

    def wait_for_redis(self):
        """Until both nodes have everything on disk, and Sentinel could fail over again."""
        wait_until(self._redis_is_whole, PATIENCE, "Redis to have a master and a replica")

    def _redis_is_whole(self):
        with suppress(redis.RedisError):
            master, replica = (node.client.info() for node in self.roles())
            known = self.sentinel.client.sentinel_slaves(MASTER_NAME)
            return (
                self.sentinel.client.sentinel_master(MASTER_NAME)["flags"] == "master"
                and [(r["flags"], r["master-link-status"]) for r in known] == [("slave", "ok")]
                and (master["role"], replica.get("master_link_status")) == ("master", "up")
                and master["master_replid"] == replica["master_replid"]
                and not any(
                    node["aof_rewrite_in_progress"] or node["aof_rewrite_scheduled"]
                    for node in (master, replica)
                )
            )
        return False

    def _start_redis(self):
        master = self._start_node()
        self.nodes = [master, self._start_node(replicaof=f"127.0.0.1 {master.public_port}")]
        lines = [
            f"sentinel monitor {MASTER_NAME} 127.0.0.1 {master.public_port} 1",
            f"sentinel down-after-milliseconds {MASTER_NAME} 1500",
            f"sentinel failover-timeout {MASTER_NAME} 5000",
        ]
        self.sentinel = self.enter_context(RedisServer(sentinel_lines=lines))
        # At its usual pace, Sentinel takes 10 s to notice a replica and 8 s to demote a master.
        periods = ("info-period", 250, "publish-period", 400, "ping-period", 250)
        self.sentinel.client.execute_command("SENTINEL", "DEBUG", *periods)

    def _start_node(self, **settings):
        node = RedisNode(**settings)
        self.enter_context(node.proxy)
        return self.enter_context(node)

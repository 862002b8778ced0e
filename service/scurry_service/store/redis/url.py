"""One URL for each way of running Redis. No error here repeats it, as it may hold a password."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import Connection, SSLConnection

Address = tuple[str, int]

_SCHEMES = [tls + mode for mode in ("", "+sentinel", "+cluster") for tls in ("redis", "rediss")]
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_LOGIN = ("sentinel_username", "sentinel_password")


@dataclass(frozen=True)
class RedisUrl:
    mode: str  # "", "sentinel" or "cluster"
    addresses: list[Address]
    master_name: str
    tls: dict[str, str] | None
    login: dict[str, Any] = field(repr=False)
    sentinel_login: dict[str, Any] = field(repr=False)

    def connection(self, address: Address, *, to_sentinel: bool = False) -> Connection:
        """A connection that is not open yet, and neither retries nor times out by itself."""
        kind = Connection if self.tls is None else SSLConnection
        options: dict[str, Any] = (self.sentinel_login if to_sentinel else self.login) | (
            self.tls or {}
        )
        return kind(
            host=address[0],
            port=address[1],
            protocol=2,
            socket_timeout=None,
            socket_keepalive=True,
            driver_info=None,
            **options,
        )


def parse_url(text: str, password: str = "") -> RedisUrl:
    scheme, _, rest = text.partition("://")
    if scheme not in _SCHEMES:
        raise ValueError(f"must start with one of {', '.join(f'{s}://' for s in _SCHEMES)}")
    transport, _, mode = scheme.partition("+")
    # urlsplit allows one host only, so the list of them is taken out first.
    authority = rest.partition("/")[0].partition("?")[0]
    user, _, hosts = authority.rpartition("@")
    tail = urlsplit(rest[len(authority) :])
    addresses = [_address(host, 26379 if mode == "sentinel" else 6379) for host in hosts.split(",")]
    if len(addresses) > 1 and not mode:
        raise ValueError("names several hosts, which needs redis+sentinel:// or redis+cluster://")

    path = [unquote(part) for part in tail.path.split("/") if part]
    if mode == "sentinel" and not path:
        raise ValueError("must name the master, as in redis+sentinel://HOST,HOST/MASTER")
    master_name = path.pop(0) if mode == "sentinel" else ""
    database = "/".join(path) or "0"
    if not database.isdecimal() or (mode == "cluster" and database != "0"):
        raise ValueError("may end only in a database number, which on Cluster is 0")

    query = dict(parse_qsl(tail.query))
    allowed = (_TLS_FILES if transport == "rediss" else ()) + (
        _SENTINEL_LOGIN if master_name else ()
    )
    if query.keys() - allowed:
        raise ValueError(f"has an unknown option; {scheme}:// takes {', '.join(allowed) or 'none'}")
    tls = {name: query[name] for name in _TLS_FILES if name in query}
    for name, file in tls.items():
        if not Path(file).is_file():
            raise ValueError(f"has {name}={file}, which is not a file")

    username, _, url_password = map(unquote, user.partition(":"))
    return RedisUrl(
        mode,
        addresses,
        master_name,
        tls if transport == "rediss" else None,
        {"username": username or None, "password": password or url_password, "db": int(database)},
        {name.removeprefix("sentinel_"): query.get(name) for name in _SENTINEL_LOGIN},
    )


def _address(text: str, default_port: int) -> Address:
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname:
            return parts.hostname, parts.port or default_port
    except ValueError:
        pass
    raise ValueError("must give each host as HOST or HOST:PORT, and percent-encode a password")

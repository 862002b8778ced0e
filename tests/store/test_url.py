import pytest

from scurry_service.store.redis.scripts import SHARDS, TAGS, slot_of
from scurry_service.store.redis.url import parse_url


def test_a_standalone_url_has_a_login_and_a_database():
    url = parse_url("redis://ada:p%40ss@[::1]:7000/3")
    assert url.addresses == [("::1", 7000)]
    assert url.login == {"username": "ada", "password": "p@ss", "db": 3}
    assert "p@ss" not in repr(url)


def test_a_sentinel_url_has_hosts_a_master_and_two_passwords():
    url = parse_url("rediss+sentinel://one,two:5/games/1?sentinel_password=s", password="r")
    assert (url.mode, url.master_name, url.tls) == ("sentinel", "games", {})
    assert url.addresses == [("one", 26379), ("two", 5)]
    assert (url.login["password"], url.sentinel_login["password"]) == ("r", "s")


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("hunter2@localhost", "must start with"),
        ("redis://:hunter2@a,b", "several hosts"),
        ("redis://:hunter2/x@a", "percent-encode"),
        ("redis://:hunter2@a:port", "HOST:PORT"),
        ("redis+sentinel://:hunter2@a", "name the master"),
        ("redis+cluster://:hunter2@a/1", "database"),
        ("redis://a?password=hunter2", "unknown option"),
        ("rediss://:hunter2@a?ssl_ca_certs=missing.pem", "not a file"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, advice):
    with pytest.raises(ValueError, match=advice) as raised:
        parse_url(url)
    assert "hunter2" not in str(raised.value)


def test_the_shards_are_spread_evenly_over_a_clusters_slots():
    assert [slot_of(tag) // 512 for tag in TAGS] == list(range(SHARDS))

import pytest

from tests.support.servers import Server


@pytest.fixture(scope="package")
def keyed_server():
    with Server(http=True, api_keys="shop:sesame") as server:
        yield server

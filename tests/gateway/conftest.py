import pytest

from tests.gateway.api import League, client


@pytest.fixture(scope="session")
def http(embedded):
    with client(embedded) as http:
        yield http


@pytest.fixture
def league(http):
    return League(http)

import math

import pytest

from uqbook.measures import streaming


@pytest.fixture
def take(monkeypatch):
    """Sends calls of any size by the route that is named, as far as it can serve them."""

    def choose(route):
        monkeypatch.setattr(streaming, "SMALL", 0 if route == "fused" else math.inf)
        monkeypatch.setattr(streaming, "WORTH_LOADING", 0)

    return choose


@pytest.fixture(params=["plain", "fused"])
def route(request, take):
    take(request.param)
    return request.param

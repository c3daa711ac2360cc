import pytest

from uqbook.cli import book


def test_parameters_are_literals_or_words(monkeypatch):
    seen = []
    monkeypatch.setattr("uqbook.publish.build.build", lambda names, out, parameters, **_: seen.append(parameters))
    book.build(parameter=["seed=1", "profile=cpu", "data=/a=b", "scheduler=None"])
    assert seen == [{"seed": 1, "profile": "cpu", "data": "/a=b", "scheduler": None}]
    with pytest.raises(ValueError, match="NAME=VALUE"):
        book.build(parameter=["seed"])

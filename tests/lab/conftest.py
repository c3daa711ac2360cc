import pytest

from uqbook.lab.engine.jobs import Bench


@pytest.fixture
def fresh_bench(tmp_path):
    """Makes benches that share nothing but the data folder."""
    return lambda name="cache": Bench(tmp_path / "data", tmp_path / name)

import pytest

from uqbook.lab.engine.jobs import Workspace


@pytest.fixture
def fresh_workspace(tmp_path):
    """Makes workspaces that share nothing but the data folder."""
    return lambda name="cache": Workspace(tmp_path / "data", tmp_path / name)

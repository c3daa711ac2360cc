import importlib
import subprocess
import sys

import pytest

import uqbook


def test_importing_loads_nothing_heavy():
    heavy = {"torch", "numpy", "pandas", "IPython", "laplace"}
    code = f"import sys, uqbook; uqbook.MEASURES, uqbook.__version__; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").strip() == "[]"


@pytest.mark.parametrize("name", uqbook.__all__)
def test_every_public_name_loads(name):
    assert getattr(uqbook, name)
    assert name in dir(uqbook)


@pytest.mark.parametrize("name", ["dirichlet", "regression"])
def test_the_short_module_names(name):
    home = importlib.import_module(f"uqbook.measures.{name}")
    assert importlib.import_module(f"uqbook.{name}") is getattr(uqbook, name) is home


def test_an_unknown_name():
    with pytest.raises(AttributeError, match="decomposed"):
        _ = uqbook.decomposed

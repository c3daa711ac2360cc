"""The public name of `uqbook.measures.dirichlet`."""

import sys

from uqbook.measures import dirichlet as _module
from uqbook.measures.dirichlet import *  # noqa: F403  (for type checkers, which do not follow the line below)

sys.modules[__name__] = _module

"""The public name of `uqbook.measures.regression`."""

import sys

from uqbook.measures import regression as _module
from uqbook.measures.regression import *  # noqa: F403  (for type checkers, which do not follow the line below)

sys.modules[__name__] = _module

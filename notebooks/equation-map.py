# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (equation-map)=
# # Equation map
#
# Look up any numbered equation, table or figure of the two papers, and find the section that treats it, the function
# that computes it and a test. The numbers are those of the versions named in the {ref}`errata`.
#
# Functions are named from `uqbook`, and tests from the folder `tests/` of the source. Where no function is named, the
# chapter derives the result and the library has no need of it. A figure leads to the chapter that repeats its
# experiment, which says at what scale and on which data it ran.
#
# The build fails if a number is missing or if a section or function does not exist. In a checkout of the source, it
# looks for the tests as well.

# %% tags=["parameters", "remove-cell"]
seed = 0

# %% tags=["hide-cell"]
from IPython.display import Markdown

from uqbook.equations import entries, markdown, problems
from uqbook.sources import book_root

rows = entries()
found = problems(rows, book_root())
assert not found, "Mend src/uqbook/equations/map.csv:\n" + "\n".join(found)


def show(paper, figures):
    return Markdown(markdown(row for row in rows if row.paper == paper and (row.kind == "Figure") == figures))


# %% [markdown]
# ## Schweighofer et al.
#
# Equations and tables of {cite:t}`schweighofer2024`.

# %% tags=["remove-input"]
show("schweighofer2024", figures=False)

# %% [markdown]
# ### Figures

# %% tags=["remove-input"]
show("schweighofer2024", figures=True)

# %% [markdown]
# ## Kirsch et al.
#
# Equations of {cite:t}`kirsch2021`. The paper has no tables.

# %% tags=["remove-input"]
show("kirsch2021", figures=False)

# %% [markdown]
# ### Figures

# %% tags=["remove-input"]
show("kirsch2021", figures=True)

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (nine-measures)=
# # Nine measures
#
# **The literature has many measures of predictive uncertainty. Are they rival answers to one question, or answers to
# different questions?**
#
# You need entropy, cross-entropy and the idea of a posterior, from {ref}`two-kinds`. We follow sections 2.2 and 3 of
# {cite:t}`schweighofer2024`. Throughout, one input is held fixed, and $p_w(k)$ is the probability that the model with
# parameters $w$ gives to class $k$ for that input.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell", "symbolic"]
import numpy as np
import pandas as pd
import seaborn as sns
import sympy as sp
from matplotlib.patches import Rectangle
from scipy import stats

import uqbook
from uqbook import plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.symbolic import (
    CE,
    KL,
    Average,
    ClassSum,
    Derivation,
    Formulas,
    H,
    equal,
    explicit,
    p_D,
    p_ref,
    p_w,
    w,
    w_ref,
)

page = Page("nine-measures", seed=seed)

# %% [markdown]
# (nine-measures-fundamental)=
# ## The measure that we would like to have
#
# Suppose for a moment that we knew the true model, and call its parameters $\tilde w$. We predict with $w$. Let the
# **total uncertainty** be the cross-entropy between the two. It splits by itself:

# %% tags=["hide-input", "symbolic"]
(
    Derivation(CE(p_w, p_ref))
    .step("The definition.", -ClassSum(p_w * sp.log(p_ref)))
    .step(
        r"Subtract and add $\sum_k p_w(k) \log p_w(k)$.",
        -ClassSum(p_w * sp.log(p_w)),
        ClassSum(p_w * (sp.log(p_w) - sp.log(p_ref))),
    )
    .step("A difference of logarithms is the logarithm of a ratio.", H(p_w), ClassSum(p_w * sp.log(p_w / p_ref)))
    .step("The definition of the divergence.", H(p_w), KL(p_w, p_ref))
)

# %% [markdown]
# The entropy is the **aleatoric** part: the randomness in our own model's prediction. The divergence is the
# **epistemic** part: what comes on top because our model is not the true one. It vanishes when the two agree. In short,
# TU = AU + EU.
#
# Mind the order. The *predicting* model comes first, so the question is "how surprised would the truth be by the
# classes that we predict?" That makes AU a property of our model, not of the world. The opposite order is the expected
# log loss, which {ref}`other-scores` takes up.
#
# ## Two choices
#
# We do not know the true model, and we have not said which model predicts. For each role there are three candidates.
#
# **Who predicts?** This chooses the row.
#
# - **A**: one given model $p_w$, such as the network that you deploy.
# - **B**: the posterior average $p_\mathcal{D} = \mathrm{E}_w[p_w]$, such as an ensemble's mean prediction.
# - **C**: a model drawn afresh from the posterior. We average the measure over the draws.
#
# **What stands for the truth?** This chooses the column.
#
# - **1**: one given reference model $p_{\tilde w}$, such as a larger network that you trust more.
# - **2**: the posterior average $p_\mathcal{D}$.
# - **3**: every model of the posterior, since any of them might be the true one. Again we average the measure.
#
# B and 2 average *before* the comparison, while C and 3 average *after* it. In code, each choice is one line.

# %% tags=["symbolic"]
rows = {"A": lambda f: f(p_w), "B": lambda f: f(p_D), "C": lambda f: Average(f(p_w), w)}
columns = {
    "1": lambda f: f(p_ref),
    "2": lambda f: f(p_D),
    "3": lambda f: Average(f(p_ref), w_ref),
}


def combine(row, column, compare):
    return rows[row](lambda p: columns[column](lambda q: compare(p, q)))


total = {f"TU({r}{c})": combine(r, c, CE) for r in rows for c in columns}
aleatoric = {f"AU({r})": rows[r](H) for r in rows}
epistemic = {f"EU({r}{c})": combine(r, c, KL) for r in rows for c in columns}

# %% [markdown]
# (nine-measures-table)=
# ## The table
#
# This is Table 1 of the paper. First come the nine totals.

# %% tags=["hide-input", "symbolic"]
Formulas(total)

# %% [markdown]
# The aleatoric part never looks at the truth, so there are only three, one for each row.

# %% tags=["hide-input", "symbolic"]
Formulas(aleatoric)

# %% [markdown]
# The epistemic parts are the totals with KL in the place of CE.

# %% tags=["hide-input", "symbolic"]
Formulas(epistemic)

# %% [markdown]
# Averaging both sides of an equation keeps it true, so TU = AU + EU survives in every cell. Sympy confirms this for any
# number of classes and any posterior.

# %% tags=["symbolic"]
for row in rows:
    for column in columns:
        parts = aleatoric[f"AU({row})"] + epistemic[f"EU({row}{column})"]
        assert equal(total[f"TU({row}{column})"], parts)

# %% [markdown]
# ## With a pencil
#
# Take the trick coin of the first chapter as an ensemble of two members, $(0.9, 0.1)$ and $(0.1, 0.9)$. The first
# predicts in row A, and the second is the reference in column 1.
#
# The divergence of either member from the other is $0.9 \log 9 - 0.1 \log 9 = 0.8 \log 9$, and from itself it is zero.
# EU(A1) is that one divergence. EU(C3) averages over all four ordered pairs, two of which are zero, so it is half as
# large. EU(C2) compares each member with the average $(0.5, 0.5)$, which is much closer.

# %% tags=["hide-input", "symbolic"]
trick_coin = sp.Matrix([[9, 1], [1, 9]]) / 10
pencil = {name: sp.expand_log(explicit(value, trick_coin), force=True) for name, value in epistemic.items()}
assert equal(pencil["EU(A1)"], sp.Rational(8, 10) * sp.log(9)) and equal(pencil["EU(C3)"], pencil["EU(A1)"] / 2)
Formulas({name: pencil[name] for name in ("EU(A1)", "EU(C3)", "EU(C2)")})

# %% [markdown]
# ## With the library
#
# `uqbook.decompose` takes an array of samples by classes and returns the whole table. Here are four members and three
# classes. Three of the members roughly agree, and the last dissents.

# %%
members = np.array([[0.7, 0.2, 0.1], [0.6, 0.3, 0.1], [0.8, 0.1, 0.1], [0.1, 0.3, 0.6]])
result = uqbook.decompose(probs=members, predictor=0, reference=-1)

for name, formula in (total | aleatoric | epistemic).items():
    assert np.isclose(result[name], float(explicit(formula, members)))

# %% tags=["hide-input"]
cells = [row + column for row in rows for column in columns]
values = [[result[f"TU({cell})"], result[f"AU({cell[0]})"], result[f"EU({cell})"]] for cell in cells]
page.table(
    pd.DataFrame(values, index=cells, columns=["TU", "AU", "EU"]),
    caption="One ensemble, one input and nine answers, in nats. Member 1 predicts, and member 4 is the reference.",
)

# %% [markdown]
# One picture holds all nine epistemic parts. Write down the divergence between every pair of candidates, the average
# included. Each measure is then one entry of that grid, or the mean of a block.

# %% tags=["hide-input"]
candidates = np.vstack([members, members.mean(axis=0)])
pairs = stats.entropy(candidates[:, None], candidates[None], axis=-1)
spans = {"A": (0, 1), "B": (4, 5), "C": (0, 4), "1": (3, 4), "2": (4, 5), "3": (0, 4)}
labels = ["1", "2", "3", "4", "avg"]

fig, axes = plots.subplots(3, 3, height=6.2, sharex=True, sharey=True)
for ax, cell in zip(axes.flat, cells, strict=True):
    (top, bottom), (left, right) = spans[cell[0]], spans[cell[1]]
    block = pairs[top:bottom, left:right].mean()
    assert np.isclose(block, result[f"EU({cell})"])
    sns.heatmap(pairs, ax=ax, cmap="Blues", cbar=False, linewidths=0.5, xticklabels=labels, yticklabels=labels)
    ax.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, ec="black", lw=2.5, clip_on=False))
    ax.set_title(f"EU({cell}) = {block:.2f}")
    ax.tick_params(length=0, labelrotation=0)
fig.colorbar(axes[0, 0].collections[0], ax=axes, label="KL divergence (nats)", shrink=0.5, pad=0.02)
fig.supxlabel("member that stands for the truth")
fig.supylabel("member that predicts")
page.figure(
    fig,
    caption="The same grid of divergences, nine times. Each measure is the mean of the outlined block. Column 1 is "
    "large because the reference is the dissenter, and B2 compares the average with itself.",
    alt="Nine copies of a five-by-five heat map, each with a different cell, row, column or block outlined.",
)

# %% [markdown]
# The table has 21 entries, but TU(B$j$) equals TU(C$j$) in each column $j$, and EU(B2) is always zero. That leaves 17,
# which the experiments compare. One more coincidence remains among them: TU(B/C2) and AU(B) are the same number,
# $\mathrm{H}(p_\mathcal{D})$, in two roles. {ref}`identities` proves all this.
#
# (nine-measures-names)=
# ## Old friends under new names
#
# Many entries were in use before the table existed (section 3.2 of the paper).
#
# | Entry | Known as | See |
# |---|---|---|
# | AU(A) | softmax entropy | {cite:t}`kirsch2021` |
# | AU(B), TU(B/C2) | predictive entropy | {cite:t}`houlsby2011,smith2018` |
# | AU(C) | expected or conditional entropy | {cite:t}`depeweg2018` |
# | EU(C2) | mutual information, BALD, information gain | {cite:t}`houlsby2011` |
# | EU(B3) | reverse mutual information | {cite:t}`malinin2021` |
# | EU(C3) | expected pairwise KL divergence | {cite:t}`malinin2021,schweighofer2023` |
# | A3 | the uncertainty of a given, pre-selected model | {cite:t}`quam2023` |
# | B2, B3, C2, C3 | Bayesian estimates of risk under the log score | {cite:t}`kotelevskii2024,hofman2024` |
#
# Note that the predictive entropy is a *total* in row C and an *aleatoric* part in row B. Whether a number counts as
# aleatoric depends on who predicts.
#
# (nine-measures-infinite)=
# ## Which measures can be infinite
#
# $\mathrm{KL}(p \,\|\, q)$ is infinite exactly when $q$ rules out a class that $p$ allows. An entropy is never above
# $\log K$, so TU is infinite exactly when EU is. A softmax never gives a true zero, but it comes close enough to
# matter. Watch what happens as one of three members grows sure that the other two are wrong.

# %% tags=["hide-input"]
gap = np.linspace(0, 20, 81)
logits = np.zeros((len(gap), 3, 2))
logits[:, :2, 0], logits[:, 2, 1] = 2, gap
dissent = uqbook.decompose(logits=logits)

fig, ax = plots.subplots(height=3.3)
for name in ("EU(A3)", "EU(C3)", "EU(B3)", "EU(C2)"):
    ax.plot(gap, dissent[name], color=plots.colour(name), marker=plots.marker(name), markevery=[-1], clip_on=False)
    ax.annotate(name, (gap[-1], dissent[name][-1]), xytext=(8, -3), textcoords="offset points")
ax.set(xlabel="the dissenter's gap between its two logits", ylabel="EU (nats)", xlim=(0, 20), ylim=(0, None))
page.figure(
    fig,
    caption="One overconfident member drives column 3 up without limit. The mutual information EU(C2) levels off.",
    alt="Three epistemic measures of column 3 rise in straight lines, while EU(C2) stays flat below one half.",
)

# %% [markdown]
# Column 2 is safe because the average contains every member: $p_\mathcal{D}(k) \ge p_w(k) / N$ for each of $N$ samples.
# The ratio inside the logarithm is then at most $N$, so EU(C2) is at most $\log N$. The same holds for EU(A2), *if* the
# predicting model is one of the samples. Often it is not: with dropout, for instance, the network that predicts has
# dropout switched off. Let us try both cases, with true zeros.

# %%
inside = uqbook.decompose(probs=[[0.5, 0.5, 0], [1, 0, 0]], predictor=0)
outside = uqbook.decompose(probs=[[0.5, 0.5, 0], [1, 0, 0]], predictor=[0.8, 0.1, 0.1])

# %% tags=["hide-input"]
extremes = pd.DataFrame(
    {"predictor is a sample": dict(inside), "predictor is not": dict(outside)}, index=list(epistemic)
)
assert list(extremes.index[np.isfinite(extremes.iloc[:, 0])]) == ["EU(A2)", "EU(B2)", "EU(C2)"]
assert list(extremes.index[np.isfinite(extremes.iloc[:, 1])]) == ["EU(B2)", "EU(C2)"]
page.table(extremes, caption="Only B2 and C2 are always finite. A2 needs samples that allow what the predictor allows.")

# %% [markdown]
# The library reports `inf` where the mathematics does. It adds no small constant inside the logarithm, because the
# result would then depend on that constant more than on the models.
#
# ## Exercises
#
# ```{exercise} One cell by hand
# :label: nine-measures-1
# An ensemble has the members $(0.8, 0.2)$, $(0.5, 0.5)$ and $(0.2, 0.8)$, and you deploy the first. Compute EU(A3) in
# nats, without `uqbook`.
# ```

# %% tags=["exercise"]
answer = ...
check("nine-measures-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} nine-measures-1
# :class: dropdown
# ```
# Average the first member's divergence from all three members. Its divergence from itself is zero, and still counts.

# %% tags=["solution"]
others = [0.8, 0.2], [0.5, 0.5], [0.2, 0.8]
answer = np.mean([stats.entropy([0.8, 0.2], other) for other in others])
assert check("nine-measures-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Reverse mutual information
# :label: nine-measures-2
# Write a function that takes a NumPy array of positive probabilities of the shape (samples, classes) and returns
# EU(B3).
# ```


# %% tags=["exercise"]
def reverse_mutual_information(probs):
    return ...


check("nine-measures-2", reverse_mutual_information)

# %% [markdown] tags=["solution"]
# ```{solution-start} nine-measures-2
# :class: dropdown
# ```
# The average predicts, so it goes first in each divergence.


# %% tags=["solution"]
def reverse_mutual_information(probs):
    average = probs.mean(axis=0)
    return (average * np.log(average / probs)).sum(axis=1).mean()


assert check("nine-measures-2", reverse_mutual_information)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Column 3 is never below column 2
# :label: nine-measures-3
# Prove that EU(A3) ≥ EU(A2) for every predicting model. Hint: take the difference, and recall that the logarithm is
# concave.
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} nine-measures-3
# :class: dropdown
# ```

# %% tags=["solution", "symbolic"]
against_each, mean_log = Average(CE(p_w, p_ref), w_ref), Average(sp.log(p_ref), w_ref)
(
    Derivation(epistemic["EU(A3)"], -epistemic["EU(A2)"])
    .step("The predictor's entropy cancels.", against_each, -CE(p_w, p_D))
    .step("Collect the terms of each class.", ClassSum(p_w * (sp.log(p_D) - mean_log)))
)

# %% [markdown] tags=["solution"]
# By Jensen's inequality the logarithm of an average is at least the average of the logarithms, so no term is negative.
# The argument works for any predicting distribution, and hence for rows B and C too.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The ceiling of the mutual information
# :label: nine-measures-4
# Experiment with `uqbook.decompose`. What is the largest EU(C2) that 5 members can reach with 100 classes? And 100
# members with 2 classes? Give the two numbers as a list.
# ```

# %% tags=["exercise"]
answer = [..., ...]
check("nine-measures-4", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} nine-measures-4
# :class: dropdown
# ```
# EU(C2) is at most $\log N$, and also at most $\mathrm{H}(p_\mathcal{D}) \le \log K$. Members that are certain and
# spread evenly over the classes reach the smaller bound here. A small ensemble therefore caps the mutual information,
# however many classes there are.

# %% tags=["solution"]
ensembles = np.eye(100)[:5], np.tile(np.eye(2), (50, 1))
answer = [uqbook.decompose(probs=probs)["EU(C2)"] for probs in ensembles]
assert check("nine-measures-4", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# They answer different questions, and all are the same formula, CE = H + KL.
#
# - The row says who predicts: one model, the average, or a random draw. It alone fixes the aleatoric part.
# - The column says what stands for the truth. Column 2 is the mildest, and column 3 can be driven by a single
#   overconfident sample.
# - Predictive entropy, expected entropy and mutual information are the cell C2.
#
# The table does not say which measure *works* best for a task. That is a matter for the experiments, starting with
# {ref}`misclassification`.

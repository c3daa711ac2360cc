# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (identities)=
# # The identities
#
# **The table of nine measures has 21 entries. How many of them tell you something new?**
#
# You need the definitions of {ref}`nine-measures`. The results are those of section 3.1 and appendix A.1 of
# {cite:t}`schweighofer2024`. Each proof holds for any number of classes and for any posterior, whether it is a density
# or a finite set of samples.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell", "symbolic"]
import numpy as np
import pandas as pd
import sympy as sp
from scipy import special

import uqbook
from uqbook import plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.plots import simplex
from uqbook.symbolic import (
    CE,
    KL,
    Average,
    ClassSum,
    Derivation,
    Formulas,
    Named,
    equal,
    explicit,
    measure,
    p_D,
    p_ref,
    p_w,
    q_D,
    q_ref,
    table,
    w,
    w_ref,
)

page = Page("identities", seed=seed)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A coincidence?
#
# Go back to the two members $(0.9, 0.1)$ and $(0.1, 0.9)$, whose average is $(0.5, 0.5)$. Three of their epistemic
# measures are easy to get with a pencil.

# %% tags=["hide-input", "symbolic"]
trick_coin = sp.Matrix([[9, 1], [1, 9]]) / 10
pencil = {
    name: sp.expand_log(explicit(measure(name), trick_coin), force=True) for name in ("EU(C2)", "EU(B3)", "EU(C3)")
}
assert equal(pencil["EU(C2)"] + pencil["EU(B3)"], pencil["EU(C3)"])
Formulas(pencil)

# %% [markdown]
# The first two add up to the third. The way from one member to another seems to split exactly at their average, which
# is surprising, since the KL divergence does not even obey the triangle inequality. One small fact explains this, and
# everything else in the chapter.
#
# (identities-totals)=
# ## Rows B and C have the same totals
#
# The cross-entropy is *linear in its first argument*. So it makes no difference whether we average the predicting
# models before or after we compare them with a reference.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(measure("TU(C1)"))
    .step("The definition.", -Average(ClassSum(p_w * sp.log(p_ref)), w))
    .step("Swap the sum and the average.", -ClassSum(Average(p_w * sp.log(p_ref), w)))
    .step("The reference does not depend on $w$.", -ClassSum(Average(p_w, w) * sp.log(p_ref)))
    .step(r"The average of $p_w$ is $p_\mathcal{D}$.", CE(p_D, p_ref))
    .step("", measure("TU(B1)"))
)

# %% [markdown]
# We used nothing about the reference, except that it stays put while $w$ varies. Put $p_\mathcal{D}$ in its place and
# you have column 2. Average both sides over $\tilde w$ and you have column 3. From now on we write TU(B/C1), TU(B/C2)
# and TU(B/C3).

# %% tags=["symbolic"]
for column in "123":
    assert equal(measure(f"TU(B{column})"), measure(f"TU(C{column})"))

# %% [markdown]
# (identities-zero)=
# ## EU(B2) is zero
#
# In B2 the average predicts, and also stands for the truth.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(measure("EU(B2)"))
    .step("The definition.", KL(p_D, p_D))
    .step("Each class's ratio is 1.", ClassSum(p_D * sp.log(1, evaluate=False)))
    .step("", 0)
)

# %% [markdown]
# So B2 declares all of its uncertainty aleatoric: TU(B/C2) = AU(B).
#
# (identities-aleatoric)=
# ## AU(B) is at least AU(C)
#
# Rows B and C divide the same total differently. The gap between their aleatoric parts is an old acquaintance.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(measure("AU(B)"), -measure("AU(C)"))
    .step("As EU(B2) is zero, AU(B) is the whole total.", measure("TU(B2)"), -measure("AU(C)"))
    .step("Rows B and C have the same totals.", measure("TU(C2)"), -measure("AU(C)"))
    .step("TU = AU + EU in the cell C2.", measure("EU(C2)"))
)

# %% [markdown]
# It remains to show that a divergence is never negative, which is *Gibbs' inequality*. Let $r_k$ be the ratio
# $p_{\tilde w}(k) / p_w(k)$.

# %% tags=["hide-input", "symbolic"]
ratio = Named("r_k", p_ref / p_w)
gibbs = (
    Derivation(KL(p_w, p_ref))
    .step("The definition.", -ClassSum(p_w * sp.log(ratio)))
    .step("Add zero: both distributions sum to 1.", -ClassSum(p_w * sp.log(ratio)), ClassSum(p_ref), -ClassSum(p_w))
    .step("Take out $p_w(k)$.", ClassSum(p_w * (ratio - 1 - sp.log(ratio))))
)
r = sp.Symbol("r", positive=True)
bracket = r - 1 - sp.log(r)
assert bracket.subs(r, 1) == 0 and bracket.diff(r).subs(r, 1) == 0 and bracket.diff(r, 2).is_positive
gibbs

# %% [markdown]
# The function $r - 1 - \log r$ is zero and flat at $r = 1$, and curves upwards everywhere. So no term is negative, and
# the sum is zero only if the two distributions agree. (A class with $p_w(k) = 0$ has no ratio. It contributes
# $p_{\tilde w}(k)$, which is not negative either.) Therefore every EU is at least zero, and AU(B) ≥ AU(C): averaging
# turns the members' disagreement into entropy.
#
# (identities-epistemic)=
# ## The epistemic parts differ by the mutual information
#
# If row B has more of the same total in its aleatoric part, it must have less in its epistemic part. Here is the direct
# proof, first for a fixed reference.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(measure("EU(C1)"))
    .step("The definition.", Average(ClassSum(p_w * sp.log(p_w / p_ref)), w))
    .step(
        r"Multiply and divide the ratio by $p_\mathcal{D}(k)$, and split the logarithm.",
        Average(ClassSum(p_w * sp.log(p_w / p_D)), w),
        Average(ClassSum(p_w * sp.log(p_D / p_ref)), w),
    )
    .step(
        "In the second term, only the factor $p_w(k)$ depends on $w$. Average it.",
        Average(KL(p_w, p_D), w),
        ClassSum(p_D * sp.log(p_D / p_ref)),
    )
    .step("", measure("EU(C2)"), measure("EU(B1)"))
)

# %% [markdown]
# Now let the reference range over the posterior too.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(measure("EU(C3)"))
    .step("The definition, with the averages swapped.", Average(Average(KL(p_w, p_ref), w), w_ref))
    .step(
        "The inner average is EU(C1), which we have just split.",
        Average(Average(KL(p_w, p_D), w), w_ref),
        Average(KL(p_D, p_ref), w_ref),
    )
    .step(r"The first term does not depend on $\tilde w$.", measure("EU(C2)"), measure("EU(B3)"))
)

# %% [markdown]
# That is the coincidence from the start of the chapter: the expected pairwise divergence is the mutual information plus
# the reverse mutual information {cite:p}`malinin2021,schweighofer2023`. It has a practical use. EU(C3) is defined over
# $N^2$ pairs of samples, but the right-hand side needs only $2N$ comparisons with the average.
#
# The proofs divide by probabilities, and so assume that these are positive. With zeros, the identities for TU and EU
# still hold, and both sides may be infinite.
#
# Move the members below and watch the identity hold.

# %% tags=["hide-input"]
members = np.array([[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.25, 0.15, 0.6]])
result = uqbook.decompose(probs=members)

fig, (left, right) = plots.subplots(1, 2, height=3)
simplex.triangle(left)
simplex.scatter(left, members, color=plots.PALETTE[0], s=70, label="members")
simplex.scatter(left, members.mean(axis=0), color="black", marker="X", s=70, label="average")
left.legend(loc="upper left", bbox_to_anchor=(-0.2, 1.02), handletextpad=0.1)
for name, place, base in [("EU(C3)", 0, 0), ("EU(C2)", 1, 0), ("EU(B3)", 1, result["EU(C2)"])]:
    bar = right.bar(place, result[name], bottom=base, color=plots.colour(name))
    right.bar_label(bar, [f"{name}\n{result[name]:.3f}"], label_type="center", color="white")
right.set(xticks=[], ylabel="nats")
page.interactive(
    "simplex",
    fig,
    caption="Each point of the triangle is a prediction over three classes. Wherever the members lie, EU(C2) and "
    "EU(B3) add up to EU(C3).",
    alt="Three members and their average in a triangle, beside a bar for EU(C3) that is as tall as the stacked bars "
    "for EU(C2) and EU(B3).",
)

# %% [markdown]
# (identities-numerical)=
# ## A check with numbers
#
# The library uses these identities to save time, so testing them on its output would prove nothing. Instead we compute
# every side from its own definition, with SciPy, and EU(C3) as the full double sum.

# %%
logits = 3 * rng.normal(size=(1000, 10, 5))  # inputs, samples, classes
probs = special.softmax(logits, axis=-1)
average, reference = probs.mean(axis=1, keepdims=True), probs[:, -1:]
predicting = {"B": average, "C": probs}
truth = {"1": reference, "2": average, "3": probs}

direct = {}
for row, p in predicting.items():
    direct[f"AU({row})"] = special.entr(p).sum(-1).mean(1)
    for column, q in truth.items():
        pairs = p[:, :, None], q[:, None, :]
        direct[f"TU({row}{column})"] = -special.xlogy(*pairs).sum(-1).mean((1, 2))
        direct[f"EU({row}{column})"] = special.rel_entr(*pairs).sum(-1).mean((1, 2))

# %% tags=["hide-input"]
identities = {
    "TU(C1)": ["TU(B1)"],
    "TU(C2)": ["TU(B2)"],
    "TU(C3)": ["TU(B3)"],
    "EU(B2)": [],
    "AU(B)": ["AU(C)", "EU(C2)"],
    "EU(C1)": ["EU(C2)", "EU(B1)"],
    "EU(C3)": ["EU(C2)", "EU(B3)"],
}
errors = {
    f"{name} = {' + '.join(terms) or 0}": abs(direct[name] - sum(direct[term] for term in terms)).max()
    for name, terms in identities.items()
}
library = uqbook.decompose(probs=probs)
errors["library = definitions"] = max(abs(library[name] - value).max() for name, value in direct.items())
assert max(errors.values()) < 1e-12
page.table(
    pd.Series(errors).map("{:.1g}".format).to_frame("largest error"),
    caption=f"Over {len(probs):,} random ensembles, the two sides differ only by rounding (in nats).",
)

# %% [markdown]
# (identities-two-sets)=
# ## When the truth has samples of its own
#
# So far one posterior has played both roles. You might instead predict with your most accurate models, and let a more
# diverse set stand for the truth. Call that set $q_{\tilde w}$ and its average $q_\mathcal{D}$. Linearity still holds,
# so rows B and C still share their totals, and this much survives in every column:

# %% tags=["hide-input", "symbolic"]
two_sets = table(two_sets=True)
for column in "123":
    assert equal(two_sets[f"EU(C{column})"] - two_sets[f"EU(B{column})"], two_sets["AU(B)"] - two_sets["AU(C)"])
(
    Derivation(measure("EU(C3)", two_sets))
    .step("EU is TU minus AU.", Average(Average(CE(p_w, q_ref), w_ref), w), -measure("AU(C)"))
    .step("Linearity in the first argument.", Average(CE(p_D, q_ref), w_ref), -measure("AU(C)"))
    .step("TU = AU + EU in the cell B3.", measure("EU(B3)", two_sets), measure("AU(B)"), -measure("AU(C)"))
)

# %% [markdown]
# But EU(B2) is now the divergence between two different averages, and EU(C2) is no longer the mutual information. The
# sum EU(C2) + EU(B3) counts that divergence once too often.

# %%
apart = uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]], truth=[[0.8, 0.2], [0.6, 0.4]])
excess = apart["EU(C2)"] + apart["EU(B3)"] - apart["EU(C3)"]
assert excess > 0 and np.isclose(excess, apart["EU(B2)"])

# %% tags=["remove-cell"]
assert equal(two_sets["EU(C2)"] + two_sets["EU(B3)"] - two_sets["EU(C3)"], KL(p_D, q_D))
page.glue(pairwise=apart["EU(C3)"], parts=apart["EU(C2)"] + apart["EU(B3)"], excess=excess)

# %% [markdown]
# Here EU(C3) is {glue:text}`pairwise:.3f` nats, the sum is {glue:text}`parts:.3f`, and EU(B2) is the difference,
# {glue:text}`excess:.3f`.
#
# ## Exercises
#
# ```{exercise} Fill in the table
# :label: identities-1
# A paper reports a predictive entropy of 1.20 nats, an expected entropy of 0.90 and an expected pairwise divergence of
# 0.75, all from one ensemble. What are EU(B3) and TU(B/C3)?
# ```

# %% tags=["exercise"]
answer = [..., ...]
check("identities-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} identities-1
# :class: dropdown
# ```
# The three numbers are AU(B), AU(C) and EU(C3). The first two give the mutual information.

# %% tags=["solution"]
answer = [0.75 - (1.20 - 0.90), 0.90 + 0.75]
assert check("identities-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A covariance in disguise
# :label: identities-2
# Prove that EU(C3) is the sum over the classes of the covariance between $p_w(k)$ and $\log p_w(k)$. Where do you need
# $w$ and $\tilde w$ to have the same posterior?
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} identities-2
# :class: dropdown
# ```

# %% tags=["solution", "symbolic"]
own = ClassSum(Average(p_w * sp.log(p_w), w))
together = Average(Average(p_w * sp.log(p_ref), w_ref), w)
apart = Average(p_w, w) * Average(sp.log(p_ref), w_ref)
(
    Derivation(measure("EU(C3)"))
    .step("Split the logarithm.", own, -ClassSum(together))
    .step("The two draws are independent.", own, -ClassSum(apart))
    .step(
        r"They have the same posterior, so rename $\tilde w$.",
        own,
        -ClassSum(Average(p_w, w) * Average(sp.log(p_w), w)),
    )
)

# %% [markdown] tags=["solution"]
# The mean of a product minus the product of the means is a covariance.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Two halves?
# :label: identities-3
# Take the members $(0.3 + d, 0.7 - d)$ and $(0.3 - d, 0.7 + d)$. What does the share EU(C2) / EU(C3) tend to as $d$
# shrinks to zero? What happens to it as $d$ nears 0.3? Enter the first limit.
# ```

# %% tags=["exercise"]
answer = ...
check("identities-3", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} identities-3
# :class: dropdown
# ```

# %% tags=["solution"]
for d in (0.3 - 1e-9, 0.25, 0.1, 0.001):
    close = uqbook.decompose(probs=[[0.3 + d, 0.7 - d], [0.3 - d, 0.7 + d]])
    answer = close["EU(C2)"] / close["EU(C3)"]
    print(f"d = {d:.9g}: the share is {answer:.3f}")
assert check("identities-3", answer)

# %% [markdown] tags=["solution"]
# Between nearby distributions the divergence is symmetric, so EU(C2) and EU(B3) become equal halves, and all three
# measures tell the same story. They part company when some member all but rules out a class. EU(B3) then grows without
# limit, and the share falls to zero.
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# Eight. Take the three aleatoric parts and EU(A1), EU(A2), EU(A3), EU(B1) and EU(B3). Every other entry follows by
# adding and subtracting, and the rank of a table of random results shows that no further linear identity is hiding.

# %%
assert np.linalg.matrix_rank(np.array(list(library.values())), tol=1e-8) == 8

# %% [markdown]
# - Rows B and C have the same totals, because the cross-entropy is linear in its first argument.
# - They differ in where they put the mutual information. Row B calls it aleatoric, and row C calls it epistemic.
# - Hence EU(C1) = EU(C2) + EU(B1) and EU(C3) = EU(C2) + EU(B3), while EU(B2) = 0.
#
# The last line needs one posterior on both sides. All of it needs linearity, which {ref}`other-scores` finds in every
# proper scoring rule, but not in the Rényi cross-entropy.

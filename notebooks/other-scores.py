# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (other-scores)=
# # Other scores
#
# Every measure so far charges a prediction $-\log q(k)$ when class $k$ happens. That price has no ceiling: one member
# that rules out a class can make EU infinite. Other prices exist. **Which parts of the framework depend on the
# logarithm, and which survive without it?**
#
# You need the table of {ref}`nine-measures` and {ref}`identities`. The chapter follows appendices A.3 to A.5 of
# {cite:t}`schweighofer2024`.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell"]
import itertools
import math

import numpy as np
import pandas as pd
import sympy as sp

from uqbook import Renyi, Rule, decompose, plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.symbolic import KL, Average, ClassSum, Derivation, Formulas, H, Named, explicit, measure, p_D, p_ref, p_w, w
from uqbook.symbolic.scores import AnyLoss, Score, Vote, alpha, length, renyi_divergence, renyi_entropy, renyi_table

page = Page("other-scores", seed=seed)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## From a loss to a decomposition
#
# A *scoring rule* is a loss $\ell(q, k)$ for having predicted $q$ when class $k$ happens. If outcomes follow $p_w$
# and $p_{\tilde w}$ is scored, we get an expected loss S, an entropy H and a divergence D:

# %% tags=["hide-input"]
rule = Score(AnyLoss)
Formulas(
    {
        rule.total(p_w, p_ref): ClassSum(p_w * AnyLoss(p_ref)),
        rule.entropy(p_w): rule.total(p_w, p_w),
        rule.divergence(p_w, p_ref): [rule.total(p_w, p_ref), -rule.entropy(p_w)],
    }
)

# %% [markdown]
# The entropy is what you lose even when you predict the truth, and the divergence is the surcharge for predicting
# something else. So S = H + D by construction, and we can again call the three TU, AU and EU. The log loss gives back
# the cross-entropy, Shannon's entropy and KL.
#
# A rule is *proper* if honesty is the best policy, which means that D is never negative. It is *strictly* proper if D
# is zero only for the truth {cite:p}`gneiting2007`. {cite:t}`kotelevskii2024` and {cite:t}`hofman2024` build measures
# of uncertainty on such rules.
#
# Try one with a pencil. The Brier loss is the squared distance from the prediction to the outcome, written as a vector
# with a single 1. Let a coin have $p = (0.9, 0.1)$. Predicting $p$ costs $0.1^2 + 0.1^2 = 0.02$ on heads and $1.62$ on
# tails, so H is $0.9 \times 0.02 + 0.1 \times 1.62 = 0.18$. Predicting $(0.5, 0.5)$ always costs $0.5$, so D is $0.32$.

# %%
coin = decompose(probs=[[0.9, 0.1], [0.5, 0.5]], rule="brier")
assert np.allclose([coin["AU(A)"], coin["EU(A1)"]], [0.18, 0.32])

# %% [markdown]
# (other-scores-rules)=
# ## Three rules
#
# **Brier.** With $\lVert q \rVert^2 = \sum_k q(k)^2$, the squared distance is
# $\ell(q, k) = 1 - 2 q(k) + \lVert q \rVert^2$.

# %% tags=["hide-input"]
brier = Score(lambda q: 1 - 2 * q + length(q) ** 2)
difference = Named(r"\big(p_w(k) - p_{\tilde w}(k)\big)", p_w - p_ref)
(
    Derivation(brier.total(p_w, p_ref))
    .step("Average the loss; probabilities sum to one.", 1, -2 * ClassSum(p_w * p_ref), length(p_ref) ** 2)
    .step("Complete the square.", 1, -(length(p_w) ** 2), ClassSum(difference**2))
)

# %% [markdown]
# The last term vanishes when the two agree. So the entropy is $1 - \lVert p_w \rVert^2$, the chance that two outcomes
# differ, and the divergence is the squared distance. It is symmetric, and never above 2.
#
# **Spherical.** The loss is $\ell(q, k) = 1 - q(k) / \lVert q \rVert$.

# %% tags=["hide-input"]
spherical = Score(lambda q: 1 - q / length(q))
overlap = Named(r"\langle p_w, p_{\tilde w} \rangle", ClassSum(p_w * p_ref))
cosine = Named(r"\cos\theta", overlap / (length(p_w) * length(p_ref)))
(
    Derivation(spherical.total(p_w, p_ref))
    .step("Average the loss.", 1, -overlap / length(p_ref))
    .step(r"Let $\theta$ be the angle between the two vectors.", 1, -length(p_w), length(p_w) * (1 - cosine))
)

# %% [markdown]
# The entropy is $1 - \lVert p_w \rVert$, and the divergence grows with the angle.
#
# **Zero-one.** Bet on the likeliest class, and lose 1 if another happens. Let $v(q, k)$ be 1 for the class that $q$
# votes for, and 0 for the rest.

# %% tags=["hide-input"]
zero_one = Score(lambda q: 1 - Vote(q))
best = Named(r"\max p_w", ClassSum(p_w * Vote(p_w)))
chosen = Named(r"p_w(\operatorname{argmax} p_{\tilde w})", ClassSum(p_w * Vote(p_ref)))
(
    Derivation(zero_one.divergence(p_w, p_ref))
    .step("Average both losses.", ClassSum(p_w * (1 - Vote(p_ref))), -ClassSum(p_w * (1 - Vote(p_w))))
    .step("Each vote picks out one class.", best, -chosen)
)

# %% [markdown]
# The entropy is $1 - \max p_w$, so the familiar *maximum softmax probability* is an AU in disguise. The divergence is
# zero whenever the two votes agree: this rule is proper, but not strictly. If classes tie, our library splits the vote
# between them.

# %% tags=["hide-input"]
rules = ["log", "brier", "spherical", "zero-one"]
names = dict(zip(rules, ["log", "Brier", "spherical", "zero-one"], strict=True))
heads = np.linspace(0.001, 0.999, 500)
coins = np.stack([heads, 1 - heads], axis=-1)[:, None]

fig, (left, right) = plots.subplots(1, 2, height=3.5, sharey=True)
for name, style in zip(rules, ["-", "--", "-.", ":"], strict=True):
    result = decompose(probs=coins, predictor=[0.8, 0.2], rule=name)
    left.plot(heads, result["AU(C)"], style, label=names[name])
    right.plot(heads, result["EU(A1)"], style)
left.set(xlabel="p(heads)", ylabel="expected loss", title="entropy of p", ylim=(-0.03, 1.5))
right.set(xlabel="q(heads)", title="divergence of (0.8, 0.2) from q")
fig.legend(loc="outside upper center", ncols=4)
page.figure(
    fig,
    caption="The entropies have much the same shape. The divergences do not: only the log score's has no ceiling, "
    "and the zero-one score sees nothing until the vote changes.",
    alt="Left, four entropies that all peak at a fair coin. Right, four divergences that are zero at 0.8. The log "
    "score's shoots up at both ends, and the zero-one score's is a single step at a half.",
)

# %% [markdown]
# Putting a rule's S, H and D into the nine cells gives the paper's Tables 2 to 4. We check the library against nothing
# but the losses.

# %%
losses = {
    "log": lambda q: -np.log(q),
    "brier": lambda q: 1 - 2 * q + q @ q,
    "spherical": lambda q: 1 - q / np.sqrt(q @ q),
    "zero-one": lambda q: 1.0 - (q == q.max()),
}
samples = rng.dirichlet([1, 1, 1, 1], size=5)
rows = {"A": samples[:1], "B": [samples.mean(0)], "C": samples}
columns = {"1": samples[-1:], "2": [samples.mean(0)], "3": samples}

for (name, loss), row, column in itertools.product(losses.items(), rows, columns):
    result = decompose(probs=samples, rule=name)
    total = np.mean([p @ loss(q) for p in rows[row] for q in columns[column]])
    aleatoric = np.mean([p @ loss(p) for p in rows[row]])
    assert np.isclose(result[f"TU({row}{column})"], total)
    assert np.isclose(result[f"AU({row})"], aleatoric)
    assert np.isclose(result[f"EU({row}{column})"], total - aleatoric)

# %% [markdown]
# (other-scores-identities)=
# ## The identities hold for every proper rule
#
# In the next two proofs the loss $\ell$ is left unknown, and so are the number of classes and the posterior. The first
# shows that rows B and C have the same total.


# %% tags=["hide-input"]
def of(name):
    return measure(name, rule.table)


(
    Derivation(of("TU(C1)"))
    .step("Definition.", Average(ClassSum(p_w * AnyLoss(p_ref)), w))
    .step("The loss does not depend on $w$.", ClassSum(AnyLoss(p_ref) * Average(p_w, w)))
    .step("That average is the average model.", ClassSum(p_D * AnyLoss(p_ref)))
    .step("Definition.", of("TU(B1)"))
)

# %% [markdown]
# Nothing was used about the second argument, so the same steps serve for columns 2 and 3. The rest is bookkeeping.

# %% tags=["hide-input"]
for column in "123":
    Derivation(of(f"TU(C{column})")).step("", of(f"TU(B{column})"))
    Derivation(of(f"EU(C{column})")).step("", of(f"EU(B{column})"), of("EU(C2)"))
Derivation(of("EU(B2)")).step("", 0)
(
    Derivation(of("EU(C3)"))
    .step("EU is TU minus AU.", of("TU(C3)"), -of("AU(C)"))
    .step("Rows B and C have the same total.", of("TU(B3)"), -of("AU(C)"))
    .step("Split that total.", of("EU(B3)"), of("AU(B)"), -of("AU(C)"))
    .step("AU(B) is TU(B2), and so TU(C2).", of("EU(B3)"), of("TU(C2)"), -of("AU(C)"))
    .step("EU is TU minus AU.", of("EU(B3)"), of("EU(C2)"))
)

# %% [markdown]
# The identities never needed the logarithm. They need only that an expected loss is *linear* in the distribution of
# outcomes. Properness adds that every EU is at least zero, and with it AU(B) ≥ AU(C).
#
# ## Does the choice matter?
#
# Here are three ensembles of two. In the first the members are unsure, and lean opposite ways. In the second both say
# heads, but one is far surer. In the third they contradict each other.

# %% tags=["hide-input"]
cases = {"0.6 and 0.4": [0.6, 0.4], "0.9 and 0.999999": [0.9, 0.999999], "0.9 and 0.1": [0.9, 0.1]}
ensembles = np.array([[[a, 1 - a] for a in case] for case in cases.values()])
verdicts = pd.DataFrame(
    {names[name]: decompose(probs=ensembles, rule=name)["EU(C3)"] for name in rules},
    index=pd.Index(cases, name="Members' p(heads)"),
)
assert list(verdicts.iloc[1] > verdicts.iloc[0]) == [True, False, False, False]
page.table(verdicts, caption="EU(C3) under four rules. Compare down a column: each rule has its own unit.")

# %% [markdown]
# All four rules put the contradiction first. But the log score ranks the second ensemble well above the first, and the
# others rank it below. If one chance in ten against one in a million matters to you, as it does for a rare disaster,
# use the log score. If only the decision matters, a bounded rule is closer to your question.
#
# (other-scores-own)=
# ## A rule of your own
#
# A `Rule` is an entropy and a divergence. Suppose that the classes are ordered, like grades of a disease, so that
# confusing neighbours is less serious than confusing extremes. The *ranked probability score* is a Brier score on the
# cumulative probabilities.

# %%
ranked = Rule(
    entropy=lambda p: (p.cumsum(-1) * (1 - p.cumsum(-1))).sum(-1),
    divergence=lambda p, q: ((p - q).cumsum(-1) ** 2).sum(-1),
    proper=True,
)
neighbours, extremes = [[1, 0, 0], [0, 1, 0]], [[1, 0, 0], [0, 0, 1]]
near, far = decompose(probs=[neighbours, extremes], rule=ranked)["EU(C2)"]
assert np.isclose(far, 2 * near)

# %% [markdown]
# Members that pick opposite ends now count twice as much as members that pick neighbours. `proper=True` lets the
# library use the identities, so that C3 costs $N$ evaluations instead of $N^2$.
#
# (other-scores-renyi)=
# ## Rényi's family
#
# There is another way to generalise: keep the logarithm, and change what is inside it. Rényi's entropy and divergence
# have an *order* $\alpha$ {cite:p}`vanerven2014`.

# %% tags=["hide-input"]
H_alpha = Named(r"\mathrm{H}_\alpha(p_w)", renyi_entropy(p_w))
D_alpha = Named(r"\mathrm{D}_\alpha(p_w\,\|\,p_{\tilde w})", renyi_divergence(p_w, p_ref))
Formulas({H_alpha: [H_alpha.definition()], D_alpha: [D_alpha.definition()]})

# %% [markdown]
# The paper takes AU $= \mathrm{H}_\alpha$ and EU $= \mathrm{D}_\alpha$, and *defines* TU as their sum (equation 38).
# Five orders have names. Those at 0, 1 and $\infty$ are limits.
#
# | $\alpha$ | Name | $\mathrm{H}_\alpha(p)$ | $\mathrm{D}_\alpha(p \,\Vert\, q)$ |
# |---|---|---|---|
# | $0$ | Hartley | $\log \#\{k : p(k) > 0\}$ | $-\log \sum_{k : p(k) > 0} q(k)$ |
# | $1/2$ | Bhattacharyya | $2 \log \sum_k \sqrt{p(k)}$ | $-2 \log \sum_k \sqrt{p(k) q(k)}$ |
# | $1$ | Shannon | $\mathrm{H}(p)$ | $\mathrm{KL}(p \,\Vert\, q)$ |
# | $2$ | collision | $-\log \sum_k p(k)^2$ | $\log \sum_k p(k)^2 / q(k)$ |
# | $\infty$ | min-entropy | $-\log \max_k p(k)$ | $\log \max_k p(k) / q(k)$ |
#
# The folded cell checks each line on one pair of distributions with three classes, against sympy's limit of the general
# formula and against `decompose(..., rule=Renyi(alpha))`.

# %% tags=["hide-cell"]
p, q = np.array([0.75, 0.25, 0]), np.array([0.25, 0.125, 0.625])
named_orders = {
    0: (np.log(np.count_nonzero(p)), -np.log(q[p > 0].sum())),
    sp.S.Half: (2 * np.log(np.sqrt(p).sum()), -2 * np.log(np.sqrt(p * q).sum())),
    1: (-p[:2] @ np.log(p[:2]), p[:2] @ np.log(p[:2] / q[:2])),
    2: (-np.log(p @ p), np.log((p**2 / q).sum())),
    sp.oo: (-np.log(p.max()), np.log((p / q).max())),
}
assert np.isclose(named_orders[2][1], np.log1p(((p - q) ** 2 / q).sum()))  # the chi-square form of equation 47

pair = sp.Matrix([p, q]).applyfunc(sp.nsimplify)
for order, expected in named_orders.items():
    limits = [float(sp.limit(explicit(formula, pair), alpha, order)) for formula in (H_alpha, D_alpha)]
    result = decompose(probs=[p, q], rule=Renyi(float(order)))
    assert np.allclose(limits, expected) and np.allclose([result["AU(A)"], result["EU(A1)"]], expected)

# %% tags=["hide-input"]
orders = np.geomspace(0.02, 50, 60)
results = [decompose(probs=[[0.7, 0.2, 0.1], [0.3, 0.3, 0.4]], rule=Renyi(order)) for order in orders]
curves = {name: np.array([result[name] for result in results]) for name in ("AU(A)", "EU(A1)")}
assert (np.diff(curves["AU(A)"]) < 0).all() and (np.diff(curves["EU(A1)"]) > 0).all()

fig, ax = plots.subplots(height=3.2)
ax.plot(orders, curves["AU(A)"], color=plots.colour("AU"), label="entropy, AU(A)")
ax.plot(orders, curves["EU(A1)"], "--", color=plots.colour("EU"), label="divergence, EU(A1)")
ax.axvline(1, color="grey", linewidth=1, zorder=0)
ax.set(xscale="log", xlabel="order α", ylabel="nats", ylim=(0, None))
ax.set_xticks([0.1, 1, 10], labels=["0.1", "1 (Shannon)", "10"])
ax.legend(loc="center left")
page.figure(
    fig,
    caption="A higher order lowers the entropy and raises the divergence, so the order decides which part looks "
    "larger. The predictor is (0.7, 0.2, 0.1) and the reference (0.3, 0.3, 0.4).",
    alt="Against the order, the entropy falls from log 3 and the divergence rises from zero. They cross near order 2.",
)

# %% [markdown]
# A low order counts every possible class almost alike. A high order looks only at the extreme one. Three things need
# care.
#
# (other-scores-renyi-identities)=
# ### The identities fail
#
# $\mathrm{H}_\alpha + \mathrm{D}_\alpha$ is not an expected loss, and is not linear in its first argument. Our proof
# no longer applies, and the result fails too, although appendix A.3 gives no warning. Take order 2, and the members
# $(0.9, 0.1)$ and $(0.1, 0.9)$.

# %% tags=["hide-input"]
members = sp.Matrix([[9, 1], [1, 9]]) / 10
exact = {name: explicit(formula, members) for name, formula in renyi_table(sp.Integer(2)).items()}
result = decompose(probs=[[0.9, 0.1], [0.1, 0.9]], rule=Renyi(2))
assert all(np.isclose(result[name], float(value)) for name, value in exact.items())

exact["EU(C2) + EU(B3)"] = sp.logcombine(exact["EU(C2)"] + exact["EU(B3)"])
assert abs(exact["TU(B3)"] - exact["TU(C3)"]) > 0.1 and abs(exact["EU(C3)"] - exact["EU(C2) + EU(B3)"]) > 0.1
Formulas(
    {
        name: [Named(rf"{sp.latex(exact[name])} \approx {float(exact[name]):.3f}", exact[name])]
        for name in ("TU(B3)", "TU(C3)", "EU(C3)", "EU(C2) + EU(B3)")
    }
)

# %% [markdown]
# Under a proper rule the first two would be equal, and so would the last two. Under Rényi, rows B and C are different
# measures, and C3 really does need all $N^2$ pairs.
#
# (other-scores-two-cross-entropies)=
# ### There are two Rényi cross-entropies
#
# After equation 38, the paper gives a "closed form" as equation 39:
#
# $$
# \frac{1}{1 - \alpha} \log \sum_k p(k)\, q(k)^{\alpha - 1} .
# $$
#
# It is a different quantity. The two agree when $p = q$ and in the limit $\alpha \to 1$, but not in general.

# %% tags=["hide-input"]
equation_38 = H_alpha + D_alpha
equation_39 = sp.log(ClassSum(p_w * p_ref ** (alpha - 1))) / (1 - alpha)
Derivation(equation_39.subs(p_ref, p_w)).step("", H_alpha)
for formula in (equation_38, equation_39):
    shannon = explicit(H(p_w) + KL(p_w, p_ref), members)
    assert np.isclose(float(sp.limit(explicit(formula, members), alpha, 1)), float(shannon))

values = [sp.logcombine(explicit(formula, members).subs(alpha, 2)) for formula in (equation_38, equation_39)]
assert abs(values[0] - values[1]) > 0.1
Formulas(
    {
        f"equation {number}": [Named(rf"{sp.latex(value)} \approx {float(value):.3f}", value)]
        for number, value in zip((38, 39), values, strict=True)
    }
)

# %% [markdown]
# Those are the values at order 2 for the same two members. Like the paper, we use equation 38.
#
# (other-scores-order-zero)=
# ### Order zero counts the support
#
# Equation 40 gives $\mathrm{H}_0 = \log K$. That holds only if every class is possible. The limit
# counts the classes with $p(k) > 0$.

# %%
hartley = decompose(probs=[[0.75, 0.25, 0]], rule=Renyi(0))["AU(A)"]
assert np.isclose(hartley, math.log(2))  # not log 3

# %% [markdown]
# A softmax never rules out a class, so for a network, order 0 gives an AU of $\log K$ and no EU at every input. The
# paper also calls $\mathrm{D}_0$ the "max-divergence". That name usually belongs to $\mathrm{D}_\infty$, the largest of
# the family; $\mathrm{D}_0$ is the smallest.
#
# (other-scores-reversed)=
# ## The reversed order
#
# One choice remains. In $\mathrm{CE}(p_w; p_{\tilde w})$ the outcomes follow the *predicting* model, and the truth is
# scored. Statisticians usually do the opposite: outcomes follow the truth, and the prediction is scored. That is the
# *pointwise risk*, the loss to expect at this input (appendix A.5):
#
# $$
# \mathrm{CE}(p_{\tilde w}; p_w) = \mathrm{H}(p_{\tilde w}) + \mathrm{KL}(p_{\tilde w} \,\|\, p_w).
# $$
#
# Now AU is the noise in the world, not the indecision of our model, so it belongs to the column. With `reverse=True`
# its keys are `AU(1)` to `AU(3)`. Let an overconfident model face a posterior that expects a fairly even coin.

# %%
arguments = {"probs": [[0.6, 0.4], [0.4, 0.6]], "predictor": [0.999, 0.001]}
forward, backward = decompose(**arguments), decompose(**arguments, reverse=True)

# %% tags=["hide-input"]
orders = pd.DataFrame(
    [
        [forward["TU(A2)"], forward["AU(A)"], forward["EU(A2)"]],
        [backward["TU(A2)"], backward["AU(2)"], backward["EU(A2)"]],
    ],
    index=pd.Index(["the paper's", "reversed"], name="Order"),
    columns=["TU", "AU", "EU"],
)
page.table(orders, caption="Measure A2 for an overconfident predictor, in nats. Only the reversed order sees its risk.")

forward, backward = decompose(probs=samples), decompose(probs=samples, reverse=True)
for reversed_cell, cell in {"B2": "B2", "B3": "C2", "C2": "B3", "C3": "C3"}.items():
    assert all(np.isclose(backward[f"{part}({reversed_cell})"], forward[f"{part}({cell})"]) for part in ("TU", "EU"))

# %% [markdown]
# The paper's order finds almost no aleatoric uncertainty, since this model hardly ever varies its answer. The reversed
# order reports the coin's own noise, and charges heavily for the overconfidence. The paper prefers its order because
# the predicting model is known and the truth is not. Prefer the reversed one if you want to forecast your loss.
#
# Where both sides come from the posterior, reversing brings nothing new. It leaves B2 and C3 alone, and swaps C2 with
# B3.
#
# ## Exercises
#
# ```{exercise} Brier by hand
# :label: other-scores-1
# Two members predict $(0.8, 0.2)$ and $(0.4, 0.6)$. Find AU(C) and EU(C2) under the Brier score.
# ```

# %% tags=["exercise"]
answer = [..., ...]
check("other-scores-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} other-scores-1
# :class: dropdown
# ```
# Average the two entropies. The average model is $(0.6, 0.4)$, and each member is 0.2 from it in both classes.

# %% tags=["solution"]
answer = [((1 - 0.8**2 - 0.2**2) + (1 - 0.4**2 - 0.6**2)) / 2, 2 * 0.2**2]
assert check("other-scores-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A cubic rule
# :label: other-scores-2
# Take the loss $\ell(q, k) = 1 - 3 q(k)^2 + 2 \sum_j q(j)^3$. Work out its divergence and write it as a function of
# two NumPy arrays. The classes are on the last axis, and any axes before it hold separate pairs. Is the rule proper?
# ```


# %% tags=["exercise"]
def cubic_divergence(p, q):
    return ...


check("other-scores-2", cubic_divergence)

# %% [markdown] tags=["solution"]
# ```{solution-start} other-scores-2
# :class: dropdown
# ```
# The expected loss is $1 + \sum_k (2 q^3 - 3 p q^2)$ and the entropy is $1 - \sum_k p^3$. Their difference factors as
# $\sum_k (p - q)^2 (p + 2 q)$, which is positive unless $p = q$. The rule is strictly proper.


# %% tags=["solution"]
def cubic_divergence(p, q):
    return (p**3 - 3 * p * q**2 + 2 * q**3).sum(-1)


assert check("other-scores-2", cubic_divergence)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Three measures in one
# :label: other-scores-3
# Prove that under the Brier score EU(C2) is the sum of the classes' variances, that EU(B3) equals it, and that EU(C3)
# is twice as large. What follows for ranking inputs?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} other-scores-3
# :class: dropdown
# EU(C2) is $\mathrm{E}_w \sum_k (p_w(k) - p_\mathcal{D}(k))^2$, and $p_\mathcal{D}(k)$ is the mean of $p_w(k)$, so each
# term is a variance. EU(B3) has the two arguments swapped, which does not change a squared distance. The identity then
# gives EU(C3) = EU(C2) + EU(B3) = 2 EU(C2). All three rank inputs alike, so choosing among them matters only under an
# asymmetric divergence.
# ```

# %% [markdown]
# ```{exercise} A negative mutual information
# :label: other-scores-4
# Under a proper rule, averaging models never lowers the entropy: AU(B) ≥ AU(C). Search random ensembles of two for a
# violation under Rényi's entropy. At which orders do you find one?
# ```

# %% tags=["exercise"]
ensembles = rng.dirichlet([0.5, 0.5, 0.5], size=(5_000, 2))
...

# %% [markdown] tags=["solution"]
# ```{solution-start} other-scores-4
# :class: dropdown
# ```
# Up to order 1 the entropy is concave, and Jensen's inequality forbids a violation. Above it, the entropy is not
# concave in general. Violations become commoner as the order rises.

# %% tags=["solution"]
ensembles = rng.dirichlet([0.5, 0.5, 0.5], size=(5_000, 2))
for order in (0.5, 1, 2, 5, math.inf):
    information = decompose(probs=ensembles, rule=Renyi(order))["mutual_information"]
    print(f"Order {order:>3g}: negative for {np.mean(information < -1e-12):.1%}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# - **The table and its identities do not depend on the logarithm.** They hold for every proper scoring rule, because an
#   expected loss is linear in the distribution of outcomes.
# - **The ranking does.** The log score alone among our four is unbounded, and weighs disagreement about unlikely
#   classes heavily. The zero-one score ignores everything but the vote.
# - **Rényi's family keeps the table and loses the identities**, which are guaranteed only at order 1.
# - **Reversing the order** turns TU into the expected loss, and moves AU from the predictor to the truth.
#
# Mathematics cannot pick the rule for you: that depends on what a wrong prediction costs. The experiments in this book
# use the log score, as the paper's do.

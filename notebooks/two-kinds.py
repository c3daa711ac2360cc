# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (two-kinds)=
# # Two kinds of not knowing
#
# **You give two coins a 50% chance of heads each. Can you be unsure about them in different ways?**
#
# You need one course in probability: expectations and Bayes' rule. Everything about entropy is explained here.
#
# The first coin is an old friend. You have tossed it thousands of times and know that it is fair. The second is a
# trick coin from a magician's box. It lands on one side nine times in ten, but nobody told you which side.
#
# Either way, the next toss is an even bet. Yet watching ten more tosses of the fair coin would teach you nothing, while
# ten tosses of the trick coin would give its secret away. Uncertainty that lies in the toss itself is called
# **aleatoric**, from the Latin for a die. Uncertainty that lies in your ignorance of the coin is called **epistemic**,
# from the Greek for knowledge.
#
# A classifier meets both. A smudged digit may really be a 3 or an 8, and no amount of training will settle it. A
# picture of a shoe puzzles a digit classifier for another reason: it has seen nothing like it. This chapter puts
# numbers on the two kinds.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell", "symbolic"]
import numpy as np
import pandas as pd
import sympy as sp
from scipy import stats

import uqbook
from uqbook import plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.symbolic import CE, KL, Average, ClassSum, Derivation, Formulas, H, equal, p_D, p_ref, p_w, w

page = Page("two-kinds", seed=seed)
rng = np.random.default_rng(seed)

# %% [markdown]
# (two-kinds-entropy)=
# ## NegativeLogDensity, and three ways to average it
#
# If you gave an outcome the probability $q$ and it happens, your *surprise* is $-\log q$. A certain outcome brings no
# surprise, and one that you ruled out brings an infinite amount. We use natural logarithms, so the unit is the *nat*.
# A fair toss brings $\log 2$ nats, which is one bit.
#
# Take two distributions over $K$ classes, and call them $p_w$ and $p_{\tilde w}$ after the parameters $w$ and
# $\tilde w$ of the models that produce them. For a coin, $K = 2$.

# %% tags=["hide-input", "symbolic"]
Formulas({quantity: quantity.definition() for quantity in (H(p_w), CE(p_w, p_ref), KL(p_w, p_ref))})

# %% [markdown]
# - The **entropy** $\mathrm{H}$ is your average surprise when outcomes follow the distribution that you believe.
# - The **cross-entropy** $\mathrm{CE}$ is your average surprise when outcomes follow the first distribution and you
#   believe the second.
# - The **Kullback–Leibler divergence** $\mathrm{KL}$ is the part of that surprise which comes from the mismatch.
#   Split the logarithm of the ratio, and you find $\mathrm{CE} = \mathrm{H} + \mathrm{KL}$.
#
# A class of probability zero never occurs, so it adds nothing to an average: $0 \log 0$ counts as $0$.

# %% tags=["hide-input"]
chance, belief = 0.3, np.linspace(0.005, 0.995, 400)
floor = stats.entropy([chance, 1 - chance])
surprise = -chance * np.log(belief) - (1 - chance) * np.log(1 - belief)

fig, ax = plots.subplots(height=3.2)
ax.fill_between(belief, floor, color=plots.colour("AU"), alpha=0.25, linewidth=0)
ax.fill_between(belief, floor, surprise, color=plots.colour("EU"), alpha=0.25, linewidth=0)
ax.plot(belief, surprise, color=plots.colour("TU"))
ax.text(0.5, 0.26, "entropy", ha="center")
ax.text(0.86, 0.8, "divergence", ha="center")
ax.text(0.76, 1.3, "cross-entropy", ha="right", color=plots.colour("TU(B/C3)"))
ax.set(xlabel="believed chance of heads", ylabel="average surprise (nats)", xlim=(0, 1), ylim=(0, 2))
page.figure(
    fig,
    caption=f"A coin lands heads with chance {chance}. No belief takes the average surprise below the coin's entropy, "
    "and a wrong belief adds a divergence on top.",
    alt="A U-shaped cross-entropy curve that touches a flat band of entropy where the belief is right.",
)

# %% [markdown]
# (two-kinds-decomposition)=
# ## The usual way to split uncertainty
#
# Describe what you know about the coin by a **posterior**: a probability for each model $w$, given the data
# $\mathcal{D}$ that you have seen. Write $\mathrm{E}_w$ for the average over it. For the trick coin, the posterior puts
# one half on $p_w = (0.9, 0.1)$ and one half on $(0.1, 0.9)$. Your best bet is the average prediction,
#
# $$p_\mathcal{D} = \mathrm{E}_w[p_w],$$
#
# also called the *posterior predictive*. Its entropy is the usual measure of total uncertainty, and it falls into two
# parts. Sympy checks each line of a chain like the next one while the book is built; unfold the code to see how. Where
# a step is only assumed, the text says so.

# %% tags=["hide-input", "symbolic"]
(
    Derivation(H(p_D))
    .step("The definition of entropy.", -ClassSum(p_D * sp.log(p_D)))
    .step(r"Write the first $p_\mathcal{D}$ as an average.", -ClassSum(Average(p_w, w) * sp.log(p_D)))
    .step("The logarithm does not depend on $w$, so the average can move to the front.", Average(CE(p_w, p_D), w))
    .step("Cross-entropy is entropy plus divergence.", Average(H(p_w), w), Average(KL(p_w, p_D), w))
)

# %% [markdown]
# The first term is the **expected entropy**: the surprise that would remain, on average, if someone told you which
# coin you hold. It serves as the aleatoric uncertainty, AU. The second is the **mutual information** between the toss
# and the coin: how much you expect one toss to teach you. It serves as the epistemic uncertainty, EU
# {cite:p}`houlsby2011,depeweg2018`. Their sum is the total uncertainty, TU.
#
# With a pencil: both coins have $\mathrm{TU} = \log 2$. The fair coin's posterior holds one model, so all of that is
# aleatoric. Either side of the trick coin has the entropy $-0.9 \log 0.9 - 0.1 \log 0.1$, and the rest is epistemic.
# The library agrees. We add a third coin, about which you know nothing: every chance of heads is equally plausible.
# (The next section explains the C and the 2 in the library's names.)

# %%
coins = {
    "fair coin": uqbook.decompose(probs=[[0.5, 0.5]]),
    "trick coin": uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]]),
    "unknown coin": uqbook.dirichlet.decompose([1, 1]),  # a uniform posterior
}

# %% tags=["hide-input"]
parts = {"TU": "TU(C2)", "AU": "AU(C)", "EU": "EU(C2)"}
split = pd.DataFrame({part: {name: coin[key] for name, coin in coins.items()} for part, key in parts.items()})
page.table(split, caption="Three coins with the same total uncertainty, in nats, divided in three different ways.")

# %% tags=["remove-cell"]
assert np.allclose(split["TU"], np.log(2)) and np.allclose(split["AU"] + split["EU"], split["TU"])
assert np.isclose(split.loc["trick coin", "AU"], -0.9 * np.log(0.9) - 0.1 * np.log(0.1))
assert 0 == split.loc["fair coin", "EU"] < split.loc["unknown coin", "EU"] < split.loc["trick coin", "EU"]
page.glue(trick=split.loc["trick coin", "EU"], unknown=split.loc["unknown coin", "EU"])

# %% [markdown]
# ## What is wrong with it
#
# The split is exact. The trouble lies in what we take its parts to mean.
#
# **It treats the average as the truth.** The divergence compares each model with $p_\mathcal{D}$. For the trick coin,
# $p_\mathcal{D}$ is a fair coin, and you know for certain that the coin is not fair {cite:p}`schweighofer2023`.
#
# **It ignores the model that you use.** Suppose that you deploy one network, as most people do. That network may be
# typical of the posterior or an outlier, and the split gives the same three numbers {cite:p}`quam2023`.
#
# **More ignorance need not give more EU.** You know a great deal about the trick coin, and its EU is
# {glue:text}`trick:.3f` nats. You know nothing about the third coin, and its EU is only {glue:text}`unknown:.3f`.
# Mutual information measures how much the plausible models conflict, which is not quite ignorance
# {cite:p}`wimmer2023`.
#
# {cite:t}`schweighofer2024` answer the first two objections by making two hidden choices explicit. Uncertainty is a
# cross-entropy between a model that *predicts* and a model that stands for the *truth*. Each role can be played by one
# given model, by the average, or by every model of the posterior in turn:
#
# | | one model | the average | each in turn |
# |---|---|---|---|
# | predicts | A | B | C |
# | stands for the truth | 1 | 2 | 3 |
#
# That makes nine measures, A1 to C3, and the usual one is C2. {ref}`nine-measures` treats them in general. Here we work
# them out for one coin.
#
# (two-kinds-beta)=
# ## One head and two tails
#
# Toss the unknown coin three times, and suppose that you see one head and two tails. Let $\theta$ be its chance of
# heads. Bayes' rule multiplies the flat prior by the likelihood $\theta(1 - \theta)^2$ and normalises. The result is
# called Beta(2, 3), and it is the example of appendix B.1 in {cite:t}`schweighofer2024`.

# %% tags=["symbolic"]
theta, theta_ref = sp.symbols(r"\theta \tilde{\theta}", positive=True)
likelihood = theta * (1 - theta) ** 2
density = likelihood / sp.integrate(likelihood, (theta, 0, 1))


def expect(quantity, variable):
    """The posterior average over `variable`."""
    weighted = sp.expand(quantity * density.subs(theta, variable))
    return sp.integrate(weighted, (variable, 0, 1))


Formulas({"density": density, "mean": expect(theta, theta)})

# %% [markdown]
# Now let each role be played in each of the three ways. The given predicting model has the chance $\theta$, and the
# given stand-in for the truth has $\tilde\theta$.


# %% tags=["symbolic"]
def cross_entropy(p, q):
    return -p * sp.log(q) - (1 - p) * sp.log(1 - q)


def three_ways(quantity, variable):
    """With one given coin, with the average coin, and averaged over all coins."""
    average_coin = expect(theta, theta)
    return quantity, quantity.subs(variable, average_coin), expect(quantity, variable)


entropies = three_ways(cross_entropy(theta, theta), theta)
beta = dict(zip(["AU(A)", "AU(B)", "AU(C)"], entropies, strict=True))
columns = three_ways(cross_entropy(theta, theta_ref), theta_ref)
for column, against in zip("123", columns, strict=True):
    for row, total in zip("ABC", three_ways(against, theta), strict=True):
        beta[f"TU({row}{column})"] = total
        beta[f"EU({row}{column})"] = total - beta[f"AU({row})"]

# %% [markdown]
# Rows B and C come out with the same totals, which is no accident ({ref}`identities`), so we list them together.
# Each EU is a total minus the AU of its row.

# %% tags=["hide-input", "symbolic"]
assert all(equal(beta[f"TU(B{column})"], beta[f"TU(C{column})"]) for column in "123")
shown = [name for name in sorted(beta) if name.startswith(("AU", "TU(A", "TU(B"))]
Formulas({name.replace("TU(B", "TU(B/C"): beta[name] for name in shown})

# %% [markdown]
# Where no given model takes part, the measures are plain numbers.

# %% tags=["hide-input"]
fixed = ["B2", "B3", "C2", "C3"]
numbers = pd.DataFrame(
    [[float(beta[name]) for name in (f"TU({cell})", f"AU({cell[0]})", f"EU({cell})")] for cell in fixed],
    index=fixed,
    columns=["TU", "AU", "EU"],
)
assert beta["EU(B2)"] == 0 and beta["EU(C3)"] == sp.Rational(1, 5)
page.table(numbers, caption="Beta(2, 3), in nats. EU(B2) is exactly 0 and EU(C3) is exactly 1/5.", digits=4)

# %% [markdown]
# The other measures depend on the given model, so they are curves.

# %% tags=["hide-input"]
grid = np.linspace(0.004, 0.996, 300)
panels = {
    r"predicting model $\theta$": {"TU": ["TU(A2)", "TU(A3)"], "EU": ["EU(A2)", "EU(A3)"]},
    r"stand-in for the truth $\tilde\theta$": {"TU": ["TU(B1)"], "EU": ["EU(B1)", "EU(C1)"]},
}
fig, axes = plots.subplots(2, 2, height=5.4, sharex=True, sharey=True)
for column, (label, families) in zip(axes.T, panels.items(), strict=True):
    for ax, (family, names) in zip(column, families.items(), strict=True):
        ax.fill_between(grid, 0.25 * sp.lambdify(theta, density)(grid), color="0.9", linewidth=0)
        for name, style in zip(names, ("-", "--"), strict=False):
            curve = sp.lambdify((theta, theta_ref), beta[name])(grid, grid)
            ax.plot(grid, curve, style, color=plots.colour(name), label=name.replace("TU(B", "TU(B/C"))
        ax.set(xlim=(0, 1), ylim=(0, 1.7), xticks=[0, 0.4, 1], ylabel=f"{family} (nats)", xlabel=label)
axes[0, 0].plot(grid, sp.lambdify(theta, beta["AU(A)"])(grid), ":", color=plots.colour("AU(A)"), label="AU(A)")
for ax in axes.flat:
    ax.legend(loc="upper left", bbox_to_anchor=(0.06, 1.04))
    ax.label_outer()
page.figure(
    fig,
    caption="The Beta(2, 3) posterior (grey, not to scale) and the measures that depend on one given coin. An extreme "
    "predicting model costs a finite amount (left). An extreme stand-in for the truth costs without limit (right).",
    alt="Four panels. On the left, totals are straight lines and epistemic parts are shallow bowls. On the right, all "
    "curves rise steeply towards both ends.",
)

# %% [markdown]
# Look at the lower left. If you predict with $\theta = 0.4$, the posterior mean, then EU(A2) is zero, as though three
# tosses had told you everything. EU(A3) is not fooled, because it remembers that the coin could be many other things.
#
# (two-kinds-data)=
# ## More data removes only one kind
#
# After $h$ heads and $t$ tails the posterior is Beta($h + 1$, $t + 1$). Let us toss a coin whose chance of heads is 0.3
# a thousand times, follow the measures, and repeat the whole experiment to see how much luck matters.

# %%
repeats, tosses = 200, np.arange(1, 1001)
heads = (rng.random((repeats, len(tosses))) < chance).cumsum(axis=1)
counts = np.stack([heads, tosses - heads], axis=-1)
learning = uqbook.dirichlet.decompose(counts + 1)

# %% tags=["hide-input"]
assert np.allclose(learning["EU(C3)"], 1 / (tosses + 2))
fig, ax = plots.subplots(height=3.4)
for name, style in {"AU(C)": "-", "EU(C3)": "--", "EU(C2)": "-"}.items():
    low, middle, high = np.quantile(learning[name], [0.1, 0.5, 0.9], axis=0)
    ax.fill_between(tosses, low, high, color=plots.colour(name), alpha=0.2, linewidth=0)
    ax.plot(tosses, middle, style, color=plots.colour(name), label=name)
ax.axhline(floor, color="0.3", linestyle=":", linewidth=1.2, label="the coin's entropy")
ax.set(xscale="log", xlabel="tosses seen", ylabel="uncertainty (nats)", xlim=(1, 1000), ylim=(0, 0.72))
ax.legend(loc="center right", bbox_to_anchor=(1, 0.4))
page.figure(
    fig,
    caption="Epistemic uncertainty drains away, and aleatoric uncertainty settles at the coin's own entropy. Lines are "
    f"medians of {repeats} repeats, and bands hold the middle 80%.",
    alt="Over a thousand tosses, two epistemic curves fall to zero while the aleatoric curve levels off.",
)
page.glue(au_end=np.median(learning["AU(C)"][:, -1]), eu_end=np.median(learning["EU(C2)"][:, -1]), floor=floor)

# %% [markdown]
# This is the defining difference. After a thousand tosses the median EU(C2) is {glue:text}`eu_end:.4f` nats, and EU(C3)
# is exactly $1 / (h + t + 2)$, whatever the tosses showed. The median AU(C) is {glue:text}`au_end:.3f`, beside
# the coin's true entropy of {glue:text}`floor:.3f`. Early on, AU(C) is only a guess at that entropy, and the band shows
# that it can lie on either side.
#
# ## When you have only samples
#
# For a coin we could integrate. For a neural network we have a handful of **samples** from the posterior, such as the
# members of an ensemble, and we average over those. Try it on a posterior whose exact answer we know.

# %% tags=["hide-input"]
sizes, draws = [2, 3, 5, 10, 20, 50], 2000
estimates = [uqbook.decompose(probs=rng.dirichlet([2, 3], size=(draws, size))) for size in sizes]

fig, ax = plots.subplots(height=3.2)
for name in ("EU(C3)", "EU(C2)"):
    means = [estimate[name].mean() for estimate in estimates]
    ax.plot(sizes, means, color=plots.colour(name), marker=plots.marker(name), label=name)
    ax.axhline(float(beta[name]), color=plots.colour(name), linestyle=":", linewidth=1.2)
ax.set(xscale="log", xlabel="posterior samples N", ylabel="mean estimate (nats)", ylim=(0, 0.22))
ax.set_xticks(sizes, sizes)
ax.minorticks_off()
ax.legend(loc="lower right", ncols=2)
page.interactive(
    "beta",
    fig,
    caption="Estimates from a few samples fall short of the exact epistemic uncertainty. More samples close the gap.",
    alt="For Beta(2, 3), mean estimates of EU(C2) and EU(C3) rise towards their exact values as samples are added.",
)

# %% [markdown]
# A few samples agree with their own average better than they agree with the true one, so EU comes out too low.
# {ref}`estimating` measures this bias and corrects it.
#
# ## Exercises
#
# ```{exercise} A lopsided box
# :label: two-kinds-1
# A coin is either fair or has two heads, and you find both equally likely. Compute the mutual information between the
# next toss and the kind of coin, in nats, without `uqbook`.
# ```

# %% tags=["exercise"]
answer = ...
check("two-kinds-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} two-kinds-1
# :class: dropdown
# ```
# The average coin lands heads three times in four. The fair coin has the entropy $\log 2$, and the other has none.

# %% tags=["solution"]
answer = stats.entropy([0.75, 0.25]) - (np.log(2) + 0) / 2
assert check("two-kinds-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The best belief
# :label: two-kinds-2
# A coin lands heads with chance $\theta$, where $0 < \theta < 1$, and you believe $\tilde\theta$. Prove what the first
# figure shows: your average surprise is smallest at $\tilde\theta = \theta$, and nowhere else.
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} two-kinds-2
# :class: dropdown
# ```
# Differentiate with respect to the belief.

# %% tags=["solution", "symbolic"]
(
    Derivation(sp.Derivative(cross_entropy(theta, theta_ref), theta_ref))
    .step("Term by term.", -theta / theta_ref, (1 - theta) / (1 - theta_ref))
    .step("Over one denominator.", (theta_ref - theta) / (theta_ref * (1 - theta_ref)))
)

# %% [markdown] tags=["solution"]
# The denominator is positive, so the surprise falls while $\tilde\theta < \theta$ and rises afterwards.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Can data make you less sure?
# :label: two-kinds-3
# Start from the unknown coin, see 20 heads in a row, and then one tail. By what factor does that tail multiply the
# mutual information? Guess first. `uqbook.dirichlet.decompose([a, b])` gives the measures of Beta($a$, $b$).
# ```

# %% tags=["exercise"]
answer = ...
check("two-kinds-3", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} two-kinds-3
# :class: dropdown
# ```

# %% tags=["solution"]
before, after = uqbook.dirichlet.decompose([[21, 1], [21, 2]])["EU(C2)"]
answer = after / before
assert check("two-kinds-3", answer) and answer > 1
print(f"The factor is {answer:.3f}.")

# %% [markdown] tags=["solution"]
# The mutual information rises. A surprising observation can reopen a question that had seemed closed. Data lowers it
# in the long run, but not with every toss.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Write the split
# :label: two-kinds-4
# Write a function that takes a NumPy array of probabilities, with a row for each equally likely model and a column for
# each outcome. It returns three numbers, in nats: the total, the aleatoric and the epistemic uncertainty. Use no
# `uqbook`. A probability may be exactly 0, as for a coin with two heads.
# ```


# %% tags=["exercise"]
def split(probs):
    return ...


check("two-kinds-4", split)

# %% [markdown] tags=["solution"]
# ```{solution-start} two-kinds-4
# :class: dropdown
# ```
# The two entropies differ only in whether we average first or last. What never happens adds nothing to an entropy, so
# $0 \log 0$ counts as 0.


# %% tags=["solution"]
def split(probs):
    def entropy(p):
        return -np.sum(p[p > 0] * np.log(p[p > 0]))

    total = entropy(probs.mean(axis=0))
    aleatoric = np.mean([entropy(p) for p in probs])
    return total, aleatoric, total - aleatoric


assert check("two-kinds-4", split)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# Yes. The fair coin's uncertainty is aleatoric, and much of the trick coin's is epistemic.
#
# - One predicted distribution cannot tell the two kinds apart. You need a posterior over models, or samples from one.
# - More data removes epistemic uncertainty and leaves aleatoric uncertainty.
# - The usual split, predictive entropy = expected entropy + mutual information, is one of nine.
#
# All of these numbers describe *your posterior*. If the prior rules out the real coin, or all members of an ensemble
# make the same mistake, EU can be zero while the prediction is wrong.

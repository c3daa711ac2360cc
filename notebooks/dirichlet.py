# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (dirichlet)=
# # The Dirichlet view
#
# **An ensemble reports its average prediction and its mutual information. What does that tell you about the entropy of
# a single member?**
#
# You need {ref}`identities`, and to be willing to differentiate under an integral sign. We follow sections 3 and 4 and
# appendix D of {cite:t}`kirsch2021`, who ask this because one network's softmax entropy is often used as if it measured
# epistemic uncertainty. Along the way we get all nine measures in closed form.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell", "symbolic"]
import itertools

import numpy as np
import pandas as pd
import sympy as sp
from scipy import integrate, optimize, special, stats

import uqbook
from uqbook import dirichlet, plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.plots import simplex
from uqbook.symbolic import (
    Average,
    ClassSum,
    Derivation,
    Formulas,
    H,
    K,
    Named,
    explicit,
    k,
    p_D,
    p_ref,
    p_w,
    q_D,
    q_ref,
    w,
)

page = Page("dirichlet", seed=seed)
rng = np.random.default_rng(seed)

# %% [markdown]
# (dirichlet-proposition)=
# ## A first answer, for any posterior
#
# Take two inputs with the same predictive entropy. If the first has more mutual information, less is left for its
# expected entropy. So some member must be *more* confident on the input that the ensemble knows *less* about.
#
# ```{prf:proposition} Proposition 3.1 of Kirsch et al.
# :label: dirichlet-reversal
# Let the models predict $p_w$ at one input and $q_w$ at another, with mutual informations $I_p > I_q + \delta$ and with
# $|\mathrm{H}(p_\mathcal{D}) - \mathrm{H}(q_\mathcal{D})| \le \epsilon$. Then the models for which
#
# $$\mathrm{H}(p_w) - \mathrm{H}(q_w) < \epsilon - \delta$$
#
# have a positive posterior probability.
# ```
#
# To prove it, average the left-hand side.

# %% tags=["hide-input", "symbolic"]
q_w = q_ref.func(q_ref.args[0], w, k)
information_p, information_q = Named("I_p", H(p_D) - Average(H(p_w), w)), Named("I_q", H(q_D) - Average(H(q_w), w))
(
    Derivation(Average(H(p_w) - H(q_w), w))
    .step("Averages are linear.", Average(H(p_w), w), -Average(H(q_w), w))
    .step(
        "Expected entropy is predictive entropy minus mutual information.",
        H(p_D),
        -H(q_D),
        -information_p,
        information_q,
    )
)

# %% [markdown]
# The first two terms come to at most $\epsilon$, and the last two to less than $-\delta$. A quantity whose average is
# below $\epsilon - \delta$ must itself be below that value with positive probability. That is the whole proof.
#
# The proposition promises a reversed order only if $\delta \ge \epsilon$, and it does not say how many members are
# affected. To say more we need a model of how the members are spread.
#
# ## A distribution over predictions
#
# The **Dirichlet distribution** $\mathrm{Dir}(\alpha)$ is the Beta distribution for $K$ classes. A draw is a whole
# vector of probabilities $p = (p_1, \dots, p_K)$, and here it plays the part of one member's prediction. As in the
# paper, $p_k$ is short for $p(k)$. The density is
#
# $$
# \frac{1}{B(\alpha)} \prod_k p_k^{\alpha_k - 1}, \quad
# B(\alpha) = \frac{\prod_k \Gamma(\alpha_k)}{\Gamma(\alpha_0)},
# $$
#
# where $\alpha_0 = \sum_k \alpha_k$. The mean is $p_\mathcal{D}(k) = \alpha_k / \alpha_0$, and the *concentration*
# $\alpha_0$ says how tightly the draws gather around it.

# %% tags=["hide-input"]
centre = np.array([0.5, 0.3, 0.2])
fig, axes = plots.subplots(2, 3, height=4.2, height_ratios=[3, 2], sharey="row")
for (above, below), concentration in zip(axes.T, (0.5, 4, 50), strict=True):
    draws = rng.dirichlet(concentration * centre, size=5000)
    simplex.triangle(above)
    simplex.scatter(above, draws[:400], s=8, alpha=0.4, color=plots.PALETTE[0], linewidths=0)
    simplex.scatter(above, centre, color="black", marker="X")
    above.set_title(rf"$\alpha_0 = {concentration}$")
    below.hist(stats.entropy(draws, axis=1), np.linspace(0, np.log(3), 23), density=True, color=plots.colour("AU(A)"))
    below.set(xlabel="entropy (nats)", xticks=[0, 0.5, 1])
axes[1, 0].set_ylabel("density")
page.figure(
    fig,
    caption="Three Dirichlets with the same mean (cross), and the entropies of their draws. Where the members disagree "
    "most, on the left, they are mostly confident.",
    alt="Draws move from the corners of a triangle to a tight cloud as the concentration grows, and their entropies "
    "move from near zero to near one.",
)

# %% [markdown]
# We want the mean and the variance of these histograms. We take the formula for the normaliser $B$ as known, and need
# no other integral. The mean is quick, and the variance is the longest calculation in this book. On a first reading you
# can take both on trust, and go on to {ref}`dirichlet-fit`.
#
# (dirichlet-moments)=
# ## Everything from the normaliser
#
# Pick two classes $i \ne j$. Multiplying the density by $p_i^n p_j^m$ just raises two exponents, and gives another
# Dirichlet's density up to its normaliser. So the expectation $M(n, m) = \mathrm{E}[p_i^n p_j^m]$ is a ratio of
# normalisers, in which the other classes cancel.

# %% tags=["hide-input", "symbolic"]
a_i, a_j, a_0 = sp.symbols("alpha_i alpha_j alpha_0", positive=True)
n, m = sp.symbols("n m", nonnegative=True)
psi, gamma = sp.digamma, sp.gamma


def normaliser(n, m):
    """B(alpha) with n added to class i and m to class j, without the factors of the other classes."""
    return gamma(a_i + n) * gamma(a_j + m) / gamma(a_0 + n + m)


def M(n, m):
    return Named(f"M({n}, {m})", normaliser(n, m) / normaliser(0, 0))


def E(label, powers, logs):
    """An expectation of powers and logarithms of p_i and p_j: each logarithm is one derivative of M."""
    value = M(n, m).definition().diff(n, logs[0], m, logs[1])
    return Named(rf"\mathrm{{E}}[{label}]", value.subs({n: powers[0], m: powers[1]}, simultaneous=True))


Formulas({M(n, m): M(n, m).definition()})

# %% [markdown]
# For whole numbers this is a ratio of rising products, since $\Gamma(x + 1) = x\,\Gamma(x)$.

# %% tags=["hide-input", "symbolic"]
Formulas({M(*powers): sp.factor(sp.expand_func(M(*powers).definition())) for powers in [(1, 0), (2, 0), (1, 1)]})

# %% [markdown]
# Now the trick. The derivative of $p^n$ with respect to $n$ is $p^n \log p$, so *differentiating $M$ brings down a
# logarithm*. The results are written with the digamma function $\psi = (\log \Gamma)'$, which behaves much like a
# logarithm and obeys $\psi(x + 1) = \psi(x) + 1/x$, and with its derivative $\psi'$.
#
# That we may differentiate under the expectation is *assumed* here. It is a standard theorem, and sympy checks only the
# steps after it. The quadrature in {ref}`dirichlet-checks` does not rely on it.

# %% tags=["hide-input", "symbolic"]
L_i, L_j = Named("L_i", psi(a_i + n) - psi(a_0 + n + m)), Named("L_j", psi(a_j + m) - psi(a_0 + n + m))
lemma_1 = (
    Derivation(E(r"p_i^n p_j^m \log p_i", (n, m), (1, 0)))
    .step("Assumed: we may differentiate under the expectation.", sp.Derivative(M(n, m), n))
    .step(
        r"Two Gamma functions depend on $n$, and $\Gamma' = \Gamma\,\psi$.",
        M(n, m) * psi(a_i + n),
        -M(n, m) * psi(a_0 + n + m),
    )
    .step("Call the difference of the digammas $L_i$.", M(n, m) * L_i)
)
lemma_1

# %% [markdown]
# A second derivative brings down a second logarithm. Define $L_j$ like $L_i$, with $\psi(\alpha_j + m)$ in front.

# %% tags=["hide-input", "symbolic"]
two_logs = (
    Derivation(E(r"p_i^n p_j^m \log p_i \log p_j", (n, m), (1, 1)))
    .step("Differentiate the last result by $m$.", sp.Derivative(M(n, m) * L_i, m))
    .step("The product rule.", M(n, m) * L_i * L_j, -M(n, m) * sp.trigamma(a_0 + n + m))
)
two_logs

# %% tags=["hide-input", "symbolic"]
squared_log = (
    Derivation(E(r"p_i^n p_j^m (\log p_i)^2", (n, m), (2, 0)))
    .step("Or differentiate by $n$ again.", sp.Derivative(M(n, m) * L_i, n))
    .step(
        "Now both digammas in $L_i$ change.",
        M(n, m) * L_i**2,
        M(n, m) * sp.trigamma(a_i + n),
        -M(n, m) * sp.trigamma(a_0 + n + m),
    )
)
squared_log

# %% [markdown]
# At $n = m = 0$, where $M = 1$, these give the mean and the covariances of the logarithms. With the first of the three
# derivations, they make up the paper's **Lemma D.1**.

# %% tags=["hide-input", "symbolic"]
log_i, log_j = E(r"\log p_i", (0, 0), (1, 0)), E(r"\log p_j", (0, 0), (0, 1))
logarithms = {
    log_i: [psi(a_i), -psi(a_0)],
    Named(r"\mathrm{Var}[\log p_i]", E("", (0, 0), (2, 0)) - log_i**2): [sp.trigamma(a_i), -sp.trigamma(a_0)],
    Named(r"\mathrm{Cov}[\log p_i, \log p_j]", E("", (0, 0), (1, 1)) - log_i * log_j): [-sp.trigamma(a_0)],
}
for quantity, terms in logarithms.items():
    Derivation(quantity).step("Set n = m = 0.", *terms)
Formulas(logarithms)

# %% [markdown]
# (dirichlet-mean)=
# ## The mean of the entropy
#
# The entropy is a sum of terms $-p_k \log p_k$. Each is the case $n = 1$, $m = 0$, so the expected entropy takes three
# lines. This is **Lemma D.2**, and it gives AU(C).

# %% tags=["hide-input", "symbolic"]
a_k = Named(r"\alpha_k", a_0 * p_D)


def for_class_k(label, expectation):
    """An expectation about class i, for the class of a sum."""
    return Named(rf"\mathrm{{E}}[{label}]", sp.expand_func(expectation.definition()).subs(a_i, a_0 * p_D))


one_term = for_class_k(r"p_k \log p_k", E("", (1, 0), (1, 0)))
expected_entropy = Named(r"\mathrm{E}[\mathrm{H}(p)]", -ClassSum(one_term))
lemma_2 = (
    Derivation(expected_entropy)
    .step("Expectations are linear.", -ClassSum(one_term))
    .step(r"Lemma D.1, with $M(1, 0) = p_\mathcal{D}(k)$.", ClassSum(p_D * (psi(a_0 + 1) - psi(a_k + 1))))
    .step("The mean probabilities sum to 1.", psi(a_0 + 1), -ClassSum(p_D * psi(a_k + 1)))
)
lemma_2

# %% [markdown]
# Try it on Beta(2, 3) with a pencil. The rule for $\psi(x + 1)$ gives $\psi(6) - \psi(3) = \frac13 + \frac14 + \frac15$
# and $\psi(6) - \psi(4) = \frac14 + \frac15$. Weight these by $\frac25$ and $\frac35$ and you get $\frac{7}{12}$, as
# the integral in {ref}`two-kinds` did.

# %%
assert np.isclose(dirichlet.entropy_mean([2, 3]), 7 / 12)

# %% [markdown]
# (dirichlet-variance)=
# ## The variance of the entropy
#
# The variance of a sum is the sum of all covariances between its terms. **Lemma D.3** supplies them, for
# $X = p_i^n \log p_i$ and $Y = p_j^m \log p_j$.

# %% tags=["hide-input", "symbolic"]
X, Y, XY = E("X", (n, 0), (1, 0)), E("Y", (0, m), (0, 1)), E("XY", (n, m), (1, 1))
shift_n, shift_m = Named("S_i(n)", psi(a_i + n) - psi(a_0 + n)), Named("S_j(m)", psi(a_j + m) - psi(a_0 + m))
lemma_3 = (
    Derivation(Named(r"\mathrm{Cov}[X, Y]", XY - X * Y))
    .step("The mean of the product, minus the product of the means.", XY, -X * Y)
    .step(
        r"Insert the results above, and write $S_i(n) = \psi(\alpha_i + n) - \psi(\alpha_0 + n)$.",
        M(n, m) * (L_i * L_j - sp.trigamma(a_0 + n + m)),
        -M(n, 0) * M(0, m) * shift_n * shift_m,
    )
)
lemma_3

# %% [markdown]
# If both terms belong to the same class, so that $Y = p_i^m \log p_i$, the powers add up to $s = n + m$.

# %% tags=["hide-input", "symbolic"]
s = Named("s", n + m)
M_s, shift_s = Named("M(s, 0)", M(n + m, 0)), Named("S_i(s)", psi(a_i + s) - psi(a_0 + s))
same_Y = E("Y", (m, 0), (1, 0))
lemma_3_same = Derivation(Named(r"\mathrm{Cov}[X, Y]", E("XY", (n + m, 0), (2, 0)) - X * same_Y)).step(
    "The squared logarithm, with $s$ for $n$.",
    M_s * shift_s**2,
    M_s * (sp.trigamma(a_i + s) - sp.trigamma(a_0 + s)),
    -M(n, 0) * M(m, 0) * shift_n * Named("S_i(m)", psi(a_i + m) - psi(a_0 + m)),
)
lemma_3_same

# %% [markdown]
# Setting $n = m = 1$ and adding up all $K^2$ covariances gives **Theorem D.5**. That sum is a poor way to compute,
# because large terms cancel to leave a small result. It pays to simplify first. We use these abbreviations:

# %% tags=["hide-input", "symbolic"]
c, t = Named("c", 1 / (a_0 + 1)), Named("t", sp.trigamma(a_0 + 2))


def v(alpha, index):
    return Named(f"v_{index}", psi(a_0 + 2) - psi(alpha + 1))


def g(alpha, index):
    return Named(f"g_{index}", (alpha + 1) * sp.trigamma(alpha + 1))


v_i, v_j, v_k, g_i, g_k, g_0 = v(a_i, "i"), v(a_j, "j"), v(a_k, "k"), g(a_i, "i"), g(a_k, "k"), g(a_0, "0")
Formulas({name: name.definition() for name in (c, t, v_k, g_k, g_0)})

# %% [markdown]
# For two different classes, the expected product of their terms almost factorises.

# %% tags=["hide-input", "symbolic"]
off_diagonal = (
    Derivation(E(r"p_i \log p_i \cdot p_j \log p_j", (1, 1), (1, 1)))
    .step("At $n = m = 1$, $L_i$ is $-v_i$.", M(1, 1) * (v_i * v_j - t))
    .step("Write out $M(1, 1)$.", c * a_i * a_j * (v_i * v_j - t) / a_0)
)
off_diagonal

# %% [markdown]
# For one class with itself we get the same expression at $j = i$, and a remainder.

# %% tags=["hide-input", "symbolic"]
diagonal = (
    Derivation(E(r"(p_i \log p_i)^2", (2, 0), (2, 0)))
    .step(
        r"At $n = 2$ and $m = 0$, $L_i$ is $1 / (\alpha_i + 1) - v_i$.",
        M(2, 0) * (v_i - 1 / (a_i + 1)) ** 2,
        M(2, 0) * (sp.trigamma(a_i + 2) - t),
    )
    .step(
        r"Multiply out, and use $\psi'(x + 1) = \psi'(x) - 1 / x^2$.",
        c * a_i**2 * (v_i**2 - t) / a_0,
        c * a_i * (v_i**2 - 2 * v_i + g_i - t) / a_0,
    )
)
diagonal

# %% [markdown]
# So the double sum over all pairs is the square of a single sum, plus a single sum of remainders. Write
# $\langle v \rangle$ for $\sum_k p_\mathcal{D}(k)\,v_k$, and likewise for other quantities. By Lemma D.2 the mean
# entropy is $\langle v \rangle - c$.


# %% tags=["hide-input", "symbolic"]
def mean_of(label, quantity):
    return Named(rf"\langle {label} \rangle", ClassSum(p_D * quantity))


mean_v, mean_v2, mean_g = mean_of("v", v_k), mean_of("v^2", v_k**2), mean_of("g", g_k)
Derivation(lemma_2.result).step("The mean, in the new notation.", mean_v - c)
all_pairs, remainders = c * a_0 * (mean_v**2 - t), c * (mean_v2 - 2 * mean_v + mean_g - t)
theorem = (
    Derivation(Named(r"\mathrm{Var}[\mathrm{H}(p)]", all_pairs + remainders - lemma_2.result**2))
    .step("All pairs, plus the remainders, minus the squared mean.", all_pairs, remainders, -((mean_v - c) ** 2))
    .step(
        r"Use $c\,\alpha_0 = 1 - c$. Most terms cancel.",
        c * (mean_v2 - mean_v**2),
        c * mean_g,
        -(c**2),
        -t,
    )
    .step(r"The rule for $\psi'$ gives $c^2 + t = c\,g_0$.", c * (mean_v2 - mean_v**2), c * (mean_g - g_0))
)
theorem

# %% [markdown]
# The first line there was our own summary of the double sum, so it needs a check too. For two, three and four classes,
# sympy adds up every pair of terms, and finds just that.

# %% tags=["hide-cell", "symbolic"]
for classes in (2, 3, 4):
    alphas, vs, gs = (sp.symbols(f"{letter}:{classes}") for letter in ("alpha", "v", "g"))
    own = [{a_i: alpha, v_i: value, g_i: rest} for alpha, value, rest in zip(alphas, vs, gs, strict=True)]
    double_sum = sum(diagonal.result.xreplace(one) for one in own) + sum(
        off_diagonal.result.xreplace(one | {a_j: other[a_i], v_j: other[v_i]})
        for one, other in itertools.permutations(own, 2)
    )
    means = {mean_v: vs, mean_v2: [value**2 for value in vs], mean_g: gs}
    summary = (all_pairs + remainders).xreplace({name: np.dot(alphas, each) / a_0 for name, each in means.items()})
    assert sp.cancel((double_sum - summary).xreplace({c: sp.Dummy(), t: sp.Dummy()}).subs(a_0, sum(alphas))) == 0

# %% [markdown]
# The last line is what `dirichlet.entropy_variance` computes. It costs $K$ terms instead of $K^2$, and neither part
# can be negative: the first is a variance, and $x\,\psi'(x)$ falls as $x$ grows.
#
# (dirichlet-checks)=
# ### Two independent checks
#
# Sympy has checked the algebra, but not that we set up the right problem. So we draw from four Dirichlets and measure.

# %%
cases = {str(alpha): alpha for alpha in [(2, 3), (1, 1, 1), (0.5, 1, 2)]}
cases["ten of 0.1"] = [0.1] * 10
draws, rows = 200_000, {}
for label, alpha in cases.items():
    entropies = stats.entropy(rng.dirichlet(alpha, size=draws), axis=1)
    squares = (entropies - entropies.mean()) ** 2
    mean, variance = dirichlet.entropy_mean(alpha), dirichlet.entropy_variance(alpha)
    rows[label, "mean"] = mean, entropies.mean(), stats.sem(entropies)
    rows[label, "variance"] = variance, squares.mean(), stats.sem(squares)

# %% tags=["hide-input"]
simulated = pd.DataFrame(rows, index=["formula", "simulated", "std. error"]).T
misses = abs(simulated["formula"] - simulated["simulated"]) / simulated["std. error"]
assert misses.max() < 6
page.table(
    simulated,
    caption=f"The entropy of {draws:,} draws from each Dirichlet. The largest miss is {misses.max():.1f} standard "
    "errors.",
    digits=5,
)

# %% [markdown]
# With two classes the expectation is an ordinary integral, and quadrature gives a much sharper check.

# %%
first = stats.beta(2, 3).expect(lambda p: stats.entropy([p, 1 - p]))
second = stats.beta(2, 3).expect(lambda p: stats.entropy([p, 1 - p]) ** 2)
by_quadrature = second - first**2
assert abs(dirichlet.entropy_variance([2, 3]) - by_quadrature) < 1e-9

# %% [markdown]
# (dirichlet-measures)=
# ## All nine measures in closed form
#
# Every cell of the table is built from the mean $p_\mathcal{D}$, the expected entropy, and $\mathrm{E}[\log p_k]$. We
# now have all three. The prettiest result is the expected pairwise divergence.

# %% tags=["hide-input", "symbolic"]
expected_log = for_class_k(r"\log p_k", log_i)
pairwise = (
    Derivation(Named(r"\mathrm{EU(C3)}", -ClassSum(p_D * expected_log) - lemma_2.result))
    .step("TU(B/C3) minus AU(C).", -ClassSum(p_D * expected_log), -expected_entropy)
    .step("Lemmas D.1 and D.2.", ClassSum(p_D * (psi(a_k + 1) - psi(a_k))), -psi(a_0 + 1), psi(a_0))
    .step(r"The rule for $\psi(x + 1)$.", ClassSum(p_D / a_k), -1 / a_0)
    .step(r"Each of the $K$ terms is $1 / \alpha_0$.", (K - 1) / a_0)
)
pairwise

# %% [markdown]
# It does not depend on the mean at all. Here are the other epistemic parts, for a given predicting model $p_w$ and
# reference $p_{\tilde w}$. EU(A1), EU(A2), EU(B1) and EU(B2) are plain divergences between known vectors. Add the row's
# AU to get each total.

# %% tags=["hide-input", "symbolic"]
closed_forms = {
    "EU(A3)": [psi(a_0), -ClassSum(p_w * psi(a_k)), -H(p_w)],
    "EU(B3)": [psi(a_0), -ClassSum(p_D * psi(a_k)), -H(p_D)],
    "EU(C1)": [-ClassSum(p_D * sp.log(p_ref)), -expected_entropy],
    "EU(C2)": [H(p_D), -expected_entropy],
}
Formulas(closed_forms)

# %% tags=["hide-cell"]
# Each closed form agrees with the library, and the library with a large sample.
alpha, given = np.array([2.0, 3.0, 5.0]), np.array([[0.1, 0.5, 0.4], [0.3, 0.1, 0.6]])  # they average to the mean
exact = dirichlet.decompose(alpha, predictor=given[0], reference=given[1])
for name, terms in closed_forms.items():
    assert np.isclose(float(explicit(sum(terms), given).subs(a_0, alpha.sum())), exact[name])
sampled = uqbook.decompose(probs=rng.dirichlet(alpha, size=draws), predictor=given[0], reference=given[1])
assert all(abs(sampled[name] - exact[name]) < 0.01 for name in exact)

# %% [markdown]
# (dirichlet-fit)=
# ## From an ensemble to a Dirichlet
#
# Now we can return to the question. Choose the Dirichlet whose mean is the ensemble's average, and whose mutual
# information is the ensemble's too (equations 2 and 3 of the paper). The mean fixes $\alpha$ up to the factor
# $\alpha_0$. As $\alpha_0$ grows from zero to infinity, the mutual information falls from $\mathrm{H}(p_\mathcal{D})$
# to zero, so a one-dimensional search finds it. Try it on the members $(0.9, 0.1)$ and $(0.1, 0.9)$.

# %%
members = np.array([[0.9, 0.1], [0.1, 0.9]])
information = uqbook.decompose(probs=members)["EU(C2)"]
fitted = dirichlet.fit(members.mean(axis=0), information)
assert np.isclose(dirichlet.decompose(fitted)["EU(C2)"], information)

# %% [markdown]
# The two ends of the range are not Dirichlets, so `fit` keeps $\alpha_0$ between $10^{-8}$ and $10^{18}$. The mean is
# always preserved. With a Dirichlet for every mutual information, we can draw what a single member would report.

# %% tags=["hide-input"]
uniform = np.full(10, 0.1)
informations = np.linspace(0, np.log(10), 200)
family = dirichlet.fit(np.tile(uniform, (len(informations), 1)), informations)
middle, spread = dirichlet.entropy_mean(family), np.sqrt(dirichlet.entropy_variance(family))

fig, ax = plots.subplots(height=3.4)
ax.fill_between(informations, middle - spread, middle + spread, color=plots.colour("AU(A)"), alpha=0.35, linewidth=0)
ax.plot(informations, middle, color=plots.colour("AU(C)"), label="one member's entropy")
ax.axhline(np.log(10), color=plots.colour("TU"), linestyle="--", label="predictive entropy")
ax.set(xlabel="mutual information (nats)", ylabel="entropy (nats)", xlim=(0, np.log(10)), ylim=(0, 2.5))
ax.legend(loc="lower left")
page.figure(
    fig,
    caption="Ten classes and a uniform average prediction. The more the members disagree, the lower a single member's "
    "entropy. The band is one standard deviation either side of the mean.",
    alt="A straight line falls from log 10 to zero as the mutual information grows, inside a band that is widest past "
    "the middle.",
)
page.glue(
    widest=spread.max(),
    widest_at=informations[spread.argmax()],
    fitted_total=fitted.sum(),
    fitted_variance=dirichlet.entropy_variance(fitted),
)

# %% [markdown]
# The standard deviation reaches {glue:text}`widest:.2f` nats, at a mutual information of {glue:text}`widest_at:.2f`.
# Two networks trained in the same way can therefore report quite different entropies for such an input.
#
# (dirichlet-no-bound)=
# ### An approximation, not a bound
#
# On their networks, {cite:t}`kirsch2021` observe that the real variance is nearly always above the Dirichlet's, and
# they call the latter a lower bound. They present this as an empirical finding, and it cannot be made a theorem. Our
# two members have the same entropy, so its variance is zero. Their Dirichlet has
# $\alpha_0$ = {glue:text}`fitted_total:.6f` and a variance of {glue:text}`fitted_variance:.6f`.

# %%
assert stats.entropy(members, axis=1).var() < 1e-30
assert dirichlet.entropy_variance(fitted) > 0.06

# %% [markdown]
# {ref}`one-softmax` tests the observation on trained networks.
#
# (dirichlet-printed)=
# ## If you read the paper alongside
#
# A few formulas in the version that we read differ from ours; the {ref}`errata` list them. Here each is evaluated as
# printed and as derived above, for Beta(2, 3), with quadrature as the judge.


# %% tags=["hide-input"]
def number(formula):
    """A formula's value for Beta(2, 3), with n = 1 and m = 2."""
    return float(explicit(formula, [[0.4, 0.6]]).subs({a_i: 2, a_j: 3, a_0: 5, n: 1, m: 2}))


def covariance(x, y):
    expect = stats.beta(2, 3).expect
    return expect(lambda p: x(p) * y(p)) - expect(x) * expect(y)


products = M(n, 0) * M(0, m) * shift_n
both_pairs = 2 * M(1, 1) * (t - sp.trigamma(a_0 + 1))  # what the printed trigamma adds for (i, j) and (j, i)
upside_down = gamma(a_i + n) * gamma(a_j + m) * gamma(a_0 + n + m) / (gamma(a_i) * gamma(a_j) * gamma(a_0))
covariances = covariance(lambda p: p * np.log(p), lambda p: (1 - p) ** 2 * np.log1p(-p))
readings = {
    "Theorem D.5": (theorem.result + both_pairs, theorem.result, by_quadrature),
    "Lemma D.3": (XY + products * shift_m, lemma_3.result, covariances),
    "Equation 20": (upside_down, M(n, m), stats.beta(2, 3).expect(lambda p: p * (1 - p) ** 2)),
}
judged = pd.DataFrame(readings, index=["printed", "derived", "quadrature"]).T.map(number)
assert np.allclose(judged["derived"], judged["quadrature"], rtol=1e-6, atol=0)
assert (abs(judged["printed"] - judged["quadrature"]) > 1e-3).all()
page.table(judged, caption="Each slip alone changes the value. The powers are n = 1 and m = 2.", digits=6)
page.glue(literal=judged.loc["Theorem D.5", "printed"], variance=by_quadrature)

# %% [markdown]
# (dirichlet-printed-proposition)=
# ### The proof and the reach of Proposition 3.1
#
# The printed proof finds members whose entropy at the first input is below the *average* entropy at the second. Such a
# member need not be below its *own* entropy there, which is what the proposition claims. The first member below is an
# example. Averaging the difference, as we did, closes the gap.

# %%
first_input = [[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]]
second_input = [[0.95, 0.05], [0.3, 0.7], [0.25, 0.75]]  # the same average
here, there = stats.entropy([first_input, second_input], axis=-1)
assert here.mean() < there.mean()
assert there[0] < here[0] < there.mean()

# %% [markdown]
# And without $\delta \ge \epsilon$, more mutual information need not lower any member's entropy.

# %%
pair = np.array([[[0.6, 0.4], [0.4, 0.6]], [[0.9, 0.1], [0.9, 0.1]]])  # two inputs
more, less = uqbook.decompose(probs=pair)["EU(C2)"]
here, there = stats.entropy(pair, axis=-1)
assert more > less and (here > there).all()

# %% [markdown]
# (dirichlet-printed-maximum)=
# ### The Dirichlet is not the maximum-entropy choice
#
# Among all distributions over $p$ with a given mean and a given expected entropy, the most spread out has a density
# proportional to $\exp(\lambda \cdot p + \beta\,\mathrm{H}(p))$. That is not a Dirichlet. For two classes and the mean
# $\frac12$ we can take $\lambda = 0$, solve for $\beta$, and compare with Beta(3, 3).


# %% tags=["hide-input"]
def tilted(beta):
    """The expected entropy under the density exp(beta H(p)) / Z, and that density's own differential entropy."""

    def weighted(p, power):
        entropy = special.entr(p) + special.entr(1 - p)
        return entropy**power * np.exp(beta * entropy)

    mass, moment = (integrate.quad(weighted, 0, 1, args=(power,))[0] for power in (0, 1))
    return moment / mass, np.log(mass) - beta * moment / mass


matched = optimize.brentq(lambda beta: tilted(beta)[0] - dirichlet.entropy_mean([3, 3]), 0, 50)
assert tilted(matched)[1] > stats.beta(3, 3).entropy() + 1e-4
page.glue(tilted=tilted(matched)[1], beta_entropy=stats.beta(3, 3).entropy())

# %% [markdown]
# Its differential entropy is {glue:text}`tilted:.4f` nats, a little above the {glue:text}`beta_entropy:.4f` of
# Beta(3, 3). The Dirichlet is a convenient model and no more, as section 5 of the paper says.
#
# ## Exercises
#
# ```{exercise} The flat Dirichlet
# :label: dirichlet-1
# Under Dir(1, 1, 1, 1) all predictions over four classes are equally likely. Find the expected entropy with a pencil,
# as a fraction.
# ```

# %% tags=["exercise"]
answer = ...
check("dirichlet-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} dirichlet-1
# :class: dropdown
# ```
# Lemma D.2 gives $\psi(5) - \psi(2)$. Climb from 2 to 5 with $\psi(x + 1) = \psi(x) + 1/x$.

# %% tags=["solution"]
answer = 1 / 2 + 1 / 3 + 1 / 4
assert check("dirichlet-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The variance of one probability
# :label: dirichlet-2
# Use $M$ to show that $\mathrm{Var}[p_i] = \mu (1 - \mu) / (\alpha_0 + 1)$, where $\mu = \alpha_i / \alpha_0$. What
# does a draw look like as $\alpha_0 \to 0$?
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} dirichlet-2
# :class: dropdown
# ```

# %% tags=["solution", "symbolic"]
mu = Named(r"\mu", a_i / a_0)
(
    Derivation(M(2, 0), -(M(1, 0) ** 2))
    .step("The rising products.", mu * (a_i + 1) / (a_0 + 1), -(mu**2))
    .step(r"Put in $\alpha_i = \mu\,\alpha_0$.", mu * (1 - mu) / (a_0 + 1))
)

# %% [markdown] tags=["solution"]
# In the limit the variance is $\mu(1 - \mu)$. Only a quantity that is always 0 or 1 has so large a variance, so every
# draw is certain of one class.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How wrong can the Dirichlet be?
# :label: dirichlet-3
# Write a function that takes a NumPy array of probabilities, of the shape (samples, classes). It returns the variance
# of the members' entropies (dividing by $N$) over the variance that the fitted Dirichlet predicts. Then look for
# ensembles that make this ratio large, and others that make it small.
# ```


# %% tags=["exercise"]
def variance_ratio(probs):
    return ...


check("dirichlet-3", variance_ratio)

# %% [markdown] tags=["solution"]
# ```{solution-start} dirichlet-3
# :class: dropdown
# ```


# %% tags=["solution"]
def variance_ratio(probs):
    alpha = dirichlet.fit(probs.mean(axis=0), uqbook.decompose(probs=probs)["EU(C2)"])
    return stats.entropy(probs, axis=1).var() / dirichlet.entropy_variance(alpha)


assert check("dirichlet-3", variance_ratio)
equally_sure = 0.9 * np.eye(10) + 0.01
half_undecided = np.vstack([np.eye(10), np.full((10, 10), 0.1)])
print(f"Equally sure of different classes: {variance_ratio(equally_sure):.1f}")
print(f"Half sure, half undecided: {variance_ratio(half_undecided):.1f}")

# %% [markdown] tags=["solution"]
# The ratio is large when the members differ in *how sure* they are, and small when they differ only in *what* they are
# sure of. A Dirichlet has one concentration to describe both.
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# The two numbers fix the *average* of a member's entropy exactly, and say little about any one member.
#
# - At a given predictive entropy, more mutual information means a *lower* softmax entropy on average. That holds for
#   every posterior.
# - If the members follow a Dirichlet, the variance of their entropy has a closed form, and so do all nine measures.
#   EU(C3) is simply $(K - 1) / \alpha_0$.
# - That variance is large where the members disagree a good deal, which is just where you would want a reliable
#   warning.
#
# Real ensembles are not Dirichlets. The fitted variance is a model's guess, and the true one can lie on either side.

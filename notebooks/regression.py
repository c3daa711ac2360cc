# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (regression)=
# # Regression
#
# **Do the nine measures still work when the target is a number and not a class?**
#
# You need {ref}`identities` and the normal distribution. Appendix A.6 of {cite:t}`schweighofer2024` sketches the answer
# and names two drawbacks. We derive the formulas, and then meet both drawbacks on a small ensemble.
#
# Each model $w$ now predicts a Gaussian density $p_w$ for the target $y$, with the mean $\mu_w$ and the variance
# $\sigma_w^2$.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell", "symbolic"]
import numpy as np
import pandas as pd
import sympy as sp
import torch
from scipy import special, stats

from uqbook import plots, regression
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.symbolic import Average, Derivation, Named, w, w_ref

page = Page("regression", seed=seed)
rng = np.random.default_rng(seed)
generator = torch.Generator().manual_seed(seed)

# %% [markdown]
# (regression-variance)=
# ## The usual way: split the variance
#
# Two members predict the means $-1$ and $1$, each with the variance $1$. Pick one at random and draw $y$ from it. The
# mean of $y$ is $0$, and the mean of $y^2$ is $1 + 1 = 2$. Half of this variance is the members' own noise, and half is
# their disagreement. The general case is the *law of total variance*.

# %% tags=["hide-input", "symbolic"]
mu_w, sigma_w = Named(r"\mu_w", sp.Function("mu")(w)), Named(r"\sigma_w", sp.Function("sigma")(w))
overall = Named(r"\bar\mu", Average(mu_w, w))
first, second = Named(r"\mathrm{E}[y]", overall), Named(r"\mathrm{E}[y^2]", Average(sigma_w**2 + mu_w**2, w))
total_variance = (
    Derivation(Named(r"\mathrm{Var}[y]", second - first**2))
    .step("The definition.", second, -(first**2))
    .step(
        r"Average over $y$ for each model, then over the models. Write $\bar\mu$ for $\mathrm{E}_w[\mu_w]$.",
        Average(sigma_w**2 + mu_w**2, w),
        -(overall**2),
    )
    .step("Gather the terms that hold means.", Average(sigma_w**2, w), Average((mu_w - overall) ** 2, w))
)
total_variance

# %% [markdown]
# The mean of the variances serves as the aleatoric part, and the variance of the means as the epistemic part
# {cite:p}`depeweg2018`. This is simple, and needs no Gaussian assumption. It has a blind spot, though: members that
# agree on the mean but not on the noise count as being in full agreement.
#
# (regression-measures)=
# ## The nine measures, with integrals
#
# Replace the sum over classes by an integral over $y$. The entropy is then called the *differential* entropy. For two
# Gaussians $p$ and $\tilde p$ the cross-entropy is easy, because the logarithm of a Gaussian density is a parabola.

# %% tags=["hide-input", "symbolic"]
y, z, mu, mu_ref = sp.symbols(r"y z \mu \tilde{\mu}", real=True)
sigma, sigma_ref = sp.symbols(r"\sigma \tilde{\sigma}", positive=True)


def expectation(label, quantity):
    """The average over y ~ N(mu, sigma^2), as an integral over y = mu + sigma z."""
    integrand = sp.expand(quantity.subs(y, mu + sigma * z))
    bell = sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
    moments = [sp.integrate(z**power * bell, (z, -sp.oo, sp.oo)) for power in range(sp.degree(integrand, z) + 1)]
    return Named(label, sum(integrand.coeff(z, power) * moment for power, moment in enumerate(moments)))


density_ref = sp.exp(-((y - mu_ref) ** 2) / (2 * sigma_ref**2)) / sp.sqrt(2 * sp.pi * sigma_ref**2)
width = sp.log(2 * sp.pi * sigma_ref**2) / 2
cross_entropy = (
    Derivation(expectation(r"\mathrm{CE}(p;\tilde p)", -sp.expand_log(sp.log(density_ref))))
    .step(
        r"Write out $-\log \tilde p(y)$, and average over $y \sim p$.",
        width,
        expectation(r"\mathrm{E}[(y - \tilde\mu)^2]", (y - mu_ref) ** 2) / (2 * sigma_ref**2),
    )
    .step(
        "A mean squared error is a variance plus a squared bias.",
        width,
        (sigma**2 + (mu - mu_ref) ** 2) / (2 * sigma_ref**2),
    )
)
cross_entropy

# %% [markdown]
# The entropy is the case $\tilde p = p$, and the divergence is what remains.

# %% tags=["hide-input", "symbolic"]
entropy = Derivation(Named(r"\mathrm{H}(p)", cross_entropy.result.subs({mu_ref: mu, sigma_ref: sigma}))).step(
    "", sp.log(2 * sp.pi * sigma**2) / 2, sp.S.Half
)
entropy

# %% tags=["hide-input", "symbolic"]
divergence = Derivation(Named(r"\mathrm{KL}(p\,\|\,\tilde p)", cross_entropy.result - entropy.result)).step(
    "", sp.log(sigma_ref / sigma), (sigma**2 + (mu - mu_ref) ** 2) / (2 * sigma_ref**2), -sp.S.Half
)
divergence

# %% [markdown]
# The proofs of {ref}`identities` used only linearity, so they carry over. What is new is that the average
# $p_\mathcal{D}$ is a *mixture* of Gaussians, whose logarithm is no parabola. That divides the table in two.
#
# | | Closed form | Needs quadrature |
# |---|---|---|
# | TU | columns 1 and 3 | column 2 |
# | AU | A, C | B |
# | EU | A1, A3, B2, C1, C3 | A2, B1, B3, C2 |
#
# For our two members, the divergence between them is $2^2 / 2 = 2$ either way, so EU(C3) is $1$.

# %%
pencil = regression.decompose(mean=[-1, 1], variance=[1, 1])
assert np.isclose(pencil["EU(C3)"], 1)
assert np.isclose(pencil["AU(C)"], np.log(2 * np.pi * np.e) / 2)

# %% [markdown]
# ## A small ensemble
#
# We make up a data set with both kinds of uncertainty. Think of $y$ as a displacement in metres. It is quiet on the
# left and noisy on the right, and in between we have no measurements at all.

# %%
x_train = np.concatenate([rng.uniform(-4, -1.5, 100), rng.uniform(1.5, 4, 100)])
noise = np.where(x_train < 0, 0.08, 0.4) * rng.normal(size=200)
y_train = np.sin(1.5 * x_train) + noise

# %% [markdown]
# Ten networks, each with one hidden layer of sine units, predict a mean and a variance. They differ only in their
# random starting weights {cite:p}`lakshminarayanan2017`. The first axis of every weight counts the members, so all
# train at once.

# %%
members, hidden = 10, 16
shapes = [(1, hidden), (1, hidden), (hidden, 2), (1, 2)]
starts = [torch.randn(members, *shape, generator=generator) for shape in shapes]
weights = [(start / start.shape[1] ** 0.5).requires_grad_() for start in starts]


def predict(x):
    """Means and variances, each of the shape (inputs, members)."""
    inputs = torch.as_tensor(x, dtype=torch.float32)[:, None]
    outputs = torch.sin(inputs @ weights[0] + weights[1]) @ weights[2] + weights[3]
    return outputs[..., 0].T, torch.nn.functional.softplus(outputs[..., 1].T - 2) + 1e-3


optimiser = torch.optim.Adam(weights, lr=0.01)
targets = torch.tensor(y_train, dtype=torch.float32)[:, None]
for _ in range(400):
    mean, variance = predict(x_train)
    optimiser.zero_grad()
    log_loss = variance.log() + (targets - mean) ** 2 / variance  # up to constants
    log_loss.mean().backward()
    optimiser.step()

# %%
x = np.linspace(-6, 6, 241)
mean, variance = (output.detach().double().numpy() for output in predict(x))
split = regression.variances(mean, variance)
metres = regression.decompose(mean, variance)


# %% tags=["hide-input"]
def shade_data(ax):
    for ends in ((-4, -1.5), (1.5, 4)):
        ax.axvspan(*ends, color="0.93", linewidth=0, zorder=0)


fig, (above, below) = plots.subplots(2, 1, height=5, sharex=True)
above.scatter(x_train, y_train, s=7, color="0.25", linewidths=0, zorder=3)
above.plot(x, mean, color=plots.PALETTE[0], linewidth=1, alpha=0.7)
above.set(ylabel="target y (m)", xlim=(-6, 6))
below.plot(x, np.sqrt(split["aleatoric"]), color=plots.colour("AU"), label="aleatoric")
below.plot(x, np.sqrt(split["epistemic"]), "--", color=plots.colour("EU"), label="epistemic")
below.set(xlabel="input x", ylabel="standard deviation (m)", ylim=(0, None))
below.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)
for ax in (above, below):
    shade_data(ax)
page.figure(
    fig,
    caption="The members' means, and the square roots of the two parts of the variance. Within the data (grey) the "
    "aleatoric part follows the noise. Away from the data the means fan out.",
    alt="Ten curves pass through two clusters of points and spread apart beyond them. Below, the epistemic standard "
    "deviation is low within the clusters and high outside.",
)

# %% [markdown]
# Outside the grey bands nothing has taught the members what the noise is, so the aleatoric part there is only a guess.
# Now the information-theoretic view of the same predictions.

# %% tags=["hide-input"]
fig, ax = plots.subplots(height=3.4)
for name, style in {"EU(C3)": "--", "EU(C2)": "-"}.items():
    ax.plot(x, metres[name], style, color=plots.colour(name), label=name)
ax.axhline(np.log(members), color="0.3", linestyle=":", linewidth=1.2, label="log N")
ax.set(xlabel="input x", ylabel="EU (nats)", yscale="log", xlim=(-6, 6))
ax.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=3)
shade_data(ax)
assert (metres["EU(C2)"] <= np.minimum(np.log(members), metres["EU(C3)"]) + 1e-8).all()
page.figure(
    fig,
    caption="Both measures rise away from the data (grey). The mutual information EU(C2) cannot pass log N, while the "
    "pairwise divergence EU(C3) has no ceiling.",
    alt="Two curves on a logarithmic scale dip within the data and rise outside, one of them staying under a line.",
)

# %% [markdown]
# (regression-units)=
# ## First drawback: entropy has no natural zero
#
# A density is a probability *per unit of $y$*, so its logarithm depends on the unit. Multiply the target by a factor
# $a$, and the Gaussian's entropy moves:

# %% tags=["hide-input", "symbolic"]
a = sp.Symbol("a", positive=True)
rescaled = {symbol: a * symbol for symbol in (mu, sigma, mu_ref, sigma_ref)}
Derivation(divergence.result.subs(rescaled, simultaneous=True)).step("The unit cancels.", divergence.result)
(
    Derivation(Named(r"\mathrm{H}(\text{rescaled } p)", entropy.result.subs(rescaled, simultaneous=True)))
    .step(r"The standard deviation is now $a \sigma$.", sp.log(2 * sp.pi * a**2 * sigma**2) / 2, sp.S.Half)
    .step("", Named(r"\mathrm{H}(p)", entropy.result), sp.log(a))
)

# %% [markdown]
# In the divergence the factor cancels. Here is one quiet input of our ensemble in three units.

# %%
quiet = np.argmin(abs(x + 3))
units = {"km": 1e-3, "m": 1, "mm": 1e3}
in_units = {}
for unit, f in units.items():
    in_units[unit] = regression.decompose(f * mean[quiet], f**2 * variance[quiet])

# %% tags=["hide-input"]
frame = pd.DataFrame(in_units, index=["TU(C2)", "AU(C)", "EU(C2)", "EU(C3)"])
assert np.allclose(frame["mm"] - frame["m"], [np.log(1000), np.log(1000), 0, 0])
page.table(frame, caption="The same prediction at x = −3, in nats. TU and AU can take any value, and EU does not move.")

# %% [markdown]
# So a differential entropy can be negative, and a statement such as "a tenth of the uncertainty is epistemic" means
# nothing. A change of unit at least shifts every input alike. A *nonlinear* change does not even keep their order. If
# we report $e^y$ in the place of $y$, each member's entropy rises by its mean $\mu_w$, which differs from input to
# input.

# %%
log_normals = stats.lognorm(s=np.sqrt(variance), scale=np.exp(mean))
exponentiated = log_normals.entropy().mean(axis=-1)
assert np.allclose(exponentiated, metres["AU(C)"] + mean.mean(axis=-1))

# %% tags=["hide-cell"]
seen = (abs(x) >= 1.5) & (abs(x) <= 4)
before, after = (np.sign(np.subtract.outer(au[seen], au[seen])) for au in (metres["AU(C)"], exponentiated))
page.glue(swapped=(before != after).sum() / (before != 0).sum())

# %% [markdown]
# Within the data, that reverses the order of AU(C) for {glue:text}`swapped:.0%` of all pairs of inputs. Divergences are
# untouched by any invertible change of the target, because the change cancels in the ratio of two densities.
#
# (regression-mixture)=
# ## Second drawback: the average is a mixture
#
# An average of distributions over classes is again a distribution over classes. An average of Gaussians is not a
# Gaussian. A common shortcut replaces it by the Gaussian with the same mean and variance. That can only overstate the
# entropy, since no distribution of a given variance has more entropy than the Gaussian {cite:p}`cover2006`.

# %%
shortcut = np.log(2 * np.pi * np.e * split["total"]) / 2
assert (shortcut >= metres["AU(B)"] - 1e-8).all()
worst = np.argmax(shortcut - metres["AU(B)"])

# %% tags=["hide-input"]
ensemble = stats.norm(mean[worst], np.sqrt(variance[worst]))
matched = stats.norm(mean[worst].mean(), np.sqrt(split["total"][worst]))
grid = np.linspace(*matched.interval(0.999), 800)

fig, ax = plots.subplots(height=3.2)
ax.fill_between(grid, ensemble.pdf(grid[:, None]).mean(axis=1), color=plots.PALETTE[0], alpha=0.6, label="the mixture")
ax.plot(grid, matched.pdf(grid), "--", color="0.2", label="one Gaussian, same variance")
ax.set(xlabel="target y (m)", ylabel="density (1/m)", ylim=(0, None))
ax.legend(loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=2)
page.figure(
    fig,
    caption=f"The ensemble's prediction at x = {x[worst]:.2f}, where the shortcut does worst. One Gaussian is a poor "
    "likeness of it.",
    alt="A density with several peaks, under a single broad bell curve.",
)

# %% [markdown]
# The other way out is to draw targets from the mixture and average their surprise. That is unbiased, but adds noise on
# top of the noise from having few members. `regression.decompose` integrates numerically instead.

# %%
# 200 repeats of ten targets from each member
draws = ensemble.rvs(size=(200, 10, members), random_state=rng)
log_densities = ensemble.logpdf(draws[..., None])
surprise = np.log(members) - special.logsumexp(log_densities, axis=-1)
simulated = surprise.mean(axis=(1, 2)) - metres["AU(C)"][worst]
assert abs(simulated.mean() - metres["EU(C2)"][worst]) < 6 * stats.sem(simulated)

# %% tags=["remove-cell"]
page.glue(
    exact=metres["EU(C2)"][worst],
    shortcut=shortcut[worst] - metres["AU(C)"][worst],
    noise=simulated.std(),
    targets=draws[0].size,
)

# %% [markdown]
# At this input the mutual information is {glue:text}`exact:.2f` nats. The shortcut makes it
# {glue:text}`shortcut:.2f`, and an estimate from {glue:text}`targets:d` drawn targets has a standard deviation of
# {glue:text}`noise:.2f`.
#
# ## Exercises
#
# ```{exercise} The blind spot
# :label: regression-1
# Two members both predict the mean 0, with the standard deviations 1 and 3. The variance of their means is zero. What
# is EU(C3)? Use the formula for the divergence.
# ```

# %% tags=["exercise"]
answer = ...
check("regression-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} regression-1
# :class: dropdown
# ```
# There are four ordered pairs, and two of them give zero. In the other two the logarithms cancel.

# %% tags=["solution"]
answer = ((9 / 2 - 1 / 2) + (1 / 18 - 1 / 2)) / 4
assert check("regression-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Where the two views meet
# :label: regression-2
# Suppose that all members predict the same variance $\sigma^2$. Prove that EU(C3) is the variance of the means divided
# by $\sigma^2$.
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} regression-2
# :class: dropdown
# ```

# %% tags=["solution", "symbolic"]
mu_other = Named(r"\mu_{\tilde w}", sp.Function("mu")(w_ref))
one_pair = divergence.result.subs({sigma_ref: sigma, mu: mu_w, mu_ref: mu_other})
distance = Average(Average((mu_w - mu_other) ** 2, w_ref), w)
spread = Average(mu_w**2, w) - overall**2
(
    Derivation(Named(r"\mathrm{EU(C3)}", Average(Average(one_pair, w_ref), w)))
    .step("Only the squared distance is left.", distance / (2 * sigma**2))
    .step("The two draws are independent and alike.", spread / sigma**2)
)

# %% [markdown] tags=["solution"]
# EU(C3) measures disagreement *relative to the noise*, which is why it has no unit.
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Pulling members apart
# :label: regression-3
# Three members have the variance 1 and the means $-d$, $0$ and $d$. Follow EU(C2), EU(C3) and the epistemic variance
# as $d$ grows. One of them levels off. At what value?
# ```

# %% tags=["exercise"]
answer = ...
check("regression-3", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} regression-3
# :class: dropdown
# ```
# Once the members no longer overlap, one observation reveals which of the three is right, and there is no more to
# learn. EU(C2) stops at $\log 3$. The other two both equal $2 d^2 / 3$.

# %% tags=["solution"]
distance = np.linspace(0, 20, 41)
apart = regression.decompose(np.outer(distance, [-1, 0, 1]), 1)
assert np.allclose(apart["EU(C3)"], 2 * distance**2 / 3)
answer = apart["EU(C2)"][-1]
assert check("regression-3", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# The epistemic parts carry over unharmed. The totals and the aleatoric parts need care.
#
# - Every EU is non-negative and free of units, and it notices disagreement about the noise as well as about the mean.
# - TU and AU shift with the unit of the target. Compare them only between inputs, on one fixed scale.
# - Whatever takes the logarithm of the average needs quadrature. EU(A3) and EU(C3) do not.
#
# We assumed one real target and Gaussian members, and trained one small ensemble on invented data. With many targets at
# once, quadrature is no longer practical.

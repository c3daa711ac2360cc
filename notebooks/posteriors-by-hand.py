# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (posteriors-by-hand)=
# # Posteriors by hand
#
# **Ensembles, Laplace and dropout all stand in for a network's posterior. How far are they from the real thing?**
#
# Every measure of {ref}`nine-measures` needs samples: several models that all explain the training data. Here we write
# the three usual ways to get them, in a few lines of torch each. Our network is so small that we can also sample its
# posterior itself, which neither of the book's two papers does. You need to know how to train a classifier in PyTorch.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell"]
import warnings

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.distributions import MultivariateNormal
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

import uqbook
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.plots import plane
from uqbook.posteriors import Dropout, Ensemble

with warnings.catch_warnings(action="ignore"):  # of things that we do not use
    from laplace import FullLLLaplace
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")  # torch.func itself calls it

page = Page("posteriors-by-hand", seed=seed)
torch.set_num_threads(1)  # More threads only slow tensors of this size down.
rng = np.random.default_rng(seed)
_ = torch.manual_seed(seed)

# %% [markdown]
# ## A problem that fits on a page
#
# The inputs are points in the plane, from three round clouds. Two clouds overlap, so some points are ambiguous. Around
# them lies empty space, about which the data say nothing.

# %%
CENTRES, SPREAD = torch.tensor([[-0.75, -1.0], [0.75, -1.0], [0.0, 2.0]]), 0.6


def clouds(count):
    labels = torch.arange(count) % 3
    return CENTRES[labels] + SPREAD * torch.randn(count, 2), labels


x, y = clouds(90)

# %% tags=["hide-input"]
page.figure(
    plane.data(x, y),
    caption="The training set. Classes 1 and 2 overlap, and class 3 stands apart.",
    alt="Three clouds of thirty points in the middle of a large empty square.",
)

# %% [markdown]
# The network has one hidden layer of 16 units. We keep its 99 weights in one vector, so that a set of models is just a
# matrix with a row for each. Every method in this chapter is a way to fill that matrix.

# %%
HIDDEN, SAMPLES = 16, 64
SIZES = [2 * HIDDEN, HIDDEN, 3 * HIDDEN, 3]  # weights and biases, layer by layer


def network(w, x):
    """Logits (models, classes, inputs) from weights (models, 99) and x (inputs, 2)."""
    w1, b1, w2, b2 = w.split(SIZES, dim=1)
    hidden = (w1.reshape(-1, HIDDEN, 2) @ x.T + b1[:, :, None]).relu()
    return w2.reshape(-1, 3, HIDDEN) @ hidden + b2[:, :, None]


def predict(w, x):
    """Probabilities (inputs, models, classes), the order that uqbook expects."""
    return network(w, x).softmax(1).permute(2, 0, 1)


# %% [markdown]
# Give each weight a standard normal prior. By Bayes' rule, the posterior is the likelihood times the prior, up to a
# constant. Minus its logarithm is called the **energy**:
#
# $$U(w) = \underbrace{-\sum_i \log p(y_i \mid x_i, w)}_{\text{misfit}} + \tfrac12 \lVert w \rVert^2,
# \qquad p(w \mid \mathcal{D}) \propto e^{-U(w)}.$$
#
# You know this function already. It is the cross-entropy loss, summed over the data, with weight decay.


# %%
def misfit(w):
    labels = y.expand(len(w), -1)
    return F.cross_entropy(network(w, x), labels, reduction="none").sum(1)


def energy(w):
    return misfit(w) + w.square().sum(1) / 2


# %% [markdown]
# ## An ensemble
#
# Training walks downhill in the energy. An **ensemble** {cite:p}`lakshminarayanan2017` does so from several random
# starts, and takes the end points as its samples. Each row's loss depends on that row alone, so one optimiser can train
# all the members at once.


# %%
def train(loss, models):
    w = (0.5 * torch.randn(models, sum(SIZES))).requires_grad_()
    optimiser = torch.optim.Adam([w], lr=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 300)
    for _ in range(300):
        optimiser.zero_grad()
        loss(w).sum().backward()
        optimiser.step()
        schedule.step()
    return w.detach()


ensemble = train(energy, SAMPLES)

# %% [markdown]
# Later chapters use the library for this. To compare, we pour each row into an ordinary torch model.


# %%
def as_module(row, rate=0.0):
    layers = nn.Linear(2, HIDDEN), nn.ReLU(), nn.Dropout(rate), nn.Linear(HIDDEN, 3)
    model = nn.Sequential(*layers)
    nn.utils.vector_to_parameters(row.clone(), model.parameters())
    return model


theirs = Ensemble([as_module(row) for row in ensemble]).logits(x)
assert torch.allclose(predict(ensemble, x), theirs.softmax(-1), atol=1e-5)

# %% [markdown]
# ## The Laplace approximation
#
# Near its lowest point $\hat w$, the energy looks like a bowl:
# $U(w) \approx U(\hat w) + \tfrac12 (w - \hat w)^\top H (w - \hat w)$, where $H$ is the matrix of second derivatives.
# Then $e^{-U}$ is a Gaussian with the mean $\hat w$ and the covariance $H^{-1}$. It is narrow where the bowl is steep,
# and wide where the bowl is flat.
#
# For a large network $H$ does not fit in memory. So the **last-layer Laplace approximation** {cite:p}`daxberger2021`
# trains one network, freezes all but its last layer, and draws only that layer's weights.

# %%
body, head = ensemble[0].split([SIZES[0] + SIZES[1], SIZES[2] + SIZES[3]])


def with_body(heads):
    return torch.cat([body.expand(len(heads), -1), heads], dim=1)


hessian = torch.func.hessian(lambda h: energy(with_body(h[None]))[0])(head)
gaussian = MultivariateNormal(head, precision_matrix=(hessian + hessian.T) / 2)
laplace = with_body(gaussian.sample([SAMPLES]))

# %% [markdown]
# The package laplace-torch finds the same Gaussian. In later chapters it saves more memory still, by approximating $H$
# with a Kronecker product of two small matrices.

# %%
fitted = FullLLLaplace(as_module(ensemble[0]), "classification", prior_precision=1.0)
fitted.fit(DataLoader(TensorDataset(x, y), batch_size=len(x)))
assert torch.allclose(fitted.mean, head)
assert torch.allclose(fitted.posterior_precision, hessian, atol=1e-3)

# %% [markdown]
# ## MC dropout
#
# Dropout switches each hidden unit off with some probability, here 0.2, and scales the others up to keep the mean. To
# switch a unit off is to set its outgoing weights to zero, so each **mask** gives another row of weights. Monte Carlo
# (MC) dropout {cite:p}`gal2016` trains one network under random masks, and then takes new masks as its samples.

# %%
RATE = 0.2


def masked(w, on):
    w1, b1, w2, b2 = w.expand(len(on), -1).split(SIZES, dim=1)
    return torch.cat([w1, b1, w2 * on.repeat(1, 3) / (1 - RATE), b2], dim=1)


def dropped(w):
    return masked(w, on=torch.rand(SAMPLES, HIDDEN) >= RATE)


trained = train(lambda w: misfit(dropped(w)).mean() + w.square().sum() / 2, 1)
dropout = dropped(trained)

# %% [markdown]
# The library draws masks of its own. We watch which units reach its last layer, and give our code the same masks. Its
# sample 0 is the network without dropout, so we skip that one.

# %%
model, seen = as_module(trained[0], RATE), []
model[-1].register_forward_pre_hook(lambda layer, given: seen.append(given[0].any(0)))
theirs = Dropout(model, samples=11, seed=seed).logits(x)[:, 1:]
ours = predict(masked(trained, on=torch.stack(seen[-10:])), x)
assert torch.allclose(ours, theirs.softmax(-1), atol=1e-5)

# %% [markdown]
# (posteriors-by-hand-hmc)=
# ## The posterior itself
#
# None of the three draws from $e^{-U}$. **Hamiltonian Monte Carlo** (HMC) does, if it runs for long enough
# {cite:p}`neal2011`. Think of the weights as a puck on the landscape $U$. Give it a random push, let it slide without
# friction for a while, note where it is, and push again. It spends most of its time in the valleys, but unlike an
# optimiser it never settles at the bottom.
#
# The *leapfrog* method simulates the slide. In turn, the slope changes the velocity and the velocity moves the puck.


# %%
def slope(energy, w):
    w = w.detach().requires_grad_()
    return torch.autograd.grad(energy(w).sum(), w)[0]


def leapfrog(energy, w, velocity, step, leaps):
    velocity = velocity - step / 2 * slope(energy, w)
    for _ in range(leaps - 1):
        w = w + step * velocity
        velocity = velocity - step * slope(energy, w)
    w = w + step * velocity
    return w, velocity - step / 2 * slope(energy, w)


# %% [markdown]
# A perfect slide would conserve the total energy, $U$ plus half the squared velocity. Ours gains a little or loses a
# little. If it gains $\Delta$, we accept the move with the probability $e^{-\Delta}$, and otherwise stay where we were.
# This rule removes the error of the simulation exactly.
#
# Each row of `w` is a puck of its own, and its path is called a **chain**. The first moves are a warm-up, which we
# discard. During it, we adjust the step until about four moves in five are accepted.


# %%
def hmc(energy, w, draws, leaps, warm_up, step=0.01):
    """Draws of the shape (chains, draws, weights), from the starts in w."""
    path = []
    for move in range(warm_up + draws):
        push = torch.randn_like(w)
        steps = step * 2 * torch.rand(len(w), 1)  # varied, so that no path is a loop
        new, velocity = leapfrog(energy, w, push, steps, leaps)
        gain = energy(new) - energy(w) + (velocity**2 - push**2).sum(1) / 2
        accept = torch.rand(len(w)) < torch.exp(-gain)
        w = torch.where(accept[:, None], new, w)
        path.append(w)
        if move < warm_up:
            step *= 1 + (accept.float().mean() - 0.8) / 3
    return torch.stack(path[warm_up:], dim=1)


# %% [markdown]
# ### Has it run for long enough?
#
# Chains that start far apart should end up telling the same story. Two numbers test that for any quantity we care
# about. Both compare how much the quantity varies overall with how much the chains' means differ.
#
# - $\hat R$ is the overall standard deviation divided by that within a chain. We cut each chain in two first, so that a
#   drift shows as well. It should be close to 1, and {cite:t}`vehtari2021` ask that their refined version be below
#   1.01.
# - The **effective sample size** says how many independent draws would give as precise a mean. The mean of $n$
#   independent draws has $1/n$ of their variance, so we solve for $n$ and add up over the chains.


# %%
def r_hat(values):
    """From values of the shape (chains, draws, ...)."""
    halves = torch.cat(values.chunk(2, dim=1))
    within, between = halves.var(1), halves.mean(1).var(0)
    return ((halves.var(1, correction=0).mean(0) + between) / within.mean(0)).sqrt()


def effective_size(values):
    return len(values) * values.var((0, 1)) / values.mean(1).var(0)


# %% [markdown]
# ### First, a case with a known answer
#
# Never trust a sampler that you have not seen succeed, or a diagnostic that you have not seen fail. The coin of
# {ref}`two-kinds-beta` has an exact posterior: after seven heads and two tails it is Beta(8, 3). Write the chance of
# heads as $\theta = \mathrm{sigmoid}(w)$. The change of variable brings a factor $\theta (1 - \theta)$, so the density
# of $w$ is proportional to $\theta^8 (1 - \theta)^3$. We sample it twice: properly, and with steps that are far too
# short.


# %%
def coin_energy(w):
    return -(8 * F.logsigmoid(w) + 3 * F.logsigmoid(-w)).sum(1)


starts = 3 * torch.randn(64, 1)
coins = {
    "tuned steps": hmc(coin_energy, starts, draws=200, leaps=4, warm_up=100).sigmoid(),
    "short steps": hmc(coin_energy, starts, draws=200, leaps=4, warm_up=0).sigmoid(),
}

# %% tags=["hide-input"]
NAMES = {"TU(B/C2)": "entropy", "AU(C)": "expected entropy", "EU(C2)": "mutual information"}
exact = uqbook.dirichlet.decompose([8, 3])
rows = {"exact": {word: float(exact[name]) for name, word in NAMES.items()}}
for label, heads in coins.items():
    result = uqbook.decompose(probs=torch.cat([heads, 1 - heads], -1).flatten(0, 1).numpy())
    rows[label] = {word: float(result[name]) for name, word in NAMES.items()}
    rows[label] |= {"R-hat": r_hat(heads).item(), "effective size": f"{effective_size(heads).item():,.0f}"}
page.table(pd.DataFrame(rows).T.infer_objects(), caption="The coin's measures in nats, from 64 chains of 200 draws.")

# The first three moments of Beta(8, 3), to within six standard errors over the chains.
for power, moment in enumerate(np.cumprod([8 / 11, 9 / 12, 10 / 13]), start=1):
    means = coins["tuned steps"].pow(power).mean((1, 2))
    assert abs(means.mean() - moment) < 6 * means.std() / len(means) ** 0.5
assert r_hat(coins["tuned steps"]) < 1.05 < r_hat(coins["short steps"])

# %% [markdown]
# With tuned steps, HMC recovers the exact values. With short steps it gives wrong ones and no error message, but both
# diagnostics raise the alarm.
#
# ### Now the network
#
# We start 16 chains from the prior, and judge them by their *predictions*, on a grid that covers the whole square.
# Their weights need not agree, since swapping two hidden units changes the weights and leaves the function as it was.

# %%
chains = hmc(energy, torch.randn(16, sum(SIZES)), draws=400, leaps=45, warm_up=100)

probes = plane.grid(9)
watched = torch.stack([network(chain, probes).softmax(1) for chain in chains])
page.glue(r_hat=r_hat(watched).max(), effective=effective_size(watched).min())

# %% tags=["hide-input"]
three = chains[:3].flatten(0, 1)
between = predict(three, torch.tensor([[0.0, -1.0]]))[0, :, 0]
followed = {"The energy": energy(three), "The probability of class 1 at (0, −1)": between}
page.figure(
    plane.traces({name: values.view(3, -1) for name, values in followed.items()}),
    caption="Three of the chains after the warm-up. Healthy chains overlap, and none drifts or stands still.",
    alt="Two panels, each with three jagged lines over 400 draws.",
)
page.glue(
    accepted=(chains.diff(dim=1) != 0).any(-1).float().mean(),
    health="is within" if r_hat(watched).max() < 1.01 else "misses",
)

# %% [markdown]
# The chains accepted {glue:text}`accepted:.0%` of their moves. Over all classes and grid points, the smallest effective
# sample size is {glue:text}`effective:.0f`, and the largest $\hat R$ is {glue:text}`r_hat:.3f`, which
# {glue:text}`health` the limit of 1.01. Diagnostics can reveal a failure, but cannot prove success: all the chains
# could have missed the same valley.
#
# ## Four maps of uncertainty
#
# We now have four matrices of weights. For the posterior we keep every tenth draw, since neighbours in a chain are
# alike. From here on, all four get the same treatment.

# %%
posteriors = {
    "Ensemble": ensemble,
    "Laplace": laplace,
    "Dropout": dropout,
    "HMC": chains[:, ::10].flatten(0, 1),
}


def measures(w, x):
    return uqbook.decompose(probs=predict(w, x).numpy())


square = plane.grid(48)
maps = {name: measures(w, square) for name, w in posteriors.items()}

# %% tags=["hide-input"]
page.figure(
    plane.maps(maps, x),
    caption="Total, aleatoric and epistemic uncertainty under each posterior, all on one scale. In each row, the first "
    "map is the sum of the other two. The dots are the training set, and the last row is the reference.",
    alt="Twelve maps of the plane: entropy, expected entropy and mutual information under four posteriors.",
)
page.glue(**{f"eu_{name.lower()}": result["EU(C2)"].mean() for name, result in maps.items()})

# %% [markdown]
# Start with the last row. Aleatoric uncertainty lies along the borders between the classes, where each model is unsure.
# Epistemic uncertainty fans out from those borders into the empty space, where the models disagree on how a border goes
# on. Yet much of the empty space is pale. Far behind a cloud, most ReLU networks carry its class on with confidence, so
# even the exact posterior does not take "far away" to mean "unknown".
#
# Now read the last column. Over the square, the posterior's mutual information averages {glue:text}`eu_hmc:.3f` nats.
# Laplace finds {glue:text}`eu_laplace:.3f`, dropout {glue:text}`eu_dropout:.3f` and the ensemble
# {glue:text}`eu_ensemble:.3f`. Each leaves something out. Laplace and our dropout never move the hidden layer. The
# ensemble sees only the bottoms of valleys, and for so small a network with so much weight decay, those all compute
# nearly the same function. The large networks of the next chapter do end up different.
#
# A map hides the samples behind it. Below, choose a point, and see what each sample predicts there. A dot in a corner
# of a triangle is a model that is sure of that class. Dots far from all corners make aleatoric uncertainty, and dots
# far from each other make epistemic uncertainty.

# %% tags=["hide-input"]
shown = {name: w[torch.linspace(0, len(w) - 1, SAMPLES).long()] for name, w in posteriors.items()}
rows = [(name, row) for name, w in shown.items() for row in w.double().round(decimals=3).tolist()]
page.interactive(
    "plane",
    plane.triangles({name: predict(w, torch.tensor([[4.0, 2.5]]))[0] for name, w in shown.items()}),
    data={
        "models": pd.DataFrame(rows, columns=["posterior", "weights"]),
        "points": pd.DataFrame({"x": x[:, 0], "y": x[:, 1], "label": y}),
    },
    caption=f"What {SAMPLES} samples of each posterior predict at one point. It starts at (4, 2.5), far from the data.",
    alt="Four triangles of class probabilities, one for each posterior, with a dot for each sample.",
)

# %% [markdown]
# ## Which approximation is closest?
#
# We fixed the rules of this comparison and the next before we saw a map. There are two distances from HMC, each
# averaged over the square. One is between the average predictions: the share of probability that would have to move to
# turn one into the other. The other is the absolute difference in mutual information. A method is *closest* if it beats
# both rivals by more than 0.01.
#
# Even perfect samples would not score 0, as there are only 64 of them. To see how much that matters, we take half of
# the chains as the reference, and let 64 draws from the other half compete too.

# %%
reference = chains[:8, ::5].flatten(0, 1)
rivals = posteriors | {"HMC": chains[8:, ::50].flatten(0, 1)}
average, truth = predict(reference, square).mean(1), measures(reference, square)


def distances(w):
    moved = (predict(w, square).mean(1) - average).abs().sum(1) / 2
    gap = abs(measures(w, square)["EU(C2)"] - truth["EU(C2)"])
    return {"average prediction": moved.mean().item(), "mutual information": gap.mean()}


far = pd.DataFrame({name: distances(w) for name, w in rivals.items()}).T

# %% tags=["hide-input"]
page.table(far.rename({"HMC": "HMC, other chains"}), caption="Mean distances from the posterior. Smaller is closer.")


def closest(column):
    first, second, _ = (ordered := column.drop("HMC").sort_values()).index
    if ordered[second] - ordered[first] > 0.01:
        return f"{first} is closest"
    return f"{first} leads {second} by less than the margin"


page.glue(by_prediction=closest(far["average prediction"]), by_information=closest(far["mutual information"]))

# %% [markdown]
# In the average prediction, {glue:text}`by_prediction`. In the mutual information, {glue:text}`by_information`.
#
# ## Entropy or mutual information?
#
# {cite:t}`schweighofer2024` find that entropy detects unfamiliar inputs better than mutual information does. Is that
# only because their posteriors are approximate? Here we can ask the real one.
#
# We set each measure three tasks. It should flag the test points that the average model gets wrong. It should tell
# *outliers*, which lie more than four standard deviations from every centre, from the test points. And it should tell
# them from just the *clear* test points, whose class is at least 95% certain to someone who knows the three clouds.
#
# The score is the **AUROC**: the chance that a point which should be flagged gets a higher value than one which should
# not. Guessing gives 0.5. A measure is *ahead* if the whole 95% interval of its lead lies above 0.005.

# %%
x_test, y_test = clouds(1500)
anywhere = 10 * torch.rand(1500, 2) - 5
outliers = anywhere[torch.cdist(anywhere, CENTRES).amin(1) > 4 * SPREAD]
true_probs = (-torch.cdist(x_test, CENTRES).square() / (2 * SPREAD**2)).softmax(1)
clear = x_test[true_probs.amax(1) > 0.95]


def tasks(w):
    """For each task, the points to pass and the points to flag."""
    right = predict(w, x_test).mean(1).argmax(1) == y_test
    return {
        "Errors": (x_test[right], x_test[~right]),
        "Outliers, against all": (x_test, outliers),
        "Outliers, against clear": (clear, outliers),
    }


# %% tags=["hide-input"]
def contest(w, passed, flagged):
    result = measures(w, torch.cat([passed, flagged]))
    flag = np.repeat([False, True], [len(passed), len(flagged)])

    def aurocs(rows):
        return [uqbook.metrics.auroc(result[name][rows], flag[rows]) for name in ("TU(B/C2)", "EU(C2)")]

    resamples = rng.integers(len(flag), size=(200, len(flag)))
    low, high = np.quantile([np.subtract(*aurocs(rows)) for rows in resamples], [0.025, 0.975])
    ahead = "entropy" if low > 0.005 else "mutual information" if high < -0.005 else "neither"
    return *aurocs(slice(None)), f"{low:+.3f} to {high:+.3f}".replace("-", "−"), ahead


scores = pd.DataFrame(
    [(task, name, *contest(w, *sets)) for name, w in posteriors.items() for task, sets in tasks(w).items()],
    columns=["task", "posterior", "entropy", "mutual information", "entropy's lead", "ahead"],
).sort_values("task", kind="stable")
page.table(
    scores.set_index(["task", "posterior"]),
    caption="The AUROC of each measure. The intervals come from resampling the test points, so they leave out the luck "
    "of the training set and of the samples.",
)
errors, against_all, against_clear = scores.query("posterior == 'HMC'")["ahead"]
approximate = scores.query("posterior != 'HMC' and task != 'Errors'")[["entropy", "mutual information"]]
page.glue(
    errors=errors,
    against_all=against_all,
    against_clear=against_clear,
    below_chance=(approximate.to_numpy() < 0.5).sum(),
)

# %% [markdown]
# Under the posterior itself, {glue:text}`errors` is ahead at finding errors. At finding outliers,
# {glue:text}`against_all` is ahead when ambiguous points are among the familiar ones, and {glue:text}`against_clear` is
# ahead when they are not.
#
# To be ahead is not yet to be useful. Of the approximations' twelve AUROCs for outliers, {glue:text}`below_chance` are
# below 0.5. Such a score is worse than guessing: the models are *more* confident far from the data than among them.
#
# ## Exercises
#
# ```{exercise} Laplace with a pencil
# :label: posteriors-by-hand-1
#
# The coin's energy is $U(w) = -8 \log \theta - 3 \log(1 - \theta)$, where $\theta = \mathrm{sigmoid}(w)$. Find the mean
# and the variance of its Laplace approximation. Recall that $d\theta / dw = \theta (1 - \theta)$.
# ```

# %% tags=["exercise"]
answer = [..., ...]
check("posteriors-by-hand-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} posteriors-by-hand-1
# :class: dropdown
# ```
#
# The slope is $U' = 11 \theta - 8$, which vanishes at $\theta = 8/11$, that is at $w = \log(8/3)$. The curvature there
# is $U'' = 11 \theta (1 - \theta) = 24/11$, and the variance is its inverse. The real posterior has a longer tail to
# the right, so its mean and its variance are both a little larger.

# %% tags=["solution"]
answer = [np.log(8 / 3), 11 / 24]
assert check("posteriors-by-hand-1", answer)
drawn = coins["tuned steps"].logit()
print(f"Laplace: mean {answer[0]:.2f}, variance {answer[1]:.2f}")
print(f"HMC: mean {drawn.mean():.2f}, variance {drawn.var():.2f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The bottom of the bowl is not typical
# :label: posteriors-by-hand-2
#
# Let the energy be a perfect bowl in $d$ dimensions: $U(w) = \tfrac12 w^\top H w$, with $H$ positive definite. Show
# that a draw from the posterior has the energy $d/2$ on average, whatever $H$ is. What mutual information does a fully
# trained ensemble report? Compare the energies of our ensemble and our chains.
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} posteriors-by-hand-2
# :class: dropdown
# ```
#
# The posterior is a Gaussian with the covariance $H^{-1}$, so $z = H^{1/2} w$ is standard normal. Then
# $U = \tfrac12 \lVert z \rVert^2$, whose mean is $d/2$. Every member of the ensemble ends at $w = 0$, so it reports no
# mutual information at all, however wide the posterior is. An ensemble sees the differences *between* valleys, and
# never the width of one. Our energy is no perfect bowl, but the gap is not far from $99/2$.

# %% tags=["solution"]
for name in ("Ensemble", "HMC"):
    print(f"{name}: mean energy {energy(posteriors[name]).mean():.1f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Wrong size, right order?
# :label: posteriors-by-hand-3
#
# A detector needs only the *order* of its scores. Write a function that takes two NumPy vectors of scores without ties,
# and returns the share of the pairs of different inputs that both put in the same order. How well does each
# approximation's mutual information agree with that of HMC?
# ```


# %% tags=["exercise"]
def agreement(first, second):
    return ...


check("posteriors-by-hand-3", agreement)

# %% [markdown] tags=["solution"]
# ```{solution-start} posteriors-by-hand-3
# :class: dropdown
# ```
#
# Unrelated scores agree on half of the pairs. Multiplying a score by 100 changes its distance from the posterior's, but
# not this share, and not its AUROC. So a method can be far off in the table of distances and still be a fair detector.


# %% tags=["solution"]
def agreement(first, second):
    i, j = np.triu_indices(len(first), k=1)
    return np.mean((first[i] < first[j]) == (second[i] < second[j]))


assert check("posteriors-by-hand-3", agreement)
for name in ("Ensemble", "Laplace", "Dropout"):
    print(f"{name}: {agreement(maps[name]['EU(C2)'], maps['HMC']['EU(C2)']):.0%}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# All three approximations take a few lines, and none is the posterior. On this problem, in the average prediction,
# {glue:text}`by_prediction`, and in the mutual information, {glue:text}`by_information`.
#
# - **The same measure gives other numbers under another posterior.** A small mutual information may mean that the data
#   have settled the matter, or that the method never looked at the models which disagree.
# - **The best measure can depend on the task, even under the exact posterior.** Here {glue:text}`errors` is ahead for
#   errors, and {glue:text}`against_all` for outliers.
# - **Exact is not the same as right.** The posterior doubts only what its network and its prior allow it to doubt.
#
# This is one training set, one prior and 99 weights. It can show that an approximation *may* be far off, and how to
# find out. It cannot rank the methods for large networks. Images differ too: an unfamiliar image need not make a
# network's logits grow, as a distant point in the plane does. Change `seed` or the prior to see what survives, and then
# go on to {ref}`posterior-samples`.

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (one-softmax)=
# # One softmax is not enough
#
# **What does a single network's entropy say about an input that it has never seen?**
#
# {ref}`dirty-mnist` showed that entropy is high on some familiar inputs. {cite:t}`kirsch2021` make a second charge: on
# unfamiliar inputs, one network's entropy is arbitrary. Train again from another seed, and it changes. We watch this
# happen, see why it must, and measure how much. You need {ref}`nine-measures`; the later sections use the fit from
# {ref}`dirichlet`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None

# %% tags=["setup", "hide-cell"]
import numpy as np
import pandas as pd
import torch
from scipy import special, stats
from torch import nn

import uqbook
from uqbook import dirichlet
from uqbook.evidence import records, showing
from uqbook.evidence.intervals import select
from uqbook.evidence.scoring import histogram
from uqbook.exercises import check
from uqbook.lab import Ensemble
from uqbook.lab.laboratory import Lab
from uqbook.lab.networks import Network
from uqbook.lab.profiles import made
from uqbook.lab.recipes import Recipe
from uqbook.lab.sampling import EnsembleSamples, Logits
from uqbook.lab.training import Trained
from uqbook.page import Page
from uqbook.plots import members as figures
from uqbook.plots import scores as draw

page = Page("one-softmax", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler)
sizes = lab.settings("one-softmax")

# %% [markdown]
# (one-softmax-line)=
# ## Five networks on a line
#
# The input is one number. The label changes near $-4$ and again near $4$, with some overlap, so those places are
# ambiguous. Between $-2$ and $2$ there are no data, and the labels on the two sides of this gap differ.

# %%
torch.manual_seed(seed)
x = (2 + 4 * torch.rand(400)) * torch.tensor([-1, 1]).repeat(200)
y = torch.bernoulli(torch.sigmoid(5 * (x - 4 * x.sign()))).long()


def train():
    model = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 2))
    # Each unit starts with its step at a random place on the line.
    model[0].bias.data = model[0].weight.data.normal_(0, 2)[:, 0] * torch.empty(16).uniform_(-6, 6)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02, fused=True)
    for _ in range(200):
        nn.functional.cross_entropy(model(x[:, None]), y).backward()
        optimiser.step()
        optimiser.zero_grad()
    return model


grid = torch.linspace(-6, 6, 481)
lines = [Ensemble([train() for _ in range(5)]).logits(grid[:, None]) for _ in range(sizes["line_runs"])]

# %% tags=["hide-input"]
curves = [
    pd.DataFrame({name: uqbook.decompose(logits=z.numpy())[name] for name in ["TU(B/C2)", "EU(C2)"]}) for z in lines
]
page.figure(
    figures.on_a_line(x.numpy(), y.numpy(), grid.numpy(), lines[0].softmax(-1)[..., 1].numpy(), curves[0]),
    caption="Five networks that differ only in their starting weights. They agree where there are data, even on where "
    "to be unsure. In the grey gap each changes its mind in a place of its own.",
    alt="Three panels over one input axis: five predictions, their five entropies, and the ensemble's predictive "
    "entropy and mutual information.",
)
far = grid.abs().numpy()
regions = {"gap": far < 2, "ambiguous": abs(far - 4) < 0.25, "clear": (far > 2) & (abs(far - 4) > 1)}
rows = [
    (region, name, run, 0, curve[name][inside].mean())
    for run, curve in enumerate(curves)
    for region, inside in regions.items()
    for name in curve
]
line = pd.DataFrame(rows, columns=["region", "measure", "run", "resample", "value"])
line = records.largest("one-softmax.line", records.record("one-softmax.line", line, lab))

# %% [markdown]
# LINE
#
# (one-softmax-proposition)=
# ## Disagreement needs confident members
#
# This is no accident of the example. The mutual information is the predictive entropy less the members' mean entropy,
#
# $$\text{EU(C2)} = \mathrm{H}(p_\mathcal{D}) - \frac{1}{N}\sum_n \mathrm{H}(p_{w_n}).$$
#
# Take two inputs whose predictive entropies differ by at most $\epsilon$, where the first has over $\delta$ more mutual
# information. Subtract their two equations. Averaged over the members, the entropy at the first input less the entropy
# at the second is below $\epsilon - \delta$. No list of numbers lies wholly above its own average, so for at least one
# member that difference is below $\epsilon - \delta$ too. This is the paper's Proposition 3.1
# ({ref}`dirichlet-proposition` states it for any posterior, and {ref}`dirichlet-printed-proposition` mends a step of
# the printed proof).
#
# If $\delta \ge \epsilon$, that member *reverses* the pair: it is more confident on the input that the ensemble knows
# less about. The proposition promises one such member. We can count how many there are.

# %% tags=["jobs"]
training = lab.split(sizes["dataset"], "train", sizes["training_images"])
sets = {
    "train": lab.split(sizes["dataset"], "train", min(500, sizes["training_images"] or 500)),
    "test": lab.split(sizes["dataset"], "test", sizes["test_images"]),
    "ood": lab.split(sizes["against"], "test", sizes["ood_images"]),
}
jobs = {}
for architecture, options in sizes["networks"].items():
    network, recipe = made(Network, {"architecture": architecture, **options}), made(Recipe, sizes["recipe"])
    members = tuple(Trained(network, recipe, training, lab.seed_of(0, n)) for n in range(sizes["members"]))
    jobs[architecture] = {name: Logits(EnsembleSamples(members), images) for name, images in sets.items()}

# %%
lab.run(jobs)


def probabilities(job):
    """(inputs, members, classes), in double precision."""
    return lab.logits(job).double().softmax(-1).numpy()


def reversals(p, rng, pairs=100_000):
    """For the random pairs of inputs in which delta > epsilon: how many members reverse each."""
    result, entropies = uqbook.decompose(probs=p), stats.entropy(p, axis=-1)
    one, other = rng.integers(len(p), size=(2, pairs))
    delta = result["EU(C2)"][one] - result["EU(C2)"][other]
    applies = abs(delta) > abs(result["TU(B/C2)"][one] - result["TU(B/C2)"][other]) + 1e-12
    lower = np.sign(delta)[:, None] * (entropies[one] - entropies[other]) < 0
    return lower[applies].sum(1), applies.mean()


# %% [markdown]
# To go from "at least one" to "how much", the paper fits a Dirichlet distribution to each input's members, matching
# their average and their mutual information. It then compares the variance of the members' entropies with the
# Dirichlet's. We prepare that too, and a way to draw new members from the fit.


# %%
def fitted(p):
    """For each input: the mutual information, the members' and the Dirichlet's variance of entropy, and its alpha."""
    information = uqbook.decompose(probs=p)["EU(C2)"]
    alpha = dirichlet.fit(p.mean(1), information)
    variances = {"variance": stats.entropy(p, axis=-1).var(1, ddof=1), "dirichlet": dirichlet.entropy_variance(alpha)}
    return pd.DataFrame({"information": information, **variances}), alpha


def drawn(alpha, members, rng):
    """Members drawn from each input's Dirichlet, through logarithms, since a tiny alpha would underflow."""
    shape = (len(alpha), members, alpha.shape[-1])
    return special.softmax(stats.loggamma.rvs(alpha.clip(1e-100)[:, None], size=shape, random_state=rng), axis=-1)


def violations(p):
    inputs, _ = fitted(p)
    return (inputs["variance"] < inputs["dirichlet"]).mean()


# %% tags=["hide-cell"]
EDGES = np.linspace(0, np.log(10), 21)


def summary(inputs, entropies, simulated, familiar_variance):
    """The numbers by which the paper's claims are judged."""
    ratio = inputs["variance"] / inputs["dirichlet"]
    thirds = pd.cut(inputs["information"], 3, labels=["lowest", "middle", "highest"])
    by_third = inputs.groupby(thirds, observed=False)["variance"].mean()
    return {
        "range of means": np.ptp(entropies.mean(0)),
        "variance": inputs["variance"].mean(),
        "variance in distribution": familiar_variance.mean(),
        **{f"variance, {third} third": value for third, value in by_third.items()},
        "median information": inputs["information"].median(),
        "median variance": inputs["variance"].median(),
        "median ratio": ratio.median(),
        "violations": (ratio < 1).mean(),
        "slight violations": (ratio[ratio < 1] > 0.99).mean(),
        "total variation": abs(histogram(entropies, EDGES) - histogram(simulated, EDGES))["share"].sum() / 2,
    }


def analyse(asked):
    """All the tables of one ensemble, by name."""
    rng, count = np.random.default_rng(seed), sizes["members"]
    familiar, strange = probabilities(asked["test"]), probabilities(asked["ood"])
    inputs, alpha = fitted(strange)
    imagined = drawn(alpha, count, rng)
    inside, outside, simulated = (stats.entropy(p, axis=-1) for p in (familiar, strange, imagined))
    reversing, applies = reversals(np.concatenate([familiar, strange]), rng)

    rows = []
    for resample in range(sizes["resamples"] + 1):
        i, j, k = (
            rng.integers(n, size=n) if resample else np.arange(n) for n in map(len, (outside, inside, reversing))
        )
        numbers = summary(inputs.iloc[i], outside[i], simulated[i], inside[j].var(1, ddof=1))
        numbers["pairs without reversal"] = np.mean(reversing[k] == 0)
        rows += [(metric, resample, value) for metric, value in numbers.items()]
    rows.append(("pairs with delta above epsilon", 0, applies))

    checks = [("members", n, violations(strange[:, :n])) for n in [*sizes["first_members"], count]]
    checks += [("exact Dirichlet", n, violations(imagined[:, :n])) for n in [*sizes["first_members"], count]]
    for kind in ["float32", "float16"]:
        rounded = strange.astype(kind).astype(float)
        checks.append((kind, count, violations(rounded / rounded.sum(-1, keepdims=True))))

    is_ood = np.repeat([False, True], [len(inside), len(outside)])
    right = {name: lab.logits(asked[name]).argmax(-1) == lab.labels(asked[name])[:, None] for name in ["train", "test"]}
    kinds = {"members": outside, "simulated": simulated, "predictive": stats.entropy(strange.mean(1), axis=-1)}
    return {
        "": pd.DataFrame(rows, columns=["metric", "resample", "value"]).assign(
            task="entropy-spread", posterior="ensemble", dataset=sizes["dataset"], against=sizes["against"], run=0
        ),
        ".inputs": inputs,
        ".reversals": pd.DataFrame(
            {"members": range(count + 1), "share": np.bincount(reversing, minlength=count + 1) / len(reversing)}
        ),
        ".violations": pd.DataFrame(checks, columns=["check", "members", "share"]),
        ".members": pd.DataFrame(
            {
                "member": range(count),
                **{f"{name} accuracy": hits.double().mean(0).numpy() for name, hits in right.items()},
                "entropy": outside.mean(0),
                "auroc": [uqbook.metrics.auroc(own, is_ood) for own in np.concatenate([inside, outside]).T],
            }
        ),
        ".histograms": pd.concat(
            [histogram(values, EDGES).assign(kind=kind, member=-1) for kind, values in kinds.items()]
            + [histogram(own, EDGES).assign(kind="one", member=n) for n, own in enumerate(outside.T)]
        ),
    }


found = {architecture: analyse(asked) for architecture, asked in jobs.items()}
live, best = {}, {}
for part in found[architecture]:
    table = pd.concat(tables[part].assign(architecture=name) for name, tables in found.items())
    live[part] = records.record(f"one-softmax{part}", table, lab)
    best[part] = records.largest(f"one-softmax{part}", live[part])

# %% [markdown]
# RECORDED

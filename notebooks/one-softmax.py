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
parts = None

# %% tags=["setup", "hide-cell"]
import numpy as np
import pandas as pd
import torch
from scipy import special, stats
from torch import nn

import uqbook
from uqbook import dirichlet
from uqbook.evidence import other_runs, records, showing
from uqbook.evidence.intervals import ranking, select
from uqbook.evidence.scoring import histogram
from uqbook.exercises import check
from uqbook.lab import Ensemble
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.classifiers import Classifiers, Setting
from uqbook.lab.studies.profiles import made
from uqbook.page import Page
from uqbook.plots import members as figures

page = Page("one-softmax", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)
sizes = lab.settings("one-softmax")
line_runs = sizes["line_runs"]

# %% [markdown]
# (one-softmax-line)=
# ## Five networks on a line
#
# The input is one number. The label changes near $-4$ and again near $4$, with some overlap, so those places are
# ambiguous. Between $-2$ and $2$ there are no data, and the labels on the two sides of this gap differ.


# %% tags=["records"]
def points():
    x = (2 + 4 * torch.rand(400)) * torch.tensor([-1, 1]).repeat(200)
    return x, torch.bernoulli(torch.sigmoid(5 * (x - 4 * x.sign()))).long()


def train(x, y):
    hidden = nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh()
    model = nn.Sequential(*hidden, nn.Linear(16, 2))
    # Each unit starts with its step at a random place on the line.
    slopes = model[0].weight.data.normal_(0, 2)[:, 0]
    model[0].bias.data = slopes * torch.empty(16).uniform_(-6, 6)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02, fused=True)
    for _ in range(200):
        nn.functional.cross_entropy(model(x[:, None]), y).backward()
        optimiser.step()
        optimiser.zero_grad()
    return model


grid, lines = torch.linspace(-6, 6, 481), []
for run in range(line_runs):
    torch.manual_seed(lab.seed_of(run, 1))
    x, y = points()
    five = Ensemble([train(x, y) for _ in range(5)])
    lines.append(five.logits(grid[:, None]))

# %% tags=["records", "hide-cell"]
curves = [
    pd.DataFrame({name: uqbook.decompose(logits=z.numpy())[name] for name in ["TU(B/C2)", "EU(C2)"]}) for z in lines
]
far = grid.abs().numpy()
regions = {"gap": far < 2, "ambiguous": abs(far - 4) < 0.25, "clear": (far > 2) & (abs(far - 4) > 1)}
rows = [
    (region, name, run, 0, curve[name][inside].mean())
    for run, curve in enumerate(curves)
    for region, inside in regions.items()
    for name in curve
]
line = pd.DataFrame(rows, columns=["region", "measure", "run", "resample", "value"])
live_line = records.record("one-softmax.line", line, lab)

# %% tags=["hide-input"]
page.figure(
    figures.on_a_line(x.numpy(), y.numpy(), grid.numpy(), lines[-1].softmax(-1)[..., 1].numpy(), curves[-1]),
    caption="Five networks that differ only in their starting weights. They agree where there are data, even on where "
    "to be unsure. In the grey gap each changes its mind in a place of its own.",
    alt="Three panels over one input axis: five predictions, their five entropies, and the ensemble's predictive "
    "entropy and mutual information.",
    claims=["K12"],
)
line = records.described("one-softmax.line")
means = ranking(line.table, ["region", "measure"])
page.glue(line_runs=line.table["run"].nunique(), gap=means["gap", "EU(C2)"], overlap=means["ambiguous", "EU(C2)"])

# %% [markdown]
# Look at the middle panel. Near $\pm 4$ the five entropies nearly coincide: they measure something real, the overlap of
# the labels. In the gap, each network's entropy has a narrow peak wherever that network happens to switch, and is near
# zero elsewhere. Most of the gap would pass any one network's test for "familiar".
#
# The ensemble does better. Its predictive entropy is high in both kinds of place, and its mutual information only in
# the gap, though not in all of it. Over {glue:text}`line_runs` recorded repeats, each with new data, the mean mutual
# information is {glue:text}`gap:.2f` nats in the gap and {glue:text}`overlap:.3f` where the labels overlap.
#
# (evidence-k06)=
# (one-softmax-proposition)=
# ## Disagreement needs confident members
#
# This is no accident. The mutual information is the predictive entropy minus the members' mean entropy,
#
# $$\text{EU(C2)} = \mathrm{H}(p_\mathcal{D}) - \frac{1}{N}\sum_n \mathrm{H}(p_{w_n}).$$
#
# Take two inputs whose predictive entropies differ by at most $\epsilon$, where the first has over $\delta$ more mutual
# information. Subtract their two equations. Averaged over the members, the entropy at the first input minus the entropy
# at the second is below $\epsilon - \delta$. No list of numbers lies wholly above its own average, so for at least one
# member that difference is below $\epsilon - \delta$ too. This is the paper's Proposition 3.1
# ({ref}`dirichlet-proposition` states it for any posterior, and {ref}`dirichlet-printed-proposition` mends a step of
# the printed proof).
#
# If $\delta \ge \epsilon$, that member *reverses* the pair: it is more confident on the input that the ensemble knows
# less about. The proposition promises one such member. We can count how many there are.

# %% tags=["jobs", "group-one-softmax", "hide-cell"]
training = lab.training_split(sizes["dataset"], 0, sizes["training_images"])
sets = {
    "train": lab.training_split(sizes["dataset"], 0, min(500, sizes["training_images"] or 500)),
    "test": lab.split(sizes["dataset"], "test", sizes["test_images"]),
    "ood": lab.split(sizes["against"], "test", sizes["ood_images"]),
}
ensembles = {}
if sizes["main_study"]:
    study = Classifiers(lab)
    (architecture,) = study.networks
    members = study.samples(Setting("ensemble", architecture, sizes["dataset"], 0)).members
    ensembles[architecture] = EnsembleSamples(members[: sizes["members"]])
for architecture, options in sizes["networks"].items():
    network, recipe = made(Network, {"architecture": architecture, **options}), made(Recipe, sizes["recipe"])
    members = tuple(Trained(network, recipe, training, lab.seed_of(0, n)) for n in range(sizes["members"]))
    ensembles[architecture] = EnsembleSamples(members)
jobs = {name: {kind: Logits(each, images) for kind, images in sets.items()} for name, each in ensembles.items()}

# %% tags=["records"]
lab.run(jobs)


def probabilities(job):
    """(inputs, members, classes), in double precision."""
    return lab.logits(job).double().softmax(-1).numpy()


def reversals(p, rng, pairs=100_000):
    """How many members reverse each random pair of inputs with delta > epsilon."""
    result, entropies = uqbook.decompose(probs=p), stats.entropy(p, axis=-1)
    one, other = rng.integers(len(p), size=(2, pairs))
    delta = result["EU(C2)"][one] - result["EU(C2)"][other]
    epsilon = abs(result["TU(B/C2)"][one] - result["TU(B/C2)"][other])
    applies = abs(delta) > epsilon + 1e-12
    lower = np.sign(delta)[:, None] * (entropies[one] - entropies[other]) < 0
    return lower[applies].sum(1), applies.mean()


# %% [markdown]
# To go from "at least one" to "how much", the paper fits a Dirichlet distribution to each input's members, matching
# their average and their mutual information. It then compares the variance of the members' entropies with the
# Dirichlet's. We prepare that too, and a way to draw new members from the fit.


# %% tags=["records"]
def fitted(p):
    """Each input's variance of entropy beside its Dirichlet's, and that one's alpha."""
    information = uqbook.decompose(probs=p)["EU(C2)"]
    alpha = dirichlet.fit(p.mean(1), information)
    variances = {
        "variance": stats.entropy(p, axis=-1).var(1, ddof=1),
        "dirichlet": dirichlet.entropy_variance(alpha),
    }
    return pd.DataFrame({"information": information, **variances}), alpha


def drawn(alpha, members, rng):
    """Members from each input's Dirichlet. Logarithms keep tiny values from being 0."""
    shape = (len(alpha), members, alpha.shape[-1])
    logs = stats.loggamma.rvs(alpha.clip(1e-100)[:, None], size=shape, random_state=rng)
    return special.softmax(logs, axis=-1)


def violations(p):
    inputs, _ = fitted(p)
    return (inputs["variance"] < inputs["dirichlet"]).mean()


# %% tags=["records", "hide-cell"]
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


# %% tags=["records", "hide-cell"]
def resampled(inputs, inside, outside, simulated, reversing, rng):
    """Rows of metric, resample and value."""
    for resample in range(sizes["resamples"] + 1):
        i, j, k = (
            rng.integers(n, size=n) if resample else np.arange(n) for n in map(len, (outside, inside, reversing))
        )
        numbers = summary(inputs.iloc[i], outside[i], simulated[i], inside[j].var(1, ddof=1))
        numbers["pairs without reversal"] = np.mean(reversing[k] == 0)
        yield from ((metric, resample, value) for metric, value in numbers.items())


def controls(strange, imagined):
    """Rows of check, members and the share of violations."""
    count = strange.shape[1]
    smaller = [n for n in sizes["first_members"] if n < count]
    for name, p in {"members": strange, "exact Dirichlet": imagined}.items():
        yield from ((name, n, violations(p[:, :n])) for n in [*smaller, count])
    for kind in ["float32", "float16"]:
        rounded = strange.astype(kind).astype(float)
        yield kind, count, violations(rounded / rounded.sum(-1, keepdims=True))


# %% tags=["records", "hide-cell"]
def analyse(asked):
    """All the tables of one ensemble, by name."""
    familiar, strange = probabilities(asked["test"]), probabilities(asked["ood"])
    rng, count = np.random.default_rng(seed), strange.shape[1]
    inputs, alpha = fitted(strange)
    imagined = drawn(alpha, count, rng)
    inside, outside, simulated = (stats.entropy(p, axis=-1) for p in (familiar, strange, imagined))
    reversing, applies = reversals(np.concatenate([familiar, strange]), rng)
    rows = [*resampled(inputs, inside, outside, simulated, reversing, rng)]
    rows.append(("pairs with delta above epsilon", 0, applies))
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
        ".violations": pd.DataFrame(controls(strange, imagined), columns=["check", "members", "share"]),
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


# %% tags=["records", "hide-cell"]
TOPICS = ["", ".inputs", ".reversals", ".violations", ".members", ".histograms"]
found = {architecture: analyse(asked) for architecture, asked in jobs.items()}
tables = {topic: [own[topic].assign(architecture=name) for name, own in found.items()] for topic in TOPICS}
live = {topic: records.record(f"one-softmax{topic}", tables[topic], lab) for topic in TOPICS[1:]}
live[""] = records.record("one-softmax", tables[""], lab)

# %% tags=["hide-cell"]
best = {topic: records.described(f"one-softmax{topic}") for topic in live}

# %% [markdown]
# (one-softmax-seeds)=
# ## Members that differ only in their seed
#
# First the ensemble that this page has just trained.


# %% tags=["hide-input"]
def figure_2(record, caption, claims=()):
    page.figure(
        figures.member_histograms(select(record.table, kind="one")),
        caption=f"{caption} Each line is one member's histogram.",
        alt="Histograms of softmax entropy on OOD inputs, one line for each member of an ensemble.",
        source=record.source,
        claims=claims,
    )


figure_2(live[".histograms"], "The same recipe, the same data and the same OOD images, from different seeds.")

# %% [markdown]
# The paper trains 25 members each of Wide-ResNet-28-10 {cite:p}`zagoruyko2016` and VGG-16 on CIFAR-10, and shows them
# SVHN. Our recorded run, which the rest of this chapter uses, has {glue:text}`members` members of two smaller networks.
# One is the {ref}`small ResNet <posterior-samples-recorded>` of the last part, whose members classify
# {glue:text}`resnet_accuracy:.1%` of the test images correctly. The other is a VGG-16 at a quarter of its width, at
# {glue:text}`vgg_accuracy:.1%`. There is one ensemble of each, so the intervals behind the verdicts cover the luck of
# the images, and not that of training. These networks replace much weaker ones, whose seeds they share.

# %% tags=["hide-input"]
RESNET = "whitened-resnet"
each = best[".members"].table
accuracy = each.groupby("architecture")["test accuracy"].mean()
page.glue(members=each["member"].nunique(), resnet_accuracy=accuracy[RESNET], vgg_accuracy=accuracy["vgg16"])
figure_2(best[".histograms"], "On SVHN, the seed shifts a network's whole distribution of entropy.", ["K04"])
resnet = ranking(select(best[""].table, architecture=RESNET), "metric")
aurocs = select(each, architecture=RESNET)["auroc"]
page.glue(worst_member=aurocs.min(), best_member=aurocs.max())
page.glue(spread=resnet["variance"], familiar_spread=resnet["variance in distribution"])

# %% [markdown]
# As an OOD detector, the luckiest ResNet has an AUROC of {glue:text}`best_member:.2f` and the unluckiest
# {glue:text}`worst_member:.2f`, though their accuracies differ by less than a point. A comparison of two methods that
# trains one network for each can be decided by the seed.
#
# (evidence-k05)=
# The paper adds that entropy is unreliable on OOD inputs *in particular*. We find that too. From one ResNet to the
# next, the entropy of an image has a mean variance of {glue:text}`spread:.3f` on SVHN, and only
# {glue:text}`familiar_spread:.3f` on CIFAR-10's own test images.
#
# ## How many members reverse a pair?

# %% tags=["hide-input"]
counts = best[".reversals"].table
page.figure(
    figures.reversals(counts),
    caption="Among random pairs of images with δ > ε, no pair lacks a reversing member, as the proposition "
    "promises. Typically more than half of the members reverse it.",
    alt="For two architectures, a histogram of how many members reverse a pair, with its peak above one half.",
    source=best[".reversals"].source,
)
shares = select(counts, architecture=RESNET)
page.glue(applies=resnet["pairs with delta above epsilon"], reversing=(shares["members"] * shares["share"]).sum())

# %% [markdown]
# For the ResNet, the proposition applies to {glue:text}`applies:.0%` of all pairs, and on average
# {glue:text}`reversing:.1f` members reverse such a pair. On these pairs a single network's entropy is worse than a coin
# toss at saying which input has more mutual information. On the remaining pairs the proposition is silent.
#
# ## Can a Dirichlet predict the spread?

# %% tags=["hide-input"]
page.figure(
    figures.variance_by_information(best[".inputs"].table),
    caption="Each dot is an OOD image. The more the members disagree about its class, the more their entropies differ, "
    "and on average by more than the Dirichlet predicts.",
    alt="The variance of the members' entropies against mutual information. Its mean rises, above the Dirichlet's.",
    source=best[".inputs"].source,
    claims=["K07", "K11"],
)
page.glue(information=resnet["median information"], violations=resnet["violations"], ratio=resnet["median ratio"])

# %% [markdown]
# In the paper the variance falls again at high mutual information. It must in the end, since members that disagree
# completely all have entropy 0. Ours never get that far: the ResNet's median mutual information is
# {glue:text}`information:.2f` nats, where the paper reports about 0.5.
#
# (one-softmax-bound)=
# ### The "lower bound"
#
# The paper calls the Dirichlet's variance a lower bound, and puts its few violations down to numerical precision. It
# cannot be a true bound. Two members that mirror each other have the same entropy, so its variance is zero, while their
# Dirichlet's is not.

# %%
mirrored, _ = fitted(np.array([[[0.9, 0.1], [0.1, 0.9]]]))
assert mirrored["variance"].item() < 1e-30 < mirrored["dirichlet"].item()

# %% tags=["hide-input"]
page.table(mirrored, caption="The members (0.9, 0.1) and (0.1, 0.9): their variance of entropy, and the Dirichlet's.")

# %% tags=["hide-input"]
page.figure(
    figures.lower_bound(best[".inputs"].table),
    caption="Most OOD images respect the bound. Those in red violate it, and many by a wide margin.",
    alt="Above: the members' variance against the Dirichlet's, with the line of equality. Below: a histogram of their "
    "ratio, with a tail below 1.",
    source=best[".inputs"].source,
    claims=["K08", "K09"],
)

# %% [markdown]
# For the ResNet the median ratio is {glue:text}`ratio:.1f`, but the bound fails on {glue:text}`violations:.0%` of
# the images. Is that rounding, or the small ensemble? We count again with the probabilities rounded, with fewer
# members, and with members that really are drawn from the Dirichlets.

# %% tags=["hide-input"]
CHECKS = {
    "members": "Our members",
    "float32": "Rounded to float32",
    "float16": "Rounded to float16",
    "exact Dirichlet": "Drawn from the Dirichlets",
}
failures = select(best[".violations"].table, architecture=RESNET).replace({"check": CHECKS})
page.table(
    failures.pivot_table("share", "check", "members", sort=False).rename_axis("Number of members:"),
    caption="The share of OOD images on which the ResNet's variance is below the Dirichlet's.",
    source=best[".violations"].source,
)

# %% [markdown]
# Rounding hardly matters, even to float16. The ensemble's size does: the violations become rarer as members are added.
# A variance estimated from a few numbers is noisy, and can land below the bound by chance. For a true Dirichlet, which
# sits exactly on the bound, that happens about four times in ten. Our members do it far less often, so they really do
# vary more than a Dirichlet. With the paper's 25 members we would expect fewer violations still.
#
# Finally, we draw imaginary members from the fitted Dirichlets, and pool their entropies over all images.

# %% tags=["hide-input"]
page.figure(
    figures.simulated(best[".histograms"].table),
    caption="The Dirichlets get the place of the members' entropies right, and make their spread too narrow. The "
    "predictive entropy lies higher than both.",
    alt="For two architectures, histograms of the members' entropies, simulated ones and the predictive entropy.",
    source=best[".histograms"].source,
    claims=["K10"],
)

# %% tags=["remove-input"]
other_runs.show(page, "one-softmax.inputs", "The variance of entropy", figures.variance_by_information)
other_runs.show(page, "one-softmax.histograms", "The members' and the simulated entropies", figures.simulated)

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. K08 takes "few" to mean under 5%. We miss that narrowly,
# and the paper's 25 members might not. Five repeats on the line, all on the same data, had left K12 open. We kept its
# criterion, and judge it only on the {glue:text}`line_runs` new ones, a number that we fixed beforehand.

# %% tags=["hide-input"]
page.table(showing.claims_of("one-softmax"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} A confident member
# :label: one-softmax-1
# On some input, an ensemble has a predictive entropy of 1.2 nats and a mutual information of 0.9. At least one member
# has an entropy of at most what?
# ```

# %% tags=["exercise"]
answer = ...
check("one-softmax-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} one-softmax-1
# :class: dropdown
# ```
# The members' mean entropy is the difference, and some member is at or below the mean.

# %% tags=["solution"]
answer = 1.2 - 0.9
assert check("one-softmax-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Count the reversals
# :label: one-softmax-2
# Write a function that takes the members' probabilities at two inputs, each a NumPy array of shape (members, classes),
# and returns how many members have less entropy at the first. Then find two members and two inputs where the first
# input has more mutual information, and yet no member reverses the pair. Why does that not contradict the proposition?
# ```


# %% tags=["exercise"]
def count(first, second):
    return ...


check("one-softmax-2", count)

# %% [markdown] tags=["solution"]
# ```{solution-start} one-softmax-2
# :class: dropdown
# ```
# Below, the first input has more mutual information, but its predictive entropy is higher by even more. So
# $\epsilon > \delta$, and the proposition promises no reversal. Clean digits against clothes are mostly pairs of this
# kind, which is why entropy works on them.


# %% tags=["solution"]
def count(first, second):
    return (stats.entropy(first, axis=1) < stats.entropy(second, axis=1)).sum()


assert check("one-softmax-2", count)
assert count([[0.7, 0.3], [0.3, 0.7]], [[0.99, 0.01], [0.99, 0.01]]) == 0

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Why the variance must fall again
# :label: one-softmax-3
# Entropies lie between 0 and $\log K$. Show that the variance of the members' entropies (dividing by $N$) is at most
# $(\log K - \text{EU(C2)}) \log K$. What happens as the mutual information approaches its maximum?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} one-softmax-3
# :class: dropdown
# Each entropy $h$ has $h^2 \le h \log K$. So the variance is at most the mean of $h^2$, which is at most
# $\text{AU(C)} \log K$. And $\text{AU(C)} = \text{AU(B)} - \text{EU(C2)} \le \log K - \text{EU(C2)}$. As the mutual
# information approaches $\log K$, the bound goes to 0.
# ```

# %% [markdown]
# ## The answer
#
# **Often that it is unfamiliar, but how loudly depends on the seed.** Every member's entropy tends to be higher on SVHN
# than on its own test images. Yet where there are no data, nothing holds it in place.
#
# - At equal predictive entropy, more disagreement means more confident members. That is a theorem. In practice most
#   members reverse the pairs to which it applies, but those are only {glue:text}`applies:.0%` of all.
# - The seed alone moves a network's AUROC by several points. Report more than one.
# - A fitted Dirichlet is a fair sketch of the members' entropies, and usually too narrow. It is no bound, and its
#   failures are not rounding errors.
#
# Our networks are smaller than the paper's and train for a few epochs, and their members disagree less. The paper's
# statements about the *size* of these effects may need the `paper` profile.

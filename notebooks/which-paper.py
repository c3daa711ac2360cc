# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (which-paper)=
# # Which paper is right?
#
# **To detect OOD inputs, should you use entropy or mutual information?**
#
# {cite:t}`schweighofer2024` find that entropy wins, and guess that this is because their data have little noise.
# {cite:t}`kirsch2021` warn that entropy fails once the data are ambiguous, but never score it against mutual
# information. Neither paper tests the other's case. Here we turn the noise up step by step and watch all 17 measures.
# You need {ref}`ood-detection` and {ref}`dirty-mnist`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None

# %% tags=["setup", "hide-cell"]
import numpy as np
import pandas as pd

import uqbook
from uqbook.evidence import records, showing
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.evidence.scoring import histogram, measure_table, separate
from uqbook.exercises import check
from uqbook.lab.density import Surprise
from uqbook.lab.dirty import CLEAN, DIRTY
from uqbook.lab.laboratory import Lab
from uqbook.lab.sampling import EnsembleSamples, Logits
from uqbook.lab.sweep import INDEPENDENT, Sweep
from uqbook.page import Page
from uqbook.plots import digits, shares
from uqbook.plots import scores as draw

page = Page("which-paper", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler)
ENTROPY, INFORMATION = "TU(B/C2)", "EU(C2)"

# %% [markdown]
# (which-paper-line)=
# ## The AUROC of a mixture is a straight line
#
# Let a share $s$ of the in-distribution test inputs be ambiguous. The AUROC is the chance that a random OOD input
# outscores a random in-distribution one, and the latter is ambiguous with probability $s$. So
#
# $$\text{AUROC}(s) = (1 - s)\,\text{AUROC}_\text{clean} + s\,\text{AUROC}_\text{ambiguous}.$$
#
# Suppose that entropy scores 0.98 against clean digits and 0.70 against ambiguous ones, and mutual information 0.96 and
# 0.78. Entropy starts 0.02 ahead and ends 0.08 behind, so the lines cross at $s = 0.02 / (0.02 + 0.08) = 0.2$. Both
# papers could be right, each on its own side of a crossing. Two AUROCs give us every test share exactly:


# %%
def by_share(clean, ambiguous, ood, test_shares):
    """The AUROC of each column of the three tables, at each ambiguous share of the test digits."""
    left, right = (separate(side, ood, using={"auroc": uqbook.metrics.auroc}) for side in (clean, ambiguous))
    return pd.concat(left.assign(test_share=s, value=(1 - s) * left["value"] + s * right["value"]) for s in test_shares)


# %% [markdown]
# ## The experiment
#
# The noise in the *training* set is another matter: it changes the networks, so each level needs its own. We try two
# kinds. With *ambiguity*, a share of the training digits is replaced by ambiguous ones. With *label noise*, the digits
# stay clean and a share of their labels is drawn at random. On each training set we fit an ensemble, a Laplace
# approximation and a dropout network. Fashion-MNIST is always the OOD set.
#
# We fixed this design, and the criteria for the papers' claims, before scoring it. An earlier small trial with one
# ensemble had suggested that the lines might cross.

# %% tags=["jobs"]
sweep = Sweep(lab)
tests, controls = sweep.data.tests(), sweep.other_ambiguous()
main = {
    (training, posterior, run): {
        name: Logits(samples, images)
        for name, images in (tests | controls if training in (CLEAN, DIRTY, INDEPENDENT) else tests).items()
    }
    for run in sweep.runs
    for training in sweep.trainings
    for posterior, samples in sweep.posteriors(training, run).items()
}
jobs = main

# %%
lab.run(jobs)

tables = []
for (training, posterior, run), asked in main.items():
    measures = {name: measure_table(lab.logits(job)) for name, job in asked.items()}
    clean, ood = measures.pop("mnist"), measures.pop("fashion-mnist")
    for name, ambiguous in measures.items():
        judges, at = (name, [0.0, 1.0]) if name in controls else ("lenet", sweep.sizes["test_shares"])
        table = by_share(clean, ambiguous, ood, at)
        tables.append(table.assign(posterior=posterior, run=run, test_judges=judges, **training._asdict()))

# %% tags=["hide-cell"]
COMMON = {"architecture": sweep.network.architecture, "dataset": "dirty-mnist", "against": "fashion-mnist"}
live = records.record("which-paper", pd.concat(tables).assign(task="ood-noise", **COMMON), lab)

# What the networks are like, and the histograms behind the AUROCs.
TOPS = {ENTROPY: 2.4, "AU(C)": 2.4, INFORMATION: 0.6, "TU(B/C3)": 3.6, "EU(C3)": 1.8}
rows, bins = [], []
for (training, posterior, run), asked in main.items():
    setting = {"posterior": posterior, "run": run, **training._asdict()}
    for name in tests:
        logits = lab.logits(asked[name])
        result = uqbook.decompose(logits=logits.numpy())
        rows += [setting | {"dataset": name, "metric": "mean", "measure": m, "value": result[m].mean()} for m in TOPS]
        if name != "fashion-mnist":
            right = (logits.softmax(-1).mean(1).argmax(-1) == lab.labels(asked[name])).double().mean().item()
            rows.append(setting | {"dataset": name, "metric": "accuracy", "predictor": "average", "value": right})
        if posterior == "ensemble" and training in (CLEAN, DIRTY):
            for measure, top in TOPS.items():
                table = histogram(result[measure], np.linspace(0, top, 25))
                bins.append(table.assign(measure=measure, dataset=name, **setting))
levels = pd.DataFrame(rows).assign(task="noise-levels", architecture=sweep.network.architecture)
live_levels = records.record("which-paper.levels", levels, lab)
live_bins = records.record("which-paper.histograms", pd.concat(bins), lab)

# %% [markdown]
# LIVE

# %% tags=["jobs"]
largest = max(sweep.sizes["ensemble_sizes"])
large = {
    (training, run): {name: Logits(sweep.ensemble(training, run, largest), images) for name, images in tests.items()}
    for run in sweep.runs
    for training in (CLEAN, DIRTY)
}
jobs = large

# %% tags=["hide-cell"]
lab.run(jobs)

tables = []
for training in (CLEAN, DIRTY):
    runs = [[lab.logits(job).numpy() for job in large[training, run].values()] for run in sweep.runs]
    ensembles = {
        (run, members): [logits[:, :members] for logits in runs[run]]
        for run in sweep.runs
        for members in sweep.sizes["ensemble_sizes"]
    }
    # The runs share their data, so their members also make one larger ensemble.
    ensembles[0, largest * len(runs)] = [np.concatenate(parts, axis=1) for parts in zip(*runs, strict=True)]
    for (run, members), three in ensembles.items():
        for estimator in ["plain", "corrected"]:
            results = [uqbook.decompose(logits=logits, corrected=estimator == "corrected") for logits in three]
            sides = [pd.DataFrame({name: result[name] for name in TOPS}) for result in results]
            means = sides[-1].mean().rename_axis("measure").reset_index(name="value")
            table = pd.concat([by_share(*sides, [0.0, 0.5, 1.0]), means.assign(metric="mean", test_share=0.0)])
            tables.append(table.assign(run=run, members=members, estimator=estimator, **training._asdict()))
table = pd.concat(tables).assign(task="ood-ensemble-size", posterior="ensemble", **COMMON)
live_sizes = records.record("which-paper.sizes", table, lab)

# %% [markdown]
# SIZES

# %% tags=["jobs"]
singles = {
    (training, run, network.network.architecture): network
    for run in sweep.runs
    for training, network in [
        *((training, sweep.member(training, run)) for training in sweep.trainings),
        *((DIRTY, sweep.data.classifier(name, run)) for name in sweep.data.sizes["models"]),
    ]
}
jobs = {
    key: [Surprise(network, tuple(tests.values())), *(Logits(EnsembleSamples((network,)), x) for x in tests.values())]
    for key, network in singles.items()
}

# %% tags=["hide-cell"]
lab.run(jobs)

tables = []
for (training, run, architecture), (surprise, *logits) in jobs.items():
    densities = lab.get(surprise)
    sides = [
        pd.DataFrame({"density": densities[str(n)].numpy(), "AU(A)": measure_table(lab.logits(job))["AU(A)"]})
        for n, job in enumerate(logits)
    ]
    table = by_share(*sides, sweep.sizes["test_shares"])
    tables.append(table.assign(**COMMON | {"architecture": architecture}, run=run, **training._asdict()))
live_density = records.record(
    "which-paper.density", pd.concat(tables).assign(task="ood-density", predictor="single"), lab
)

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (ood-detection)=
# # OOD detection
#
# **Which measure best notices an input unlike anything the model was trained on?**
#
# Such an input is *out of distribution* (OOD). The textbook answer is epistemic uncertainty: the model has seen
# nothing like it, so its samples should disagree. {cite:t}`schweighofer2024` found otherwise. We train networks on
# digits, show them clothes, and then look at a larger recorded run. You need {ref}`nine-measures` and
# {ref}`posterior-samples`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None

# %% tags=["setup", "hide-cell"]
import numpy as np
import pandas as pd
import seaborn as sns

import uqbook
from uqbook import plots
from uqbook.evidence import published, records, showing
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.evidence.scoring import measure_table, separate
from uqbook.exercises import check
from uqbook.lab.classifiers import Classifiers
from uqbook.lab.laboratory import Lab
from uqbook.lab.sampling import Logits
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("ood-detection", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler)

# %% [markdown]
# ## Scoring a detector
#
# A measure becomes a detector once we pick a threshold and flag every input above it. The **AUROC** judges all
# thresholds at once. It is the chance that a random OOD input scores higher than a random in-distribution input, with a
# tie counting half: 1 is perfect and 0.5 is a coin toss.
#
# Try it by hand. Three digits score 0.1, 0.2 and 0.6, and two shirts score 0.4 and 0.9. Of the six pairs of a digit
# and a shirt, the shirt scores higher in five.

# %%
print(f"{uqbook.metrics.auroc([0.1, 0.2, 0.6, 0.4, 0.9], positive=[0, 0, 0, 1, 1]):.3f}")

# %% [markdown]
# ## Digits against clothes
#
# We ask the laboratory for the logits of each posterior on the test digits and on Fashion-MNIST. It trains the networks
# on real MNIST digits now, unless an earlier chapter already has.

# %% tags=["jobs"]
def requests(study):
    return {
        setting: {
            name: Logits(study.samples(setting), images)
            for name, images in {"test": study.test(setting), **study.ood(setting)}.items()
        }
        for setting in study.settings
    }


study, side_study = Classifiers(lab), Classifiers(lab, architectures=True)
jobs = [requests(study), requests(side_study)]

# %%
lab.run(jobs)

first = study.settings[0]  # the first run's ensemble
unknown = next(iter(study.ood(first)))
inside, outside = jobs[0][first]["test"], jobs[0][first][unknown]
print("(inputs, samples, classes):", tuple(lab.logits(inside).shape))

# %% tags=["hide-input"]
fig = draw.gallery(
    {
        f"In distribution: {draw.title(first.dataset)}": lab.get(inside.images)["x"],
        f"OOD: {draw.title(unknown)}": lab.get(outside.images)["x"],
    }
)
page.figure(
    fig,
    caption="The networks have only seen images like those in the upper row, yet they must give a class to both.",
    alt="A row of in-distribution test images above a row of OOD images.",
)

# %% [markdown]
# One call of `uqbook.decompose` gives every measure for every input. Here are the three parts of the best-known
# decomposition, C2.

# %%
results = {
    "in distribution": uqbook.decompose(logits=lab.logits(inside).numpy()),
    "OOD": uqbook.decompose(logits=lab.logits(outside).numpy()),
}

# %% tags=["hide-input"]
fig, axes = plots.subplots(1, 3, height=3.1, sharex=True, sharey=True)
for ax, name in zip(axes, ["TU(B/C2)", "AU(C)", "EU(C2)"], strict=True):
    for (label, result), colour in zip(results.items(), plots.PALETTE, strict=False):
        sns.histplot(
            result[name], binwidth=0.1, binrange=(0, 2.4), stat="percent", element="step", color=colour, alpha=0.25,
            label=label, ax=ax,
        )  # fmt: skip
    ax.set(title=name, xlabel="nats", ylabel="Inputs (%)")
draw.legend(fig, axes[0], columns=2)
page.figure(
    fig,
    caption="Familiar inputs pile up near zero under all three measures. The overlap is what a detector gets wrong.",
    alt="Three pairs of histograms: total, aleatoric and epistemic uncertainty for familiar and for OOD inputs.",
)

# %% [markdown]
# Now all 17 distinct measures, for every posterior and every pair of data sets. `measure_table` calls `decompose` and
# makes a column of each measure. `separate` computes each column's AUROC, along with two other metrics.


# %%
def evaluate(study, requested):
    tables = []
    for setting, logits in requested.items():
        familiar = measure_table(lab.logits(logits["test"]))
        for name in study.ood(setting):
            strange = measure_table(lab.logits(logits[name]))
            table = separate(familiar, strange, study.resamples)
            tables.append(table.assign(task="ood", against=name, **setting._asdict()))
    return pd.concat(tables)


live = records.record("ood-detection", evaluate(study, jobs[0]), lab)
side = evaluate(side_study, jobs[1]).assign(task="ood-architectures")
live_side = records.record("ood-detection.architectures", side, lab)

# %% tags=["hide-input"]
auroc = select(live.table, metric="auroc")
order = ranking(select(auroc, posterior="ensemble"))
page.figure(
    draw.ranking(summarise(auroc, ["posterior", "measure"]), "posterior"),
    caption=f"In this run the ensemble does best with {order.index[0]} ({order.iloc[0]:.3f}) and worst with "
    f"{order.index[-1]} ({order.iloc[-1]:.3f}). {showing.error_bars(auroc)}",
    alt="The AUROC of 17 measures, in one panel for each posterior.",
    source=live.source,
)

# %% [markdown]
# RECORDED

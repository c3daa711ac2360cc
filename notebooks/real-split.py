# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (real-split)=
# # Is the split real?
#
# **Do "aleatoric" and "epistemic" uncertainty measure what their names say?**
#
# *Aleatoric* should mean the doubt that lies in the data, and that no amount of learning removes. *Epistemic* should
# mean what the model has yet to learn. Both papers use these names, and neither checks them.
# {cite:t}`mucsanyi2024` did, on ImageNet, and found no method that keeps the two apart. We put the names to four tests.
# You need {ref}`nine-measures` and {ref}`which-paper`.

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

import uqbook
from uqbook.evidence import other_runs, people, records, showing, split_expectations
from uqbook.evidence.claims.criteria import as_expectations
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.evidence.scoring import measure_table
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.studies.real_split import beside_votes, interventions
from uqbook.page import Page
from uqbook.plots import digits, responses
from uqbook.plots import scores as draw

page = Page("real-split", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)
ENTROPY, AU, EU = "TU(B/C2)", "AU(C)", "EU(C2)"

# %% [markdown]
# ## The algebra promises nothing
#
# TU = AU + EU is an identity, true of any set of predictions. The truth appears nowhere in it. Take a fair coin, and
# two members that have both learnt by heart that it lands heads.

# %%
members, coin = [[0.99, 0.01], [0.99, 0.01]], [0.5, 0.5]
pencil = uqbook.decompose(probs=members)
print(f"AU {pencil['AU(C)']:.2f}, but the coin's entropy is {stats.entropy(coin):.2f}")

wrong_by = uqbook.decompose(probs=members, truth=[coin])["EU(B1)"]
print(f"EU {pencil['EU(C2)']:.2f}, but the model's divergence is {wrong_by:.2f}")

# %% [markdown]
# Both names are wrong here. AU is the members' *opinion* of the noise, and EU sees only the errors on which they
# differ. Whether that is good enough is a question for experiments, and these need inputs whose true label distribution
# is known.
#
# ## Digits whose truth is known
#
# We make such inputs by drawing the labels ourselves. Half of the digits get a second digit laid over them, with a
# weight of up to one half. The label is the second digit's with just that probability.


# %%
def blend(x, labels, generator):
    """Images, and the distribution that their labels are drawn from."""
    partner = torch.randperm(len(x), generator=generator)
    weight = (torch.rand(len(x), 1, generator=generator) - 0.5).clamp(min=0)
    pixels, sure = x.flatten(1), torch.eye(10)[labels]
    images = (1 - weight) * pixels + weight * pixels[partner]
    return images.round().view(x.shape), (1 - weight) * sure + weight * sure[partner]


# %% tags=["jobs", "group-interventions", "hide-cell"]
jobs = treated = interventions(lab)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables = []
for treatment, job in treated.items():
    logits, share = lab.logits(job).double(), treatment.random_labels
    truth = (1 - share) * lab.get(job.images)["truth"].double().numpy() + share / 10
    average = logits.softmax(-1).mean(1).numpy()
    known = {"true entropy": stats.entropy(truth, axis=1), "true divergence": stats.entropy(truth, average, axis=1)}
    means = measure_table(logits).assign(**known).mean().rename_axis("measure").reset_index(name="value")
    tables.append(means.assign(**treatment._asdict()))
about = {"task": "interventions", "posterior": "ensemble", "dataset": "mnist", "metric": "mean"}
live = records.record("real-split.interventions", tables, lab, **about)

# %% tags=["hide-input"]
test = next(iter(treated.values())).images
plain, blended = lab.get(test.parents), lab.get(test)
images, truth = blend(plain["x"], plain["y"], torch.Generator().manual_seed(test.seed))
assert torch.equal(images.byte(), blended["x"]) and torch.allclose(truth, blended["truth"])

rising = torch.argsort(-truth[:40].amax(1))[[0, *range(22, 40, 2)]]
labels = [f"{row.argmax()}\n{row.max():.0%}" for row in truth[rising]]
page.figure(
    digits.labelled(pd.DataFrame({"row": "", "pixels": digits.as_text(blended["x"][rising]), "label": labels})),
    caption="Blended digits, each above its likelier label and the chance of that label.",
    alt="Ten digits, from a plain one to a double exposure of two digits.",
)

# %% [markdown]
# (real-split-interventions)=
# ## First test: change one thing
#
# If the names are earned, more training data lower EU and leave AU alone. Labels drawn at random raise AU and leave EU
# alone. We train ensembles of LeNets on blended digits, and change one of the two at a time.
#
# "More data" has two readings. A larger set can get the same number of training steps, and so fewer passes over each
# image. Or it can get the same number of epochs, and so more steps. We try both.

# RESULTS 1

# %% [markdown]
# (real-split-people)=
# ## Second test: ask people
#
# Blends are artificial. For real images, CIFAR-10H {cite:p}`peterson2019` comes close to the truth: each of CIFAR-10's
# test images was shown to about 51 people, and each chose a class. If the names are earned, AU follows the entropy of
# their votes, and EU follows the model's divergence from them.
#
# This page runs offline, so its live cells simulate 51 votes for each blended digit. The recorded run has the people's.

# %% tags=["jobs", "group-people", "hide-cell"]
jobs = voted = beside_votes(lab)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables, examples = [], []
for setting, (familiar, strange) in voted.items():
    logits, counts = (lab.get(familiar)[name].numpy() for name in ["logits", "counts"])
    ood = {name: lab.logits(job).numpy() for name, job in strange.items()}
    resamples = lab.settings("classifiers")["people"]["resamples"]
    tables.append(people.scores(logits, counts, ood, resamples).assign(**setting._asdict()))
    if setting.posterior == "ensemble":
        examples.append(people.surprises(logits, counts).assign(**setting._asdict()))
live_votes = records.record("real-split", tables, lab)
live_examples = records.record("real-split.examples", examples, lab)

# RESULTS 2

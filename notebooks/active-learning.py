# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (active-learning)=
# # Active learning
#
# **Labels cost money. Which measure tells us which ones to buy?**

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None

# %% tags=["setup", "hide-cell"]
import pandas as pd
from torch.nn.functional import one_hot

from uqbook.evidence import records
from uqbook.lab.active_learning import STRATEGIES, campaigns
from uqbook.lab.laboratory import Lab
from uqbook.page import Page

page = Page("active-learning", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler)

# %% tags=["jobs"]
jobs = campaigns(lab)  # one for each posterior, data set and run


# %%
def by_round(job):
    """Each strategy's scores, with the number of labels that it had by then."""
    result, rounds = lab.get(job), (len(STRATEGIES), -1, job.budget.step)
    labels = result["labels"].tolist()
    bought = lab.labels(job.images)[result["labelled"][:, labels[0] :]].reshape(rounds)
    metrics = {
        "accuracy": (result["accuracy"], labels),
        "surprises": (result["wrong"].reshape(rounds).double().mean(2), labels[1:]),
        "commonest-class": (one_hot(bought).double().mean(2).amax(2), labels[1:]),
        "training-accuracy": (result["fit"][:, None], labels[-1:]),
    }
    parts = {name: pd.DataFrame(values.numpy(), STRATEGIES, when).stack() for name, (values, when) in metrics.items()}
    return pd.concat(parts, names=["metric", "measure", "labels"]).reset_index(name="value")


# %%
lab.run(jobs)
table = pd.concat(by_round(job).assign(**setting._asdict()) for setting, job in jobs.items())
table = table.assign(task="active-learning", architecture="small-cnn", predictor="average")
live = records.record("active-learning", table, lab)

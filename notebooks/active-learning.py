# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (active-learning)=
# # Active learning
#
# **Labels cost money. Which measure tells us which ones to buy?**
#
# So far the measures have judged a finished model. In *active learning* they shape it: the model looks through a pool
# of unlabelled images, and asks for the labels of those with the highest score. The chapter follows appendix B.7 of
# {cite:t}`schweighofer2024`. You need {ref}`nine-measures` and {ref}`posterior-samples`.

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
from torch.nn.functional import cross_entropy, one_hot

import uqbook
from uqbook.evidence import other_runs, records, showing
from uqbook.evidence.claims.active_learning import LATE, rounds
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.side_by_side import SideBySide, small_cnn, stack
from uqbook.lab.studies.active_learning import MEASURES, STRATEGIES, acquisition_scores, campaigns
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("active-learning", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## What is a label worth?
#
# Two members look at three images. On the first they agree that it is a toss-up. On the second they contradict each
# other. On the third they pick the same class, but one of them is absurdly sure.

# %%
pool = {
    "toss-up": [[0.5, 0.5], [0.5, 0.5]],
    "dispute": [[0.9, 0.1], [0.2, 0.8]],
    "one is too sure": [[0.9, 0.1], [1 - 1e-12, 1e-12]],
}
result = uqbook.decompose(probs=list(pool.values()))

# %% tags=["hide-input"]
table = pd.DataFrame({name: result[name] for name in ["TU(B/C2)", "EU(C2)", "EU(B3)"]}, index=list(pool))
assert table.idxmax().tolist() == list(pool)
page.table(table, caption="Each of the three measures would buy a different label.")

# %% [markdown]
# The label of the toss-up says nothing about which member is right. The label of the dispute says a lot. EU(C2), the
# mutual information, is exactly how much we expect to learn about the model from a label, and buying by it is called
# BALD {cite:p}`houlsby2011,gal2017`. EU(B3) is epistemic too, but it is drawn to the third image, whose label will
# almost surely be the one that both members expect.
#
# ## The loop
#
# We take a pool of 1,000 digits, and pretend to know only two labels of each class. A small network learns from
# whichever labels we have.

# %%
torch.manual_seed(seed)
digits = lab.get(lab.split("mnist", "train", 1000))
x, y = digits["x"].float(), digits["y"]
labelled = torch.cat([(y == digit).nonzero()[:2, 0] for digit in range(10)])


def trained(labelled):
    model = small_cnn(channels=1, side=28, classes=10)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(60):
        batch = labelled[torch.randint(len(labelled), (16,))]
        optimiser.zero_grad()
        cross_entropy(model(x[batch]), y[batch]).backward()
        optimiser.step()
    return model.requires_grad_(False)


# %% [markdown]
# Then we repeat: train an ensemble, score the pool, and buy the 20 labels with the highest mutual information.

# %%
for _ in range(3):
    members = [trained(labelled) for _ in range(3)]
    probs = torch.stack([model(x) for model in members], 1).double().softmax(-1)
    entropy = torch.special.entr(probs.mean(1)).sum(-1)
    information = entropy - torch.special.entr(probs).sum(-1).mean(1)

    right = probs.mean(1).argmax(-1) == y
    print(f"{len(labelled)} labels: {right.double().mean():.0%} of the pool right")
    on_offer = information.index_fill(0, labelled, -torch.inf)  # never buy twice
    labelled = torch.cat([labelled, on_offer.topk(20).indices])

# %% [markdown]
# ## The experiment
#
# Each of six measures gets such a *campaign* of its own, and so does buying at random. All start from the same labels
# and the same weights. That makes many tiny networks, so the laboratory trains them side by side, as one wide one.
# Given our last three members, it scores the pool as our loop did.

# %%
wide = SideBySide(stack(members)).logits(x)[:, :, 0].transpose(0, 1)
theirs = acquisition_scores(wide.expand(len(STRATEGIES), -1, -1, -1))
assert torch.allclose(theirs[STRATEGIES.index("EU(C2)")], information, atol=1e-3)

# %% tags=["jobs", "group-active-learning", "hide-cell"]
jobs = campaigns(lab)  # one for each posterior, data set and run


# %% tags=["records", "hide-cell"]
def by_round(job):
    """Each strategy's scores, with the number of labels that it had by then."""
    result, shape = lab.get(job), (len(STRATEGIES), -1, job.budget.step)
    labels = result["labels"].tolist()
    bought = lab.labels(job.images)[result["labelled"][:, labels[0] :]].reshape(shape)
    metrics = {
        "accuracy": (result["accuracy"], labels),
        "surprises": (result["wrong"].reshape(shape).double().mean(2), labels[1:]),
        "commonest-class": (one_hot(bought).double().mean(2).amax(2), labels[1:]),
        "training-accuracy": (result["fit"][:, None], labels[-1:]),
    }
    parts = {name: pd.DataFrame(values.numpy(), STRATEGIES, when).stack() for name, (values, when) in metrics.items()}
    return pd.concat(parts, names=["metric", "measure", "labels"]).reset_index(name="value")


# %% tags=["records", "hide-cell"]
lab.run(jobs)
tables = [by_round(job).assign(**setting._asdict()) for setting, job in jobs.items()]
live = records.record(
    "active-learning", tables, lab, task="active-learning", architecture="small-cnn", predictor="average"
)

# %% tags=["hide-input"]
SHOWN = ["EU(C2)", "TU(B/C2)", "EU(B3)"]


def curves(table):
    summary = summarise(select(table, metric="accuracy"), ["posterior", "measure", "labels"])
    return draw.curves(summary, "labels", "posterior", [*SHOWN, "random"], ("Labels", "Test accuracy"))


def learning_curves(record, caption):
    digits = select(record.table, dataset="mnist")
    page.figure(
        curves(digits),
        caption=f"{caption} {showing.error_bars(digits)}",
        alt="Test accuracy against the number of labels, for three measures and random buying, under two posteriors.",
        source=record.source,
    )


learning_curves(live, "The short campaigns run for this page. A measure earns its keep only above the dashed line.")

# %% [markdown]
# ## The recorded run
#
# The recorded campaigns reach the paper's 300 digits, with three shortcuts. They buy {glue:text}`step` labels a round,
# where the paper buys 5. They score {glue:text}`candidates` random images of the pool, not all. And each round goes
# on training the same networks, where the paper starts afresh. An ensemble has {glue:text}`members` members, and
# dropout {glue:text}`samples` samples; the paper has 5 and 50.

# %% tags=["hide-input"]
shown = records.described("active-learning")
sizes = shown.sizes["active-learning"]
page.glue(members=sizes["members"], samples=sizes["dropout"]["samples"])
page.glue(step=sizes["budgets"]["mnist"]["step"], candidates=showing.count(sizes["budgets"]["mnist"]["candidates"]))
learning_curves(
    shown,
    "Random buying is hard to beat at first. Later, mutual information and entropy pull ahead, and reverse mutual "
    "information lags.",
)
digits = select(shown.table, dataset="mnist", posterior="ensemble")
last = ranking(select(digits, metric="accuracy", labels=digits["labels"].max()))
page.glue(information=last["EU(C2)"], entropy=last["TU(B/C2)"], reverse=last["EU(B3)"], random=last["random"])

# %% [markdown]
# The ensemble ends at {glue:text}`information:.1%` with mutual information and {glue:text}`entropy:.1%` with entropy,
# against {glue:text}`reverse:.1%` with EU(B3) and {glue:text}`random:.1%` at random. MNIST has few toss-ups, so entropy
# wastes few labels on them.
#
# The curves crowd together. To compare all six measures, we take each one's gain over random buying in the same run,
# averaged over the later half of the rounds. We also run the campaigns on the clothes of Fashion-MNIST, from 400 labels
# to 1,000 as in the authors' code.

# %% tags=["hide-input"]
for dataset, caption in {
    "mnist": "On digits, mutual information and entropy gain most. With dropout, reverse mutual information and the "
    "pairwise divergence do worse than random.",
    "fashion-mnist": "On clothes, an ensemble gains about a point with most measures, and dropout gains nothing.",
}.items():
    late = pd.concat(rounds(shown.table, dataset, posterior, LATE) for posterior in ["ensemble", "dropout"])
    gains = pd.concat(difference(late, name, "random").assign(measure=name) for name in MEASURES)
    gains = summarise(gains.assign(value=100 * gains["value"]), ["posterior", "measure"])
    page.figure(
        draw.by_measure(gains, "posterior", "Gain over random (points)", chance=0),
        caption=f"{caption} {showing.error_bars(late)}",
        alt=f"The gain in accuracy over random buying on {draw.title(dataset)}, for six measures and two posteriors.",
        source=shown.source,
    )

# %% [markdown]
# On digits this is the paper's pattern: the two measures that hold the reverse mutual information, EU(B3) and EU(C3),
# are among the worst, though both are epistemic. On clothes we see no such order. Most intervals include zero, so three
# runs can show a tendency, but prove little. And on clothes our short rounds do not even fit the labels that they have
# bought, which may hide a real difference.
#
# ## What do the measures buy?

# %% tags=["hide-input"]
bought = select(shown.table, dataset="mnist", posterior="dropout", metric=["surprises", "commonest-class"])
bought = bought.replace({"surprises": "Model was wrong", "commonest-class": "Commonest class"})
page.table(
    showing.crosstab(bought, "measure", "metric", digits=2),
    caption="Shares of a round's purchases of digits, with dropout: those that the model had wrong, and those in the "
    f"round's commonest class. {showing.error_bars(bought)}",
    source=shown.source,
)

# %% [markdown]
# Every measure finds far more of the model's mistakes than chance does. EU(B3) and EU(C3) find the fewest, as the
# pencil example suggests. Every measure also buys lopsided batches: the highest-scoring images resemble each other, and
# the second such label teaches less than the first. Our large rounds make this worse than in the paper, and it may be
# why random buying does so well early on.

# %% tags=["remove-input"]
other_runs.show(page, "active-learning", "Test accuracy by the number of labels", curves)

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("active-learning"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Which label?
# :label: active-learning-1
# On image 1, both members predict (0.5, 0.5). On image 2, they predict (0.9, 0.1) and (0.3, 0.7). Which image does
# TU(B/C2) buy, and which EU(C2)? Answer with a list of two image numbers.
# ```

# %% tags=["exercise"]
answer = ...
check("active-learning-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} active-learning-1
# :class: dropdown
# ```
# Image 1 has the most even average, but no disagreement at all.

# %% tags=["solution"]
result = uqbook.decompose(probs=[[[0.5, 0.5], [0.5, 0.5]], [[0.9, 0.1], [0.3, 0.7]]])
answer = [1 + result[name].argmax() for name in ["TU(B/C2)", "EU(C2)"]]
assert check("active-learning-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A label holds only so much
# :label: active-learning-2
# Show that EU(C2) is at most $\log K$ for $K$ classes, and at most $\log N$ for $N$ members. Then use the third image
# of the pencil example to show that EU(B3) has no bound.
# ```

# %% [markdown] tags=["solution"]
# ```{solution} active-learning-2
# :class: dropdown
# EU(C2) is AU(B) minus AU(C), so it is at most AU(B), an entropy over $K$ classes. It is also the mean over the members
# of $\sum_k p_n(k) \log (p_n(k) / \bar p(k))$, and the average $\bar p(k)$ is at least $p_n(k) / N$, so each logarithm
# is at most $\log N$. EU(B3) has the ratio the other way up. If one member gives a class $\epsilon$ while the average
# gives it 0.05, EU(B3) holds a multiple of $\log(0.05 / \epsilon)$, which grows without limit.
# ```

# %% [markdown]
# ```{exercise} A more varied batch
# :label: active-learning-3
# Write a function that takes two NumPy arrays, each pool image's score and its predicted class. It returns the position
# of the highest-scoring image of each class, in the order of the classes, and skips a class that is never predicted.
# When could this rule do harm?
# ```


# %% tags=["exercise"]
def choose(scores, predicted):
    return ...


check("active-learning-3", choose)

# %% [markdown] tags=["solution"]
# ```{solution-start} active-learning-3
# :class: dropdown
# ```
# It spends as much on a class that the model has mastered as on one that it confuses. Late in a campaign, that wastes
# labels.


# %% tags=["solution"]
def choose(scores, predicted):
    classes = np.unique(predicted)
    return [np.where(predicted == k, scores, -np.inf).argmax() for k in classes]


assert check("active-learning-3", choose)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Mutual information, EU(C2), or on clean data simply the entropy.** Being epistemic is not enough: EU(B3) and EU(C3)
# bought digits poorly.
#
# Always run random buying beside your measure. It was as good as any for the first hundred digits, and for clothes
# under dropout. The gains are a few points at most, and with three runs most of our comparisons stay inside the noise.

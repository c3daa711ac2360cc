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
from uqbook.evidence.claims import counted
from uqbook.evidence.claims.active_learning import EARLY, LATE, rounds
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.side_by_side import SideBySide, small_cnn, stack
from uqbook.lab.studies import profiles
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


def learning_curves(record, caption, dataset="mnist", claims=()):
    own = select(record.table, dataset=dataset)
    page.figure(
        curves(own),
        caption=f"{caption} {showing.error_bars(own)}",
        alt=f"Test accuracy on {draw.title(dataset)} against the number of labels, for three measures and random "
        "buying, under two posteriors.",
        source=record.source,
        claims=claims,
    )


learning_curves(live, "The short campaigns run for this page. A measure earns its keep only above the dashed line.")

# %% [markdown]
# ## The recorded run
#
# The recorded campaigns reach the paper's 300 digits, with shortcuts that the table lists. We chose the length of
# training by how well the networks fit their labels. The figures show the runs that count for the verdicts below.


# %% tags=["hide-input"]
def setup(sizes):
    budget, recipe = sizes["budgets"]["mnist"], sizes["recipe"]
    examples = (sizes["further_epochs"] or recipe["epochs"]) * sizes["epoch_size"]
    return {
        "Members; dropout samples": f"{sizes['members']}; {sizes['dropout']['samples']}",
        "Labels bought a round": str(budget["step"]),
        "Images on offer": showing.count(budget["candidates"]),
        "Each round trains": "the same networks further" if sizes["further_epochs"] else "new networks",
        "Examples shown in a later round": f"{examples:,}",
        "Learning rate": str(recipe["learning_rate"]) + ", rising then falling" * ("schedule" in recipe),
        "Weights kept": "best on held-out images" if recipe.get("keep_best") else "last",
        "Test images": showing.count(sizes["test_images"]),
    }


shown = counted("active-learning", records.described("active-learning"))
sizes = shown.sizes["active-learning"]
page.table(
    pd.DataFrame({"Ours": setup(sizes), "The paper": setup(profiles.load("paper").studies["active-learning"])}),
    caption="The campaigns on digits.",
)
learning_curves(shown, "Random buying is hard to beat at first. Later, the ensemble gains by choosing.", claims=["S40"])
digits = select(shown.table, dataset="mnist", posterior="ensemble")
last = ranking(select(digits, metric="accuracy", labels=digits["labels"].max()))
page.glue(information=last["EU(C2)"], entropy=last["TU(B/C2)"], reverse=last["EU(B3)"], random=last["random"])

# %% [markdown]
# The ensemble ends at {glue:text}`information:.1%` with mutual information and {glue:text}`entropy:.1%` with entropy,
# against {glue:text}`reverse:.1%` with EU(B3) and {glue:text}`random:.1%` at random. The paper finds entropy as good as
# mutual information, and ours ends a little behind.
#
# The curves crowd together. To compare all six measures, we take each one's gain over random buying in the same run.
# First we average it over the early rounds, and then over the later half.


# %% tags=["hide-input"]
def gain_figure(dataset, when, caption, claims):
    rows = pd.concat(rounds(shown.table, dataset, posterior, when) for posterior in ["ensemble", "dropout"])
    gains = pd.concat(difference(rows, name, "random").assign(measure=name) for name in MEASURES)
    gains = summarise(gains.assign(value=100 * gains["value"]), ["posterior", "measure"])
    page.figure(
        draw.by_measure(gains, "posterior", "Gain over random (points)", chance=0, best=False),
        caption=f"{draw.title(dataset)}, {when}. {caption} {showing.error_bars(rows)}",
        alt=f"The gain in accuracy over random buying on {draw.title(dataset)}, {when}, for six measures and two "
        "posteriors.",
        source=shown.source,
        claims=claims,
    )


gain_figure("mnist", EARLY, "Only the ensemble's EU(C2) keeps up with random buying.", ["S45"])
gain_figure(
    "mnist",
    LATE,
    "The ensemble gains with every measure. Under dropout, four of the six lose.",
    ["S41", "S42", "S43", "S44"],
)

# %% [markdown]
# Early on, buying by uncertainty tends to do harm. The paper also finds random buying best up to about 100 labels, and
# suggests that a model so young knows too little to say what it lacks.
#
# Under both posteriors, three measures lose far more than the rest in those rounds, and they have one thing in common.
# EU(B3), which bought the useless label in our pencil example, is the *reverse* mutual information. EU(C3) adds it to
# mutual information, and TU(B/C3) adds it to the entropy.
#
# Later, the ensemble makes up for its losses, and most with mutual information, which is ahead of each of the other
# five. The dropout network is another story. Entropy and mutual information gain a little on average, though each does
# harm in some runs. The other four measures still lose to random buying. One of them is TU(B/C3), which the paper finds
# as good as mutual information.
#
# ### Clothes
#
# Fashion-MNIST is harder. As in the authors' code, its campaigns go from 400 labels to 1,000; the paper's text starts
# at 1,000. We buy {glue:text}`clothes_step` a round, where they buy 15. Is our short training enough for so many? The
# dropout network learns them more slowly, so we train it {glue:text}`longer` times as long as a member. In the mean
# over the runs, every campaign then ends with at least {glue:text}`fit:.1%` of its own labelled images right.

# %% tags=["hide-input"]
fit = ranking(select(shown.table, dataset="fashion-mnist", metric="training-accuracy"), ["posterior", "measure"])
page.glue(fit=fit.min(), clothes_step=sizes["budgets"]["fashion-mnist"]["step"])
page.glue(longer=sizes["dropout"]["longer_on"]["fashion-mnist"])
learning_curves(shown, "The ensemble starts ahead of the dropout network, and stays ahead.", "fashion-mnist")
gain_figure("fashion-mnist", LATE, "Every measure gains a little, under both posteriors.", ["S46", "S47", "S48"])

# %% [markdown]
# Compared within each run, the ensemble's mutual
# information is level with AU(C) and beats entropy. Under dropout, the runs cannot tell it from entropy.
#
# Two things differ from the paper. It sees no clear gain under dropout, and our mutual information gains more than the
# one point that we fixed for "clear". That may depend on the recipe: with a third of the training, the gain was
# smaller. The paper also has EU(B3) and EU(C3) last for the ensemble, and ours do about as well as entropy.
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
# pencil example suggests. Every measure also buys lopsided batches, with many images of one class. Such labels may
# repeat each other, the more so as our rounds are larger than the paper's. That could be a second reason for the early
# losses. We have not tested it.

# %% tags=["remove-input"]
other_runs.show(page, "active-learning", "Test accuracy by the number of labels", curves)

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Our first ten runs left most verdicts open. From their spread
# we then fixed {glue:text}`planned` runs in all, enough for the ensemble, though dropout varies more. The intervals
# make no allowance for that earlier look. We leave out the first three on digits and the first ten on clothes, whose
# seeds we had seen under earlier recipes. That leaves {glue:text}`runs_on_digits` and {glue:text}`runs_on_clothes`.
#
# Four statements about digits stay open even so. Each names the best or the worst of several ways to buy, and a rival
# is too close to call.

# %% tags=["hide-input"]
runs = shown.table.groupby("dataset")["run"].nunique()
page.glue(planned=sizes["runs"], runs_on_digits=runs["mnist"], runs_on_clothes=runs["fashion-mnist"])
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
# **With an ensemble, mutual information, once the model has learned something.** In the later rounds it beat random
# buying by about three points on digits, and by about one on clothes. It beat entropy on both, though on clothes AU(C)
# did as well.
#
# - With dropout, entropy did about as well as mutual information, or better. On digits, each did harm in some runs.
# - Being epistemic is not enough. EU(B3) trailed mutual information on both sets, under both posteriors.
# - Averaged over the rounds up to 100 digits, every measure lost to random buying, except the ensemble's mutual
#   information. Always run random buying beside your measure.

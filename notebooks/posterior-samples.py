# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (posterior-samples)=
# # Posterior samples
#
# **A neural network has no posterior that we can write down. What do we get from the three usual substitutes?**
#
# Every measure of {ref}`nine-measures` needs samples: several models that all explain the training data. This chapter
# makes them for images, in the three ways that {ref}`posteriors-by-hand` wrote out. It checks how good they are, and
# sets up the networks for the rest of this part, following section 5.1 of {cite:t}`schweighofer2024`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None
parts = None

# %% tags=["setup", "hide-cell"]
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import seaborn as sns
import torch
from torch import nn

from uqbook import plots
from uqbook.evidence import other_runs, published, records, showing
from uqbook.evidence.intervals import complete_runs, difference, ranking, select, summarise
from uqbook.evidence.predictors import predictions
from uqbook.evidence.scoring import AUROC, histogram, measure_table, score, separate
from uqbook.exercises import check
from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.loop import train_epoch
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies import profiles
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("posterior-samples", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Three ways to sample models
#
# - A **deep ensemble** {cite:p}`lakshminarayanan2017` trains the same network several times from different random
#   starts. Each member is a sample.
# - The **Laplace approximation** {cite:p}`daxberger2021` trains one network, and places a Gaussian around the weights
#   of its last layer: narrow in directions where the loss rises fast, and wide where it is flat. Each draw is a sample.
# - **MC dropout** {cite:p}`gal2016` trains one network while switching random units off, and keeps doing so
#   afterwards. Each pattern of switched-off units is a sample.
#
# The paper calls the ensemble *global*, since its members land in different valleys of the loss. The other two are
# *local*: they stay near one network. In all three, sample 0 is the **single model**, the one you would use if you did
# not care about uncertainty: the first member, the trained network, or the pass with every unit on.
#
# Is sample 3 the *same model* for every input? In an ensemble it is. For the other two we can choose. The library draws
# the Gaussian's weights and the dropout patterns once and keeps them, so that an input always gets the same score. The
# paper's code draws new patterns for each input, and new weights for each batch, and so does the code of this part.
# Then one unlucky draw cannot shift the scores of a whole test set.
#
# ## One member
#
# The small runs on these pages use LeNet {cite:p}`lecun1998`: two convolutions, and three linear layers.


# %%
def lenet():
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()),
        nn.Linear(84, 10),
    )


def standardise(pixels):
    return (pixels / 255 - 0.1307) / 0.3081  # MNIST's mean and standard deviation


# %% [markdown]
# It learns with Adam. The learning rate rises over the first twentieth of the steps, and then falls to zero. Two
# members differ only in their random numbers: the starting weights, and the order of the images.


# %%
def train(model, x, y, epochs, batch_size=50, rate=0.005):
    optimiser = torch.optim.Adam(model.parameters())
    order = torch.cat([torch.randperm(len(y)) for _ in range(epochs)])
    batches = order.split(batch_size)
    for step, batch in enumerate(batches):
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.05, (1 - done) / 0.95)
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(standardise(x[batch])), y[batch]).backward()
        optimiser.step()


# %% [markdown]
# The folded cell trains this network beside the laboratory's, from the same start, and checks that they predict alike.
# The larger runs change the network and the optimiser, and add crops and flips. A table below lists how.

# %% tags=["hide-cell"]
small = Lab("quick")
digits = small.get(small.split("mnist", "train", 500))
torch.manual_seed(0)
ours, theirs = lenet(), Network("lenet").build(channels=1, side=28, classes=10)
nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(theirs.parameters()).detach(), ours.parameters())
recipe = Recipe(epochs=1, batch_size=50, learning_rate=0.005, optimiser="adam", schedule="triangle")

torch.manual_seed(1)
train_epoch(theirs, recipe.optimisers(theirs), recipe, digits["x"], digits["y"], epoch=0)
torch.manual_seed(1)
with torch.autocast("cpu", enabled=has_bfloat16(torch.device("cpu")), cache_enabled=False):  # as the laboratory does
    train(ours, digits["x"], digits["y"], epochs=1)
assert (ours(standardise(digits["x"])) - theirs(digits["x"])).abs().mean() < 0.02

# %% [markdown]
# ## Many members
#
# The laboratory describes the work first and does it afterwards, so that a large run can spread over many machines. A
# *setting* `s` names a posterior, a training set and a run. `Logits(samples, images)` is a job: "ask these samples
# about these images". `lab.run` trains whatever the jobs need, and keeps the results on disk.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
study = Classifiers(lab)
fit = study.sizes["fit"]

on_test = {s: Logits(study.samples(s), study.test(s)) for s in study.settings}
seen = {s: study.training(s, fit["images"]) for s in study.settings}
on_training = {s: Logits(study.samples(s), seen[s]) for s in study.settings}
jobs = [on_test, on_training]

# %% tags=["records", "hide-cell"]
lab.run(jobs)

# %%
first = study.settings[0]  # the first run's ensemble
print("(inputs, samples, classes):", tuple(lab.logits(on_test[first]).shape))

# %% [markdown]
# Here is what the samples say about one test image: the one on which the ensemble disagrees most.

# %% tags=["hide-input"]
disputed = measure_table(lab.logits(on_test[first]))["EU(C2)"].idxmax()
fig, axes = plots.subplots(1, 4, height=2.3, width_ratios=[1, 2, 2, 2])
axes[0].imshow(lab.get(study.test(first))["x"][disputed].permute(1, 2, 0).squeeze(), cmap="gray")
axes[0].set_title(f"Class {lab.labels(on_test[first])[disputed]}")
axes[0].axis("off")
for ax, setting in zip(axes[1:], study.settings, strict=False):
    chances = lab.logits(on_test[setting])[disputed].softmax(-1)
    sns.heatmap(chances, vmin=0, vmax=1, cmap="Blues", cbar=False, xticklabels=3, yticklabels=2, ax=ax)
    ax.set(title=draw.title(setting.posterior), xlabel="Class")
axes[1].set_ylabel("Sample")
page.figure(
    fig,
    caption="Each row is one sample's prediction, from white for probability 0 to dark blue for 1. Rows that differ "
    "mean epistemic uncertainty; a row that is spread out means aleatoric uncertainty.",
    alt="A test image beside three grids of class probabilities, one for each posterior.",
)

# %% [markdown]
# ## Are the samples good models?
#
# We judge a model by its accuracy and its **negative log-likelihood** (NLL): the mean of $-\log p(y \mid x)$ at the
# true label $y$. Lower is better.
#
# Suppose two members give the true class 0.9 and 0.1. Their NLLs are 0.11 and 2.30 nats, or 1.20 on average. The
# *average model* gives 0.5, and its NLL is only 0.69. Averaging forgives one member's confident mistake.
#
# So we score three things: the single model, the average model, and the other samples, one by one.


# %% tags=["records"]
def quality(job):
    log_p, labels = lab.logits(job).double().log_softmax(-1), lab.labels(job)
    average = log_p.logsumexp(1, keepdim=True) - np.log(log_p.shape[1])
    rows = []
    predictors = {"single": log_p[:, :1], "average": average, "sampled": log_p[:, 1:]}
    for predictor, models in predictors.items():
        each = {
            "nll": -models[range(len(labels)), :, labels].mean(1),
            "accuracy": (models.argmax(-1) == labels[:, None]).double().mean(1),
        }
        rows += [(predictor, metric, values.numpy()) for metric, values in each.items()]
    return rows  # one value for each input


# %% tags=["records", "hide-cell"]
def means(values, resamples):
    """The mean over the inputs, and over bootstrap resamples of them."""
    table = score(pd.DataFrame({"": values}), values, {"mean": lambda column, _: column.mean()}, resamples)
    return table[["resample", "value"]]


def qualities(requested, resamples, task):
    return [
        means(values, resamples).assign(task=task, predictor=predictor, metric=metric, **setting._asdict())
        for setting, job in requested.items()
        for predictor, metric, values in quality(job)
    ]


tables = qualities(on_test, study.resamples, "quality")
for table in qualities(on_training, study.resamples, "quality"):
    tables.append(table.query("metric == 'accuracy'").assign(metric="training-accuracy"))

# The paper divides AU(C) and EU(C2) by log K, their upper bound, to compare data sets.
bins = []
for setting, job in on_test.items():
    normalised = measure_table(lab.logits(job))[["AU(C)", "EU(C2)"]] / np.log(lab.logits(job).shape[-1])
    for name, values in normalised.items():
        about = {"measure": name, **setting._asdict()}
        tables.append(
            means(values.to_numpy(), study.resamples).assign(task="quality", metric="normalised-mean", **about)
        )
        bins.append(histogram(values, np.linspace(0, 1, 26)).assign(**about))

live = records.record("posterior-samples", tables, lab)
live_bins = records.record("posterior-samples.histograms", bins, lab)

# %% tags=["hide-input"]
page.table(
    showing.crosstab(select(live.table, metric=["nll", "accuracy"]), ["posterior", "predictor"], "metric"),
    caption=f"The networks that this page has just trained. {showing.error_bars(live.table)}",
    source=live.source,
)

# %% [markdown]
# ## Scoring the networks as they learn
#
# One more experiment needs the same ensemble. An earlier, smaller study of ours suggested that the *ranking* of the
# measures depends on how closely the networks fit their training images, which the paper does not discuss. So we keep
# snapshots during training. The data and the augmentation stay fixed; only the epoch changes.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
ensembles = [s for s in study.settings if (s.posterior, s.dataset) == ("ensemble", study.sizes["datasets"][0])]
jobs = snapshots = {
    (setting, epoch): {
        name: Logits(replace(study.samples(setting), epoch=epoch), images)
        for name, images in {
            "training": study.training(setting, fit["images"]),
            "test": study.test(setting, fit["images"]),
            **{name: lab.split(name, "test", fit["images"]) for name in fit["ood"]},
        }.items()
    }
    for setting in ensembles
    if setting.run < fit["runs"]
    for epoch in [*study.recipe.snapshots, study.recipe.epochs]
}

# %% [markdown]
# Each snapshot is scored on the tasks of {ref}`misclassification` and {ref}`ood-detection`, which explain them.

# %% tags=["records", "hide-cell"]
lab.run(jobs)
resamples = study.sizes["resamples"] if fit["runs"] == 1 else 0
tables = []
for (setting, epoch), job in snapshots.items():
    familiar, found = measure_table(lab.logits(job["test"])), []
    for name in fit["ood"]:
        strange = measure_table(lab.logits(job[name]))
        found.append(separate(familiar, strange, resamples, AUROC).assign(task="ood-snapshots", against=name))
    for predictor in ["single", "average"]:
        wrong = predictions(lab.logits(job["test"]))[predictor] != lab.labels(job["test"])
        table = score(familiar, wrong, AUROC, resamples)
        found.append(table.assign(task="misclassification-snapshots", predictor=predictor))
    for name, metric in [("training", "training-accuracy"), ("test", "accuracy")]:
        right = lab.logits(job[name]).argmax(-1) == lab.labels(job[name])[:, None]
        table = means(right.double().mean(1).numpy(), resamples)
        found.append(table.assign(task="quality-snapshots", predictor="sampled", metric=metric))
    tables.append(pd.concat(found).assign(epoch=epoch, **setting._asdict()))
live_snapshots = records.record("posterior-samples.snapshots", tables, lab)

# %% [markdown]
# (posterior-samples-recorded)=
# ## The recorded networks
#
# Digits show how the experiment works, but they are too easy to settle anything. So each chapter of this part also
# turns to recorded tables. They come from the paper's four sets of photographs: CIFAR-10, CIFAR-100
# {cite:p}`krizhevsky2009`, SVHN {cite:p}`netzer2011` and Tiny-ImageNet {cite:p}`le2015`. In place of SVHN we use
# *svhn-part*, which trains on 8,000 of SVHN's test images ({ref}`profiles`).
#
# The paper trains ResNet-18s {cite:p}`he2016` on GPUs. We use a much smaller residual network, with a fixed whitening
# layer, and the optimiser Muon {cite:p}`jordan2024`. Together they learn a whole training set on a processor in
# minutes.

# %% tags=["hide-input"]
shown = records.described("posterior-samples")
planned = {"runs": profiles.load(shown.profile).studies["classifiers"]["runs"]}  # raised since the first were recorded
setups = {"Ours": shown.sizes["classifiers"] | planned, "The paper": profiles.load("paper").studies["classifiers"]}
page.table(
    showing.setups(setups), caption="The two setups. The paper's follows the authors' code where the text differs."
)

# %% [markdown]
# Trials guided this recipe, by accuracy and fit alone. We wanted a close fit because of that earlier study, and because
# the paper's networks train for 100 epochs. Here is how far we got, and how many of the planned runs exist.

# %% tags=["hide-input"]
members = select(shown.table, posterior="ensemble")
columns = {
    "Fit": select(members, metric="training-accuracy", predictor="sampled"),
    "Members": select(members, metric="accuracy", predictor="sampled"),
    "Average": select(members, metric="accuracy", predictor="average"),
}
table = pd.DataFrame({name: ranking(rows, "dataset") for name, rows in columns.items()})
table["Paper"] = [published.ACCURACY[published.STAND_INS.get(name, name)] for name in table.index]
page.table(
    table.assign(Runs=members.groupby("dataset")["run"].nunique()).rename(index=draw.title).rename_axis(None),
    caption="Fit is the members' accuracy on their training images. Then come the test accuracies of the members, of "
    "their average, and of the paper's single model.",
    source=f"{shown.source} {published.CREDIT}",
)
masked = ranking(select(shown.table, posterior="dropout", predictor="single"), ["dataset", "metric"])
page.glue(masked_fit=masked["cifar10", "training-accuracy"], masked_tiny=masked["tiny-imagenet", "accuracy"])

# %% [markdown]
# Our members are less accurate than the paper's on every set. On CIFAR-100, and still more on Tiny-ImageNet, they are
# also far from fitting their training images. Keep that in mind wherever a result differs from the paper's.
#
# Before training we set targets for fit and accuracy. The dropout networks miss two that the members meet. On CIFAR-10
# we wanted 97% of the training images right, and get {glue:text}`masked_fit:.1%`. On Tiny-ImageNet we wanted 38% of the
# test images, and get {glue:text}`masked_tiny:.1%`.
#
# ### What averaging gains
#
# Like the paper, we average over the four training sets. Such a mean needs a run on each of them, so it uses only the
# runs that all four have.


# %% tags=["hide-input"]
def compare(table, across):
    fig, axes = plots.subplots(1, 2, height=2.9, sharey=True)
    for ax, metric, label in zip(axes, ["nll", "accuracy"], ["NLL (nats)", "Accuracy"], strict=True):
        draw.dots(ax, summarise(select(table, metric=metric), [across, "predictor"]), across, "predictor")
        ax.set_xlabel(label)
    draw.legend(fig, axes[0], columns=3)
    return fig


everywhere = complete_runs(shown.table)
page.figure(
    compare(everywhere, "posterior"),
    caption=f"Only the ensemble's average is much better than its single model. {showing.over_sets(everywhere)}",
    alt="NLL and accuracy of the single, the average and a sampled model, for three posteriors.",
    source=shown.source,
    claims=["S01", "S02", "S03", "S04", "S05"],
)
recorded = select(shown.table, dataset="cifar10")
nll = ranking(select(recorded, metric="nll", posterior="ensemble"), "predictor")
page.glue(member_nll=nll["sampled"], average_nll=nll["average"])

# %% [markdown]
# That holds on each set by itself, too. In the ensemble, the single model is one member like any other, and the average
# beats them: on CIFAR-10 it lowers the NLL from {glue:text}`member_nll:.2f` to {glue:text}`average_nll:.2f` nats.
#
# Under Laplace and dropout a sample is the trained network with noise added. It is *worse* than the single model, and
# averaging only wins back the accuracy that the noise cost. Remember this difference. It explains many of the rankings
# in the next chapters.
#
# ### How much uncertainty?
#
# We take AU(C) and EU(C2) of each test image, and divide by $\log K$, the most that their sum can be. First CIFAR-10.

# %% tags=["hide-input"]
shown_bins = records.described("posterior-samples.histograms", "cifar10")
fig, parts = draw.panels(shown_bins.table, "measure", height=3.3, sharex=True, sharey=True)
for ax, part in parts:
    for number, (name, rows) in enumerate(part.groupby("posterior", sort=False)):
        draw.steps(ax, rows, color=plots.PALETTE[number], linestyle=["-", "--", ":"][number], label=draw.title(name))
    ax.set(xlabel="Value / log K", yscale="log", ylim=(1e-4, 1))
parts[0][0].set_ylabel("Share of test images")
draw.legend(fig, parts[0][0], columns=3)
page.figure(
    fig,
    caption="Laplace reports far less EU, and dropout the most AU. The runs are pooled, and the scale is logarithmic.",
    alt="Histograms of normalised aleatoric and epistemic uncertainty for the three posteriors.",
    source=shown_bins.source,
)
page.glue(**ranking(select(recorded, measure="EU(C2)"), "posterior").add_prefix("eu_"))

# %% [markdown]
# On the same images, the mean EU(C2) is {glue:text}`eu_ensemble:.3f` of its bound for the ensemble,
# {glue:text}`eu_dropout:.3f` for dropout and only {glue:text}`eu_laplace:.3f` for Laplace. An epistemic uncertainty
# describes the way you sampled as much as the data. Never carry a threshold from one posterior to another.
#
# Here are the means on all four sets.

# %% tags=["hide-input"]
amounts = summarise(select(shown.table, metric="normalised-mean"), ["measure", "dataset", "posterior"])
fig, parts = draw.panels(amounts, "measure", height=3.4, sharey=True)
for ax, part in parts:
    draw.dots(ax, part, "dataset", "posterior")
    ax.set(xlabel="Mean / log K", xlim=(0, None))
draw.legend(fig, parts[0][0], columns=3)
page.figure(
    fig,
    caption=f"Laplace reports the least epistemic uncertainty on every set. {showing.error_bars(shown.table)}",
    alt="The mean aleatoric and epistemic uncertainty as a share of their bound, for three posteriors on each set.",
    source=shown.source,
    claims=["S06", "S07"],
)

# %% [markdown]
# Dropout gives about as much EU as the ensemble. With many classes, as in CIFAR-100, the paper has Laplace give the
# *most*.
#
# ## Does the fit change the ranking?
#
# We now follow the ensembles on CIFAR-10 as they learn, with {glue:text}`fit_images:,` images of each set and with
# CIFAR-100 and SVHN as OOD. The paper publishes the AUROC of all 17 measures for its own. For each snapshot we compute
# the **rank correlation** of our 17 values with theirs: 1 if the order is the same, 0 if unrelated, and −1 if reversed.

# %% tags=["hide-input"]
shown_snapshots = records.described("posterior-samples.snapshots", "cifar10")
history = shown_snapshots.table.assign(task=lambda table: table["task"].str.removesuffix("-snapshots"))
agreement = summarise(published.rank_correlations(history, by=("epoch",)), ["task", "epoch"])
learning = summarise(select(history, task="quality"), ["metric", "epoch"])

fig, axes = plots.subplots(1, 2, height=3.3, sharex=True)
lines = {"training-accuracy": "Training", "accuracy": "Test", "ood": "OOD", "misclassification": "Errors"}
for number, (name, label) in enumerate(lines.items()):
    ax, table = (axes[0], learning) if number < 2 else (axes[1], agreement)
    draw.band(
        ax, table[table.iloc[:, 0] == name], "epoch", color=plots.PALETTE[number], marker="osD^"[number], label=label
    )
    ax.legend()
axes[0].set(xlabel="Epoch", ylabel="Members' accuracy", xticks=learning["epoch"].unique())
axes[1].set(xlabel="Epoch", ylabel="Rank correlation with the paper")
page.figure(
    fig,
    caption="In each run, the order of the measures ends nearer to the paper's than it began. The way there differs "
    f"much from run to run. {showing.error_bars(history)}",
    alt="Left: training and test accuracy by epoch. Right: rank correlation with the published AUROCs by epoch.",
    source=shown_snapshots.source,
)
page.glue(fit_images=shown_snapshots.sizes["classifiers"]["fit"]["images"])

# %% [markdown]
# The next figure shows which measures move. It gives each one's place among the 17, so that the general rise in AUROC
# does not hide the changes in order.

# %% tags=["hide-input"]
SHOWN = ["TU(B/C2)", "AU(C)", "EU(C2)", "EU(A3)"]
places = summarise(select(history, metric="auroc"), ["task", "epoch", "measure"])
places["value"] = places.groupby(["task", "epoch"])["value"].rank(ascending=False, method="min")
places = places.assign(low=places["value"], high=places["value"])
fig = draw.curves(places, "epoch", "task", SHOWN, ("Epoch", "Place among the 17"))
fig.axes[0].set(ylim=(17.5, 0.5), yticks=[1, 5, 9, 13, 17], xticks=places["epoch"].unique())
page.figure(
    fig,
    caption="Entropy stays near the top, and mutual information climbs a few places. The best measure is first. "
    "For errors, the AUROCs of the single and the average model are averaged.",
    alt="The rank of four measures against the epoch, for OOD detection and for misclassification.",
    source=shown_snapshots.source,
)
lag = ranking(difference(select(history, task="ood", metric="auroc"), "AU(C)", "EU(C2)"), "epoch")
page.glue(widest_lag=lag.max(), last_lag=lag[lag.index.max()])

# %% [markdown]
# Mutual information gains from training. Early on, EU(C2) trails AU(C) as an OOD detector by as much as
# {glue:text}`widest_lag:.2f` in AUROC; at the end, by {glue:text}`last_lag:.2f`. Yet the winner of each task is the
# same at every snapshot.
#
# So training changes the gaps between the measures. Whether it brings their order nearer to the paper's, three runs do
# not settle. Nor can this experiment name the fit as the one cause, since the learning rate falls and the test accuracy
# rises over the same epochs.
#
# ## Other architectures
#
# Appendix B.4 repeats the ensemble with DenseNet-169 {cite:p}`huang2017` and RegNet-Y 800MF {cite:p}`radosavovic2020`.
# We train narrow versions of both, and of ResNet-18, on CIFAR-10 alone. The paper's statements are about four training
# sets, so these runs decide no verdict.

# %% tags=["jobs", "group-architectures", "hide-cell"]
side_study = Classifiers(lab, architectures=True)
jobs = {s: Logits(side_study.samples(s), side_study.test(s)) for s in side_study.settings}

# %% tags=["records", "hide-cell"]
lab.run(jobs)
side = qualities(jobs, side_study.resamples, "quality-architectures")
live_side = records.record("posterior-samples.architectures", side, lab)

# %% tags=["hide-input"]
shown_side = records.described("posterior-samples.architectures", "cifar10")
page.figure(
    compare(shown_side.table, "architecture"),
    caption=f"Each architecture's average beats its members. {showing.side_study(shown_side.sizes)} "
    f"{showing.error_bars(shown_side.table)}",
    alt="NLL and accuracy of the single, the average and a sampled model, for three architectures.",
    source=shown_side.source,
    claims=["S08"],
)

# %% [markdown]
# Averaging helps all three. ResNet-18's ensemble is the most accurate, as in the paper. Our last is DenseNet's, where
# the paper's is RegNet-Y's. But we shrank the networks to save time, and our DenseNet's blocks see the image at half
# the resolution that the others' do. So the order says little about the architectures at their full size.
#
# In every run, the members of each reach our target of 80% on average, DenseNet's only just. With half the epochs and
# the first run's seeds, two architectures had missed it, which is why we train for this long. The other two runs have
# new seeds.

# %% tags=["remove-input"]
by_posterior, by_architecture = (partial(compare, across=by) for by in ["posterior", "architecture"])
other_runs.show(page, "posterior-samples", "NLL and accuracy", by_posterior)
other_runs.show(page, "posterior-samples.architectures", "NLL and accuracy", by_architecture, "cifar10")

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("posterior-samples"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Averaging by hand
# :label: posterior-samples-1
# Three members give the true class the probabilities 0.8, 0.5 and 0.02. What is the NLL of the average model?
# ```

# %% tags=["exercise"]
answer = ...
check("posterior-samples-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} posterior-samples-1
# :class: dropdown
# ```
# Average the probabilities first, and take the logarithm afterwards.

# %% tags=["solution"]
answer = -np.log(np.mean([0.8, 0.5, 0.02]))
assert check("posterior-samples-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Averaging never hurts the NLL
# :label: posterior-samples-2
# Show that the average model's NLL is at most the mean of its samples' NLLs. When are they equal? Does it follow that
# the average beats the *single* model?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} posterior-samples-2
# :class: dropdown
# Let $q_n$ be the probability that sample $n$ gives the true class. The logarithm is concave, so Jensen's inequality
# gives $-\log \frac1N \sum_n q_n \le -\frac1N \sum_n \log q_n$, with equality only if all $q_n$ are equal. Now average
# over the inputs. It does not follow for the single model, which may be much better than a typical sample. In an
# ensemble it is a typical sample; under Laplace and dropout it is special.
# ```

# %% [markdown]
# ```{exercise} How many members?
# :label: posterior-samples-3
# Write a function that takes two torch tensors, logits of shape (inputs, samples, classes) and the labels. It returns
# the mean NLL of the average of the first $n$ samples, for $n = 1, \dots, N$. Try it on the ensemble. Which member
# brings the largest gain?
# ```


# %% tags=["exercise"]
def nll_by_size(logits, labels):
    return ...


check("posterior-samples-3", nll_by_size)

# %% [markdown] tags=["solution"]
# ```{solution-start} posterior-samples-3
# :class: dropdown
# ```
# A running mean of the true class's probability does it. The second member usually brings the largest gain. Later
# gains are smaller and uneven, since they depend on which member happens to come next.


# %% tags=["solution"]
def nll_by_size(logits, labels):
    true_class = logits.double().softmax(-1)[range(len(labels)), :, labels].numpy()
    return -np.log(true_class.cumsum(1) / np.arange(1, logits.shape[1] + 1)).mean(0)


assert check("posterior-samples-3", nll_by_size)
print(nll_by_size(lab.logits(on_test[first]), lab.labels(on_test[first])).round(3))

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Three quite different things.** The ensemble gives several good models that disagree. Laplace and dropout give one
# good model and noisy copies of it.
#
# - Only the ensemble's average is much better than its single model.
# - The size of EU depends on the method, by a factor of several.
# - On CIFAR-10, mutual information made up much of its lag as the same networks trained. Compare measures on the model
#   that you will really use.
#
# Our networks are smaller and less accurate than the paper's. The next chapters use them, so read their findings as
# evidence at this scale.

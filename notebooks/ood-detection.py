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
# digits, show them clothes, and then look at recorded runs on photographs. You need {ref}`nine-measures` and
# {ref}`posterior-samples`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None
parts = None

# %% tags=["setup", "hide-cell"]
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns

import uqbook
from uqbook import plots
from uqbook.evidence import factors, other_runs, published, records, showing
from uqbook.evidence.intervals import complete_runs, difference, ranking, select, summarise
from uqbook.evidence.scoring import AUROC, measure_table, separate
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.lab.studies.factors import arms
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("ood-detection", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Scoring a detector
#
# The OOD inputs are now the positive class. So the **AUROC** is the chance that a random OOD input scores higher than a
# random in-distribution input: 1 is perfect and 0.5 is a coin toss.
#
# Try it by hand. Three digits score 0.1, 0.2 and 0.6, and two shirts score 0.4 and 0.9. Of the six pairs of a digit
# and a shirt, the shirt scores higher in five.

# %%
scores, is_ood = [0.1, 0.2, 0.6, 0.4, 0.9], [0, 0, 0, 1, 1]
print(f"{uqbook.metrics.auroc(scores, positive=is_ood):.3f}")

# %% [markdown]
# ## Digits against clothes
#
# We ask the laboratory for the logits of each posterior on the test digits and on Fashion-MNIST. It trains the networks
# on real MNIST digits now, unless an earlier chapter already has.


# %% tags=["jobs", "group-classifiers", "hide-cell"]
def requests(study):
    return {
        setting: {
            name: Logits(study.samples(setting), images)
            for name, images in {"test": study.test(setting), **study.ood(setting)}.items()
        }
        for setting in study.settings
    }


study = Classifiers(lab)
jobs = requests(study)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

# %%
first = study.settings[0]  # the first run's ensemble
unknown = next(iter(study.ood(first)))
inside, outside = jobs[first]["test"], jobs[first][unknown]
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
    ax.set(title=f"{draw.IN_WORDS[name]}\n{name}", xlabel="nats", ylabel="Inputs (%)")
draw.legend(fig, axes[0], columns=2)
page.figure(
    fig,
    caption="Familiar inputs pile up near zero under all three measures. The overlap is what a detector gets wrong.",
    alt="Three pairs of histograms: total, aleatoric and epistemic uncertainty for familiar and for OOD inputs.",
)

# %% [markdown]
# To score a measure, put the two sets in one list and mark the OOD inputs.

# %%
found = {}
for name in ["TU(B/C2)", "AU(C)", "EU(C2)"]:
    familiar, strange = results["in distribution"][name], results["OOD"][name]
    is_ood = np.repeat([False, True], [len(familiar), len(strange)])
    found[name] = uqbook.metrics.auroc(np.concatenate([familiar, strange]), is_ood)
    print(f"{name:>8}: AUROC {found[name]:.3f}")

# %% [markdown]
# The laboratory repeats that for every measure, posterior and pair of data sets.


# %% tags=["records", "hide-cell"]
def detect(study, requested):
    tables = []
    for setting, logits in requested.items():
        familiar = measure_table(lab.logits(logits["test"]))
        for name in study.ood(setting):
            strange = measure_table(lab.logits(logits[name]))
            table = separate(familiar, strange, study.resamples)
            tables.append(table.assign(against=name, **setting._asdict()))
    return tables


live = records.record("ood-detection", detect(study, jobs), lab, task="ood")

# %% tags=["hide-input"]
auroc = select(live.table, metric="auroc")
rows = select(auroc, **first._asdict(), against=unknown, resample=0).set_index("measure")["value"]
assert np.allclose(rows[list(found)], list(found.values()))
page.figure(
    draw.leading(summarise(auroc, ["posterior", "measure"]), "posterior"),
    caption="Detecting OOD inputs with the networks trained for this page, by the entropy and by its two parts. "
    f"Further right is better. {showing.error_bars(auroc)}",
    alt="The AUROC of three measures, in one row for each posterior.",
    source=live.source,
)

# %% [markdown]
# ## Across the training sets
#
# One easy pair of data sets proves little. The paper trains on CIFAR-10, CIFAR-100, SVHN and Tiny-ImageNet in turn, and
# takes the other three as OOD. We did the same with our {ref}`recorded networks <posterior-samples-recorded>`; only the
# paper's extra OOD set, LSUN {cite:p}`yu2015`, is missing.
#
# The paper sums up by averaging over the pairs of sets. Here are its ensembles and ours, averaged over the pairs for
# which we have both values.

# %% tags=["hide-input"]
on_all = records.described("ood-detection")
everywhere = complete_runs(select(on_all.table, metric="auroc"))
both = showing.beside_published(select(everywhere, posterior="ensemble"), "posterior")
page.figure(
    draw.with_published(both, "posterior"),
    caption="Our AUROCs are lower. In both, the leaders are AU(C), TU(B/C3) and the entropy, TU(B/C2), which is also "
    "AU(B). "
    f"{showing.over_sets(everywhere)}",
    alt="The AUROC of 17 measures for OOD detection with an ensemble: ours as filled marks, the paper's as hollow.",
    source=f"{on_all.source} {published.CREDIT}",
)
page.glue(shortfall=(both["published"] - both["value"]).mean(), same_order=showing.same_order(both)["ensemble"])

# %% [markdown]
# Our smaller networks are {glue:text}`shortfall:.3f` behind on average. Their *order* is much like the paper's: the
# rank correlation is {glue:text}`same_order:.2f`. In both, the best epistemic measure is the mutual information,
# EU(C2), and it trails the entropy, TU(B/C2).
#
# A mean can hide a lot, so here is each pair. Beside the level and the order of the AUROCs, we watch *entropy's lead*:
# its AUROC minus that of the mutual information.

# %% tags=["hide-input"]
page.table(
    showing.nearness(on_all.table, ["dataset", "against"]),
    caption="Our ensembles beside the paper's, by training set and OOD set. AUROC is the mean of the 17 "
    "measures, Lead is entropy's, and Order is the rank correlation with the paper. svhn-part stands in for SVHN. "
    "For two pairs we could not read the paper's values.",
    source=f"{on_all.source} {published.CREDIT}",
)

# %% [markdown]
# On the first three training sets entropy is ahead in every row but one: for CIFAR-100 against CIFAR-10, the two are
# level. Mutual information lags badly against SVHN, whichever set we train on. For CIFAR-10 against SVHN the paper has
# no such gap, and on that pair our order is hardly like theirs.
#
# **On Tiny-ImageNet, our ensembles order the measures unlike the paper's, in all three runs.** Mutual information leads
# against both CIFAR sets and entropy against SVHN. The paper has it the other way round, and all three rank
# correlations are negative. In a mean over the three OOD sets, these opposite gaps largely cancel.
#
# Our Tiny-ImageNet networks are poor detectors, and they fit their training images least well. We have not tested
# whether that is why their order differs.
#
# Here are our results under all three posteriors, now averaged over all our pairs.

# %% tags=["hide-input"]
page.figure(
    draw.by_measure(summarise(everywhere, ["posterior", "measure"]), "posterior"),
    caption="Under each posterior, the entropy and AU(C) are ahead of every EU, though with Laplace within the noise. "
    "A dotted line marks the best. "
    f"{showing.over_sets(everywhere)}",
    alt="The AUROC of 17 measures, averaged over all pairs of sets, in one panel for each posterior.",
    source=on_all.source,
    claims=["S21", "S22", "S23", "S24", "S25"],
)
page.glue(**showing.order_by_metric(complete_runs(on_all.table)).add_prefix("by_"))

# %% [markdown]
# (evidence-s26)=
# In these means, the metric matters little, though on a single set it can matter more. For an ensemble, the order of
# the measures by AUROC has a rank correlation of {glue:text}`by_aupr:.2f` with their order by AUPR, and of
# {glue:text}`by_fpr95:.2f` with that by FPR95, where low is good. Both are means over the runs.
#
# The paper names an exception to these means: with dropout on Tiny-ImageNet, an epistemic measure is best against both
# CIFAR sets. Our means show that too, and under all three posteriors. But three runs settle it only for the ensemble,
# so S28 stays open. On no other training set does an EU have the highest mean.

# %% tags=["hide-input"]
by_pair = showing.winners(select(on_all.table, metric="auroc"), ["dataset", "against", "posterior"])
by_pair = by_pair["AUROC"].str.split().str[0].unstack()
page.table(
    by_pair.rename(index=draw.title, columns=draw.title).rename_axis(index=[None, None], columns=None),
    caption="The measure with the highest AUROC, by training set and OOD set. "
    f"{showing.runs_on_each_set(on_all.table)}",
    source=on_all.source,
    claims=["S28"],
)

# %% [markdown]
# ## A closer look at CIFAR-10
#
# On this set our networks fit their training images, and come near to the paper's in accuracy.

# %% tags=["hide-input"]
shown = records.described("ood-detection", "cifar10")
recorded = select(shown.table, metric="auroc")
summary = summarise(recorded, ["posterior", "measure"])
page.figure(
    draw.leading(summary, "posterior"),
    caption="On CIFAR-10, mutual information trails the entropy under every posterior. Each dot is the mean over the "
    f"OOD sets. {showing.error_bars(recorded)}",
    alt="The AUROC of three measures on CIFAR-10, in one row for each posterior.",
    source=shown.source,
)
ensemble = select(recorded, posterior="ensemble")
means = ranking(ensemble)
page.glue(total=means["TU(B/C2)"], aleatoric=means["AU(C)"], epistemic=means["EU(C2)"])
order = published.rank_correlations(ensemble)
far = select(order, against="svhn")["value"]
page.glue(near=ranking(order, "against")["cifar100"], far_lowest=far.min(), far_highest=far.max())
page.glue(false_alarms=ranking(select(shown.table, posterior="ensemble", metric="fpr95")).min())

# %% [markdown]
# The textbook answer loses. For the ensemble, the mutual information, EU(C2), scores {glue:text}`epistemic:.3f`. The
# entropy of the average, TU(B/C2), scores {glue:text}`total:.3f`, and the *aleatoric* AU(C) {glue:text}`aleatoric:.3f`.
#
# How can a measure of noise detect novelty? AU(C) is only the members' mean entropy. It estimates the noise in the
# labels where the members have seen data. Elsewhere nothing ties it to the labels, and our members happen to grow
# unsure. The name says what a measure means if the posterior is right, not what it responds to.
#
# Here is the ensemble against each OOD set, with all 17 measures.

# %% tags=["hide-input"]
page.figure(
    draw.by_measure(summarise(ensemble, ["against", "measure"]), "against"),
    caption="The ensemble. AU(C) and the entropy, which is both TU(B/C2) and AU(B), lead against every OOD set. "
    f"{showing.error_bars(ensemble)}",
    alt="The AUROC of 17 measures for an ensemble on CIFAR-10, in one panel for each OOD set.",
    source=shown.source,
)
page.table(
    showing.winners(shown.table, ["posterior", "against"]),
    caption="The best measure and its score for every pair, under each metric.",
    source=shown.source,
)

# %% [markdown]
# None of these is a good detector. To catch 95% of the OOD images, the ensemble's best measure must also flag
# {glue:text}`false_alarms:.0%` of the familiar ones. A network that is unsure of many test images cannot stand out by
# being unsure of strange ones.
#
# Against SVHN, our order differs from the paper's in every run. The rank correlation with it is {glue:text}`near:.2f`
# against CIFAR-100, but between {glue:text}`far_lowest:.2f` and {glue:text}`far_highest:.2f` against SVHN. What might
# move it?
#
# (ood-detection-factors)=
# ## What does the ranking depend on?
#
# ### Sharper logits
#
# Long training makes a network sure of itself. We can imitate that for free: multiply every logit by a factor above 1.
# No member changes its predicted class, but each moves toward 0 and 1. AU(C) then shrinks, and more of the entropy
# counts as mutual information. In the limit the members only vote, and all of the entropy is mutual information.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
jobs = ensembles = {setting: job for setting, job in requests(study).items() if setting.posterior == "ensemble"}

# %% tags=["records", "hide-cell"]
lab.run(ensembles)
tables = []
for (setting, job), factor in product(ensembles.items(), [0.5, 1, 1.5, 2.5, 4, 8]):
    sharpened = {name: measure_table(factor * lab.logits(each)) for name, each in job.items()}
    for name in study.ood(setting):
        table = separate(sharpened["test"], sharpened[name], study.resamples, AUROC)
        tables.append(table.assign(against=name, factor=factor, **setting._asdict()))
live_sharp = records.record("ood-detection.sharpness", tables, lab, task="ood-sharpness")


# %% tags=["hide-input"]
def by_factor(table):
    summary = summarise(table, ["against", "measure", "factor"])
    return draw.curves(summary, "factor", "against", draw.BEST_KNOWN, ("Factor on the logits", "AUROC"))


page.figure(
    by_factor(live_sharp.table),
    caption=f"The ensemble trained for this page, with its logits scaled. {showing.error_bars(live_sharp.table)}",
    alt="The AUROC of three measures against the factor on the logits, in one panel for each OOD set.",
    source=live_sharp.source,
)

# %% [markdown]
# Here is the same for the recorded ensembles on CIFAR-10.

# %% tags=["hide-input"]
shown_sharp = records.described("ood-detection.sharpness", "cifar10")
page.figure(
    by_factor(shown_sharp.table),
    caption=f"Entropy and mutual information meet as the logits grow. {showing.error_bars(shown_sharp.table)}",
    alt="The AUROC of three measures against the factor on the logits. Entropy falls towards mutual information.",
    source=shown_sharp.source,
)

# %% [markdown]
# The gap closes, but look at how: entropy gets worse. Only against SVHN does mutual information gain much. So a small
# gap between the two may just mean that the networks are very sure of themselves.
#
# Does that explain the paper's order? If so, some factor above 1 should bring our order nearer to it on every pair.

# %% tags=["hide-input"]
all_sharp = records.described("ood-detection.sharpness")
order = published.rank_correlations(all_sharp.table.assign(task="ood"), ("factor",))
order = ranking(order, ["dataset", "against", "factor"]).unstack().sort_index()
page.table(
    order.rename(index=draw.title, columns="× {:g}".format).rename_axis(index=[None, None], columns=None),
    caption="The rank correlation with the paper, by training set, OOD set and factor on the logits. "
    f"{showing.runs_on_each_set(all_sharp.table)}",
    digits=2,
    source=f"{all_sharp.source} {published.CREDIT}",
)

# %% [markdown]
# No factor helps every pair. A factor of 1.5 brings the svhn-part networks a little nearer to the paper's order. It
# helps the CIFAR-10 networks against CIFAR-100, and hurts them against SVHN. The networks trained on CIFAR-100 come
# nearest with *softer* logits, and no factor repairs Tiny-ImageNet. So the scale of the logits moves the ranking a
# great deal, but it does not by itself explain why ours differs from the paper's.

# %% tags=["remove-input"]
other_runs.show(page, "ood-detection.sharpness", "The ensemble with its logits scaled", by_factor)

# %% [markdown]
# ### One change at a time
#
# Sharper logits only imitate long training. To learn what really moves the ranking, we train the ensemble again with
# one thing changed: the length of training, the optimiser or the network. Each such ensemble is an *arm* of the
# experiment. First, on digits.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
jobs = arms(lab, "classifiers")  # the unchanged ensemble


# %% tags=["records", "hide-cell"]
def scored(requested):
    lab.run(requested)
    resamples = study.sizes["resamples"] * (lab.settings("factors")["runs"] == 1)
    tables = []
    for arm, job in requested.items():
        logits = {name: lab.logits(each) for name, each in job.items()}
        labels = {name: lab.labels(job[name]) for name in ["training", "test"]}
        table = factors.scores(logits, labels, resamples)
        tables.append(table.assign(posterior="ensemble", **arm._asdict()))
    return tables


live_arms = [records.record("ood-detection.base", scored(jobs), lab, task="ood-factors")]

# %% tags=["jobs", "group-factor-length", "hide-cell"]
jobs = arms(lab, "factor-length")

# %% tags=["records", "hide-cell"]
live_arms.append(records.record("ood-detection.length", scored(jobs), lab, task="ood-factors"))

# %% tags=["jobs", "group-factor-optimiser", "hide-cell"]
jobs = arms(lab, "factor-optimiser")

# %% tags=["records", "hide-cell"]
live_arms.append(records.record("ood-detection.optimiser", scored(jobs), lab, task="ood-factors"))

# %% tags=["jobs", "group-factor-network", "hide-cell"]
jobs = arms(lab, "factor-network")

# %% tags=["records", "hide-cell"]
live_arms.append(records.record("ood-detection.network", scored(jobs), lab, task="ood-factors"))


# %% tags=["hide-input"]
def around_zero(summary, rows, hue, label, row_height):
    fig, ax = plots.subplots(height=1.3 + row_height * summary[rows].nunique())
    ax.axvline(0, color="0.7", linewidth=1)
    draw.dots(ax, summary, rows, hue)
    ax.set_xlabel(label)
    draw.legend(fig, ax, columns=2)
    return fig


def by_arm(table):
    leads = select(factors.outcomes(table), metric=factors.LEAD)
    scaling = leads["factor"].map(lambda factor: "Unscaled" if factor == 1 else f"Logits times {factor}")
    summary = summarise(leads.assign(recipe=factors.recipes(leads), scaling=scaling), ["recipe", "scaling"])
    return around_zero(summary, "recipe", "scaling", "Entropy's lead in AUROC", row_height=0.5)


tried = pd.concat(each.table for each in live_arms)
page.figure(
    by_arm(tried),
    caption="Small ensembles trained for this page. The first row has the usual recipe, and each other row changes one "
    f"thing. Right of the line, entropy is the better detector. {showing.error_bars(tried)}",
    alt="Entropy's lead over mutual information for five recipes, with unscaled and with sharpened logits.",
)

# %% [markdown]
# Ensembles this small show the method and settle nothing. So we turn to the recorded arms on CIFAR-10, with
# {glue:text}`arm_members` members each. The unchanged one is half of the ensemble that you saw above. One extra arm
# makes several changes at once: a narrow ResNet-18 gets the paper's optimiser, schedule and crops, for about a quarter
# of the paper's epochs. An arm may differ merely because it fits its images less well, so look at the fit first.

# %% tags=["hide-input"]
each_arm = [records.described(name) for name in factors.TABLES]
tried = pd.concat(each.table for each in each_arm)
arm_source = records.Record(tried, [piece for each in each_arm for piece in each.pieces]).source
page.glue(arm_members=each_arm[0].sizes["factors"]["members"], sharper=factors.SHARPER)
page.glue(all_members=shown_sharp.sizes["classifiers"]["samples"])
page.table(
    factors.quality(tried),
    caption="The members of each arm, on average: their accuracy on training and on test images, and the largest "
    f"probability that they give to a test image. {showing.error_bars(tried)}",
    source=arm_source,
)

# %% [markdown]
# Only the longer training fits better than the unchanged ensemble. The paper's recipe, cut short, fits worst, so in
# this respect it is far from the paper.
#
# Even "one thing" is a bundle. SGD comes with its own learning rate and momentum, and with weight decay on the filters,
# which Muon keeps at a fixed size. The ResNet-18 has a quarter of the paper's width. It has about half the weights of
# our usual network, and no whitening layer.
#
# We subtract from each arm the unchanged ensemble of the same run. Beside the arms stand two changes that need no
# training: the unchanged logits times {glue:text}`sharper`, and the whole ensemble with its {glue:text}`all_members`
# members.

# %% tags=["hide-input"]
outcomes = factors.outcomes(tried)
expected = factors.judged(outcomes)
changes = pd.concat([expected, factors.more_members(outcomes, shown_sharp.table)])


def by_change(metric, label):
    rows = select(changes, metric=metric)
    rows = rows.assign(change=rows["change"].str.replace(", ", ",\n"))
    rows = rows.assign(against="Against " + rows["against"].map(draw.title))
    return around_zero(rows, "change", "against", label, row_height=0.45)


page.figure(
    by_change(factors.LEAD, "Change in entropy's lead"),
    caption=f"Left of the line, entropy's lead shrinks. {showing.error_bars(tried)}",
    alt="The change in entropy's lead that each arm brings, against CIFAR-100 and against SVHN.",
    source=arm_source,
)

# %% [markdown]
# **On CIFAR-10, entropy's lead shrank with each step from our shortest training to our longest**, against both sets.
# Fit and accuracy rose with the length, so either may be the cause. Sharper logits shrank the lead too, but mostly by
# making entropy worse. Longer training makes mutual information *better* against both sets. Against CIFAR-100 it
# improves entropy too, though by less; against SVHN our runs cannot tell what it does to entropy. The paper's networks
# train longer than any of ours, and their lead is smaller still.
#
# Against CIFAR-100, SGD and the ResNet-18 each move the lead by less than 0.01. Against SVHN the ResNet-18 has a
# smaller lead, and that is because its entropy is a worse detector. It also fits less well, so we cannot say that its
# architecture is the cause.
#
# Which changes bring the order of all 17 measures nearer to the paper's?

# %% tags=["hide-input"]
page.figure(
    by_change(factors.AGREEMENT, "Change in rank correlation"),
    caption=f"Right of the line, our order comes nearer to the paper's. {showing.error_bars(tried)}",
    alt="The change in the rank correlation with the paper that each arm brings, against CIFAR-100 and against SVHN.",
    source=f"{arm_source} {published.CREDIT}",
)

# %% [markdown]
# Against CIFAR-100, three do: sharper logits, longer training and more members. Against SVHN none does, even in the
# mean, though the intervals are wide. Longer training removes most of entropy's lead there, and still does not bring
# the paper's order. So **we have not found why our order differs from the paper's there.**
#
# Before we trained any changed arm, we wrote down what we expected. The primary outcome is entropy's lead against
# CIFAR-100, since the unchanged ensemble's scores against SVHN vary more from run to run. We thought of the number of
# members only afterwards, so it gets no verdict.

# %% tags=["hide-input"]
page.table(
    factors.verdicts(expected).reset_index(),
    caption="What we expected of each change, and the verdict against each OOD set. To stay, the lead's whole "
    "interval must be within 0.005 of no change, and the correlation's within 0.1. An expected change also fails "
    "if its interval is that near 0 and includes it. We had already seen trials and the "
    "first run with sharper logits, so those two rows are checks and not predictions.",
    source=arm_source,
)
leads = ranking(select(outcomes, metric=factors.LEAD, factor=1), ["against", "arm"])
page.glue(near_least=leads["cifar100"].min(), near_most=leads["cifar100"].max())
page.glue(far_least=leads["svhn"].min(), far_most=leads["svhn"].max())

# %% [markdown]
# Three expectations failed. We thought that the ResNet-18 would leave the lead as it is, and against SVHN it does not.
# We also thought that the paper's recipe would bring our order nearer to the paper's, and shorter training take it
# further away. Against CIFAR-100, neither moves it by much. Whether SGD leaves the lead as it is stays open: three runs
# are too few for so narrow a margin.
#
# **In practice: for an ensemble on images like CIFAR-10's, start with the entropy. Then measure its lead on your own
# model, against the strange inputs that you expect.** Entropy beat mutual information in every run of every arm,
# against all three OOD sets. But expect a smaller lead after long training. Across the arms, the mean lead ran from
# {glue:text}`near_least:.3f` to {glue:text}`near_most:.3f` against CIFAR-100, and from {glue:text}`far_least:.3f` to
# {glue:text}`far_most:.3f` against SVHN. And with networks trained on Tiny-ImageNet, entropy lost against both CIFAR
# sets.

# %% tags=["remove-input"]
for name in factors.TABLES:
    other_runs.show(page, name, "Entropy's lead", by_arm)

# %% [markdown]
# ## Other architectures

# %% tags=["jobs", "group-architectures", "hide-cell"]
side_study = Classifiers(lab, architectures=True)
jobs = requests(side_study)

# %% tags=["records", "hide-cell"]
lab.run(jobs)
live_side = records.record("ood-detection.architectures", detect(side_study, jobs), lab, task="ood-architectures")

# %% tags=["hide-input"]
shown_side = records.described("ood-detection.architectures", "cifar10")
side = select(shown_side.table, metric="auroc")
page.figure(
    draw.by_measure(summarise(side, ["architecture", "measure"]), "architecture"),
    caption=f"The mean over the OOD sets. {showing.side_study(shown_side.sizes)} {showing.error_bars(side)}",
    alt="The AUROC of 17 measures for ensembles of three architectures.",
    source=shown_side.source,
    claims=["S27"],
)
ahead = summarise(difference(side, "AU(C)", "TU(B/C2)"), "architecture").set_index("architecture")
page.glue(**ahead.loc["densenet169"].add_prefix("dense_"))

# %% [markdown]
# With all three architectures, the entropy and AU(C) lead, well ahead of every EU. The paper has AU(C) first for
# DenseNet-169 and RegNet-Y. For our DenseNet it is indeed ahead of the entropy, by {glue:text}`dense_value:.3f`, with
# an interval from {glue:text}`dense_low:.3f` to {glue:text}`dense_high:.3f`. All of that lead comes from SVHN. For our
# RegNet-Y and ResNet-18, the runs cannot tell the two apart.
#
# These are small, briefly trained ensembles on CIFAR-10 alone. The paper speaks of four training sets, so they decide
# no verdict.

# %% tags=["remove-input"]
about = "The mean AUROC over the OOD sets"
by_posterior, by_architecture = (other_runs.by_measure(by, metric="auroc") for by in ["posterior", "architecture"])
other_runs.show(page, "ood-detection", about, by_posterior)
other_runs.show(page, "ood-detection.architectures", about, by_architecture, "cifar10")

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("ood-detection"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} The price of catching nearly all
# :label: ood-detection-1
# Twenty familiar inputs score 1, 2, ..., 20. Of twenty OOD inputs, two score 5.5 and the rest 30. What share of the
# familiar inputs is flagged by the highest threshold that catches 95% of the OOD inputs?
# ```

# %% tags=["exercise"]
answer = ...
check("ood-detection-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} ood-detection-1
# :class: dropdown
# ```
# A threshold of 30 catches only 90%, so it must drop to 5.5. That flags the scores 6 to 20. Two hard inputs decide the
# FPR95, while the AUROC is still 0.925.

# %% tags=["solution"]
answer = 15 / 20
assert check("ood-detection-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} When EU is blind
# :label: ood-detection-2
# Suppose that on every OOD input all samples predict the uniform distribution. Show that AU(C) has an AUROC of at least
# 0.5 and EU(C2) of at most 0.5, whatever happens on familiar inputs. What can you say about each in a typical case?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} ood-detection-2
# :class: dropdown
# On these inputs AU(C) is $\log K$, its largest value, and EU(C2) is 0, its smallest. So every pair is a win or a tie
# for AU(C), and a loss or a tie for EU(C2). Typically no familiar input reaches either extreme, and the AUROCs are 1
# and 0. Networks whose logits merely shrink on strange inputs come close to this case.
# ```

# %% [markdown]
# ```{exercise} The oldest baseline
# :label: ood-detection-3
# {cite:t}`hendrycks2017` detect OOD inputs with the largest probability alone. Write that as a score for the average
# model, with higher meaning more uncertain. The logits come as a torch tensor of shape (inputs, samples, classes). Any
# score that puts the inputs in the same order is right. Where does it rank?
# ```


# %% tags=["exercise"]
def doubt(logits):
    return ...


check("ood-detection-3", doubt)

# %% [markdown] tags=["solution"]
# ```{solution-start} ood-detection-3
# :class: dropdown
# ```
# It is AU(B) under the zero-one score of {ref}`other-scores`.


# %% tags=["solution"]
def doubt(logits):
    return 1 - logits.softmax(-1).mean(1).amax(-1)


assert check("ood-detection-3", doubt)
both = [lab.logits(job) for job in (inside, outside)]
sets = [measure_table(logits).assign(baseline=doubt(logits)) for logits in both]
order = ranking(select(separate(*sets).assign(run=0), metric="auroc"))
place = order.index.get_loc("baseline") + 1
print(f"AUROC {order['baseline']:.3f}: place {place} of {len(order)}.")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Write the AUROC
# :label: ood-detection-4
# Write the AUROC from its definition, without a library's. It takes two NumPy vectors: the scores of the familiar
# inputs and those of the OOD inputs. A tie counts half. Then score this page's ensemble with the entropy rounded to
# whole nats. Why does rounding cost so much?
# ```


# %% tags=["exercise"]
def my_auroc(familiar, strange):
    return ...


check("ood-detection-4", my_auroc)

# %% [markdown] tags=["solution"]
# ```{solution-start} ood-detection-4
# :class: dropdown
# ```
# A column against a row gives every pair. Rounding turns most pairs of low scores into ties, and a tie is a coin toss.


# %% tags=["solution"]
def my_auroc(familiar, strange):
    gaps = strange[:, None] - familiar
    return np.mean(gaps > 0) + np.mean(gaps == 0) / 2


assert check("ood-detection-4", my_auroc)
pair = [result["TU(B/C2)"][:2000] for result in results.values()]
print(f"Exact {my_auroc(*pair):.3f}, rounded {my_auroc(*map(np.round, pair)):.3f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Mostly, an entropy.** For an ensemble, take that of the average, TU(B/C2), or the members' mean entropy, AU(C). With
# Laplace or dropout, the single model's AU(A) is a little behind on average.
#
# The epistemic measures, which were made for this task, came behind under all three posteriors on CIFAR-10. They also
# did on average over the training sets, as in the paper, though with Laplace that could be luck. That mean hides
# exceptions. In several cases our runs cannot separate mutual information from entropy. On Tiny-ImageNet it was ahead
# against both CIFAR sets, under every posterior.
#
# How far behind depends on the OOD set, the scale of the logits and the length of training. On CIFAR-10, sharper logits
# closed the gap and made entropy worse. No change that we made to the training put mutual information ahead. So compare
# the measures on your own model, scaled as you will use it.
#
# There is a catch. CIFAR-10's images are rarely ambiguous, so a high entropy has few innocent causes.
# {ref}`dirty-mnist` gives it one, and {ref}`which-paper` checks whether the ranking survives.

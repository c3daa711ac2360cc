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
# {cite:t}`schweighofer2024` find that total and aleatoric measures beat epistemic ones, and guess that the aleatoric
# ones do well because their data have little noise. {cite:t}`kirsch2021` warn that entropy fails once the data are
# ambiguous, but never score it against mutual information. Neither paper tests the other's case. Here we hold that
# contest.
# You need {ref}`ood-detection` and {ref}`dirty-mnist`.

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
from uqbook.evidence import contest, other_runs, records, showing
from uqbook.evidence.claims.criteria import as_expectations
from uqbook.evidence.claims.judging import evaluate
from uqbook.evidence.claims.kirsch import CLEAN_DIGITS, DIRTY_DIGITS, MISLABELLED_DIGITS
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.evidence.scoring import histogram, measure_table, separate
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.density import RIDGE, NegativeLogDensity, log_density
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.studies.contest import Contest
from uqbook.lab.studies.dirty_mnist import CLEAN, DIRTY
from uqbook.lab.studies.which_paper import INDEPENDENT, Sweep
from uqbook.page import Page
from uqbook.plots import contest as maps
from uqbook.plots import scores as draw
from uqbook.plots import shares

page = Page("which-paper", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)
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
# papers could be right, each on its own side of a crossing. Two AUROCs give us every test share exactly.


# %% tags=["records", "hide-cell"]
def by_share(clean, ambiguous, ood, test_shares):
    """The AUROC of each column of the three tables, at each ambiguous share of the test digits."""
    left, right = (separate(side, ood, using={"auroc": uqbook.metrics.auroc}) for side in (clean, ambiguous))
    return pd.concat(left.assign(test_share=s, value=(1 - s) * left["value"] + s * right["value"]) for s in test_shares)


# %% [markdown]
# ## The experiment
#
# The noise in the *training* set is another matter: it changes the networks, so each kind needs its own. With
# *ambiguity*, half of the training digits are replaced by ambiguous ones. With *label noise*, the digits stay clean and
# half of their labels are drawn at random.


# %%
def with_ambiguity(clean, ambiguous, share):
    """Images, or labels. The training set keeps its size."""
    count = round(share * len(clean))
    return torch.cat([clean[: len(clean) - count], ambiguous[:count]])


def with_random_labels(labels, share, generator):
    """A label that is drawn again is still right one time in ten."""
    noisy, count = labels.clone(), round(share * len(labels))
    redrawn = torch.randperm(len(labels), generator=generator)[:count]
    noisy[redrawn] = torch.randint(10, (count,), generator=generator)
    return noisy


# %% [markdown]
# Fashion-MNIST is always the OOD set. The familiar test digits come in four kinds:
#
# | Test digits | How they are picked |
# |---|---|
# | Clean | MNIST's own. |
# | Unfiltered | Mixtures with some entropy under the judges of {ref}`dirty-mnist-generator`. |
# | Filtered | Those of them on which the judges also *agree*. This is Kirsch et al.'s way. |
# | No judges | Half-and-half mixtures of two digits, as they come. |
#
# The filter keeps digits with little mutual information, which may tilt the contest. So our **primary comparison** does
# without it: five LeNets are trained, and then tested, on unfiltered digits. Even those were picked for the judges'
# *entropy*, which may work against that measure. The last kind is free of both choices, but our ensembles find it less
# ambiguous.
#
# The score is the AUROC of mutual information minus that of entropy, which we call its *lead*. A measure wins if the
# 95% interval of the lead excludes 0. Otherwise the two are level if it lies within ±0.005, the smallest difference
# that we care about.
#
# We committed this design before its first run, with a rule: after ten runs, go on until the interval is within ±0.01.
# Earlier, shorter experiments had guided it, and every network that it scores has a new seed.

# %% tags=["jobs", "group-contest-primary", "hide-cell"]
primary = Contest(lab, "contest-primary")
jobs = entered = primary.jobs()


# %% tags=["records", "hide-cell"]
def scored(study, asked):
    """A table for each ensemble."""
    lab.run(asked)
    for entry, own in asked.items():
        logits = {name: lab.logits(job).numpy() for name, job in own.items()}
        table = contest.scores(logits, lab.labels(own["clean"]).numpy(), study.ensemble_sizes(entry))
        yield table.assign(architecture=study.sizes["networks"][entry.network]["architecture"], **entry._asdict())


ABOUT = {"posterior": "ensemble", "dataset": "dirty-mnist", "against": "fashion-mnist"}
live_primary = records.record("which-paper.primary", list(scored(primary, jobs)), lab, task="ood-primary", **ABOUT)

# %% tags=["jobs", "group-contest", "hide-cell"]
lenets = Contest(lab)
jobs = lenets.jobs()

# %% tags=["records", "hide-cell"]
_ = records.record("which-paper.contest", list(scored(lenets, jobs)), lab, task="ood-contest", **ABOUT)

# %% tags=["jobs", "group-contest-resnets", "hide-cell"]
resnets = Contest(lab, "contest-resnets")
jobs = resnets.jobs()

# %% tags=["records", "hide-cell"]
_ = records.record("which-paper.resnets", list(scored(resnets, jobs)), lab, task="ood-contest-resnets", **ABOUT)

# %% [markdown]
# Here is one contest in full, with a small ensemble that this page has just trained. It also checks the straight line,
# on a test set that really is a mixture.

# %%
entry = next(entry for entry in entered if entry.training == "unfiltered")
logits = {name: lab.logits(job).numpy() for name, job in entered[entry].items()}
results = {name: uqbook.decompose(logits=z) for name, z in logits.items()}


def auroc(measure, *kinds):
    """For telling clothes from these kinds of digit."""
    digits = np.concatenate([results[kind][measure] for kind in kinds])
    clothes = results["clothes"][measure]
    is_ood = np.repeat([False, True], [len(digits), len(clothes)])
    return uqbook.metrics.auroc(np.concatenate([digits, clothes]), is_ood)


sizes = [len(results[kind][ENTROPY]) for kind in ["clean", "unfiltered"]]
for measure in [ENTROPY, INFORMATION]:
    ends = auroc(measure, "clean"), auroc(measure, "unfiltered")
    mixed = auroc(measure, "clean", "unfiltered")
    assert np.isclose(mixed, np.average(ends, weights=sizes))
    print(f"{measure:>8}: clean {ends[0]:.3f}, ambiguous {ends[1]:.3f}")

# %% tags=["hide-input"]
own = select(live_primary.table, **entry._asdict(), **contest.PLAIN, test="unfiltered", measure=INFORMATION)
assert np.isclose(own["value"].item(), auroc(INFORMATION, "unfiltered"))

shown = records.described("which-paper.primary")
design, found = shown.sizes["contest-primary"], contest.leads(shown.table, ["training", "test"])
cells = found.set_index(["training", "test"])
page.glue(runs=shown.table["run"].nunique(), rows=design["training_rows"])
page.glue(epochs=design["epochs"][0], accuracy=select(shown.table, metric="accuracy")["value"].mean())
page.glue(**{f"primary_{name}": cells[name]["unfiltered", "unfiltered"] for name in ["value", "low", "high"]})
middle = contest.leads(select(shown.table, training="filtered", test=["clean", "filtered"]), ["training"]).squeeze()
page.glue(**{f"middle_{name}": middle[name] for name in ["value", "low", "high"]})
single = difference(select(shown.table, **contest.PRIMARY), INFORMATION, ENTROPY)["value"]
page.glue(least=single.min(), most=single.max(), upsets=int((single < 0).sum()))
lead = cells["value"].unstack()
page.glue(dirty_lead=lead.loc["filtered", "filtered"])
page.glue(**(lead["filtered"] - lead["unfiltered"])[["clean", "filtered"]].add_prefix("filter_"))


def by_test(table):
    each_run = difference(select(table, **contest.PLAIN), INFORMATION, ENTROPY)
    return maps.leads(contest.leads(table, ["training", "test"]), each_run)


# %% [markdown]
# (which-paper-ambiguity)=
# ## Ambiguous digits
#
# One small ensemble settles nothing, and need not agree with what follows. The recorded experiment has
# {glue:text}`runs` independent runs. Each has its own generator, and its own random draw of training and test images.
# Its LeNets train for {glue:text}`epochs` epochs on {glue:text}`rows:,d` digits, and read {glue:text}`accuracy:.0%` of
# the clean test digits correctly.

# %% tags=["hide-input"]
page.figure(
    by_test(shown.table),
    caption="A panel for each training set. Left of the line entropy is ahead, and right of it mutual information. "
    f"Mutual information gets ahead only after training on ambiguous digits. {showing.error_bars(shown.table)} "
    "Grey ticks are single runs.",
    alt="Three panels. With clean training, all four leads are negative. With ambiguous training, the lead on clean "
    "test digits stays negative, and those on ambiguous digits are near zero or, in four cases, clearly above it.",
    source=shown.source,
    claims=["K13", "K14", "K15"],
)

# %% [markdown]
# With these LeNets, each measure wins somewhere.
#
# - **On clean test digits entropy wins,** whatever the training set. That is Schweighofer et al.'s finding.
# - **An ensemble that has never seen ambiguous digits** is no better off with mutual information. Such digits are new
#   to it, so its members disagree on them too, and entropy wins on every kind.
# - **Trained and tested on ambiguous digits, mutual information wins,** as Kirsch et al. expect. In the primary
#   comparison it leads by {glue:text}`primary_value:.3f`, with an interval from {glue:text}`primary_low:.3f` to
#   {glue:text}`primary_high:.3f`. So the win does not need their filter. With the filter in training and testing, the
#   lead is {glue:text}`dirty_lead:.3f`. On mixtures that no judge has picked, it shrinks to about zero.
#
# Now look at the grey ticks. Single runs of the primary comparison range from {glue:text}`least:.3f` to
# {glue:text}`most:.3f`, and entropy is ahead in {glue:text}`upsets` of them. A paper with one seed could report either
# winner. Even our first ten runs together showed none. We went on because their interval was still too *wide*, which is
# a safe reason. If you stop as soon as it excludes 0, you will sooner or later find a winner in pure noise.
#
# (which-paper-crossing)=
# ### How many ambiguous digits does it take?
#
# A real test set is neither all clean nor all ambiguous. Since the AUROC of a mixture is a straight line, the two ends
# give us everything between them.

# %% tags=["hide-input"]
along = contest.leads_by_share(select(shown.table, training=["clean", "unfiltered"]), ["training"], "unfiltered")
page.figure(
    maps.crossing(along),
    caption="The lead of mutual information as unfiltered ambiguous digits replace clean test digits. It crosses zero "
    "only for the ensembles that trained on such digits. The bands are 95% intervals over the runs.",
    alt="Two lines that start just below zero. With clean training the lead falls further. With ambiguous training it "
    "rises, and ends above zero.",
    source=shown.source,
)
won = select(along, training="unfiltered").groupby("winner")["share"]
page.glue(entropy_until=won.max()["entropy"], information_from=won.min()["mutual information"])

# %% [markdown]
# For these LeNets, after training on ambiguous digits, entropy wins until they make up {glue:text}`entropy_until:.0%`
# of the test set, and mutual information from {glue:text}`information_from:.0%` on. The lead passes zero somewhere
# between.
#
# Kirsch et al.'s own benchmark is half clean and half filtered, in training and in testing, and lies near such a
# point. There the lead of mutual information is only {glue:text}`middle_value:.4f`, with an interval from
# {glue:text}`middle_low:.4f` to {glue:text}`middle_high:.4f`.
#
# ### What training changes
#
# Why does the training set matter so much? Here are the mean values.

# %% tags=["hide-input"]
means = select(shown.table, metric="mean", estimator="plain", training=["clean", "filtered"])
means = select(means, test=["clean", "filtered", "clothes"], measure=["AU(C)", INFORMATION])
means = means.replace({"training": maps.TRAININGS, "test": maps.TESTS | {"clothes": "Clothes"}})
page.table(
    showing.crosstab(means.rename(columns={"training": "Trained on"}), ["measure", "Trained on"], "test", digits=2),
    caption=f"Mean uncertainty in nats, on two kinds of digit and on clothes. {showing.error_bars(means)}",
    source=shown.source,
)

# %% [markdown]
# Training on ambiguous digits teaches the members to *agree* on being unsure. On such digits their AU(C) rises and
# their mutual information falls, just as Kirsch et al. argue.
#
# The other half of their picture does not hold. Their section 3 lets the aleatoric part vanish on an OOD input, as if
# each member were sure of a different class. Ours are mostly just unsure: on clothes, AU(C) is the larger part, and
# higher than on ambiguous digits. Mutual information throws that signal away.
#
# (which-paper-length)=
# ## Shorter and longer training
#
# The full contest also has random labels, shorter and longer training, and larger ensembles. It costs several times as
# much, and has {glue:text}`full_runs` runs. Wherever the experiment above has the same cell, we show that one, since it
# has more runs.

# %% tags=["hide-input"]
full = records.described("which-paper.contest")
page.glue(full_runs=full.table["run"].nunique())
with_lenets = contest.leads_of_lenets(full.table, shown.table)
five = select(with_lenets, members=design["members"])
page.figure(
    maps.winners_by_length(five, five["training"].map(maps.TRAINED_ON)),
    caption=f"The winner, for an ensemble of five LeNets. {maps.HOW_TO_READ}",
    alt="A grid of training sets, lengths of training and test digits. Entropy wins the column of clean test digits "
    "and most of the blocks of clean training and random labels. Mutual information wins only on ambiguous test "
    "digits, after 15 or 50 epochs on noisy data.",
    source=f"{shown.source} The other cells: {full.source}",
)

# %% [markdown]
# Find the block for a training set, and then the column for the test digits.
#
# - **On clean test digits entropy wins,** however the LeNets have trained.
# - **After 15 or 50 epochs, the training set decides** who wins on the digits that judges picked: entropy after clean
#   training, and mutual information after ambiguous training. After 50, that also holds without judges.
# - After only 3 epochs, mutual information wins nowhere. On the judges' digits most such cells are open.
# - With random labels, mutual information loses heavily after short training. After 50 epochs that heavy loss is
#   gone, and on the judges' digits it wins.
#
# Trust these patterns more than any one cell. Among so many, a few will be coloured by luck, and some changed colour as
# we added runs.
#
# (which-paper-labels)=
# ### Random labels
#
# Schweighofer et al. do not say which kind of noise their data lack. Random labels are one reading: they are aleatoric
# uncertainty too, but spread evenly over all digits. What they do depends on how long the networks train.

# %% tags=["hide-input"]
noisy = select(full.table, training="random labels", test="clean", estimator="plain")
words = {ENTROPY: "AUROC of entropy", INFORMATION: "AUROC of mutual information", "": "Accuracy of a member"}
noisy = select(noisy, metric=["auroc", "accuracy"], measure=list(words)).replace({"measure": words})
page.table(
    showing.crosstab(noisy, "measure", "epochs").rename_axis("Epochs:"),
    caption=f"Half of the training labels are random, and the test digits are clean. {showing.error_bars(noisy)}",
    source=full.source,
)

# %% [markdown]
# After a few epochs the members predict nearly the uniform distribution on clothes. So they *agree*, and mutual
# information is no better than a coin toss. With longer training it improves, but on clean digits it stays behind.
# Meanwhile the accuracy falls, and so does the AUROC of entropy. A likely reason is that each member learns the wrong
# labels by heart, in its own way.
#
# (which-paper-size)=
# ### Is the ensemble too small?
#
# Kirsch et al.'s footnote 3 has its own account of entropy's wins: an ensemble underestimates mutual information. A
# small one certainly does ({ref}`estimating-jackknife`). If that is the cause, more members should close the gap, and
# so should correcting the bias.

# %% tags=["hide-input"]
by_size = select(full.table, metric="auroc", measure=[ENTROPY, INFORMATION], epochs=design["epochs"])
cases = {"Clean digits": "clean", "Unfiltered digits": "unfiltered"}
by_size = pd.concat(select(by_size, training=kind, test=kind).assign(case=name) for name, kind in cases.items())
summary = summarise(select(by_size, estimator="plain"), ["case", "measure", "members"])
fig = shares.lines(summary, "members", "Members", "case")
fig.axes[0].set_xscale("log")
fig.axes[0].set_xticks(summary["members"].unique(), summary["members"].unique())
fig.axes[0].minorticks_off()
page.figure(
    fig,
    caption="Trained and tested on the same kind of digit. On the ambiguous ones, mutual information gains more from "
    f"further members than entropy does. {showing.error_bars(by_size)}",
    alt="AUROC against the number of members. On clean digits entropy stays ahead. On ambiguous ones the lines cross.",
    source=full.source,
)
moved = summarise(difference(by_size, "corrected", "plain", "estimator"), ["case", "measure", "members"])
page.glue(moved=select(moved, measure=INFORMATION)["value"].abs().max())
gain = evaluate(contest.MORE_MEMBERS.statistic, full.table)
page.glue(size_gain=gain.value, size_low=gain.low, size_high=gain.high)
behind = -select(with_lenets, training="clean", epochs=design["epochs"]).set_index(["test", "members"])["value"]
page.glue(with_ten=behind["clean", 10], gap_of_two=behind["filtered", 2], gap_of_ten=behind["filtered", 10])

# %% [markdown]
# **On ambiguous digits, size matters.** With two members entropy wins even there, and with thirty mutual information
# does. Going from five to thirty adds {glue:text}`size_gain:.3f` to its lead, with an interval from
# {glue:text}`size_low:.3f` to {glue:text}`size_high:.3f`. That gain is taken within each run, so we know it better than
# the height of either line.
#
# After clean training we went only to ten members. On clean digits that leaves entropy {glue:text}`with_ten:.3f` ahead.
# On filtered ones its advantage shrinks from {glue:text}`gap_of_two:.3f` with two members to
# {glue:text}`gap_of_ten:.3f` with ten, so a much larger ensemble might close the gap.
#
# (evidence-k16)=
# **The bias of a small ensemble does not explain entropy's win.** Correcting it moves the AUROC of mutual information
# by at most {glue:text}`moved:.3f`, in either panel. The correction scales the mean of every test set by nearly the
# same factor, and a common factor changes no order. More likely, further members help by making the estimate less
# noisy. We did not test whether even an infinite ensemble would disagree too little.
#
# (which-paper-resnets)=
# ### Is it the LeNet?
#
# LeNet is a small, old network. Kirsch et al. also use a ResNet-18 with *spectral normalisation*, a cap on how far each
# layer can stretch its input. So we repeat the primary training set with ResNets, with and without that cap. They have
# an eighth of the usual width, and train with the optimiser Muon {cite:p}`jordan2024` where the LeNets have Adam.
# There are {glue:text}`resnet_runs` runs, the number that we had planned.


# %% tags=["hide-input"]
def resnet_map(table):
    cells = contest.leads(select(table, training="unfiltered"), ["network", "epochs", "test"])
    return maps.winners_by_length(cells, cells["network"].map(maps.NETWORKS))


deep = records.described("which-paper.resnets")
page.glue(resnet_runs=deep.table["run"].nunique())
with_resnets = contest.leads(select(deep.table, **contest.PRIMARY), ["network"]).set_index("network")
page.glue(**with_resnets["value"].add_suffix("_lead"))
cap = evaluate(contest.FOR_RESNETS[-1].statistic, deep.table)
page.glue(cap_low=cap.low, cap_high=cap.high)
page.figure(
    resnet_map(deep.table),
    caption=f"The winner, for five ResNets that trained on half unfiltered digits. {maps.HOW_TO_READ}",
    alt="A grid of two networks, three lengths of training and four kinds of test digit. Mutual information wins "
    "every cell with ambiguous test digits, and none with clean ones.",
    source=deep.source,
)

# %% [markdown]
# **With ResNets, mutual information wins by far more.** In the primary comparison's cell it leads by
# {glue:text}`plain_lead:.2f` without the cap and {glue:text}`capped_lead:.2f` with it, where the LeNets had
# {glue:text}`primary_value:.3f`. It wins on every kind of ambiguous digit, even without judges and after 3 epochs. On
# clean digits, entropy wins in five cells of six, by less than 0.01 on average. The cap changes the primary lead by
# between {glue:text}`cap_low:.2f` and {glue:text}`cap_high:.2f`, so we cannot say whether it matters at all.
#
# Does that large lead still need the ambiguous training digits? Once we had seen the first run, we added plain ResNets
# that learn only clean digits. Here are the two AUROCs behind each lead.

# %% tags=["hide-input"]
both = pd.concat([select(shown.table, run=deep.table["run"].unique().tolist()), deep.table])
both = select(both, **contest.PRIMARY | {"training": ["clean", "unfiltered"]}, measure=[ENTROPY, INFORMATION])
both = both.replace({"network": maps.NETWORKS, "training": maps.TRAININGS}).sort_values("training", kind="stable")
both = both.replace({"measure": {ENTROPY: "Entropy", INFORMATION: "Mutual information"}})
page.table(
    showing.crosstab(both, ["training", "network"], "measure", digits=2).rename_axis(["Trained on", "Network"]),
    caption=f"The AUROC for clothes among unfiltered digits, after {design['epochs'][0]} epochs. The LeNets are those "
    f"of the same runs, which have the same digits. {showing.error_bars(both)}",
    source=deep.source,
)

# %% [markdown]
# It does. After clean training the lead is gone, and entropy wins on all four kinds of test digit, as we had expected.
# On clean ones it wins by less than 0.005.
#
# Now compare the last three rows. Mutual information gains a little with plain ResNets, and shows no clear change with
# capped ones. The ResNets' lead is larger mostly because their *entropy* does worse, which is the failure that Kirsch
# et al. warn of. We cannot say whether the architecture or the optimiser is the cause, since we changed both.
#
# ### What we had expected
#
# These comparisons were fixed with the design. The last two came later, with the ResNets' clean training, and were
# fixed before it ran.

# %% tags=["hide-input"]
judged = [
    as_expectations(contest.FOR_PRIMARY, shown.table),
    as_expectations(contest.FOR_FACTORS, full.table),
    as_expectations(contest.FOR_RESNETS + contest.FOR_CONTROLS, deep.table),
]
page.table(
    pd.concat(judged, ignore_index=True).drop(columns="must be"),
    caption="Each value is a difference in AUROC, with its 95% interval. The first row is the primary comparison.",
)
other_runs.show(page, "which-paper.primary", "The lead of mutual information", by_test)
other_runs.show(page, "which-paper.resnets", "The winners with ResNets", resnet_map)

# %% [markdown]
# (which-paper-posteriors)=
# ## Laplace and dropout
#
# So far we have used ensembles. Another experiment, the *sweep*, has all three posteriors, but only
# {glue:text}`sweep_runs` runs. Its LeNets train for {glue:text}`epochs` epochs too, from other seeds, and its ambiguous
# digits are the filtered ones. *Dirty* training means that half of the training digits are ambiguous.

# %% tags=["jobs", "group-which-paper", "hide-cell"]
sweep = Sweep(lab)
tests = {run: sweep.tests(run) for run in sweep.runs}
controls = {run: sweep.other_ambiguous(run) for run in sweep.runs}
main = {
    (training, posterior, run): {
        name: Logits(samples, images)
        for name, images in (tests[run] | (controls[run] if training in (CLEAN, DIRTY, INDEPENDENT) else {})).items()
    }
    for run in sweep.runs
    for training in sweep.trainings
    for posterior, samples in sweep.posteriors(training, run).items()
}
jobs = main

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables = []
for (training, posterior, run), asked in main.items():
    measures = {name: measure_table(lab.logits(job)) for name, job in asked.items()}
    clean, ood = measures.pop("mnist"), measures.pop("fashion-mnist")
    for name, ambiguous in measures.items():
        judges, at = (name, [0.0, 1.0]) if name in controls[run] else ("lenet", sweep.sizes["test_shares"])
        table = by_share(clean, ambiguous, ood, at)
        tables.append(table.assign(posterior=posterior, run=run, test_judges=judges, **training._asdict()))

# %% tags=["records", "hide-cell"]
COMMON = {"architecture": sweep.network.architecture, "dataset": "dirty-mnist", "against": "fashion-mnist"}
live = records.record("which-paper", tables, lab, task="ood-noise", **COMMON)

# What the networks are like, and the histograms behind the AUROCs.
TOPS = {ENTROPY: 2.4, "AU(C)": 2.4, INFORMATION: 0.6, "TU(B/C3)": 3.6, "EU(C3)": 1.8}
rows, bins = [], []
for (training, posterior, run), asked in main.items():
    setting = {"posterior": posterior, "run": run, **training._asdict()}
    for name in tests[run]:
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
about = {"task": "noise-levels", "architecture": sweep.network.architecture}
live_levels = records.record("which-paper.levels", pd.DataFrame(rows), lab, **about)
live_bins = records.record("which-paper.histograms", bins, lab)

# %% tags=["hide-cell"]
# The laboratory's training sets are those of the two functions above.
made = {training: sweep.member(training, sweep.runs[0]).images for training in sweep.trainings}
plain = lab.get(made[CLEAN])
for training, images in made.items():
    if training.noise == "ambiguity":
        ours = with_ambiguity(plain["x"], lab.get(images.parts[1])["x"], training.training_share)
        assert torch.equal(ours, lab.get(images)["x"])
    elif training.noise == "labels":
        ours = with_random_labels(plain["y"], training.training_share, torch.Generator().manual_seed(images.seed))
        assert torch.equal(ours, lab.get(images)["y"])

# %% tags=["hide-input"]
SHOWN, TEST_SHARE = [ENTROPY, "AU(C)", INFORMATION], "Ambiguous share of the test digits"


def over_test_share(table):
    """The paper's test digits, under networks trained on clean digits and on Dirty-MNIST."""
    parts = {"Clean training": CLEAN, "Dirty training": DIRTY}
    rows = pd.concat(select(table, **kind._asdict()).assign(training=name) for name, kind in parts.items())
    rows = select(rows, test_judges="lenet", measure=SHOWN)
    summary = summarise(rows, ["training", "posterior", "measure", "test_share"])
    return shares.lines(summary, "test_share", TEST_SHARE, "posterior", "training")


shown = records.described("which-paper")
sizes, recorded = shown.sizes["which-paper"], select(shown.table, test_judges="lenet")
page.glue(sweep_runs=recorded["run"].nunique())
page.figure(
    over_test_share(shown.table),
    caption="Mutual information overtakes entropy in one panel only: an ensemble after dirty training. "
    f"{showing.error_bars(recorded)}",
    alt="AUROC against the ambiguous share of the test digits. All lines fall. Mutual information lies below entropy "
    "in five of six panels, and crosses it in the sixth.",
    source=shown.source,
)
dirty = select(recorded, **DIRTY._asdict())
ahead = ranking(difference(select(dirty, test_share=1), INFORMATION, ENTROPY), "posterior")
page.glue(again=ahead["ensemble"], laplace_behind=-ahead["laplace"], dropout_behind=-ahead["dropout"])

# %% [markdown]
# The bands are wide, but the measures rise and fall together from run to run, so their difference is much steadier.
#
# The ensemble repeats the contest's result with new networks: after dirty training, and on ambiguous digits alone,
# mutual information leads by {glue:text}`again:.2f`. Laplace and dropout, which sample near one network, do not follow.
# In the same place their mutual information *trails*, by {glue:text}`laplace_behind:.2f` and
# {glue:text}`dropout_behind:.2f`. So which paper is right depends on the posterior too.
#
# Here are all 17 measures on Dirty-MNIST as the paper defines it, half ambiguous in training and in testing.

# %% tags=["hide-input"]
page.figure(
    draw.by_measure(summarise(select(dirty, test_share=0.5), ["posterior", "measure"]), "posterior"),
    caption="With Laplace and dropout, every EU is behind every TU and AU. With the ensemble, several EUs are among "
    f"the best. {showing.error_bars(recorded)}",
    alt="The AUROC of 17 measures on Dirty-MNIST, in one panel for each posterior.",
    source=shown.source,
)

# %% [markdown]
# Behind each AUROC are two histograms. Slide the share, and watch the digits move under the clothes.

# %% tags=["hide-input"]
shown_bins = records.described("which-paper.histograms")
mixed = shares.mixed(select(shown_bins.table, noise="ambiguity"), sizes["test_shares"])
aurocs = summarise(select(dirty, posterior="ensemble", measure=list(TOPS)), ["test_share", "measure"])
page.interactive(
    "share",
    shares.histograms(select(mixed, share=0.5, measure=[ENTROPY, INFORMATION])),
    caption="The ensemble trained on Dirty-MNIST. Ambiguity gives the digits' entropy a long tail, but most "
    "clothes lie further out still. The runs are pooled, and the last bin holds everything beyond it.",
    alt="Histograms of entropy and of mutual information, for digits and for clothes.",
    data={"histograms": mixed, "auroc": aurocs.rename(columns={"test_share": "share", "value": "auroc"})},
    source=shown_bins.source,
)

# %% [markdown]
# (which-paper-guess)=
# ### Is it the lack of noise?
#
# Schweighofer et al. guess that aleatoric measures detect OOD inputs so well because their data have little noise. We
# read that as an account of why they *beat* the epistemic ones. Then noise should take away the lead of AU(C) over
# EU(C2).

# %% tags=["hide-input"]
NOISES = {"No noise": CLEAN_DIGITS, "Ambiguous digits": DIRTY_DIGITS, "Random labels": MISLABELLED_DIGITS}
guess = pd.concat(select(recorded, **where).assign(case=name) for name, where in NOISES.items())
guess = showing.crosstab(difference(guess, "AU(C)", INFORMATION), "case", "posterior")
page.table(
    guess.rename(columns=draw.title).rename_axis(None),
    caption="The AUROC of AU(C) minus that of EU(C2). In the second row, half of the training and test digits are "
    f"ambiguous. In the third, half of the training labels are random. {showing.error_bars(recorded)}",
    source=shown.source,
    claims=["S50"],
)

# %% [markdown]
# That happens in one case: ambiguous digits reverse an ensemble's order. Under Laplace and dropout the lead survives
# them, and random labels *widen* it under all three posteriors. Claim S50 averages over the posteriors, and so fails.
#
# In a narrower sense the guess is borne out, since noise does lower the mean AUROC of AU(C) in all six cases. It just
# tends to harm EU(C2) more.
#
# (which-paper-controls)=
# ### Do the judges matter?
#
# Five LeNets pick the digits, and we then ask other LeNets about them. So the sweep also has digits that were picked by
# judges of another architecture, an MLP.

# %% tags=["hide-input"]
TRAININGS = {"Clean": CLEAN, "Dirty": DIRTY, "Dirty, by MLPs, no filter": INDEPENDENT}
JUDGES = {
    "lenet": "LeNets, as in the paper",
    "lenet, no filter": "LeNets, no filter",
    "mlp": "MLPs",
    "mlp, no filter": "MLPs, no filter",
    "none": "No judges",
}
checked = select(shown.table, posterior="ensemble", test_share=1)
checked = pd.concat(select(checked, **kind._asdict()).assign(training=name) for name, kind in TRAININGS.items())
checked = difference(checked, INFORMATION, ENTROPY).replace({"test_judges": JUDGES})
page.table(
    showing.crosstab(checked, "test_judges", "training").rename_axis("Test digits picked by"),
    caption="The ensemble's AUROC with mutual information minus that with entropy, when all test digits are ambiguous. "
    f"Each column is a training set. {showing.error_bars(checked)}",
    source=shown.source,
)

# %% [markdown]
# After dirty training, mutual information also wins on the digits that MLPs picked. So the *test* digits need no judges
# of the ensemble's own architecture. When MLPs picked the *training* digits too, three runs cannot name a winner.
#
# And the filter? For that we go back to the first experiment and its {glue:text}`runs` runs. Filtering the test digits
# adds {glue:text}`filter_clean:.3f` to the lead of mutual information after clean training, and
# {glue:text}`filter_filtered:.3f` after filtered training. After unfiltered training, which is the comparison that we
# fixed beforehand, there is no clear effect.
#
# (which-paper-density)=
# ## A third way: ask the features
#
# A later paper by Kirsch and his co-authors, *Deep Deterministic Uncertainty* {cite:p}`mukhoti2023`, recommends neither
# measure. It fits a Gaussian to each class in the last hidden layer of one network, and flags inputs of low density. A
# scrawl lies between two classes and a shoe, it hopes, far from all.


# %%
def density(features, labels, at):
    """The log-density at new points: a Gaussian for each class, by its share."""
    ridge = RIDGE * features.var(0, ddof=1).mean() * np.eye(features.shape[1])
    terms = []
    for own in (features[labels == label] for label in np.unique(labels)):
        gaussian = stats.multivariate_normal(own.mean(0), np.cov(own.T, ddof=0) + ridge)
        terms.append(gaussian.logpdf(at) + np.log(len(own) / len(features)))
    return special.logsumexp(terms, axis=0)


rng = np.random.default_rng(seed)
made_up = rng.normal(size=(60, 4)), rng.integers(3, size=60), rng.normal(size=(5, 4))
assert np.allclose(density(*made_up), log_density(*map(torch.tensor, made_up)))

# %% [markdown]
# The small `ridge` keeps a covariance invertible where a unit never fires. The laboratory agrees with these lines on
# made-up features, and now applies them to real ones.

# %% tags=["jobs", "group-which-paper", "hide-cell"]
# The sweep's network and one of Figure 1's may share an architecture, and differ in all else.
singles = [(training, run, "sweep", sweep.member(training, run)) for run in sweep.runs for training in sweep.trainings]
singles += [
    (DIRTY, run, "figure-1", sweep.data.classifier(name, run))
    for run in sweep.runs
    for name in sweep.data.sizes["models"]
]
jobs = {
    (training, run, source, trained.network.architecture): [
        NegativeLogDensity(trained, tuple(tests[run].values())),
        *(Logits(EnsembleSamples((trained,)), images) for images in tests[run].values()),
    ]
    for training, run, source, trained in singles
}

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables = []
for (training, run, source, architecture), (density, *logits) in jobs.items():
    densities = lab.get(density)
    sides = [
        pd.DataFrame({"density": densities[str(n)].numpy(), "AU(A)": measure_table(lab.logits(job))["AU(A)"]})
        for n, job in enumerate(logits)
    ]
    table = by_share(*sides, sweep.sizes["test_shares"])
    tables.append(
        table.assign(**COMMON | {"architecture": architecture}, network=source, run=run, **training._asdict())
    )
live_density = records.record("which-paper.density", tables, lab, task="ood-density", predictor="single")

# %% tags=["hide-input"]
shown_density = records.described("which-paper.density")
density = select(shown_density.table, **DIRTY._asdict(), network="figure-1")
page.figure(
    shares.lines(
        summarise(density, ["architecture", "measure", "test_share"]), "test_share", TEST_SHARE, "architecture"
    ),
    caption="Single networks trained on Dirty-MNIST: feature density beside softmax entropy, AU(A). With the ResNet, "
    f"ambiguity costs the density almost nothing. {showing.error_bars(density)}",
    alt="AUROC against the share for three networks. Entropy falls in all three. Density starts below it, and only for "
    "ResNet-18 does it end far above it.",
    source=shown_density.source,
)
means = ranking(select(density, architecture="resnet18", test_share=1))
page.glue(density=means["density"], softmax=means["AU(A)"])
page.glue(vgg=ranking(select(density, architecture="vgg16", test_share=1))["AU(A)"])

# %% [markdown]
# With the ResNet, which has spectral normalisation, the density scores {glue:text}`density:.2f` against ambiguous
# digits. The same network's entropy scores {glue:text}`softmax:.2f`, and VGG-16's {glue:text}`vgg:.2f`. With LeNet and
# VGG-16 the density is behind entropy on clean digits, and shows no clear gain on ambiguous ones. That paper predicts
# as much: without residual connections and spectral normalisation, a network may map a shoe onto the features of a
# digit. We did not test that cause. The networks have the recipes and seeds of the first three runs in
# {ref}`dirty-mnist`.

# %% tags=["remove-input"]
other_runs.show(page, "which-paper", "The AUROC by the ambiguous share of the test digits", over_test_share)

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers.

# %% tags=["hide-input"]
page.table(showing.claims_of("which-paper"), caption="The statements of both papers on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Where the lines cross
# :label: which-paper-1
# Entropy scores 0.97 against clean digits and 0.75 against ambiguous ones. Mutual information scores 0.94 and 0.84. At
# what ambiguous share of the test digits are they equally good?
# ```

# %% tags=["exercise"]
answer = ...
check("which-paper-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} which-paper-1
# :class: dropdown
# ```
# Entropy's lead falls along a straight line, from 0.03 to −0.09.

# %% tags=["solution"]
answer = 0.03 / (0.03 + 0.09)
assert check("which-paper-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Room at the top
# :label: which-paper-2
# Half of the labels are drawn uniformly from the ten classes. What is the entropy of the best prediction for a clean
# digit? Then show that, if AU(C) is within $\delta$ of $\log 10$, the mutual information is at most $\delta$.
# ```

# %% tags=["exercise"]
answer = ...
check("which-paper-2", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} which-paper-2
# :class: dropdown
# ```
# The true class keeps one half and gains a tenth of the other half. Its entropy is still well below
# $\log 10 \approx 2.30$, so entropy has room to rank clothes higher. And since EU(C2) = AU(B) − AU(C), with
# AU(B) at most $\log 10$, members that are all nearly uniform have no room to disagree.

# %% tags=["solution"]
answer = -0.55 * np.log(0.55) - 9 * 0.05 * np.log(0.05)
assert check("which-paper-2", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Bolder members
# :label: which-paper-3
# Make the ensemble trained on Dirty-MNIST bolder: multiply its logits by 3, 10 and 100, which changes no member's
# predicted class. Then go to the limit, and let each member put all its weight on that class. What happens to AU(C),
# and to the two measures' AUROCs for clothes against ambiguous digits?
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} which-paper-3
# :class: dropdown
# ```
# AU(C) goes to 0, and it is the difference between the two measures. So in the limit, entropy *equals* mutual
# information: both count the members' votes, and whichever was ahead has lost its lead.
#
# On the way there, the AUROCs can stay apart for a long time. An AUROC sees only the order of the scores. Where all
# members vote alike, both measures become tiny, but each keeps an order of its own. In the limit all those inputs tie,
# and what the measures knew about them is lost.

# %% tags=["solution"]
asked = main[DIRTY, "ensemble", sweep.runs[0]]
digits, clothes = (lab.logits(asked[n]) for n in ["ambiguous-mnist", "fashion-mnist"])
logits = np.concatenate([digits, clothes])
ood = np.arange(len(logits)) >= len(digits)

results = {f"times {c}": uqbook.decompose(logits=c * logits) for c in (1, 3, 10, 100)}
results["votes"] = uqbook.decompose(probs=np.eye(10)[logits.argmax(-1)])
for name, result in results.items():
    # Single precision, so that rounding does not break the ties between equal votes.
    scores = (result[measure].astype("float32") for measure in (ENTROPY, INFORMATION))
    first, second = (uqbook.metrics.auroc(score, ood) for score in scores)
    print(f"{name:>9}: mean AU(C) {result['AU(C)'].mean():.3f}", end=", ")
    print(f"AUROC of entropy {first:.3f}, of mutual information {second:.3f}")
assert np.isclose(first, second)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# (which-paper-map)=
# ## The answer
#
# **Each measure wins somewhere.** This map has every model of the contest. Find the block for your training set, the
# row for your model and the column for your test inputs.

# %% tags=["hide-input"]
known = contest.leads_on_the_map(with_lenets, deep.table, shown.table)
page.figure(
    maps.winners(known.assign(block=known["training"].map(maps.TRAINED_ON), row=known["model"])),
    caption=f"When to use which measure, after {design['epochs'][0]} epochs. After 50, mutual information also wins "
    f"two of the cells with random labels. {maps.HOW_TO_READ}",
    alt="A grid of training sets, models and test digits. Entropy wins after clean training or random labels, and "
    "with Laplace or dropout. Mutual information wins only with ensembles that trained on ambiguous digits, and only "
    "on ambiguous test digits.",
    source=f"The ResNets: {deep.source} The other rows come from the three experiments with LeNets above.",
)

# %% [markdown]
# On this map, mutual information wins only where three things come together: ambiguous test digits, ambiguous training
# digits, and an ensemble of five or more. It needs no filter for that. Smaller ensembles, Laplace and dropout were
# tried only with LeNets.
#
# How much it wins by depends on the model. With five LeNets the win is small, and a single run often misses it; on
# Kirsch et al.'s own benchmark, which is half clean, it is below 0.01. With more members it grows, and with ResNets it
# is large.
#
# The map holds the length of training fixed. After very short training the LeNets' wins are open, and long training
# added some, even with random labels ({ref}`which-paper-length`).
#
# This is one pair of data sets, with small networks and regenerated, model-labelled digits. On
# {ref}`photographs that people find ambiguous <real-split-disputed>`, mutual information won nowhere.
#
# (which-measure)=
# ## Which measure, then?
#
# This guide sums up the whole book's experiments. They are small, so take each line as the first thing to try, and
# check it on your own model with `uqbook report` ({ref}`own-model`).
#
# **To find errors, or to choose what to reject:**
#
# - Start with the probability that the average model gives to the predicted class. With an ensemble, it beat all 17
#   measures ({ref}`evidence <misclassification-baseline>`).
# - Among the 17, use the entropy, TU(B/C2), with an ensemble. For the errors of one member, TU(A3) is about as good
#   ({ref}`errors <misclassification>`, {ref}`rejection <selective-prediction>`).
# - With Laplace or dropout, AU(A) is about as good as any, and needs no samples ({ref}`evidence <misclassification>`).
#
# **To set the threshold:**
#
# - For "at most 2% errors among the accepted", use `uqbook.metrics.risk_threshold` on labelled inputs that took no part
#   in training or in choosing the score. The promise holds for at least 95% of such sets. The obvious threshold misses
#   about every other time ({ref}`evidence <decision-threshold>`).
# - To answer every input, use conformal sets. They hold the truth at the rate that you ask for, on average
#   ({ref}`evidence <decision-sets>`).
# - Neither promise survives a change in the data ({ref}`evidence <decision-shift>`).
#
# **To flag unfamiliar inputs:**
#
# - If your own inputs are clear, use the entropy, TU(B/C2), under any posterior ({ref}`CIFAR-10 <ood-detection>`,
#   {ref}`digits <which-paper-ambiguity>`). On CIFAR-10, an ensemble's AU(C) was slightly better still. With our
#   underfitted networks on Tiny-ImageNet, both lost to EU(C2) against CIFAR images, under every posterior. On CIFAR-10,
#   longer training shrank entropy's lead over EU(C2).
# - If they are ambiguous but the training data were clean and correctly labelled, keep the entropy. It won with up to
#   ten LeNets, and with five ResNets ({ref}`the map <which-paper-map>`).
# - If many are ambiguous and an ensemble of five or more was trained on such inputs, try EU(C2). Five LeNets won
#   narrowly with it, and only once {ref}`most test digits <which-paper-crossing>` were ambiguous. The win was larger
#   with {ref}`more members <which-paper-size>`, and far larger with {ref}`ResNets <which-paper-resnets>`.
# - With LeNets, try TU(B/C3) there too. In comparisons that we had not planned, it beat EU(C2) on unfiltered digits
#   with five members, and lost with thirty.
# - With Laplace or dropout on a LeNet, entropy won even then ({ref}`evidence <which-paper-posteriors>`).
# - If your inputs and the training data are ambiguous, and you can afford only one network, try the feature density of
#   a ResNet with spectral normalisation ({ref}`evidence <which-paper-density>`).
# - If many of your labels are wrong and your inputs are clear, avoid EU(C2). It lost at every length of training, and
#   most after the shortest ({ref}`evidence <which-paper-labels>`).
#
# **For other jobs:**
#
# - To notice damaged images, watch an ensemble's AU(C) for blur and its EU(C2) for noise ({ref}`evidence
#   <distribution-shift>`).
# - To notice an attack on one member of an ensemble, use EU(B3) or EU(C3). Under PGD, Laplace and dropout will
#   mislead you ({ref}`evidence <adversarial>`).
# - To choose what to label, try an ensemble's EU(C2). Early on, choosing at random can be better, so run that beside
#   it ({ref}`evidence <active-learning>`).
# - In a language model, the highest probability finds wrong tokens. EU(C2) under dropout gives a weak sign of the
#   errors that a larger model avoids ({ref}`evidence on DistilGPT-2 <language-models-recorded>`).
#
# One caveat, from section 5 of {cite:t}`kirsch2021`. Some methods *train* a network to predict the uniform distribution
# on example outliers. All samples then agree on such inputs, so EU is low and entropy is high by design. The outliers
# have become part of the training distribution, and their uncertainty aleatoric. None of our networks saw outliers in
# training, and this guide does not cover those that did.

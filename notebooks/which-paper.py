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
parts = None

# %% tags=["setup", "hide-cell"]
import numpy as np
import pandas as pd
import torch
from scipy import special, stats

import uqbook
from uqbook.evidence import contest, other_runs, records, showing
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
# The noise in the *training* set is another matter: it changes the networks, so each level needs its own. We try two
# kinds. With *ambiguity*, a share of the training digits is replaced by ambiguous ones. With *label noise*, the digits
# stay clean and a share of their labels is drawn at random. On each training set we fit an ensemble, a Laplace
# approximation and a dropout network. Fashion-MNIST is always the OOD set.
#
# We fixed this design, and the criteria for the papers' claims, before scoring it. An earlier small trial with one
# ensemble had suggested that the lines might cross.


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

# %% [markdown]
# Here is one contest in full, for an ensemble that was trained on Dirty-MNIST. It also checks the straight line, on a
# test set that really is a mixture.

# %%
asked = main[DIRTY, "ensemble", sweep.runs[0]]
clean, ambiguous, clothes = (
    uqbook.decompose(logits=lab.logits(asked[name]).numpy())["mutual_information"]
    for name in ["mnist", "ambiguous-mnist", "fashion-mnist"]
)


def auroc(digits):
    is_ood = np.repeat([False, True], [len(digits), len(clothes)])
    return uqbook.metrics.auroc(np.concatenate([digits, clothes]), is_ood)


both = np.concatenate([clean, ambiguous])
s = len(ambiguous) / len(both)
assert np.isclose(auroc(both), (1 - s) * auroc(clean) + s * auroc(ambiguous))
print(f"Clean {auroc(clean):.3f}, ambiguous {auroc(ambiguous):.3f}")

# %% tags=["hide-input"]
where = {"posterior": "ensemble", "run": sweep.runs[0], "measure": INFORMATION, "test_judges": "lenet", "test_share": 1}
assert np.isclose(auroc(ambiguous), select(live.table, **DIRTY._asdict(), **where)["value"].item())
SHOWN, TEST_SHARE = [ENTROPY, "AU(C)", INFORMATION], "Ambiguous share of the test digits"


def over_test_share(table):
    """The paper's test digits, under networks trained on clean digits and on Dirty-MNIST."""
    parts = {"Clean training": CLEAN, "Dirty training": DIRTY}
    rows = pd.concat(select(table, **kind._asdict()).assign(training=name) for name, kind in parts.items())
    rows = select(rows, test_judges="lenet", measure=SHOWN)
    summary = summarise(rows, ["training", "posterior", "measure", "test_share"])
    return shares.lines(summary, "test_share", TEST_SHARE, "posterior", "training")


page.figure(
    over_test_share(live.table),
    caption="The small networks trained for this page. Look for a place where the blue line, mutual information, rises "
    "above the green one, entropy, which often hides under the orange one. In the lower row, half of the training "
    "digits are ambiguous.",
    alt="AUROC against the ambiguous share of the test digits, for three measures, three posteriors and two training "
    "sets.",
    source=live.source,
)


def panels_led(table):
    """In how many of those panels mutual information is above entropy at the right end."""
    rows = pd.concat(select(table, **kind._asdict(), test_judges="lenet", test_share=1) for kind in (CLEAN, DIRTY))
    return (ranking(difference(rows, INFORMATION, ENTROPY), ["posterior", "noise"]) > 0).sum()


page.glue(live_led=panels_led(live.table), recorded_led=panels_led(records.described("which-paper").table))

# %% [markdown]
# (which-paper-ambiguity)=
# ## Ambiguous digits
#
# At the right end of that figure, mutual information is above entropy in {glue:text}`live_led` of the six panels. In
# the recorded run below, its mean is above in {glue:text}`recorded_led`. The two runs need not agree: the one above has
# a single seed and smaller training sets, and settles nothing.
#
# So the rest of this chapter shows the recorded one. It has {glue:text}`runs`
# independent runs of LeNets that train for {glue:text}`epochs` epochs on {glue:text}`rows:,d` digits. An ensemble has
# {glue:text}`members` members; Laplace and dropout draw {glue:text}`samples` samples.

# %% tags=["hide-input"]
shown = records.described("which-paper")
sizes, recorded = shown.sizes["which-paper"], select(shown.table, test_judges="lenet")
page.glue(epochs=sizes["recipe"]["epochs"], rows=sizes["training_rows"])
page.glue(**{name: sizes[name] for name in ["runs", "members", "samples"]})
page.figure(
    over_test_share(shown.table),
    caption="Ambiguity hurts every measure. Only for an ensemble that was also trained on ambiguous digits does mutual "
    f"information catch up with entropy. {showing.error_bars(recorded)}",
    alt="AUROC against the ambiguous share of the test digits. Mutual information lies below entropy in five of six "
    "panels, and meets it at the right end of the sixth.",
    source=shown.source,
)
ensemble = select(recorded, posterior="ensemble")
for name, where in {"clean": {"noise": "none", "test_share": 0}, "dirty": {**DIRTY._asdict(), "test_share": 1}}.items():
    means = ranking(select(ensemble, **where))
    page.glue(**{f"{name}_entropy": means[ENTROPY], f"{name}_information": means[INFORMATION]})

# %% [markdown]
# On clean digits Schweighofer et al. are right: the ensemble's entropy scores {glue:text}`clean_entropy:.3f` and its
# mutual information {glue:text}`clean_information:.3f`. With Dirty-MNIST for training and only ambiguous digits for
# testing, they score {glue:text}`dirty_entropy:.3f` and {glue:text}`dirty_information:.3f`. In that one cell our runs
# cannot tell them apart. But its test digits were *selected* for low mutual information, as in the paper, which
# {ref}`favours that measure <which-paper-controls>`.
#
# The intervals above are wide, because a lucky run lifts all measures at once. The *difference* within each run is
# steadier. Here it is for every training share and test share.

# %% tags=["hide-input"]
by_ambiguity = select(recorded, noise=["none", "ambiguity"], training_judges=["", "lenet"])
leads = summarise(difference(by_ambiguity, INFORMATION, ENTROPY), ["posterior", "training_share", "test_share"])
page.figure(
    shares.lead_map(leads, "AUROC of mutual information minus that of entropy"),
    caption="Green means that entropy is ahead, and a dot that the lead is beyond the noise. No cell gives mutual "
    f"information a clear lead. {showing.error_bars(recorded)}",
    alt="Three maps over training and test share. Laplace and dropout are green throughout; the ensemble is pale, and "
    "white in the corner where both shares are high.",
    source=shown.source,
)

# %% [markdown]
# Two things stand out. With Laplace and dropout, mutual information is always behind. And an ensemble that has never
# *seen* ambiguous digits is no better off with mutual information: such digits are new to it, so its members disagree
# on them too.
#
# The other measures follow their families. The figure has all 17 on Dirty-MNIST as the paper defines it, half ambiguous
# in training and in testing.

# %% tags=["hide-input"]
dirty = select(recorded, **DIRTY._asdict())
page.figure(
    draw.by_measure(summarise(select(dirty, test_share=0.5), ["posterior", "measure"]), "posterior"),
    caption=f"On Dirty-MNIST, no EU comes first under any posterior. {showing.error_bars(recorded)}",
    alt="The AUROC of 17 measures on Dirty-MNIST, in one panel for each posterior.",
    source=shown.source,
)

# %% [markdown]
# To see why, look at the values themselves. Slide the share, and watch the digits move under the clothes.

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
levels = select(records.described("which-paper.levels").table, posterior="ensemble", metric="mean")
means = ranking(select(levels, **DIRTY._asdict()), ["dataset", "measure"])
page.glue(
    clothes_au=means["fashion-mnist", "AU(C)"],
    clothes_eu=means["fashion-mnist", INFORMATION],
    ambiguous_au=means["ambiguous-mnist", "AU(C)"],
)

# %% [markdown]
# Kirsch et al. picture members that are each sure of a different class on an OOD input. Ours are mostly just unsure. On
# clothes their mean AU(C) is {glue:text}`clothes_au:.2f` nats, and their mutual information only
# {glue:text}`clothes_eu:.2f`. On ambiguous digits AU(C) is {glue:text}`ambiguous_au:.2f`: a scrawl has two or three
# readings, but a shoe fits no digit at all. So the "aleatoric" part carries most of the signal, and mutual information
# throws it away. Networks that train for longer grow more confident, and may behave otherwise.
#
# (which-paper-labels)=
# ## Random labels
#
# Label noise is aleatoric uncertainty too, but it is spread evenly over all digits.

# %% tags=["hide-input"]
by_labels = select(recorded, noise=["none", "labels"], test_share=0, measure=SHOWN)
summary = summarise(by_labels, ["posterior", "measure", "training_share"])
page.figure(
    shares.lines(summary, "training_share", "Share of training labels drawn at random", "posterior"),
    caption="In these briefly trained networks, label noise ruins mutual information and hardly touches entropy, whose "
    f"line lies under AU(C)'s. The test digits are clean. {showing.error_bars(recorded)}",
    alt="AUROC against the share of random labels. Entropy stays near 1 and mutual information falls, below one half "
    "for Laplace and dropout.",
    source=shown.source,
)
means = ranking(select(levels, noise="labels", training_share=0.5), ["dataset", "measure"])
page.glue(noisy_digits=means["mnist", INFORMATION], noisy_clothes=means["fashion-mnist", INFORMATION])

# %% [markdown]
# This is the opposite of Schweighofer et al.'s guess. The noise raises the entropy of every digit, but that of clothes
# too, and an AUROC sees only the order. On clothes, every sample now predicts nearly the uniform distribution, so the
# samples *agree*. With half of the labels random, the ensemble's mean mutual information is
# {glue:text}`noisy_clothes:.3f` nats on clothes and {glue:text}`noisy_digits:.3f` on digits. Under Laplace and dropout
# it points the wrong way.
#
# Do not take this for a law. These networks stop long before they learn the wrong labels by heart. Trained for
# longer, each may learn them in its own way, and mutual information may recover. We have not recorded that.
#
# (which-paper-size)=
# ## Is the ensemble too small?
#
# Kirsch et al.'s footnote 3 has its own account of entropy's wins: a small ensemble underestimates mutual information.
# It does ({ref}`estimating-jackknife`). If that is the cause, more members should close the gap, and so should
# correcting the bias.

# %% [markdown]
# On clean digits the footnote fails: the gap stays at every size. Correcting the bias moves the AUROC of mutual
# information by at most {glue:text}`moved:.3f`. The bias is nearly the same *factor* for every input, and a common
# factor changes no order.
#
# On ambiguous digits the means cross, but these runs are too few to show that mutual information gets ahead. With
# {glue:text}`pooled` members it scores {glue:text}`pooled_information:.3f` and entropy {glue:text}`pooled_entropy:.3f`.
# That is one ensemble, with no interval, on digits that were selected in its favour.
#
# (which-paper-controls)=
# ## Is the contest fair?
#
# The generator keeps only digits on which five LeNets agree, and we then ask other LeNets whether they agree. So we
# also picked test digits without that filter, with judges of another architecture (an MLP), and with no judges at all.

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
# The filter does favour mutual information. Take it away, and the difference moves towards entropy in every column,
# with either kind of judge. So the results above are, if anything, kind to mutual information.
#
# (which-paper-density)=
# ## A third way: ask the features
#
# The same authors' later paper, *Deep Deterministic Uncertainty* {cite:p}`mukhoti2023`, recommends neither measure. It
# fits a Gaussian to each class in the last hidden layer of one network, and flags inputs of low density. A scrawl lies
# between two classes and a shoe, it hopes, far from all.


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
density = select(shown_density.table, **DIRTY._asdict())
if "network" in density:  # A table of format 1 has only the networks of Figure 1 here.
    density = select(density, network="figure-1")
page.figure(
    shares.lines(
        summarise(density, ["architecture", "measure", "test_share"]), "test_share", TEST_SHARE, "architecture"
    ),
    caption="Single networks trained on Dirty-MNIST: feature density beside softmax entropy, AU(A). With the ResNet, "
    f"ambiguity costs the density almost nothing. {showing.error_bars(density)}",
    alt="AUROC against the share for three networks. Density is below entropy for LeNet and VGG-16, and above "
    "it and flat for ResNet-18.",
    source=shown_density.source,
)
means = ranking(select(density, architecture="resnet18", test_share=1))
page.glue(density=means["density"], softmax=means["AU(A)"])

# %% [markdown]
# With the ResNet, the density scores {glue:text}`density:.2f` against ambiguous digits, where the same network's
# entropy scores {glue:text}`softmax:.2f`. With LeNet and VGG-16 it is behind entropy. That paper predicts as much:
# without residual connections and spectral normalisation, a network may map a shoe onto the features of a digit.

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
# ## The answer
#
# **Ambiguity hurt every measure, and nowhere did we find mutual information clearly ahead.** With Laplace, with
# dropout, and with any network trained on clean digits, entropy led beyond the noise. For an ensemble that was trained
# on ambiguous digits, our runs are too few to say which is better. That is the case that Kirsch et al. have in mind, so
# their remedy is neither shown to work here nor refuted.
#
# This is one pair of data sets, with small networks, short training and regenerated digits. The `paper` profile repeats
# it with ResNet-18 and the authors' digits, and has not been run.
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
# - Among the 17, match the row to the predictor: TU(B/C2) for an ensemble's average, and TU(A3) for one of its members
#   ({ref}`errors <misclassification>`, {ref}`rejection <selective-prediction>`).
# - With Laplace or dropout, AU(A) is as good as any, and needs no samples ({ref}`evidence <misclassification>`).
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
#   {ref}`digits <which-paper-ambiguity>`).
# - If many of them are ambiguous and an ensemble was trained on such inputs, compare it with EU(C2). Our runs cannot
#   tell which is better ({ref}`evidence <which-paper-size>`).
# - If they are ambiguous and you can afford only one network, try the feature density of a ResNet with spectral
#   normalisation ({ref}`evidence <which-paper-density>`).
# - If your labels are noisy and training is short, avoid EU(C2) ({ref}`evidence <which-paper-labels>`).
#
# **For other jobs:**
#
# - To notice damaged images, watch an ensemble's AU(C) for blur and its EU(C2) for noise ({ref}`evidence
#   <distribution-shift>`).
# - To notice an attack on one member of an ensemble, use EU(B3) or EU(C3). Laplace and dropout will mislead you
#   ({ref}`evidence <adversarial>`).
# - To choose what to label, use EU(C2), and compare it with choosing at random ({ref}`evidence <active-learning>`).
# - In a language model, the highest probability finds wrong tokens. EU(C2) under dropout gives a weak sign of the
#   errors that a larger model avoids ({ref}`evidence on DistilGPT-2 <language-models-recorded>`).
#
# One caveat, from section 5 of {cite:t}`kirsch2021`. Some methods *train* a network to predict the uniform distribution
# on example outliers. All samples then agree on such inputs, so EU is low and entropy is high by design. The outliers
# have become part of the training distribution, and their uncertainty aleatoric. None of our networks saw outliers in
# training, and this guide does not cover those that did.

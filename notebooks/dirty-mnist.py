# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (dirty-mnist)=
# # Dirty-MNIST
#
# **Can entropy tell an unfamiliar image from a familiar one that is merely hard to read?**
#
# Benchmarks are tidy: nearly every MNIST digit has one obvious label. Real handwriting has fours that might be nines.
# {cite:t}`kirsch2021` argue that entropy passes for an OOD detector only because of this tidiness, and they build an
# untidy MNIST to show it. We build one too. You need {ref}`nine-measures`, and the AUROC from {ref}`ood-detection`.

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

import uqbook
from uqbook import plots
from uqbook.evidence import contest, other_runs, records, showing
from uqbook.evidence.claims import counted
from uqbook.evidence.intervals import ranking, select
from uqbook.evidence.scoring import histogram, separate
from uqbook.exercises import check
from uqbook.lab.datasets.ambiguous import MOST_INFORMATION
from uqbook.lab.datasets.vae import decode_mixtures
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.studies.dirty_mnist import DirtyMNIST
from uqbook.page import Page
from uqbook.plots import digits
from uqbook.plots import scores as draw

page = Page("dirty-mnist", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Two roads to a high entropy
#
# Two networks must choose between "4" and "9". Shown a scrawl halfway between the two, both say fifty-fifty. Shown a
# shoe, one is sure of a 4 and the other of a 9.

# %%
scrawl = [[0.5, 0.5], [0.5, 0.5]]
shoe = [[0.99, 0.01], [0.01, 0.99]]
pencil = uqbook.decompose(probs=[scrawl, shoe])

# %% tags=["hide-input"]
NAMES = {"AU(A)": "softmax entropy", "TU(B/C2)": "predictive entropy", "EU(C2)": "mutual information"}
page.table(
    pd.DataFrame({f"{words}, {name}": pencil[name] for name, words in NAMES.items()}, ["scrawl", "shoe"]).T,
    caption="Only the mutual information ranks the shoe above the scrawl. Values are in nats.",
)

# %% [markdown]
# The *softmax entropy* is that of one network, and it finds the shoe the easier of the two. The *predictive entropy*
# is that of the average, and it cannot tell them apart. If a test set holds no scrawls, the second fault never shows.
#
# (dirty-mnist-generator)=
# ## Making ambiguous digits
#
# We need thousands of scrawls, with labels. The recipe has four steps: mix, judge, filter and label.

# %% tags=["jobs", "group-dirty-mnist", "hide-cell"]
generators = {part.run: DirtyMNIST(lab, part.run) for part in lab.parts("dirty-mnist")}
jobs = {run: generator.regenerated("test") for run, generator in generators.items()}


# %% tags=["records", "hide-cell"]
def strip(name, images, average):
    return pd.DataFrame({"row": name, "pixels": digits.as_text(images), "label": digits.readings(average)})


def examples(kept):
    """The first kept digits in three bands of entropy, and the candidates on which the judges disagree most."""
    logits, chosen = lab.logits(kept.judged), lab.get(kept)["chosen"].numpy()
    verdict = uqbook.decompose(logits=logits.numpy())
    entropy = verdict["TU(B/C2)"][chosen]
    groups = {
        f"Kept: entropy from {low} to {high} nats": chosen[(low <= entropy) & (entropy < high)]
        for low, high in [(0.05, 0.5), (0.5, 1.0), (1.0, 1.6)]
    } | {"Dropped: the judges disagree most": np.argsort(-verdict["EU(C2)"])}
    images, average = lab.get(kept.judged.images)["x"], logits.softmax(-1).mean(1)
    return pd.concat(strip(name, images[rows[:9]], average[rows[:9]]) for name, rows in groups.items())


lab.run(jobs)
records.record("dirty-mnist.digits", [examples(job).assign(run=run) for run, job in jobs.items()], lab)

dirty = next(iter(generators.values()))  # the first run's, which the next figures show
judged, kept = dirty.judged("test"), dirty.regenerated("test")

# %% [markdown]
# **Mix.** Averaging the pixels of two digits gives a double exposure, which nobody would write. So we train a
# variational autoencoder {cite:p}`kingma2014`, which squeezes a digit into a code of 32 numbers and can draw it again
# from that code. We average the *codes*, and let it draw the result.

# %%
vae, parents = dirty.vae.model(lab.here), lab.get(judged.images.parents)["x"][:5000]
pixels = parents.flatten(1) / 255
codes = vae.means(pixels)  # (digits, 32)

# The autoencoder draws faintly, so we restore the real digits' mean and spread.
redrawn = vae.decoder(codes).sigmoid()
gain = pixels.std() / redrawn.std()
offset = pixels.mean() - gain * redrawn.mean()


def mix(chosen, weights):
    """An image for each row of weights on the chosen digits' codes."""
    drawn = gain * vae.decoder(weights @ codes[chosen]).sigmoid() + offset
    sharper = (1.2 * drawn - 0.15).clamp(0, 1)  # the authors' extra contrast
    return (255 * sharper).round().view(-1, 1, 28, 28)


# %% [markdown]
# **Judge.** An ensemble of five LeNets {cite:p}`lecun1998`, trained on clean digits, reads each mixture. Let us walk
# from one digit to another in nine steps, and check that the laboratory draws the same images.

# %%
judges = judged.samples.posterior(lab.here)
plainest = judges.logits(parents[:500]).softmax(-1).mean(1).argmax(0)  # of each class
share = torch.linspace(0, 1, 9)
weights = torch.stack([1 - share, share], dim=1)


def walk(first, second):
    """Nine images from one class to another, and the judges' average reading."""
    ends = plainest[[first, second]]
    images = mix(ends, weights)
    theirs = decode_mixtures(vae, parents, ends.expand(9, 2), weights)
    assert (images - theirs).abs().max() <= 1
    return theirs, judges.logits(theirs).softmax(-1).mean(1)


# %% tags=["hide-input"]
page.figure(
    digits.labelled(pd.concat(strip(f"From {a} to {b}", *walk(a, b)) for a, b in [(4, 9), (3, 8), (1, 7)])),
    caption="Between two codes, one digit turns into the other. Under each image are the classes to which the judges "
    "give at least 15%.",
    alt="Three rows of nine images, in which a 4 becomes a 9, a 3 an 8 and a 1 a 7.",
)

# %% [markdown]
# **Filter.** Each candidate mixes two to four digits of different classes, with random weights. Many are plain
# digits, and many are junk. The judges sort them by the two roads above. Where they disagree, the image is unlike their
# training data, and it goes. Where they agree on being unsure, it is ambiguous. Of those, the rare ones with a high
# entropy are favoured: we sort the candidates into 50 bins of entropy, and draw from a bin of $n$ in proportion to
# $n^{0.2}$ instead of $n$.

# %%
verdict = uqbook.decompose(logits=lab.logits(judged).numpy())
entropy, information = verdict["TU(B/C2)"], verdict["EU(C2)"]
allowed = (information <= 0.05) & (entropy >= 0.05) & (entropy < 1.6)

bins = np.digitize(entropy[allowed], np.linspace(0.05, 1.6, 51))
favour = np.bincount(bins)[bins] ** (0.2 - 1)  # the bin's weight, shared among its n
rng = np.random.default_rng(kept.seed)
chosen = rng.choice(allowed.nonzero()[0], kept.count, False, p=favour / favour.sum())

assert set(chosen) == set(lab.get(kept)["chosen"].tolist())  # the laboratory's choice
print(f"{len(allowed):,} candidates, {allowed.sum():,} allowed, {len(chosen):,} kept")

# %% tags=["hide-input"]
fig, ax = plots.subplots()
ax.scatter(entropy[:4000], information[:4000], s=4, color="0.7", linewidths=0, label="candidates")
ax.scatter(entropy[chosen], information[chosen], s=6, color=plots.PALETTE[2], linewidths=0, label="kept")
ax.axhline(MOST_INFORMATION, color="0.2", linewidth=1, linestyle=":")
ax.set(xlabel="Judges' predictive entropy (nats)", ylabel="Judges' mutual information (nats)")
ax.legend(markerscale=3, loc="upper left")
page.figure(
    fig,
    caption=f"Only mixtures below the dotted line, at {MOST_INFORMATION} nats, can be kept. The filter drops "
    f"{np.mean(information[entropy > 0.5] > MOST_INFORMATION):.0%} of those with more than 0.5 nats of entropy.",
    alt="A cloud of candidates in which mutual information grows with entropy. The kept ones lie along its bottom.",
)

# %% [markdown]
# Keep that dotted line in mind. These digits are *selected* for a low mutual information, so a contest on them may be
# tilted in its favour. {ref}`which-paper-ambiguity` checks this.
#
# **Label.** Each kept image gets several labels, drawn from the judges' average. So the same picture appears in the
# training set as a 4 and as a 9, and no amount of data can remove that doubt. No person has seen these images: our
# digits are regenerated and model-labelled. The `paper` profile uses the authors' own files.

# %% tags=["hide-input"]
shown_digits = records.described("dirty-mnist.digits")
page.figure(
    digits.labelled(shown_digits.table.groupby("row", sort=False).head(9)),
    caption="Ambiguous-MNIST, regenerated, with the judges' readings. The kept digits are the first of each band, not "
    "a selection. Cover the labels and try to read them yourself.",
    alt="Three rows of increasingly ambiguous digits, and a row of mixtures that were dropped.",
    source=shown_digits.source,
)

# %% [markdown]
# (dirty-mnist-histograms)=
# ## Three networks on three test sets
#
# *Dirty-MNIST* is half MNIST and half Ambiguous-MNIST. As in the paper's Figure 1, we train a LeNet, a VGG-16
# {cite:p}`simonyan2015` and a ResNet-18 with spectral normalisation {cite:p}`he2016,miyato2018` on it. Both halves are
# now in-distribution. Fashion-MNIST {cite:p}`xiao2017` is OOD.

# %% tags=["jobs", "group-dirty-mnist", "hide-cell"]
jobs = {
    (architecture, run): {
        name: Logits(EnsembleSamples((generator.classifier(architecture, run),)), images)
        for name, images in generator.tests().items()
    }
    for run, generator in generators.items()
    for architecture in generator.sizes["models"]
}

# %% tags=["records", "hide-cell"]
lab.run(jobs)

PAIRS = [("mnist", "fashion-mnist"), ("ambiguous-mnist", "fashion-mnist"), ("dirty-mnist", "fashion-mnist")]
PAIRS += [("mnist", "ambiguous-mnist")]
scores, bins = [], []
for (architecture, run), asked in jobs.items():
    setting = {"architecture": architecture, "run": run}
    entropies = {name: uqbook.decompose(logits=lab.logits(job).numpy())["AU(A)"] for name, job in asked.items()}
    for name, values in entropies.items():
        bins.append(histogram(values, np.linspace(0, np.log(10), 24)).assign(dataset=name, **setting))
    entropies["dirty-mnist"] = np.concatenate([entropies["mnist"], entropies["ambiguous-mnist"]])
    for lower, higher in PAIRS:
        sides = [pd.DataFrame({"AU(A)": entropies[name]}) for name in (lower, higher)]
        scores.append(separate(*sides, using={"auroc": uqbook.metrics.auroc}))
        scores[-1] = scores[-1].assign(dataset=lower, against=higher, **setting)

# %% tags=["records", "hide-cell"]
for (architecture, run), asked in jobs.items():
    for name in ["mnist", "ambiguous-mnist"]:
        right = (lab.logits(asked[name])[:, 0].argmax(-1) == lab.labels(asked[name])).double().mean().item()
        row = {"architecture": architecture, "run": run, "dataset": name, "metric": "accuracy", "value": right}
        scores.append(pd.DataFrame([row]))
live = records.record("dirty-mnist", scores, lab, task="ood-ambiguous", predictor="single")
live_bins = records.record("dirty-mnist.histograms", bins, lab)


# %% tags=["hide-input"]
def entropies(table):
    return digits.histograms(table, "architecture", ["Entropy (nats)"] * table["architecture"].nunique())


def figure_1(record, caption, claims=()):
    page.figure(
        entropies(record.table),
        caption=f"{caption} The first bin, which holds most of MNIST, runs off the top.",
        alt="For each of three networks, histograms of softmax entropy on clean digits, ambiguous digits and clothes.",
        source=record.source,
        claims=claims,
    )


figure_1(
    live_bins, "Softmax entropy of the networks trained just now. Look for a threshold between digits and clothes."
)

# %% [markdown]
# ## The recorded run
#
# The same cells ran with larger networks and more digits: {glue:text}`rows:,d` training examples, where the paper has
# 120,000, and {glue:text}`tests:,d` images in each test set. Our VGG-16 and ResNet-18 are narrow. All three
# networks train for {glue:text}`epochs` epochs while the learning rate falls to zero; the authors' train for 100 at a
# fixed rate. Ours read between {glue:text}`least_right:.1%` and {glue:text}`most_right:.1%` of the clean test digits
# correctly.

# %% tags=["hide-input"]
shown = records.described("dirty-mnist")
sizes = shown.sizes["dirty-mnist"]
page.glue(rows=sizes["training_rows"], tests=sizes["test_images"], epochs=sizes["models"]["lenet"]["recipe"]["epochs"])
right = ranking(select(shown.table, dataset="mnist", metric="accuracy"), "architecture")
page.glue(least_right=right.min(), most_right=right.max())
figure_1(
    records.described("dirty-mnist.histograms"),
    f"Clothes stand apart from clean digits, but overlap the ambiguous ones. The {sizes['runs']} runs are pooled.",
    claims=["K03"],
)

# %% [markdown]
# The paper stops at this picture. An overlap is hard to judge by eye, so we add the AUROCs.

# %% tags=["hide-input"]
counting = counted("dirty-mnist", shown).table["run"].nunique()
clothes = select(shown.table, against="fashion-mnist")
clothes = clothes.assign(dataset=clothes["dataset"].map(digits.SETS | {"dirty-mnist": "Dirty-MNIST"}))
page.table(
    showing.crosstab(clothes, "dataset", "architecture").rename(columns=draw.title).rename_axis("In distribution"),
    caption="The AUROC of softmax entropy against Fashion-MNIST. Only the in-distribution test set changes from row to "
    f"row. {showing.error_bars(clothes)} The verdicts count only the last {counting}.",
    source=shown.source,
    claims=["K01", "K02"],
)
means, ambiguous = ranking(clothes, "dataset"), ranking(select(clothes, dataset="Ambiguous-MNIST"), "architecture")
page.glue(clean=means["MNIST"], ambiguous=means["Ambiguous-MNIST"], best=ambiguous.max(), worst=ambiguous.min())

# %% [markdown]
# The networks and the clothes are the same in every row. Yet the mean AUROC falls from {glue:text}`clean:.2f` with
# clean digits to {glue:text}`ambiguous:.2f` with ambiguous ones. The benchmark was flattering the detector.
#
# Entropy is damaged, but it is not blind. Against ambiguous digits it still scores between {glue:text}`worst:.2f` and
# {glue:text}`best:.2f`, depending on the network, and it varies from run to run: each has its own generator and seed.
# Why one network's entropy on clothes is partly a matter of luck is the subject of {ref}`one-softmax`.
#
# How far the AUROC falls also depends on the generator. Look again at the digits with the highest entropy: some are
# faint as well as ambiguous. The authors' digits may be harder or easier than ours.

# %% tags=["remove-input"]
other_runs.show(page, "dirty-mnist.histograms", "Histograms of softmax entropy", entropies)

# %% [markdown]
# (dirty-mnist-fit)=
# ### Have they finished learning?
#
# A network that stopped too early is unsure of everything, and would prove little. But we cannot wait for 100% on this
# training set, where one picture can have several labels. The best that any model can do is to give each picture the
# shares of its own labels.


# %% tags=["records"]
def best_possible(x, y):
    """For each example, the shares of the labels that its image has."""
    _, image = np.unique(x.flatten(1).numpy(), axis=0, return_inverse=True)
    counts = np.zeros((image.max() + 1, 10))
    np.add.at(counts, (image, y.numpy()), 1)
    return torch.tensor(counts / counts.sum(1, keepdims=True))[image]


def fit(probs, y):
    """The accuracy, and the loss that training lowers."""
    right = (probs.argmax(1) == y).double().mean()
    loss = -probs[torch.arange(len(y)), y].log().mean()
    return {"training-accuracy": right.item(), "nll": loss.item()}


# %% tags=["jobs", "group-dirty-mnist", "hide-cell"]
trained = {(name, run): generators[run].classifier(name, run) for name, run in jobs}
jobs = {key: Logits(EnsembleSamples((network,)), network.images) for key, network in trained.items()}

# %% tags=["records", "hide-cell"]
lab.run(jobs)

fits = {}
for (architecture, run), job in jobs.items():
    own = lab.get(job.images)
    if ("best", run) not in fits:
        fits["best", run] = fit(best_possible(own["x"], own["y"]), own["y"])
    fits[architecture, run] = fit(lab.logits(job)[:, 0].double().softmax(-1), own["y"])
    assert fits[architecture, run]["nll"] >= fits["best", run]["nll"]
rows = [(*key, *pair) for key, found in fits.items() for pair in found.items()]
table = pd.DataFrame(rows, columns=["architecture", "run", "metric", "value"])
_ = records.record("dirty-mnist.fit", table, lab, resample=0)

# %% tags=["hide-input"]
fitted = records.described("dirty-mnist.fit")
table = showing.crosstab(fitted.table, "architecture", "metric").rename(index={"best": "The best possible"})
page.table(
    table.rename(index=draw.title).set_axis(["Accuracy", "Loss (nats)"], axis=1).rename_axis(None),
    caption=f"The recorded networks on their own training set. {showing.error_bars(fitted.table)}",
    source=fitted.source,
)
longer = select(records.described("which-paper.contest").table, **contest.PLAIN, training="filtered", test="filtered")
longer = ranking(select(longer, measure="AU(A)"), "epochs")
page.glue(after_15=longer[15], after_50=longer[50])

# %% [markdown]
# All three are nearly as accurate on it as a model can be, and their loss is within 0.1 nats of its floor. In that
# sense they have converged.
#
# That does not freeze their answers on clothes, which the loss never sees. A later chapter {ref}`trains LeNets for
# longer <which-paper-length>` on such digits. From 15 epochs to 50, their accuracy on clean test digits stays the same.
# Yet the AUROC of their softmax entropy against ambiguous digits falls from {glue:text}`after_15:.2f` to
# {glue:text}`after_50:.2f`. So with the authors' 100 epochs, entropy may well do worse than in our table.

# %% [markdown]
# ## The verdicts
#
# The paper gives no numbers here, so the thresholds are ours. The page {ref}`claims` has them. We lengthened the
# training after a first, much shorter study. Three of the runs above share its seeds, and so they do not count.
#
# K01 asks for a fall of more than 0.05 in AUROC with every network. The first three runs that count left that open, so
# we added four, a number that we fixed beforehand. Now all three networks clear the bar, but VGG-16 only just. A second
# look gives luck a second chance, so take that one with care.
#
# K02 asks for an AUROC below 0.8 against ambiguous digits. VGG-16 does better than that, and the other two networks are
# undecided. That verdict is for our length of training: after 50 epochs, LeNets were below the bar, and we have not
# trained VGG-16 for so long.

# %% tags=["hide-input"]
page.table(showing.claims_of("dirty-mnist"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Doubt that data cannot remove
# :label: dirty-mnist-1
# A scrawl is labelled 4 six times in ten, 9 three times and 7 once. What is the entropy, in nats, of the best possible
# prediction for it?
# ```

# %% tags=["exercise"]
answer = ...
check("dirty-mnist-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} dirty-mnist-1
# :class: dropdown
# ```
# The prediction with the lowest cross-entropy is the labels' own distribution. A perfect model is this unsure, and an
# entropy threshold below this value flags it for being right.

# %% tags=["solution"]
answer = -sum(p * np.log(p) for p in [0.6, 0.3, 0.1])
assert check("dirty-mnist-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Be the filter
# :label: dirty-mnist-2
# Write a function that takes the judges' probabilities, a NumPy array of shape (images, judges, classes), and says for
# each image whether to keep it: its predictive entropy is above 0.5 nats and its mutual information below 0.05. What
# share of our candidates passes?
# ```


# %% tags=["exercise"]
def keep(judges):
    return ...


check("dirty-mnist-2", keep)

# %% [markdown] tags=["solution"]
# ```{solution-start} dirty-mnist-2
# :class: dropdown
# ```
# Only a small share passes, which is why the generator needs so many candidates.


# %% tags=["solution"]
def keep(judges):
    result = uqbook.decompose(probs=judges)
    return (result["predictive_entropy"] > 0.5) & (result["mutual_information"] < 0.05)


assert check("dirty-mnist-2", keep)
print(f"{keep(lab.logits(judged).softmax(-1).numpy()).mean():.1%}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} No threshold can do it
# :label: dirty-mnist-3
# A model is perfect on its own data, a share $s$ of which is evenly split between two classes. On every OOD input, its
# members put all their weight on the same two classes. Show that a threshold on the predictive entropy that flags any
# OOD input also flags a share $s$ of the familiar ones. Would more training data help?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} dirty-mnist-3
# :class: dropdown
# A distribution on two classes has an entropy of at most $\log 2$, so no OOD input scores more. The evenly split inputs
# score exactly $\log 2$, so they are flagged whenever an OOD input is. More data cannot help, since the model is
# already perfect on them. Their mutual information, however, is 0.
# ```

# %% [markdown]
# ## The answer
#
# **Only in part.** Entropy is high on what is unfamiliar and on what is hard to read, and one number cannot say which.
#
# - With ambiguous digits in the test set, softmax entropy became a worse OOD detector for all three networks.
# - It stayed better than chance for all three, and VGG-16 still separated the two fairly well. On our digits it is
#   not helpless, only worse than the benchmark suggests.
# - Our digits are regenerated and model-labelled, and our networks are small. A LeNet's entropy did worse after longer
#   training.
#
# None of this shows that another measure does better. {ref}`which-paper` holds that contest.

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (distribution-shift)=
# # Distribution shift
#
# **The camera fogs up, or the lens loses its focus. Which measure notices first?**
#
# In {ref}`ood-detection` the new inputs had nothing to do with the old ones. Here they are the same things, seen
# worse and worse. The chapter follows appendix B.5 of {cite:t}`schweighofer2024`.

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

import uqbook
from uqbook import plots
from uqbook.evidence import other_runs, records, showing
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.evidence.predictors import predictions
from uqbook.evidence.scoring import AUROC, measure_table, separate
from uqbook.exercises import check
from uqbook.lab.datasets.corruptions import CORRUPTIONS, SEVERITIES, corrupt
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers, shifted
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("distribution-shift", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Fifteen kinds of damage
#
# CIFAR-10-C {cite:p}`hendrycks2019` damages the CIFAR-10 test images in 15 ways, among them noise, blur, weather and
# compression, each at five severities. The `paper` profile loads those files.
#
# The smaller profiles use a **stand-in**: they apply the same 15 kinds of damage with the `imagecorruptions` package
# {cite:p}`michaelis2019`. Its strengths were chosen for large photographs, so on small images it is harsher than
# CIFAR-10-C. A severity here is not the paper's severity of the same number.
#
# Like the authors' code, every profile uses Gaussian blur in place of CIFAR-10-C's glass blur.
#
# Each corruption is a few lines of arithmetic on the pixels. Here is the loss of contrast, checked against the package.


# %%
def fade(image, severity):
    """Pull each pixel of a (height, width, colours) image towards the mean colour."""
    mean = image.mean(axis=(0, 1))
    return mean + [0.4, 0.3, 0.2, 0.1, 0.05][severity - 1] * (image - mean)


image = np.random.default_rng(seed).integers(256, size=(32, 32, 3), dtype=np.uint8)
for severity in SEVERITIES:
    assert abs(fade(image, severity) - corrupt(image, "contrast", severity)).max() <= 1

# %% tags=["jobs", "group-classifiers", "hide-cell"]
study = Classifiers(lab)
settings = [setting for setting in study.settings if setting.dataset == study.sizes["shift"]["dataset"]]

clean = {setting: Logits(study.samples(setting), study.test(setting)) for setting in settings}
damaged = {(s, severity): Logits(study.samples(s), shifted(lab, severity)) for s in settings for severity in SEVERITIES}
jobs = [clean, damaged]

# %% tags=["records", "hide-cell"]
lab.run(jobs)

# %% tags=["hide-input"]
examples = {}
for severity in (1, 3, 5):
    images = lab.get(shifted(lab, severity))["x"]
    examples[f"Severity {severity}"] = images[:: 2 * len(images) // len(CORRUPTIONS)]
page.figure(
    draw.gallery(examples),
    caption=f"Eight of the corruptions, from the left: {', '.join(CORRUPTIONS[::2]).replace('_', ' ')}.",
    alt="Three rows of eight images, more damaged from row to row.",
)

# %% [markdown]
# ## The experiment
#
# The task is to tell damaged images from clean ones. We compute an AUROC for each corruption and severity, and the
# accuracy that the average model still has there.
#
# Expect modest numbers. If half of the damaged images look like clean ones to the model, and the other half are caught
# for certain, the AUROC is $\tfrac12 \cdot 0.5 + \tfrac12 \cdot 1 = 0.75$.

# %% tags=["records", "hide-cell"]
familiar = {setting: measure_table(lab.logits(job)) for setting, job in clean.items()}
tables = []
for (setting, severity), job in damaged.items():
    measures = measure_table(lab.logits(job))
    measures["right"] = predictions(lab.logits(job))["average"] == lab.labels(job)
    for number, part in measures.groupby(measures.index * len(CORRUPTIONS) // len(measures)):
        about = {"against": CORRUPTIONS[number], "severity": severity, **setting._asdict()}
        accuracy = {"predictor": "average", "metric": "accuracy", "value": part.pop("right").mean()}
        tables += [separate(familiar[setting], part, using=AUROC).assign(**about), pd.DataFrame([accuracy | about])]

live = records.record("distribution-shift", tables, lab, task="shift")

# %%
first = settings[0]  # the first run's ensemble
before, after = (
    uqbook.decompose(logits=lab.logits(job).numpy())["TU(B/C2)"]
    for job in (clean[first], damaged[first, 3])  # clean, and at severity 3
)
is_damaged = np.repeat([False, True], [len(before), len(after)])
auroc = uqbook.metrics.auroc(np.concatenate([before, after]), is_damaged)
print(f"Entropy, with all corruptions pooled: AUROC {auroc:.3f}")

# %% [markdown]
# That is one point of the next figure.

# %% tags=["hide-input"]
assert np.isclose(auroc, select(live.table, **first._asdict(), severity=3, measure="TU(B/C2)")["value"].mean())
SHOWN = ["TU(B/C2)", "AU(C)", "EU(C2)", "EU(C3)"]


def by_severity(table):
    summary = summarise(select(table, measure=SHOWN), ["posterior", "measure", "severity"])
    fig = draw.curves(summary, "severity", "posterior", SHOWN, ("Severity", "AUROC"))
    fig.axes[0].set_xticks(SEVERITIES)
    return fig


page.figure(
    by_severity(live.table),
    caption="The networks trained for this page, averaged over the 15 corruptions. A higher line notices the damage "
    f"sooner. {showing.error_bars(live.table)}",
    alt="AUROC against severity, for four measures and three posteriors.",
    source=live.source,
)

# %% [markdown]
# ## On CIFAR-10
#
# Now the {ref}`recorded networks <posterior-samples-recorded>`. The damaged images are a stand-in, with
# {glue:text}`images` test images for each corruption and severity.

# %% tags=["hide-input"]
shown = records.described("distribution-shift", "cifar10")
recorded = select(shown.table, metric="auroc")
shift = shown.sizes["classifiers"]["shift"]
source = shown.source + ("" if shift["official"] else " The corruptions are a stand-in for CIFAR-10-C.")
page.glue(images=showing.count(shift["images"]))
page.figure(
    by_severity(recorded),
    caption="Every measure notices worse damage more easily, and of these four, an EU is never first. "
    f"{showing.error_bars(recorded)}",
    alt="AUROC against severity on corrupted CIFAR-10, for four measures and three posteriors.",
    source=source,
    claims=["S29", "S31"],
)
accuracy = ranking(select(shown.table, posterior="ensemble", metric="accuracy"), "severity")
entropy = ranking(select(recorded, posterior="ensemble", measure="TU(B/C2)"), "severity")
page.glue(mild_accuracy=accuracy[1], severe_accuracy=accuracy[5], mild=entropy[1], severe=entropy[5])

# %% [markdown]
# The harm comes before a clear warning. At severity 1, the ensemble's accuracy has already fallen to
# {glue:text}`mild_accuracy:.0%`, and its entropy has an AUROC of only {glue:text}`mild:.2f`. At severity 5 these are
# {glue:text}`severe_accuracy:.0%` and {glue:text}`severe:.2f`.
#
# The paper finds that an ensemble's EU is ahead at severities 2 to 4. In each of our runs, every EU is behind the
# entropy there. Our stand-in may be the reason. The verdict below is still inconclusive, since its interval is widened
# for the many measures that it compares, and three runs leave that very wide.
#
# Here are all 17 measures at the highest severity.

# %% tags=["hide-input"]
page.figure(
    draw.by_measure(summarise(select(recorded, severity=5), ["posterior", "measure"]), "posterior", chance=0.5),
    caption="At severity 5, the ensemble's entropy beats every measure of dropout. Laplace varies too much from run to "
    f"run to tell. {showing.error_bars(recorded)}",
    alt="The AUROC of 17 measures at severity 5, in one panel for each posterior.",
    source=source,
    claims=["S30"],
)

# %% [markdown]
# ### Not all damage is alike
#
# The paper averages over the corruptions. Let us look inside that average.

# %% tags=["hide-input"]
kinds = summarise(select(recorded, posterior="ensemble", measure=["AU(C)", "EU(C2)"]), ["against", "measure"])
order = ranking(select(recorded, posterior="ensemble", measure="EU(C2)"), "against").index
fig, ax = plots.subplots(height=4.6)
draw.dots(ax, kinds.set_index("against").loc[order].reset_index(), "against", "measure")
ax.axvline(0.5, color="0.7", linewidth=1)
ax.set_xlabel("AUROC of the ensemble, averaged over the severities")
draw.legend(fig, ax, columns=2)
page.figure(
    fig,
    caption="Mutual information is better at noticing noise, and expected entropy at noticing blur. "
    f"{showing.error_bars(recorded)}",
    alt="The AUROC of AU(C) and EU(C2) for each of the 15 corruptions.",
    source=source,
)
for name, kind in {"noise": "shot_noise", "blur": "defocus_blur"}.items():
    means = ranking(select(recorded, posterior="ensemble", against=kind))
    page.glue(**{f"{name}_eu": means["EU(C2)"], f"{name}_au": means["AU(C)"]})

# %% [markdown]
# The average hid two opposite results. For shot noise, EU(C2) scores {glue:text}`noise_eu:.2f` and AU(C)
# {glue:text}`noise_au:.2f`. For a lens out of focus they score {glue:text}`blur_eu:.2f` and {glue:text}`blur_au:.2f`.
#
# One reading fits the two names well. Blur, fog and low contrast take information away, and all members grow unsure
# together. Noise adds patterns that training never showed, and each member reads them in its own way. So the winner of
# an average depends on the mix of corruptions in the benchmark.

# %% tags=["remove-input"]
other_runs.show(page, "distribution-shift", "The AUROC by severity", by_severity, "cifar10")

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("distribution-shift"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} A partial shift
# :label: distribution-shift-1
# A fault damages 30% of a camera's images. A measure has an AUROC of 0.9 for damaged against clean images. What is its
# AUROC for *all* of this camera's images against clean ones?
# ```

# %% tags=["exercise"]
answer = ...
check("distribution-shift-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} distribution-shift-1
# :class: dropdown
# ```
# The undamaged 70% are clean images against clean images, which is a coin toss.

# %% tags=["solution"]
answer = 0.3 * 0.9 + 0.7 * 0.5
assert check("distribution-shift-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Averaging over corruptions
# :label: distribution-shift-2
# Show that, with equally many images of each corruption, the mean of the 15 AUROCs equals the AUROC of all damaged
# images pooled. Is the same true of FPR95?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} distribution-shift-2
# :class: dropdown
# The AUROC is a mean over pairs of a damaged and a clean image. The pooled pairs fall into 15 groups of equal size, so
# their mean is the mean of the groups' means. FPR95 is different: pooling picks one threshold for all corruptions, and
# the hardest ones set it.
# ```

# %% [markdown]
# ```{exercise} An alarm for a whole batch
# :label: distribution-shift-3
# A shift usually lasts, so we can average the score over several images. Write a function that cuts a NumPy vector of
# scores into consecutive groups of `size`, drops the remainder, and returns each group's mean. Try it on the entropy at
# severity 1. The damaged images are stored one corruption after another. How does the AUROC change with the size if you
# shuffle them first, and if you do not?
# ```


# %% tags=["exercise"]
def group_means(scores, size):
    return ...


check("distribution-shift-3", group_means)

# %% [markdown] tags=["solution"]
# ```{solution-start} distribution-shift-3
# :class: dropdown
# ```
# Averaging shrinks the noise of a score and leaves its mean where it is. So it helps only against damage that raises
# the mean. A shuffled group holds a mix of corruptions, the mix raises the mean entropy, and the AUROC climbs towards
# 1. In the stored order a group holds one corruption, and at severity 1 many of them hardly change the entropy. No size
# of group reveals those, so that AUROC stalls, and may even fall.


# %% tags=["solution"]
def group_means(scores, size):
    return np.asarray(scores)[: len(scores) // size * size].reshape(-1, size).mean(1)


assert check("distribution-shift-3", group_means)
before = measure_table(lab.logits(clean[settings[0]]))["TU(B/C2)"]
stored = measure_table(lab.logits(damaged[settings[0], 1]))["TU(B/C2)"]
shuffled = stored.sample(frac=1, random_state=seed)
for name, after in {"Shuffled": shuffled, "As stored": stored}.items():
    for size in (1, 5, 20):
        pair = [pd.DataFrame({"mean": group_means(s, size)}) for s in (before, after)]
        auroc = separate(*pair, using=AUROC)["value"].item()
        print(f"{name}, groups of {size}: AUROC {auroc:.3f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **It depends on the damage.** With an ensemble on CIFAR-10, aleatoric uncertainty noticed fog and blur first, and
# epistemic uncertainty noticed noise. If you do not know what to expect, watch their sum, TU(B/C2).
#
# For one image, no measure was a reliable alarm for every kind of damage. Average it over many, as the last exercise
# does. These corruptions are a stand-in; the official CIFAR-10-C is untested here.

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (adversarial)=
# # Adversarial examples
#
# **Someone alters an image on purpose to fool the model. Does any measure notice?**
#
# The damage in {ref}`distribution-shift` was accidental. An attacker chooses it. The chapter follows appendix B.6 of
# {cite:t}`schweighofer2024`, who use attacks to learn about the measures and promise no defence. Nor do we. You need
# {ref}`ood-detection`, and to know what a gradient is.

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
from torch.nn import functional as F

import uqbook
from uqbook import plots
from uqbook.evidence import other_runs, published, records, showing
from uqbook.evidence.intervals import complete_runs, ranking, select, summarise
from uqbook.evidence.scoring import AUROC, histogram, measure_table, separate
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models import attacks as laboratory
from uqbook.lab.models.attacks import Attacked
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("adversarial", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Two attacks
#
# The attacker may change each pixel by at most $\epsilon$, and wants to raise the single model's loss $L$.
#
# The **fast gradient sign method** (FGSM) {cite:p}`goodfellow2015` takes one full step uphill:
# $x' = x + \epsilon \operatorname{sign} \nabla_x L$. It is training turned round: the weights stay, the pixels move,
# and the loss goes up. Our pixels run from 0 to 255.


# %%
def gradient_sign(model, x, y):
    """For each pixel, the direction in which the loss rises: +1, -1 or 0."""
    x = x.clone().requires_grad_()
    loss = F.cross_entropy(model(x), y, reduction="sum")
    return torch.autograd.grad(loss, x)[0].sign()


def fgsm(model, x, y, epsilon):
    return (x + epsilon * gradient_sign(model, x, y)).clamp(0, 255)


# %% [markdown]
# **Projected gradient descent** (PGD) {cite:p}`madry2018` starts at a random place near $x$ and takes many small steps.
# After each, it returns to within $\epsilon$ of $x$. It does not stop when the model is wrong. It goes on until the
# model is wrong *and sure*.


# %%
def pgd(model, x, y, epsilon, steps):
    low, high = (x - epsilon).clamp(min=0), (x + epsilon).clamp(max=255)
    x = (x + epsilon * (2 * torch.rand_like(x) - 1)).clamp(low, high)
    for _ in range(steps):
        x = (x + epsilon / 30 * gradient_sign(model, x, y)).clamp(low, high)
    return x


# %% [markdown]
# Think about what that does to three members, of which only the first is attacked. The true class is the first.

# %%
before = [[0.9, 0.1], [0.9, 0.1], [0.9, 0.1]]
after = [[0.001, 0.999], [0.7, 0.3], [0.7, 0.3]]
result = uqbook.decompose(probs=[before, after])

# %% tags=["hide-input"]
table = pd.DataFrame({name: result[name] for name in ["AU(A)", "AU(B)", "EU(A3)"]}, index=["before", "after"])
page.table(table, caption="The victim's own entropy falls. Only the other members can raise the alarm.")

# %% [markdown]
# ## The experiment
#
# The paper's strength is $\epsilon = 8/255$. That fools few digits, so the strength is part of the profile.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
study = Classifiers(lab)
attack = study.sizes["attack"]

jobs = attacks = {}
for setting in study.settings:
    samples, images = study.samples(setting), study.test(setting, attack["images"])
    jobs[setting] = {"clean": Logits(samples, images)}
    for method in ["fgsm", "pgd"]:
        altered = Attacked(samples.single, images, method, attack["strength"], attack["steps"])
        jobs[setting][method] = Logits(samples, altered)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

# %% [markdown]
# Let us attack the first member of an ensemble, on twenty test images. The laboratory's own attacks, which make the
# rest of this page, must give the very same pixels.

# %%
first = study.settings[0]
victim = study.samples(first).single.model(lab.here)
test = lab.get(study.test(first))
x, y, epsilon = test["x"][:20].float(), test["y"][:20], attack["strength"]

torch.manual_seed(seed)
tried = {"clean": x, "FGSM": fgsm(victim, x, y, epsilon)}
tried["PGD"] = pgd(victim, x, y, epsilon, steps=40)
for name, images in tried.items():
    print(f"{name:>5}: {(victim(images).argmax(-1) == y).sum()} of 20 right")

torch.manual_seed(seed)
assert torch.equal(tried["FGSM"], laboratory.fgsm(victim, x, y, epsilon))
assert torch.equal(tried["PGD"], laboratory.pgd(victim, x, y, epsilon, steps=40))

# %% tags=["hide-input"]
page.figure(
    draw.gallery({draw.title(name): lab.get(job.images)["x"] for name, job in jobs[first].items()}),
    caption=f"Test images before and after each attack, with a strength of {attack['strength']}/255.",
    alt="Three rows of the same eight images: clean, after FGSM and after PGD.",
)

# %% [markdown]
# An attack *succeeds* if the single model was right before it and is wrong after it. We compare the successful
# adversarial images with their own clean originals, as the authors' code does. (The paper's text uses all correctly
# classified images as the clean set.) The *flipped* task takes **low** uncertainty as the sign of an attack.


# %% tags=["records"]
def outcome(clean, attacked):
    """The measures before and after each successful attack, and the share of those."""
    before, after = lab.logits(clean), lab.logits(attacked)
    right = (before[:, 0].argmax(-1) == lab.labels(clean)).numpy()
    fooled = right & (after[:, 0].argmax(-1) != lab.labels(clean)).numpy()
    success = fooled[right].mean() if right.any() else np.nan
    return measure_table(before)[fooled], measure_table(after)[fooled], success


# %% tags=["records", "hide-cell"]
outcomes = {(s, name): outcome(job["clean"], job[name]) for s, job in jobs.items() for name in ["fgsm", "pgd"]}
tables = []
for (setting, method), (clean, attacked, _) in outcomes.items():
    tables.append(separate(clean, attacked, study.resamples).assign(task=method, **setting._asdict()))
    if method == "pgd":
        tables.append(separate(-clean, -attacked, study.resamples).assign(task="pgd-flipped", **setting._asdict()))

# %% tags=["records", "hide-cell"]
bins = []
for (setting, method), (clean, attacked, success) in outcomes.items():
    about, most = {"task": method, **setting._asdict()}, np.log(lab.logits(jobs[setting]["clean"]).shape[-1])
    tables.append(pd.DataFrame([{"metric": "success", "value": success, **about}]))
    for name in ["AU(A)", "AU(B)"]:
        rise = (attacked[name] - clean[name]).mean()
        tables.append(pd.DataFrame([{"measure": name, "metric": "mean-rise", "value": rise, **about}]))
        for kind, values in [("clean", clean[name]), ("attacked", attacked[name])]:
            counted = histogram(values / most, np.linspace(0, 1, 21))
            bins.append(counted.assign(attack=method, measure=name, images=kind, **setting._asdict()))

live = records.record("adversarial", tables, lab)
live_bins = records.record("adversarial.histograms", bins, lab)

# %% tags=["hide-input"]
SHOWN = ["TU(B/C2)", "AU(A)", "EU(C2)", "EU(B3)"]
auroc = select(live.table, task="pgd", metric="auroc")
page.figure(
    draw.leading(summarise(auroc, ["posterior", "measure"]), "posterior", SHOWN, chance=0.5),
    caption="Detecting PGD with the networks trained for this page. Left of the solid line, a measure is worse than a "
    f"coin toss: it finds attacked images more certain than clean ones. {showing.error_bars(auroc)}",
    alt="The AUROC of four measures against PGD, in one row for each posterior.",
    source=live.source,
)

# %% [markdown]
# Do not be surprised if no measure is left of that line. A digit is hard to turn into another, and within its budget
# PGD may only just push it across the boundary, where the victim is unsure. Photographs are much easier to attack.
#
# ## On CIFAR-10
#
# Now the {ref}`recorded networks <posterior-samples-recorded>`. Each run attacks {glue:text}`images` test images at the
# paper's strength. FGSM fools the ensemble's first member on {glue:text}`fgsm_success:.0%` of those that it had right,
# and PGD on {glue:text}`pgd_success:.0%`.

# %% tags=["hide-input"]
shown, shown_bins = records.described("adversarial", "cifar10"), records.described("adversarial.histograms", "cifar10")
recorded = shown.table
success = ranking(select(recorded, metric="success", posterior="ensemble"), "task")
page.glue(
    images=showing.count(shown.sizes["classifiers"]["attack"]["images"]),
    fgsm_success=success["fgsm"],
    pgd_success=success["pgd"],
)

fig, axes = plots.subplots(2, 3, height=4.6, sharex=True, sharey=True)
for row, (name, words) in zip(axes, {"AU(A)": "Single model's", "AU(B)": "Average's"}.items(), strict=True):
    for ax, posterior in zip(row, ["ensemble", "laplace", "dropout"], strict=True):
        for number, (method, kind) in enumerate([("pgd", "clean"), ("fgsm", "attacked"), ("pgd", "attacked")]):
            where = {"dataset": "cifar10", "posterior": posterior, "measure": name, "attack": method, "images": kind}
            style = {"color": plots.PALETTE[number], "linestyle": ["-", "--", ":"][number]}
            draw.steps(ax, select(shown_bins.table, **where), label=draw.title(method if number else kind), **style)
        ax.set(title=draw.title(posterior), xlabel=f"{words}\nentropy / log K", yscale="log", ylim=(2e-3, 1.3))
    row[0].set_ylabel("Share of images")
draw.legend(fig, axes[0, 0], columns=3)
page.figure(
    fig,
    caption="PGD makes every model more certain than it was on clean images, except the ensemble's average. "
    "The runs are pooled, and the scale is logarithmic.",
    alt="Histograms of the single and the average model's entropy on clean, FGSM and PGD images, for three posteriors.",
    source=shown_bins.source,
)

# %% [markdown]
# FGSM's one step leaves the victim confused, and its entropy rises. PGD goes on until the victim is sure of a wrong
# class, and AU(A) collapses. The samples of Laplace and dropout are near copies of the victim, so their average, AU(B),
# collapses too. The ensemble's other members were never attacked. Some of them resist, and its AU(B) rises.

# %% tags=["hide-input"]
auroc = select(recorded, metric="auroc")
captions = {
    "fgsm": "FGSM. Every posterior notices it, and the ensemble best. There, entropy and mutual information are close.",
    "pgd": "PGD. With Laplace and dropout, every measure is far worse than a coin toss, which is the solid line.",
}
for method, caption in captions.items():
    page.figure(
        draw.by_measure(summarise(select(auroc, task=method), ["posterior", "measure"]), "posterior", chance=0.5),
        caption=f"{caption} {showing.error_bars(auroc)}",
        alt=f"The AUROC of 17 measures against {draw.title(method)} on CIFAR-10, in one panel for each posterior.",
        source=shown.source,
    )
means = ranking(select(auroc, task="pgd"), ["posterior", "measure"])
page.glue(reverse=means["ensemble", "EU(B3)"], information=means["ensemble", "EU(C2)"])
page.glue(entropy=means["ensemble", "TU(B/C2)"], local=means[["laplace", "dropout"]].max())

# %% [markdown]
# Against PGD, at last, three epistemic measures lead: EU(B3), EU(C3) and EU(A2). None is a good detector. The
# ensemble's entropy scores {glue:text}`entropy:.2f`, its mutual information {glue:text}`information:.2f`, and EU(B3)
# {glue:text}`reverse:.2f`. The attack makes one member nearly rule out a class that others believe in. Mutual
# information is bounded, and barely feels how extreme that member is. EU(B3) has the member's probability in the
# denominator, and grows without bound ({ref}`nine-measures-infinite`).
#
# With a local posterior, the best of all 17 measures scores {glue:text}`local:.3f`. A filter that rejects uncertain
# inputs would turn away the clean images and let the attacks through.
#
# ### The flipped task
#
# If attacked images are the *certain* ones, we can flag low uncertainty. Each AUROC becomes one minus itself.

# %% tags=["hide-input"]
page.table(
    showing.winners(select(recorded, task="pgd-flipped"), ["posterior"]),
    caption="The best measure and its score when low uncertainty is taken as the sign of PGD.",
    source=shown.source,
)

# %% [markdown]
# The paper's winner, AU(A), is at or near the top under each posterior. But this is no defence. It catches only an
# attacker who overshoots: one who stops at an ordinary level of confidence passes.

# %% tags=["remove-input"]
for method in ["fgsm", "pgd"]:
    figure = other_runs.by_measure("posterior", task=method, metric="auroc")
    other_runs.show(page, "adversarial", f"The AUROC against {draw.title(method)}", figure)

# %% [markdown]
# ## Across the training sets
#
# The paper's values are at hand for FGSM against the ensemble, as a mean over the four training sets.

# %% tags=["hide-input"]
on_all = records.described("adversarial")
everywhere = complete_runs(select(on_all.table, metric="auroc"))
both = showing.beside_published(everywhere, "task")
page.figure(
    draw.with_published(both, "task"),
    caption="FGSM. On average our epistemic measures beat the paper's. The mean of our entropy is lower, above all "
    f"because it collapses on Tiny-ImageNet. {showing.over_sets(everywhere)}",
    alt="The AUROC of 17 measures for FGSM against an ensemble: ours as filled marks, the paper's as hollow.",
    source=f"{on_all.source} {published.CREDIT}",
    claims=["S33"],
)
page.glue(same_order=showing.same_order(both)["fgsm"])

# %% [markdown]
# The paper has the entropy narrowly first, and we have several epistemic measures ahead of it. The rank correlation is
# {glue:text}`same_order:.2f`, and Tiny-ImageNet differs most. The next section asks whether the attack's strength is to
# blame. First, both attacks under every posterior.

# %% tags=["hide-input"]
attacked = select(on_all.table, task=["fgsm", "pgd"], metric="auroc")
best = showing.winners(attacked, ["task", "dataset", "posterior"])["AUROC"]
page.table(
    best.unstack(sort=False).rename(index=draw.title, columns=draw.title).rename_axis([None, None]),
    caption="The best measure and its AUROC, by attack, training set and posterior. "
    f"{showing.runs_on_each_set(attacked)}",
    source=on_all.source,
)

# %% [markdown]
# All three posteriors detect FGSM on every set. The victim's own entropy, AU(A), notices it by itself, though less well
# on Tiny-ImageNet.
#
# Under PGD, Laplace and dropout are far below chance on every training set, and the ensemble's highest mean is that of
# EU(B3). How well it does varies much. On Tiny-ImageNet even the ensemble's average grows more certain, so its entropy
# is worse than a coin toss. The means below hide that. In the flipped task, the paper's winner, AU(A), has the highest
# mean with the ensemble and Laplace, but not with dropout.

# %% tags=["hide-input"]
page.figure(
    draw.by_measure(summarise(select(everywhere, task="pgd"), ["posterior", "measure"]), "posterior", chance=0.5),
    caption="PGD. The victim's own entropy, AU(A), is far to the left, so it does well in the flipped task. "
    f"{showing.over_sets(everywhere)}",
    alt="The AUROC of 17 measures against PGD, averaged over the training sets, in one panel for each posterior.",
    source=on_all.source,
    claims=["S35", "S36", "S37"],
)
rises = complete_runs(select(on_all.table, metric="mean-rise"))
by_attack = showing.crosstab(rises, ["task", "measure"], "posterior", digits=2)
page.table(
    by_attack.rename(index=draw.title, level=0).rename(columns=draw.title).rename_axis([None, None]),
    caption="How far an attack raises the single model's entropy, AU(A), and the average's, AU(B), in nats. "
    f"{showing.over_sets(rises)}",
    source=on_all.source,
    claims=["S32", "S34"],
)

# %% [markdown]
# ## How strong an attack?
#
# The same $\epsilon$ is a nudge to one network and a knockout to another. So two studies that share a strength may
# still measure different things. We repeat FGSM against the ensemble at several strengths, and count the attacks that
# succeed. First on digits.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
jobs = swept = {}
for setting in study.settings:
    if setting.posterior == "ensemble":
        samples, images = study.samples(setting), study.test(setting, attack["images"])
        for strength in attack["sweep"]:
            altered = Attacked(samples.single, images, "fgsm", strength, attack["steps"])
            swept[setting, strength] = Logits(samples, images), Logits(samples, altered)

# %% tags=["records", "hide-cell"]
lab.run(swept)
tables = []
for (setting, strength), pair in swept.items():
    before, after, success = outcome(*pair)
    found = [separate(before, after, study.resamples, AUROC), pd.DataFrame([{"metric": "success", "value": success}])]
    tables.append(pd.concat(found).assign(strength=strength, **setting._asdict()))
live_sweep = records.record("adversarial.strengths", tables, lab, task="fgsm-strengths")


# %% tags=["hide-input"]
def by_success(table):
    fooled = 100 * ranking(select(table, metric="success"), ["dataset", "strength"]).rename("fooled")
    areas = summarise(select(table, metric="auroc"), ["dataset", "measure", "strength"])
    areas = areas.join(fooled, on=["dataset", "strength"])
    return draw.curves(areas, "fooled", "dataset", draw.BEST_KNOWN, ("Attacks that succeed (%)", "AUROC"))


page.figure(
    by_success(live_sweep.table),
    caption=f"FGSM at strengths of {', '.join(map(str, attack['sweep']))} out of 255, against the networks trained for "
    f"this page. {showing.error_bars(live_sweep.table)}",
    alt="The AUROC of three measures against the share of FGSM attacks that succeed.",
    source=live_sweep.source,
)
other_runs.show(page, "adversarial.strengths", "FGSM at several strengths", by_success)

# %% [markdown]
# On CIFAR-10, FGSM at 8/255 fools the paper's network on {glue:text}`their_success:.0%` of the images that it had
# right. It fools ours on {glue:text}`at_eight:.0%`. Even at 1/255, the smallest step that a pixel can take, it succeeds
# on {glue:text}`at_one:.0%`. Here is the whole sweep, and for each training set the strength whose rate of success
# comes nearest to the paper's.

# %% tags=["hide-input"]
on_all = records.described("adversarial.strengths")
areas = summarise(select(on_all.table, metric="auroc"), ["dataset", "measure", "strength"])
page.figure(
    draw.curves(areas, "strength", "dataset", draw.BEST_KNOWN, ("Strength", "AUROC")),
    caption="Mutual information notices weak attacks better than entropy does. Entropy nearly catches up at a strength "
    "of 8 out of 255, except on Tiny-ImageNet. "
    f"{showing.error_bars(on_all.table)}",
    alt="The AUROC of three measures against the strength of FGSM, in one panel for each training set.",
    source=on_all.source,
)
fooled = ranking(select(on_all.table, dataset="cifar10", metric="success"), "strength")
page.glue(their_success=published.fgsm_success("cifar10"), at_eight=fooled[8], at_one=fooled[1])
nearest = published.nearest_attack(on_all.table)
rates = select(nearest, metric="success").groupby("dataset")[["strength", "value"]].mean()
rates = rates.astype({"strength": int}).assign(paper=rates.index.map(published.fgsm_success))
page.table(
    rates.set_axis(["Strength", "Our rate", "The paper's, at 8"], axis=1).rename(index=draw.title).rename_axis(None),
    caption="The share of FGSM attacks that succeed, at the strength where ours is nearest to the paper's.",
    digits=2,
    source=f"{on_all.source} {published.CREDIT}",
)
compared = {
    "Their strength": select(on_all.table, strength=8).assign(task="fgsm"),
    "Nearest success": nearest,
}
page.table(
    pd.concat({name: showing.nearness(rows, ["dataset"]) for name, rows in compared.items()}),
    caption="Our ensembles under FGSM, beside the paper's. AUROC is the mean of the 17 measures, Lead is "
    "entropy's over mutual information, and Order is the rank correlation with the paper.",
    source=f"{on_all.source} {published.CREDIT}",
)

# %% [markdown]
# At the paper's strength, our mutual information is level with entropy or slightly ahead, and on Tiny-ImageNet far
# ahead. In the paper it is behind on every set. At the weakest strength, ours is far ahead on all four. So the size of
# its lead depends on the strength. On CIFAR-100 and Tiny-ImageNet we can come within two points of the paper's rate of
# success, and that does not bring the paper's order. On CIFAR-10 our order is much like the paper's at its strength,
# and unrelated at the nearest rate. We have not found the reason. On svhn-part, no strength comes near the paper's
# rate.

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("adversarial"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} FGSM by hand
# :label: adversarial-1
# A linear model gives the true class the logit $2x_1 - x_2 + 0.5x_3$, and the other class 0. The pixels are
# $(0.5, 0.5, 0.05)$ and must stay between 0 and 1. Where does FGSM move them with $\epsilon = 0.1$?
# ```

# %% tags=["exercise"]
answer = ...
check("adversarial-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} adversarial-1
# :class: dropdown
# ```
# The loss rises as that logit falls, so each pixel moves against the sign of its weight. The third stops at 0.

# %% tags=["solution"]
answer = np.clip(np.array([0.5, 0.5, 0.05]) - 0.1 * np.sign([2, -1, 0.5]), 0, 1)
assert check("adversarial-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} One fooled member
# :label: adversarial-2
# All $N$ members are certain of the true class, and an attack makes one of them certain of a wrong one. Show that AU(C)
# stays 0, and find EU(C2) and EU(A3). What happens to each as $N$ grows?
# ```

# %% [markdown] tags=["solution"]
# ```{solution} adversarial-2
# :class: dropdown
# Every member still has entropy 0, so AU(C) is 0. The average is $(1 - 1/N, \, 1/N)$, so EU(C2) = AU(B) is the entropy
# of that pair, about $(1 + \log N) / N$, which falls to 0. EU(A3) is infinite for every $N \ge 2$, since the victim is
# certain of a class that the others rule out. A measure that treats the members alike dilutes one dissenter; row A does
# not.
# ```

# %% [markdown]
# ```{exercise} Attack one, ask the others
# :label: adversarial-3
# Attacks often *transfer*: they fool models that the attacker never saw. Write a function that takes two torch
# tensors: the logits of attacked images, of shape (images, samples, classes), and the true labels. Among the images on
# which sample 0 is wrong, it returns the share of the other samples' predictions that are wrong too. Compare the three
# posteriors under PGD.
# ```


# %% tags=["exercise"]
def transfer(logits, labels):
    return ...


check("adversarial-3", transfer)

# %% [markdown] tags=["solution"]
# ```{solution-start} adversarial-3
# :class: dropdown
# ```
# Laplace and dropout samples share most of their weights with the victim, so expect more transfer there.


# %% tags=["solution"]
def transfer(logits, labels):
    wrong = logits.argmax(-1) != labels[:, None]
    return wrong[wrong[:, 0], 1:].double().mean()


assert check("adversarial-3", transfer)
for setting in study.settings[:3]:
    job = attacks[setting]["pgd"]
    share = transfer(lab.logits(job), lab.labels(job))
    print(f"{draw.title(setting.posterior)}: {share:.0%}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Against PGD, only when some samples escape the attack.** On all four training sets, an ensemble with one attacked
# member noticed it, if sometimes faintly, while Laplace and dropout grew *more* certain. The ensemble's best signal was
# epistemic, except that on svhn-part our runs cannot name a winner.
#
# FGSM is cruder. At the paper's strength, every posterior noticed it.
#
# Our attacker knew one network and nothing of the detector. One who attacks the whole ensemble is untested here, so do
# not take any of these measures as protection.

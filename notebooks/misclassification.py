# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (misclassification)=
# # Misclassification
#
# **Which measure best tells us that a prediction is wrong?**
#
# The framework suggests an answer: use the row of the table that matches the model that predicts. If the single model
# predicts, use row A; if the average predicts, row B. This chapter tests that idea, following section 5.2 of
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

import uqbook
from uqbook.evidence import other_runs, published, records, showing
from uqbook.evidence.claims.schweighofer import BEST_AT_ERRORS
from uqbook.evidence.intervals import complete_runs, ranking, select, summarise
from uqbook.evidence.predictors import predictions
from uqbook.evidence.scoring import AUROC, DETECTION, measure_table, score
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("misclassification", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## Why the predicting model matters
#
# Take three members and two classes. The first member is the single model. On both inputs below, the members' opinions
# are the same three; only their order differs.

# %%
agrees = [[0.9, 0.1], [0.9, 0.1], [0.1, 0.9]]  # the single model is in the majority
dissents = [[0.1, 0.9], [0.9, 0.1], [0.9, 0.1]]  # the single model is outvoted
result = uqbook.decompose(probs=[agrees, dissents])

# %% tags=["hide-input"]
table = pd.DataFrame({name: result[name] for name in ["AU(A)", "EU(C2)", "EU(A3)"]}, index=["agrees", "dissents"])
page.table(table, caption="Only EU(A3) notices that the single model is outvoted.")

# %% [markdown]
# The single model is probably wrong on the second input. Its own entropy, AU(A), cannot know that. Nor can EU(C2),
# which treats all members alike. EU(A3) asks how far the others are from *this* model, and it doubles.
#
# ## Scoring a detector
#
# A measure becomes a detector once we flag every input above some threshold. An error is the *positive* class. Three
# metrics judge the detector:
#
# - **AUROC** is the chance that a random error scores higher than a random correct prediction, with a tie counting
#   half. 1 is perfect and 0.5 is a coin toss.
# - **AUPR** is the share of flagged inputs that really are errors, averaged over the thresholds at each error.
# - **FPR95** is the share of correct predictions that we must flag to catch 95% of the errors. Lower is better.
#
# ## The experiment
#
# Three models may predict: the **single** model, the **average** of the samples, or a **sampled** model, drawn afresh
# for each input. They match rows A, B and C. Each makes its own errors, so each is its own task.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
study = Classifiers(lab)
jobs = on_test = {s: Logits(study.samples(s), study.test(s)) for s in study.settings}


# %% tags=["records", "hide-cell"]
def detect_errors(requested, resamples):
    tables = []
    for setting, job in requested.items():
        measures = measure_table(lab.logits(job))  # a column for each of the 17 measures
        for predictor, predicted in predictions(lab.logits(job), lab.seed_of(setting.run)).items():
            table = score(measures, predicted != lab.labels(job), DETECTION, resamples)
            tables.append(table.assign(predictor=predictor, **setting._asdict()))
    return tables


lab.run(jobs)
live = records.record("misclassification", detect_errors(jobs, study.resamples), lab, task="misclassification")

# %% [markdown]
# Here are the three predictors of an ensemble.

# %%
first = study.settings[0]  # the first run's ensemble
logits, labels = lab.logits(on_test[first]), lab.labels(on_test[first])
inputs, samples, classes = logits.shape

drawn = torch.randint(samples, (inputs,), generator=torch.Generator().manual_seed(0))
predicted = {
    "single": logits[:, 0].argmax(-1),
    "average": logits.softmax(-1).mean(1).argmax(-1),
    "sampled": logits[range(inputs), drawn].argmax(-1),
}
assert all(map(torch.equal, predicted.values(), predictions(logits).values()))

# %% [markdown]
# Now one task in full: the single model's errors, scored by TU(A3). For the AUROC we set every error beside every
# correct prediction, and count how often it has the higher score. For the other two, we try each error's score as the
# threshold.

# %%
wrong = (predicted["single"] != labels).numpy()
scores = uqbook.decompose(logits=logits.numpy())["TU(A3)"]

errors, rest = scores[wrong][:, None], scores[~wrong]
auroc = ((errors > rest) + (errors == rest) / 2).mean()

caught, false_alarms = (errors <= errors.T).sum(1), (errors <= rest).sum(1)
aupr = (caught / (caught + false_alarms)).mean()
fpr95 = false_alarms[caught >= 0.95 * len(errors)].min() / len(rest)
print(f"{len(errors)} errors: AUROC {auroc:.3f}, AUPR {aupr:.3f}, FPR95 {fpr95:.3f}")

# %% [markdown]
# The laboratory repeats that for every posterior, predictor and measure. We start with four of the measures.

# %% tags=["hide-input"]
row = select(live.table, **first._asdict(), predictor="single", measure="TU(A3)", resample=0)
theirs = row.set_index("metric")["value"][["auroc", "aupr", "fpr95"]]
assert np.allclose([auroc, aupr, fpr95], theirs, atol=1e-5, equal_nan=True)

SHOWN = ["TU(A3)", "TU(B/C2)", "AU(A)", "EU(C2)"]
auroc = select(live.table, metric="auroc", predictor="single")
page.figure(
    draw.leading(summarise(auroc, ["posterior", "measure"]), "posterior", SHOWN),
    caption="Detecting the single model's errors with the networks trained for this page. Further right is better. "
    f"{showing.error_bars(auroc)}",
    alt="The AUROC of four measures, in one row for each posterior.",
    source=live.source,
)

# %% [markdown]
# Digits give few errors, so the intervals are wide. Where they overlap, name no winner.
#
# ## Across the training sets
#
# Photographs give many more errors to learn from. Here is the paper's summary for ensembles, beside that of our
# {ref}`recorded networks <posterior-samples-recorded>`. Both are means over the four training sets.

# %% tags=["hide-input"]
on_all = records.described("misclassification")
everywhere = complete_runs(select(on_all.table, metric="auroc"))
both = showing.beside_published(select(everywhere, posterior="ensemble"), "predictor")
page.figure(
    draw.with_published(both, "predictor"),
    caption=f"Our AUROCs are lower, and most of all those of the epistemic measures. {showing.over_sets(everywhere)}",
    alt="The AUROC of 17 measures for an ensemble's errors, in one panel for each predictor: ours as filled marks, the "
    "paper's as hollow.",
    source=f"{on_all.source} {published.CREDIT}",
    claims=["S09", "S10", "S11"],
)
page.glue(shortfall=(both["published"] - both["value"]).mean(), **showing.same_order(both).add_suffix("_order"))

# %% [markdown]
# Our smaller networks are {glue:text}`shortfall:.3f` behind on average, so the *order* is what we can compare. Its rank
# correlation with the paper's is {glue:text}`average_order:.2f` for the average model and
# {glue:text}`sampled_order:.2f` for a sampled one. For the single model it is only {glue:text}`single_order:.2f`. There
# the paper's winner is EU(A3). In our runs that measure is close to the best on CIFAR-10 and svhn-part. It is behind on
# CIFAR-100 and far behind on Tiny-ImageNet, so it clearly loses in the mean.
#
# Here are the winners under all three posteriors.

# %% tags=["hide-input"]
page.table(
    showing.beside_their_winners(complete_runs(on_all.table), BEST_AT_ERRORS, "auroc"),
    caption="The best measure and its mean score under each metric, and our AUROC for the measure that wins in the "
    "paper. Many of these wins are very narrow. "
    f"{showing.runs_on_each_set(everywhere)}",
    source=on_all.source,
    claims=["S12", "S13"],
)
page.glue(**showing.order_by_metric(complete_runs(on_all.table)).add_prefix("by_"))

# %% [markdown]
# By AUROC, row A wins under Laplace and dropout, whose predictors all stay close to the single model. For an ensemble,
# TU(B/C2), TU(B/C3) and AU(C) are nearly level at the top, whatever predicts. For its single model, TU(A3) joins them.
#
# (evidence-s14)=
# In these means, the metric matters little, though on a single set it can matter more. For an ensemble, the order of
# the measures by AUROC has a rank correlation of {glue:text}`by_aupr:.2f` with their order by AUPR, and of
# {glue:text}`by_fpr95:.2f` with that by FPR95, where low is good. Both are means over the runs.
#
# ## A closer look at CIFAR-10
#
# A mean over four sets can hide a lot, so we now take one of them. First the ensemble under each predictor, with our
# four measures and then with all 17.

# %% tags=["hide-input"]
shown = records.described("misclassification", "cifar10")
recorded = select(shown.table, metric="auroc")
ensemble = select(recorded, posterior="ensemble")
summary = summarise(ensemble, ["predictor", "measure"])
page.figure(
    draw.leading(summary, "predictor", SHOWN),
    caption="The single model's cross-entropy leads for that model's errors, and the entropy for those of the average "
    f"or a sampled model. {showing.error_bars(recorded)}",
    alt="The AUROC of four measures for an ensemble on CIFAR-10, in one row for each predictor.",
    source=shown.source,
)
page.figure(
    draw.by_measure(summary, "predictor"),
    caption="TU(A2) and TU(A3) are narrowly first when the single model predicts. Row A falls behind when the average "
    "or a sampled model does. A dotted line marks the best. "
    f"{showing.error_bars(recorded)}",
    alt="The AUROC of 17 measures for an ensemble on CIFAR-10, in one panel for each predictor.",
    source=shown.source,
)
single, average = (ranking(select(ensemble, predictor=name)) for name in ["single", "average"])
page.glue(single_tu=single["TU(A3)"], single_eu=single["EU(A3)"], single_au=single["AU(A)"])
page.glue(single_b2=single["TU(B/C2)"])
page.glue(average_b2=average["TU(B/C2)"], average_a3=average["TU(A3)"])

# %% [markdown]
# For the single model's errors, TU(A3) scores {glue:text}`single_tu:.3f`.
# The model's own entropy, AU(A), reaches only {glue:text}`single_au:.3f`: it pays to ask the other members. The paper's
# winner, EU(A3), scores {glue:text}`single_eu:.3f`, about as much as the average's entropy, TU(B/C2), at
# {glue:text}`single_b2:.3f`.
#
# When the average predicts, TU(A3) drops to {glue:text}`average_a3:.3f`, and TU(B/C2) leads with
# {glue:text}`average_b2:.3f`. So the framework's idea holds for the average: the wrong row costs it much. For one
# member the gain from row A is small, and since we picked its winner from 17, three runs do not settle it.
#
# ### The local posteriors
#
# For Laplace and dropout, the paper finds one winner each, whatever predicts: TU(A3) and TU(A2).

# %% tags=["hide-input"]
local = select(recorded, posterior=["laplace", "dropout"], predictor="single")
page.figure(
    draw.by_measure(summarise(local, ["posterior", "measure"]), "posterior"),
    caption="The single model's errors. With a local posterior, every TU and AU beats every EU, and nothing improves "
    f"much on AU(A). {showing.error_bars(recorded)}",
    alt="The AUROC of 17 measures for the single model's errors on CIFAR-10, under Laplace and under dropout.",
    source=shown.source,
)
means = ranking(select(recorded, posterior=["laplace", "dropout"]), ["posterior", "predictor", "measure"]).unstack()
page.glue(local_gain=(means.max(axis=1) - means["AU(A)"]).max())

# %% [markdown]
# Some measure of row A does win, whatever predicts, because all three predictors stay close to one network. But look at
# AU(A), which needs no samples at all. It is as good as the winner to within {glue:text}`local_gain:.3f`. For finding
# errors, these samples add next to nothing.
#
# ### Other architectures

# %% tags=["jobs", "group-architectures", "hide-cell"]
side_study = Classifiers(lab, architectures=True)
jobs = {s: Logits(side_study.samples(s), side_study.test(s)) for s in side_study.settings}

# %% tags=["records", "hide-cell"]
lab.run(jobs)
side = detect_errors(jobs, side_study.resamples)
live_side = records.record("misclassification.architectures", side, lab, task="misclassification-architectures")

# %% tags=["hide-input"]
shown_side = records.described("misclassification.architectures", "cifar10")
side = select(shown_side.table, metric="auroc", predictor="single")
page.figure(
    draw.by_measure(summarise(side, ["architecture", "measure"]), "architecture"),
    caption=f"The single model's errors. {showing.side_study(shown_side.sizes)} {showing.error_bars(side)}",
    alt="The AUROC of 17 measures for ensembles of three architectures.",
    source=shown_side.source,
    claims=["S15"],
)

# %% [markdown]
# The three architectures order the measures in nearly the same way, with the entropy ahead of every EU. These are
# small, briefly trained ensembles on CIFAR-10 alone. The paper speaks of four training sets, so they decide no verdict.
#
# (misclassification-baseline)=
# ## A score that the paper leaves out
#
# All 17 measures look at the whole distribution. An error concerns one class, the predicted one. So try the plainest
# score: one minus the probability that the average model gives to that class. The exercises show why it is the natural
# choice. We added this comparison after seeing the first run, so it is no test of a claim.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
jobs = on_test

# %% tags=["records", "hide-cell"]
lab.run(jobs)
tables = []
for setting, job in jobs.items():
    chances = lab.logits(job).double().softmax(-1).mean(1)
    for predictor, predicted in predictions(lab.logits(job), lab.seed_of(setting.run)).items():
        doubt = pd.DataFrame({"predicted class": 1 - chances[range(len(chances)), predicted]})
        table = score(doubt, predicted != lab.labels(job), AUROC, study.resamples)
        tables.append(table.assign(task="misclassification-baseline", predictor=predictor, **setting._asdict()))
live_plain = records.record("misclassification.baseline", tables, lab)

# %% tags=["hide-input"]
shown_plain, cells = records.described("misclassification.baseline"), ["posterior", "predictor", "dataset"]
best = ranking(select(on_all.table, metric="auroc"), [*cells, "measure"]).groupby(cells).max()
plain = ranking(shown_plain.table, cells)
ahead = (plain - best).unstack().loc[["ensemble", "laplace", "dropout"]]
page.table(
    ahead.rename(columns=draw.title).rename_axis(columns=None),
    caption="The AUROC of the predicted class's probability minus that of the best of the 17, on each training set. "
    f"{showing.runs_on_each_set(shown_plain.table)}",
    source=shown_plain.source,
)
page.glue(plain=plain["ensemble", "average", "cifar10"], best=best["ensemble", "average", "cifar10"])

# %% [markdown]
# With an ensemble, this score is ahead of all 17 in every cell, beyond the noise. For the average's errors on CIFAR-10,
# it scores {glue:text}`plain:.3f` against their best {glue:text}`best:.3f`. With a local posterior it is never far
# behind, and with many classes it is ahead.

# %% tags=["remove-input"]
about, where = "The AUROC for the single model's errors", {"metric": "auroc", "predictor": "single"}
by_posterior, by_architecture = (other_runs.by_measure(by, **where) for by in ["posterior", "architecture"])
other_runs.show(page, "misclassification", about, by_posterior)
other_runs.show(page, "misclassification.architectures", about, by_architecture, "cifar10")

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Most of the paper's winners *tie* here: they are level with
# the best of the other measures, and not ahead. Where we could read the paper's own leads, they too are smaller than
# our margin.

# %% tags=["hide-input"]
page.table(showing.claims_of("misclassification"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} An AUROC with a tie
# :label: misclassification-1
# Four correct predictions score 0.1, 0.2, 0.4 and 0.7. Two errors score 0.4 and 0.9. Count the pairs to find the AUROC.
# ```

# %% tags=["exercise"]
answer = ...
check("misclassification-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} misclassification-1
# :class: dropdown
# ```
# There are eight pairs. The error at 0.9 wins four. The error at 0.4 wins two and ties one.

# %% tags=["solution"]
answer = (4 + 2 + 0.5) / 8
assert check("misclassification-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The best possible detector
# :label: misclassification-2
# Suppose that the average model is exactly right: labels really are drawn from $p_\mathcal{D}$. The single model
# predicts class $k$. What is the probability that it is wrong? Show that AU(B) cannot always rank inputs by that
# probability, even with two classes.
# ```

# %% [markdown] tags=["solution"]
# ```{solution} misclassification-2
# :class: dropdown
# It is $1 - p_\mathcal{D}(k)$. Take two inputs with $p_\mathcal{D} = (0.8, 0.2)$, where the single model predicts the
# first class on one and the second class on the other. Its chances of error are 0.2 and 0.8, but AU(B) is the same for
# both. A measure must look at the single model to tell them apart.
# ```

# %% [markdown]
# ```{exercise} A measure made for the task
# :label: misclassification-3
# Turn the last exercise into a score: one minus the probability that the average model gives to the single model's
# predicted class. The logits come as a torch tensor of shape (inputs, samples, classes), and the single model is
# sample 0. Does this score beat the 17 measures?
# ```


# %% tags=["exercise"]
def chance_of_error(logits):
    return ...


check("misclassification-3", chance_of_error)

# %% [markdown] tags=["solution"]
# ```{solution-start} misclassification-3
# :class: dropdown
# ```
# This is TU(B1) under the zero-one score with the single model as the reference; see {ref}`other-scores`. Compare the
# two numbers with the width of the intervals above before you declare a winner.


# %% tags=["solution"]
def chance_of_error(logits):
    predicted = logits[:, 0].argmax(-1)
    return 1 - logits.softmax(-1).mean(1)[range(len(logits)), predicted]


assert check("misclassification-3", chance_of_error)
job = on_test[study.settings[0]]
wrong = predictions(lab.logits(job))["single"] != lab.labels(job)
ours = uqbook.metrics.auroc(chance_of_error(lab.logits(job)), wrong)
best = measure_table(lab.logits(job)).apply(uqbook.metrics.auroc, args=[wrong]).max()
print(f"This score: {ours:.3f}. The best of the 17: {best:.3f}.")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **With an ensemble, the entropy of its average is a safe choice.** Among the 17, in the mean over the four training
# sets:
#
# - For the ensemble's average, its entropy, TU(B/C2). AU(C) is level with it, and row A is clearly behind.
# - For one member, TU(A3), which asks how far the others are from it, or again TU(B/C2). TU(A3) was narrowly ahead on
#   CIFAR-10, and behind on Tiny-ImageNet.
# - Under Laplace or dropout, the single model's entropy, AU(A), is about as good as any.
#
# But if finding errors is all that you need, try the probability of the predicted class first. In that mean, it did
# better than all of them for every predictor of an ensemble.

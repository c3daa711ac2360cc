# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (selective-prediction)=
# # Selective prediction
#
# **If a model may pass its hardest inputs to a person, which measure should choose them?**
#
# This is {ref}`misclassification` seen from the user's side. We no longer ask how well errors are ranked, but how
# accurate the model is on the inputs that it keeps. The chapter follows sections 5.3 and B.2 of
# {cite:t}`schweighofer2024`.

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

from uqbook import metrics
from uqbook.evidence import other_runs, records, showing
from uqbook.evidence.claims.schweighofer import BEST_AUARC
from uqbook.evidence.intervals import complete_runs, ranking, select, summarise
from uqbook.evidence.predictors import predictions
from uqbook.evidence.scoring import measure_table, score
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.page import Page
from uqbook.plots import scores as draw

page = Page("selective-prediction", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## The accuracy-retention curve
#
# Sort the inputs from most to least certain, keep the first few, and measure the accuracy on those. Here are six
# predictions, two of them wrong.


# %%
def retention_curve(uncertainty, correct):
    """The share kept and its accuracy, for keeping one input, two, and so on."""
    in_order = np.asarray(correct)[np.argsort(uncertainty)]
    kept = np.arange(1, len(in_order) + 1)
    return kept / len(in_order), in_order.cumsum() / kept


uncertainty, correct = [0.3, 0.1, 0.6, 0.4, 0.2, 0.5], [1, 1, 0, 0, 1, 1]
retained, accuracy = retention_curve(uncertainty, correct)

# %% tags=["hide-input"]
page.table(pd.DataFrame({"retained": retained, "accuracy": accuracy}), caption="Keeping one input, two, up to all six.")

# %% [markdown]
# The mean of these accuracies, from half of the inputs to all of them, is the **area under the accuracy-retention
# curve** (AUARC). A measure that knows nothing gets the model's plain accuracy, so always read an AUARC beside that.
#
# The paper's code samples the curve at 51 points. We use every point, and average over the orders of tied inputs.
# Without ties, the library does just what we did:

# %%
curve = metrics.accuracy_retention_curve(uncertainty, correct)
assert np.allclose(curve, [retained, accuracy])
assert np.isclose(metrics.auarc(uncertainty, correct), accuracy[retained >= 0.5].mean())

# %% [markdown]
# ## The experiment
#
# The networks and the three predictors are those of {ref}`misclassification`. For each, we draw this curve with each
# measure as the uncertainty.

# %% tags=["jobs", "group-classifiers", "hide-cell"]
study = Classifiers(lab)
jobs = {setting: Logits(study.samples(setting), study.test(setting)) for setting in study.settings}

# %% tags=["records", "hide-cell"]
lab.run(jobs)
shares = np.linspace(0.5, 1, 11)
areas, curves = [], []
for setting, job in jobs.items():
    measures = measure_table(lab.logits(job)).assign(random=0.0)  # one big tie: every order is as likely
    for predictor, predicted in predictions(lab.logits(job), lab.seed_of(setting.run)).items():
        correct, about = predicted == lab.labels(job), {"predictor": predictor, **setting._asdict()}
        areas.append(score(measures, correct, {"auarc": metrics.auarc}, study.resamples).assign(**about))
        for name, values in measures.items():
            curve = np.interp(shares, *metrics.accuracy_retention_curve(values, correct))
            curves.append(pd.DataFrame({"measure": name, "retained": shares, "resample": 0, "value": curve, **about}))

live = records.record("selective-prediction", areas, lab, task="selective-prediction")
live_curves = records.record("selective-prediction.curves", curves, lab)

# %% tags=["hide-input"]
SHOWN = ["TU(A3)", "TU(B/C2)", "AU(A)", "EU(C2)"]


def retention(table):
    summary = summarise(select(table, predictor="single", measure=SHOWN), ["posterior", "measure", "retained"])
    return draw.curves(summary, "retained", "posterior", SHOWN, ("Share retained", "Accuracy"))


page.figure(
    retention(live_curves.table),
    caption="The single model, with the networks trained for this page. All curves meet at the right, where nothing is "
    "rejected. The higher a curve to the left of that, the better the measure.",
    alt="Accuracy against the share of inputs retained, for four measures and three posteriors.",
    source=live_curves.source,
)

# %% [markdown]
# ## Across the training sets
#
# On photographs there is far more to gain. Here are the ensembles of our
# {ref}`recorded networks <posterior-samples-recorded>`.

# %% tags=["hide-input"]
on_all, all_curves = records.described("selective-prediction"), records.described("selective-prediction.curves")
averaged = select(all_curves.table, posterior="ensemble", predictor="average", measure=SHOWN)
summary = summarise(averaged, ["dataset", "measure", "retained"])
page.figure(
    draw.curves(summary, "retained", "dataset", SHOWN, ("Share retained", "Accuracy")),
    caption="The ensemble's average. There is most to gain on the two sets with many classes. "
    f"{showing.error_bars(averaged)}",
    alt="The average model's accuracy against the share of test images retained, in one panel for each training set.",
    source=all_curves.source,
)

# %% [markdown]
# The AUARC sums each curve up in one number. The paper averages it over the training sets, and so do we.

# %% tags=["hide-input"]
everywhere = complete_runs(on_all.table)
table = showing.beside_their_winners(everywhere, BEST_AUARC, "auarc", digits=4)
plain = ranking(select(everywhere, measure="random"), ["posterior", "predictor"])
table["Rejecting at random"] = plain.rename(index=draw.title, level=0)
page.table(
    table,
    caption="The best measure and its mean AUARC, our AUARC for the measure that wins in the paper, and the plain "
    f"accuracy. {showing.runs_on_each_set(everywhere)}",
    source=on_all.source,
    claims=["S16", "S17", "S18", "S19"],
)

# %% [markdown]
# These wins are very narrow. For an ensemble's single model, the paper's winner, TU(A3), is just ahead of TU(B/C2) on
# three training sets, though only on CIFAR-10 beyond the noise. It is behind on Tiny-ImageNet, and three runs cannot
# say which has the higher mean. When the ensemble's average predicts, TU(B/C2) and AU(C) are just ahead of the paper's
# TU(B/C3). With Laplace and dropout, the winner always comes from row A.
#
# The paper also compares the three AUs, when the single model predicts.

# %% tags=["hide-input"]
single = select(everywhere, predictor="single", measure=["AU(A)", "AU(B)", "AU(C)"])
page.table(
    showing.crosstab(single, "posterior", "measure", digits=4).rename(index=draw.title).rename_axis(None),
    caption=f"The single model's AUARC. {showing.over_sets(single)}",
    source=on_all.source,
    claims=["S20"],
)

# %% [markdown]
# As in the paper, the single model's own entropy, AU(A), is the best of them under Laplace and dropout, and not in the
# ensemble. That holds in every run. The intervals overlap only because all three rise and fall together.
#
# ## A closer look at CIFAR-10
#
# Now one training set by itself. Here is the single model under each posterior.

# %% tags=["hide-input"]
shown_curves = records.described("selective-prediction.curves", "cifar10")
recorded_curves = shown_curves.table
page.figure(
    retention(recorded_curves),
    caption=f"Rejecting at all matters far more than the choice of measure. {showing.error_bars(recorded_curves)}",
    alt="Accuracy against the share of CIFAR-10 test images retained, for four measures and three posteriors.",
    source=shown_curves.source,
)
kept = ranking(select(recorded_curves, posterior="ensemble", predictor="single"), ["measure", "retained"])
page.glue(everything=kept["TU(A3)", 1.0], half=kept["TU(A3)", 0.5], half_alone=kept["AU(A)", 0.5])

# %% [markdown]
# One member of the ensemble is right on {glue:text}`everything:.1%` of all test images. On the half that its own
# entropy, AU(A), finds most certain, it is right on {glue:text}`half_alone:.1%`. With TU(A3), which asks the other
# members too, that becomes {glue:text}`half:.1%`.
#
# The ensemble's other two predictors have curves of their own.

# %% tags=["hide-input"]
summary = summarise(select(recorded_curves, posterior="ensemble", measure=SHOWN), ["predictor", "measure", "retained"])
page.figure(
    draw.curves(summary, "retained", "predictor", SHOWN, ("Share retained", "Accuracy")),
    caption="The ensemble, under each predictor. The average model starts higher at the right, where nothing is "
    f"rejected. {showing.error_bars(recorded_curves)}",
    alt="Accuracy against the share of CIFAR-10 test images retained, for the single, the average and a sampled model.",
    source=shown_curves.source,
)

# %% [markdown]
# With the AUARC we can see all 17 measures.

# %% tags=["hide-input"]
shown = records.described("selective-prediction", "cifar10")
ensemble = select(shown.table, posterior="ensemble")
page.figure(
    draw.by_measure(summarise(ensemble, ["predictor", "measure"]), "predictor", "AUARC"),
    caption="The ensemble. TU(B/C2) is at or near the top whatever predicts, and row A keeps up only for the single "
    f"model. The average is the best predictor. {showing.error_bars(ensemble)}",
    alt="The AUARC of 17 measures for an ensemble on CIFAR-10, in one panel for each predictor.",
    source=shown.source,
)
best = ranking(ensemble, ["predictor", "measure"]).groupby("predictor").max()
page.glue(best_single=best["single"], best_average=best["average"])

# %% [markdown]
# The winners are those of {ref}`misclassification`, as they should be: both tasks reward ranking the errors last.
#
# The AUARC adds one thing, because it also rewards accuracy. The best measure gives the single member
# {glue:text}`best_single:.3f` and the average {glue:text}`best_average:.3f`. Row A needs all members to run anyway. If
# you have paid for them, let their average predict.

# %% tags=["remove-input"]
about = "The single model's retention curves"
other_runs.show(page, "selective-prediction.curves", about, retention)

# %% [markdown]
# ## The verdicts
#
# The page {ref}`claims` has the criteria and the numbers. Only runs made after a criterion was fixed count.

# %% tags=["hide-input"]
page.table(showing.claims_of("selective-prediction"), caption="The paper's statements on this subject.")

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} An AUARC by hand
# :label: selective-prediction-1
# Four predictions have uncertainties 0.3, 0.1, 0.9 and 0.5. The first and the third are wrong. What is the AUARC from
# half of the inputs to all of them?
# ```

# %% tags=["exercise"]
answer = ...
check("selective-prediction-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} selective-prediction-1
# :class: dropdown
# ```
# From most to least certain they are right, wrong, right, wrong. Keep two, three and four.

# %% tags=["solution"]
answer = (1 / 2 + 2 / 3 + 2 / 4) / 3
assert check("selective-prediction-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} The ceiling
# :label: selective-prediction-2
# A model has accuracy $a \ge 1/2$ on very many inputs. Show that no measure can have an AUARC above
# $2a - 1 - 2a \log a$.
# ```

# %% [markdown] tags=["solution"]
# ```{solution} selective-prediction-2
# :class: dropdown
# A perfect measure rejects the errors first. When a share $r$ is kept, its accuracy is 1 for $r \le a$, and $a / r$
# beyond. The mean over $r$ from $1/2$ to 1 is
# $2 \left(a - \tfrac12 + \int_a^1 \frac{a}{r} \, dr\right) = 2a - 1 - 2a \log a$. The ceiling depends on $a$, so AUARCs
# of different models mostly compare their accuracies.
# ```

# %% [markdown]
# ```{exercise} How much can we keep?
# :label: selective-prediction-3
# Users often ask the reverse question. Write a function that returns the largest share of inputs that can be kept with
# an accuracy of at least `target`, or 0 if there is none. It takes two NumPy arrays: the scores, of which the lowest
# are kept, and whether each prediction is correct. How much can the ensemble keep at 99%?
# ```


# %% tags=["exercise"]
def coverage(scores, correct, target):
    return ...


check("selective-prediction-3", coverage)

# %% [markdown] tags=["solution"]
# ```{solution-start} selective-prediction-3
# :class: dropdown
# ```
# The curve can dip below the target and come back, so look for the *last* point that reaches it. A share chosen on the
# test set is optimistic; {ref}`decision` shows by how much, and repairs it.


# %% tags=["solution"]
def coverage(scores, correct, target):
    retained, accuracy = metrics.accuracy_retention_curve(scores, correct)
    return retained[accuracy >= target].max(initial=0)


assert check("selective-prediction-3", coverage)
job = jobs[study.settings[0]]
correct = predictions(lab.logits(job))["average"] == lab.labels(job)
print(f"{coverage(measure_table(lab.logits(job))['TU(B/C2)'], correct, 0.99):.1%}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **With an ensemble, predict with the average and reject by its entropy, TU(B/C2).** The members' mean entropy, AU(C),
# does as well. With Laplace or dropout, the single model and its own entropy came close to the best on every set.
#
# The leading measures differ only in the third digit. All of this holds for test images like the training images. The
# next chapters drop that assumption.

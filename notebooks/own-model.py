# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (own-model)=
# # Your own model
#
# **Which measure should you use, and where should you draw the line?**
#
# The best measure depends on the task, the posterior and the data, so the reliable way to find out is to try them all
# on your model. That takes one array of predictions and one call.
#
# You need some PyTorch, and the names from {ref}`nine-measures`. If your predictions are already on disk, you can go
# straight to the command line in {ref}`report`.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell"]
import numpy as np
import pandas as pd

from uqbook import plots
from uqbook.exercises import check
from uqbook.page import Page

page = Page("own-model", seed=seed)

# %% [markdown]
# ## What you bring
#
# You bring a classifier that returns logits, labelled inputs that it was not trained on and, if you want to detect
# them, some OOD inputs. The next two cells stand in for yours. They use the 8 × 8 digits that come with scikit-learn.
# The model sees the digits 0 to 7, and the 8s and 9s are OOD. We train on few images and test on many, because a
# measure can only be judged on errors that the model really makes.

# %%
import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(seed)
pixels, digits = load_digits(return_X_y=True)
order = torch.randperm(len(digits))
x, y = torch.tensor(pixels / 16).float()[order], torch.tensor(digits)[order]

x_ood, x, y = x[y >= 8], x[y < 8], y[y < 8]
x_train, y_train, x_test, y_test = x[:160], y[:160], x[160:], y[160:]
loader = DataLoader(TensorDataset(x_train, y_train), batch_size=80, shuffle=True)


# %%
def train(dropout=0.0):
    hidden = nn.Linear(64, 64), nn.ReLU(), nn.Dropout(dropout)
    model = nn.Sequential(*hidden, nn.Linear(64, 8))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(40):
        for inputs, labels in loader:
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(inputs), labels).backward()
            optimiser.step()
    return model


# %% [markdown]
# ## An ensemble
#
# Train the network several times, ask every member about every input, and pass on the answers.

# %%
import uqbook
from uqbook import lab

ensemble = lab.Ensemble([train() for _ in range(10)])
logits = ensemble.logits(x_test)  # (inputs, samples, classes); a DataLoader works too
ood_logits = ensemble.logits(x_ood)
report = uqbook.report(logits=logits, labels=y_test, ood={"8s and 9s": ood_logits})
report

# %% [markdown]
# That is the whole report: scroll inside it. `report.save("report.html")` writes it as one file that you can send to a
# colleague. Its tables are DataFrames too, which we now use to read it.
#
# ### Ties are ties
#
# Any list of numbers has a largest one, so some measure always comes first. Would it come first on another test set?
# The report works out how far each gap to the leader would move if the test inputs were drawn again, with every
# measure judged on the *same* draw. A measure is *behind* only if its gap survives that. Otherwise it is *tied*.

# %%
for_errors = report.rankings.query("task == 'misclassification'")
standings = for_errors.query("subject == 'average'")

# %% tags=["hide-input"]
page.table(
    standings[["measure", "value", "gap", "gap_low", "gap_high", "verdict"]].iloc[[0, 1, 2, -3, -2, -1]],
    caption="The first three and last three rows of the ranking by AUROC for finding the ensemble's errors. "
    "A measure is tied where the 95% interval of its gap reaches 0.",
)

# %% tags=["hide-cell"]
errors = round((1 - report.quality.accuracy["average"]) * len(y_test))
page.glue(inputs=len(y_test), errors=errors, tied=(standings.verdict != "behind").sum(), compared=len(standings))

# %% [markdown]
# The ensemble gets {glue:text}`errors:d` of {glue:text}`inputs:,d` test inputs wrong. With that many errors to go by,
# {glue:text}`tied:d` of the {glue:text}`compared:d` candidates cannot be ruled out as the best. One candidate is always
# the baseline, one minus the largest softmax probability. Among tied measures, take the one that is easiest to compute
# or to explain.
#
# ### A threshold that was checked
#
# A threshold tuned on some inputs looks better on them than it will on new ones, and so does a measure picked from
# many. The report therefore chooses both on one half of the inputs, and quotes what they do on the other half. Unless
# another measure is clearly ahead, it picks a familiar one, and never one that the ranking puts behind. It also writes
# the lines that apply them:

# %%
advice = report.recommendations.iloc[0]
print(advice.code)

# %% [markdown]
# Let us run those very lines, and look at the half that had no say in the threshold.

# %%
names = {"logits": logits}
exec(advice.code, names)  # in your own program, paste the lines

halves = report.scores.query("set == 'in-distribution'").half
checking = torch.tensor((halves == "check").to_numpy())
accepted = names["accept"] & checking
correct = logits.softmax(-1).mean(1).argmax(-1) == y_test
coverage, accuracy = accepted.sum() / checking.sum(), correct[accepted].float().mean()
assert np.allclose([coverage, accuracy], [advice.reached, advice.value])

# %% tags=["hide-cell"]
assert advice.right_rejected == (correct & checking & ~accepted).sum()
page.glue(right=int(advice.right_answers), lost=int(advice.right_rejected))
page.glue(wanted=advice.wanted, coverage=coverage, accuracy=accuracy, overall=correct[checking].float().mean())

# %% [markdown]
# We asked to accept {glue:text}`wanted:.0%` of the inputs (the argument `coverage`), and the threshold accepts
# {glue:text}`coverage:.1%` of the unseen half. The accuracy on those is {glue:text}`accuracy:.1%`, against
# {glue:text}`overall:.1%` with nothing rejected. The price is {glue:text}`lost:d` of that half's
# {glue:text}`right:d` right answers, which are thrown away with the wrong ones.
#
# That threshold sets the share accepted, and promises no error rate. For one that does, pass `risk`: `report.decisions`
# holds the certified threshold, the conformal threshold and the temperature of {ref}`decision`.
#
# No threshold stops an error of which the model is sure. `report.errors` lists those first, and by name if you pass
# `ids`. Look at them: some may be wrong labels.

# %% tags=["hide-input"]
page.table(report.errors.drop(columns="id").head(3), caption="The ensemble's three most confident errors.")

# %% [markdown]
# ### A score of your own
#
# Any number that is higher for less certain inputs can join the ranking. A popular one is the *energy*,
# $-\log \sum_k e^{z_k}$, which sees how large the logits $z_k$ are, where probabilities see only their differences.

# %%
energy, ood_energy = (-z.logsumexp(-1).mean(1) for z in (logits, ood_logits))
own = {"scores": {"energy": energy}, "ood_scores": {"energy": ood_energy}}
with_energy = uqbook.report(logits=logits, ood=ood_logits, **own)

# %% tags=["hide-input"]
rows = with_energy.rankings.query("measure in ['energy', 'TU(B/C2)', 'EU(C2)']")
page.table(
    rows[["measure", "value", "low", "high", "verdict"]],
    caption="AUROC for detecting the 8s and 9s, with its 95% interval: the energy beside two of the measures.",
)

# %% [markdown]
# We gave no labels this time, so only OOD detection was judged. The report also takes tokens and pixels: see
# {ref}`report`.
#
# ## Laplace and dropout
#
# If you can train only once, there are two cheaper ways to get samples; {ref}`posterior-samples` explains them. The
# Laplace approximation needs your trained model, which must end in an `nn.Linear`, and its training data.

# %%
laplace = lab.Laplace(train(), loader, samples=10, seed=seed)
inside, outside = laplace.logits(x_test), laplace.logits(x_ood)
laplace_report = uqbook.report(logits=inside, labels=y_test, ood=outside)

# %% [markdown]
# MC dropout needs a model that was trained with `nn.Dropout` layers.

# %%
dropout = lab.Dropout(train(dropout=0.3), samples=10, seed=seed)
inside, outside = dropout.logits(x_test), dropout.logits(x_ood)
dropout_report = uqbook.report(logits=inside, labels=y_test, ood=outside)

# %% [markdown]
# In both, sample 0 is your model as you trained it, and each further sample is the same network for every input and
# every call. If you collect samples yourself, keep to that: the measures in row A and column 1 single out one sample,
# and a threshold holds only for the samples that it was chosen with.

# %% tags=["hide-input"]
reports = {"Ensemble": report, "Laplace": laplace_report, "Dropout": dropout_report}
shown = ["1 - max softmax", "TU(B/C2)", "TU(B/C3)", "AU(A)", "AU(C)", "EU(C2)", "EU(C3)"]
fig, axes = plots.subplots(1, 3, height=3.2, sharey=True)
for ax, (name, each) in zip(axes, reports.items(), strict=True):
    rows = each.rankings.query("task == 'ood'").set_index("measure")
    for place, measure in enumerate(shown):
        row = rows.loc[measure]
        colour, marker = (plots.colour(measure), plots.marker(measure)) if place else ("grey", "X")
        ax.plot([row.low, row.high], [place, place], color=colour)
        ax.plot(
            row.value, place, marker, color=colour, markersize=8, mfc="white" if row.verdict == "behind" else colour
        )
    ax.set(title=name, yticks=range(len(shown)), yticklabels=shown, ylim=(len(shown) - 0.5, -0.5))
    ax.grid(axis="x")
    ax.locator_params(axis="x", nbins=2)
axes[1].set_xlabel("AUROC for detecting the 8s and 9s")
page.figure(
    fig,
    caption="Compare the order of the measures; each panel has its own scale. Filled markers are best or tied for best "
    "within their panel, and open ones are behind. Lines are 95% intervals over test inputs, for one training run.",
    alt="Three panels, for the ensemble, Laplace and dropout, with the AUROC and its interval for six measures.",
)

# %% tags=["hide-cell"]
accuracies = laplace_report.quality.accuracy
page.glue(laplace_single=accuracies["single"], laplace_average=accuracies["average"])

# %% [markdown]
# Two intervals can overlap while one measure is behind. Both measures stumble over the same hard inputs, so their
# difference is known better than either value.
#
# Before you trust any EU, compare the two accuracies in the report. Under Laplace the single model has
# {glue:text}`laplace_single:.1%` and the average {glue:text}`laplace_average:.1%`. A network that fits a small training
# set almost perfectly leaves its loss nearly flat, so the Gaussian can be very wide and its draws poor classifiers.
# They then disagree on familiar inputs too. The report warns you when the average is clearly the worse model.
#
# ## Trees, and infinite measures
#
# Nothing in the report needs a neural network. Any models that give probabilities will do, such as the members of a
# bagging ensemble in scikit-learn.

# %%
import textwrap

from sklearn.ensemble import BaggingClassifier

bag = BaggingClassifier(n_estimators=25, max_features=0.5, random_state=seed)
bag.fit(x_train.numpy(), y_train.numpy())


def tree_probs(inputs):
    members = zip(bag.estimators_, bag.estimators_features_, strict=True)
    each = [tree.predict_proba(inputs.numpy()[:, seen]) for tree, seen in members]
    return np.stack(each, axis=1)


trees = {"probs": tree_probs(x_test), "labels": y_test, "ood": tree_probs(x_ood)}
tree_report = uqbook.report(**trees)
print(textwrap.fill(" ".join(tree_report.cautions)))

# %% [markdown]
# A fully grown tree gives probability 1 to one class and exactly 0 to the rest. Take two trees that disagree,
# $p_1 = (1, 0)$ and $p_2 = (0, 1)$. If the first predicts and the second is the truth, then
#
# $$\mathrm{KL}(p_1 \,\|\, p_2) = 1 \cdot \log \frac{1}{0} = \infty.$$
#
# That is no rounding error: under the log score, ruling out what then happens costs without limit. One dissenting tree
# is enough to make EU(C3) infinite, so it cannot tell one dissenter from twelve. Column 2 is safe, because the average
# $(\tfrac12, \tfrac12)$ allows whatever any tree allows: EU(C2) is $\log 2$.
#
# It is tempting to hide the infinity behind a small constant inside the logarithm. Here you say it yourself:
# `smoothing=s` replaces each $p$ by $(1 - s)\,p + s/K$, which admits that no tree is quite that sure. Or you can choose
# a rule that is bounded, such as the Brier score from {ref}`other-scores`.

# %%
variants = {
    "as they are": tree_report,
    "smoothing 0.01": uqbook.report(**trees, smoothing=0.01),
    "Brier rule": uqbook.report(**trees, rule="brier"),
}

# %% tags=["hide-input"]
columns = {name: each.rankings.query("task == 'ood'").set_index("measure").value for name, each in variants.items()}
infinite = np.isinf(tree_report.scores[shown]).mean().rename("share infinite")
page.table(
    pd.concat([infinite, pd.DataFrame(columns).loc[shown]], axis=1),
    caption="AUROC of the trees for detecting the 8s and 9s. Measures that are infinite on most inputs can hardly rank "
    "them, until smoothing or a bounded rule breaks the tie.",
)

# %% [markdown]
# Neither remedy helps AU(C). Every tree is equally sure of every input, so AU(C) is a constant, and its AUROC is that
# of guessing. All the uncertainty of these trees shows as disagreement, even where the digit itself is ambiguous. For
# a split that means more, let the leaves hold several training inputs (`min_samples_leaf`).
#
# ## Exercises
#
# ```{exercise} Mind the axes
# :label: own-model-1
# `np.stack` puts the members first, and `decompose` expects the inputs first. Compute the mutual information of each
# of the two inputs below.
# ```

# %% tags=["exercise"]
stacked = np.stack([[[p, 1 - p], [0.5, 0.5]] for p in (0.9, 0.1, 0.5)])
answer = ...
check("own-model-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} own-model-1
# :class: dropdown
# ```
# Name the axis. Without it the call still succeeds, but gives three numbers that mean nothing, so always look at the
# shape of the result.

# %% tags=["solution"]
stacked = np.stack([[[p, 1 - p], [0.5, 0.5]] for p in (0.9, 0.1, 0.5)])
answer = uqbook.decompose(probs=stacked, sample_axis=0)["EU(C2)"]
assert check("own-model-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A threshold by hand
# :label: own-model-2
# Write a function that returns the smallest threshold `t` for which `scores <= t` accepts at least the share
# `coverage` of the inputs.
# ```


# %% tags=["exercise"]
def threshold(scores, coverage):
    return ...


check("own-model-2", threshold)

# %% [markdown] tags=["solution"]
# ```{solution-start} own-model-2
# :class: dropdown
# ```
# It is one of the scores, so the quantile must not interpolate. The report then moves its threshold into the gap
# before the next score, where rounding cannot change a decision.


# %% tags=["solution"]
def threshold(scores, coverage):
    return np.quantile(scores, coverage, method="inverted_cdf")


assert check("own-model-2", threshold)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} How much smoothing?
# :label: own-model-3
# In the table above, smoothing and the Brier rule give EU(C3) the same AUROC. Explain why. Let a
# share $f_k$ of the trees vote for class $k$, and show that after smoothing
# $\mathrm{EU(C3)} = c \, (1 - \sum_k f_k^2)$, where $c$ depends only on $s$ and $K$.
# ```

# %% [markdown] tags=["solution"]
# ```{solution} own-model-3
# :class: dropdown
# A smoothed tree gives $a = 1 - s + s/K$ to its class and $b = s/K$ to every other. Two trees that agree have no
# divergence. Two that disagree differ in two classes only, so their divergence is
#
# $$c = a \log \frac{a}{b} + b \log \frac{b}{a} = (1 - s) \log \frac{a}{b}.$$
#
# EU(C3) is the mean over all ordered pairs of trees, and a share $1 - \sum_k f_k^2$ of the pairs disagree. Under the
# Brier rule the same argument gives $c = 2$. So the *order* of the inputs does not depend on $s$. The *values*
# grow like $\log(1/s)$, so a threshold belongs to one $s$.
# ```

# %% [markdown]
# ```{exercise} How large a test set?
# :label: own-model-4
# Run the ensemble's report on the first 100 and the first 300 inputs of each set, and on all of them. How many
# measures are still in the running for OOD detection, and how wide is the leader's interval? What would it take to
# halve that width?
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} own-model-4
# :class: dropdown
# ```
# The width falls with the square root of the number of inputs, so halving it takes four times as many. Once the OOD
# inputs run out, more test inputs help less and less: the smaller group sets the limit.

# %% tags=["solution"]
for size in (100, 300, len(y_test)):
    small = uqbook.report(logits=logits[:size], ood=ood_logits[:size])
    ood = small.rankings.query("task == 'ood'")
    tied, width = (ood.verdict != "behind").sum(), (ood.high - ood.low).iloc[0]
    print(f"{size:>4} and {len(ood_logits[:size])} OOD inputs", end=": ")
    print(f"{tied} best or tied, width {width:.3f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# - Collect logits of shape (inputs, samples, classes) on inputs that the model has not seen, and call `uqbook.report`.
#   Prefer logits to probabilities, which round to 0 and make measures infinite.
# - Use a measure that is best or tied for best *at your task*. If the baseline is among them, your test set gives no
#   reason to use more than the largest softmax probability.
# - Take the threshold from the report, and expect the figures from the checking half.
# - Where zeros are real, as in trees, use column 2, a bounded rule, or smoothing that you state.
#
# The intervals cover the luck of the test set and nothing else. Another training run may change the order, and a
# threshold for one kind of OOD input promises nothing about the next kind. Run the report again whenever the model or
# the data change.

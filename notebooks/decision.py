# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (decision)=
# # From a score to a decision
#
# **A measure ranks the inputs. Where do we cut, and what can we then promise?**
#
# Nobody who relies on a model asks for an AUROC. They ask for "at most 2% errors", for a probability that they can bet
# on, or for a short list that holds the right answer. This chapter builds all three. Each needs a **calibration set**:
# labelled inputs that the model was not trained on.
#
# You need {ref}`selective-prediction` and the binomial distribution. The methods go beyond the book's two papers.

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
import sympy as sp
from scipy import special, stats

import uqbook
from uqbook import calibration, metrics
from uqbook.evidence import decision_expectations, decisions, other_runs, records, showing
from uqbook.evidence.decisions import BASELINE
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.exercises import check
from uqbook.lab.datasets.corruptions import Corrupted
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.page import Page
from uqbook.plots import decisions as draw
from uqbook.plots.scores import by_measure as all_measures
from uqbook.plots.scores import title

page = Page("decision", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)
rng = np.random.default_rng(seed)

# %% [markdown]
# (decision-threshold)=
# ## The obvious threshold
#
# We accept an answer if its score is at most a threshold, and pass the rest to a person. The **risk** is the error rate
# among the accepted, and we want it to be at most 2%. The obvious rule takes the largest threshold at which the
# calibration set shows at most 2%.


# %%
def obvious(scores, correct, risk=0.02):
    order = scores.argsort()
    seen = np.cumsum(~correct[order]) / np.arange(1, len(order) + 1)
    return scores[order][seen <= risk].max(initial=-np.inf)


# %% [markdown]
# To judge it we need a world in which the truth is known. Let the scores be uniform between 0 and 1, and let an input
# with score $s$ be an error with chance $0.4\,s^4$. A threshold $t$ then accepts a share $t$ of the inputs. Its true
# risk is the mean of that chance from 0 to $t$, which is $0.08\,t^4$. An **oracle** that knew this would accept the
# share $t = 1/\sqrt2$.


# %%
def calibration_set(size):
    scores = rng.random(size)
    return scores, rng.random(size) > 0.4 * scores**4


def true_risk(threshold):
    return 0.08 * np.clip(threshold, 0, 1) ** 4


sets = [calibration_set(2000) for _ in range(1000)]
obvious_risks = true_risk([obvious(*each) for each in sets])

# %% tags=["hide-cell"]
s, t = sp.symbols("s t", positive=True)
exact_risk = sp.integrate(sp.Rational(2, 5) * s**4, (s, 0, t)) / t
assert exact_risk == sp.Rational(2, 25) * t**4 and sp.solve(exact_risk - sp.Rational(1, 50)) == [1 / sp.sqrt(2)]
assert obvious(*sets[0]) == decisions.obvious_threshold(*sets[0], risk=0.02)
page.glue(obvious_missed=(obvious_risks > 0.02).mean(), unlucky=stats.binom.cdf(1, 100, 0.03))

# %% [markdown]
# The rule misses its target for {glue:text}`obvious_missed:.0%` of these 1,000 calibration sets. It aims at the very
# edge, and noise puts it on the wrong side about every other time. More data would make the misses smaller, but no
# rarer.
#
# ## A threshold with a guarantee
#
# Suppose that a threshold accepts 100 calibration inputs, and one of them is an error. That looks safe. But at a true
# risk of 3%, we would see at most one error with chance $0.97^{100} + 100 \cdot 0.03 \cdot 0.97^{99}$, or
# {glue:text}`unlucky:.0%`. So turn the question round: *if the risk were too high, how surprising would so few errors
# be?* With $e$ errors among $m$ accepted inputs and a target $r$, their chance would be at most
#
# $$p = \sum_{i=0}^{e} \binom{m}{i} r^i (1 - r)^{m - i}.$$
#
# We **certify** the threshold if $p \le \delta$. A threshold whose risk is too high then passes with chance at most
# $\delta$, and $1 - \delta$ is our **confidence**. With no errors at all, $p = (1 - r)^m$. For 2% at a confidence of
# 95%, that takes 149 inputs. No smaller set can certify anything, however good the model.
#
# One step is missing. We try many thresholds and keep the largest that passes, and each try is another chance to be
# fooled. So we fix $J$ candidates, and test each at $\delta / J$. The chance that *any* bad one passes is at most the
# sum of their chances, which is $\delta$. This is Bonferroni's correction. Binomial bounds for rejection are due to
# {cite:t}`geifman2017`, and the view of it as many tests to {cite:t}`angelopoulos2021`.


# %%
def certified(scores, correct, risk=0.02, confidence=0.95):
    ranks = metrics.candidate_ranks(len(scores), risk, confidence)  # evenly spaced
    edges = np.append(np.sort(scores), np.inf)[ranks]
    best = -np.inf
    for edge in edges:
        accepted = scores < edge
        p = stats.binom.cdf((~correct[accepted]).sum(), accepted.sum(), risk)
        if p <= (1 - confidence) / len(edges):
            best = edge
    return best


thresholds = [metrics.risk_threshold(*each, risk=0.02) for each in sets]
assert np.allclose(thresholds[:20], [certified(*each) for each in sets[:20]])

# %% [markdown]
# For these sets there are $J$ = {glue:text}`candidates` candidates; the number grows as the root of a set's size. They
# are themselves calibration scores, which looks like cheating. It is not. Given the score at some rank,
# the inputs strictly below it are independent draws from all inputs below it, so their errors are exactly binomial.
# We assumed nothing about the score. A poor one accepts less, and is just as safe.

# %% tags=["hide-input"]
certified_risks = true_risk(thresholds)
assert stats.binom.sf((certified_risks > 0.02).sum() - 1, len(sets), 0.05) > 1e-9
page.glue(candidates=len(metrics.candidate_ranks(2000, 0.02, 0.95)))
page.glue(certified_missed=(certified_risks > 0.02).mean())
page.figure(
    draw.risks({"obvious": obvious_risks, "certified": certified_risks}, target=0.02),
    caption="The obvious threshold scatters around the target, and the certified one stays below it, in a clump for "
    "each candidate. Both rules saw the same 1,000 simulated calibration sets of 2,000 inputs.",
    alt="Two histograms of the true risk. One is centred on the line at 2%, and the other lies to its left.",
)

# %% [markdown]
# The certified threshold misses for {glue:text}`certified_missed:.1%` of the sets, where 5% were allowed. Bonferroni's
# sum allows for the worst world, where every candidate is just too risky. Here most are far from the edge. We pay for
# that caution in rejected answers, and the price falls as the calibration set grows.

# %% tags=["hide-input"]
shares = {
    size: np.clip([metrics.risk_threshold(*calibration_set(size)) for _ in range(60)], 0, 1)
    for size in (100, 300, 1000, 3000, 10_000, 30_000, 100_000)
}
page.glue(thousand=shares[1000].mean() * 2**0.5, plenty=shares[100_000].mean() * 2**0.5)
page.figure(
    draw.price(shares, oracle=2**-0.5),
    caption="With more calibration inputs, the certified threshold nears the oracle's. The line is the mean of 60 "
    "simulated sets, and the band holds the middle 80% of them.",
    alt="The share accepted rises from zero at 100 inputs towards the oracle's line at 100,000.",
)

# %% [markdown]
# With 1,000 inputs we accept {glue:text}`thousand:.0%` of what the oracle does, and with 100,000 we accept
# {glue:text}`plenty:.0%`.
#
# ### On real networks
#
# We take the networks of {ref}`posterior-samples`, and let their average predict. Beside the 17 measures stands the
# **baseline**, one minus the largest probability. To know a threshold's true risk, we treat the test set as the whole
# world, and draw calibration sets from it with replacement. We also damage the test images, as in
# {ref}`distribution-shift`.

# %% tags=["jobs", "group-classifiers", "hide-input"]
study = Classifiers(lab)
sizes = study.sizes["decision"]
jobs = {}
for setting in study.settings:
    test, severities = study.test(setting), (1, 3, 5) if setting.posterior == "ensemble" else ()
    images = {0: test} | {severity: Corrupted(test, severity, sizes["images"]) for severity in severities}
    jobs[setting] = {severity: Logits(study.samples(setting), each) for severity, each in images.items()}

# %% tags=["records", "hide-input"]
lab.run(jobs)
cuts, shifts, scaled, covered = [], [], [], []
for setting, own in jobs.items():
    outputs = {severity: (lab.logits(job), lab.labels(job)) for severity, job in own.items()}
    answers = {severity: decisions.answers(*pair) for severity, pair in outputs.items()}
    # The text is about the ensemble, so only it needs intervals from a single run.
    resamples = sizes["resamples"] if setting.posterior == "ensemble" else 0
    counts, about = (sizes["calibration"], sizes["draws"], resamples), {"predictor": "average", **setting._asdict()}
    cuts.append(decisions.thresholds(answers[0], *counts).assign(**about))
    shifts.append(decisions.under_shift(answers, *counts).assign(**about))
    scaled.append(decisions.temperatures(*outputs[0], resamples).assign(**about))
    covered.append(decisions.conformal(outputs, 0.98, resamples).assign(**about))

live = records.record("decision", cuts, lab, task="risk-control")
live_shift = records.record("decision.shift", shifts, lab, task="risk-under-shift")
live_scaled = records.record("decision.temperature", scaled, lab, task="calibration")
live_sets = records.record("decision.sets", covered, lab, task="conformal")


# %% tags=["hide-input"]
def rules(table):
    means = ranking(select(table, posterior="ensemble", measure=BASELINE), ["metric", "rule", "risk"]).sort_index()
    rows = {f"The {rule} threshold accepts": means["accepted", rule] for rule in ("oracle", "obvious", "certified")}
    rows |= {f"The {rule} threshold misses": means["missed", rule] for rule in ("obvious", "certified")}
    return pd.DataFrame(rows).map("{:.1%}".format).rename(index="Risk {:.0%}".format).T


def by_measure(table):
    table = select(table, posterior="ensemble", rule="certified", metric="accepted")
    return draw.accepted(summarise(table, ["risk", "measure"]))


page.table(
    rules(live.table),
    caption="The ensemble trained for this page, with the baseline as its score: the mean share of inputs that each "
    f"rule accepts, and how often it misses, in {sizes['draws']} calibration sets of {sizes['calibration']:,}.",
    source=live.source,
)

# %% [markdown]
# Digits leave few errors to reject. In each of {glue:text}`runs` recorded runs we trained an ensemble of
# {glue:text}`members` small residual networks on the house numbers of SVHN {cite:p}`netzer2011`. We call the data
# *svhn-part*, since we train on 8,000 of SVHN's test images and test on the other 2,000. The ensembles get
# {glue:text}`accuracy:.1%` of those right. Trials guided their recipe, by accuracy and fit alone. The runs share their
# test images, so the intervals below cover the luck of training alone. Also, neighbouring images often show digits of
# the same house number, and we split them as if they were independent.


# %% tags=["hide-input"]
names = [*decision_expectations.EXPECTATIONS, "posterior-samples"]
recorded = {name: records.described(name, "svhn-part") for name in names}
tables = {name: select(record.table, posterior="ensemble") for name, record in recorded.items()}

shown, source = tables["decision"], recorded["decision"].source
settings = recorded["decision"].sizes["classifiers"]
quality = select(tables["posterior-samples"], predictor="average", metric="accuracy")
page.glue(runs=shown["run"].nunique())
page.glue(members=settings["samples"], accuracy=quality["value"].mean(), size=settings["decision"]["calibration"])
page.table(
    rules(shown),
    caption=f"The recorded ensembles, with the baseline as their score, in {settings['decision']['draws']} "
    "calibration sets each. At a risk of 10% there is nothing to miss: accepting every input already meets it.",
    source=source,
)
at_two = ranking(select(shown, measure=BASELINE, risk=0.02), ["metric", "rule"]).sort_index()
page.glue(real_missed=at_two["missed", "obvious"], real_certified=at_two["accepted", "certified"])
spread = summarise(select(shown, measure=BASELINE, risk=0.02, rule="certified", metric="accepted"), "rule")
page.glue(real_oracle=at_two["accepted", "oracle"], real_spread=50 * (spread["high"] - spread["low"]).item())

# %% [markdown]
# The simulation told the truth. At a risk of 2%, the obvious threshold misses for {glue:text}`real_missed:.0%` of the
# calibration sets, and the certified one keeps its promise. The price is high: with {glue:text}`size:,` calibration
# inputs it accepts {glue:text}`real_certified:.0%`, give or take {glue:text}`real_spread:.0f` points, where the oracle
# accepts {glue:text}`real_oracle:.0%`. Would another score accept more?

# %% tags=["hide-input"]
page.figure(
    by_measure(shown),
    caption="A stricter risk costs many answers, and at 2% the intervals are wide. The dashed line is the baseline. "
    f"{showing.error_bars(shown)}",
    alt="The share of inputs that each of 17 measures accepts, in one panel for each of three certified risks.",
    source=source,
)

# %% [markdown]
# No measure lies to the right of the baseline at 2% or 5%. Compared within each run, the baseline accepts about a point
# more than entropy at 5%. These runs cannot tell entropy from mutual information.
#
# (decision-shift)=
# ### When the data change
#
# The proof needs new inputs that are drawn like the calibration inputs. Let us certify a risk of 5% on clean images,
# and keep the thresholds while the images are damaged.

# %% tags=["hide-input"]
shown_shift, source = tables["decision.shift"], recorded["decision.shift"].source
damaged = summarise(select(shown_shift, risk=0.05), ["measure", "metric", "severity"])
page.figure(
    draw.shifted(damaged, target=0.05),
    caption="Under damage every threshold accepts less, but not enough less: the errors among the accepted climb past "
    f"the certified 5%. {showing.error_bars(shown_shift)}",
    alt="Against the severity of the damage, the share accepted falls and the error rate rises, for four scores.",
    source=source,
)
broken = select(damaged, measure=BASELINE, metric="error").set_index("severity")["value"]
page.glue(broken_three=broken[3], broken_five=broken[5])

# %% [markdown]
# The baseline lets {glue:text}`broken_three:.0%` errors through at severity 3, and {glue:text}`broken_five:.0%` at
# severity 5. None of these four scores keeps the promise there. But the share accepted falls at once, and you can
# watch that without labels. When it moves, calibrate again.
#
# (decision-temperature)=
# ## Probabilities that mean what they say
#
# A model is **calibrated** if, of the answers to which it gives 80%, about 80% are right, and likewise at every other
# level. The simplest repair is **temperature scaling** {cite:p}`guo2017`: divide all logits $z_k$ by one number $T$,
# and choose it to minimise the negative log-likelihood (NLL) of the calibration set.
#
# Take a model that always gives odds of 9 to 1, and is right three times in four. Its odds should be 3 to 1. Dividing
# the logits by $T$ takes the $T$-th root of the odds, so $T = 2$.

# %%
too_sure = np.log([[0.9, 0.1]] * 4)
assert round(calibration.temperature(too_sure, labels=[0, 0, 0, 1]), 3) == 2

# %% [markdown]
# ### What a temperature does to AU and EU
#
# Write $p(k) = e^{z_k / T} / Z$ for one member. Its entropy is $\log Z - \mathrm{E}_p[z] / T$. Raising $T$ changes
# $\log Z$ at the rate $-\mathrm{E}_p[z] / T^2$, and $\mathrm{E}_p[z]$ at the rate $-\mathrm{Var}_p[z] / T^2$. By the
# product rule the terms with the mean cancel, which leaves
#
# $$\frac{d\,\mathrm{H}(p)}{dT} = \frac{\mathrm{Var}_p[z]}{T^3} \ge 0.$$
#
# Sympy confirms it for three classes.

# %%
T, z = sp.Symbol("T", positive=True), sp.Matrix(sp.symbols("z:3", real=True))
weights = (z / T).applyfunc(sp.exp)
p = weights / sum(weights)
entropy = -p.dot(p.applyfunc(lambda each: sp.expand_log(sp.log(each))))
variance = p.dot(z.multiply_elementwise(z)) - p.dot(z) ** 2
assert sp.cancel(sp.together(entropy.diff(T) - variance / T**3)).simplify() == 0

# %% [markdown]
# So AU(C), the mean of the members' entropies, never falls as $T$ rises. EU has no such direction.

# %% tags=["hide-input"]
pairs = {"Members that agree": [[0.99, 0.01], [0.7, 0.3]], "Members that disagree": [[0.9, 0.1], [0.2, 0.8]]}
heats = np.geomspace(0.1, 10, 81)
splits = {name: uqbook.decompose(logits=np.log(pair) / heats[:, None, None]) for name, pair in pairs.items()}
assert all((np.diff(split["AU(C)"]) > 0).all() for split in splits.values())
assert [split["EU(C2)"].argmax() > 0 for split in splits.values()] == [True, False]
page.figure(
    draw.heated(heats, splits),
    caption="A higher temperature always adds aleatoric uncertainty, and may add or remove epistemic uncertainty. At "
    "T = 1, two members give the first class 0.99 and 0.7 on the left, and 0.9 and 0.2 on the right.",
    alt="Entropy and its two parts against temperature. Mutual information has a hump on the left and falls on the "
    "right.",
)

# %% [markdown]
# No member learned anything between the two ends of a panel. How much uncertainty counts as aleatoric, and how much as
# epistemic, depends on a number that was fitted afterwards.
#
# ### Before or after averaging?
#
# An ensemble can be scaled in three ways.
#
# - **Each member** gets the temperature that calibrates it alone.
# - **Before averaging**, all members get one temperature, fitted so that their *average* is calibrated.
# - **After averaging**, the average is scaled as if it were one model. That leaves no members, and so no AU or EU.
#
# The first is tempting. But an average has more entropy than its typical member, and is often more accurate, so
# calibrated members can make a timid ensemble {cite:p}`wu2021`. `calibration.temperature` does the second. We fit on
# every other test input, and judge on the rest.

# %%
job = jobs[study.settings[0]][0]  # the ensemble on the clean test images
logits, labels = lab.logits(job), lab.labels(job)

heat = calibration.temperature(logits[::2], labels[::2])
calibrated = (logits[1::2] / heat).softmax(-1).mean(1)


# %% tags=["hide-input"]
def scalings(table):
    table = select(table, posterior="ensemble", metric=["temperature", "nll", "ece", "mean"])
    names = {"temperature": "T", "nll": "NLL", "ece": "ECE", "TU(B/C2)": "TU", "AU(C)": "AU", "EU(C2)": "EU"}
    table = table.assign(column=table["measure"].where(table["metric"] == "mean", table["metric"]).map(names))
    means = summarise(table, ["scaling", "column"]).pivot_table("value", "scaling", "column", sort=False)
    return means[list(names.values())].rename_axis(index="Scaling", columns=None)


assert np.allclose(
    calibrated, special.softmax(decisions.scalings(logits, labels)["before averaging"][1], -1).mean(1), atol=1e-5
)
COLUMNS = (
    "T is the (mean) temperature. ECE, the expected calibration error, is the mean distance between the largest "
    "probability and the accuracy, in 15 bins. TU is the mean entropy, with its parts AU(C) and EU(C2), in nats."
)
page.table(
    scalings(live_scaled.table), caption=f"The ensemble trained for this page. {COLUMNS}", source=live_scaled.source
)

# %% [markdown]
# A **reliability diagram** shows the same by eye. It sorts the answers into bins by their probability, and plots each
# bin's accuracy. A calibrated model lies on the diagonal, and a timid one above it. Here is the first of the recorded
# ensembles.

# %% tags=["hide-input"]
shown_scaled, source = tables["decision.temperature"], recorded["decision.temperature"].source
bins = shown_scaled.query("run == 0 and bin >= 0").pivot_table("value", ["scaling", "bin"], "metric", sort=False)
exact = [stats.binomtest(int(row.right), int(row.inputs)).proportion_ci() for row in bins.itertuples()]
bins = bins.assign(accuracy=bins["right"] / bins["inputs"], low=[e.low for e in exact], high=[e.high for e in exact])
page.figure(
    draw.reliability(bins.reset_index()),
    caption="The unscaled ensemble is already near the diagonal. Scaling each member alone makes it timid where it is "
    "sure. The bars are exact 95% intervals for each bin's accuracy.",
    alt="Four reliability diagrams, one for each way of scaling. Most dots lie close to the diagonal.",
    source=source,
)
table = scalings(shown_scaled)
page.table(table, caption=f"The mean over the recorded ensembles. {COLUMNS}", source=source)
own, shared, plain = (table.loc[name] for name in ["each member", "before averaging", "none"])
page.glue(own_heat=own["T"], shared_heat=shared["T"], au_rise=own["AU"] / plain["AU"] - 1)
page.glue(eu_fall=1 - own["EU"] / plain["EU"])

# %% [markdown]
# The members are too sure: alone, they need a temperature of {glue:text}`own_heat:.2f`. Their average is not, and asks
# for {glue:text}`shared_heat:.2f`. None of the three ways clearly lowered the NLL on the other half of the images, and
# the two that are fitted to the average raised it a little. By NLL, these runs cannot say whether scaling each member
# is worse than one shared temperature. It does change the split: against the unscaled ensemble, AU rises by
# {glue:text}`au_rise:.0%` and EU falls by {glue:text}`eu_fall:.0%`.
#
# Does the shared temperature change which measure finds errors best?

# %% tags=["hide-input"]
errors = summarise(select(shown_scaled, metric="auroc"), ["scaling", "measure"])
page.figure(
    all_measures(errors.replace({"none": "Unscaled", "before averaging": "Scaled before averaging"}), "scaling"),
    caption="Finding the average's errors. Scaling moves no measure by as much as 0.005. "
    f"{showing.error_bars(shown_scaled)}",
    alt="The AUROC of 17 measures without and with the temperature. The two panels look alike.",
    source=source,
)

# %% [markdown]
# Here it does not, but this temperature is close to 1. On sets with many classes, scaling matters more
# ({ref}`below <decision-expected>`), and {ref}`ood-detection` tries much larger changes.
#
# (decision-sets)=
# ## Sets that hold the truth
#
# A temperature promises nothing, and a rejected input gets no answer. A third way is to answer every input with a *set*
# of classes: all those whose probability reaches some threshold {cite:p}`sadinle2019`. The share of sets that hold the
# true class is their **coverage**. Which threshold gives 90%?
#
# Take nine calibration inputs, and note the probability that the model gave to the true class of each. A new input adds
# a tenth such number. All ten were drawn alike, so the new one is as likely to be the smallest as any other: the chance
# is 1 in 10. With the smallest of the nine as our threshold, the new set holds the truth nine times in ten.
#
# In general, the new number is equally likely to take each of $n + 1$ ranks. It falls below the $k$-th smallest of the
# $n$ others only if its rank is at most $k$. So the coverage is $1 - k / (n + 1)$, or more if there are ties. To reach
# a coverage $c$, take
#
# $$k = \lfloor (n + 1)(1 - c) \rfloor.$$
#
# This is **split conformal prediction**. If $k$ is 0, the calibration set is too small, and every class must go in.


# %%
def conformal(probs, labels, coverage):
    true = np.sort(probs[np.arange(len(labels)), labels])
    k = int((len(labels) + 1) * (1 - coverage) + 1e-9)  # 1 - 0.9 is just under 0.1
    return true[k - 1] if k else 0.0


nine = np.linspace(0.1, 0.9, 9)
assert conformal(np.c_[nine, 1 - nine], [0] * 9, coverage=0.9) == 0.1

probs = logits.double().softmax(-1).mean(1).numpy()
threshold = conformal(probs[::2], labels[::2], coverage=0.98)
in_set = probs[1::2] >= threshold

checked = calibration.conformal_threshold(probs[::2], labels[::2], coverage=0.98)
assert (in_set == calibration.conformal_sets(probs[1::2], checked)).all()

# %% [markdown]
# The argument never used that the model is any good. Let us try it on one that knows nothing: two classes, a random
# probability, and labels from a coin. The true class's probability is then uniform, so a threshold $q$ has the
# coverage $1 - q$.

# %%
n, k = 104, 10  # k = floor(105 * 0.1)
coverages = []
for _ in range(2000):
    guesses, coins = rng.dirichlet([1, 1], size=n), rng.integers(2, size=n)
    coverages.append(1 - calibration.conformal_threshold(guesses, coins, 0.9))

# %% tags=["hide-input"]
law = stats.beta(n + 1 - k, k)  # of one minus the k-th smallest of n uniform numbers
density = k * sp.binomial(n, k) * t ** (n - k) * (1 - t) ** (k - 1)
assert sp.Poly(t * density, t).integrate().eval(1) == 1 - sp.Rational(k, n + 1)
assert stats.kstest(coverages, law.cdf).pvalue > 1e-9
page.glue(mean_coverage=np.mean(coverages), exact_coverage=1 - k / (n + 1), short=np.mean(np.less(coverages, 0.9)))
page.figure(
    draw.coverages(coverages, law.pdf, target=0.9),
    caption=f"Coverage is right on average, but not for each calibration set. The bars are 2,000 simulated sets of {n} "
    f"inputs, and the curve is the exact law, Beta({n + 1 - k}, {k}).",
    alt="A histogram of coverages from about 80% to 97%, with a matching curve and a line at 90%.",
)

# %% [markdown]
# The mean coverage is {glue:text}`mean_coverage:.1%`, where the formula says {glue:text}`exact_coverage:.1%`. Yet
# {glue:text}`short:.0%` of the calibration sets fall short of 90%. This promise is weaker than that of the certified
# threshold: it holds *on average* over calibration sets, where the other holds for at least 95% of them. It is also an
# average over inputs, so the easy ones may make up for the hard ones.


# %% tags=["hide-input"]
def set_table(table):
    table = select(table, posterior="ensemble", metric=["coverage", "size"])
    table = table[(table["severity"] == 0) | (table["inputs"] == "all")]
    names = ("damaged, severity " + table["severity"].astype(str)).where(table["severity"] > 0, table["inputs"])
    shown = showing.crosstab(table.assign(Inputs=names), "Inputs", "metric")
    return shown.rename(columns={"coverage": "Coverage", "size": "Classes in a set"})


page.table(
    set_table(live_sets.table),
    caption="Sets for 98%, from the ensemble trained for this page. The hardest tenth has the highest entropy.",
    source=live_sets.source,
)

# %% tags=["hide-input"]
shown_sets, source = tables["decision.sets"], recorded["decision.sets"].source
page.table(
    set_table(shown_sets),
    caption=f"The same for the recorded ensembles. {showing.error_bars(shown_sets)}",
    source=source,
)
together = ranking(select(shown_sets, metric="rank-correlation"))
page.glue(with_tu=together["TU(B/C2)"], with_au=together["AU(C)"], with_eu=together["EU(C2)"])
held = ranking(select(shown_sets, metric="coverage", inputs="all"), "severity")
half = 2000 // 2  # of svhn-part's test images
page.glue(clean_coverage=held[0], shifted_coverage=held[5], half=half, split_luck=100 * np.sqrt(0.98 * 0.02 / half))

# %% [markdown]
# On clean images the coverage is {glue:text}`clean_coverage:.1%`, and its interval just misses 98%. That breaks no
# promise. All runs calibrate on the same {glue:text}`half:,` images and are tested on the same other half, so the
# interval leaves out the luck of that split. A share of 98% among so few images has a standard deviation of
# {glue:text}`split_luck:.1f` points, and each half adds such noise.
#
# The sets grow where the inputs are hard. On damaged images they grow too, but not enough: at severity 5 they hold the
# truth {glue:text}`shifted_coverage:.0%` of the time.
#
# A set's size is itself a measure of uncertainty. Which kind? Its rank correlation is {glue:text}`with_tu:.2f` with TU,
# {glue:text}`with_au:.2f` with AU and {glue:text}`with_eu:.2f` with EU. It is made from the average alone, so it cannot
# know *why* the average is unsure. Nor can this test tell: on clean images the three rise and fall together.
#
# (decision-expected)=
# ## What we expected
#
# We wrote down ten expectations before any run was recorded, and judge them by the rule of {ref}`claims`. On svhn-part
# eight hold, and two stay open. All ten verdicts are provisional until all planned runs exist. One of the eight shows
# why: a set's size follows entropy only a hair more closely than mutual information, and with one run fewer that was a
# tie, and failed.

# %% tags=["hide-input"]
page.table(
    decision_expectations.judged(tables),
    caption=f"Each expectation, with the value that decides it. {showing.error_bars(shown)}",
    source=source,
)

# %% [markdown]
# The other three training sets of {ref}`the recorded networks <posterior-samples-recorded>` have five times as many
# test images.

# %% tags=["hide-input"]
on_all = {name: records.described(name) for name in decision_expectations.EXPECTATIONS}
everywhere = {name: select(record.table, posterior="ensemble") for name, record in on_all.items()}
page.table(
    decision_expectations.on_each_set(everywhere).rename(columns=title).reset_index(),
    caption=f"The same expectations, for each training set's ensembles. {showing.error_bars(everywhere['decision'])}",
    source=on_all["decision"].source,
)
heated = select(everywhere["decision.temperature"], dataset="tiny-imagenet")
scaled = ranking(select(heated, metric="auroc", measure="EU(C2)"), "scaling")
page.glue(tiny_heat=ranking(select(heated, metric="temperature"), "scaling")["before averaging"])
page.glue(tiny_gain=scaled["before averaging"] - scaled["none"])

# %% [markdown]
# All ten hold on CIFAR-10, and on every set the obvious threshold misses too often. With many classes, scaling changes
# the order of the inputs: on Tiny-ImageNet a temperature of {glue:text}`tiny_heat:.2f` raises the AUROC of mutual
# information by {glue:text}`tiny_gain:.3f`. That ensemble is also wrong so often that, at a risk of 5%, a certified
# threshold accepts almost nothing, with the baseline or with entropy.

# %% tags=["remove-input"]
other_runs.show(page, "decision", "The share accepted at each certified risk", by_measure)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} What can we promise?
# :label: decision-1
# A threshold was fixed beforehand. It accepts `inputs` calibration inputs, and `errors` of them are wrong. Write a
# function that returns the lowest risk that this certifies. Check it by hand for no errors: at 95%, the answer is
# close to 3 / `inputs`.
# ```


# %% tags=["exercise"]
def lowest_risk(errors, inputs, confidence):
    return ...


check("decision-1", lowest_risk)

# %% [markdown] tags=["solution"]
# ```{solution-start} decision-1
# :class: dropdown
# ```
# The chance $p$ falls as $r$ rises, so solve $p = \delta$ for $r$. This is the upper bound of Clopper and Pearson. With
# no errors, $(1 - r)^m = 0.05$ gives $r \approx -\log(0.05) / m \approx 3 / m$.

# %% tags=["solution"]
from scipy.optimize import brentq


def lowest_risk(errors, inputs, confidence):
    return brentq(lambda r: stats.binom.cdf(errors, inputs, r) - (1 - confidence), 0, 1)


assert check("decision-1", lowest_risk)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} After averaging
# :label: decision-2
# Write a function that takes logits of shape (inputs, samples, classes), and returns the average's probabilities,
# scaled *after* averaging. Show that this never changes the predicted class. Can scaling before averaging change it?
# ```


# %% tags=["exercise"]
def scale_after(logits, temperature):
    return ...


check("decision-2", scale_after)

# %% [markdown] tags=["solution"]
# ```{solution-start} decision-2
# :class: dropdown
# ```
# A root keeps the order of the probabilities, so the class stays. Scaling before averaging can change it. Near $T = 0$
# each member casts one vote, so two hesitant members beat one that is sure. At $T = 1$ the sure one may win.


# %% tags=["solution"]
def scale_after(logits, temperature):
    average = special.softmax(logits, axis=-1).mean(axis=1)
    return special.softmax(np.log(average) / temperature, axis=-1)


assert check("decision-2", scale_after)
three = np.log([[0.6, 0.4], [0.6, 0.4], [0.01, 0.99]])
winners = [special.softmax(three / each, axis=-1).mean(0).argmax() for each in (0.1, 1)]
assert winners == [0, 1]

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A promise for every class
# :label: decision-3
# If one patient in twenty is ill, sets can cover 95% and never hold "ill". Write a function that returns one threshold
# for each class, so that the inputs of *every* class are covered at the rate `coverage`. `probs` has the shape
# (inputs, classes). What happens to a rare class?
# ```


# %% tags=["exercise"]
def class_thresholds(probs, labels, coverage):
    return ...


check("decision-3", class_thresholds)

# %% [markdown] tags=["solution"]
# ```{solution-start} decision-3
# :class: dropdown
# ```
# A new input of one class is drawn like the calibration inputs of that class, so the argument from ranks holds within
# each class. A class with fewer than $c / (1 - c)$ inputs gets the threshold 0, and is in every set.


# %% tags=["solution"]
def class_thresholds(probs, labels, coverage):
    groups = [labels == each for each in range(probs.shape[1])]
    return [conformal(probs[own], labels[own], coverage) for own in groups]


assert check("decision-3", class_thresholds)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Cut where a test certifies the risk, not where the calibration set just meets it.**
#
# - `metrics.risk_threshold` keeps the error rate among the accepted below your target, for at least 95% of calibration
#   sets. It is safe with any score that was chosen beforehand, and a better score accepts more.
# - `calibration.temperature` fits one temperature to the average model. It promises nothing, and it moves AU and EU, so
#   set any threshold afterwards, on other inputs.
# - `calibration.conformal_threshold` gives sets that hold the truth at the rate that you ask for, on average over
#   inputs and calibration sets.
#
# Both promises need new inputs that are drawn like the calibration inputs. When the data change, label some and
# calibrate again. {ref}`own-model` shows the report, which computes all three for your model.

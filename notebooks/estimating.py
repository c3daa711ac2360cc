# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (estimating)=
# # Estimating from samples
#
# The nine measures are averages over a posterior, and nobody has the posterior of a neural network. We have ten
# networks. **How far are the numbers from ten samples from those of the whole posterior, and what can they still tell
# us?**
#
# You need the table of {ref}`nine-measures` and {ref}`identities`. An estimator's *bias* is its error on average, over
# all the sample sets that we might have drawn. Its *spread* is its standard deviation over those sets.

# %% tags=["parameters", "hide-cell"]
seed = 0

# %% tags=["hide-cell"]
import itertools

import numpy as np
import pandas as pd
import sympy as sp
import torch
from scipy.special import rel_entr, softmax
from scipy.stats import entropy, spearmanr
from sklearn.datasets import load_digits

from uqbook import MEASURES, decompose, dirichlet, metrics, plots
from uqbook.exercises import check
from uqbook.page import Page
from uqbook.symbolic import KL, Average, ClassSum, Derivation, K, Named, measure, p_D, p_w, w

page = Page("estimating", seed=seed)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Two models, two draws
#
# Take a posterior that holds just two models, equally likely. One predicts $(0.9, 0.1)$ and the other $(0.1, 0.9)$. We
# draw two samples and treat them as if they were the posterior. Four draws are possible.

# %% tags=["hide-input"]
models = np.array([[0.9, 0.1], [0.1, 0.9]])
draws = list(itertools.product([0, 1], repeat=2))
shown = ["AU(B)", "AU(C)", "EU(C2)", "EU(C3)"]

pencil = pd.DataFrame(dict(decompose(probs=models[np.array(draws)])))[shown]
pencil.index = pd.Index([f"models {a + 1} and {b + 1}" for a, b in draws], name="Draw")
pencil.loc["mean of the four"] = pencil.mean()
pencil.loc["whole posterior"] = pd.Series(dict(decompose(probs=models)))
assert np.allclose(pencil.loc["mean of the four", "EU(C2)":], pencil.loc["whole posterior", "EU(C2)":] / 2)
page.table(pencil, caption="Two draws of the four see no disagreement at all, so EU is on average half its true value.")

# %% [markdown]
# Half the time we draw the same model twice and see no disagreement. No draw shows *more* disagreement than there is,
# so the errors do not cancel. A small sample looks more unanimous than the posterior that it came from.
#
# (estimating-estimators)=
# ## Replace each expectation by a mean
#
# That is the whole recipe of {cite:t}`schweighofer2024` (appendix A.2). With samples $p_1, \dots, p_N$ for the
# predicting model and $q_1, \dots, q_M$ for the truth, and their means $\bar p$ and $\bar q$, row C becomes
#
# $$
# \begin{aligned}
# \mathrm{EU(C1)} &\approx \frac1N \sum_{n=1}^N \mathrm{KL}(p_n \,\|\, p_{\tilde w}), \\
# \mathrm{EU(C2)} &\approx \frac1N \sum_{n=1}^N \mathrm{KL}(p_n \,\|\, \bar q), \\
# \mathrm{EU(C3)} &\approx \frac1{NM} \sum_{n=1}^N \sum_{m=1}^M \mathrm{KL}(p_n \,\|\, q_m).
# \end{aligned}
# $$
#
# Row A has $p_w$ in the place of $p_n$, and row B has $\bar p$. We call these the *plain* estimators. Here are all nine
# in a few lines, checked against the library.

# %%
p, q = rng.dirichlet([1, 2, 3], size=5), rng.dirichlet([1, 2, 3], size=3)
rows = {"A": p[:1], "B": p.mean(0, keepdims=True), "C": p}
columns = {"1": q[-1:], "2": q.mean(0, keepdims=True), "3": q}


def mean_divergence(left, right):
    return np.mean([rel_entr(a, b).sum() for a in left for b in right])


result = decompose(probs=p, truth=q)
for row, column in itertools.product(rows, columns):
    aleatoric = entropy(rows[row], axis=1).mean()
    epistemic = mean_divergence(rows[row], columns[column])
    assert np.isclose(result[f"AU({row})"], aleatoric)
    assert np.isclose(result[f"EU({row}{column})"], epistemic)
    assert np.isclose(result[f"TU({row}{column})"], aleatoric + epistemic)

# %% [markdown]
# (estimating-two-sets)=
# ## One sample set or two
#
# Usually one set plays both parts, so that $q_n = p_n$. The cell above used two, through `truth=`, as you would to
# predict with a small ensemble and let a larger, more varied one stand for the truth. EU(C2) is then more than the
# mutual information, by however much the two averages disagree ({ref}`identities-two-sets`).

# %%
assert np.isclose(result["EU(C2)"], result["mutual_information"] + result["EU(B2)"])

# %% [markdown]
# From now on we use one set of $N$ independent samples.
#
# (estimating-bias)=
# ## The bias of EU(C3) is known exactly
#
# The plain estimate of EU(C3) averages over $N^2$ pairs. In $N$ of them a sample meets itself. In the other $N(N - 1)$
# it meets an independent sample, which is what the definition asks for.

# %% tags=["hide-input"]
N = sp.Symbol("N", positive=True)
with_itself = Average(KL(p_w, p_w), w)
estimate = Named(
    r"\mathrm{E}\big[\widehat{\mathrm{EU}}\mathrm{(C3)}\big]",
    (N * with_itself + N * (N - 1) * measure("EU(C3)")) / N**2,
)
shrinkage = Named(r"\tfrac{N - 1}{N}\,\mathrm{EU(C3)}", (N - 1) / N * measure("EU(C3)"))
(
    Derivation(estimate)
    .step("Divide each count of pairs by all of them.", with_itself / N, shrinkage)
    .step("No model diverges from itself.", shrinkage)
)

# %% [markdown]
# Sympy took that count of pairs from us, and checked only the algebra. So let us also start from the estimator itself.
# Take any two models, one with the posterior probability $\pi$, and list every set of samples that could be drawn.

# %% tags=["symbolic"]
pi, forward, backward = sp.symbols("pi D_01 D_10", positive=True)
chance, divergence = [pi, 1 - pi], sp.Matrix([[0, forward], [backward, 0]])
true = pi * (1 - pi) * (forward + backward)  # EU(C3)

for size in (2, 3, 4):
    expected = 0
    for drawn in itertools.product([0, 1], repeat=size):
        estimate = sum(divergence[i, j] for i in drawn for j in drawn) / size**2
        expected += sp.prod(chance[i] for i in drawn) * estimate
    assert sp.expand(expected - sp.Rational(size - 1, size) * true) == 0

# %% [markdown]
# Ten samples give nine tenths of the true value on average, whatever the posterior. Multiplying by $N / (N - 1)$
# removes the bias. It is the correction that turns $N$ into $N - 1$ in a sample variance, and it applies to EU(A3) and
# EU(C1) too when their single model is one of the samples.
#
# (estimating-jackknife)=
# ## A jackknife for EU(C2)
#
# The mutual information is AU(B) − AU(C). The second part is a mean of entropies, and unbiased. The first is the
# entropy of a mean, and that is too low: $\bar p$ scatters around $p_\mathcal{D}$, and entropy is concave. Expand the
# entropy to second order. The first-order term averages to zero, and each class's variance shrinks as $1 / N$, which
# leaves
#
# $$
# \text{bias} \approx -\frac{1}{2N} \sum_k \frac{\mathrm{Var}[p_w(k)]}{p_\mathcal{D}(k)} .
# $$
#
# That the higher orders can be dropped is *assumed*: sympy does not check it, and the simulation below tests it. Under
# a Dirichlet posterior whose parameters sum to $\alpha_0$ (see {ref}`dirichlet`), the sum has a closed form.

# %% tags=["hide-input"]
alpha_0, x = sp.symbols("alpha_0 x", positive=True)
curvature = sp.diff(-x * sp.log(x), x, 2).subs(x, p_D)
variance = Named(r"\mathrm{Var}[p_w(k)]", p_D * (1 - p_D) / (alpha_0 + 1))
(
    Derivation(Named(r"\text{leading bias}", ClassSum(curvature * variance / (2 * N))))
    .step(r"The second derivative of $-x \log x$ is $-1 / x$.", -ClassSum(variance / p_D) / (2 * N))
    .step("Put in the Dirichlet's variance.", -ClassSum(1 - p_D) / (2 * N * (alpha_0 + 1)))
    .step("The probabilities sum to one.", (1 - K) / (2 * N * (alpha_0 + 1)))
)

# %% [markdown]
# For a real posterior we do not know that constant. The *jackknife* {cite:p}`quenouille1956,efron1993` does without it.
# Let $I_N$ be the plain estimate, and $I_{N-1}$ the mean of the $N$ estimates that each leave one sample out. The
# second is more biased than the first by a known factor, so we can extrapolate. Suppose that the expected value of
# $I_N$ is $I + a / N + b / N^2$.

# %% tags=["hide-input"]
information, a, b = sp.symbols("I a b")
whole, left_out = (information + a / size + b / size**2 for size in (N, N - 1))
(
    Derivation(Named(r"\mathrm{E}[N I_N - (N - 1) I_{N-1}]", N * whole - (N - 1) * left_out))
    .step("Put in both expectations.", N * information, a, b / N, -((N - 1) * information), -a, -b / (N - 1))
    .step("The terms in $a$ cancel.", information, -b / (N * (N - 1)))
)

# %% [markdown]
# The bias now falls as $1 / N^2$. `decompose(..., corrected=True)` applies both corrections, and gets EU(B3) as their
# difference.
#
# ## Measuring bias and spread
#
# We need a posterior whose measures are known exactly, and the Beta(2, 3) of {ref}`two-kinds` is one. We draw many
# sample sets of each size and compare. Row A and column 1 get two fixed models.

# %%
sizes, repeats = [2, 3, 5, 10, 20, 50], 20_000
models = {"predictor": [0.3, 0.7], "reference": [0.6, 0.4]}
exact = dirichlet.decompose([2, 3], **models)

samples, plain, corrected = {}, {}, {}
for size in sizes:
    samples[size] = rng.dirichlet([2, 3], size=(repeats, size))
    plain[size] = decompose(probs=samples[size], **models)
    corrected[size] = decompose(probs=samples[size], **models, corrected=True)

    error = corrected[size]["EU(C3)"] - exact["EU(C3)"]
    assert abs(error.mean()) < 5 * error.std() / np.sqrt(repeats)

# %% tags=["hide-input"]
epistemic = ["EU(C2)", "EU(B3)", "EU(C3)"]


def against_size(statistic, label):
    """One panel for the plain estimators and one for the corrected, each relative to the true value."""
    fig, axes = plots.subplots(1, 2, height=3.3, sharey=True)
    for ax, title, results in zip(axes, ["plain", "corrected"], [plain, corrected], strict=True):
        for name in epistemic:
            values = [statistic(results[size][name] / exact[name]) for size in sizes]
            ax.plot(sizes, values, marker=plots.marker(name), color=plots.colour(name), label=name, markersize=5)
        ax.set(xscale="log", xlabel="samples N", title=title)
        ax.set_xticks(sizes, labels=sizes)
        ax.minorticks_off()
    axes[0].set_ylabel(label)
    axes[1].legend()
    return fig, axes


fig, axes = against_size(np.mean, "mean estimate / true value")
for ax in axes:
    ax.axhline(1, color="grey", linewidth=1, zorder=0)
page.figure(
    fig,
    caption="Plain estimates are too low, by about one part in N. The corrections remove nearly all of that. "
    f"Each point is the mean over {repeats:,} sample sets.",
    alt="Mean estimate over true value against the number of samples, for three measures of EU under a Beta(2, 3) "
    "posterior. The plain curves climb from about a half towards one. The corrected ones stay close to one.",
)

# %% [markdown]
# The live figure in {ref}`two-kinds` shows the same bias for a Beta posterior of your choice. But bias is an average
# over many sample sets. You have only one, so the spread matters as well.

# %% tags=["hide-input"]
fig, axes = against_size(np.std, "spread / true value")
axes[0].set_ylim(bottom=0)
page.figure(
    fig,
    caption=f"The spread falls slowly, and the corrections add to it. Each point is from {repeats:,} sample sets.",
    alt="Standard deviation over true value against the number of samples. It falls from around one to around a "
    "fifth, and is higher for the corrected estimators when samples are few.",
)


# %% [markdown]
# Here are all the measures at $N = 10$. Not every bias is downward. The noise in $\bar p$ looks like disagreement with
# a fixed model, so EU(A2) and EU(B1) come out too high. The library's corrections leave A2 as it is.


# %% tags=["hide-input"]
def errors(results):
    error = pd.DataFrame({name: results[name] - exact[name] for name in MEASURES})
    return pd.DataFrame({"bias": error.mean(), "spread": error.std()})


exact |= {f"TU(B/C{column})": exact[f"TU(C{column})"] for column in "123"}
at_ten = pd.concat({"plain": errors(plain[10]), "corrected": errors(corrected[10])}, axis=1).round(3) + 0.0
at_ten.insert(0, ("", "true"), pd.Series(exact, dtype=float))
page.table(
    at_ten.rename_axis("Measure"),
    caption="Every measure from ten samples of Beta(2, 3), in nats. The spread is larger than the bias throughout. "
    "The predictor and the reference are fixed, so A1 and AU(A) need no samples.",
)

ratio = plain[10]["EU(C2)"] / exact["EU(C2)"]
independent = decompose(probs=samples[10], truth=rng.dirichlet([2, 3], size=(repeats, 10)))
page.glue(
    true_c2=exact["EU(C2)"],
    plain_c2=plain[10]["EU(C2)"].mean(),
    predicted_c2=exact["EU(C2)"] - 1 / (2 * 10 * 6),
    corrected_c2=corrected[10]["EU(C2)"].mean(),
    two_set_c2=independent["EU(C2)"].mean(),
    low=np.quantile(ratio, 0.05),
    high=np.quantile(ratio, 0.95),
)

# %% [markdown]
# The true mutual information is {glue:text}`true_c2:.4f`. Ten samples give {glue:text}`plain_c2:.4f` on average, where
# the expansion predicted {glue:text}`predicted_c2:.4f`, and the jackknife gives {glue:text}`corrected_c2:.4f`. Ten more
# samples as a separate `truth` would not help. No sample meets itself then, but the noise in $\bar q$ counts as
# disagreement, and the estimate overshoots to {glue:text}`two_set_c2:.4f`.
#
# ## What ten samples can tell
#
# In nine sets out of ten, the plain mutual information lies between {glue:text}`low:.2f` and {glue:text}`high:.2f`
# times the truth. So ten samples give the order of magnitude of EU and little more. Fortunately most tasks only ask
# which of two inputs is the more uncertain. Give one input the Beta(2, 3) posterior and the other a narrower one with
# the same mean. How often do the estimates come out in the right order?

# %% tags=["hide-input"]
narrowing = np.array([1, 1.25, 1.6, 2.1, 3, 4.3, 6.5, 11])
factors = np.array([exact["EU(C2)"] / dirichlet.decompose([2 * c, 3 * c])["EU(C2)"] for c in narrowing])
pairs, ordered = 5_000, {}
for size in (3, 10, 50):
    narrower = [decompose(probs=rng.dirichlet([2 * c, 3 * c], size=(pairs, size)))["EU(C2)"] for c in narrowing]
    ordered[size] = [np.mean(plain[size]["EU(C2)"][:pairs] > estimates) for estimates in narrower]

fig, ax = plots.subplots(height=3.3)
for (size, shares), style in zip(ordered.items(), [":", "-", "--"], strict=True):
    ax.plot(factors, shares, style, color=plots.colour("EU(C2)"), label=f"{size} samples")
ax.set(xscale="log", xlabel="ratio of the two true values of EU(C2)", ylabel="share in the right order")
ax.set_xticks([1, 2, 3, 5, 10], labels=[1, 2, 3, 5, 10])
ax.minorticks_off()
ax.legend()
page.figure(
    fig,
    caption=f"Ten samples resolve large differences in EU, not small ones. Each point is {pairs:,} pairs of inputs.",
    alt="The share of correctly ordered pairs rises from a half towards one as the true ratio grows, fastest with "
    "fifty samples and slowest with three.",
)
page.glue(
    small=factors[1] - 1, small_share=ordered[10][1], large=factors[5], large_share=ordered[10][5], missed=0.95**10
)

# %% [markdown]
# With ten samples, a true difference of {glue:text}`small:.0%` is ordered rightly {glue:text}`small_share:.0%` of the
# time, and a factor of {glue:text}`large:.1f` is ordered rightly {glue:text}`large_share:.0%` of the time. The
# correction of EU(C3) changes none of its orderings, since it scales every input alike.
#
# Nor can any correction supply what the samples never saw. If one model in twenty disagrees with all the others, ten
# samples miss it altogether {glue:text}`missed:.0%` of the time.
#
# (estimating-arithmetic)=
# ## Errors of arithmetic
#
# More samples cure none of the errors in this section. Three habits are common: adding an $\epsilon$ inside each
# logarithm to avoid $\log 0$, computing in float32, and storing probabilities in float16. The code of
# {cite:t}`schweighofer2024` stores float16 and adds $\epsilon = 10^{-10}$. Here are the usual formulas under each
# habit.


# %%
def usual(p, epsilon):
    """EU(C2) and EU(C3), each as a total minus the expected entropy."""
    mean, log_p = p.mean(1), np.log(p + epsilon)
    aleatoric = -(p * log_p).sum(-1).mean(-1)
    return {
        "EU(C2)": -(mean * np.log(mean + epsilon)).sum(-1) - aleatoric,
        "EU(C3)": -(mean * log_p.mean(1)).sum(-1) - aleatoric,
    }


habits = {
    "epsilon": lambda z: usual(softmax(np.float64(z), -1), 1e-10),
    "float32": lambda z: usual(softmax(z, -1), 1e-37),  # only to avoid log 0
    "float16, epsilon": lambda z: usual(np.float32(np.float16(softmax(z, -1))), 1e-10),
}

# %% [markdown]
# We try them on random logits, raising one class ever further above the rest. `decompose` supplies the right answers:
# it works in float64 on the logits, and its tests compare it with high-precision arithmetic.

# %% tags=["hide-input"]
gaps = np.arange(0, 41, 2)
noise = rng.normal(size=(500, 1, 10)) + rng.uniform(0.2, 1.5, size=(500, 1, 1)) * rng.normal(size=(500, 10, 10))


def agreement(values, truth):
    """The rank correlation. Values that are all alike have no order left."""
    return spearmanr(values, truth).statistic if np.ptp(values) else 0.0


records = []
for lead in gaps:
    logits = (noise + lead * np.eye(10)[0]).astype("float32")
    truth = decompose(logits=logits)["EU(C2)"]
    for habit, compute in habits.items():
        values = compute(logits)["EU(C2)"]
        records.append((lead, habit, np.median(np.abs(values / truth - 1)), agreement(values, truth)))
sweep = pd.DataFrame(records, columns=["lead", "habit", "error", "ranking"])

fig, (left, right) = plots.subplots(1, 2, height=3.6)
for (habit, part), style in zip(sweep.groupby("habit", sort=False), ["-", "--", ":"], strict=True):
    left.plot(part["lead"], part["error"], style, label=habit)
    right.plot(part["lead"], part["ranking"], style)
left.set(yscale="log", xlabel="lead of the top logit", ylabel="median relative error", title="value")
right.set(xlabel="lead of the top logit", ylabel="rank correlation with exact", title="ranking")
fig.legend(loc="outside upper center", ncols=3)
page.figure(
    fig,
    caption="The epsilon and float16 lose the mutual information of confident models for good; float32 in a band. "
    f"Each point is {len(noise)} random inputs with ten samples and ten classes.",
    alt="Two panels against the lead of the top logit. With an epsilon or float16 the relative error grows to one and "
    "the rank correlation collapses, float16 first. Float32 is worst at a lead of about twenty, and then recovers.",
)

# %% [markdown]
# Among confident models, the disagreement lives in the small probabilities. Float16 rounds those to 0, and the epsilon
# hides whatever is smaller than itself. Float32 keeps them. Its trouble is the top probability, whose rounding error
# swamps them until it rounds to exactly 1 and drops out. Nearly identical samples are a worse hazard for float32: EU is
# then a tiny difference of two large entropies, and comes out as noise (see {ref}`speed`).
#
# Do trained networks go there? We train ten small ones on half of scikit-learn's 8 × 8 digits, and score the other
# half.

# %% tags=["hide-cell"]
torch.manual_seed(seed)
images, labels = load_digits(return_X_y=True)
images, labels = torch.tensor(images / 16, dtype=torch.float32), torch.tensor(labels)
train, test = torch.randperm(len(labels)).chunk(2)

members = []
for _ in range(10):
    network = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.03)
    for _ in range(150):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(images[train]), labels[train]).backward()
        optimiser.step()
    members.append(network(images[test]).detach())
logits = torch.stack(members, dim=1).numpy()
wrong = softmax(logits, -1).mean(1).argmax(-1) != labels[test].numpy()

# %% tags=["hide-input"]
truth = decompose(logits=logits)
versions = {"exact": truth} | {habit: compute(logits) for habit, compute in habits.items()}
damage = pd.DataFrame(
    [
        {
            "Measure": name,
            "Arithmetic": habit,
            "spoiled": np.mean(np.abs(values[name] / truth[name] - 1) > 0.1),
            "rank correlation": agreement(values[name], truth[name]),
            "AUROC": metrics.auroc(values[name], wrong),
        }
        for name in ("EU(C2)", "EU(C3)")
        for habit, values in versions.items()
    ]
).set_index(["Measure", "Arithmetic"])
page.table(
    damage,
    caption=f"What the habits do to an ensemble's EU on {len(wrong)} digits. "
    "Spoiled is the share of values that are off by more than a tenth. "
    f"The AUROC is for finding its {wrong.sum()} mistakes.",
)
stored = decompose(probs=softmax(logits, -1).astype("float16"))
page.glue(
    spoiled=damage.loc[("EU(C2)", "float16, epsilon"), "spoiled"],
    auroc_change=damage["AUROC"].groupby("Measure").agg(np.ptp).max(),
    infinite=np.isinf(stored["EU(C3)"]).mean(),
)

# %% [markdown]
# Float16 storage moves the mutual information of {glue:text}`spoiled:.0%` of these inputs by more than a tenth. Yet no
# AUROC moves by more than {glue:text}`auroc_change:.4f`, because the damage is among the most confident inputs and the
# mistakes are elsewhere. Without its epsilon, float16 makes EU(C3) infinite for {glue:text}`infinite:.0%` of the
# inputs: a probability that one member rounds to zero survives in another.
#
# So store logits. If all you have is probabilities with zeros in them, say openly what you assume instead.
# `decompose(..., smoothing=s)` mixes every distribution with a share $s$ of the uniform one. Unlike an epsilon, that
# leaves true distributions, so the identities hold and nothing is negative.
#
# ## Exercises
#
# ```{exercise} Correct an estimate
# :label: estimating-1
# An ensemble of four has a plain EU(C3) of 0.36 nats at some input. What is the unbiased estimate?
# ```

# %% tags=["exercise"]
answer = ...
check("estimating-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} estimating-1
# :class: dropdown
# ```
# Four of the sixteen pairs are zero by construction. Average over the other twelve.

# %% tags=["solution"]
answer = 0.36 * 4 / 3
assert check("estimating-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Write the jackknife
# :label: estimating-2
# Write a function that takes a NumPy array of probabilities, samples × classes, and returns the jackknife estimate of
# the mutual information. You may call `decompose`, but not with `corrected=True`.
# ```


# %% tags=["exercise"]
def jackknife(p):
    return ...


check("estimating-2", jackknife)

# %% [markdown] tags=["solution"]
# ```{solution-start} estimating-2
# :class: dropdown
# ```
# Stack the $N$ sets that leave one sample out, and treat them as $N$ inputs.


# %% tags=["solution"]
def jackknife(p):
    size = len(p)
    left_out = np.stack([np.delete(p, n, axis=0) for n in range(size)])
    whole, parts = (decompose(probs=each)["EU(C2)"] for each in (p, left_out))
    return size * whole - (size - 1) * parts.mean()


assert check("estimating-2", jackknife)
assert np.isclose(jackknife(p), decompose(probs=p, corrected=True)["EU(C2)"])

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Always too low
# :label: estimating-3
# Prove that the plain estimate of the mutual information is too low on average, for any posterior and any $N$, by
# exactly $\mathrm{E}[\mathrm{KL}(\bar p \,\|\, p_\mathcal{D})]$. Then show that the estimate never exceeds $\log N$.
# ```

# %% [markdown] tags=["solution"]
# ```{solution} estimating-3
# :class: dropdown
# The estimate of AU(C) is unbiased, so the shortfall is $\mathrm{H}(p_\mathcal{D}) - \mathrm{E}[\mathrm{H}(\bar p)]$.
# Write $\mathrm{H}(\bar p) = \mathrm{CE}(\bar p; p_\mathcal{D}) - \mathrm{KL}(\bar p \,\|\, p_\mathcal{D})$. The
# cross-entropy is linear in $\bar p$, whose expectation is $p_\mathcal{D}$, so it averages to
# $\mathrm{H}(p_\mathcal{D})$. The expected divergence remains, and it is not negative.
#
# For the bound, $\bar p(k) \ge p_n(k) / N$ for each class. So every ratio in $\mathrm{KL}(p_n \,\|\, \bar p)$ is at
# most $N$, and the divergence is at most $\log N$.
# ```

# %% [markdown]
# ```{exercise} Where the jackknife falls short
# :label: estimating-4
# Beta(2, 3) is a gentle posterior. Try a Dirichlet with every parameter 0.1, whose models are each sure of a few
# classes. With ten samples, how much of the mutual information do the two estimators find as the number of classes
# grows from 2 to 100? Then make the parameters smaller still, and explain what you see.
# ```

# %% tags=["exercise"]
alpha = np.full(100, 0.1)
...

# %% [markdown] tags=["solution"]
# ```{solution-start} estimating-4
# :class: dropdown
# ```
# The expansion in $1 / N$ assumes that the samples have seen every class that matters. When each model favours other
# classes, ten samples have not, and the plain estimate cannot pass $\log 10$ whatever the truth. The jackknife does
# well while the truth is below that ceiling. In the last row it recovers only part of what is missing.

# %% tags=["solution"]
for classes, parameter in [(2, 0.1), (10, 0.1), (100, 0.1), (100, 0.01)]:
    alpha = np.full(classes, parameter)
    probs = rng.dirichlet(alpha, size=(1_000, 10))  # 1,000 sets of ten samples
    true = dirichlet.decompose(alpha)["EU(C2)"]
    low = decompose(probs=probs)["EU(C2)"].mean()
    better = decompose(probs=probs, corrected=True)["EU(C2)"].mean()
    print(f"{classes:>3} classes of {parameter:<4}: true {true:.2f}", end=", ")
    print(f"plain {low:.2f}, jackknife {better:.2f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# - **Samples look too unanimous.** The plain EU(C3) has expectation $(N - 1) / N$ times the truth, and the mutual
#   information is low by a term in $1 / N$. `corrected=True` removes the first bias and most of the second. Use it when
#   you compare ensembles of different sizes.
# - **The spread matters more.** On Beta(2, 3), ten samples fix EU only to within a factor of two or three. They rank
#   inputs whose EU differs severalfold, and little finer.
# - **Arithmetic can cost more than sampling** on confident inputs, though it barely moved the detection of mistakes
#   here. Keep logits, and add no epsilon.
#
# All of this assumes independent samples from the posterior that you care about. Networks trained from different seeds
# are independent, but of a distribution that nobody has shown to be the posterior, and no correction closes that gap.
# {ref}`posterior-samples` looks at what the usual methods really draw.

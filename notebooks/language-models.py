# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (language-models)=
# # Language models
#
# **A language model is a classifier that is asked again and again. Do the measures still work?**
#
# At each position it gives a distribution over the next *token*, a word or a piece of one. So every token has all the
# measures of {ref}`nine-measures`. Two things are new. We may want the uncertainty of a whole text, and we cannot
# afford an ensemble. {cite:t}`schweighofer2024` leave such models to future work, and {cite:t}`malinin2021` treat the
# first question at length. You need the split TU = AU + EU, and the AUROC of {ref}`misclassification`.

# %% tags=["parameters", "hide-cell"]
profile = "quick"
device = "cpu"
seed = 0
data = None
scheduler = None
parts = None

# %% tags=["setup", "hide-cell"]
import itertools

import numpy as np
import pandas as pd
import sympy as sp
import torch
from scipy import special

import uqbook
from uqbook import metrics, plots
from uqbook.evidence import language, other_runs, records
from uqbook.evidence.claims.criteria import AS_EXPECTATION
from uqbook.evidence.intervals import ranking, select, summarise
from uqbook.exercises import check
from uqbook.lab import Ensemble
from uqbook.lab.datasets.texts import ENGLISH, Passages
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.language import ALPHABET, encode
from uqbook.lab.studies.language import Language
from uqbook.page import Page
from uqbook.plots import passages
from uqbook.plots import scores as draw

page = Page("language-models", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)

# %% [markdown]
# ## The tempting mistake
#
# Take the smallest language there is: two tokens, heads and tails. One member gives heads the probability 0.9 at every
# position, and the other 0.1. What is the epistemic uncertainty of a text of two tokens? It is tempting to add those
# of the tokens. But a text is just one class among four, so we can also ask `decompose` directly.

# %%
coins = np.array([[0.9, 0.1], [0.1, 0.9]])  # (members, tokens)
texts = np.array([np.outer(p, p).ravel() for p in coins])  # HH, HT, TH, TT

one_token = uqbook.decompose(probs=coins)["mutual_information"]
two_tokens = uqbook.decompose(probs=texts)["mutual_information"]
print(f"added: {2 * one_token:.3f}, true: {two_tokens:.3f}, log 2: {np.log(2):.3f}")

# %% [markdown]
# The sum is too large, and even impossible. Mutual information is what the text would tell us about which member is
# right, and with two members there are only $\log 2$ nats to learn. The sum counts the same lesson twice: after one
# head we already favour the first member, so the second token has less to teach.
#
# (language-models-chain-rule)=
# ## The chain rule
#
# Let $y_{<t}$ be the tokens before position $t$, the *prefix*. Each of the $N$ members gives a text the probability
# $p_w(y) = \prod_t p_w(y_t \mid y_{<t})$, and the average model is $p_\mathcal{D}(y) = \frac1N \sum_w p_w(y)$. Divide
# the average's probability of $t$ tokens by that of the first $t - 1$, and you have its next token:
#
# $$
# p_\mathcal{D}(y_t \mid y_{<t}) = \sum_w \pi_w \, p_w(y_t \mid y_{<t}), \qquad
# \pi_w = \frac{p_w(y_{<t})}{\sum_v p_v(y_{<t})}.
# $$
#
# This is Bayes' rule. The prefix is data, and the weights $\pi_w$ are the posterior over the members after reading it.
# Give a token the usual three measures, but with these weights in place of $1/N$:
#
# $$
# \begin{aligned}
# \mathrm{TU}_t &= \mathrm{H}\big(p_\mathcal{D}(\cdot \mid y_{<t})\big), \\
# \mathrm{AU}_t &= \textstyle\sum_w \pi_w \, \mathrm{H}\big(p_w(\cdot \mid y_{<t})\big), \\
# \mathrm{EU}_t &= \mathrm{TU}_t - \mathrm{AU}_t.
# \end{aligned}
# $$
#
# ```{prf:proposition} The chain rule
# :label: language-models-chain
# For texts of a fixed length, the entropy TU, the expected entropy AU and the mutual information EU of the whole text
# are each the sum of the tokens', averaged over prefixes that the average model writes:
#
# $$\mathrm{EU} = \sum_t \mathbb{E}_{y_{<t} \sim p_\mathcal{D}} [\mathrm{EU}_t],$$
#
# and likewise for TU and AU.
# ```
#
# The proof has three steps.
#
# 1. For any model $p$, the logarithm turns the product over tokens into a sum. Averaging over texts gives the chain
#    rule of entropy {cite:p}`cover2006`: $\mathrm{H}(p) = \sum_t \sum_{y_{<t}} p(y_{<t}) \, \mathrm{H}(p(\cdot \mid
#    y_{<t}))$. With $p = p_\mathcal{D}$, that is the claim for TU.
# 2. Apply the same to each member, and average. A member's entropy after a prefix then has the factor
#    $\frac1N p_w(y_{<t})$, which is $p_\mathcal{D}(y_{<t}) \, \pi_w$. That is the claim for AU.
# 3. Subtract the second from the first.
#
# Here are both sides as code. `steps[t]` holds the members' predictions after every prefix of `t` tokens, with the
# shape (members, prefixes, tokens). The left side lists all texts.


# %%
def extended(likelihood, step):
    """Each member's probability of every prefix that is one token longer."""
    return (likelihood[:, :, None] * step).reshape(len(step), -1)


def by_enumeration(steps, entr=special.entr):  # entr(p) is -p log p
    likelihood = steps[0][:, 0]
    for step in steps[1:]:
        likelihood = extended(likelihood, step)
    total, aleatoric = entr(likelihood.mean(0)).sum(), entr(likelihood).sum(1).mean()
    return np.array([total, aleatoric, total - aleatoric])


# %% [markdown]
# The right side goes token by token. With `update=False` it makes the tempting mistake, and keeps the weights equal.


# %%
def by_chain_rule(steps, entr=special.entr, update=True):
    likelihood, total, aleatoric = steps[0][:, :1, 0] ** 0, 0, 0  # the empty prefix
    for step in steps:
        weights = likelihood if update else likelihood**0
        weights = weights / weights.sum(0)
        average = (weights[:, :, None] * step).sum(0)
        chance = likelihood.mean(0)  # of each prefix, under the average model
        total += chance @ entr(average).sum(1)
        aleatoric += chance @ (weights * entr(step).sum(2)).sum(0)
        likelihood = extended(likelihood, step)
    return np.array([total, aleatoric, total - aleatoric])


# %% [markdown]
# Both work on symbols too. Sympy checks the rule for *every* pair of members with two tokens and texts of two, and
# confirms that it fails with equal weights. Only the proof above covers all sizes.


# %% tags=["hide-cell"]
def exact_entr(p):
    """-p log p, with the logarithm of a product or ratio taken apart."""
    return np.vectorize(lambda x: -x * sp.expand_log(sp.log(sp.factor(x))))(p)


def vanishes(expression):
    """Whether the factor of every logarithm is zero, and nothing else is left."""
    unknowns = {log: sp.Dummy() for log in expression.atoms(sp.log)}
    linear = expression.xreplace(unknowns)
    rest = linear.xreplace(dict.fromkeys(unknowns.values(), 0))
    factors = (linear.diff(unknown) for unknown in unknowns.values())
    return rest == 0 and all(sp.factor(factor) == 0 for factor in factors)


# %%
odds = sp.symarray("r", (2, 3), positive=True)  # of heads: at first, after H, after T
predictions = np.stack([odds / (1 + odds), 1 / (1 + odds)], axis=-1)
steps = [predictions[:, :1], predictions[:, 1:]]

whole = by_enumeration(steps, exact_entr)
assert all(map(vanishes, whole - by_chain_rule(steps, exact_entr)))
assert not any(map(vanishes, whole - by_chain_rule(steps, exact_entr, update=False)))

# %% [markdown]
# How far off is the mistake? Let the two coins write longer texts.

# %% tags=["hide-input"]
lengths = np.arange(1, 11)
tosses = [np.repeat(coins[:, None], 2**t, axis=1) for t in range(lengths[-1])]
right, added = (np.array([by_chain_rule(tosses[:n], update=u)[2] for n in lengths]) for u in (True, False))
assert np.allclose(right, [by_enumeration(tosses[:n])[2] for n in lengths]) and np.isclose(right[1], two_tokens)

fig, ax = plots.subplots(height=3.2)
ax.axhline(np.log(2), color="0.6", linewidth=1)
ax.text(10, np.log(2) + 0.04, "log 2", color="0.35", ha="right")
ax.plot(lengths, added, "s--", color=plots.PALETTE[1], label="sum, with equal weights")
ax.plot(lengths, right, "o-", color=plots.colour("EU"), label="the chain rule")
ax.plot(lengths, added / lengths, "^:", color=plots.PALETTE[6], label="mean, with equal weights")
ax.set(xlabel="Tokens in the text", ylabel="Mutual information (nats)", ylim=(0, 2))
ax.legend(loc="upper right")
page.figure(
    fig,
    caption="A text's mutual information levels off once the text has told the members apart. The plain sum grows "
    "without end, and the plain mean never moves.",
    alt="Against the length of the text: a straight rising line, a curve that levels off at log 2, and a flat line.",
)

# %% [markdown]
# The plain sum describes another writer: one who draws a new member for every token. The plain mean says how much the
# members disagree at a typical token. That can be a useful score, and we use it below, but it is not the text's mutual
# information.
#
# ## An ensemble that spells
#
# Now for models that have learnt something. Each member reads six characters and predicts the next, with one hidden
# layer. It trains in about a second, on the State of the Union addresses of 1891 to 1920.

# %% tags=["jobs", "group-language"]
study = Language(lab)
jobs = study.readings()

# %%
lab.run(study.members)
ensemble = Ensemble([member.load(lab.here) for member in study.members])


def predictions_after(prompt, length):
    """(members, prefixes, tokens), after the prompt and each prefix of this length."""
    prefixes = itertools.product(ALPHABET, repeat=length)
    ids = torch.stack([encode(prompt + "".join(each) + " ") for each in prefixes])
    logits = ensemble.logits(ids, class_axis=-1)[:, -1]  # for the place of the " "
    return logits.double().softmax(-1).transpose(0, 1).numpy()


# %% [markdown]
# The alphabet is small enough to list every way in which three more characters can follow a prompt. The prompt is the
# input, so the weights start equal after it.

# %% tags=["hide-input"]
rows = {}
for prompt in ["the govern", "der zwerg"]:
    steps = [predictions_after(prompt, length) for length in range(3)]
    rows[prompt, "all texts, listed"] = by_enumeration(steps)
    rows[prompt, "the chain rule"] = by_chain_rule(steps)
    rows[prompt, "equal weights"] = by_chain_rule(steps, update=False)
    assert np.allclose(by_enumeration(steps), by_chain_rule(steps), rtol=1e-10)
page.table(
    pd.DataFrame(rows, index=["TU", "AU", "EU"]).T.rename_axis(["Prompt", "From"]),
    caption=f"The uncertainty of the next three characters, in nats, over all {len(ALPHABET) ** 3:,} continuations. "
    "The chain rule is exact, after an English prompt and after a German one.",
    digits=4,
)

# %% [markdown]
# Over three characters the mistake is small, since the weights have hardly moved. Watch them over a longer text.

# %% tags=["hide-input"]
ids = encode(Passages("novel", 0, 1).texts[0][:400])
log_probs = ensemble.logits(ids[None], class_axis=-1)[0].log_softmax(-1)
seen = log_probs[torch.arange(len(ids)), :, ids]
fig, ax = plots.subplots(height=2.8)
ax.stackplot(range(len(ids)), (seen.cumsum(0) - seen).softmax(1).T, linewidth=0)
ax.set(xlabel="Characters read", ylabel="Weight of each member", xlim=(0, len(ids) - 1), ylim=(0, 1))
page.figure(
    fig,
    caption="The posterior over the members, one colour each, as they read a passage of Moby-Dick. Where one colour "
    "fills the height, the updated mutual information is zero.",
    alt="Stacked bands of the members' weights, which start equal and become very unequal.",
)

# %% [markdown]
# The chain rule thus has a price. A text's mutual information cannot exceed $\log N$, and a long text uses that up on
# telling a handful of samples apart. The model has not become certain: we have run out of samples. The rule also
# averages over texts, so one text is not enough. To estimate TU or EU, draw a member, let it write a text, add up the
# tokens' updated measures, and average over many such texts.
#
# So the rest of the chapter asks about **single tokens of a given text**, with the prefix as the input and equal
# weights. Each token is then a classification, as in the other chapters.
#
# ## Three tasks
#
# A small model reads a passage, and guesses each token from the true tokens before it. A larger model does the same.
#
# - **Wrong tokens.** Which of the small model's guesses are wrong?
# - **Fixable errors.** Which of them does the large model get right? Many tokens cannot be guessed by anyone, such as
#   the first word of a new sentence. An error that a better model avoids is the nearest thing we have to a label for
#   *epistemic*. We rank these errors among all tokens, and among the errors only.
# - **Other text.** Does a passage's mean score notice another domain, or another language?
#
# The large model also fills a gap. Column 1 of {ref}`the table of measures <nine-measures-table>` needs one model that
# stands for the truth, and so far that was just another sample. Here it is a model that really is better:
# `decompose(logits=small, reference=large)`.
#
# Any score may find errors merely by following the model's own confidence, which costs nothing. So we also compute a
# **matched AUROC**. It compares a positive only with negatives from the same domain on which the single model had
# about the same highest probability and the same entropy. At 0.5, a score adds nothing to those two.

# %% tags=["records"]
lab.run(jobs)
tokens = study.tokens()  # the 17 measures of each token, and never the logits
table = language.score_tokens(tokens, study.sizes["resamples"])

about = {"task": "language", "architecture": study.architecture}
live = records.record("language-models", table, lab, **about)
records.record("language-models.domains", language.domains(tokens), lab)
passages_read = language.first_passages(tokens)
live_passages = records.record("language-models.passages", passages_read, lab)

# %% tags=["hide-input"]
QUESTIONS = {"wrong": "Wrong tokens", "fixable": "Fixable, among all tokens", "fixable error": "Fixable, among errors"}
TITLES = {task: words.replace(", ", ",\n") for task, words in QUESTIONS.items()}
METRICS = {"auroc": "AUROC", "matched-auroc": "Matched AUROC"}
PAIR = ["TU(B/C2)", "EU(C2)"]


def two_measures(table, posterior="dropout"):
    rows = select(table, posterior=posterior, dataset="english", question=list(QUESTIONS), measure=PAIR)
    summary = summarise(rows, ["metric", "question", "measure"])
    summary = summary.replace({"metric": METRICS, "question": TITLES})
    fig, panels = draw.panels(summary, "metric", height=2.9, sharex=True, sharey=True)
    for ax, part in panels:
        ax.axvline(0.5, color="0.7", linewidth=1)
        draw.dots(ax, part, "question", "measure")
    draw.legend(fig, ax, columns=2)
    return fig


page.figure(
    two_measures(live.table, live.table["posterior"].iloc[0]),
    caption=f"The run made for this page ({study.architecture}, {live.table['posterior'].iloc[0]}), on English text. "
    "The grey line is chance. Intervals are 95%, from a bootstrap over documents.",
    alt="The AUROC and the matched AUROC of entropy and of mutual information in three tasks.",
    source=live.source,
)

# %% [markdown]
# At `quick`, the small model is our ensemble of character models, and the large one is wider and trained for longer.
# That shows the method. For evidence we need a real language model.
#
# (language-models-recorded)=
# ## A real language model
#
# In the recorded run the small model is DistilGPT-2, and the large one is GPT-2 {cite:p}`radford2019`, which it was
# trained to imitate. We use the published weights, with matrix products in bfloat16 for speed. There is only one
# DistilGPT-2, so we have no ensemble. We take {glue:text}`samples` samples, counting the model itself, in each of two
# cheap ways.
#
# - **Dropout** switches on every dropout layer that the model was trained with, attention's too.
# - **Noise** adds Gaussian noise, of standard deviation {glue:text}`noise`, to the biases of the last layer, and so to
#   the logits. It knows nothing about the data, and shows what a measure does *without* a posterior. A Laplace
#   approximation is out of reach: it needs the training text, and that layer has weights for each of 50,257 tokens.
#
# The models read the first {glue:text}`length` tokens of passages from four domains, each passage from another
# *document*: a speech, a chapter or a section.
#
# *Speeches* are State of the Union addresses, and the *novel* is Melville's *Moby-Dick*; both are in the
# public domain. The *manual* is *The Debian Administrator's Handbook* by Raphaël Hertzog and Roland Mas, and *German*
# is its translation; both are under [CC BY-SA 3.0](https://creativecommons.org/licenses/by-sa/3.0/). The models may
# have met some of this text in training.

# %% tags=["hide-input"]
shown, shown_domains = records.described("language-models"), records.described("language-models.domains")
counts = select(shown_domains.table, posterior="dropout").set_index("domain").rename(index=str.capitalize)
shares = {"wrong": "Small model wrong", "large wrong": "Large model wrong", "fixable": "Fixable"}
about = counts[["documents", "tokens"]].map("{:,}".format).rename(columns=str.capitalize)
about = about.join(counts[list(shares)].div(counts["tokens"], axis=0).map("{:.1%}".format).rename(columns=shares))
page.table(about.rename_axis("Domain"), caption="What the two models read and guessed.", source=shown_domains.source)
sizes = shown.sizes["language"]
page.glue(samples=sizes["samples"], noise=sizes["noise"], length=sizes["tokens"])
page.glue(positives=counts["fixable"].drop("German").sum())

# %% [markdown]
# Most guesses are wrong, since most tokens could have been others. Here is what the measures see in one passage.

# %% tags=["hide-input"]
shown_passages = records.described("language-models.passages")
read = language.with_text(shown_passages.table)
page.interactive(
    "passage",
    passages.shaded(read, PAIR),
    caption="The first passage of each domain, under dropout. A token is darker the more uncertain the small model was "
    "before it saw that token. Errors that the large model avoids are underlined.",
    alt="A passage of text in which each token is shaded by a measure of uncertainty.",
    data={"tokens": read, "scales": passages.scales(read)},
    source=shown_passages.source,
)

# %% [markdown]
# ### Which measure finds what?
#
# One earlier trial, with about a hundred fixable errors, suggested a division of labour: entropy finds wrong tokens,
# and mutual information finds the errors that a larger model avoids. We made that our hypothesis, and fixed the
# comparisons before this run. Its three English domains hold {glue:text}`positives:,` fixable errors.

# %% tags=["hide-input"]
INTERVALS = "Intervals are 95%, from a bootstrap over documents."
page.figure(
    two_measures(shown.table),
    caption="Entropy is better at finding wrong tokens, and mutual information at picking out fixable errors among all "
    "tokens. Matching on confidence removes nearly all of the first, and leaves the second. DistilGPT-2 under dropout, "
    f"on English text; the grey line is chance. {INTERVALS}",
    alt="The AUROC and the matched AUROC of entropy and of mutual information in three tasks.",
    source=shown.source,
)
english = select(shown.table, dataset="english")
found = ranking(english, ["posterior", "question", "metric", "measure"]).sort_index()
wrong, fixable = found["dropout", "wrong", "auroc"], found["dropout", "fixable", "auroc"]
page.glue(wrong_tu=wrong["TU(B/C2)"], wrong_eu=wrong["EU(C2)"], wrong_doubt=wrong[language.DOUBT])
page.glue(fixable_tu=fixable["TU(B/C2)"], fixable_eu=fixable["EU(C2)"], fixable_reference=fixable["EU(A1)"])
page.glue(matched=found["dropout", "fixable", "matched-auroc", "EU(C2)"])
page.glue(matched_noise=found["noise", "fixable", "matched-auroc", "EU(C2)"])
page.glue(among_errors=found["dropout", "fixable error", "auroc", "TU(B/C2)"])
page.glue(floor=found["dropout", "fixable", "matched-auroc", language.DOUBT])
page.glue(matched_tu=found["dropout", "fixable error", "matched-auroc", "TU(B/C2)"])
page.glue(matched_eu=found["dropout", "fixable error", "matched-auroc", "EU(C2)"])
page.glue(or_spoilt=found["dropout", "fixable or spoilt", "auroc", "EU(C2)"])
apart = select(shown.table, dataset=list(ENGLISH), posterior="dropout", question="fixable", metric="auroc")
for part, measure in zip(["tu", "eu"], PAIR, strict=True):
    values = ranking(select(apart, measure=measure), "dataset")
    page.glue(**{f"least_{part}": values.min(), f"most_{part}": values.max()})
page.glue(spoilt=(counts["large wrong"] - counts["wrong"] + counts["fixable"]).drop("German").sum())

# %% [markdown]
# **Wrong tokens.** Entropy scores {glue:text}`wrong_tu:.2f`, and mutual information {glue:text}`wrong_eu:.2f`. But one
# minus the model's highest probability scores {glue:text}`wrong_doubt:.2f`, with no samples at all. Once we match on
# confidence, both measures are close to chance.
#
# **Fixable errors, among all tokens.** Over the three domains together, entropy is at chance, with
# {glue:text}`fixable_tu:.2f`. In single domains it runs from {glue:text}`least_tu:.2f` to {glue:text}`most_tu:.2f`.
# Mutual information scores {glue:text}`fixable_eu:.2f`, and from {glue:text}`least_eu:.2f` to {glue:text}`most_eu:.2f`.
#
# It keeps {glue:text}`matched:.2f` after matching. The groups are coarse, so that confidence itself still scores
# {glue:text}`floor:.2f` there: read that as the floor. So mutual information knows something that the confidence does
# not. This comes from dropout, and not from the formula, since under mere noise its matched AUROC is
# {glue:text}`matched_noise:.2f`.

# %% tags=["hide-input"]
verdicts = language.verdicts(shown.table).replace({"question": QUESTIONS, "verdict": AS_EXPECTATION})
page.table(
    verdicts.rename(columns={"question": "task", "statistic": "AUROC of", "needs": "must be"}),
    caption=f"All the comparisons that were fixed beforehand, judged by the rule of the book's claims. {INTERVALS}",
    source=shown.source,
)

# %% [markdown]
# One part of the hypothesis fails. Among the errors alone, entropy is not at chance but below it, at
# {glue:text}`among_errors:.2f`. Where the small model is very unsure, many tokens could come next, and the large model
# usually misses too. So the table's large gap in that task flatters mutual information: read backwards, entropy finds
# these errors about as well. Only matching separates them, at {glue:text}`matched_tu:.2f` for entropy and
# {glue:text}`matched_eu:.2f` for mutual information.
#
# The large model also *spoils* {glue:text}`spoilt:,` English tokens that the small one had right. Does mutual
# information merely flag tokens on which two models differ? Not only: it tells the fixable from the spoilt with an
# AUROC of {glue:text}`or_spoilt:.2f`. We thought of this check after the run.
#
# Here are all 17 measures, with the large model as the reference of column 1.

# %% tags=["hide-input"]
each = summarise(
    select(english, posterior="dropout", question=list(QUESTIONS), metric="auroc"), ["question", "measure"]
)
page.figure(
    draw.by_measure(each.replace({"question": TITLES}), "question", chance=0.5),
    caption="The total and aleatoric measures are best at wrong tokens, and the epistemic ones at fixable errors, "
    f"above all those of column 1. The dotted line marks the best, and the grey one chance. {INTERVALS}",
    alt="The AUROC of 17 measures under dropout, in one panel for each of three tasks.",
    source=shown.source,
)

# %% [markdown]
# EU(A1), the divergence between the small and the large model, finds fixable errors with an AUROC of
# {glue:text}`fixable_reference:.2f`. Its lead is partly built in, since the large model also decides what is fixable.
# And it saves no work, as we must run the large model to get it. Take it as a yardstick for dropout, which needs only
# the small one.
#
# ### Other text
#
# Each passage gets the mean score of its tokens. Do the passages of one domain score higher than those of another?

# %% tags=["hide-input"]
other = select(shown.table, posterior="dropout", question="shift", measure=PAIR)
other = other.assign(pair=other["against"].str.capitalize() + " above " + other["dataset"])
page.figure(
    draw.leading(summarise(other, ["pair", "measure"]), "pair", PAIR, chance=0.5),
    caption="Both measures notice another language. Between English domains, entropy separates better than mutual "
    f"information. {INTERVALS}",
    alt="The AUROC of entropy and mutual information for four pairs of domains.",
    source=shown.source,
)

# %% [markdown]
# Read the English rows with care. We do not know which of these domains is *unfamiliar* to the model. Entropy may only
# be telling us that Melville is harder to guess than a president.

# %% tags=["remove-input"]
other_runs.show(page, "language-models", "Entropy and mutual information under dropout", two_measures)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} Let the prefix vote
# :label: language-models-1
# `probs[t, w]` is member $w$'s distribution for the token at position $t$, and `tokens[t]` the token that came. Return
# the weights $\pi_w$ with which the average model predicts each position, of shape (positions, members).
# ```


# %% tags=["exercise"]
def weights(probs, tokens):
    return ...


check("language-models-1", weights)

# %% [markdown] tags=["solution"]
# ```{solution-start} language-models-1
# :class: dropdown
# ```
# Add logarithms, since the probability of a few hundred tokens is too small for a float. The first row has seen
# nothing.


# %% tags=["solution"]
def weights(probs, tokens):
    seen = np.log(probs[np.arange(len(tokens)), :, tokens])
    before = np.vstack([np.zeros_like(seen[0]), seen.cumsum(0)[:-1]])
    return special.softmax(before, axis=1)


assert check("language-models-1", weights)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} A ceiling on what a text can teach
# :label: language-models-2
# Each row of `dice` is a member that ignores the prefix. Return the mutual information of a text of `length` tokens.
# Then prove that for any $N$ members, and any length, it is at most $\log N$.
# ```


# %% tags=["exercise"]
def information(dice, length):
    return ...


check("language-models-2", information)

# %% [markdown] tags=["solution"]
# ```{solution-start} language-models-2
# :class: dropdown
# ```
# The mutual information is the mean of $\mathrm{KL}(p_w \,\|\, p_\mathcal{D})$ over the members. The average contains
# each member, so $p_\mathcal{D}(y) \ge p_w(y) / N$ for every text, and no ratio inside the logarithm exceeds $N$.


# %% tags=["solution"]
def information(dice, length):
    texts = itertools.product(range(dice.shape[1]), repeat=length)
    probs = np.array([dice[:, text].prod(1) for text in texts]).T
    return uqbook.decompose(probs=probs)["mutual_information"]


assert check("language-models-2", information)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Control for something
# :label: language-models-3
# Write the matched AUROC: among the pairs of a positive and a negative *from the same group*, the share in which the
# positive has the higher score. A tie counts half. Then use it on this page's `tokens`. How well does entropy find
# wrong tokens among those of about the same confidence?
# ```


# %% tags=["exercise"]
def matched_auroc(scores, positive, groups):
    return ...


check("language-models-3", matched_auroc)

# %% [markdown] tags=["solution"]
# ```{solution-start} language-models-3
# :class: dropdown
# ```
# It is the mean of the groups' AUROCs, each weighted by its number of pairs. With one group it is the plain AUROC, and
# finer groups take away what the score shares with the confidence.


# %% tags=["solution"]
def matched_auroc(scores, positive, groups):
    won = pairs = 0
    for inside in (groups == group for group in np.unique(groups)):
        if count := positive[inside].sum() * (~positive[inside]).sum():
            won += count * metrics.auroc(scores[inside], positive[inside])
            pairs += count
    return won / pairs


assert check("language-models-3", matched_auroc)
own = select(tokens, posterior="dropout")
for count in (1, 3, 30):
    groups = pd.qcut(own["confidence"], count, labels=False, duplicates="drop")
    print(f"{count:>2}: {matched_auroc(own['TU(B/C2)'], own['wrong'], groups):.3f}")

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **They work token by token, and here the epistemic part earns a job of its own.**
#
# - A text's TU, AU and EU are sums over its tokens, with weights that the prefix updates, averaged over the texts that
#   the model writes. A sum with equal weights counts the same lesson many times.
# - To find wrong tokens, use the model's highest probability. It beat all 17 measures.
# - To pick out, among all tokens, the errors that a larger model avoids, use mutual information under dropout. Its
#   signal is weak, but the model's confidence does not explain it.
#
# This is one small model, one kind of posterior and a few samples, and the intervals cover only the choice of
# documents from our three sources. We did not ask whether a generated answer is true, where many texts can mean the
# same.

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (real-split)=
# # Is the split real?
#
# **Do "aleatoric" and "epistemic" uncertainty measure what their names say?**
#
# *Aleatoric* should mean the doubt that lies in the data, and that no amount of learning removes. *Epistemic* should
# mean what the model has yet to learn. Both papers use these names, and neither checks them.
# Others have: {cite:t}`mucsanyi2024` found no method that keeps the two apart on ImageNet, and {cite:t}`dejong2024`
# that each part picks up much of the other. We put the names to four tests.
# You need {ref}`nine-measures` and {ref}`which-paper`.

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
from scipy import stats

import uqbook
from uqbook.evidence import other_runs, people, records, showing, split_expectations
from uqbook.evidence.claims.criteria import as_expectations
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.evidence.scoring import measure_table
from uqbook.exercises import check
from uqbook.lab.laboratory import Lab
from uqbook.lab.studies.real_split import beside_votes, interventions
from uqbook.page import Page
from uqbook.plots import digits, responses, votes
from uqbook.plots import scores as draw

page = Page("real-split", profile=profile, seed=seed)
lab = Lab(profile, device, seed, data, scheduler, parts)
ENTROPY, AU, EU = "TU(B/C2)", "AU(C)", "EU(C2)"

# %% [markdown]
# ## The algebra promises nothing
#
# TU = AU + EU is an identity, true of any set of predictions. The truth appears nowhere in it. Take a fair coin, and
# two members that have both learnt by heart that it lands heads.

# %%
members, coin = [[0.99, 0.01], [0.99, 0.01]], [0.5, 0.5]
pencil = uqbook.decompose(probs=members)
print(f"AU {pencil['AU(C)']:.2f}, but the coin's entropy is {stats.entropy(coin):.2f}")

wrong_by = uqbook.decompose(probs=members, truth=[coin])["EU(B1)"]
print(f"EU {pencil['EU(C2)']:.2f}, but the model's divergence is {wrong_by:.2f}")

# %% [markdown]
# Both names are wrong here. AU is the members' *opinion* of the noise, and EU sees only the errors on which they
# differ. Whether that is good enough is a question for experiments, and these need inputs whose true label distribution
# is known.
#
# ## Digits whose truth is known
#
# We make such inputs by drawing the labels ourselves. Half of the digits get a second digit laid over them, with a
# weight of up to one half. The label is the second digit's with just that probability.


# %%
def blend(x, labels, generator):
    """Images, and the distribution that their labels are drawn from."""
    partner = torch.randperm(len(x), generator=generator)
    weight = (torch.rand(len(x), 1, generator=generator) - 0.5).clamp(min=0)
    pixels, sure = x.flatten(1), torch.eye(10)[labels]
    images = (1 - weight) * pixels + weight * pixels[partner]
    return images.round().view(x.shape), (1 - weight) * sure + weight * sure[partner]


# %% tags=["jobs", "group-interventions", "hide-cell"]
jobs = treated = interventions(lab)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables = []
for treatment, job in treated.items():
    logits, share = lab.logits(job).double(), treatment.random_labels
    truth = (1 - share) * lab.get(job.images)["truth"].double().numpy() + share / 10
    average = logits.softmax(-1).mean(1).numpy()
    known = {"true entropy": stats.entropy(truth, axis=1), "true divergence": stats.entropy(truth, average, axis=1)}
    means = measure_table(logits).assign(**known).mean().rename_axis("measure").reset_index(name="value")
    tables.append(means.assign(**treatment._asdict()))
about = {"task": "interventions", "posterior": "ensemble", "dataset": "mnist", "metric": "mean"}
live = records.record("real-split.interventions", tables, lab, **about)

# %% tags=["hide-input"]
test = next(iter(treated.values())).images
plain, blended = lab.get(test.parents), lab.get(test)
images, truth = blend(plain["x"], plain["y"], torch.Generator().manual_seed(test.seed))
assert torch.equal(images.byte(), blended["x"]) and torch.allclose(truth, blended["truth"])

rising = torch.argsort(-truth[:40].amax(1))[[0, *range(22, 40, 2)]]
labels = [f"{row.argmax()}\n{row.max():.0%}" for row in truth[rising]]
page.figure(
    digits.labelled(pd.DataFrame({"row": "", "pixels": digits.as_text(blended["x"][rising]), "label": labels})),
    caption="Blended digits, each above its likelier label and the chance of that label.",
    alt="Ten digits, from a plain one to a double exposure of two digits.",
)

# %% [markdown]
# (real-split-interventions)=
# ## First test: change one thing
#
# If the names are earned, more training data lower EU and leave AU alone. Labels drawn at random raise AU and leave EU
# alone. We train ensembles of LeNets on blended digits, and change one of the two at a time.
#
# "More data" has two readings. A larger set can get the same number of training steps, and so fewer passes over each
# image. Or it can get the same number of epochs, and so more steps. We try both.


# %% tags=["hide-input"]
def by_images(table):
    clean = select(table, random_labels=0.0)
    return responses.to(summarise(clean, ["same", "measure", "images"]), "images", "Training images")


shown = records.described("real-split.interventions")
design = shown.sizes["interventions"]
page.figure(
    by_images(shown.table),
    caption="The labels' noise is the same at every size, yet AU moves: up in the top row, and down in the bottom one. "
    f"EU falls steadily only in the top row. {showing.error_bars(shown.table)}",
    alt="Four panels over the size of the training set. AU crosses or approaches the flat line of the true entropy. EU "
    "lies far below the model's true divergence.",
    source=shown.source,
)
means = ranking(select(shown.table, random_labels=0.0), ["same", "images", "measure"])
few = min(design["images"])
page.glue(members=design["members"], few=few, noise=means["steps", few, "true entropy"])
page.glue(by_heart=means["steps", few, AU], unfinished=means["epochs", few, AU])

# %% [markdown]
# These are the recorded ensembles, of {glue:text}`members` members each. The grey lines are what the names promise: the
# entropy of the true label distribution, and KL(truth ‖ average model). Why that divergence? EU(C2) is the mean of
# KL(member ‖ average model), so each member in turn stands in for the truth. The grey line puts the real truth in that
# place. Even a perfect ensemble of $M$ similar members reaches only about $(M - 1) / (M + 1)$ of it, since each member
# is part of the average and the truth is not.
#
# Look at the smallest set, of {glue:text}`few` images. Its labels have an entropy of {glue:text}`noise:.2f` nats. After
# many passes the members are too sure, and AU is {glue:text}`by_heart:.2f`. After a few passes they are too unsure, and
# AU is {glue:text}`unfinished:.2f`. The data are the same, so **AU also measures how far training has gone.** A member
# that has not finished learning is unsure, and its doubt is booked as noise.
#
# At the same number of steps, more data lower EU as they should. At the same number of epochs, EU falls at first and
# then *rises*, while the model keeps improving. At every size it is a small part of the model's real error: the members
# make many of the same mistakes, and EU cannot see those. {cite:t}`jimenez2025` argue that such shared bias is booked
# as AU instead.
#
# Now we keep the size, and draw some of the labels at random.

# %% tags=["hide-input"]
noisy = select(shown.table, images=design["base_images"], same="steps")
page.figure(
    responses.to(summarise(noisy, ["same", "measure", "random_labels"]), "random_labels", "Random labels"),
    caption="AU follows the noise in the labels. EU rises too, although the model comes closer to the truth. "
    f"{showing.error_bars(noisy)}",
    alt="Two panels over the share of random labels. AU rises along the true entropy. EU rises slightly while the true "
    "divergence falls.",
    source=shown.source,
)
by_noise = ranking(select(noisy, measure=EU), "random_labels").sort_index()
page.glue(eu_factor=by_noise.iloc[-1] / by_noise.iloc[0])

# %% [markdown]
# Here AU earns its name. EU should have stayed where it was, and grows by a factor of {glue:text}`eu_factor:.1f`.
#
# The other aleatoric measures answer as AU(C) does. The other epistemic ones follow EU(C2), except with more data at
# the same number of epochs, where some end about where they began. With more data at the same number of steps, AU rises
# while EU falls. There the totals go both ways, depending on which part weighs more in them.


# %% tags=["hide-input"]
def factors(table, sizes):
    """The logarithm of each measure's mean after each treatment, minus that before."""
    logs = select(table, measure=list(uqbook.MEASURES)).assign(metric="factor")
    logs["value"] = np.log2(logs["value"])
    data = difference(select(logs, random_labels=0.0), max(sizes["images"]), min(sizes["images"]), "images")
    base = select(logs, images=sizes["base_images"], same="steps")
    noise = difference(base, max(sizes["random_labels"]), 0.0, "random_labels")
    changes = [data.assign(change="More data,\nsame " + data["same"]), noise.assign(change="Random\nlabels")]
    return draw.by_measure(summarise(pd.concat(changes), ["change", "measure"]), "change", "Doublings", 0, best=False)


page.figure(
    factors(shown.table, design),
    caption="How each measure's mean changes from one end of an intervention to the other: 1 is twice as much, and −1 "
    f"is half. {showing.error_bars(shown.table)}",
    alt="Three panels of 17 measures. The aleatoric ones move together. The epistemic ones fall in the first panel, "
    "move far less in the second, and rise in the third. In the first, two totals rise and the others fall.",
    source=shown.source,
)
other_runs.show(page, "real-split.interventions", "AU and EU by the size of the training set", by_images)

# %% [markdown]
# (real-split-people)=
# ## Second test: ask people
#
# Blends are artificial. For real images, CIFAR-10H {cite:p}`peterson2019` comes close to the truth: each of CIFAR-10's
# test images was shown to about 51 people, and each chose a class. (The votes are under the licence CC BY-NC-SA 4.0.
# The laboratory downloads them, and the book does not ship them.) If the names are earned, AU follows the entropy of
# their votes, and EU follows the model's divergence from them.
#
# ### How much can 51 votes tell?
#
# Votes are a sample, so even the true entropy would not follow theirs perfectly. We can estimate this *ceiling* without
# knowing the truth.
#
# 1. Deal each image's votes into two heaps. Suppose that a heap's entropy is the truth, with variance $T$ over the
#    images, plus independent noise of variance $N$. Then the two heaps have a correlation of $r = T / (T + N)$, which
#    we can measure.
# 2. Both heaps together have half the noise. So their correlation with the truth is
#
# $$\sqrt{\frac{T}{T + N/2}} = \sqrt{\frac{2r}{1 + r}}.$$
#
# That is the Spearman–Brown formula. It is exact for Pearson's correlation and we use ranks, so we try it where we know
# the truth: on the blends, and on made-up images that are nearly all easy.

# %%
rng = np.random.default_rng(seed)
easy = rng.dirichlet([10] + [0.03] * 9, size=10_000)

for name, chances in {"blends": truth.double().numpy(), "easy": easy}.items():
    counts = rng.multinomial(51, chances / chances.sum(1, keepdims=True))
    r = stats.spearmanr(*map(people.vote_entropy, people.halves(counts, rng)))[0]
    estimated = np.sqrt(2 * r / (1 + r))
    real = stats.spearmanr(stats.entropy(chances, axis=1), people.vote_entropy(counts))
    assert np.isclose(estimated, people.ceiling(r))
    assert -0.03 < estimated - real[0] < 0.12
    print(f"{name:>6}: the ceiling is {real[0]:.2f}, estimated as {estimated:.2f}")

# %% [markdown]
# Where many images get a unanimous vote, as CIFAR-10's do, their ranks tie and the estimate comes out too high.
#
# ### What the measures follow
#
# We compare each measure with three things that the votes say about an image:
#
# - their *entropy*, which AU is named for;
# - the average model's *divergence* from them, KL(average model ‖ votes). That is EU(B1) with the votes as `truth=`, as
#   for the coin. A class without votes would make it infinite, so we spread one more vote over all classes;
# - its squared *distance* from them, the same under the Brier rule, which needs no added vote.
#
# This page runs offline, so its live cells simulate the votes, on blended digits.

# %% tags=["jobs", "group-people", "hide-cell"]
jobs = voted = beside_votes(lab)

# %% tags=["records", "hide-cell"]
lab.run(jobs)

tables, examples = [], []
for setting, (familiar, strange) in voted.items():
    logits, counts = (lab.get(familiar)[name].numpy() for name in ["logits", "counts"])
    ood = {name: lab.logits(job).numpy() for name, job in strange.items()}
    resamples = lab.settings("classifiers")["people"]["resamples"]
    tables.append(people.scores(logits, counts, ood, resamples).assign(**setting._asdict()))
    if setting.posterior == "ensemble":
        examples.append(people.surprises(logits, counts).assign(**setting._asdict()))
live_votes = records.record("real-split", tables, lab)
live_examples = records.record("real-split.examples", examples, lab)

# %%
setting = next(setting for setting in voted if setting.posterior == "ensemble")
ballot = lab.get(voted[setting][0])
probs, counts = ballot["logits"].double().softmax(-1).numpy(), ballot["counts"].numpy()

result = uqbook.decompose(probs=probs)  # with probs=, the truth is probabilities too
padded = counts + 1 / counts.shape[1]
shares = (padded / padded.sum(1, keepdims=True))[:, None]
divergence = uqbook.decompose(probs=probs, truth=shares)["EU(B1)"]

for name in [AU, EU]:
    with_entropy = stats.spearmanr(result[name], people.vote_entropy(counts))[0]
    with_divergence = stats.spearmanr(result[name], divergence)[0]
    print(f"{name:>6}: entropy {with_entropy:.2f}, divergence {with_divergence:.2f}")

# %% tags=["hide-input"]
own = select(live_votes.table, **setting._asdict(), resample=0, measure=EU, against=people.DIVERGENCE)
assert np.isclose(own["value"].item(), with_divergence, atol=1e-4)


def followed(table):
    rows = select(table, task="human-labels", posterior="ensemble")
    return votes.following(summarise(rows, ["against", "measure"]))


asked = records.described("real-split")
labels = select(asked.table, task="human-labels")
plan = asked.sizes["classifiers"]["people"]
page.glue(voted_members=plan["members"], voted_runs=labels["run"].nunique())

# %% [markdown]
# Now the real votes. The recorded ensemble has {glue:text}`voted_members` small ResNets. They learnt from all of
# CIFAR-10's training images, with one label each, and never saw a vote. There are {glue:text}`voted_runs` runs, which
# share the test images and the votes. So the intervals below cover the luck of training, but not the choice of images
# or of voters.

# %% tags=["hide-input"]
page.figure(
    followed(asked.table),
    caption="An ensemble on CIFAR-10, beside people's votes. Whatever we compare them with, AU(C) is only just "
    f"ahead of EU(C2). {showing.error_bars(labels)}",
    alt="Three rows of rank correlations. In each, the measures lie close together. They are far below the ceiling "
    "for the entropy of the votes, and nearer to it for the divergence and the distance.",
    source=asked.source,
)
found = ranking(select(labels, posterior="ensemble"), ["against", "measure"])
page.glue(au_votes=found[people.VOTE_ENTROPY, AU], eu_votes=found[people.VOTE_ENTROPY, EU])
page.glue(ceiling=found[people.VOTE_ENTROPY, people.CEILING])
page.glue(au_error=found[people.DIVERGENCE, AU], eu_error=found[people.DIVERGENCE, EU])

# %% [markdown]
# **AU follows people only weakly.** Its correlation with the entropy of the votes is {glue:text}`au_votes:.2f`, where
# we estimate the ceiling at {glue:text}`ceiling:.2f`. EU(C2) is behind, as the names promise, but only just: it reaches
# {glue:text}`eu_votes:.2f`, although that is not its job.
#
# **EU(C2) follows the model's error, but no better than AU(C) does.** Their correlations with the divergence are
# {glue:text}`eu_error:.2f` and {glue:text}`au_error:.2f`. Both come cheaply: on most images people nearly agree, and
# there any doubt of the model is also a divergence from them.
#
# Under no posterior does an EU follow the error better than AU(C) does. The names do better in an ensemble's row A:
# there EU(A2) and EU(A3) follow it better than their own AU(A), which asks only one member.

# %% tags=["hide-input"]
for target in [people.VOTE_ENTROPY, people.DISTANCE]:
    page.figure(
        draw.by_measure(
            summarise(select(labels, against=target), ["posterior", "measure"]), "posterior", "Correlation"
        ),
        caption=f"The rank correlation of all 17 measures with the {target}. {showing.error_bars(labels)}",
        alt=f"The correlation of 17 measures with the {target}, in one panel for each posterior.",
        source=asked.source,
    )

# %% [markdown]
# ### Where they part
#
# A correlation hides the images on which it fails. To see some, we go back to this page's own ensemble and its
# simulated votes: first where the votes' entropy is furthest above AU(C), and then where it is furthest below.

# %% tags=["hide-input"]
real = lab.settings("classifiers")["people"]["official"]
voters = "photographs with people's votes" if real else "blended digits with simulated votes"
pixels = lab.get(voted[setting][0].logits.images)["x"].numpy()
ends = select(live_examples.table, **setting._asdict()).groupby("kind", sort=False)["image"]
page.figure(
    draw.gallery({kind: pixels[numbers] for kind, numbers in ends}),
    caption=f"Where the votes and AU(C) differ most, on {voters}.",
    alt="Two rows of eight test images.",
    source=live_examples.source,
)

# %% [markdown]
# CIFAR-10 has both ends too. There are images that split people while all members are sure, and
# images that people find obvious while the members are lost. On the latter, the doubt is the model's alone, and is
# booked as AU all the same. We picked them for their high AU, so they show that this happens, and not how often. The
# book holds none of these photographs, which come without a licence, so the table lists their numbers.

# %% tags=["hide-input"]
examples = records.described("real-split.examples")
ends = select(examples.table, run=0).groupby("kind", sort=False)
listed = ends[["votes", AU, EU]].mean().rename(columns={"votes": "Votes"}).rename_axis(None)
page.table(
    listed.assign(Images=ends["image"].agg(lambda numbers: ", ".join(map(str, numbers)))),
    caption="The same two ends in the first run on CIFAR-10: the mean entropy of the votes, AU and EU, in nats, and "
    "the images' places in the official test set, counted from 0.",
    source=examples.source,
)

# %% [markdown]
# To see them, put these lines in a new cell. They download CIFAR-10 the first time, and train nothing.
#
# ```python
# from uqbook.lab.datasets.images import Split
#
# photos = lab.get(Split("cifar10", "test"))["x"].numpy()
# draw.gallery({kind: photos[numbers] for kind, numbers in ends["image"]})
# ```
#
# (real-split-entangled)=
# ## Third test: are they two things at all?
#
# This test needs no truth. If AU and EU measure different things, they should put the inputs in different orders. Each
# cell of the table of nine has one AU and one EU. EU(B2) is always 0, which leaves eight pairs.

# %% tags=["hide-input"]
pairs = select(asked.table, task="entanglement")
page.figure(
    draw.by_measure(summarise(pairs, ["posterior", "measure"]), "posterior", "Correlation", best=False),
    caption="The rank correlation of each EU with the AU of its row, on CIFAR-10's test images. Every pair puts them "
    f"in much the same order. {showing.error_bars(pairs)}",
    alt="Three panels of eight correlations, all above 0.8. EU(A2) has the lowest in each.",
    source=asked.source,
)
alike = ranking(pairs, ["posterior", "measure"])
page.glue(least_alike=alike.min(), usual_pair=alike["ensemble", EU])

# %% [markdown]
# For the ensemble, AU(C) and EU(C2) have a correlation of {glue:text}`usual_pair:.2f`. The least entangled pair is
# that of EU(A2), and it never falls below {glue:text}`least_alike:.2f`. The softmax alone can do that, as five
# made-up inputs show.

# %%
gaps = np.array([2, 4, 6, 8, 10])  # between the two logits of five inputs
wobble = np.array([-0.5, 0, 0.5])  # of three members, the same for every input
logits = (gaps[:, None] + wobble)[..., None] * [1, 0]
result = uqbook.decompose(logits=logits)
for gap, aleatoric, epistemic in zip(gaps, result[AU], result[EU], strict=True):
    print(f"gap {gap:>2}: AU {aleatoric:.6f}, EU {epistemic:.6f}")

# %% [markdown]
# The members disagree about every logit by the same amount. Yet AU and EU fall together, by orders of magnitude, since
# the softmax flattens every difference between members that are all sure. This may be why, among mostly easy images,
# both measures rank by much the same thing: the model's confidence.
#
# (real-split-disputed)=
# ## Fourth test: the contest, on photographs
#
# {ref}`which-paper` held its contest on generated digits. With the votes we need no generator. The familiar inputs are
# now the tenth of CIFAR-10's test images on which people disagree most. If Kirsch et al. are right, entropy mistakes
# them for OOD images and mutual information does not. For comparison, we also take the images on which all agree.

# %% tags=["hide-input"]
contest = select(asked.table, task="ood-disputed")
rows = select(contest, posterior="ensemble")
rows = rows.assign(case=rows["inputs"].str.capitalize() + " against\n" + rows["against"].map(draw.title))
page.figure(
    draw.leading(summarise(rows, ["case", "measure"]), "case"),
    caption="An ensemble on CIFAR-10. Disputed images are far harder to tell from OOD ones than unanimous images are, "
    f"for mutual information too. {showing.error_bars(contest)}",
    alt="The AUROCs of three measures against three OOD sets. All are lower among disputed images, and mutual "
    "information is behind entropy in every row.",
    source=asked.source,
)
leads = difference(select(contest, inputs="disputed"), EU, ENTROPY)
leads = leads.replace({"posterior": draw.TITLES, "against": draw.TITLES})
page.table(
    showing.crosstab(leads, "posterior", "against").rename_axis(None),
    caption="Among disputed images, the AUROC of mutual information minus that of entropy. "
    f"{showing.error_bars(contest)}",
    source=asked.source,
)
other_runs.show(page, "real-split", "What the measures follow", followed)

# %% [markdown]
# Half of Kirsch et al.'s warning comes true: entropy does mistake many disputed images for OOD ones. But mutual
# information is no cure. It is behind entropy in eight of the nine cells, and the ninth is inconclusive. One possible
# reason, which we did not test, is that only about a tenth of their training images are that disputed, where half of
# the dirty digits were ambiguous. After training on clean digits, entropy won too.
#
# Does another of the 17 do better? Here they are, for the ensemble and among the disputed images.

# %% tags=["hide-input"]
disputed = select(contest, posterior="ensemble", inputs="disputed")
page.figure(
    draw.by_measure(summarise(disputed, ["against", "measure"]), "against"),
    caption=f"No epistemic measure reaches entropy, TU(B/C2). {showing.error_bars(contest)}",
    alt="The AUROC of 17 measures against three OOD sets. Against SVHN, AU(C) is best and every EU is near chance.",
    source=asked.source,
)
on_svhn = ranking(select(disputed, against="svhn"))
page.glue(au_svhn=on_svhn[AU], eu_svhn=on_svhn[EU])

# %% [markdown]
# Against SVHN the names are turned upside down. The best measure is AU(C), at {glue:text}`au_svhn:.2f`, on the very
# images whose aleatoric uncertainty should mislead it. Mutual information scores {glue:text}`eu_svhn:.2f`, hardly
# better than a coin toss.
#
# ## What we had expected
#
# We wrote down what the names promise, with a margin for each, before the first run.

# %% tags=["hide-input"]
page.table(
    as_expectations(split_expectations.BY_INTERVENTION, shown.table),
    caption="By intervention. A value is the natural logarithm of the factor by which the mean changes, so a margin "
    f"of 0.1 is about a tenth. {showing.error_bars(shown.table)}",
    source=shown.source,
)
judged = pd.concat(
    as_expectations(split_expectations.BY_VOTES, rows).assign(posterior=draw.title(posterior))
    for posterior, rows in asked.table.groupby("posterior", sort=False)
)
judged["found"] = judged["verdict"] + ": " + showing.plus_minus(judged)
page.table(
    judged.pivot_table("found", "expectation", "posterior", aggfunc="first", sort=False).rename_axis(columns=None),
    caption="By the votes. A value is a difference of two correlations, a correlation or, in the last row, a "
    f"difference in AUROC over the three OOD sets. {showing.error_bars(labels)}",
    source=asked.source,
)

# %% [markdown]
# ## Exercises

# %% [markdown]
# ```{exercise} A perfect average
# :label: real-split-1
# A coin is fair. Two members predict (0.9, 0.1) and (0.1, 0.9), so their average is exactly right. What is AU(C), in
# nats? Where has the rest of the coin's entropy gone?
# ```

# %% tags=["exercise"]
answer = ...
check("real-split-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} real-split-1
# :class: dropdown
# ```
# It is the members' mean entropy, less than half of the coin's $\log 2$. The rest is booked as EU(C2), although the
# average model has nothing left to learn.

# %% tags=["solution"]
answer = stats.entropy([0.9, 0.1])
assert check("real-split-1", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Three votes
# :label: real-split-2
# Three people each vote by tossing a fair coin. What is the expected entropy of their votes? Then show that, for any
# number of voters, the entropy of the votes is on average at most the true entropy.
# ```

# %% tags=["exercise"]
answer = ...
check("real-split-2", answer)

# %% [markdown] tags=["solution"]
# ```{solution-start} real-split-2
# :class: dropdown
# ```
# They all agree with probability 1/4, and otherwise split two to one. In general, the shares of the votes average to
# the true distribution. Entropy is concave, so by Jensen's inequality their mean entropy is at most the true one.

# %% tags=["solution"]
answer = 3 / 4 * stats.entropy([2, 1])
assert check("real-split-2", answer)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ```{exercise} Undo the softmax
# :label: real-split-3
# Measure disagreement before the softmax: centre each member's logits over the classes, and take their variance over
# the members. On the live ensemble, is that less entangled with AU(C) than mutual information is? Does that alone make
# it a better measure of epistemic uncertainty?
# ```

# %% [markdown] tags=["solution"]
# ```{solution-start} real-split-3
# :class: dropdown
# ```
# It does not follow AU(C): on these digits their correlation can even be negative. But a random number would not
# follow it either. A measure must also follow the model's error, and this one does that worse than mutual information.

# %% tags=["solution"]
logits = ballot["logits"].double().numpy()
result = uqbook.decompose(logits=logits)
centred = logits - logits.mean(-1, keepdims=True)
table = pd.DataFrame({EU: result[EU], "variance": centred.var(1).mean(-1)})
table = table.assign(AU=result[AU], divergence=divergence).corr("spearman")
if profile == "quick":  # The solution speaks of this profile's digits.
    assert (table.loc["variance"] < table.loc[EU])[["AU", "divergence"]].all()
table.loc[[EU, "variance"], ["AU", "divergence"]].round(2)

# %% [markdown] tags=["solution"]
# ```{solution-end}
# ```

# %% [markdown]
# ## The answer
#
# **Only in part.** On digits, noisier labels raised AU, and more data lowered EU, though steadily only at the same
# number of steps. But neither ignores the other's cause, and AU also measures how far training has gone. On CIFAR-10,
# the two put the images in nearly the same order, and AU followed people's disagreement hardly better than EU did.
#
# So read AU as "each member is unsure", and EU as "the members differ". Before you take either for a fact about the
# data, test it, with a second round of labels or a second size of training set.
#
# These are small networks, and the votes are those of one test set. Larger networks need not cure it:
# {cite:t}`kirsch2025` finds that EU collapses as they grow. We compared ranks among familiar images: a high correlation
# there does not make the two interchangeable for other tasks, as {ref}`adversarial` shows.

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# (claims)=
# # Claims
#
# **Which of the two papers' statements hold up when we rerun their experiments?**
#
# Each verdict below is computed from the tables recorded at the `cpu` profile; `uqbook claims --profile cpu` prints the
# same as CSV. Our networks are smaller than the papers', and trials guided their recipes (see {ref}`posterior-samples`
# and {ref}`profiles`). Two sets' dropout networks miss our own targets for fit or accuracy, among them those of S28. So
# "not reproduced" means *not at this scale*. It does not mean that a paper is wrong.

# %% tags=["hide-cell"]
import pandas as pd
from IPython.display import HTML, display

from uqbook.evidence import published, records
from uqbook.evidence.claims import at_other_profiles, tally, verdicts
from uqbook.evidence.claims.browser import MEAN, browsable
from uqbook.evidence.claims.cards import FILTER, cards
from uqbook.evidence.intervals import select
from uqbook.page import Page
from uqbook.plots import scores as draw
from uqbook.publish.experiments import experiments

page = Page("claims")
claims = verdicts(["cpu"])

# %% tags=["hide-input"]
counts = tally(claims)
caption = "The number of claims with each verdict. K06 is a theorem, which we prove and do not count."
if earlier := sum(bool(each.evidence and each.evidence.earlier) for each in claims["judged"]):
    caption += (
        f" For {earlier} untested claims we have only earlier, smaller runs. Their cards show what those indicate, "
        "but the runs were seen before the criteria were fixed, so they do not count."
    )
if waiting := sum(each.lacks_intervals for each in claims["judged"]):
    caption += f" Of the inconclusive ones, {waiting} have only the first of their runs so far, and so no interval."
page.table(counts.T, caption=caption)
totals = counts.sum().rename({"partly": "partly reproduced"})
page.glue(ties=sum(each.is_tie for each in claims["judged"]), failed=totals["not reproduced"])
page.glue(total=totals.sum(), tally=", ".join(f"{count} {verdict}" for verdict, count in totals.items() if count))

# %% [markdown]
# Of the {glue:text}`failed:d` that are not reproduced, {glue:text}`ties:d` are **ties**. The paper names a best or a
# worst measure, and on average we find another one level with it. On a single training set the gap can be larger: S17's
# winner loses on CIFAR-100.
#
# Open a claim to see what was compared, what came out, and a link to the evidence in its chapter. A claimed difference
# is reproduced if its whole 95% interval is on the paper's side, however small it is. If the interval does not show it,
# and lies within the *margin* of 0, it is not reproduced: that is a tie. A claimed equality must lie within the margin.
# Where a claim speaks of the best of several measures, the card names the pair that decides, and its interval allows
# for all the candidates. All the rules are {ref}`further down <claims-rules>`.
#
# TU, AU and EU are total, aleatoric and epistemic uncertainty, and a code such as (C2) is a cell of
# {ref}`the table of measures <nine-measures-table>`. The *predictor* is the model whose answer counts: a single
# network, the average of all samples, or one sample. The {ref}`glossary <glossary>` has the other terms.

# %% tags=["remove-input"]
display(HTML(FILTER))

# %% [markdown]
# ## Schweighofer et al.

# %% tags=["remove-input"]
display(HTML(cards(claims[claims["paper"] == "Schweighofer et al."])))

# %% [markdown]
# ## Kirsch et al.

# %% tags=["remove-input"]
display(HTML(cards(claims[claims["paper"] == "Kirsch et al."])))

# %% [markdown]
# (claims-rules)=
# ## How a claim is judged
#
# We turned each statement into one or more comparisons, such as S09's: "the AUROC of EU(A3) minus that of the best
# other measure is above 0". Each has a 95% interval and a *margin*, the smallest difference that matters.
#
# - **Reproduced**: the interval lies wholly on the paper's side, however small the difference. If the paper says that
#   two things are equal, it lies wholly inside the margin.
# - **Not reproduced**: it lies wholly on the other side, or it is inside the margin and does not show the claimed
#   difference, which we call a tie. If the paper says "equal", it lies wholly outside the margin.
# - **Inconclusive**: anything else. More runs could settle it.
# - **Untested**: no run that counts has the data.
#
# A claim with several comparisons is reproduced only if all of them are. If one fails, the claim is **partly**
# reproduced where another holds, and not reproduced where none does.
#
# **Which runs count.** We rewrote the criteria after a first, smaller set of runs, in which noise had decided many
# verdicts. So only runs made after that rewrite count, and not those that start the same network from the same seed as
# an earlier one. Where Schweighofer et al. speak of four training sets, we need all four, and a mean over them uses
# only the runs that all four have. If we lack a set, the card shows CIFAR-10 alone, and does not count it.
#
# **How many runs.** We planned three runs on each of those sets. With three on CIFAR-10 and Tiny-ImageNet, S28 to S31
# stayed open, so we raised the plan to the paper's five. We did so before any mean over the four sets had an interval,
# and five is final, whatever the verdicts are. Until they are all recorded, the verdicts are provisional. The intervals
# make no allowance for this earlier look. In {ref}`active-learning`, we had seen the intervals of seven counted runs
# when we fixed a larger number. We also trained its dropout network longer on clothes, so only later runs count there.
#
# **The paper's own figures.** Where we could read the authors' AUROCs, we apply the same criterion to them. If it fails
# there, our failure says little. They have no intervals, so one is "too close to call" when an error of 0.001 in
# reading a chart would change the verdict. For OOD detection we have 14 of their 16 pairs of data sets.
#
# **The intervals.** With several independent runs, the interval is Student's, on the differences within each run. It
# covers the luck of training, not that of the test images, which all runs share. The first of several planned runs has
# no interval, and decides nothing. A study that plans only one run takes a paired bootstrap {cite:p}`efron1993` over
# the inputs, which covers only the luck of the test images. Each interval is cut to the range of its quantity. In
# simulations it covers the truth about 95 times in 100, and nearer 90 for a score pressed against 1.
#
# Whichever of many measures looks best has probably been lucky. So an interval that involves "the best" or "the worst"
# is widened for the number of candidates (Bonferroni's correction), on the side where luck would help. That makes it
# lopsided. The intervals are not widened for the number of claims.

# %% tags=["remove-input"]
if not (others := at_other_profiles()).empty:
    beside = claims.set_index("id")["verdict"].rename("at profile cpu").to_frame().join(others, how="inner")
    page.table(beside, caption="The same criteria, applied to the tables of the other recorded profiles.")

# %% [markdown]
# (claims-browse)=
# ## Browse the results

# %% tags=["hide-input"]
results = browsable("cpu")
first = select(results, task="OOD detection", metric="AUROC", posterior="Ensemble", dataset="CIFAR-10")
page.interactive(
    "results",
    draw.by_measure(first[first["against"] != MEAN].rename(columns={"ours": "value"}), "against"),
    caption="The scores behind the claims, with their 95% intervals, beside the published ones where there are any.",
    alt="The score of 17 measures for one task, posterior and data set.",
    data=results,
    source=f"From the tables recorded at profile cpu. {published.CREDIT}",
)

# %% [markdown]
# (claims-cost)=
# ## What the runs cost
#
# The networks and logits that are recorded at the `cpu` profile took {glue:text}`hours:.1f` hours, each job on one
# processor core. Jobs sometimes shared a core with other work, so a quiet machine needs less.

# %% tags=["hide-input"]
seconds, minutes = {}, {}
for name in experiments([]):
    before = sum(seconds.values())
    for part in records.names("cpu"):
        if part.partition(".")[0] == name:
            for piece in records.load(part, "cpu").pieces:
                seconds = piece["jobs"] | seconds
    minutes[name] = (sum(seconds.values()) - before) / 60
page.glue(hours=sum(seconds.values()) / 3600)
page.table(
    pd.Series(minutes).rename_axis("Chapter").to_frame("Minutes"),
    caption="Chapters share their networks. A job is counted for the first chapter that needs it.",
    digits=0,
)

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
# Each verdict below is computed from the recorded tables; `uqbook claims` prints the same as CSV. The runs are far
# smaller than the papers' (see {ref}`posterior-samples` and {ref}`profiles`), so "not reproduced" means *not at this
# scale*. It does not mean that a paper is wrong.

# %% tags=["hide-cell"]
import pandas as pd
from IPython.display import HTML, display

from uqbook.evidence import published, records
from uqbook.evidence.claims import verdicts
from uqbook.evidence.claims.cards import cards
from uqbook.evidence.intervals import select, summarise
from uqbook.page import Page
from uqbook.plots import scores as draw
from uqbook.publish.experiments import experiments

page = Page("claims")
claims = verdicts()
tested = claims[claims["verdict"] != "untested"]

# %% tags=["hide-input"]
ORDER = ["reproduced", "partly", "not reproduced", "untested"]
counts = pd.crosstab(claims["paper"], claims["verdict"]).reindex(columns=ORDER, fill_value=0)
page.table(counts.rename_axis(index=None, columns=None), caption="The number of claims with each verdict.")
page.glue(tested=len(tested), **counts.sum().rename(lambda name: name.replace(" ", "_")))

# %% [markdown]
# ## How a claim is judged
#
# We turned each statement into one or more comparisons, such as "the AUROC of EU(A3), less that of the best other
# measure, is above 0". The comparisons were committed before the runs that they judge. Each has a 95% interval.
#
# - **Reproduced**: every interval lies wholly on the claimed side.
# - **Not reproduced**: no estimate is on the claimed side.
# - **Partly**: anything between. The estimate leans the paper's way but the interval crosses the line, or only some of
#   the comparisons hold. A difference inside the noise is not a win.
# - **Untested**: no recorded profile has the data.
#
# With several independent runs, the interval is Student's, on the differences within each run. It covers the luck of
# training, not that of the test images, which all runs share. With one run it comes from a paired bootstrap
# {cite:p}`efron1993` over the inputs, and covers only the luck of the test images. The intervals are not widened for
# the number of claims.
#
# Schweighofer et al. rank the measures by their average over four training sets. We trained on one, CIFAR-10. So each
# such statement has two rows: one for CIFAR-10, beside the paper's own CIFAR-10 figures, and one ending in `-all` for
# the four sets. A published figure is the same comparison, made on the authors' numbers. Where it is negative, the
# statement does not hold on CIFAR-10 in the paper either.
#
# ## Schweighofer et al.
#
# Open a row for its criteria and numbers. A claim that names one best measure can fail by a few thousandths, so look at
# the margin as well as the verdict.


# %% tags=["hide-input"]
display(HTML(cards(tested[tested["paper"] == "Schweighofer et al."])))

# %% [markdown]
# ## Kirsch et al.

# %% tags=["hide-input"]
display(HTML(cards(tested[tested["paper"] == "Kirsch et al."])))

# %% [markdown]
# ## Untested
#
# The `paper` profile tests these; see {ref}`profiles`.

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the list", "code_prompt_hide": "Hide it"}
untested = claims[claims["verdict"] == "untested"]
page.table(untested[["id", "claim", "published"]], caption="The claims for which no recorded profile has the data.")

# %% [markdown]
# (claims-browse)=
# ## Browse the results

# %% tags=["hide-input"]
shown = [
    records.largest(name) for name in ["misclassification", "ood-detection", "selective-prediction", "adversarial"]
]
shown += [records.largest(f"{name}.architectures") for name in ["misclassification", "ood-detection"]]
scores = pd.concat(each.table for each in shown).query("metric in ['auroc', 'auarc'] and measure != 'random'")
shift = select(records.largest("distribution-shift").table, metric="auroc")
scores = pd.concat(
    [scores, shift.assign(against="stand-in corruptions" if shown[0].profile != "paper" else "CIFAR-10-C")]
)

columns = [*published.CELL, "measure", "metric"]
theirs = published.table().rename(columns={"value": "published"})[[*columns, "published"]]
summary = summarise(scores, columns).merge(theirs, how="left")
page.interactive(
    "results",
    draw.by_measure(select(summary, task="ood", posterior="ensemble", dataset="cifar10"), "against"),
    caption="Our scores with their 95% intervals, beside the published ones where there are any.",
    alt="The score of 17 measures for one task, posterior and data set.",
    data=summary.rename(columns={"value": "ours"}).assign(metric=summary["metric"].str.upper()),
    source=f"From the tables recorded at profile {shown[0].profile}. {published.CREDIT}",
)

# %% [markdown]
# (claims-cost)=
# ## What the runs cost
#
# All the networks and logits of the `cpu` profile took {glue:text}`hours:.1f` hours, each job on one processor core.
# Jobs sometimes shared a core with other work, so a quiet machine needs less.

# %% tags=["hide-input"]
seconds, minutes = {}, {}
for name in experiments([]):
    before = sum(seconds.values())
    for part in records.names("cpu"):
        if part.partition(".")[0] == name:
            seconds = records.load(part, "cpu").provenance["jobs"] | seconds
    minutes[name] = (sum(seconds.values()) - before) / 60
page.glue(hours=sum(seconds.values()) / 3600)
page.table(
    pd.Series(minutes).rename_axis("Chapter").to_frame("Minutes"),
    caption="Chapters share their networks. A job is counted for the first chapter that needs it.",
    digits=0,
)

"""Every comparison of every claim can hold and can fail: here are the made-up tables on which it does."""

import functools

import numpy as np
import pandas as pd
import pytest

from uqbook import MEASURES
from uqbook.evidence.claims import all_claims
from uqbook.evidence.claims.findings import findings

CLAIMS = {claim.id: claim for claim in all_claims() if claim.comparisons}
SETS = {"dataset": ["cifar10", "cifar100", "svhn-part", "tiny-imagenet"]}
POSTERIORS = {"posterior": ["ensemble", "laplace", "dropout"]}
PREDICTORS = {"predictor": ["single", "average", "sampled"]}
NETWORKS = {"architecture": ["resnet18", "densenet169", "regnet-y-800mf"], "posterior": ["ensemble"]}
SCORES = {"measure": list(MEASURES), "metric": ["auroc", "aupr", "fpr95"]}
QUALITY = {"measure": ["AU(C)", "EU(C2)"], "metric": ["nll", "accuracy", "normalised-mean"]}
NOISE = {"noise": ["none", "ambiguity", "labels"], "test_share": [0, 0.5, 1], "metric": ["auroc"]}
NOISE |= {"measure": ["TU(B/C2)", "AU(C)", "EU(C2)"]}
CONTEST = SCORES | {"training": ["clean", "filtered"], "test": ["clean", "filtered"], "epochs": [15]}
CONTEST |= {"members": [5, 10], "estimator": ["plain", "corrected"]}
STRATEGIES = ["TU(B/C2)", "TU(B/C3)", "AU(C)", "EU(B3)", "EU(C2)", "EU(C3)", "random"]
SPREADS = ["range of means", "variance", "variance in distribution", "violations", "slight violations"]
SPREADS += ["total variation", "median information", "median variance"]
SPREADS += [f"variance, {third} third" for third in ("lowest", "middle", "highest")]
GRIDS = {
    "posterior-samples": SETS | POSTERIORS | PREDICTORS | QUALITY,
    "posterior-samples.architectures": SETS | NETWORKS | PREDICTORS | QUALITY,
    "misclassification": SETS | POSTERIORS | PREDICTORS | SCORES | {"task": ["misclassification"]},
    "misclassification.architectures": SETS | NETWORKS | SCORES,
    "selective-prediction": SETS | POSTERIORS | PREDICTORS | SCORES | {"metric": ["auarc"]},
    "ood-detection": SETS | POSTERIORS | SCORES | {"task": ["ood"], "against": ["cifar10", "cifar100"]},
    "ood-detection.architectures": SETS | NETWORKS | SCORES,
    "distribution-shift": POSTERIORS | SCORES | {"dataset": ["cifar10"], "severity": [2, 3, 4, 5]},
    "adversarial": SETS
    | POSTERIORS
    | SCORES
    | {"task": ["fgsm", "pgd", "pgd-flipped"], "metric": ["auroc", "mean-rise"]},
    "active-learning": POSTERIORS
    | {"task": ["active-learning"], "metric": ["accuracy"], "dataset": ["mnist", "fashion-mnist"]}
    | {"measure": STRATEGIES, "labels": [20, 60, 300]},
    "dirty-mnist": {"architecture": ["lenet", "vgg16"], "metric": ["auroc"], "dataset": ["mnist", "ambiguous-mnist"]}
    | {"against": ["fashion-mnist", "ambiguous-mnist"]},
    "one-softmax": {"architecture": ["one", "other"], "dataset": ["cifar10"], "metric": SPREADS},
    "one-softmax.line": {"region": ["gap", "ambiguous", "clear"], "measure": ["TU(B/C2)", "EU(C2)"]},
    "which-paper": POSTERIORS
    | NOISE
    | {"training_share": [0.5], "training_judges": ["lenet"], "test_judges": ["lenet"]},
    **dict.fromkeys(["which-paper.primary", "which-paper.contest"], CONTEST),
}

# Every value is 0.5, plus what an expression of the columns adds. The first is the paper's world, and the second not.
EU = "measure.str.startswith('EU')"


def mirrored(expression):
    return expression, f"-({expression})"


def highest(*measures):
    return mirrored(f"0.1 * measure.isin({list(measures)})")


SAME_ORDER = "place * (1 - 2 * (metric == 'fpr95'))", "place * (1 - 2 * (metric == 'aupr'))"
WORSE_SAMPLES = mirrored("(predictor == 'sampled') * (0.2 * (metric == 'nll') - 0.1)")
WORLDS = {
    **dict.fromkeys(["S01", "S02", "S03"], WORSE_SAMPLES),
    "S04": ("0", "0.02 * (predictor == 'single')"),
    "S05": mirrored("0.1 * (predictor == 'single')"),
    "S06": ("0", "0.1 * (posterior == 'dropout')"),
    "S07": mirrored("0.1 * (posterior == 'laplace')"),
    "S08": mirrored("0.1 * (architecture == 'resnet18') - 0.1 * (architecture == 'regnet-y-800mf')"),
    "S09": highest("EU(A3)"),
    **dict.fromkeys(["S10", "S11", "S17", "S23", "S24", "S33"], highest("TU(B/C3)")),
    **dict.fromkeys(["S12", "S16", "S18"], highest("TU(A3)")),
    **dict.fromkeys(["S13", "S19"], highest("TU(A2)")),
    **dict.fromkeys(["S14", "S26"], SAME_ORDER),
    "S15": ("place", "place * (1 - 2 * (architecture == 'resnet18'))"),
    "S20": mirrored("(measure == 'AU(A)') * (0.1 - 0.2 * (posterior == 'ensemble'))"),
    **dict.fromkeys(["S21", "S22"], (f"-0.1 * {EU}", f"-0.1 * {EU} + 0.2 * (measure == 'EU(B3)')")),
    **dict.fromkeys(["S25", "S31"], (f"0.1 * {EU}", "0.02 * (measure == 'AU(C)')")),
    **dict.fromkeys(["S27", "S43"], highest("AU(C)")),
    **dict.fromkeys(["S28", "S29"], ("0.1 * (measure == 'EU(C2)')", "0.1 * (measure == 'AU(C)')")),
    "S30": ("0.1 * measure.isin(['EU(C2)', 'AU(C)'])", "0.02 * (measure == 'AU(C)')"),
    "S32": ("0", "-1"),
    "S34": ("-1", "0"),
    "S35": ("0.1 - 0.3 * measure.isin(['TU(A1)', 'AU(A)'])", "0.1 - 0.3 * (measure == 'EU(C2)')"),
    "S36": ("-0.1", "-0.1 + 0.3 * (measure == 'EU(C2)')"),
    "S37": highest("AU(A)"),
    "S40": highest("EU(C2)"),
    "S41": ("0", "0.02 * (measure == 'EU(C2)')"),
    **dict.fromkeys(["S42", "S48"], highest("EU(B3)", "EU(C3)")[::-1]),
    "S44": highest("AU(C)")[::-1],
    **dict.fromkeys(["S45", "S46"], highest("random")),
    "S47": highest("random")[::-1],
    "S50": mirrored("0.1 * (measure == 'AU(C)') * (noise == 'none')"),
    "K01": mirrored("0.1 * (dataset == 'mnist')"),
    "K02": ("0", "0.4"),
    "K03": ("0.4", "0"),
    "K04": ("0", "-0.45"),
    "K05": mirrored("0.1 * (metric == 'variance')"),
    "K07": mirrored("0.1 * (metric == 'variance, middle third')"),
    **dict.fromkeys(["K08", "K10"], ("-0.48", "0")),
    "K09": mirrored("0.3"),
    "K11": ("-0.35 * (metric == 'median variance')", "0.3"),
    "K12": ("-0.48 * ((region == 'clear') | (region == 'ambiguous') & (measure == 'EU(C2)'))", "0"),
    "K13": highest("TU(B/C2)"),
    "K14": highest("EU(C2)"),
    "K15": mirrored("-0.1 * (measure == 'TU(B/C2)') * (test == 'filtered')"),
    "K16": ("-0.1 * (measure == 'EU(C2)') * (estimator == 'plain')", "-0.1 * (measure == 'EU(C2)')"),
}


@functools.cache
def grid(name):
    columns = GRIDS[name] | {"run": [4, 9, 11], "resample": [0]}
    rows = pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)
    place = pd.factorize(rows["measure"])[0] / 100 if "measure" in rows else 0
    return rows.assign(place=place, value=np.random.default_rng(0).normal(0.5, 1e-5, len(rows)))


@pytest.mark.parametrize("name", CLAIMS)
def test_each_comparison_holds_in_the_papers_world_and_fails_in_another(name):
    rows = grid(CLAIMS[name].table)
    for world, expected in zip(WORLDS[name], ["reproduced", "not reproduced"], strict=True):
        made_up = rows.assign(value=rows["value"] + rows.eval(world, engine="python"))
        assert {finding.verdict for finding in findings(CLAIMS[name], made_up)} == {expected}

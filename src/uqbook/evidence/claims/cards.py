"""Judged claims as HTML: a line each, which unfolds to its evidence. A table of them would not fit a phone."""

import math

import jinja2
import pandas as pd

from uqbook.evidence.claims.criteria import TALLIED
from uqbook.evidence.claims.findings import Finding, verdict_of
from uqbook.evidence.names import display_name

# The paper cannot "reproduce" itself, so its own figures get other words.
ON_THEIR_FIGURES = {
    "reproduced": "holds",
    "partly": "holds in part",
    "not reproduced": "fails",
    "inconclusive": "too close to call",
}

# The site's script puts a button for each verdict here.
FILTER = f'<div class="uq-filter" role="group" aria-label="Verdict" data-verdicts="{",".join(TALLIED)},proved"></div>'

TEMPLATE = """
{% macro paper(findings, comparison, where) %}
{% for finding in findings if finding.comparison is sameas comparison %}
<li>The paper's{{ where }}: {{ finding.found.value | number }}{{ finding | sides }}:
<b>{{ [finding] | theirs }}</b>.</li>
{% endfor %}
{% endmacro %}
{% for each in judged %}
{% set claim, evidence, verdict = each.claim, each.evidence, each.verdict %}
<details class="uq-claim" id="claim-{{ claim.id }}" data-verdict="{{ verdict }}">
<summary><b class="uq-verdict uq-{{ verdict | replace(' ', '-') }}">{{ verdict }}</b>
<span>{{ claim.id }} · {{ claim.statement }}
{% if each.is_tie %}<small>A tie: our difference is too small to matter.</small>{% endif %}
{% if each.theirs %}<small>On the paper's own figures: {{ each.theirs | theirs }}.</small>{% endif %}
{% if evidence and not evidence.counts %}
<small>Not counted: {{ evidence.verdict }} ({{ evidence.origin }}).</small>
{% endif %}
</span></summary>
<p>{{ claim.paper }}, {{ claim.section }}. {{ claim.published }}</p>
{% if verdict == "proved" %}
<p>This is a theorem, so no experiment can count for it. <a href="{{ claim.link }}">See the proof</a>.</p>
{% else %}
<p>The data: {{ claim.scope }}.
{% if not evidence %}
No recorded run has all of it.
{% elif evidence.earlier %}
No run has tested this yet. Our numbers below come from earlier, smaller runs. They were seen before the criteria were
fixed, and so they do not count.
{% elif not evidence.counts %}
No recorded run has all of it, so our numbers below do not count.
{% endif %}
{% if evidence %}
{% if evidence.cifar10_only %}They are for CIFAR-10 alone.{% endif %}

{{ evidence.caveats | join(" ") }}
{% endif %}
<a href="{{ claim.link }}">See the evidence</a>.</p>
<ul>
{% for comparison in claim.comparisons %}
<li>{{ comparison.words }}. The claim needs this {{ comparison.needs }}.
<ul>
{% for finding in (evidence.ours if evidence else []) if finding.comparison is sameas comparison %}
<li>Ours{{ finding.case and ", " + finding.case }}: {{ finding | numbers }}{{ finding | sides }}:
<b>{{ finding.verdict }}</b>{{ ", a tie" if comparison.is_tie(finding.found) }}.</li>
{% endfor %}
{% if evidence and evidence.cifar10_only %}{{ paper(evidence.theirs, comparison, ", on CIFAR-10") }}{% endif %}
{{ paper(each.theirs, comparison, ", on all four sets") }}
</ul></li>
{% endfor %}
</ul>
{% endif %}
</details>
{% endfor %}
"""


def cards(verdicts: pd.DataFrame) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters |= {"number": _number, "numbers": _numbers, "sides": _sides, "theirs": _theirs}
    return environment.from_string(TEMPLATE).render(judged=verdicts["judged"])


def _theirs(findings: list[Finding]) -> str:
    return ON_THEIR_FIGURES[verdict_of(findings)]


def _number(value: float) -> str:
    return f"{value:z.4f}".replace("-", "\N{MINUS SIGN}")


def _sides(finding: Finding) -> str:
    if len(finding.sides) == 1:
        return f", for {finding.sides[0][0]}"
    parts = [_number(mean) + f" for {display_name(name)}" * bool(name) for name, mean in finding.sides]
    return f", from {' against '.join(parts)}" if parts else ""


def _numbers(finding: Finding) -> str:
    value, low, high = map(_number, finding.found)
    if math.isnan(finding.found.low):
        return f"{value} (one run, no interval)"
    over = f"{finding.runs} runs" if finding.runs > 1 else "the test images of one run"
    return f"{value} ({low} to {high}, over {over})"

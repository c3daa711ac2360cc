"""Judged claims as HTML: a line each, which unfolds to its numbers. A table of them would not fit a phone."""

import jinja2
import pandas as pd

TEMPLATE = """
{% for claim in claims %}
<details class="uq-claim" id="claim-{{ claim.id }}">
<summary><b class="uq-verdict uq-{{ claim.verdict | replace(' ', '-') }}">{{ claim.verdict }}</b>
<span>{{ claim.id }} · {{ claim.statement }}</span></summary>
<p>Section {{ claim.section }}; {{ claim.scope }}; profile {{ claim.profile }}.</p>
<ul>
{% for criterion in claim.criteria %}
<li>{{ criterion }}. Ours: {{ claim.ours.split("; ")[loop.index0] }}.</li>
{% endfor %}
</ul>
{% if claim.published %}<p>Published: {{ claim.published }}.</p>{% endif %}
</details>
{% endfor %}
"""


def cards(verdicts: pd.DataFrame) -> str:
    return jinja2.Template(TEMPLATE, autoescape=True, trim_blocks=True).render(claims=verdicts.to_dict("records"))

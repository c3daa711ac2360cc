import pytest
import sympy as sp

from uqbook.symbolic import CE, KL, Average, ClassSum, Derivation, Formulas, H, WrongStep, latex, p_D, p_ref, p_w, w


def test_a_wrong_step_raises_and_is_not_kept():
    derivation = Derivation(CE(p_w, p_ref)).step("Split.", H(p_w), KL(p_w, p_ref))
    with pytest.raises(WrongStep, match=r"Step 2 \(Swap\.\)"):
        derivation.step("Swap.", H(p_w), KL(p_ref, p_w))
    assert derivation.result == H(p_w) + KL(p_w, p_ref)


def test_terms_are_shown_in_order_and_do_not_cancel():
    a, b = sp.symbols("a b")
    shown = Derivation(b).step("Add $a - a$, which is zero.", b, a, -a)._repr_latex_()
    assert "= b + a - a" in shown
    assert r"\text{Add } a - a\text{, which is zero. }" in shown


def test_a_long_sum_breaks_between_its_terms():
    shown = Formulas({"sum": list(sp.symbols("x:30"))})._repr_latex_()
    lines = shown.splitlines()[1:-1]
    assert len(lines) > 2
    assert all(line.startswith(r"& \qquad {} + x_") for line in lines[1:])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (Average(KL(p_w, p_D), w), r"\mathrm{E}_{w}\left[\mathrm{KL}(p_{w}\,\|\,p_{\mathcal{D}})\right]"),
        (H(p_w).definition(), r"- \sum_k p_{w}(k) \log p_{w}(k)"),
        (ClassSum(p_w + 1) ** 2, r"\left(\sum_k \left(p_{w}(k) + 1\right)\right)^{2}"),
        (sp.log(2 * p_w) ** 2, r"\left(\log\left(2 p_{w}(k)\right)\right)^{2}"),
        (-2 * sp.log(3) / 5, r"- \tfrac{2}{5} \log 3"),
    ],
    ids=["average", "entropy", "square of a sum", "square of a logarithm", "fraction"],
)
def test_typesetting(expression, expected):
    assert latex(expression) == expected

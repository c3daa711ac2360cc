"""What the names in a header mean, and how two lists of class names are matched."""

import re
import sys
import unicodedata
from collections.abc import Sequence

from uqbook.files.tables import number

ROLES = {
    "label": r"labels?|targets?|y|y_(true|test)|true_label|(ground_)?truth",
    # Some of these are classes elsewhere (fold, call, raise; win, draw, loss), so their values decide.
    "count": r"seed|fold|split|epoch|step|iter(ation)?|batch|run|trial|rank|(is_)?correct|true_(class|id)|"
    r"(member|model|class|label|target|pred(icted|iction)?|y_pred|argmax|gt)(_(class|label|id|idx|index))?",
    "amount": r"(\w+_)?(loss|time|weight)|lr|age|duration|latency",
    "statistic": r"(\w+_)?(conf(idence)?|entropy|uncertainty|margin|msp|nll)|score|energy|temperature|accuracy|"
    r"(max|top1?|pred)_?(p|prob\w{0,7}|logit|score)|(p|prob|logit)_?max|prob(a|ability)?",
    "note": r"(\w+_)?(notes?|comments?|remarks?)",
    "id": r"|unnamed:[_ ][\d.]+|level_\d|#|(\w+_)?(id|idx|index|uu?id)|"
    r"row|input|image|sample|name|file(_?name)?|path",
}


def plain(name: str) -> str:
    """A name for comparison with others: imageId and Image ID are image_id."""
    name = re.sub(r"(?<=[a-z])(?=(Id|ID)$)", "_", unicodedata.normalize("NFKC", name).strip())
    return re.sub(r"(?<=[^\W_])[\s-]+", "_", name.lower())


def role(name: str) -> str | None:
    return next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, plain(name))), None)


def key(value: object) -> str:
    """One spelling of a label or an id: 3.000e+00, as numpy.savetxt writes it, is 3, and True is 1."""
    text = unicodedata.normalize("NFKC", value.decode("utf-8") if isinstance(value, bytes) else str(value)).strip()
    amount = number(text)
    if amount is not None and amount.is_integer():
        return str(int(text if text.isdecimal() else amount))
    return {"false": "0", "true": "1"}.get(text.lower(), text)


def row_id(cell: str) -> str:
    """3.000e+00 and 3.0 are the id 3. Other text, such as 007, stays as it is."""
    return key(cell) if re.fullmatch(r"\d\.\d+e\+\d+|\d+\.0+", cell) else cell


def stems(names: Sequence[str]) -> list[str]:
    """The names without case, or words that all have at either end: p_Cat and p_Dog are cat and dog."""
    words = [plain(name).split("_") for name in names]
    for end in (0, -1):
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            words = [each[1:] if end == 0 else each[:-1] for each in words]
    return [key("_".join(each)) for each in words]


def places(names: Sequence[str], among: Sequence[str], source: str) -> list[int] | None:
    """Where each name stands `among` others, or None if the names say nothing against matching by position."""
    for own, other in ((list(names), list(among)), (stems(names), stems(among))):
        if len(set(own)) == len(own) and len(set(other)) == len(other) and set(own) <= set(other):
            return [other.index(name) for name in own]
    for position, name in enumerate(own):
        if number(name) is None and name in other and other[position : position + 1] != [name]:
            raise ValueError(
                f"{source} has the class {names[position]!r} in another place, and not all of its names match: "
                f"{listed(names)} against {listed(among)}. Spell the classes alike."
            )
    return None


def listed(items: Sequence[str], most: int = 12) -> str:
    """A list for a message, with both its ends: strays stand there."""
    shown = items if len(items) <= most else [*items[: most // 2], "...", *items[-most // 2 :]]
    return ", ".join(item if item.isprintable() else repr(item) for item in shown)


def say(text: str, left_out: Sequence[str] = ()) -> None:
    """Tell the user what was read. Standard output is for results."""
    print(text + f" Left out: {listed(left_out, 40)}." * bool(left_out), file=sys.stderr)

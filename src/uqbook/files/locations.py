"""What a file argument points at: a file, one part of it, or a group of files."""

import glob
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uqbook.files.words import listed, say

BINARY = (".npy", ".npz", ".pt", ".pth", ".safetensors")
TEXT = (".csv", ".tsv", ".txt", ".dat")
_NO_MEMBER = re.compile(
    r"(?<![a-z])(label|target|truth|ood|mean|average|avg|ensemble|copy|backup|(?:train|val|valid|validation)(?![a-z]))"
    r"(?!.?(?:smooth|teacher|pool))"  # These make the names of methods.
)


@dataclass(frozen=True)
class Location:
    """A file and, written as FILE:KEY, the array or column to take from it."""

    path: Path
    key: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.key is None else f"{self.path}:{self.key}"

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_text(self) -> bool:
        return self.suffix in TEXT


def locate(argument: str | Path, *also: str) -> Location:
    """The one file that an argument names. It may `also` have these suffixes."""
    path, key = _split(str(argument))
    location = Location(Path(path).expanduser(), key)
    if not location.path.exists():
        raise ValueError(f"{location.path} does not exist.")
    if location.path.is_dir():
        raise ValueError(f"{location.path} is a folder, where one file is needed.")
    if location.suffix not in (kinds := BINARY + TEXT + also):
        raise ValueError(f"{location.path} is of a kind that cannot be read. Save it as {', '.join(kinds)}.")
    if location.path.stat().st_size == 0:
        raise ValueError(f"{location.path} is empty.")
    return location


def expand(argument: str | Path) -> list[Location]:
    """The files that a name, a folder or a wildcard pattern stands for, with member-2 before member-10."""
    text, key = _split(str(argument))
    path = Path(text).expanduser()
    if path.is_dir():
        found = [item for item in path.iterdir() if item.suffix.lower() in BINARY + TEXT and item.name[0] != "."]
        if others := sorted(item.name for item in set(path.iterdir()) - set(found)):
            say(f"{path} also holds what cannot be members.", others)
    elif not path.exists() and re.search(r"[*?[]", text):
        found = [Path(name) for name in glob.glob(str(path))]  # noqa: PTH207 (the pattern may be absolute)
    else:
        return [locate(argument)]
    if not found:
        raise ValueError(f"There are no files of predictions at {argument}.")
    found.sort(key=_natural)
    marks = {item: sorted(_NO_MEMBER.findall(str(item).lower())) for item in found}
    if strays := [str(item) for item in found if marks[item] != min(marks.values(), key=len)]:
        raise ValueError(
            f"{listed(strays)} {'is' if len(strays) == 1 else 'are'} not named like the other members at {argument}. "
            "List the members, or give a pattern that fits them alone."
        )
    patterns = {item: re.sub(r"\d+", "0", item.name) for item in found}
    usual, count = Counter(patterns.values()).most_common(1)[0]
    for item in found:
        if patterns[item] != usual and count > 1:
            warnings.warn(f"{item} is not named like the other members, and was read as one.", stacklevel=2)
    return [locate(str(Location(item, key))) for item in found]


def ordered_like(members: Sequence[Location], model: Sequence[Location]) -> list[Location]:
    """Pair `members` with `model` by the order of their names, so that the first and last are the same networks.

    A shell lists member-10 before member-2, and `expand` does not.
    """
    if len(members) != len(model):
        return list(members)
    by_name = sorted(model, key=lambda location: _natural(str(location)))
    return [members[by_name.index(location)] for location in model]


def _split(argument: str) -> tuple[str, str | None]:
    suffixes = "|".join(map(re.escape, BINARY + TEXT))
    match = re.fullmatch(rf"(.+?(?:{suffixes})):(.+)", argument, flags=re.IGNORECASE)
    return (match[1], match[2]) if match and not Path(argument).exists() else (argument, None)


def _natural(name: str | Path) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(name)))]

"""Pack the text of the chapter on language models into src/uqbook/lab/datasets/packed/public-text.json.gz.

    python scripts/pack_text.py SPEECHES NOVEL HANDBOOK

The README beside that file says which three folders these are, and where to get them.
"""

import gzip
import json
import random
import re
from collections.abc import Iterable
from pathlib import Path

import typer
from bs4 import BeautifulSoup

PACKED = Path(__file__).resolve().parents[1] / "src" / "uqbook" / "lab" / "datasets" / "packed"
LENGTH, MOST = 800, 100  # characters of a passage, and passages of a domain
LESSONS, LESSON = 30, 10_000  # the speeches that character models train on, and the characters of each


def passages(documents: dict[str, list[str]]) -> dict[str, str]:
    """One passage from each document that is long enough, from the start of a random paragraph, in a random order."""
    rng, found = random.Random(0), {}
    for name in rng.sample(sorted(documents), len(documents)):
        rests = [" ".join(documents[name][start:]) for start in range(len(documents[name]))]
        if rests := [rest for rest in rests if len(rest) >= LENGTH]:
            found[name] = rng.choice(rests)[:LENGTH]
    return dict(list(found.items())[:MOST])


def tidy(paragraphs: Iterable[str]) -> list[str]:
    """Without headings, and without a transcriber's notes such as [Applause]."""
    plain = (" ".join(re.sub(r"\[[^\]]*\]", "", paragraph).split()) for paragraph in paragraphs)
    return [paragraph for paragraph in plain if len(paragraph) >= 80]


def prose(path: Path) -> list[str]:
    return tidy(path.read_text(encoding="utf-8").split("\n\n"))


def section(path: Path) -> list[str]:
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return tidy(each.get_text() for each in page.select("div.para") if not each.select("div, pre"))


def main(speeches: Path, novel: Path, handbook: Path) -> None:
    addresses = sorted(speeches.glob("*-1.txt"))
    english = {path.stem: section(path) for path in (handbook / "en-US").glob("*.html")}
    # The translation is unfinished: some paragraphs are still in English.
    is_german = re.compile(r"\b(der|die|das|und|ist|werden)\b").search
    german = {name: list(filter(is_german, section(handbook / "de-DE" / f"{name}.html"))) for name in english}
    tested, lessons = addresses[-MOST:], addresses[-MOST - LESSONS : -MOST]
    texts = {
        "speeches": passages({path.stem: prose(path) for path in tested}),
        "novel": passages({path.stem: prose(path) for path in novel.glob("chapter_*.txt")}),
        "manual": passages(english),
        "german": passages(german),
        "train": {path.stem: " ".join(prose(path))[:LESSON] for path in lessons},
    }
    text = json.dumps(texts, ensure_ascii=False, indent=0)
    (PACKED / "public-text.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    typer.run(main)

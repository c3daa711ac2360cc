"""Citations and reference lists in plain Markdown, from the book's BibTeX file."""

from collections.abc import Iterable
from pathlib import Path

from pybtex.database import parse_file
from pybtex.richtext import Text


class Bibliography:
    def __init__(self, file: Path) -> None:
        self.entries = parse_file(str(file), bib_format="bibtex", encoding="utf-8").entries

    def cite(self, keys: list[str], *, textual: bool) -> str:
        """Like "Kirsch et al. (2021)" if textual, else "(Kirsch et al., 2021)"."""
        works = [self._who_and_when(key) for key in keys]
        if textual:
            return ", ".join(f"{who} ({when})" for who, when in works)
        return f"({'; '.join(f'{who}, {when}' for who, when in works)})"

    def listing(self, keys: Iterable[str]) -> str:
        lines = []
        for key in keys:
            fields = self.entries[key].fields
            venues = [fields[name] for name in ("journal", "booktitle", "publisher") if name in fields]
            parts = [self.cite([key], textual=True), f"*{_text(fields['title'])}*", *map(_text, venues[:1])]
            lines.append(f"- {'. '.join(parts)}." + (f" <{fields['url']}>" if "url" in fields else ""))
        return "\n".join(sorted(lines))

    def _who_and_when(self, key: str) -> tuple[str, str]:
        if key not in self.entries:
            raise ValueError(f"The citation {key!r} is not in book/references.bib.")
        entry = self.entries[key]
        names = [_text(" ".join(person.prelast_names + person.last_names)) for person in entry.persons["author"]]
        return f"{names[0]} et al." if len(names) > 2 else " and ".join(names), entry.fields["year"]


def _text(latex: str) -> str:
    return str(Text.from_latex(latex))

"""MyST as ordinary Markdown, which is all that JupyterLab renders."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from myst_nb.core.variables import format_plain_text

from uqbook.publish.citations import Bibliography

_FENCE = re.compile(r"^( *)(`{3,}|:{3,})(?:\{([\w:-]+)\})? *(.*)$")
_OPTION = re.compile(r":([\w-]+):(?: +(.*))?$")
# Plain code spans are matched too, so that nothing inside one is mistaken for a role.
_ROLE = re.compile(r"(?:\{([\w:-]+)\})?(`+)(.+?)\2(?!`)", re.DOTALL)
_TITLED = re.compile(r"(.*?)\s*<([^<>]+)>", re.DOTALL)
_TARGET = re.compile(r"^\(([\w:.-]+)\)= *(?:\n|\Z)", re.MULTILINE)
_HEADING = re.compile(r"^\(([\w:.-]+)\)=\s+#+ +(.+)$", re.MULTILINE)
_EQUATION_END = re.compile(r"\$\$ *\(([\w:.-]+)\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\((?!https?:|mailto:)([\w./#-]+)\)")
_CODE = {"code", "code-block", "sourcecode"}


@dataclass
class Block:
    """A directive, or prose (kind "prose"), or fenced code (kind "verbatim")."""

    kind: str
    body: str
    title: str = ""
    options: dict[str, str] = field(default_factory=dict)


def blocks(text: str) -> Iterator[Block]:
    lines, prose = iter(text.splitlines()), list[str]()
    for line in lines:
        if not (opening := _FENCE.match(line)):
            prose.append(line)
            continue
        yield Block("prose", "\n".join(prose))
        indent, fence, kind, title = opening.groups()
        prose, body, options = [], list[str](), {}
        for inner in lines:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            if kind and not body and (option := _OPTION.match(inner.strip())):
                options[option[1]] = option[2] or ""
            else:
                body.append(inner.removeprefix(indent) if kind else inner)
        if kind:
            yield Block(kind, "\n".join(body), title, options)
        else:
            yield Block("verbatim", "\n".join([line, *body, indent + fence]))
    yield Block("prose", "\n".join(prose))


def titles(text: str, chapter: str = "") -> dict[str, str]:
    """What to call each label of a page. Exercises, theorems and equations are numbered as on the site."""
    found, counts = dict[str, str](), Counter[str]()

    def count(kind: str) -> str:
        counts[kind] += 1
        return f"{chapter}.{counts[kind]}" if chapter else str(counts[kind])

    def visit(text: str) -> None:
        for block in blocks(text):
            label = block.options.get("label", "")
            if block.kind == "prose":
                found.update(_HEADING.findall(block.body))
                found.update({label: f"({count('math')})" for label in _EQUATION_END.findall(block.body)})
            elif block.kind == "math" and label:
                found[label] = f"({count('math')})"
            elif block.kind != "verbatim":
                if block.kind.startswith(("exercise", "prf:")) and block.kind != "exercise-end":
                    found[label] = f"{_name(block.kind)} {count(_name(block.kind))}"
                visit(block.body)

    visit(text)
    found.pop("", None)
    return found


@dataclass
class Plain:
    """Converts the cells of one chapter.

    `links` gives each label's title and, if it is in another notebook, that file. `glued(chapter)` gives a chapter's
    values, as text; a value that is not known stands as its name.
    """

    chapter: str
    links: Mapping[str, tuple[str, str | None]]
    glued: Callable[[str], Mapping[str, str]]
    bibliography: Bibliography
    cited: set[str] = field(default_factory=set)
    unfilled: bool = False

    def convert(self, text: str) -> str:
        return "\n\n".join(part for block in blocks(text) if (part := self._block(block).strip("\n")))

    def _block(self, block: Block) -> str:
        label = block.options.get("label", "")
        if block.kind == "verbatim":
            return block.body
        if block.kind == "prose":
            text = _EQUATION_END.sub(lambda match: f"{self._tag(match[1])}$$", _TARGET.sub("", block.body))
            return self._inline(text)
        if block.kind == "math":
            return f"$$\n{(block.title + block.body).strip()}\n{self._tag(label)}$$"
        if block.kind in _CODE:
            return f"```{block.title}\n{block.body.strip()}\n```"
        if block.kind.endswith("-end"):
            return ""
        if block.kind == "list-table":
            return self._inline(_pipe_table(block.body))
        name, title = self.links.get(label, (_name(block.kind), None))[0], self._inline(block.title)
        if block.kind.startswith("exercise"):
            heading = f"### {name}: {title}" if title else f"### {name}"
        elif block.kind.startswith("solution"):
            heading = "**Solution**"
        elif block.kind.startswith("prf:"):
            heading = f"**{name} ({title})**" if title else f"**{name}**"
        elif block.kind in ("admonition", "dropdown", "margin", "sidebar", "table"):
            heading = f"**{title}**" if title else ""
        else:
            heading = f"**{name}** {title}".strip()
        return f"{heading}\n\n{self.convert(block.body)}"

    def _tag(self, label: str) -> str:
        return f"\\tag{{{self.links[label][0].strip('()')}}}\n" if label in self.links else ""

    def _inline(self, text: str) -> str:
        return _ROLE.sub(self._role, _LINK.sub(self._markdown_link, text))

    def _markdown_link(self, match: re.Match[str]) -> str:
        page, _, anchor = match[2].partition("#")
        label = next((name for name in (anchor, page, PurePosixPath(page).stem) if name in self.links), None)
        return self._link(label, match[1]) if label else match[0]

    def _role(self, match: re.Match[str]) -> str:
        role, content = match[1], match[3]
        if role is None:
            return match[0]
        if role.startswith("cite"):
            keys = [key.strip() for key in re.sub(r"\{.*?\}", "", content).split(",")]
            self.cited.update(keys)
            return self.bibliography.cite(keys, textual=role.startswith("cite:t"))
        if role.startswith("glue"):
            return self._glue(content)
        if role == "math":
            return f"${content}$"
        text, target = titled.groups() if (titled := _TITLED.fullmatch(content)) else ("", content)
        if role in ("ref", "doc", "eq", "numref", "prf:ref"):
            return self._link(PurePosixPath(target).name, text)
        if role == "term":
            return text or target
        return f"`{text or (target.rpartition('.')[2] if target.startswith('~') else target)}`"

    def _link(self, label: str, text: str) -> str:
        title, file = self.links.get(label, (label, None))
        if file:
            return f"[{text or title}]({file})"
        return text or (title if title[-1] in "0123456789)" else f"*{title}*")

    def _glue(self, content: str) -> str:
        chapter, _, rest = content.rpartition("::")
        key, _, form = rest.partition(":")
        values = self.glued(PurePosixPath(chapter).stem or self.chapter)
        if key in values:
            return format_plain_text(values[key], form)
        self.unfilled = True
        return f"`⟨{key}⟩`"


def _name(kind: str) -> str:
    return "See also" if kind == "seealso" else kind.removeprefix("prf:").removesuffix("-start").capitalize()


def _pipe_table(body: str) -> str:
    rows = [re.split(r"(?:\A|\n +)-(?: |$)", row, flags=re.MULTILINE)[1:] for row in re.split(r"(?m)^\* ", body)[1:]]
    lines = [[" ".join(cell.split()) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [lines[0], ["---"] * len(lines[0]), *lines[1:]])

"""One self-contained HTML page. Every text that goes in is escaped here."""

from __future__ import annotations

import base64
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from itertools import chain
from pathlib import Path
from string import Template

from matplotlib.figure import Figure

from ..core.io.names import spreadsheet_text
from ..core.runtime.progress import Progress
from .saving import save

_TEMPLATE = Path(__file__).parent.parent / "resources" / "report.html"


@dataclass(frozen=True)
class About:
    """What every report has around its own content. `areas` say where on Earth it is about."""

    title: str
    version: str
    method: str
    citation: str
    parameters: Sequence[tuple[str, str, str]]
    log: Sequence[str]
    warnings: Sequence[str]
    areas: Sequence[str] = ()


class Page:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self._parts: list[str] = []
        self._topic = "table"

    def findings(self, sentences: Sequence[str]) -> None:
        """What a reader should take away. It leads the page, whenever it is added."""
        items = "".join(f"<li>{escape(text)}</li>" for text in sentences)
        self._parts.insert(0, f'<section class="findings"><ul>{items}</ul></section>')

    @contextmanager
    def set_apart(self, doubtful: bool = True) -> Iterator[None]:
        """Marks what is added meanwhile as possibly chance."""
        self._parts += ['<section class="doubtful">'] * bool(doubtful)
        yield
        self._parts += ["</section>"] * bool(doubtful)

    def heading(self, text: str, level: int = 2) -> None:
        self._topic = text
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(
        self,
        columns: Mapping[str, Iterable[object]],
        formats: Mapping[str, str] | None = None,
        doubtful: Iterable[bool] = (),
    ) -> None:
        """Numbers are set right, in the format given for their column, or as whole numbers.

        `doubtful` flags the rows to grey out.
        """
        values = {title: list(column) for title, column in columns.items()}
        heads, cells = [], []
        for title, column in values.items():
            style = "" if any(isinstance(v, str) for v in column) else ' class="number"'
            spec = (formats or {}).get(title, ",.0f")
            heads.append(f"<th{style}>{escape(title)}</th>")
            cells.append([f"<td{style}>{escape(shown(value, spec))}</td>" for value in column])
        tags = ('<tr class="doubtful">' if flag else "<tr>" for flag in chain([0], doubtful))
        rows = "\n".join(f"{next(tags, '<tr>')}{''.join(r)}</tr>" for r in (heads, *zip(*cells)))
        self._parts.append(f'<div class="table"><table>\n{rows}\n</table></div>')
        name = re.sub(r"\W+", "_", self._topic.lower()).strip("_")[:60] or "table"
        data = base64.b64encode(_as_csv(values).encode("utf-8-sig", "replace")).decode("ascii")
        self._parts.append(
            f'<a class="csv" download="{name}.csv" href="data:text/csv;base64,{data}">'
            "Save as CSV</a>"
        )

    def figure(self, figure: Figure, caption: str, small: bool = False) -> None:
        self.progress.check()
        drawing = io.BytesIO()
        save(figure, drawing, "svg")
        data = base64.b64encode(drawing.getvalue()).decode("ascii")
        self._parts.append(
            f'<figure class="{"small" if small else "wide"}"><img alt="{escape(caption)}" '
            f'src="data:image/svg+xml;base64,{data}"><figcaption>{escape(caption)}</figcaption>'
            "</figure>"
        )

    def write(self, path: str, about: About) -> None:
        """Part by part, as a report may be many megabytes."""
        self.heading("What was analysed")
        self._parts.append(f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in about.log)}</ul>")
        self.heading("Parameters")
        self.table(dict(zip(("Setting", "Name", "Value"), zip(*about.parameters))))
        self.heading("Method")
        self.paragraph(about.method)
        self.paragraph(about.citation)
        warnings = [f'<p class="warning">{escape(text)}</p>' for text in about.warnings]
        areas = [f'<p class="area">{escape(text)}</p>' for text in about.areas]
        parts = areas + warnings + self._parts
        head, foot = (
            Template(half).substitute(title=escape(about.title), version=about.version)
            for half in _TEMPLATE.read_text("utf-8").split("$body\n")
        )
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.writelines(chain([head], (f"{part}\n" for part in parts), [foot]))


def _as_csv(columns: Mapping[str, Sequence[object]]) -> str:
    """Numbers keep their digits, and a spreadsheet takes no text for a formula."""

    def cell(value: object) -> str:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return "" if value is None or math.isnan(value) else str(value)  # type: ignore[arg-type]

    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in (columns, *zip(*columns.values())))
    return text.getvalue()


def shown(value: object, spec: str) -> str:
    if isinstance(value, str):
        return value
    text = "–" if value is None or math.isnan(value) else format(value, spec)  # type: ignore[arg-type]
    return text[1:] if re.fullmatch(r"-[0.]+", text) else text

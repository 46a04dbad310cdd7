"""One self-contained HTML page. Every text that goes in is escaped here."""

from __future__ import annotations

import base64
import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from operator import attrgetter
from pathlib import Path
from string import Template
from typing import Any

from matplotlib.figure import Figure

from ..core.field import Field
from ..core.names import spreadsheet_text
from ..core.runtime.progress import Progress
from ..core.units.numbers import number_words
from ..results import colours
from ..results.facts import Facts
from .saving import save

FULL_WIDTH = 10.6  # inches, of a figure across the page
HALF_WIDTH = 5.2  # inches, of a figure that may stand beside another
COORDINATES = ",.4f"  # the format of an x or a y, in degrees or metres; end zeros are dropped
SubjectOf = Callable[[Field], str]
NEEDS_KEY = "no-result"  # the id of a map's image that has cells without a result
_NO_RESULT_KEY = (
    f' <span class="swatch" style="background: {colours.NO_RESULT}"></span>'
    f"{colours.NO_RESULT_WORDS}"
)
_TEMPLATE = Path(__file__).parent.parent / "resources" / "report.html"
_WHOLE_NUMBERS = ",.0f"
_SIGNIFICANT_FIGURES = re.compile(r"(?P<sign>\+?)#?\.(?P<figures>\d)g")
_LONGEST_FILE_NAME = 60  # letters, without the extension


@dataclass(frozen=True)
class About:
    """What every report has around its own content.

    parameters: the label, the name and the value of each setting.
    warnings: those of the run that are not among the `facts`.
    areas: sentences that say where on Earth the report is about.
    facts: those of the main result, with which the report opens.
    with_labels: words a text as the warnings are, so that a finding is known for one of them.
    """

    title: str
    version: str
    method: str
    citation: str
    parameters: Sequence[tuple[str, str, str]]
    log: Sequence[str]
    warnings: Sequence[str]
    areas: Sequence[str] = ()
    facts: Facts = field(default_factory=Facts)
    with_labels: Callable[[str], str] = field(default=str)


class Page:
    """A report that is built from top to bottom, and then written as one file.

    subject_of: gives what a heading or a caption calls a stack, as 'sea surface temperature'.
    """

    def __init__(self, progress: Progress, subject_of: SubjectOf = attrgetter("name")) -> None:
        self.progress = progress
        self.subject_of = subject_of
        self._findings: list[str] = []
        self._parts: list[str] = []
        self._last_heading = ""

    def findings(self, sentences: Sequence[str]) -> None:
        """Add what a reader should take away. It leads the page, whenever it is added."""
        self._findings[:0] = sentences

    @contextmanager
    def set_apart(self, doubtful: bool) -> Iterator[None]:
        """Mark all that is added within the `with` block as possibly chance, if `doubtful`."""
        if doubtful:
            self._parts.append('<section class="doubtful">')
        yield
        if doubtful:
            self._parts.append("</section>")

    def heading(self, text: str, level: int = 2) -> None:
        """Start a section. Its tables are saved under its name."""
        self._last_heading = text
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def paragraph(self, text: str) -> None:
        """Add a paragraph of plain text."""
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(
        self,
        columns: Mapping[str, Iterable[object]],
        formats: Mapping[str, str] | None = None,
        doubtful: Iterable[bool] = (),
    ) -> None:
        """Add a table, and a link that saves it as CSV.

        columns: the values under each title. A column with no text is aligned to the right.
        formats: for the numbers under each title, such as '.2f'. The default is whole numbers.
        doubtful: flags the rows to grey out.
        """
        values = {title: list(column) for title, column in columns.items()}
        self._parts.append(_html_table(values, formats or {}, doubtful))
        self._parts.append(_csv_link(values, self._last_heading))

    def figure(self, figure: Figure, caption: str, small: bool = False) -> None:
        """Draw a figure into the page at once, so the caller may reuse it.

        small: whether it is half the page wide, and may stand beside another.
        """
        self.progress.check()
        drawing = io.BytesIO()
        save(figure, drawing, "svg")
        data = base64.b64encode(drawing.getvalue()).decode("ascii")
        style = "small" if small else "wide"
        images = [image for axes in figure.axes for image in axes.images]
        key = _NO_RESULT_KEY if any(image.get_gid() == NEEDS_KEY for image in images) else ""
        self._parts.append(
            f'<figure class="{style}"><img alt="{escape(caption)}" '
            f'src="data:image/svg+xml;base64,{data}"><figcaption>{escape(caption)}{key}'
            "</figcaption></figure>"
        )

    def write(self, path: str, about: About) -> None:
        """Finish the page and write it, part by part, as a report may be many megabytes."""
        self._add_closing_sections(about)
        head, foot = _TEMPLATE.read_text("utf-8").split("$body\n")
        fields = {"title": escape(about.title), "version": about.version}
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write(Template(head).substitute(fields))
            for part in self._opening(about) + self._parts:
                file.write(f"{part}\n")
            file.write(Template(foot).substitute(fields))

    def _opening(self, about: About) -> list[str]:
        """The facts, the warnings, and those findings that the warnings do not repeat."""
        parts = [_fact_list(about.facts)] if about.facts.rows() else []
        parts += [f'<p class="area">{escape(text)}</p>' for text in about.areas]
        warnings = [*about.facts.warnings, *about.warnings]
        parts += [f'<p class="warning">{escape(text)}</p>' for text in warnings]
        findings = [text for text in self._findings if about.with_labels(text) not in warnings]
        if findings:
            parts.append(f'<section class="findings">{_bullets(findings)}</section>')
        return parts

    def _add_closing_sections(self, about: About) -> None:
        self.heading("What was analysed")
        self._parts.append(_bullets(about.log))
        self.heading("Parameters")
        self.table(columns_of(("Setting", "Name", "Value"), about.parameters))
        self.heading("Method")
        self.paragraph(about.method)
        self.paragraph(about.citation)


def columns_of(
    titles: Iterable[str], rows: Iterable[Iterable[object]]
) -> dict[str, Sequence[object]]:
    """Turn rows into the titled columns that `Page.table` takes.

    >>> columns_of(("Name", "r"), [("ONI", 0.5), ("PDO", 0.2)])
    {'Name': ('ONI', 'PDO'), 'r': (0.5, 0.2)}
    """
    return dict(zip(titles, zip(*rows)))


def format_value(value: Any, spec: str) -> str:
    """A value as a table shows it: text as it is, and a dash for None or NaN.

    A number that rounds to zero loses its minus sign. A `spec` such as '.3g' gives the number of
    figures for `number_words`.

    >>> format_value(-0.001, ".2f"), format_value(None, ".2f"), format_value(87_900_285, ".2g")
    ('0.00', '–', '88 million')
    """
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return "–"
    by_figures = _SIGNIFICANT_FIGURES.fullmatch(spec)
    if by_figures:
        plus = by_figures["sign"] if value > 0 else ""
        return plus + number_words(value, int(by_figures["figures"]))
    text = format(value, spec)
    if spec == COORDINATES:
        text = text.rstrip("0").removesuffix(".")
    if re.fullmatch(r"-[0.]+", text):
        return text[1:]
    return text.replace("-", "\N{MINUS SIGN}")


def _is_missing(number: float | None) -> bool:
    return number is None or math.isnan(number)


def _fact_list(facts: Facts) -> str:
    rows = [f"<dt>{escape(label)}</dt><dd>{escape(words)}</dd>" for label, words in facts.rows()]
    return f'<dl class="facts">{"".join(rows)}</dl>'


def _bullets(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>"


def _html_table(
    columns: Mapping[str, Sequence[object]],
    formats: Mapping[str, str],
    doubtful: Iterable[bool],
) -> str:
    header = ""
    cells_by_column = []
    for title, column in columns.items():
        has_text = any(isinstance(value, str) for value in column)
        style = "" if has_text else ' class="number"'
        spec = formats.get(title, _WHOLE_NUMBERS)
        texts = [format_value(value, spec) for value in column]
        header += f"<th{style}>{escape(title)}</th>"
        cells_by_column.append([f"<td{style}>{escape(text)}</td>" for text in texts])

    rows = [f"<tr>{header}</tr>"]
    flags = iter(doubtful)
    for cells in zip(*cells_by_column):
        is_doubtful = next(flags, False)
        opening = '<tr class="doubtful">' if is_doubtful else "<tr>"
        rows.append(opening + "".join(cells) + "</tr>")
    body = "\n".join(rows)
    return f'<div class="table"><table>\n{body}\n</table></div>'


def _csv_link(columns: Mapping[str, Sequence[object]], heading: str) -> str:
    """A link that holds the table as CSV, to be saved under the name of its heading."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_csv_field, columns))
    for row in zip(*columns.values()):
        writer.writerow(map(_csv_field, row))
    content = text.getvalue().encode("utf-8-sig", "replace")
    data = base64.b64encode(content).decode("ascii")

    name = re.sub(r"\W+", "_", heading.lower()).strip("_")
    name = name[:_LONGEST_FILE_NAME]
    if not name:
        name = "table"
    return (
        f'<a class="csv" download="{name}.csv" href="data:text/csv;base64,{data}">Save as CSV</a>'
    )


def _csv_field(value: Any) -> str:
    """Numbers keep their digits, and text is guarded so no spreadsheet runs it as a formula."""
    if isinstance(value, str):
        return spreadsheet_text(value)
    if _is_missing(value):
        return ""
    return str(value)

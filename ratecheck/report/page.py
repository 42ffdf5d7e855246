"""What a page is made of, and its rendering. A plain `str` is always escaped."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratecheck.files import replacing
from ratecheck.report.exports import to_csv, to_latex
from ratecheck.report.figures import to_svg
from ratecheck.report.maths import Prose, prose


@dataclass(frozen=True)
class Chart:
    """Charts that follow each other share a row where the screen is wide enough."""

    figure: Figure | Axes | str  # a str is SVG that another process has drawn
    caption: str | Prose

    def svg(self) -> str:
        if isinstance(self.figure, str):
            return self.figure
        figure = self.figure.figure if isinstance(self.figure, Axes) else self.figure
        assert isinstance(figure, Figure)
        return to_svg(figure)


@dataclass(frozen=True)
class Link:
    """A table cell that leads to another local page."""

    text: str
    target: str

    def __str__(self) -> str:
        return self.text

    def __html__(self) -> str:
        return Markup('<a href="{}">{}</a>').format(self.target, self.text)


@dataclass(frozen=True)
class Table:
    """Cells are shown as they are, so format numbers first. A tuple is a line each; a "verdict" is coloured."""

    frame: pd.DataFrame
    caption: str | Prose = ""
    folded: bool = False


@dataclass(frozen=True)
class Facts:
    items: Mapping[str, Any]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Statement:
    """A claim set out like a theorem. Its texts may hold $maths$."""

    name: str
    text: str
    hypotheses: Sequence[str] = ()
    erratum: str = ""


Block = str | Prose | Chart | Table | Facts | Code | Statement


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    finding: str | Sequence[str | Prose]  # paragraphs in plain words, shown first
    sections: Sequence[Section]


def render_page(page: Page) -> str:
    finding = [page.finding] if isinstance(page.finding, str) else page.finding
    return _environment().get_template("page.html").render(page=page, finding=finding)


def write_page(page: Page, path: str | Path) -> None:
    text = render_page(page)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(Path(path)) as scratch:
        scratch.write_text(text, encoding="utf-8")


def slug(text: str) -> str:
    """The anchor of a section or a statement."""
    return re.sub(r"\W+", "-", str(text).lower()).strip("-")


def _data_uri(text: str, kind: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(text.encode()).decode()}"


def _runs_of_a_kind(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    return [(kind.__name__, list(run)) for kind, run in groupby(blocks, key=type)]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ratecheck.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        prose=prose, slug=slug, data_uri=_data_uri, latex=to_latex, csv=to_csv, runs_of_a_kind=_runs_of_a_kind
    )
    environment.tests["lines"] = lambda value: isinstance(value, tuple)
    return environment

"""Numbers and names as text, for terminals, pages, plots and spreadsheets alike."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

MISSING = "–"
MATHS = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)  # displayed, or inline


def number(value: float | None, digits: int = 3) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}".replace("-", "−")


def estimate(value: float | None, interval: Sequence[float | None] | None) -> str:
    """A value with its interval, as in "−0.333 [−0.340, −0.326]"."""
    if value is None or interval is None:
        return number(value)
    return f"{number(value)} [{number(interval[0])}, {number(interval[1])}]"


def setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    if isinstance(value, Mapping):
        return describe(value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def describe(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={setting(value)}" for name, value in parameters.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


@cache
def without_latex(text: str) -> str:
    """Text with its $maths$ spelt in Unicode, for a terminal or a JSON file."""
    from pylatexenc.latex2text import LatexNodes2Text

    def spelt(match: re.Match[str]) -> str:
        latex = re.sub(r"([_^])\{([^{}]*)\}", r"\1(\2)", match[1] or match[2]).replace(r"\Vert", "‖")
        latex = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", latex)
        return re.sub(r" *([<>=≤≥→]) *", r" \1 ", LatexNodes2Text().latex_to_text(latex))

    return MATHS.sub(spelt, text)


def printable(text: str) -> str:
    """Control characters could drive a terminal, and make an SVG invalid."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def plain_label(text: object) -> str:
    """Text that matplotlib shows as typed: it reads $…$ as maths, and a legend hides labels that start with _."""
    label = printable(str(text)).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + label if label.startswith("_") else label


def spreadsheet_text(value: Any) -> Any:
    """A value that a spreadsheet will not run as a formula."""
    return (
        "'" + value if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r")) else value
    )

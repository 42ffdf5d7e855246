"""Text with LaTeX in it, typeset as MathML, which browsers draw without scripts or downloads."""

import html
from dataclasses import dataclass
from functools import cache
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from ratecheck.text import MATHS, without_latex

# A stored statement may come from anyone, so it gets to set layout, never a link or a style.
_ATTRIBUTES = frozenset(
    {
        "accent",
        "display",
        "fence",
        "form",
        "linethickness",
        "mathvariant",
        "movablelimits",
        "stretchy",
        "width",
    }
)


@dataclass(frozen=True)
class Prose:
    """Not a str, because pandas would store a str subclass as plain text."""

    source: str

    def __html__(self) -> str:
        parts, end = [], 0
        for match in MATHS.finditer(self.source):
            parts += [self.source[end : match.start()], _typeset(match[1] or match[2], bool(match[1]))]
            end = match.end()
        return Markup().join([*parts, self.source[end:]])

    def __str__(self) -> str:
        return without_latex(self.source)


def prose(text: str) -> Prose:
    """Text in which $…$ is inline maths and $$…$$ a displayed formula. The rest is escaped."""
    return Prose(text)


@cache
def _typeset(latex: str, displayed: bool) -> str:
    try:
        root = convert_to_element(latex, display="block" if displayed else "inline")
    except Exception:  # its errors share no base class; a typo in a statement must not cost the report
        return latex
    for element in root.iter():
        element.text = html.unescape(element.text or "")
        element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    return Markup(ElementTree.tostring(root, encoding="unicode", short_empty_elements=False))

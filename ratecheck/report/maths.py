"""Text with LaTeX in it, typeset as MathML, which browsers draw without scripts or downloads."""

import html
from functools import cache
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from ratecheck.text import MATHS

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


class Prose(Markup):
    source: str  # for exports, which cannot use the HTML


def prose(text: str) -> Prose:
    """HTML for text in which $…$ is inline maths and $$…$$ a displayed formula. The rest is escaped."""
    parts, end = [], 0
    for match in MATHS.finditer(text):
        parts += [text[end : match.start()], _typeset(match[1] or match[2], displayed=bool(match[1]))]
        end = match.end()
    typeset = Prose(Markup().join([*parts, text[end:]]))
    typeset.source = text
    return typeset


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

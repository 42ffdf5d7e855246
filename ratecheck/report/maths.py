"""Text with LaTeX in it, typeset as MathML, which browsers draw without scripts or downloads."""

import html
import re
from functools import cache
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_MATHS = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)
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


def prose(text: str) -> Markup:
    """HTML for text in which $…$ is inline maths and $$…$$ a displayed formula. The rest is escaped."""
    parts, end = [], 0
    for match in _MATHS.finditer(text):
        parts += [text[end : match.start()], _typeset(match[1] or match[2], displayed=bool(match[1]))]
        end = match.end()
    return Markup().join([*parts, text[end:]])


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

"""Pages that work offline: text, typeset maths, figures and tables in one HTML file."""

from ratecheck.report.checks import check_blocks, check_facts
from ratecheck.report.figures import draw_curve, draw_guide, legend, new_axes
from ratecheck.report.maths import prose
from ratecheck.report.page import (
    Block,
    Chart,
    Code,
    Facts,
    Link,
    Page,
    Section,
    Statement,
    Table,
    render_page,
    write_page,
)
from ratecheck.text import plain_label

__all__ = [
    "Block",
    "Chart",
    "Code",
    "Facts",
    "Link",
    "Page",
    "Section",
    "Statement",
    "Table",
    "check_blocks",
    "check_facts",
    "draw_curve",
    "draw_guide",
    "legend",
    "new_axes",
    "plain_label",
    "prose",
    "render_page",
    "write_page",
]

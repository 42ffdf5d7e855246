"""A table as LaTeX or CSV, with its text kept as text."""

from functools import lru_cache
from numbers import Number

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from ratecheck.text import spreadsheet_text


def to_latex(frame: pd.DataFrame) -> str:
    """A booktabs table."""
    header, *rows = (
        " & ".join(_latex_cell(_text(cell)) for cell in row) + r" \\"
        for row in [frame.columns, *frame.itertuples(index=False)]
    )
    opening = [
        r"% Needs \usepackage{amssymb,booktabs}",
        r"\begin{tabular}{" + "l" * frame.shape[1] + "}",
        r"\toprule",
    ]
    return "\n".join([*opening, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def to_csv(frame: pd.DataFrame) -> str:
    def as_text(cell: object) -> object:
        return cell if isinstance(cell, Number) else spreadsheet_text(_text(cell))

    return frame.map(as_text).rename(columns=as_text).to_csv(index=False)


def _text(cell: object) -> str:
    return ", ".join(map(str, cell)) if isinstance(cell, tuple) else str(cell)


@lru_cache(maxsize=4096)
def _latex_cell(text: str) -> str:
    latex = unicode_to_latex(" ".join(text.split()).replace("−", "\0"), unknown_char_warning=False)
    latex = latex.replace("\0", "$-$")
    # After a row's \\, LaTeX would read [ or * as part of that command.
    return "{" + latex + "}" if latex.startswith(("[", "*")) else latex

"""The labelled rows that a terminal shows, as a block of a page."""

from collections.abc import Iterable, Sequence

from ratecheck.report.page import Facts


def facts_from(rows: Iterable[Sequence[str]]) -> Facts:
    """Rows with the same label are joined."""
    joined: dict[str, str] = {}
    for label, text in rows:
        label = label.capitalize()
        joined[label] = f"{joined[label].removesuffix('.')}; {text}" if label in joined else text
    return Facts(joined)

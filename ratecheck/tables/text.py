"""Read delimited text. The separator is the one under which the first lines form the best table."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import chardet
import numpy as np

from ratecheck.tables.cells import is_number
from ratecheck.tables.grid import ReadOptions, build_table, refuse_oversize, skipped_note
from ratecheck.tables.header import Row, Start, filled_width, find_start, is_decoration
from ratecheck.tables.table import TEXT, Source, Table
from ratecheck.tables.wording import quoted, some
from ratecheck.text import counted

ALIGNED = "  "
# In order of preference where two read the file equally well.
SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "bars",
    " ": "spaces",
    ALIGNED: "wide spaces",
}
# The header is sought in this many lines, comments aside; of a wide table, in fewer.
HEAD_LINES = 200
HEAD_CHARACTERS = 30_000
FEWEST_HEAD_LINES = 8
# Rows split at a time: few enough to stay in the processor's cache and the youngest generation of objects.
BATCH = 500

_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)")
_TRAILING_COMMENT = re.compile(r'\s#\s[^"]*$')
_WIDE_SPACE = re.compile(r"\s{2,}|\t")
Line = tuple[int, str]


@dataclass(frozen=True)
class _Shape:
    separator: str
    start: Start
    header: Row
    header_line: int | None
    data_line: int
    header_fits: bool
    note: str = ""


def read_text(content: bytes, source: Source, options: ReadOptions) -> Table:
    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise ValueError("this is not text, an Excel workbook or a Parquet file; unpack it or save it as CSV")

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding)

    head, comments = _head(lines())
    separators = [options.separator] if options.separator else list(SEPARATORS)
    shapes = [shape for separator in separators if (shape := _shape(head, comments, separator))]
    if not shapes:
        raise ValueError(
            f"found no numbers in the first {counted(len(head), 'line')}" if head else "it holds no data"
        )
    shape = max(shapes, key=lambda shape: _merit(shape, len(head)))
    most_rows = content.count(b"\n") + 1
    if b"\r" in content:
        most_rows += content.count(b"\r") - content.count(b"\r\n")
    refuse_oversize(most_rows, shape.start.width)

    skipped = [
        (number, text)
        for number, text in head
        if number < shape.data_line
        and number != shape.header_line
        and not is_decoration([text.replace(shape.separator, "")])
    ]
    notes = skipped_note(skipped, "line") + [shape.note] * bool(shape.note)
    columns, numbers = _body(lines(), shape, most_rows, options, notes)
    description = (
        "text"
        if len(columns) == 1
        else f"separated by {SEPARATORS.get(shape.separator, repr(shape.separator))}"
    )
    if encoding not in ("ascii", "utf-8"):
        description += f", {encoding}"
    return build_table(replace(source, format=description), shape.header, columns, numbers, notes, options)


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """One row for each line, unless a quoted field holds a line break."""
    if separator == ALIGNED:
        return (_WIDE_SPACE.split(line.strip()) for line in lines)
    if separator == " ":
        lines = (
            (_TRAILING_COMMENT.sub("", line) if "#" in line else line).strip().replace("\t", " ")
            for line in lines
        )
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split_line(text: str, separator: str) -> list[str]:
    try:
        return next(_split([text.rstrip("\n")], separator))
    except csv.Error:  # one huge field: this is not the separator
        return []


def _head(lines: Iterator[str]) -> tuple[list[Line], list[Line]]:
    head: list[Line] = []
    comments: list[Line] = []
    characters = 0
    for number, text in enumerate(lines, 1):
        if _COMMENT.match(text):
            comments.append((number, text))
        elif text.strip():
            head.append((number, text))
            characters += len(text)
            refuse_oversize(1, max(map(text.count, ",;\t|")))
            if len(head) == HEAD_LINES or (characters > HEAD_CHARACTERS and len(head) >= FEWEST_HEAD_LINES):
                break
    return head, comments


def _shape(head: list[Line], comments: list[Line], separator: str) -> _Shape | None:
    rows = [_split_line(text, separator) for _, text in head]
    start = find_start(rows)
    if start is None or start.data == len(rows):
        return None
    data_line = head[start.data][0]
    if start.header is not None:
        return _Shape(separator, start, rows[start.header], head[start.header][0], data_line, True)

    # The names may stand in a comment, or be set apart otherwise than the numbers are.
    above = [(number, text.lstrip("#%/ \t")) for number, text in comments if number < data_line]
    for number, text in sorted(above + head[: start.data], reverse=True)[:HEAD_LINES]:
        for other in (separator, ALIGNED, ",", " ") if start.width > 1 else (separator,):
            names = _split_line(text, other)
            if len(names) == start.width and not is_decoration(names) and not is_number(names[0]):
                return _Shape(
                    separator, start, names, number, data_line, other == separator or separator == " "
                )
    worded = [
        index
        for index in range(start.data)
        if filled_width(rows[index]) > 1 and not is_decoration(rows[index])
    ]
    if worded and not any(map(is_number, rows[worded[-1]])):
        names, number = rows[worded[-1]], head[worded[-1]][0]
        row_names = [row[0] for row in rows[start.data :] if row]
        counted = row_names in ([str(first + i) for i in range(len(row_names))] for first in (0, 1))
        if separator in " \t" and counted and len(names) == start.width - 1:  # as R and pandas print tables
            note = (
                "the header is one name short, so the first column (0 or 1 upwards) is taken as row numbers"
            )
            return _Shape(separator, start, ["", *names], number, data_line, True, note)
        if separator.strip(" "):  # a header that the rows disagree with: they are reported as ragged
            first = next(i for i in range(len(rows)) if head[i][0] > number and not is_decoration(rows[i]))
            return _Shape(separator, replace(start, width=len(names)), names, number, head[first][0], False)
    return _Shape(separator, start, [], None, data_line, False)


def _merit(shape: _Shape, lines: int) -> tuple[bool, bool, int, int]:
    """Any line passes for the header of a single column, so there it counts only above numbers."""
    start = shape.start
    headed = shape.header_fits and (start.width > 1 or start.numbers >= lines - start.data)
    return headed and start.width > 1, headed, start.numbers, -start.width


def _body(
    lines: Iterator[str], shape: _Shape, most_rows: int, options: ReadOptions, notes: list[str]
) -> tuple[list[np.ndarray], np.ndarray]:
    """The columns below the header, and each row's line number."""
    width = shape.start.width
    grid, filled = np.empty((most_rows, width), TEXT), 0
    numbers = []
    comments: list[int] = []
    ragged: list[int] = []
    first_ragged = ""
    line = shape.data_line
    remaining = islice(lines, line - 1, None)
    while batch := list(islice(remaining, BATCH)):
        text = "".join(batch)
        if "#" in text or "%" in text or "//" in text:
            for index in [index for index, text in enumerate(batch) if _COMMENT.match(text)]:
                comments.append(line + index)
                batch[index] = "\n"
        rows, starts = _records(batch, remaining, shape.separator, line)
        line += len(batch)
        if set(map(len, rows)) != {width}:
            for row, start in zip(rows, starts, strict=True):
                if len(row) != width and not is_decoration(row) and row != shape.header:
                    first_ragged = first_ragged or _describe_ragged(row, start, shape)
                    ragged.append(start)
            starts = starts[[len(row) == width for row in rows]]
            rows = [row for row in rows if len(row) == width]
        if rows:
            numbers.append(starts)
            cells: Iterable[str] = chain.from_iterable(rows)
            if any(space in text for space in {" ", "\t", "\xa0"} - {shape.separator}):
                cells = map(str.strip, cells)
            grid.reshape(-1)[filled * width : (filled + len(rows)) * width] = list(cells)
            filled += len(rows)
    if ragged and not (options.skip_ragged and numbers):
        others = f" Likewise line {some(ragged[1:], 3)}." if ragged[1:] else ""
        raise ValueError(f"{first_ragged}, or pass --skip-ragged to leave such rows out.{others}")
    if ragged:
        notes.append(f"left out {counted(len(ragged), 'ragged row')}: line {some(ragged)}")
    if comments:
        notes.append(f"skipped {counted(len(comments), 'comment')} among the data: line {some(comments)}")
    if not numbers:
        raise ValueError("there are no rows of data below the header")
    return list(grid[:filled].T), np.concatenate(numbers)


def _records(
    batch: list[str], more: Iterator[str], separator: str, line: int
) -> tuple[list[list[str]], np.ndarray]:
    """Split a batch into rows and give their first lines. The batch grows to finish a quoted field."""
    size = len(batch)
    rows: list[list[str]] = []
    starts = [line]
    try:
        if '"' not in "".join(batch):
            return list(_split(batch, separator)), np.arange(line, line + size)
        taken = 0

        def feed() -> Iterator[str]:
            nonlocal taken
            while taken < len(batch) or _extend(batch, more):
                taken += 1
                yield batch[taken - 1]
            raise csv.Error("a quotation mark is never closed")

        for row in _split(feed(), separator):
            if line + taken - starts[-1] > 1 and any(
                cell.count(separator) >= len(row) - 1 for cell in row if "\n" in cell
            ):
                raise csv.Error("a stray quotation mark joins this row to the following ones")
            rows.append(row)
            if taken >= size:
                break
            starts.append(line + taken)
    except csv.Error as error:
        raise ValueError(f"line {starts[-1]}: {error}") from None
    return rows, np.array(starts)


def _extend(batch: list[str], more: Iterator[str]) -> bool:
    size = len(batch)
    batch.extend(islice(more, 1))
    return len(batch) > size


def _describe_ragged(row: Row, line: int, shape: _Shape) -> str:
    width = shape.start.width
    cure = "Fill in what is missing (- marks a gap)"
    if len(row) > width:
        cure = "Put quotation marks around a label or number that holds the separator, and name every column"
    model = f"the header on line {shape.header_line} has" if len(shape.header) == width else "most rows have"
    shown = quoted(shape.separator.join(row))
    return f"line {line} has {counted(len(row), 'field')} but {model} {width}: {shown}. {cure}"

"""From a user's results file to curves: read the table, choose its columns, arrange its rows."""

from ratecheck.tables.curves import Curve, Reading, find_curves
from ratecheck.tables.grid import ReadOptions
from ratecheck.tables.roles import Request
from ratecheck.tables.sources import read_table
from ratecheck.tables.table import Table

__all__ = ["Curve", "ReadOptions", "Reading", "Request", "Table", "find_curves", "read_table"]

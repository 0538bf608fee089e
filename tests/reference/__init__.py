"""The right answers by brute force: docs/definitions.md with no index and none of the C code."""

from .calendar import DAY, HOUR, MINUTE, SECOND, Calendar, Hours, milliseconds
from .fixes import UNITS, Fix, Fixes, canonical, whole_units
from .plan import OUTSIDE, Cell, Plan, read_cells, write_cells
from .timeline import ALWAYS, Settings, Stop, Window

__all__ = [
    "ALWAYS",
    "DAY",
    "HOUR",
    "MINUTE",
    "OUTSIDE",
    "SECOND",
    "UNITS",
    "Calendar",
    "Cell",
    "Fix",
    "Fixes",
    "Hours",
    "Plan",
    "Settings",
    "Stop",
    "Window",
    "canonical",
    "milliseconds",
    "read_cells",
    "whole_units",
    "write_cells",
]

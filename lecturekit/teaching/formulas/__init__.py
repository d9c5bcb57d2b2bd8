"""Printed formulas as tests: read a display's own LaTeX, evaluate it, and raise if it is false.

The files, in the order in which a formula passes through them:

- `labels` finds a label's LaTeX, on the screen or among the `displays` of a file.
- `vocabulary`, `tokens`, `grammar`, `reach` and `ranges` read it into a `tree`.
- `names`, `bindings`, `laws` and `scope` give names their values.
- `arithmetic`, `lookup`, `scripts`, `derivatives`, `loops`, `integrals`, `probability`, `events`
  and `ellipsis` evaluate a side, on `values`, `calculus` and `resolution`.
- `statements`, `links`, `claims`, `definitions` and `limits` decide whether the sides are related
  as printed.
- `trial`, `report` and `checker` put these together; `slips` and `misprints` test the checks.
"""

from .bindings import Interval, Routes, Variable
from .checker import Formulas, evaluate
from .errors import FalseFormula, FormulaError
from .labels import show_formula
from .laws import Law, independent
from .misprints import Misprint
from .report import Report

__all__ = [
    "FalseFormula",
    "FormulaError",
    "Formulas",
    "Interval",
    "Law",
    "Misprint",
    "Report",
    "Routes",
    "Variable",
    "evaluate",
    "independent",
    "show_formula",
]

"""The source of an estimator, to read beside its formulas."""

import ast
import inspect
import textwrap
from collections.abc import Callable

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lecturekit.teaching.display import Display, building_book


def show_source(function: Callable[..., object]) -> Display:
    """The highlighted source of a function or class, without docstrings. End a cell with it.

    Its plain text is the name alone, so a notebook's saved output outlives edits to the function.

    Examples
    --------
    >>> from lecturekit import datasets
    >>> show_source(datasets.load)
    <Source of load>
    """
    code = _without_docstrings(textwrap.dedent(inspect.getsource(function)))
    formats = {"text/markdown": f"````python\n{code}````"}
    if building_book():
        # The book's style sheets colour it, in the light theme and the dark.
        html = highlight(code, PythonLexer(), HtmlFormatter())
        formats["text/html"] = f'<div class="lk-source">{html}</div>'
    return Display(f"<Source of {function.__name__}>", formats)


def _without_docstrings(code: str) -> str:
    dropped: set[int] = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            docstring = node.body[0]
            if len(node.body) > 1 and docstring.lineno > node.lineno:
                dropped.update(range(docstring.lineno, (docstring.end_lineno or 0) + 1))
    return "".join(line for i, line in enumerate(code.splitlines(True), 1) if i not in dropped)

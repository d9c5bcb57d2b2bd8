"""While pytest runs a notebook, each formula check also tries the misprints of its formula."""

from misprint_plugin import (
    pytest_collection_modifyitems,
    pytest_runtest_setup,
    pytest_sessionfinish,
)

__all__ = ["pytest_collection_modifyitems", "pytest_runtest_setup", "pytest_sessionfinish"]


def pytest_collectstart(collector):
    # show_source's listing is not saved, so that a page's outputs outlive edits to the package.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/markdown",)

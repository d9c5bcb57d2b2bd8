import numpy as np
import pytest
from bs4 import BeautifulSoup

from lecturekit.teaching.source import show_source
from lecturekit.teaching.tables import table


def small(x):
    """A docstring
    of two lines."""
    return x < 1  # a comment


def test_the_book_shows_source_with_comments_and_no_docstring(monkeypatch):
    monkeypatch.setenv("LECTUREKIT_MODE", "static")
    text = BeautifulSoup(show_source(small).formats["text/html"], "html.parser").text
    assert text.strip() == "def small(x):\n    return x < 1  # a comment"


def test_in_jupyter_the_source_needs_no_widget_and_is_not_in_the_plain_text():
    bundle, _ = show_source(small)._repr_mimebundle_()
    assert bundle == {
        "text/plain": "<Source of small>",
        "text/markdown": "````python\ndef small(x):\n    return x < 1  # a comment\n````",
    }


@pytest.mark.parametrize(("value", "spec"), [(0.0, ".4f"), (0.125, ".2f"), (0.0, ".1%")])
def test_neighbouring_floats_print_alike(value, spec):
    values = [value - 1e-16, value, value + 1e-16]
    assert len({repr(table([[x]], ["x"], formats=spec)) for x in values}) == 1


def test_each_column_may_have_its_format():
    shown = table([(np.int64(7), np.float64(-0.26), np.nan)], "abc", formats=["", ".1f", ".2f"])
    assert repr(shown).split() == ["a", "b", "c", "7", "-0.3", "nan"]


def test_words_in_a_table_stay_text():
    html = BeautifulSoup(table([["<b>1</b>"]], ["a<b"]).formats["text/html"], "html.parser")
    assert (html.th.text, html.td.text) == ("a<b", "<b>1</b>")


def test_a_row_of_the_wrong_length_is_named():
    with pytest.raises(ValueError, match="Row 1 has 1 entries"):
        table([[1, 2], [3]], ["a", "b"])

"""The recipe of the page on one's own data, on files as people save them."""

from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "book/cases"
CLEAN = (FOLDER / "puromycin.csv").read_text()


def follow(text, tmp_path, options="", encoding="utf-8"):
    """The table that the recipe hands to the model, from its cells up to the first plot."""
    (path := tmp_path / "mine.csv").write_bytes(text.encode(encoding))
    cells = [c.source for c in nbformat.read(FOLDER / "your-data.ipynb", 4).cells if "outputs" in c]
    code = "\n".join(cells).partition("from lecturekit.teaching.style")[0]
    exec(code.replace('"puromycin.csv"', f"{str(path)!r}{options}"), names := {})
    return names["data"].to_numpy().tolist()


def rows(text):
    cells = (line.split(",") for line in text.splitlines()[1:])
    return [[float(conc), float(rate), state == "treated"] for conc, rate, state in cells]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",treated", ", treated ", 1),
        CLEAN.replace(",treated", ",TREATED", 1).replace(",untreated", ",Untreated\xa0", 1),
        CLEAN.replace("conc,rate", "Conc , RATE"),
        CLEAN.replace("treated\n", "treated,\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n",
    ],
    ids=["clean", "spaces", "capitals", "headings", "trailing commas", "Excel"],
)
def test_an_untidy_file_gives_the_same_table(text, tmp_path):
    assert follow(text, tmp_path) == rows(CLEAN)


def test_the_pages_options_read_a_continental_file_from_windows(tmp_path):
    text = "Essais à 25 °C\n" + CLEAN.replace(",", ";").replace(".", ",")
    options = ', sep=";", decimal=",", skiprows=1, encoding="cp1252"'
    assert follow(text, tmp_path, options, "cp1252") == rows(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",treated", ",traeted", 1), "groups are .'traeted', "),
        (CLEAN.replace("untreated", "None"), r"groups are \['treated'\]"),
        (CLEAN.replace(",", ";"), "sep="),
        ("Runs,,\n" + CLEAN, "skiprows="),
        (CLEAN.replace("0.02", '"0,02"'), "decimal="),
        (CLEAN.replace("76", "?"), "na_values="),
        (CLEAN + "Total,2917,\n", "a total"),
    ],
    ids=["misspelling", "None", "semicolons", "title", "decimal comma", "gap", "total"],
)
def test_a_file_that_would_be_misread_stops_with_its_cause(text, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        follow(text, tmp_path)

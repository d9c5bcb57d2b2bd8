"""Directives that write the reference pages from the package itself."""

import importlib
import inspect

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from lecturekit import datasets

# Autodoc's options for each kind of member, in the order of the page.
OPTIONS = {"function": "", "class": ":members:", "exception": ":members:", "data": ":no-value:"}


def kind_of(member: object) -> str:
    if inspect.isclass(member):
        return "exception" if issubclass(member, Exception) else "class"
    return "function" if callable(member) else "data"


class PublicApi(SphinxDirective):
    """List and document everything in a module's __all__."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        module = importlib.import_module(self.arguments[0])
        members = {name: getattr(module, name) for name in module.__all__}
        kinds = {name: kind_of(x) for name, x in members.items() if not inspect.ismodule(x)}
        names = sorted(kinds, key=lambda name: (list(OPTIONS).index(kinds[name]), name))
        lines = [f".. module:: {module.__name__}", "", ", ".join(f":obj:`{x}`" for x in names), ""]
        for name in names:
            lines += [f".. auto{kinds[name]}:: {name}", f"   {OPTIONS[kinds[name]]}", ""]
        # Docstrings are reStructuredText, and the page is Markdown.
        return self.parse_text_to_nodes("\n".join(["```{eval-rst}", *lines, "```"]))


class DataCredits(SphinxDirective):
    """A section for each data set, with its columns, credit, source and licence."""

    def run(self) -> list[nodes.Node]:
        # MyST adds sections to the page at once, but would hand back any text before the first,
        # its label included, to be placed after the last.
        lines = ["## The tables"]
        for data in map(datasets.load, datasets.names()):
            columns = ", ".join(f"`{name}` ({about})" for name, about in data.columns.items())
            lines += [
                f"(data-{data.name.replace('_', '-')})=",
                f"### {data.name}",
                f"{data.title}.",
                f"- **Columns:** {columns}.",
                f"- **Credit:** {data.credit}",
                f"- **This copy:** {data.source}",
                f"- **Licence:** {data.licence}",
                "",
            ]
        return self.parse_text_to_nodes("\n".join(lines), allow_section_headings=True)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("public-api", PublicApi)
    app.add_directive("data-credits", DataCredits)
    return {"parallel_read_safe": True}

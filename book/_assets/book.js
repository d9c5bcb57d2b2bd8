// An equation that scrolls takes the keyboard's focus, so that the arrow keys can scroll it.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const observer = new ResizeObserver((changes) => {
    for (const { target } of changes) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  for (const formula of document.querySelectorAll("div.math mjx-container")) {
    observer.observe(formula);
  }
});

// A browser may break the line after inline maths, so tie the punctuation that follows to it.
addEventListener("DOMContentLoaded", () => {
  for (const formula of document.querySelectorAll("span.math")) {
    const after = formula.nextSibling;
    const marks = after?.nodeType === Node.TEXT_NODE && after.data.match(/^[.,;:?)]+/);
    if (!marks) continue;
    after.splitText(marks[0].length);
    const tie = document.createElement("span");
    tie.style.whiteSpace = "nowrap";
    formula.before(tie);
    tie.append(formula, after);
  }
});

// A screen reader should read a fold's own title, and not "Toggle hidden content" for each.
addEventListener("DOMContentLoaded", () => {
  for (const title of document.querySelectorAll("details.hide > summary")) {
    title.removeAttribute("aria-label");
  }
});

// The excerpts under search results are fetched, which a browser refuses to do from a disk.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// From a disk, a link to a notebook shows raw JSON. So each notebook is also a script, which calls
// saveNotebook. If the build did not know the site's address, `sources` has the cells that need it.
const siteRoot = new URL("..", document.currentScript.src).href;

addEventListener("click", (event) => {
  const link = event.target.closest("a.btn-download-notebook-button");
  if (!link) return;
  event.preventDefault();
  const script = document.createElement("script");
  script.src = `${siteRoot}_downloads/${link.href.slice(siteRoot.length)}.js`;
  script.onerror = () => location.assign(link.href);
  document.head.append(script);
});

function saveNotebook(name, text, sources, placeholder) {
  const notebook = JSON.parse(text);
  for (const cell of notebook.cells) {
    // pip can read a site on a disk, but Jupyter follows no link to one.
    const usable = cell.cell_type === "code" || location.protocol !== "file:";
    if (usable && Object.hasOwn(sources, cell.id))
      cell.source = sources[cell.id].split(placeholder).join(siteRoot.slice(0, -1));
  }
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  const link = { href: URL.createObjectURL(file), download: name };
  Object.assign(document.createElement("a"), link).click();
}

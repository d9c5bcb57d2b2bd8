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
// saveNotebook. That can tell the notebook where its site is, if the build did not know.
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

function saveNotebook(name, text) {
  const notebook = JSON.parse(text);
  const site = `SITE = ${JSON.stringify(siteRoot.slice(0, -1))}`;
  const [first] = notebook.cells;
  first.source = first.source.map((line) => line.replace(/^SITE = ""/, () => site));
  const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
  const link = { href: URL.createObjectURL(file), download: name };
  Object.assign(document.createElement("a"), link).click();
}

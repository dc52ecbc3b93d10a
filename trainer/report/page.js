// The report page's script: table search, responsive table layout, and tree navigation.
"use strict";
const INITIAL_ROW_COUNT = 15;
const NARROW_VIEWPORT_WIDTH = 600;

// Returns a regular expression for each term of `query`; a row must match all of them. A condition such as
// "lto is on" is one term, and any other word is a separate term.
function parseQuery(query) {
  const escapeRegExp = (text) => text.replace(/[^\w\s]/g, "\\$&");
  return query.trim().replace(/\s+/g, " ").replace(/^(accept|reject|unknown) /i, "$1,").split(/,| and\b/).flatMap((part) => {
    const text = part.trim();
    if (!/ (is\b|[<>=])/.test(text)) return text.split(" ").map((word) => new RegExp(escapeRegExp(word), "i"));
    return [new RegExp(`(?<!\\w)(CONFIG_|BR2_)?${escapeRegExp(text)}${/\d$/.test(text) ? "(?![\\d.])" : ""}`, "i")];
  });
}

// Limits `table` to its first rows and connects its search box. Returns a function that shows all rows.
function initializeTable(table) {
  const rows = [...table.tBodies[0].rows];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" | "));
  const searchBox = table.previousElementSibling?.querySelector("input[type=search]");
  const showAllButton = document.createElement("button");
  showAllButton.textContent = `Show all ${rows.length}`;
  let rowLimit = INITIAL_ROW_COUNT;
  const updateRows = () => {
    const terms = parseQuery(searchBox?.value ?? "");
    let matchCount = 0;
    rows.forEach((row, i) => {
      row.hidden = !terms.every((term) => term.test(texts[i]));
      row.classList.toggle("beyond", i >= rowLimit && !searchBox?.value);
      matchCount += row.hidden ? 0 : 1;
    });
    showAllButton.hidden = rows.length <= rowLimit || Boolean(searchBox?.value);
    if (searchBox) searchBox.nextElementSibling.value = searchBox.value ? `${matchCount} of ${rows.length}` : "";
  };
  const showAllRows = () => {
    rowLimit = Infinity;
    if (searchBox) searchBox.value = "";
    updateRows();
  };
  showAllButton.addEventListener("click", () => {
    showAllRows();
    rows[INITIAL_ROW_COUNT].tabIndex = -1;
    rows[INITIAL_ROW_COUNT].focus();
  });
  searchBox?.addEventListener("input", updateRows);
  table.after(showAllButton);
  updateRows();
  return showAllRows;
}

const tables = [...document.querySelectorAll("table")];
const showAllRowsByTable = new Map(tables.map((table) => [table, initializeTable(table)]));

// Switches tables that are too wide to the list layout.
function fitTables() {
  for (const table of tables) table.classList.remove("listed");
  const wideTables = tables.filter((table) => table.offsetWidth > table.parentElement.clientWidth + 1 ||
      (innerWidth < NARROW_VIEWPORT_WIDTH && table.tHead.rows[0].cells.length > 4));
  for (const table of wideTables) table.classList.add("listed");
}
fitTables();
addEventListener("resize", fitTables);
addEventListener("beforeprint", () => tables.forEach((table) => table.classList.remove("listed")));
addEventListener("afterprint", fitTables);

for (const button of document.querySelectorAll("button[data-open]")) {
  button.addEventListener("click", () => {
    for (const node of button.parentElement.nextElementSibling.querySelectorAll("details")) {
      node.open = button.dataset.open === "true";
    }
  });
}

// Handles fragment links: the browser would not expand a collapsed target, and in a notebook's iframe it would
// navigate away from the page.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  const target = document.getElementById(link.getAttribute("href").slice(1));
  for (let node = target; (node = node.parentElement.closest("details")); ) node.open = true;
  if (!target.checkVisibility()) showAllRowsByTable.get(target.closest("table"))();
  target.focus({preventScroll: true});
  target.scrollIntoView({block: target.matches("h2") ? "start" : "center", inline: "center"});
});

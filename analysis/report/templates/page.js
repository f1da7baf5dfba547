"use strict";

const FIRST_ROWS = matchMedia("(max-width: 760px)").matches ? 4 : 12;
const MORE_ROWS = 100;
const PRINTED_ROWS = 200;
const CELL_DATA = document.getElementById("cell-data");
const CELLS = new Map(JSON.parse(CELL_DATA?.textContent ?? "[]").map((cell) => [cell.cell, cell]));
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Empty cells sort last, whichever the direction. */
function byColumn(index, sign) {
  return (first, second) => {
    const [a, b] = [first.row.cells[index], second.row.cells[index]];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    if (a.dataset.value === undefined) return sign * collator.compare(a.textContent, b.textContent);
    return sign * (a.dataset.value - b.dataset.value);
  };
}

/** The exact values that a row can be chosen by: its cell's, or else its own names, and its verdicts. */
function valuesOf(row, headings) {
  const cell = headings.includes("cells") ? undefined : CELLS.get(row.dataset.cell);
  const named = cell ? ["bound"] : ["learner", "problem", "bound", "grid"];
  const values = { ...cell?.filters };
  headings.forEach((heading, index) => {
    if (named.includes(heading) || heading.endsWith("verdict")) values[heading] = row.cells[index].textContent;
  });
  return values;
}

/** A menu for each kind of value that tells the rows apart. */
function menusFor(values) {
  return [...new Set(values.flatMap(Object.keys))].flatMap((name) => {
    const options = [...new Set(values.map((own) => own[name]))].filter(Boolean);
    const partial = name.startsWith("delays.") && values.some((own) => !own[name]);
    if (options.length < (partial ? 1 : 2)) return [];
    const menu = element("select", { name, ariaLabel: name });
    const ordered = options.sort((a, b) => numberIn(a) - numberIn(b) || collator.compare(a, b));
    menu.append(new Option(`${name}: any`, ""), ...ordered.map((value) => new Option(`${name}: ${value}`, value)));
    return [menu];
  });
}

function numberIn(text) {
  return text.startsWith("2^") ? 2 ** text.slice(2) : Number(text.replaceAll(",", ""));
}

/** Whole words, so that "exp3 d=10" keeps neither dada_exp3 nor d=100. */
function wordsIn(text) {
  return text.toLowerCase().split(/,?\s+|,$/).filter(Boolean);
}

/** Sorting on every table; on a longer one also filters, and rows a page at a time. */
function enliven(box) {
  const body = box.querySelector("tbody");
  const headers = [...box.querySelectorAll("th")];
  const headings = headers.map((header) => header.textContent);
  const rows = [...body.rows].map((row) => ({
    row,
    values: valuesOf(row, headings),
    words: new Set(wordsIn([...row.cells].map((cell) => cell.textContent).join(" "))),
  }));
  const menus = menusFor(rows.map(({ values }) => values));
  const search = element("input", { type: "search", placeholder: "Whole words: exp3 d=10", ariaLabel: "Filter rows" });
  const count = element("span", { className: "count", role: "status" });
  const more = element("button", { type: "button", className: "more", textContent: "Show more" });
  let shown = rows.length > 2 * FIRST_ROWS ? FIRST_ROWS : rows.length;

  function update() {
    const [wanted, chosen] = [wordsIn(search.value), menus.filter((menu) => menu.value)];
    const matching = rows.filter(
      ({ words, values }) => wanted.every((word) => words.has(word)) && chosen.every((menu) => values[menu.name] === menu.value),
    );
    matching.forEach(({ row }, index) => row.classList.toggle("later", index >= shown));
    body.replaceChildren(...matching.slice(0, Math.max(shown, PRINTED_ROWS)).map(({ row }) => row));
    count.textContent = `${Math.min(shown, matching.length)} of ${matching.length.toLocaleString("en")} rows`;
    more.hidden = matching.length <= shown;
  }

  for (const { row } of rows) {
    headings.forEach((heading, index) => (row.cells[index].dataset.heading = heading));
    if (!CELLS.has(row.dataset.cell)) continue;
    const name = row.cells[Math.max(headings.indexOf("learner"), 0)];
    name.replaceChildren(element("a", { href: `#cell=${row.dataset.cell}`, textContent: name.textContent, title: "Show its regret curve" }));
  }
  headers.forEach((header, index) =>
    header.addEventListener("click", () => {
      const ascending = header.getAttribute("aria-sort") !== "ascending";
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      rows.sort(byColumn(index, ascending ? 1 : -1));
      update();
    }),
  );
  more.addEventListener("click", () => {
    shown += MORE_ROWS;
    update();
  });
  if (rows.length > 4) {
    const tools = element("div", { className: "tools", oninput: update });
    tools.append(...menus, search, count, more);
    box.querySelector(".scroll").before(tools);
  }
  update();
}

document.querySelectorAll(".table").forEach(enliven);

for (const link of document.querySelectorAll("a.png")) {
  Object.assign(link, { href: link.closest("figure").querySelector("img").src, hidden: false });
}

addEventListener("beforeprint", () => document.querySelectorAll("details.claim").forEach((claim) => (claim.open = true)));

for (const button of document.querySelectorAll(".open-all")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = button.textContent === "Open all";
    document.querySelectorAll("details.claim").forEach((claim) => (claim.open = open));
    button.textContent = open ? "Close all" : "Open all";
  });
}

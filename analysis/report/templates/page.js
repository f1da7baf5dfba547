"use strict";

const FIRST_ROWS = matchMedia("(max-width: 760px)").matches ? 4 : 12;
const SHOWN_WHOLE = 24; // a table of at most this many rows
const FEW_ROWS = 8; // need no filter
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
  const cell = headings.includes("all its cases") ? undefined : CELLS.get(row.dataset.cell);
  const named = cell ? ["bound"] : ["learner", "least regret", "bound", "order", "grid"];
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

/** Each number in one spelling, so that 1,000 is 1000 and 1e3, and 2^10 is 1024. */
function wordsIn(text) {
  const number = /(?<![\w.])(2\^\d+|\d{1,3}(,\d{3})+|\d+e\d+)(?![\w.])/g;
  return text.toLowerCase().replace(number, numberIn).split(/[,()[\]]?\s+|[,()[\]]/).filter(Boolean);
}

/** A word that some row has whole must match whole, so "exp3 d=10" keeps neither dada_exp3 nor d=100. Any other may be a part. */
function matcher(word, rows) {
  if (rows.some(({ words }) => words.has(word))) return (words) => words.has(word);
  return (words) => [...words].some((own) => own.includes(word));
}

/** Makes a table's LaTeX link give the rows that are chosen, in their order. The file has a line for each row. */
function latexOf(link) {
  if (!link) return () => {};
  const bytes = Uint8Array.from(atob(link.href.split(",")[1]), (letter) => letter.charCodeAt(0));
  const lines = new TextDecoder().decode(bytes).split("\n");
  const [first, end] = [lines.indexOf("\\midrule") + 1, lines.indexOf("\\bottomrule")];
  return (places) => {
    const text = [...lines.slice(0, first), ...places.map((place) => lines[first + place]), ...lines.slice(end)];
    link.href = `data:text/plain,${encodeURIComponent(text.join("\n"))}`;
  };
}

/** Sorting on every table; on a longer one also filters, and rows a page at a time. */
function enliven(box) {
  const body = box.querySelector("tbody");
  const headers = [...box.querySelectorAll("th")];
  const headings = headers.map((header) => header.textContent);
  const rows = [...body.rows].map((row, place) => {
    const whole = wordsIn([...row.cells].map((cell) => cell.textContent).join(" "));
    return { row, place, values: valuesOf(row, headings), words: new Set(whole.flatMap((word) => [word, word.split("=").at(-1)])) };
  });
  const setLatex = latexOf(box.querySelector('a[download$=".tex"]'));
  const menus = menusFor(rows.map(({ values }) => values));
  const search = element("input", { type: "search", placeholder: "Filter, as in exp3 d=10", ariaLabel: "Filter rows" });
  const count = element("span", { className: "count", role: "status" });
  const more = element("button", { type: "button", className: "more", textContent: "Show more" });
  let shown = rows.length > SHOWN_WHOLE ? FIRST_ROWS : rows.length;

  function update() {
    const [wanted, chosen] = [wordsIn(search.value).map((word) => matcher(word, rows)), menus.filter((menu) => menu.value)];
    const matching = rows.filter(
      ({ words, values }) => wanted.every((matches) => matches(words)) && chosen.every((menu) => values[menu.name] === menu.value),
    );
    matching.forEach(({ row }, index) => row.classList.toggle("later", index >= shown));
    body.replaceChildren(...matching.slice(0, Math.max(shown, PRINTED_ROWS)).map(({ row }) => row));
    setLatex(matching.map(({ place }) => place));
    count.textContent = `${Math.min(shown, matching.length)} of ${matching.length.toLocaleString("en")} rows`;
    more.hidden = matching.length <= shown;
  }

  for (const { row } of rows) {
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
  if (rows.length > FEW_ROWS) {
    const tools = element("div", { className: "tools", oninput: update });
    tools.append(...menus, search, count, more);
    box.querySelector(".scroll").before(tools);
  }
  update();
}

for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells].map((header) => header.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
}
document.querySelectorAll(".table").forEach(enliven);

for (const link of document.querySelectorAll("a.png")) {
  Object.assign(link, { href: link.closest("figure").querySelector("img").src, hidden: false });
}

addEventListener("beforeprint", () => document.querySelectorAll("details.claim, details.section").forEach((part) => (part.open = true)));

for (const button of document.querySelectorAll(".open-all")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = button.textContent === "Open all";
    button.closest("section").querySelectorAll("details.claim").forEach((claim) => (claim.open = open));
    button.textContent = open ? "Close all" : "Open all";
  });
}

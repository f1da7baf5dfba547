"use strict";

const FIRST_ROWS = matchMedia("(max-width: 760px)").matches ? 4 : 12;
const MORE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Empty cells sort last, whichever the direction. */
function byColumn(index, sign) {
  return (first, second) => {
    const [a, b] = [first.cells[index], second.cells[index]];
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    if (a.dataset.value === undefined) return sign * collator.compare(a.textContent, b.textContent);
    return sign * (a.dataset.value - b.dataset.value);
  };
}

/** Sorting on every table; on a long one also a filter, and rows a page at a time. */
function enliven(box) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, [...row.cells].map((c) => c.textContent).join(" ").toLowerCase()]));
  const filter = element("input", { type: "search", placeholder: "Filter: words that must all appear", ariaLabel: "Filter rows" });
  const count = element("span", { className: "count", role: "status" });
  const more = element("button", { type: "button", className: "more", textContent: "Show more" });
  const paged = rows.length > 2 * FIRST_ROWS;
  let shown = paged ? FIRST_ROWS : rows.length;

  function update() {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    const matching = rows.filter((row) => wanted.every((word) => texts.get(row).includes(word)));
    body.replaceChildren(...matching.slice(0, shown));
    count.textContent = `${body.rows.length} of ${matching.length.toLocaleString("en")} rows`;
    more.hidden = matching.length <= shown;
  }

  const headings = [...box.querySelectorAll("th")];
  for (const row of rows) headings.forEach((heading, index) => (row.cells[index].dataset.heading = heading.textContent));
  headings.forEach((heading, index) =>
    heading.addEventListener("click", () => {
      const ascending = heading.getAttribute("aria-sort") !== "ascending";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      rows.sort(byColumn(index, ascending ? 1 : -1));
      update();
    }),
  );
  filter.addEventListener("input", update);
  more.addEventListener("click", () => {
    shown += MORE_ROWS;
    update();
  });
  if (rows.length > 6) {
    const tools = element("div", { className: "tools" });
    tools.append(filter, count, more);
    box.querySelector(".scroll").before(tools);
  }
  update();
}

document.querySelectorAll(".table").forEach(enliven);

for (const button of document.querySelectorAll(".open-all")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const open = button.textContent === "Open all";
    document.querySelectorAll("details.claim").forEach((claim) => (claim.open = open));
    button.textContent = open ? "Close all" : "Open all";
  });
}

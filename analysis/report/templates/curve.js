/* The address #cell=ID shows that cell's regret round by round, with its bounds. */

const REACH = 4; // a bound this many times the largest regret is left off a linear scale, unless it is the least
const [BLUE, RED, INK, SOFT] = ["#0b5cad", "#a31515", "#1c2127", "#5b6470"];
const DASHES = ["7 4", "2 3", "10 3 2 3", "14 4"];
const plain = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });
const brief = (value) => (Math.abs(value) < 1e6 ? plain.format(value) : value.toExponential().replace("+", ""));
const part = (name) => document.getElementById(`curve-${name}`);

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

/** Maps values onto the pixels from `start` to `end`, and chooses round numbers to mark. */
function axis(values, start, end, log) {
  const positive = values.filter((value) => value > 0);
  if (log && positive.length) {
    const high = Math.floor(Math.log10(Math.max(...positive))) + 1;
    const low = Math.max(Math.floor(Math.log10(Math.min(...positive))), high - 7);
    const at = (value) => start + ((end - start) * (Math.log10(Math.max(value, 10 ** low)) - low)) / (high - low);
    return { at, ticks: Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index)) };
  }
  const [least, most] = [Math.min(0, ...values), Math.max(0, ...values) || 1];
  const power = 10 ** Math.floor(Math.log10((most - least) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (most - least) / (power * factor) <= 5.01);
  const [low, high] = [Math.floor(least / step), Math.ceil(most / step)];
  const at = (value) => start + ((end - start) * (value / step - low)) / (high - low);
  return { at, ticks: Array.from({ length: high - low + 1 }, (_, index) => (low + index) * step) };
}

/** A bound is a level line at its value at T, but for `sharp` and Lai-Robbins, which are known at each round. */
function boundLines(cell) {
  const lines = cell.bounds
    .filter(({ value }) => value !== null)
    .map(({ bound, sense, value, outcome }) => {
      const traced = bound === "sharp" && cell.sharp.length === cell.t.length;
      const colour = outcome.startsWith("violated") ? RED : INK;
      return { name: [traced ? bound : `${bound} at T`, sense].filter(Boolean).join(", "), heights: traced ? cell.sharp : cell.t.map(() => value), colour };
    });
  if (cell.lai_robbins === null) return lines;
  return [...lines, { name: "Lai-Robbins asymptote", heights: cell.t.map((t) => cell.lai_robbins * Math.log(t)), colour: SOFT }];
}

function chart(cell, width, log) {
  const [low, high] = [-1, 1].map((sign) => cell.mean.map((mean, index) => mean + sign * (cell.margin[index] ?? 0)));
  const bounds = boundLines(cell);
  const reach = Math.max(REACH * Math.max(...high), Math.min(...bounds.map(({ heights }) => heights.at(-1))));
  const inReach = bounds.filter(({ heights }) => log || heights.at(-1) <= reach);
  const bottom = Math.min(0.75 * width, 300);
  const x = axis(cell.t, 62, width - 22, log);
  const y = axis([...low, ...high, ...inReach.flatMap(({ heights }) => heights)], bottom, 10, log);
  const points = (heights) => heights.map((value, index) => `${x.at(cell.t[index]).toFixed(1)},${y.at(value).toFixed(1)}`);
  const height = bottom + 68 + 18 * bounds.length;
  const svg = shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Regret over time", "font-size": 12, "font-family": "sans-serif", fill: INK });

  for (const tick of x.ticks) {
    svg.append(shape("path", { d: `M${x.at(tick)} 10V${bottom}`, stroke: "#e1e4e8" }));
    svg.append(shape("text", { x: x.at(tick), y: bottom + 16, "text-anchor": "middle" }, brief(tick)));
  }
  for (const tick of y.ticks) {
    svg.append(shape("path", { d: `M62 ${y.at(tick)}H${width - 22}`, stroke: "#e1e4e8" }));
    svg.append(shape("text", { x: 56, y: y.at(tick) + 4, "text-anchor": "end" }, brief(tick)));
  }
  svg.append(shape("text", { x: width / 2 + 20, y: bottom + 34, "text-anchor": "middle" }, "round t"));
  svg.append(shape("text", { transform: `translate(12 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, cell.measure));
  svg.append(shape("polygon", { points: [...points(low), ...points(high).reverse()].join(" "), fill: BLUE, opacity: 0.2 }));
  svg.append(shape("circle", { cx: x.at(cell.t.at(-1)), cy: y.at(cell.mean.at(-1)), r: 3, fill: BLUE }));

  const sample = cell.single_run || cell.seeds < 2 ? "a single run" : `mean of ${cell.seeds} seeds${cell.drawn_table ? " on one draw" : ""}, in a pointwise ${CELL_DATA.dataset.level} band`;
  const regret = { name: sample, heights: cell.mean, colour: BLUE };
  [regret, ...bounds].forEach((line, index) => {
    const pen = { fill: "none", stroke: line.colour, "stroke-width": index ? 1.3 : 2.2, "stroke-dasharray": index ? DASHES[(index - 1) % 4] : "none" };
    const drawn = line === regret || inReach.includes(line);
    if (drawn) svg.append(shape("polyline", { ...pen, points: points(line.heights).join(" "), "data-name": line.name }));
    svg.append(shape("path", { ...pen, d: `M2 ${bottom + 54 + 18 * index}h28` }));
    svg.append(shape("text", { x: 36, y: bottom + 58 + 18 * index }, line.name + (drawn ? "" : ", above the scale")));
  });
  return svg;
}

function verdictOf({ bound, sense, value, outcome, reason, lower, upper }) {
  const tones = JSON.parse(document.getElementById("tones").textContent);
  const item = element("li");
  const limits = lower === null || upper === null || value === null ? "" : ` Confidence limits of regret: ${plain.format(lower)} to ${plain.format(upper)}.`;
  item.append(element("span", { className: `badge ${tones[outcome]}`, textContent: outcome }));
  item.append(` ${bound}${value === null ? "" : ` = ${plain.format(value)}`}${sense ? `, ${sense}` : ""}. ${reason ?? ""}${limits}`);
  return item;
}

function showCurve() {
  const [dialog, cell] = [document.getElementById("curve"), CELLS.get(location.hash.replace("#cell=", ""))];
  if (!cell) return dialog.close();
  part("title").textContent = cell.learner_label;
  part("problem").textContent = cell.problem_label + (cell.instance ? `, instance ${cell.instance}` : "");
  part("bounds").replaceChildren(...cell.bounds.map(verdictOf));
  const commands = new Map(JSON.parse(document.getElementById("plot-commands").textContent));
  const worst = cell.bounds.find(({ bound, value }) => value !== null && commands.has(bound));
  part("command").textContent = `${commands.get(worst?.bound ?? "")} --where cell=${cell.cell} --out curve.pdf`;
  part("command").closest("p").hidden = !cell.t;
  if (!dialog.open) dialog.showModal();
  const svg = cell.t && chart(cell, part("figure").clientWidth, part("log").checked);
  part("figure").replaceChildren(svg ?? cell.error ?? "No seed has finished.");
  part("download").closest("p").hidden = !svg;
  if (!svg) return;
  const file = encodeURIComponent(new XMLSerializer().serializeToString(svg));
  Object.assign(part("download"), { download: `curve_${cell.cell}.svg`, href: `data:image/svg+xml,${file}` });
}

if (CELL_DATA) {
  addEventListener("hashchange", showCurve);
  part("log").addEventListener("change", showCurve);
  document.getElementById("curve").addEventListener("close", ({ target }) => {
    if (!target.open && location.hash.startsWith("#cell=")) history.replaceState(null, "", location.pathname);
  });
  showCurve();
}

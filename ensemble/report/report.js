"use strict";
// Names reach the page only through textContent, so they can never become markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const names = data.variables;
const svg = document.querySelector("#canvas svg");
const edges = [...svg.querySelectorAll(".edge")].map((node) => ({
  node, i: Number(node.dataset.source), j: Number(node.dataset.target),
}));
const heat = new Map(data.heat.map(([i, j, p]) => [`${i},${j}`, p]));
const inDag = new Set(data.dag.map(String));
const probability = (i, j) => heat.get(`${i},${j}`) ?? 0;
const marks = new Map(); // "rule,i,j" -> [rule, i, j]

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function refresh() {
  const threshold = Number(byId("threshold").value);
  const untouched = Math.abs(threshold - data.threshold) < 0.006;
  const focus = byId("focus").value === "" ? null : Number(byId("focus").value);
  const near = new Set([focus]);
  let shown = 0;
  for (const { node, i, j } of edges) {
    const visible = untouched ? inDag.has(`${i},${j}`) : probability(i, j) + probability(j, i) > threshold;
    const touches = data.origins[i] === focus || j === focus;
    node.setAttribute("display", visible ? "inline" : "none");
    node.classList.toggle("faded", focus !== null && !touches);
    node.classList.toggle("required", marks.has(`required,${i},${j}`));
    node.classList.toggle("forbidden", marks.has(`forbidden,${i},${j}`) || marks.has(`required,${j},${i}`)
      || marks.has(`forbidden_adjacencies,${Math.min(i, j)},${Math.max(i, j)}`));
    if (visible && touches) near.add(data.origins[i]).add(j);
    shown += visible;
  }
  for (const node of svg.querySelectorAll(".node")) {
    node.classList.toggle("faded", focus !== null && !near.has(Number(node.dataset.place)));
  }
  byId("shown").textContent = `${threshold.toFixed(2)}: ${shown} edges${untouched ? "" : " (a preview, which may have cycles)"}`;
  byId("marks").replaceChildren(...[...marks.values()].map((mark) => element("li", wording(...mark))));
}

function wording(rule, i, j) {
  if (rule === "forbidden_adjacencies") return `No edge between ${names[i]} and ${names[j]}`;
  return `${rule === "required" ? "Require" : "Forbid"} ${names[i]} → ${names[j]}`;
}

function toggleMark(rule, i, j) {
  const key = `${rule},${i},${j}`;
  if (marks.delete(key)) return;
  // A new mark replaces those on the same pair, except that both directions may be forbidden.
  for (const [other, [kind, a, b]] of marks) {
    const samePair = (a === i && b === j) || (a === j && b === i);
    if (samePair && !(kind === "forbidden" && rule === "forbidden")) marks.delete(other);
  }
  marks.set(key, [rule, i, j]);
}

function voiceTable(found) {
  const table = element("table", "");
  const signed = (value) => (value === null ? "" : (value > 0 ? "+" : "") + value.toFixed(1));
  const addRow = (tag, cells) => table.insertRow().append(...cells.map((text, k) => element(tag, text, k ? "number" : "")));
  const total = (key) => (found.voices[0][key] === null ? null : found.voices.reduce((sum, voice) => sum + voice[key], 0));
  addRow("th", ["", "→", "←", "none", "edge", "this way"]);
  for (const voice of found.voices) {
    const shares = voice.shares.map((share) => `${Math.round(100 * share)}%`);
    addRow("td", [voice.name.replaceAll(" ", "\u00a0"), ...shares, signed(voice.edge_log_odds), signed(voice.direction_log_odds)]);
  }
  addRow("th", ["outcome", ...found.probabilities.map((p) => `${Math.round(100 * p)}%`),
    signed(total("edge_log_odds")), signed(total("direction_log_odds"))]);
  return table;
}

function explain(first, second) {
  const found = data.pairs.find(({ a, b }) => [a, b].includes(names[first]) && [a, b].includes(names[second]));
  const [i, j] = found && found.a !== names[first] ? [second, first] : [first, second];
  const parts = [element("h3", `${names[i]} → ${names[j]}`)];
  if (found) {
    parts.push(element("p", found.verdict), ...found.rules.map((rule) => element("p", `Knowledge: ${rule}`)), voiceTable(found),
      element("p", "Shares of votes, then the log-odds that each adds for an edge and for this direction.", "quiet"));
  } else {
    parts.push(element("p", "There is no edge, and its probability is low. The explain command lists the votes."));
  }
  const choices = element("div", "", "choices");
  const options = [["required", i, j], ["forbidden", i, j], ["required", j, i], ["forbidden", j, i],
    ["forbidden_adjacencies", Math.min(i, j), Math.max(i, j)]];
  for (const mark of options) {
    const button = element("button", wording(...mark));
    button.setAttribute("aria-pressed", marks.has(String(mark)));
    button.onclick = () => { toggleMark(...mark); explain(i, j); };
    choices.append(button);
  }
  byId("why").replaceChildren(...parts, choices);
  for (const edge of edges) edge.node.classList.toggle("chosen", [edge.i, edge.j].includes(i) && [edge.i, edge.j].includes(j));
  refresh();
}

function openPair(i, j) {
  explain(i, j);
  byId("graph").scrollIntoView();
}

function nameAtItsLag(i) {
  // In a series, a bare name would stand for every lag.
  return names[i] + (data.origins.some((origin, k) => origin === i && k !== i) ? "[t]" : "");
}

function downloadKnowledge() {
  const knowledge = structuredClone(data.knowledge);
  for (const [rule, i, j] of marks.values()) knowledge[rule].push([nameAtItsLag(i), names[j]]);
  // JSON arrays of strings and numbers are TOML as they stand.
  const text = Object.entries(knowledge)
    .map(([key, rows]) => `${key} = [\n${rows.map((row) => `  ${JSON.stringify(row)},\n`).join("")}]\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: "knowledge.toml" }).click();
}

function zoom() {
  for (const side of ["width", "height"]) svg.setAttribute(side, svg.viewBox.baseVal[side] * byId("zoom").value);
}

function drawHeat() {
  const canvas = byId("heat");
  const cell = Math.max(1, Math.min(30, Math.floor(520 / names.length)));
  const margin = cell >= 9 ? Math.min(110, 12 + 7 * Math.max(...names.map((name) => name.length))) : 0;
  const side = margin + cell * names.length;
  Object.assign(canvas, { width: 2 * side, height: 2 * side }).style.width = `${side}px`;
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  pen.strokeStyle = "#c9d3dc";
  pen.strokeRect(margin + 0.5, margin + 0.5, side - margin - 1, side - margin - 1);
  for (const [i, j, p] of [...data.heat, ...names.map((_, k) => [k, k, null])]) {
    pen.fillStyle = p === null ? "#eceff2" : `rgba(23, 66, 110, ${p})`;
    pen.fillRect(margin + j * cell, margin + i * cell, cell, cell);
  }
  Object.assign(pen, { fillStyle: "#14212e", font: `${Math.min(12, cell - 1)}px sans-serif`, textBaseline: "middle" });
  for (const [k, name] of margin ? names.entries() : []) {
    const middle = margin + (k + 0.5) * cell;
    pen.textAlign = "right";
    pen.fillText(name.slice(0, 20), margin - 4, middle, margin - 6);
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    pen.fillText(name.slice(0, 20), 4 - margin, middle, margin - 6);
    pen.rotate(Math.PI / 2);
  }
  const onCell = (action) => (event) => {
    const [i, j] = [event.offsetY, event.offsetX].map((at) => Math.floor((at * side / canvas.clientWidth - margin) / cell));
    if (i !== j && i in names && j in names) action(i, j);
  };
  canvas.onmousemove = onCell((i, j) => {
    byId("heat-cell").textContent = `${names[i]} → ${names[j]}: ${probability(i, j).toFixed(2)}`;
  });
  canvas.onclick = onCell(openPair);
}

for (const { node, i, j } of edges) node.onclick = () => explain(i, j);
for (const node of svg.querySelectorAll(".node")) {
  node.onclick = () => {
    byId("focus").value = byId("focus").value === node.dataset.place ? "" : node.dataset.place;
    refresh();
  };
}
for (const link of document.querySelectorAll(".link")) {
  link.onclick = () => openPair(names.indexOf(link.dataset.a), names.indexOf(link.dataset.b));
}
byId("threshold").value = data.threshold;
byId("threshold").oninput = refresh;
byId("focus").onchange = () => {
  refresh();
  svg.querySelector(`.node[data-place="${byId("focus").value}"]`)?.scrollIntoView({ block: "nearest", inline: "center" });
};
// Fit the width, but never so small that names cannot be read.
byId("zoom").value = Math.max(0.7, Math.min(1.4, (byId("canvas").clientWidth - 20) / svg.viewBox.baseVal.width) - 0.01);
byId("zoom").oninput = zoom;
byId("download").onclick = downloadKnowledge;
zoom();
byId("canvas").scrollTop = (byId("canvas").scrollHeight - byId("canvas").clientHeight) / 2;
drawHeat();
refresh();

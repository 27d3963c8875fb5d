// The drawing, and the panel that explains a pair.
const svg = document.querySelector("#canvas svg");
const links = [...svg.querySelectorAll("[data-source]")].map((node) => ({
  node, i: Number(node.dataset.source), j: Number(node.dataset.target),
}));
const percent = (share) => `${Math.round(100 * share)}%`;

function pairButton(i, j, text) {
  return Object.assign(element("button", text, "link"), { onclick: () => openPair(i, j) });
}

function listNeighbours(focus) {
  const line = (title, found) => {
    const paragraph = element("p", `${title}: ${found.length ? "" : "none found"}`);
    paragraph.append(...found.flatMap((button, k) => (k ? [", ", button] : [button])));
    return paragraph;
  };
  const named = (other, [i, j, orientation]) => {
    const [forward, backward] = explanationOf(i, j).probabilities;
    const doubt = orientation === "resolved" ? "" : ", direction open";
    return pairButton(i, j, `${names[other]} (${(forward + backward).toFixed(2)}${doubt})`);
  };
  const partners = data.confounded.filter((members) => members.includes(focus)).flat().filter((other) => other !== focus);
  byId("neighbours").replaceChildren(...focus === null ? [] : [
    line(`Causes of ${names[focus]}`, data.dag.filter(([, j]) => j === focus).map((edge) => named(edge[0], edge))),
    line(`Effects of ${names[focus]}`, data.dag.filter(([i]) => data.origins[i] === focus).map((edge) => named(edge[1], edge))),
    ...partners.length ? [line("Shares a hidden cause with", partners.map((k) => pairButton(focus, k, names[k])))] : [],
  ]);
}

function refresh() {
  const threshold = Number(byId("threshold").value);
  const isUntouched = Math.abs(threshold - data.threshold) < 0.006;
  const focus = byId("focus").value === "" ? null : Number(byId("focus").value);
  const near = new Set([focus]);
  for (const { node, i, j } of links) {
    const isVisible = isUntouched ? !("spare" in node.dataset) : Number(node.dataset.probability) >= threshold;
    const touches = data.origins[i] === focus || j === focus;
    node.setAttribute("display", isVisible ? "inline" : "none");
    node.classList.toggle("faded", focus !== null && !touches);
    node.classList.toggle("wanted", isMarked(["required", i, j]));
    node.classList.toggle("struck", node.matches(".edge") && !survives(["required", i, j], marks));
    if (isVisible && touches) near.add(data.origins[i]).add(j);
  }
  for (const node of svg.querySelectorAll(".node")) {
    node.classList.toggle("faded", focus !== null && !near.has(Number(node.dataset.place)));
  }
  const shown = svg.querySelectorAll('.edge[display="inline"]').length;
  byId("shown").textContent = `${threshold.toFixed(2)}: ${shown} arrows${isUntouched ? "" : " (a preview, which may have cycles)"}`;
  byId("marks").replaceChildren(...marks.map((mark) => {
    const item = element("li", "");
    item.append(pairButton(mark[1], mark[2], wording(mark)), element("span", " (new)", "quiet"));
    return item;
  }));
}

function voiceTable({ voices, probabilities }) {
  const table = element("table", "");
  const signed = (value) => {
    if (value === null) return "";
    if (Math.abs(value) < 0.05) return "0.0";
    return (value > 0 ? "+" : "") + value.toFixed(1);
  };
  const addRow = (tag, cells) => table.insertRow().append(...cells.map((text, k) => element(tag, text, k ? "number" : "")));
  const total = (key) => (voices[0][key] === null ? null : voices.reduce((sum, voice) => sum + voice[key], 0));
  addRow("th", ["", "→", "←", "none", "for a link", "for this way"]);
  for (const voice of voices) addRow("td", [voice.name, ...voice.shares.map(percent), signed(voice.edge), signed(voice.direction)]);
  addRow("th", ["outcome", ...probabilities.map(percent), signed(total("edge")), signed(total("direction"))]);
  return table;
}

function reasons(found) {
  if (!found) return [element("p", "Hardly any fit linked this pair. The explain command lists its votes and rules.")];
  return [
    element("p", found.verdict),
    ...found.rules.map((rule) => element("p", `Knowledge: ${rule}`)),
    voiceTable(found),
    element("p", [`Of "none", ${percent(found.hidden)} is for a hidden cause of both.`, ...found.signs].join(" ")),
    element("p", `Each row shows a voter's votes, then the points (log-odds) that it adds. ${data.aboutPrior}`, "quiet"),
  ];
}

function choices(i, j) {
  const panel = element("div", "", "choices");
  const [low, high] = [Math.min(i, j), Math.max(i, j)];
  const offered = [["required", i, j], ["forbidden", i, j], ["required", j, i], ["forbidden", j, i],
    ...["forbidden_adjacencies", "hidden_causes", "no_hidden_causes"].map((kind) => [kind, low, high])];
  const press = () => offered.forEach((mark, k) => panel.children[k].setAttribute("aria-pressed", isMarked(mark)));
  panel.append(...offered.map((mark) => Object.assign(element("button", wording(mark)), {
    onclick() {
      byId("refusal").textContent = toggleMark(mark);
      press();
      refresh();
    },
  })));
  press();
  return panel;
}

function explain(i, j) {
  byId("why").replaceChildren(element("h3", `${names[i]} → ${names[j]}`), ...reasons(explanationOf(i, j)), choices(i, j));
  byId("cause").value = i;
  byId("effect").value = j;
  byId("refusal").textContent = "";
  for (const link of links) link.node.classList.toggle("chosen", [link.i, link.j].includes(i) && [link.i, link.j].includes(j));
}

function openPair(i, j) {
  explain(i, j);
  byId("why").focus();
}

function focusOn(place) {
  byId("focus").value = place;
  listNeighbours(place === "" ? null : Number(place));
  refresh();
}

function zoom() {
  for (const side of ["width", "height"]) svg.setAttribute(side, svg.viewBox.baseVal[side] * byId("zoom").value);
}

for (const { node, i, j } of links) node.onclick = () => explain(i, j);
for (const node of svg.querySelectorAll(".node")) {
  node.onclick = () => focusOn(byId("focus").value === node.dataset.place ? "" : node.dataset.place);
}
for (const link of document.querySelectorAll(".link")) {
  link.onclick = () => openPair(names.indexOf(link.dataset.a), names.indexOf(link.dataset.b));
}
byId("look-up").onclick = () => {
  const [i, j] = ["cause", "effect"].map((id) => Number(byId(id).value));
  if (i === j) byId("why").replaceChildren(element("p", "Choose two different variables."));
  else openPair(i, j);
};
byId("focus").onchange = () => {
  focusOn(byId("focus").value);
  svg.querySelector(`.node[data-place="${byId("focus").value}"]`)?.scrollIntoView({ block: "nearest", inline: "center" });
};
byId("effect").value = 1;
byId("threshold").value = data.threshold;
byId("threshold").oninput = refresh;
// Fit the width, but never so small that names cannot be read.
byId("zoom").value = Math.max(0.7, Math.min(1.4, (byId("canvas").clientWidth - 20) / svg.viewBox.baseVal.width) - 0.01);
byId("zoom").oninput = zoom;
byId("download").onclick = downloadKnowledge;
addEventListener("beforeprint", () => byId("handling")?.setAttribute("open", ""));
zoom();
byId("canvas").scrollTop = (byId("canvas").scrollHeight - byId("canvas").clientHeight) / 2;
drawHeat(openPair);
refresh();

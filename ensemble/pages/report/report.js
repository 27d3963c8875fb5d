// The drawing, and the controls of the page.
const svg = document.querySelector("#canvas svg");
const links = [...svg.querySelectorAll("[data-source]")].map((node) => ({
  node, i: data.origins[node.dataset.source], j: Number(node.dataset.target),
}));

function listNeighbours(focus) {
  const line = (title, found) => {
    const paragraph = element("p", `${title}: ${found.length ? "" : "none found"}`);
    paragraph.append(...found.flatMap((button, k) => (k ? [", ", button] : [button])));
    return paragraph;
  };
  const named = (other, [i, j, orientation]) => {
    const [forward, backward] = explanationOf(i, j).probabilities;
    const doubt = orientation === "resolved" ? "" : ", direction open";
    return pairButton(i, j, `${names[other]} (linked: ${percent(forward + backward)}${doubt})`);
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
    const touches = i === focus || j === focus;
    node.setAttribute("display", isVisible ? "inline" : "none");
    node.classList.toggle("faded", focus !== null && !touches);
    node.classList.toggle("wanted", isMarked(["required", i, j]));
    node.classList.toggle("struck", node.matches(".edge") && isStruck(i, j));
    if (isVisible && touches) near.add(i).add(j);
  }
  for (const node of svg.querySelectorAll(".node")) {
    node.classList.toggle("faded", focus !== null && !near.has(Number(node.dataset.place)));
  }
  const shown = svg.querySelectorAll('.edge[display="inline"]').length;
  byId("shown").textContent = `${threshold.toFixed(2)}: ${shown} arrows${isUntouched ? "" : " (a preview, which may have cycles)"}`;
  byId("moved").textContent = isUntouched ? ""
    : `The threshold was moved from ${data.threshold} to ${threshold.toFixed(2)}, so the picture differs from the run's graph and the tables.`;
  showMarks();
}

function focusOn(place) {
  byId("focus").value = place;
  listNeighbours(place === "" ? null : Number(place));
  refresh();
}

function zoom() {
  for (const side of ["width", "height"]) svg.setAttribute(side, svg.viewBox.baseVal[side] * byId("zoom").value);
}

function actAsButton(node, action) {
  node.onclick = action;
  const title = node.querySelector("title");
  if (!title) return; // a caption, which its line stands for
  for (const [name, value] of [["tabindex", 0], ["role", "button"], ["aria-label", title.textContent]]) node.setAttribute(name, value);
  node.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    action();
  };
}

svg.setAttribute("role", "group");
for (const { node, i, j } of links) actAsButton(node, () => openPair(i, j, true));
for (const node of svg.querySelectorAll(".node")) {
  actAsButton(node, () => focusOn(byId("focus").value === node.dataset.place ? "" : node.dataset.place));
}
for (const link of document.querySelectorAll(".link[data-a]")) {
  link.onclick = () => openPair(names.indexOf(link.dataset.a), names.indexOf(link.dataset.b));
}
byId("look-up").onclick = () => {
  const [i, j] = ["cause", "effect"].map((id) => Number(byId(id).value));
  if (i === j && momentsOf(i).length === 1) byId("why").replaceChildren(element("p", "Choose two different variables."));
  else openPair(i, j, true);
};
byId("focus").onchange = () => {
  focusOn(byId("focus").value);
  svg.querySelector(`.node[data-place="${byId("focus").value}"]`)?.scrollIntoView({ block: "nearest", inline: "center" });
};
byId("effect").value = present[1];
byId("threshold").value = data.threshold;
byId("threshold").oninput = refresh;
// Show all of it, but never so small that names cannot be read.
const [fitsAcross, fitsDown] = [(byId("canvas").clientWidth - 4) / svg.viewBox.baseVal.width, (0.72 * innerHeight - 4) / svg.viewBox.baseVal.height];
byId("zoom").value = Math.max(0.65, Math.min(1.3, fitsAcross, fitsDown) - 0.01);
byId("zoom").oninput = zoom;
zoom();
byId("canvas").scrollTop = (byId("canvas").scrollHeight - byId("canvas").clientHeight) / 2;
drawHeat((i, j) => openPair(i, j, true));
refresh();
start();

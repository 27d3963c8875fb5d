// The panel that explains a pair.
function pairButton(i, j, text) {
  return Object.assign(element("button", text, "link"), { onclick: () => openPair(i, j) });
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
  addRow("th", ["posterior", ...probabilities.map(percent), signed(total("edge")), signed(total("direction"))]);
  return table;
}

function reasons(found) {
  if (!found) return [element("p", "Hardly any fit linked this pair. The explain command lists its votes and rules.")];
  return [
    element("p", [found.verdict, ...found.rules.map((rule) => `Knowledge: ${rule}.`)].join(" ")),
    voiceTable(found),
    element("p", [`"None" includes a probability of ${percent(found.hidden)} for a hidden cause of both.`, ...found.signs].join(" ")),
    element("p", `Each row shows a voter's votes, then the log-odds that it adds for a link and for this direction. ${data.aboutPrior}`, "quiet"),
  ];
}

function choices(i, j) {
  const panel = element("div", "", "choices");
  const [low, high] = [Math.min(i, j), Math.max(i, j)];
  const offered = [["required", i, j], ["forbidden", i, j]];
  if (i !== j) {
    offered.push(["required", j, i], ["forbidden", j, i]);
    offered.push(...["forbidden_adjacencies", "hidden_causes", "no_hidden_causes"].map((kind) => [kind, low, high]));
  }
  const isDrawn = (a, b) => data.dag.some(([source, target]) => source === a && target === b);
  // Requiring the reverse of a drawn edge replaces it. Across time, both ways can hold at once.
  const words = (mark) => wording(mark) + (!isSeries && mark[0] === "required" && isDrawn(mark[2], mark[1]) ? " (reverse it)" : "");
  const press = () => offered.forEach((mark, k) => panel.children[k].setAttribute("aria-pressed", isMarked(mark)));
  panel.append(...offered.map((mark) => Object.assign(element("button", words(mark)), {
    async onclick() {
      byId("refusal").textContent = await toggleMark(mark);
      press();
      refresh();
    },
  })));
  press();
  return panel;
}

function lagTable(i, j, shown) {
  const table = element("table", "", "lags");
  table.insertRow().append(element("th", "lag"), element("th", "probability", "number"));
  for (const k of momentsOf(i).filter((moment) => moment !== j)) {
    const row = table.insertRow();
    row.insertCell().append(k === shown ? element("b", data.lags[k]) : pairButton(k, j, data.lags[k]));
    row.append(element("td", percent(explanationOf(k, j)?.probabilities[0] ?? 0), "number"));
  }
  return [table, element("p", "A rule holds at all lags.", "quiet")];
}

// Its answer with the warnings, if the page has one. Otherwise the way to get it.
function showEffect(i, j) {
  const leads = [...document.querySelectorAll("#answers .lead:not(.finer)")];
  const lead = leads.find(({ dataset }) => dataset.cause === names[i] && dataset.outcome === names[j]);
  const told = lead && [...lead.parentElement.querySelectorAll(":scope > p")].map((paragraph) => paragraph.cloneNode(true));
  if (i !== j) byId("why").querySelector(".effect")?.replaceChildren(...told ?? offerEffect(i, j));
}

// `moment` is a variable or one of its lags. With `anyLag`, the votes shown are those on the likeliest.
function explain(moment, j, anyLag = false) {
  if (data.lags[j]) [moment, j] = [j, moment];
  const i = data.origins[moment];
  const chance = (k) => explanationOf(k, j)?.probabilities[0] ?? 0;
  const shown = anyLag ? momentsOf(i).filter((k) => k !== j).sort((a, b) => chance(b) - chance(a))[0] : moment;
  const details = Object.assign(element("details", ""), { open: byId("why").querySelector("details")?.open ?? false });
  const hasLags = momentsOf(i).length > 1;
  details.append(element("summary", hasLags ? `Why: the votes on lag ${data.lags[shown]}` : "Why: the votes"), ...reasons(explanationOf(shown, j)));
  const charts = element("div", "", "charts");
  byId("why").replaceChildren(
    element("h3", `${names[i]} → ${names[j]}`),
    element("p", claimOn(i, j), "claim"),
    ...hasLags ? lagTable(i, j, shown) : [],
    element("div", "", "effect"),
    choices(i, j),
    details,
  );
  showEffect(i, j);
  byId("evidence").replaceChildren(charts, ...i === j ? [] : [element("h3", "Paths"), ...pathList(i, j)]);
  Promise.resolve(chartsOf(i, j)).then((found) => charts.append(...drawCharts(found)));
  byId("cause").value = i;
  byId("effect").value = j;
  byId("refusal").textContent = "";
  byId("why").dataset.pair = `${i},${j}`;
  for (const link of links) link.node.classList.toggle("chosen", String([link.i, link.j].sort()) === String([i, j].sort()));
}

function openPair(moment, j, anyLag = false) {
  explain(moment, j, anyLag);
  byId("why").focus({ preventScroll: true });
  const { top } = byId("why").getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.75) byId("why").scrollIntoView();
}

// The report as a file, with no server: it collects objections for a knowledge file, and shows stored charts.
// Objections survive a reload if the browser gives local files any storage.
const STORE = `causal-ensemble objections ${data.run}`;

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

let { marks, withdrawn } = withStorage((storage) => JSON.parse(storage.getItem(STORE))) ?? { marks: [], withdrawn: [] };
const remember = () => withStorage((storage) => storage.setItem(STORE, JSON.stringify({ marks, withdrawn })));
const isKept = (key, place) => !withdrawn.includes(`${key} ${place}`);
const isMarked = (mark) => marks.some((other) => String(other) === String(mark));

function contradict([kind, i, j], [other, a, b]) {
  const isSameWay = a === i && b === j;
  if (!isSameWay && !(a === j && b === i)) return false;
  const both = [kind, other].sort().join(" ");
  return ["forbidden_adjacencies required", "hidden_causes required", "hidden_causes no_hidden_causes"].includes(both)
    || (isSameWay ? both === "forbidden required" : both === "required required" && !isSeries);
}

const survives = (rule, newer) => !newer.some((mark) => contradict(mark, rule));

function cycleClosedBy(i, j, newer) {
  const isWithdrawn = ([a, b]) => data.knowledge.required.some((rule, k) => !isKept("required", k) && String(rule) === String([names[a], names[b]]));
  const older = data.required.filter((edge) => !isWithdrawn(edge)).map((edge) => ["required", ...edge]).filter((rule) => survives(rule, newer));
  const required = [...older, ...newer].filter(([kind]) => kind === "required");
  const paths = new Map([[j, [j]]]);
  for (const [node, path] of paths) {
    for (const [, a, b] of required) if (a === node && !paths.has(b)) paths.set(b, [...path, b]);
  }
  return paths.has(i) && [i, ...paths.get(i)];
}

// Returns why the mark cannot be made, or nothing.
function toggleMark(mark) {
  const [kind, i, j] = mark;
  const isNew = !isMarked(mark);
  const changed = isNew ? [...marks.filter((other) => survives(other, [mark])), mark]
    : marks.filter((other) => String(other) !== String(mark));
  const isRuledOut = !withdrawn.length && momentsOf(i).every((k) => k === j || data.ruledOut[k][j] === "1");
  if (isNew && kind === "required" && isRuledOut) {
    return `${names[i]} → ${names[j]} cannot be required: a tier, a wider rule or the study's design rules it out.`;
  }
  for (const [, a, b] of changed.filter((rule) => rule[0] === "required" && !isSeries)) {
    const cycle = cycleClosedBy(a, b, changed);
    if (cycle) return `That would close a cycle of required edges: ${cycle.map((k) => names[k]).join(" → ")}.`;
  }
  marks = changed;
  remember();
  return "";
}

function downloadKnowledge() {
  const knowledge = Object.fromEntries(
    Object.entries(data.knowledge).map(([key, rules]) => [key, rules.filter((_, place) => isKept(key, place))]),
  );
  const tiers = [...data.knowledge.tiers.keys()].filter((place) => isKept("tiers", place));
  knowledge.no_edges_within = data.knowledge.no_edges_within.map((tier) => tiers.indexOf(tier - 1) + 1).filter(Boolean);
  for (const kind of Object.keys(WORDING)) {
    knowledge[kind] = [
      ...knowledge[kind].filter(([a, b]) => survives([kind, originOf(a), originOf(b)], marks)),
      ...marks.filter((mark) => mark[0] === kind).map(([, i, j]) => [names[i], names[j]]),
    ];
  }
  // JSON arrays of strings and numbers are TOML as they stand.
  const text = Object.entries(knowledge)
    .map(([key, rows]) => `${key} = [\n${rows.map((row) => `  ${JSON.stringify(row)},\n`).join("")}]\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: "knowledge.toml" }).click();
}

function showMarks() {
  byId("marks").replaceChildren(...marks.map((mark) => {
    const item = element("li", "");
    item.append(pairButton(mark[1], mark[2], wording(mark)), element("span", " (new)", "quiet"));
    return item;
  }));
  for (const button of document.querySelectorAll(".withdraw")) {
    button.setAttribute("aria-pressed", !isKept(button.dataset.key, button.dataset.place));
  }
  const replacing = withdrawn.length ? " --replace-knowledge" : "";
  byId("command").textContent = `causal-ensemble contest RUN --knowledge knowledge.toml${replacing} --out NEW`;
}

const isStruck = (i, j) => !survives(["required", i, j], marks);

function withdraw({ key, place }) {
  const rule = `${key} ${place}`;
  withdrawn = isKept(key, place) ? [...withdrawn, rule] : withdrawn.filter((other) => other !== rule);
  remember();
}

function chartsOf(i, j) {
  const { charts, traces } = data.evidence;
  return [...new Set([i, j])].flatMap((k) => traces[k] ?? []).concat(charts[`${i},${j}`] ?? (isSeries ? [] : charts[`${j},${i}`] ?? []));
}

function offerEffect() {
  const offer = element("p", data.evidence.hasTable ? "For the size of the effect: " : "Pictures need the table, which was not available. With it: ", "quiet");
  offer.append(element("code", "causal-ensemble effect RUN CAUSE OUTCOME"));
  return [offer];
}

function start() {
  byId("download").onclick = downloadKnowledge;
  for (const button of document.querySelectorAll(".withdraw")) {
    button.onclick = () => {
      withdraw(button.dataset);
      refresh();
    };
  }
}

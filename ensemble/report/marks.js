// The reader's new rules, each [kind, i, j]. They outlive a reload wherever the browser keeps storage for files.
const STORE = `causal-ensemble ${data.run}`;
const WORDING = {
  required: (a, b) => `Require ${a} → ${b}`,
  forbidden: (a, b) => `Forbid ${a} → ${b}`,
  forbidden_adjacencies: (a, b) => `No edge between ${a} and ${b}`,
  hidden_causes: (a, b) => `A hidden cause joins ${a} and ${b}`,
  no_hidden_causes: (a, b) => `No hidden cause joins ${a} and ${b}`,
};
const wording = ([kind, i, j]) => WORDING[kind](names[i], names[j]);

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

let marks = withStorage((storage) => JSON.parse(storage.getItem(STORE))) ?? [];
const isMarked = (mark) => marks.some((other) => String(other) === String(mark));

function contradict([kind, i, j], [other, a, b]) {
  const isSameWay = a === i && b === j;
  if (!isSameWay && !(a === j && b === i)) return false;
  const both = [kind, other].sort().join(" ");
  return ["forbidden_adjacencies required", "hidden_causes required", "hidden_causes no_hidden_causes"].includes(both)
    || both === (isSameWay ? "forbidden required" : "required required");
}

const survives = (rule, newer) => !newer.some((mark) => contradict(mark, rule));

function cycleClosedBy(i, j, newer) {
  const older = data.required.map((edge) => ["required", ...edge]).filter((rule) => survives(rule, newer));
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
  if (isNew && kind === "required" && data.ruledOut[i][j] === "1") {
    return `${names[i]} → ${names[j]} cannot be required: a tier, a wider rule or the study's design rules it out.`;
  }
  for (const [, a, b] of changed.filter((rule) => rule[0] === "required")) {
    const cycle = cycleClosedBy(a, b, changed);
    if (cycle) return `That would close a cycle of required edges: ${cycle.map((k) => names[k]).join(" → ")}.`;
  }
  marks = changed;
  withStorage((storage) => storage.setItem(STORE, JSON.stringify(marks)));
  return "";
}

function downloadKnowledge() {
  const knowledge = structuredClone(data.knowledge);
  for (const kind of Object.keys(WORDING)) {
    const isDirected = ["required", "forbidden", "forbidden_adjacencies"].includes(kind);
    const causes = isDirected ? data.asCauses : names;
    knowledge[kind] = [
      ...knowledge[kind].filter(([a, b]) => survives([kind, causes.indexOf(a), names.indexOf(b)], marks)),
      ...marks.filter((mark) => mark[0] === kind).map(([, i, j]) => [causes[i], names[j]]),
    ];
  }
  // JSON arrays of strings and numbers are TOML as they stand.
  const text = Object.entries(knowledge)
    .map(([key, rows]) => `${key} = [\n${rows.map((row) => `  ${JSON.stringify(row)},\n`).join("")}]\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: "knowledge.toml" }).click();
}

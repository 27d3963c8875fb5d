// The run, as `page_data.py` packs it.
const data = JSON.parse(byId("data").textContent);
const names = data.variables;
const pairs = new Map(data.pairs.map((row) => [`${row[0]},${row[1]}`, row]));

const isSeries = data.lags.some(Boolean);
const present = Object.keys(data.labels).map(Number);
// A variable now and at each of its lags, nearest first.
const momentsOf = (i) => [...names.keys()].filter((k) => data.origins[k] === i).sort((a, b) => data.lags[a] - data.lags[b]);
// The present variable that a name in a rule is about.
const originOf = (name) => data.origins[names.indexOf(name.replace(/\[t]$/, ""))];
const percent = (share) => `${Math.round(100 * share)}%`;
const WORDING = {
  required: (a, b) => `Require ${a} → ${b}`,
  forbidden: (a, b) => `Forbid ${a} → ${b}`,
  forbidden_adjacencies: (a, b) => `No edge between ${a} and ${b}`,
  hidden_causes: (a, b) => `A hidden cause joins ${a} and ${b}`,
  no_hidden_causes: (a, b) => `No hidden cause joins ${a} and ${b}`,
};
// A mark is a rule [kind, i, j] on two present variables. In a series it holds at all lags.
const wording = ([kind, i, j]) => WORDING[kind](names[i], names[j]);

// As `explain` gives it for i -> j. Undefined only on a wide table, for a pair that nobody proposed.
function explanationOf(i, j) {
  const row = pairs.get(`${Math.min(i, j)},${Math.max(i, j)}`);
  if (!row) return undefined;
  const [verdict, rules, signs, voices] = row.slice(6).map((place) => data.shared[place]);
  const seen = ([forward, backward, none]) => (i < j ? [forward, backward, none] : [backward, forward, none]);
  return {
    verdict, rules, signs, probabilities: seen(row.slice(2)), hidden: row[5],
    voices: voices.map(([forward, backward, none, edge, direction], k) => ({
      name: data.voters[k],
      shares: seen([forward, backward, none]),
      edge,
      direction: direction && (i < j ? direction : -direction),
    })),
  };
}

// That i causes j, in a series at any lag.
function probabilityOf(i, j) {
  return (isSeries ? data.links[`${i},${j}`]?.[0] : explanationOf(i, j)?.probabilities[0]) ?? 0;
}

// One plain sentence on a pair of present variables.
function claimOn(i, j) {
  const claim = data.claims[`${i},${j}`] ?? (isSeries ? undefined : data.claims[`${j},${i}`]);
  if (claim) return claim;
  const chance = (share) => `probability ${share < 0.01 ? "under 1%" : share > 0.99 ? "over 99%" : percent(share)}`;
  const hidden = explanationOf(i, j)?.hidden ?? 0;
  if (hidden > 0.5) return `Something outside the table ${hidden < 0.75 ? "may move" : "probably moves"} both ${names[i]} and ${names[j]} (${chance(hidden)}).`;
  if (isSeries) return `The graph has no arrow from ${names[i]} to ${names[j]} (${chance(probabilityOf(i, j))}).`;
  return `The graph has no direct link between ${names[i]} and ${names[j]} (${chance(probabilityOf(i, j) + probabilityOf(j, i))}).`;
}

// The run, as `page_data.py` packs it. Names reach the page only through textContent, so they never become markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const names = data.variables;
const pairs = new Map(data.pairs.map((row) => [`${row[0]},${row[1]}`, row]));

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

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

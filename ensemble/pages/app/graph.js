// The graph in the app. After a rule, the server counts the votes again, and the page reloads.
const RETURNING = "causal-ensemble view";
const isStruck = () => false;
const showMarks = () => {};
const isMarked = ([kind, i, j]) => data.knowledge[kind].some(([a, b]) => originOf(a) === i && originOf(b) === j);

hooks.redraw = () => {
  const view = { pair: byId("why").dataset.pair?.split(",").map((place) => names[place]), focus: names[byId("focus").value] };
  const votes = byId("why").querySelector("details")?.open;
  sessionStorage.setItem(RETURNING, JSON.stringify({ ...view, votes, zoom: byId("zoom").dataset.chosen, pressed: document.activeElement.id }));
  location.reload();
  return new Promise(() => {}); // nothing more happens on this page
};

const openedPair = () => byId("why").dataset.pair?.split(",").map(Number);
hooks.answered = () => {
  if (openedPair()) showEffect(...openedPair());
};

async function toggleMark(mark) {
  const [kind, i, j] = mark;
  const content = { kind, a: names[i], b: names[j] };
  await act(isMarked(mark) ? "lift" : "rule", content);
  return "";
}

async function chartsOf(i, j) {
  return (await post("charts", { a: names[i], b: names[j] })).charts ?? [];
}

function offerEffect(i, j) {
  const query = { kind: "effect", question: { cause: names[i], outcome: names[j] } };
  return [Object.assign(element("button", "How large is the effect?", "main screen"), { onclick: () => act("ask", { query }, redrawLiveParts) })];
}

function start() {
  byId("zoom").addEventListener("input", ({ target }) => { target.dataset.chosen = target.value; });
  const view = JSON.parse(sessionStorage.getItem(RETURNING));
  sessionStorage.removeItem(RETURNING);
  if (!view) return;
  if (view.zoom) byId("zoom").value = byId("zoom").dataset.chosen = view.zoom;
  zoom();
  if (names.includes(view.focus)) focusOn(names.indexOf(view.focus));
  if (view.pair?.every((name) => names.includes(name))) {
    explain(...view.pair.map((name) => names.indexOf(name)), true);
    byId("why").querySelector("details").open = view.votes;
  }
  (byId(view.pressed) ?? document.querySelector("#question button"))?.focus({ preventScroll: true });
}

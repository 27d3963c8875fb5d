// Objections in the app: the server counts the votes again, and the page reloads.
const RETURNING = "causal-ensemble view";
const isStruck = () => false;
const showMarks = () => {};

const placeOf = ([kind, i, j]) => data.knowledge[kind].findIndex(([a, b]) => originOf(a) === i && originOf(b) === j);
const isMarked = (mark) => placeOf(mark) >= 0;

// Returns why the action failed, or nothing.
async function act(action, content) {
  const { error } = await post(action, content);
  if (!error) {
    const view = { pair: byId("why").dataset.pair, zoom: byId("zoom").value, focus: byId("focus").value };
    sessionStorage.setItem(RETURNING, JSON.stringify({ ...view, pressed: document.activeElement.id }));
    location.reload();
  }
  byId("refusal").textContent = error ?? "";
  if (error) byId("refusal").scrollIntoView({ block: "nearest" });
  return error ?? "";
}

function toggleMark(mark) {
  const [kind, i, j] = mark;
  if (!isMarked(mark)) return act("rule", { kind, a: names[i], b: names[j] });
  return withdraw(document.querySelector(`.withdraw[data-key="${kind}"][data-place="${placeOf(mark)}"]`).dataset);
}

const withdraw = ({ words }) => act("withdraw", { words });

async function chartsOf(i, j) {
  const { charts, error } = await post("charts", { a: names[i], b: names[j] });
  if (error) byId("refusal").textContent = error;
  return charts ?? [];
}

async function ask(action, content, show) {
  byId("answer").replaceChildren(element("p", "Estimating…", "quiet"));
  const reply = await post(action, content);
  byId("answer").replaceChildren(...reply.error ? [element("p", reply.error, "error")] : show(reply));
}

function askEffect() {
  const [cause, outcome, by] = ["ask-cause", "ask-outcome", "ask-by"].map((id) => names[byId(id).value] ?? "");
  return ask("effect", { cause, outcome, by }, ({ text, picture }) => {
    const [headline, ...rest] = text.split("\n");
    const image = Object.assign(element("img", ""), { src: picture, alt: headline });
    return [element("h3", headline), image, ...rest.map((line) => element("p", line, line.startsWith("Warning") ? "warning" : ""))];
  });
}

function totalEffect(i, j) {
  return [Object.assign(element("button", "Estimate the total effect"), {
    onclick() {
      Object.entries({ "ask-cause": i, "ask-outcome": j, "ask-by": "" }).forEach(([id, value]) => { byId(id).value = value; });
      byId("asking").scrollIntoView();
      askEffect();
    },
  })];
}

function restoreView() {
  const view = JSON.parse(sessionStorage.getItem(RETURNING));
  sessionStorage.removeItem(RETURNING);
  if (!view) return;
  byId("zoom").value = view.zoom;
  zoom();
  focusOn(view.focus);
  if (view.pair) explain(...view.pair.split(",").map(Number), true);
  (byId(view.pressed) ?? document.querySelector("#question button"))?.focus({ preventScroll: true });
}

function start() {
  byId("undo").onclick = () => act("undo");
  for (const button of document.querySelectorAll("#question button")) {
    button.onclick = () => act("answer", { ...byId("question").dataset, answer: button.value });
  }
  byId("save").onclick = async () => {
    const { folder, next, error } = await post("save", { name: byId("name").value });
    Object.assign(byId("saved"), { textContent: error ?? `Saved in ${folder}`, className: error ? "error" : "given" });
    byId("name").value = next ?? byId("name").value;
  };
  byId("ask-outcome").value = present[1];
  byId("ask-effect").onclick = askEffect;
  byId("ask-drivers").onclick = () => ask("drivers", { outcome: names[byId("ask-outcome").value] }, ({ text }) => [element("pre", text)]);
  restoreView();
}

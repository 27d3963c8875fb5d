// What all views share: actions, redrawing after them, and following the run, the answers and other windows.
const hooks = { redraw: redrawLiveParts, redrawn() {}, answered() {}, isBusy: () => false };
let revision = Number(byId("top").dataset.revision);
let queue = Promise.resolve();
let waiting = 0;
let wasRunning = false;

// The app sends its messages as HTML, with all text escaped.
function complain(message) {
  byId("error").innerHTML = message;
}

// Returns the app's reply. A failure is shown, and comes back as its `error`.
async function post(action, content = {}) {
  let reply;
  try {
    const response = await fetch(action, { method: "POST", body: JSON.stringify(content) });
    reply = response.status === 403 ? { error: "The app was restarted. Open the new address that it printed. Nothing is lost." } : await response.json();
  } catch {
    reply = { error: "The app did not answer. If it has stopped, start it again. Nothing is lost." };
  }
  if (reply.error) complain(reply.error);
  return reply;
}

async function fetched(path) {
  return new DOMParser().parseFromString(await (await fetch(path)).text(), "text/html");
}

// What the user has opened, or is typing, stays as it is.
async function redrawLiveParts(selector = "[data-live]") {
  const fresh = await fetched(location.pathname);
  if (!fresh.getElementById("top") || fresh.title !== document.title || Boolean(byId("no-run")) !== Boolean(fresh.getElementById("no-run"))) return location.reload();
  const active = document.activeElement;
  const isTyping = active.matches("input:not([type=checkbox])") && active.value !== active.defaultValue;
  const typed = [...document.querySelectorAll(".key"), ...isTyping ? [active] : []].map(({ id, value }) => [id, value]);
  const opened = [...document.querySelectorAll("details[id][open]")].map(({ id }) => id);
  for (const part of document.querySelectorAll(selector)) part.replaceWith(fresh.getElementById(part.id) ?? "");
  for (const id of opened) byId(id)?.setAttribute("open", "");
  for (const [id, value] of typed) if (byId(id)) byId(id).value = value;
  if (active.id) byId(active.id)?.focus({ preventScroll: true });
  revision = Number(byId("top").dataset.revision);
  drawAnswers();
  hooks.redrawn();
  followAnswers();
}

// One at a time, in the order in which they were made.
function inTurn(work) {
  waiting += 1;
  document.body.setAttribute("aria-busy", true);
  queue = queue.then(work).catch(() => {}).finally(() => {
    waiting -= 1;
    if (!waiting) document.body.removeAttribute("aria-busy");
  });
  return queue;
}

// `content` may be a function, which is called when the action's turn has come.
function act(action, content = {}, redraw = hooks.redraw) {
  return inTurn(async () => {
    complain("");
    const reply = await post(action, typeof content === "function" ? content() : content);
    revision = reply.revision ?? revision;
    if (waiting === 1 || reply.error) await (reply.error ? redrawLiveParts() : redraw());
  });
}

let answersTimer;
async function followAnswers() {
  clearTimeout(answersTimer);
  if (byId("waiting")) answersTimer = setTimeout(() => inTurn(redrawLiveParts), 500);
  if (!byId("answers") || document.querySelector(".findings")) return;
  const fresh = (await fetched("answers")).getElementById("answers");
  if (!fresh) return;
  const shown = new Map([...byId("answers").children].map((article) => [article.dataset.key + article.className + article.dataset.text, article]));
  const articles = [...fresh.children].map((article) => {
    article.dataset.text = article.textContent;
    return shown.get(article.dataset.key + article.className + article.dataset.text) ?? article;
  });
  if (articles.length !== shown.size || articles.some((article, k) => article !== byId("answers").children[k])) {
    byId("answers").replaceChildren(...articles);
    drawAnswers();
    hooks.answered();
  }
  clearTimeout(answersTimer);
  if (document.querySelector(".pending")) answersTimer = setTimeout(followAnswers, 300);
}

let statusTimer;
async function followStatus() {
  const reply = await post("status");
  clearTimeout(statusTimer);
  if (reply.error) return;
  const { progress, failure } = reply;
  const [share, step] = progress ?? [0, ""];
  byId("running").hidden = !progress;
  byId("run")?.toggleAttribute("disabled", Boolean(progress));
  if (share === null) byId("bar").removeAttribute("value"); // a bar without a value shows that work goes on
  else byId("bar").value = share;
  byId("step").textContent = step;
  if (wasRunning && !progress) {
    if (!failure) return location.assign("graph");
    complain(failure);
  }
  wasRunning = Boolean(progress);
  if (reply.revision > revision && !waiting && !progress && !hooks.isBusy()) inTurn(hooks.redraw);
  statusTimer = setTimeout(followStatus, progress ? 400 : 1500);
}

// The second click of a double click would land on whatever the first one has put there.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, a")) return;
  event.stopImmediatePropagation();
  event.preventDefault();
}, true);

const BUTTONS = {
  undo: () => act("undo", () => ({ revision })),
  redo: () => act("redo", () => ({ revision })),
  cancel: () => post("cancel"),
  run: () => inTurn(async () => {
    complain("");
    wasRunning = !(await post("start")).error;
    followStatus();
  }),
};
addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.action) act(button.dataset.action, JSON.parse(button.dataset.content));
  else BUTTONS[button?.id]?.();
});
addEventListener("change", ({ target }) => {
  const { action, content } = target.dataset;
  if (!action || (action === "add_entry" && !target.value)) return;
  const key = target.parentElement.querySelector(".key");
  const value = target.type === "checkbox" ? target.checked : target.value;
  if (action === "add_entry") target.value = "";
  if (target.matches("input")) target.defaultValue = target.value;
  act(action, { ...JSON.parse(content), value, ...key && { key: key.value } });
});

// A link to a setting opens what it is folded into.
function showSetting() {
  const setting = location.hash.startsWith("#option-") && byId(location.hash.slice(1));
  if (!setting) return;
  setting.closest("details")?.setAttribute("open", "");
  setting.scrollIntoView({ block: "center" });
  setting.focus();
}
addEventListener("hashchange", showSetting);
addEventListener("load", () => {
  showSetting();
  followStatus();
  followAnswers();
});

// The page of a table before its run.
const byId = (id) => document.getElementById(id);
const selects = [...document.querySelectorAll("select")];

async function choose() {
  byId("run").disabled = true;
  const uses = Object.fromEntries(selects.map((select) => [select.dataset.name, select.value]));
  const { error } = await post("choose", { uses, missing: byId("missing").value.split(/\s+/).filter(Boolean) });
  if (error) byId("error").textContent = error;
  else location.reload();
}

async function follow() {
  const { progress, failure, error } = await post("progress");
  const isRunning = Boolean(progress);
  byId("bar").hidden = byId("cancel").hidden = !isRunning;
  for (const control of [byId("run"), byId("missing"), ...selects]) control.disabled = isRunning;
  const [share, step] = progress ?? [0, ""];
  if (share === null) byId("bar").removeAttribute("value"); // a bar without a value shows that work goes on
  else byId("bar").value = share;
  byId("step").textContent = step;
  byId("error").textContent = error ?? failure;
  if (isRunning) setTimeout(follow, 400);
  else if (!byId("error").textContent) location.assign("./");
}

for (const control of [byId("missing"), ...selects]) control.onchange = choose;
byId("run").onclick = async () => {
  const { error } = await post("start");
  if (error) byId("error").textContent = error;
  else follow();
};
byId("cancel").onclick = () => post("cancel");
if (!byId("bar").hidden) follow();

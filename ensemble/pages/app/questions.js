// The form for a question.
const labels = JSON.parse(byId("asking").dataset.labels);
const valueOf = (name) => byId(`option-${name}`).value;
const ticked = (name) => [...byId(`option-${name}`).querySelectorAll(":checked")].map((box) => box.value);

function questionOf(kind) {
  const question = { cause: valueOf("cause"), outcome: valueOf("outcome"), level: valueOf("level") || null };
  if (kind === "drivers") return { ...question, cause: "" };
  const between = [valueOf("between"), byId("between-to").value];
  Object.assign(question, { between: between.some(Boolean) ? between : null, horizon: valueOf("horizon") || null });
  if (kind === "segments") return question;
  return {
    ...question,
    by: valueOf("by") || null,
    population: valueOf("population"),
    instrument: valueOf("instrument") || null,
    through: ticked("through"),
    adjust: ticked("adjust").length ? ticked("adjust").filter(Boolean) : null,
  };
}

for (const button of document.querySelectorAll("#asking button")) {
  button.onclick = () => {
    const question = questionOf(button.value);
    if (!question.outcome) complain("Choose an outcome first.");
    else if (!question.cause && button.value !== "drivers") complain("Choose a cause first.");
    else act("ask", { query: { kind: button.value, question } });
  };
}

// Values that were typed for one column mean nothing for another.
for (const [name, inputs] of [["cause", ["option-between", "between-to"]], ["outcome", ["option-level"]]]) {
  byId(`option-${name}`).onchange = () => {
    for (const id of inputs) byId(id).value = "";
    byId(`${name}-labels`).replaceChildren(...(labels[valueOf(name)] ?? []).map((label) => new Option(label)));
  };
}

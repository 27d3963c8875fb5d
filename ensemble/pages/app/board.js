// Sorting columns into tiers, by pointer or keyboard. The board changes at once, and is then saved whole.
const lanes = () => [...document.querySelectorAll("#board .lane")];
const tiers = () => lanes().slice(0, -1);
let held = null; // the column that is being dragged, or was tapped
let dragStart = null;

function numberTiers() {
  if (tiers().at(-1).querySelector(".chip")) byId("unplaced").before(emptyTier());
  for (const [k, lane] of tiers().entries()) {
    lane.querySelector("b").textContent = `Tier ${k + 1}${k ? "" : ": the earliest"}`;
    lane.setAttribute("aria-label", `Tier ${k + 1}`);
  }
}

function emptyTier() {
  const lane = tiers()[0].cloneNode(true);
  lane.replaceChildren(lane.querySelector(".heading"));
  lane.querySelector("input").checked = false;
  return lane;
}

function save() {
  const sorted = tiers().map((lane) => [...lane.querySelectorAll(".chip")].map((chip) => chip.dataset.name));
  const unlinked = tiers().flatMap((lane, k) => (lane.querySelector("input").checked ? [k + 1] : []));
  const content = () => {
    const seen = JSON.parse(byId("board").dataset.seen);
    byId("board").dataset.seen = JSON.stringify(sorted.filter((tier) => tier.length));
    return { tiers: sorted, unlinked, seen };
  };
  act("sort", content, () => redrawLiveParts("[data-live]:not(#board)"));
}

function hold(chip) {
  held?.classList.remove("held");
  held = chip;
  held?.classList.add("held");
}

function place(chip, lane) {
  hold(null);
  if (!lane || lane === chip.parentElement) return;
  lane.append(chip);
  chip.focus();
  numberTiers();
  byId("placed").textContent = `${chip.dataset.name}: ${lane.getAttribute("aria-label")}`;
  save();
}

addEventListener("keydown", (event) => {
  const chip = event.target.closest("#board .chip");
  if (!chip || event.ctrlKey || event.altKey || event.metaKey) return;
  const at = lanes().indexOf(chip.parentElement);
  const last = lanes().length - 1;
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Delete: last, Backspace: last }[event.key] ?? Math.min(Number(event.key) - 1, last - 1);
  if (!lanes()[to]) return;
  event.preventDefault();
  place(chip, lanes()[to]);
});

addEventListener("pointerdown", (event) => {
  const chip = event.target.closest("#board .chip");
  if (!chip || event.button) return;
  hold(chip);
  dragStart = [event.pageX, event.pageY];
});
addEventListener("pointermove", ({ pageX, pageY }) => {
  if (dragStart) held.style.translate = `${pageX - dragStart[0]}px ${pageY - dragStart[1]}px`;
});
for (const ending of ["pointerup", "pointercancel"]) {
  addEventListener(ending, ({ type, target, clientX, clientY }) => {
    if (!held) return;
    const lane = document.elementsFromPoint(clientX, clientY).find((node) => node.matches(".lane"));
    const isTap = dragStart && lane === held.parentElement;
    held.style.translate = "";
    dragStart = null;
    if (type === "pointercancel" || target.closest(".heading :is(button, label)")) hold(null);
    else if (!isTap) place(held, lane);
  });
}

addEventListener("click", ({ target }) => {
  if (target.id === "accept") save();
  if (!target.matches(".insert")) return;
  target.closest(".lane").before(emptyTier());
  numberTiers();
});
addEventListener("change", ({ target }) => target.closest("#board") && save());
hooks.redrawn = numberTiers;
hooks.isBusy = () => Boolean(dragStart);
numberTiers();

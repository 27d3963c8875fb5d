// The paths of the DAG from one variable to another. In a series, a link at any lag is a step.
const MOST_PATHS = 5;
const MOST_TRIED = 20000;

// Shortest first. Each path lists its variables, and whether the step to each has an open direction.
function pathsBetween(from, to) {
  const next = new Map(present.map((k) => [k, new Map()]));
  for (const [source, target, orientation] of data.dag) {
    const steps = next.get(data.origins[source]);
    steps.set(target, orientation !== "resolved" && (steps.get(target) ?? true));
  }
  const leadsThere = new Set([to]);
  for (const reached of leadsThere) for (const [k, steps] of next) if (steps.has(reached)) leadsThere.add(k);
  const found = [];
  const open = [[[from, false]]];
  for (const path of open) {
    if (found.length > MOST_PATHS || open.length > MOST_TRIED) break;
    for (const step of next.get(path.at(-1)[0])) {
      if (step[0] === to) found.push([...path, step]);
      else if (leadsThere.has(step[0]) && path.every(([k]) => k !== step[0])) open.push([...path, step]);
    }
  }
  return found;
}

function pathList(from, to) {
  const paths = pathsBetween(from, to);
  if (!paths.length) {
    const back = pathsBetween(to, from).length ? ", but there is one the other way" : "";
    return [element("p", `The graph has no path from ${names[from]} to ${names[to]}${back}. Weak effects can be missed.`)];
  }
  const list = element("ul", "", "paths");
  const inWords = (path) => path.map(([k, isOpen], place) => (place ? (isOpen ? " — " : " → ") : "") + names[k]).join("");
  list.append(...paths.slice(0, MOST_PATHS).map((path) => element("li", inWords(path))));
  if (paths.length > MOST_PATHS) list.append(element("li", "and longer ones"));
  const hasOpenStep = paths.slice(0, MOST_PATHS).some((path) => path.some(([, isOpen]) => isOpen));
  return [list, ...hasOpenStep ? [element("p", "— is a link whose direction is open. If it runs the other way, that path does not exist.", "quiet")] : []];
}

// The charts of `pictures/chart.py`, as small SVG figures.
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 170, 56, 328, 8, 132];
const PENS = ["--blue", "--orange", "--green", "--purple"].map((name) => `var(${name})`);

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

function rangeOf(values) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const margin = (high - low || 1) / 20;
  return [low - margin, high + margin];
}

function ticksOf([low, high]) {
  const rough = (high - low) / 4;
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

const scaleOf = ([low, high], from, to) => (value) => from + (to - from) * (value - low) / (high - low);
const cut = (text, length) => (text.length > length ? `${text.slice(0, Math.max(length - 1, 1))}…` : text);
const valuesOf = (chart) => chart.curves.flatMap((curve) => [...curve.middle, ...curve.low, ...curve.high]);

function axesOf(chart, x, y, xRange, yRange) {
  const label = (text, at, anchor = "middle") => shape("text", { x: at, y: BOTTOM + 14, "text-anchor": anchor }, text);
  let marks = ticksOf(xRange).map((tick) => label(figure(tick, 6), x(tick)));
  if (!chart.xs.length) marks = chart.labels.map((text, k) => label(cut(text, Math.floor(46 / chart.labels.length)), x(k)));
  else if (chart.labels.length) marks = [label(chart.labels[0], LEFT, "start"), label(chart.labels[1], RIGHT, "end")];
  return [
    shape("path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`, class: "axis" }),
    ...yRange[0] < 0 && yRange[1] > 0 ? [shape("path", { d: `M${LEFT} ${y(0)}H${RIGHT}`, class: "axis", opacity: 0.4 })] : [],
    ...marks,
    ...ticksOf(yRange).map((tick) => shape("text", { x: LEFT - 4, y: y(tick) + 4, "text-anchor": "end" }, figure(tick, 6))),
    shape("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, cut(chart.x_title, 46)),
  ];
}

function marksOf(chart, curve, number, x, y) {
  const pen = PENS[number];
  if (!chart.xs.length) {
    const at = (k) => x(k + 0.12 * (number - (chart.curves.length - 1) / 2));
    return curve.middle.flatMap((middle, k) => [
      shape("path", { d: `M${at(k)} ${y(curve.low[k])}V${y(curve.high[k])}`, style: `stroke: ${pen}`, "stroke-width": 5, opacity: 0.4 }),
      shape("circle", { cx: at(k), cy: y(middle), r: 3.5, style: `fill: ${pen}` }),
    ]);
  }
  const points = (values) => values.map((value, k) => (value === null ? null : `${x(chart.xs[k])} ${y(value)}`));
  const line = points(curve.middle).map((point, k, all) => (point ? (all[k - 1] ? "L" : "M") + point : "")).join("");
  const band = [...points(curve.low), ...points(curve.high).reverse()].filter(Boolean).join(" ");
  return [
    shape("polygon", { points: band, style: `fill: ${pen}`, opacity: 0.2 }),
    shape("path", { d: line, fill: "none", style: `stroke: ${pen}`, "stroke-width": 1.8 }),
  ];
}

function drawChart(chart, yRange) {
  const xRange = chart.xs.length ? rangeOf(chart.xs) : [-0.5, chart.labels.length - 0.5];
  const [x, y] = [scaleOf(xRange, LEFT, RIGHT), scaleOf(yRange, BOTTOM, TOP)];
  const title = chart.title.includes(chart.y_title) ? chart.title : `${chart.title}: ${chart.y_title}`;
  const picture = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title });
  picture.append(...axesOf(chart, x, y, xRange, yRange), ...chart.curves.flatMap((curve, k) => marksOf(chart, curve, k, x, y)));
  const caption = element("figcaption", "");
  const keys = chart.curves.map((curve, k) => Object.assign(element("span", curve.label && ` ● ${curve.label}`), { style: `color: ${PENS[k]}` }));
  caption.append(element("b", title), ...keys, element("span", ` ${chart.note}`, "quiet"));
  const framed = element("figure", "", "chart");
  framed.append(caption, picture);
  return framed;
}

// Charts of the same variable share their scale, so that a slope which adjustment removes looks flat.
function drawCharts(charts) {
  const drawable = charts.filter((chart) => valuesOf(chart).some((value) => value !== null));
  return drawable.map((chart) => drawChart(chart, rangeOf(drawable.filter((other) => other.y_title === chart.y_title).flatMap(valuesOf))));
}

// The charts of `pictures/chart.py`. All names and labels are HTML, so that they wrap and are never cut.
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 152, 56, 328, 8, 132];
const [BAR_WIDTH, BAR_HEIGHT, BAR_MARGIN] = [220, 9, 16];
const PENS = ["--blue", "--orange", "--green", "--purple", "--red", "--quiet"].map((name) => `var(${name})`);
const penOf = (number) => PENS[number % PENS.length];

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

function ticksOf([low, high], count = 4) {
  const rough = (high - low) / count;
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step + 0);
}

const scaleOf = ([low, high], from, to) => (value) => from + (to - from) * (value - low) / (high - low);
const valuesOf = (chart) => chart.curves.flatMap((curve) => [...curve.middle, ...curve.low, ...curve.high]);
const axis = (d, more = {}) => shape("path", { d, class: "axis", ...more });
const dot = (cx, cy, pen) => shape("circle", { cx, cy, r: 3, style: `fill: ${pen}` });
const bar = (d, pen) => shape("path", { d, style: `stroke: ${pen}`, "stroke-width": 4, opacity: 0.4 });
const tickText = (text, x, y, anchor = "middle") => shape("text", { x, y, "text-anchor": anchor }, text);

function axesOf(chart, x, y, xRange, yRange) {
  const areWhole = chart.xs.every(Number.isInteger);
  const isYear = areWhole && xRange[0] > 1000 && xRange[1] < 2200;
  const marks = chart.labels.length
    ? [tickText(chart.labels[0], LEFT, BOTTOM + 14, "start"), tickText(chart.labels[1], RIGHT, BOTTOM + 14, "end")]
    : ticksOf(xRange, 5).filter((tick) => !areWhole || Number.isInteger(tick))
      .map((tick) => tickText(isYear ? tick : figure(tick, 6), x(tick), BOTTOM + 14));
  return [
    axis(`M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`),
    ...yRange[0] < 0 && yRange[1] > 0 ? [axis(`M${LEFT} ${y(0)}H${RIGHT}`, { opacity: 0.4 })] : [],
    ...chart.mark === null ? [] : [axis(`M${x(chart.mark)} ${TOP}V${BOTTOM}`, { "stroke-dasharray": "4 3" })],
    ...marks,
    ...ticksOf(yRange, 5).map((tick) => tickText(figure(tick, 6), LEFT - 4, y(tick) + 4, "end")),
  ];
}

function marksOf(curve, xs, pen, x, y) {
  if (curve.style === "points") {
    return curve.middle.flatMap((middle, k) => [
      ...curve.low[k] == null ? [] : [bar(`M${x(xs[k])} ${y(curve.low[k])}V${y(curve.high[k])}`, pen)],
      ...middle === null ? [] : [dot(x(xs[k]), y(middle), pen)],
    ]);
  }
  const points = (values) => values.map((value, k) => (value === null ? null : [x(xs[k]), y(value)]));
  const step = ([across, down]) => (curve.style === "steps" ? `H${across}V${down}` : `L${across} ${down}`);
  const line = points(curve.middle).map((point, k, all) => (point ? (all[k - 1] ? step(point) : `M${point}`) : "")).join("");
  const band = [...points(curve.low), ...points(curve.high).reverse()].filter(Boolean).join(" ");
  return [
    shape("polygon", { points: band, style: `fill: ${pen}`, opacity: 0.2 }),
    shape("path", { d: line, fill: "none", style: `stroke: ${pen}`, "stroke-width": 1.8 }),
  ];
}

function overNumbers(chart, yRange) {
  const xRange = rangeOf(chart.xs);
  const [x, y] = [scaleOf(xRange, LEFT, RIGHT), scaleOf(yRange, BOTTOM, TOP)];
  const picture = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": chart.title });
  const marks = chart.curves.flatMap((curve, k) => marksOf(curve, curve.xs.length ? curve.xs : chart.xs, penOf(k), x, y));
  picture.append(...axesOf(chart, x, y, xRange, yRange), ...marks);
  return [element("div", `↑ ${chart.y_title}`, "title"), picture, element("div", chart.x_title && `${chart.x_title} →`, "title across")];
}

// One row for each category.
function overCategories(chart, range) {
  const x = scaleOf(range, BAR_MARGIN, BAR_WIDTH - BAR_MARGIN);
  const height = BAR_HEIGHT * (chart.curves.length + 1);
  const strip = (marks) => {
    const picture = shape("svg", { viewBox: `0 0 ${BAR_WIDTH} ${height}`, "aria-hidden": true });
    picture.append(...marks);
    return picture;
  };
  const zero = () => (range[0] < 0 && range[1] > 0 ? [axis(`M${x(0)} -20V${height + 20}`, { opacity: 0.6 })] : []);
  const marks = (k) => chart.curves.flatMap((curve, number) => {
    const [level, pen] = [BAR_HEIGHT * (number + 1), penOf(number)];
    const [low, high] = [curve.low[k] ?? range[0], curve.high[k] ?? range[1]];
    return curve.middle[k] === null ? [] : [bar(`M${x(low)} ${level}H${x(high)}`, pen), dot(x(curve.middle[k]), level, pen)];
  });
  const ticks = ticksOf(range).map((tick) => tickText(figure(tick, 6), x(tick), 13));
  const rows = element("div", "", "rows");
  rows.append(
    ...chart.labels.flatMap((label, k) => [element("span", label), strip([...zero(), ...marks(k)])]),
    element("span", ""), strip([axis(`M${BAR_MARGIN} 1H${BAR_WIDTH - BAR_MARGIN}`), ...ticks]),
  );
  return [element("div", chart.x_title && `↓ ${chart.x_title}`, "title"), rows, element("div", `${chart.y_title} →`, "title across")];
}

function drawChart(chart, range) {
  const caption = element("figcaption", "");
  const keys = chart.curves.map((curve, k) => Object.assign(element("span", curve.label && ` ● ${curve.label}`), { style: `color: ${penOf(k)}` }));
  caption.append(element("b", chart.title), ...keys, element("div", chart.note, "quiet"));
  const framed = element("figure", "", "chart");
  framed.append(caption, ...chart.xs.length ? overNumbers(chart, range) : overCategories(chart, range));
  return framed;
}

// Charts of the same variable share their scale, so that a slope which adjustment removes looks flat.
function drawCharts(charts) {
  const drawable = charts.filter((chart) => valuesOf(chart).some((value) => value !== null));
  return drawable.map((chart) => {
    const values = drawable.filter((other) => other.y_title === chart.y_title).flatMap(valuesOf);
    return drawChart(chart, rangeOf(chart.shows_zero ? [0, ...values] : values));
  });
}

function drawAnswers() {
  for (const place of document.querySelectorAll("[data-charts]:empty")) place.append(...drawCharts(JSON.parse(place.dataset.charts)));
}

drawAnswers();

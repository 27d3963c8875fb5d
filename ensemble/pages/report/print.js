// On paper, a large graph is spread over sheets that lie sideways, so that its names can be read.
const SMALLEST_SCALE = 0.72; // which makes a name 7 points
const UPRIGHT = [688, 750]; // the room for the graph on A4, in pixels
const SIDEWAYS = [1040, 680];
const OVERLAP = 260; // wider than any name, so that each is whole on some sheet
const MOST_SHEETS = 24;

function prepareSheets() {
  for (const details of document.querySelectorAll("#handling, #why details")) details.open = true;
  byId("sheets").replaceChildren();
  const { width, height } = svg.viewBox.baseVal;
  if (Math.min(UPRIGHT[0] / width, UPRIGHT[1] / height) >= SMALLEST_SCALE) return;
  const [columns, rows] = [width, height].map((size, k) => Math.ceil((size - OVERLAP) / (SIDEWAYS[k] / SMALLEST_SCALE - OVERLAP)) || 1);
  if (columns * rows > MOST_SHEETS) {
    byId("sheets").append(element("p", "The graph is too large to print. The table of edges has all of it."));
    return;
  }
  const [across, down] = [(width - OVERLAP) / columns, (height - OVERLAP) / rows];
  for (let sheet = 0; sheet < columns * rows; sheet += 1) {
    const [row, column] = [Math.floor(sheet / columns), sheet % columns];
    const part = svg.cloneNode(true);
    part.setAttribute("viewBox", [column * across, row * down, across + OVERLAP, down + OVERLAP].join(" "));
    part.setAttribute("width", across + OVERLAP);
    part.setAttribute("height", down + OVERLAP);
    for (const side of ["width", "height"]) part.querySelector(".paper").setAttribute(side, 0);
    const place = columns * rows > 1 ? `The graph: row ${row + 1} of ${rows}, column ${column + 1} of ${columns}. ` : "";
    const framed = element("figure", "");
    framed.append(element("figcaption", place + byId("moved").textContent), part);
    byId("sheets").append(framed);
  }
}

addEventListener("beforeprint", prepareSheets);
addEventListener("afterprint", () => byId("sheets").replaceChildren());

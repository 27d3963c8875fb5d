// The heat map. Its colours read on white and on black, so it need not be drawn again for print.
function drawHeat(onOpen) {
  const canvas = byId("heat");
  const cell = Math.max(1, Math.min(30, Math.floor(520 / present.length)));
  // Long names would be cut, so they get numbers and a key.
  const isNumbered = present.some((k) => data.labels[k].length > 20);
  const labels = present.map((place, k) => (isNumbered ? String(k + 1) : data.labels[place]));
  const margin = cell >= 9 ? 12 + 7 * Math.max(...labels.map((label) => label.length)) : 0;
  if (margin && isNumbered) byId("heat-key").append(...present.map((k) => element("li", data.labels[k])));
  const side = margin + cell * present.length;
  Object.assign(canvas, { width: 2 * side, height: 2 * side });
  canvas.style.width = `${side}px`;
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  pen.strokeStyle = "#8886";
  pen.strokeRect(margin + 0.5, margin + 0.5, side - margin - 1, side - margin - 1);
  const row = new Map(present.map((place, k) => [place, k]));
  const cells = isSeries ? Object.entries(data.links).map(([pair, [p]]) => [...pair.split(",").map(Number), p])
    : data.pairs.flatMap(([i, j, forward, backward]) => [[i, j, forward], [j, i, backward]]);
  for (const [i, j, p] of [...cells, ...present.map((k) => [k, k, null])]) {
    pen.fillStyle = p === null ? "#8883" : `rgba(46, 117, 192, ${p})`;
    pen.fillRect(margin + row.get(j) * cell, margin + row.get(i) * cell, cell, cell);
  }
  Object.assign(pen, { fillStyle: "#74828f", font: `${Math.min(12, cell - 1)}px sans-serif`, textBaseline: "middle" });
  for (const [k, label] of margin ? labels.entries() : []) {
    const middle = margin + (k + 0.5) * cell;
    pen.textAlign = "right";
    pen.fillText(label, margin - 4, middle, margin - 6);
    pen.rotate(-Math.PI / 2);
    pen.textAlign = "left";
    pen.fillText(label, 4 - margin, middle, margin - 6);
    pen.rotate(Math.PI / 2);
  }
  Object.assign(canvas.dataset, { margin, cell });
  const onCell = (action) => (event) => {
    const [i, j] = [event.offsetY, event.offsetX].map((at) => present[Math.floor((at * side / canvas.clientWidth - margin) / cell)]);
    if (i !== j && i in names && j in names) action(i, j);
  };
  canvas.onmousemove = onCell((i, j) => {
    byId("heat-cell").textContent = `${names[i]} → ${names[j]}: ${probabilityOf(i, j).toFixed(2)}`;
  });
  canvas.onclick = onCell(onOpen);
}

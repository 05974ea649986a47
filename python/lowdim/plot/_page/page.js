// The controls, the hover and the panel of chosen rows. Users' text is only ever set as text.

const MOST_HOVERED_COLUMNS = 12;
const MOST_LISTED_ROWS = 200;

const part = (id) => document.getElementById(id);
const data = JSON.parse(part("data").textContent);
await Promise.all([data.ids, ...data.axes, ...data.columns].map(unpackColumn));
if (data.background) data.background = await Promise.all(data.background.map(unpack));

const map = part("map");
const nRows = data.ids.cells.length;
let groups = [];
let chosen = [];
let isChosen = null;

const colorColumn = () => data.columns[part("color").value];
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

function fillTable(table, header, rows) {
  table.replaceChildren();
  for (const cells of rows.length ? [header, ...rows] : []) {
    const line = table.insertRow();
    for (const text of cells) {
      line.appendChild(document.createElement(cells === header ? "th" : "td")).textContent = text;
    }
  }
}

function showDifferences(table, title, differences) {
  fillTable(table, [title, "Effect", "Chosen", "Others"], differences.map((found) => {
    const mean = (value) => (found.isShare ? `${rounded(100 * value, 2)}%` : rounded(value, 4));
    const size = Number.isFinite(found.effect) ? Math.abs(found.effect).toFixed(2) : "∞";
    const effect = (found.effect > 0 ? "+" : "−") + size;
    return [found.name, effect, mean(found.inside), mean(found.outside)];
  }));
}

/** null is no choice at all. */
function choose(rows) {
  chosen = rows?.sort((a, b) => a - b) ?? [];
  isChosen = rows && new Uint8Array(nRows);
  for (const row of chosen) isChosen[row] = 1;
  const total = `${nRows.toLocaleString("en")} rows`;
  part("count").textContent = rows ? `${chosen.length.toLocaleString("en")} of ${total}` : total;
  part("hint").hidden = Boolean(rows);
  part("chosen").hidden = !rows;
  if (!rows) return;
  showDifferences(part("effects"), "Sets them apart", tellingColumns(data.columns, isChosen));
  showDifferences(part("words"), "Telling words", tellingWords(data.columns, isChosen));
  const text = data.columns.find((column) => column.kind === "text");
  const listed = [...new Set([data.ids, colorColumn(), text])].filter(Boolean);
  const lines = chosen.slice(0, MOST_LISTED_ROWS)
    .map((row) => listed.map((column) => shortened(cellText(column, row, 4), 120)));
  const nMore = chosen.length - lines.length;
  if (nMore) lines.push([`and ${nMore.toLocaleString("en")} more`]);
  fillTable(part("rows"), listed.map((column) => column.name), lines);
}

async function recolor() {
  groups = colorGroups(colorColumn(), nRows);
  await drawMap(map, data, groups, colorColumn());
  if (isChosen) await highlight(map, groups, isChosen);
}

async function search() {
  const query = part("search").value.trim();
  const rows = query ? matchingRows([data.ids, ...data.columns], query) : null;
  choose(rows);
  await highlight(map, groups, isChosen);
}

function rowsOf(points) {
  return points.flatMap((point) => groups[point.data.meta]?.rows[point.pointIndex] ?? []);
}

function showTip({ points, event }) {
  const [row] = rowsOf(points);
  if (row === undefined) return;
  const shown = [...new Set([colorColumn(), ...data.columns])].filter(Boolean);
  const lines = shown.slice(0, MOST_HOVERED_COLUMNS)
    .map((column) => [column.name, shortened(cellText(column, row, 6), 300)]);
  const tip = part("tip");
  fillTable(tip, [data.ids.name, cellText(data.ids, row)], lines.length ? lines : [[]]);
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight))}px`;
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(csv([data.ids, ...data.columns, ...data.axes], chosen));
  link.download = "chosen.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

part("title").textContent = data.title;
document.title = data.title || document.title;
part("notes").textContent = data.notes.join(" ");
part("color").add(new Option("nothing", ""));
data.columns.forEach(({ name, colors }, at) => colors && part("color").add(new Option(name, at)));
part("color").value = data.isColored ? 0 : "";
await recolor();

let typing;
part("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
};
part("color").onchange = recolor;
part("download").onclick = download;
part("clear").onclick = () => {
  part("search").value = "";
  search();
};
map.on("plotly_hover", showTip);
map.on("plotly_unhover", () => (part("tip").hidden = true));
map.on("plotly_deselect", () => choose(null));
map.on("plotly_selected", (lasso) => {
  // Redrawing sends this too, without a lasso.
  if (!lasso?.lassoPoints && !lasso?.range) return;
  part("search").value = "";
  choose(rowsOf(lasso.points));
});
choose(null);

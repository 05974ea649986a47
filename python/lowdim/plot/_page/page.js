// The state of the page, and what each control does to it.

const MOST_FOUND_COLUMNS = 12;

const data = JSON.parse(part("data").textContent);
await Promise.all([data.ids, data.positions, ...data.axes, ...data.columns].map(unpackColumn));
if (data.background) data.background = await Promise.all(data.background.map(unpack));
if (data.neighbors) data.neighbors = await unpack(data.neighbors);
if (data.overview) data.overview.typical = await unpack(data.overview.typical);
if (data.thumbnails) data.thumbnails = await Thumbnails.of(data.thumbnails);
if (data.audit) data.audit = await unpack(data.audit);

const nRows = data.ids.cells.length;
const layers = data.columns.filter((column) => column.groups);
const map = new MapView(part("map"), data);
const names = new Names(part("names"), layers, chooseGroup);
const filters = new Filters(redraw);
let isShown = filters.shownRows(nRows);
/** null is no choice at all. */
let choice = null;
/** Which rows are in it. */
let isChosen = null;
/** Whether a widget around the page shares its selection. */
let isShared = false;

const colorColumn = () => data.columns[part("color").value];
const shownAmong = (rows) => rows.filter((row) => isShown[row]);
const isPressed = (id) => part(id).ariaPressed === "true";

function placeThumbnails(ranges) {
  part("spread").hidden = !data.thumbnails || !map.node.layout || !map.isZoomed();
  if (part("spread").hidden) return;
  const [column, places] = [colorColumn(), data.axes.map(({ cells }) => cells)];
  const codeOf = colorCoder(column);
  const colorOf = (row) => column?.colors.palette[codeOf(row)] ?? GREY;
  data.thumbnails.spread(
    part("spread"),
    places,
    isChosen ?? isShown,
    map.pixelsOf(ranges),
    colorOf,
  );
}

/** And the thumbnails. `ranges` are those of a move under way. */
function placeNames(ranges) {
  placeThumbnails(ranges);
  if (!layers.length || part("names").hidden) return;
  const [pixelsOf, places] = [map.pixelsOf(ranges), data.axes.map(({ cells }) => cells)];
  names.place(
    pixelsOf,
    map.isZoomed(),
    ranges ? null : new Cover(map.node, places, isShown, pixelsOf),
  );
}

function showPanel() {
  const isBusy = Boolean(choice) && !choice.isFinding;
  part("chosen").hidden = !isBusy;
  part("audit").hidden = isBusy || !isPressed("auditing");
  part("list").hidden = isBusy || !isPressed("listing");
}

async function choose(chosen, isFromPython = false) {
  choice = chosen;
  const rows = choice ? shownAmong(choice.rows) : [];
  isChosen = choice && new Uint8Array(nRows);
  for (const row of rows) isChosen[row] = 1;
  showPanel();
  if (choice) showChoice(data, { ...choice, rows }, isChosen, colorColumn());
  showGallery(data, rows, chooseNeighbors);
  if (isShared && !isFromPython) {
    const selection = rows.map((row) => data.positions.cells[row]).sort((a, b) => a - b);
    parent.postMessage({ selection }, "*");
  }
  names.light(isChosen ?? isShown);
  await map.highlight(isChosen, choice?.links ?? []);
  showCount(choice ? rows.length : null);
}

function showCount(nChosen) {
  const count = nChosen ?? isShown.reduce((sum, shown) => sum + shown, 0);
  const share = nChosen === null && count === nRows ? "" : `${count.toLocaleString("en")} of `;
  part("count").textContent = share + counted(nRows, "row");
  placeNames();
}

/** The most typical rows of its cluster come first. */
function chooseGroup({ column, code, name, parent }) {
  const above = [];
  for (let group = parent; group; group = group.parent) above.unshift(group.name);
  const path = [...new Set(above)]
    .filter((other) => other !== name)
    .slice(-2)
    .join(" › ");
  const typical = new Set((column.isMain && data.overview.typical[code]) || []);
  const others = rowsWhere(nRows, (row) => column.cells[row] === code && !typical.has(row));
  part("search").value = "";
  return choose({
    rows: [...typical].concat(others),
    heading: name,
    path,
    isTypicalFirst: typical.size > 0,
  });
}

function chooseNeighbors(row) {
  if (!data.neighbors) return choose({ rows: [row] });
  const count = data.neighbors.length / nRows;
  const near = [...data.neighbors.subarray(row * count, (row + 1) * count)];
  const heading = `${data.ids.name} ${cellText(data.ids, row)} and its ${count} nearest in the data`;
  const rows = [...new Set([row, ...near])];
  return choose({ rows, links: near.map((other) => [row, other]), heading });
}

function chooseFinding(row, other, heading) {
  return choose({ rows: [row, other], links: [[row, other]], heading, isFinding: true });
}

/** The list of clusters and that of findings take turns. */
function togglePanel(id, otherId) {
  part(id).ariaPressed = (Boolean(choice) && !choice.isFinding) || !isPressed(id);
  part(otherId).ariaPressed = false;
  if (choice) part("clear").click();
  showPanel();
}

function chooseFromPython({ source, data: { selection } }) {
  if (source !== parent || !Array.isArray(selection)) return;
  isShared = true;
  const wanted = new Set(selection);
  const rows = rowsWhere(nRows, (row) => wanted.has(data.positions.cells[row]));
  part("search").value = "";
  choose(wanted.size ? { rows } : null, true);
}

async function redraw() {
  isShown = filters.shownRows(nRows);
  await map.draw(colorGroups(colorColumn(), isShown));
  if (choice) return choose(choice);
  if (filters.tests.size) names.light(isShown);
  else names.isLit = () => true;
  return showCount(null);
}

function colorBy(at) {
  part("color").value = at;
  filters.showLegend(colorColumn());
  showClusters(data, names.groups, colorColumn(), chooseGroup);
  return redraw();
}

function search() {
  const query = part("search").value.trim();
  const isNamed = ({ name }) => wordsIn(query).every((word) => name.toLowerCase().includes(word));
  const columns = data.columns.filter((column) => query && column.colors && isNamed(column));
  part("found").replaceChildren(
    ...columns
      .sort((a, b) => a.name.length - b.name.length)
      .slice(0, MOST_FOUND_COLUMNS)
      .map((column) =>
        element("button", `Colour by ${column.name}`, {
          onclick: () => colorBy(data.columns.indexOf(column)),
        }),
      ),
  );
  // Names of clusters only count if no row's own text matches.
  const matches = (among) => (query ? rowsWhere(nRows, matcher([data.ids, ...among], query)) : []);
  const own = matches(data.columns.filter((column) => !column.isOfMap));
  const rows = own.length || columns.length ? own : matches(layers);
  return choose(query && (rows.length || !columns.length) ? { rows } : null);
}

function dragWith(mode) {
  for (const id of ["pan", "lasso"]) part(id).ariaPressed = id === mode;
  map.dragmode = mode;
}

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  part("dark").ariaPressed = isDark;
}

function listen() {
  const { node } = map;
  node.on("plotly_hover", ({ points, event }) => {
    for (const row of map.rowsOf(points).slice(0, 1)) showTip(data, row, colorColumn(), event);
  });
  node.on("plotly_unhover", () => (part("tip").hidden = true));
  node.on("plotly_click", ({ points }) => {
    for (const row of data.neighbors ? map.rowsOf(points).slice(0, 1) : []) chooseNeighbors(row);
  });
  node.on("plotly_selected", (lasso) => {
    // Redrawing sends this too, without a lasso.
    if (!lasso?.lassoPoints) return;
    part("search").value = "";
    choose({ rows: map.rowsOf(lasso.points).sort((a, b) => a - b) });
  });
  node.on("plotly_relayouting", (ranges) => placeNames(ranges));
  node.on("plotly_afterplot", () => placeNames());
  node.on("plotly_relayout", () => placeNames());
  // The browser has taken the context for another page, so this one waits until it is wanted.
  node.on("plotly_webglcontextlost", () => {
    part("notes").textContent = "Point at the map to draw it again.";
    document.body.onpointermove = async () => {
      document.body.onpointermove = null;
      part("notes").textContent = data.notes.join(" ");
      Plotly.purge(node);
      await redraw();
      listen();
    };
  });
}

part("title").textContent = data.title;
document.title = data.title || document.title;
part("notes").textContent = data.notes.join(" ");
part("choices").append(...data.choices.map((line) => element("li", line)));
part("color").add(new Option("nothing", ""));

const menu = [...data.columns.entries()]
  .filter(([, column]) => column.colors)
  .sort(
    ([, a], [, b]) => Boolean(b.isOfMap) - Boolean(a.isOfMap) || collator.compare(a.name, b.name),
  );
for (const [at, { name, kind }] of menu) {
  part("color").add(new Option(name, at));
  if (kind !== "text") part("filter").add(new Option(name, at));
}
setDark(matchMedia("(prefers-color-scheme: dark)").matches);
dragWith(layers.length ? "pan" : "lasso");
part("naming").hidden = part("listing").hidden = !layers.length;
part("naming").ariaPressed = true;
part("auditing").hidden = !data.audit;
part("auditing").ariaPressed = data.opensAudit;
part("listing").ariaPressed = layers.length > 0 && !data.opensAudit;
if (data.audit) showAudit(data, chooseFinding);
if (layers.find((layer) => layer.isMain)?.name === "region")
  part("listing").textContent = "Regions";
showPanel();
await colorBy(data.firstColor);
listen();

let typing;
part("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
};
part("color").onchange = ({ target }) => colorBy(target.value);
part("filter").onchange = ({ target }) => {
  filters.add(data.columns[target.value]);
  target.value = "";
};
for (const mode of ["pan", "lasso"]) {
  part(mode).onclick = () => {
    dragWith(mode);
    Plotly.relayout(map.node, { dragmode: mode });
  };
}
part("reset").onclick = () => map.showWhole();
part("dark").onclick = () => setDark(!isPressed("dark"));
part("explain").onclick = () => {
  part("about").hidden = !part("about").hidden;
  part("explain").ariaPressed = !part("about").hidden;
};
part("download").onclick = () =>
  saveFile(csv([data.ids, ...data.columns, ...data.axes], shownAmong(choice.rows)), "chosen.csv");
part("clear").onclick = () => {
  part("search").value = "";
  search();
};
part("naming").onclick = () => {
  part("names").hidden = isPressed("naming");
  part("naming").ariaPressed = !part("names").hidden;
  placeNames();
};
part("listing").onclick = () => togglePanel("listing", "auditing");
part("auditing").onclick = () => togglePanel("auditing", "listing");
part("picture").onclick = async () => {
  const shown = part("names").hidden ? [] : names.shown;
  saveFile(await picture(map.node, data.title, shown, colorColumn()), "map.png");
};
// A long legend takes its room from the map, and covers no point.
new ResizeObserver(() => {
  const { offsetWidth, offsetHeight } = part("key");
  const isBeside = offsetHeight > 120 && !isPhone();
  map.node.parentNode.style.setProperty("--beside", `${isBeside ? offsetWidth + 12 : 0}px`);
  placeNames();
}).observe(part("key"));
map.reachThrough(part("names"));
new ResizeObserver(() => Plotly.Plots.resize(map.node)).observe(map.node);
if (parent !== window) {
  addEventListener("message", chooseFromPython);
  parent.postMessage({ isReady: true }, "*");
}

// The hover and the panel of chosen rows. Users' text is only ever set as text.

const MOST_HOVERED_COLUMNS = 10;
const MOST_LISTED_ROWS = 200;

function fillTable(table, header, rows) {
  table.replaceChildren();
  for (const cells of rows.length ? [header, ...rows] : []) {
    table.insertRow().append(...cells.map((text) => element(cells === header ? "th" : "td", text)));
  }
}

function showDifferences(table, title, differences) {
  fillTable(
    table,
    [title, "Effect", "Chosen", "Others"],
    differences.map((found) => {
      const mean = (value) =>
        found.isShare ? `${rounded(Math.round(1000 * value) / 10, 2)}%` : rounded(value, 3);
      const size = Number.isFinite(found.effect) ? Math.abs(found.effect).toFixed(2) : "∞";
      const effect = (found.effect > 0 ? "+" : "−") + size;
      return [found.name, effect, mean(found.inside), mean(found.outside)];
    }),
  );
}

/** `choice` has the `rows`, and may have a `heading` and a `path` of the groups above it. */
function showChoice(data, choice, isChosen, colorColumn) {
  part("heading").textContent = choice.heading ?? counted(choice.rows.length, "row");
  part("path").textContent = choice.path ?? "";
  const columns = data.columns.filter((column) => !column.isOfMap);
  showDifferences(part("effects"), "Sets them apart", tellingColumns(columns, isChosen));
  showDifferences(
    part("words"),
    "Telling words",
    tellingWords(columns, isChosen, data.functionWords),
  );
  const text = columns.find((column) => column.kind === "text");
  const listed = [data.ids, text ?? colorColumn].filter(Boolean);
  const lines = choice.rows
    .slice(0, MOST_LISTED_ROWS)
    .map((row) => listed.map((column) => shortened(cellText(column, row, 4), 160)));
  const nMore = choice.rows.length - lines.length;
  if (nMore) lines.push(["", `and ${nMore.toLocaleString("en")} more`]);
  fillTable(
    part("rows"),
    listed.map((column) => column.name),
    lines,
  );
}

/** How many standard deviations a row lies from the mean of a column. A level counts as one. */
function unusualness(column, row) {
  if (column.kind !== "number") return column.kind === "text" ? Infinity : 1;
  if (!column.moments) {
    const step = Math.ceil(column.cells.length / 5000);
    const some = Array.from(
      { length: column.cells.length / step },
      (_, at) => column.cells[at * step],
    ).filter(Number.isFinite);
    const mean = some.reduce((sum, value) => sum + value, 0) / some.length;
    column.moments = [
      mean,
      Math.hypot(...some.map((value) => value - mean)) / Math.sqrt(some.length),
    ];
  }
  return Math.abs(column.cells[row] - column.moments[0]) / column.moments[1] || 0;
}

function showTip(data, row, colorColumn, { clientX, clientY }) {
  const others = data.columns.filter((column) => !column.isOfMap);
  const telling = others
    .map((column) => [column, Math.min(1e9, unusualness(column, row))])
    .sort((a, b) => b[1] - a[1]);
  const first = [data.columns.find((column) => column.isMain), colorColumn];
  const shown = [...new Set([...first, ...telling.map(([column]) => column)])].filter(Boolean);
  const lines = shown
    .slice(0, MOST_HOVERED_COLUMNS)
    .map((column) => [column.name, shortened(cellText(column, row, 6), 400)]);
  const tip = part("tip");
  fillTable(tip, [data.ids.name, cellText(data.ids, row)], lines.length ? lines : [[]]);
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth))}px`;
  tip.style.top = `${Math.max(0, Math.min(clientY + 14, innerHeight - tip.offsetHeight))}px`;
}

function download(data, rows) {
  const href = URL.createObjectURL(csv([data.ids, ...data.columns, ...data.axes], rows));
  element("a", "", { href, download: "chosen.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The tables of the panel and the hover. Users' text is only ever set as text.

const MOST_LISTED_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

function fillTable(table, header, rows) {
  table.replaceChildren();
  for (const cells of rows.length ? [header, ...rows] : []) {
    table.insertRow().append(...cells.map((text) => element(cells === header ? "th" : "td", text)));
  }
}

/**
 * The first of the `items`, which a click on a heading sorts up, down, and back as they were.
 * A column has a `name`, the `key` of an item to sort by, its `cell`, and may have a `className`.
 */
function sortableTable(table, columns, items, most, onClick) {
  const show = (by, way) => {
    const header = columns.map((column) => {
      const next = column === by ? { 1: -1, "-1": 0 }[way] : 1;
      const heading = element("th", "", { className: column.className ?? "" });
      heading.append(
        element("button", column.name, { onclick: () => show(next ? column : null, next) }),
      );
      if (column === by) heading.ariaSort = way > 0 ? "ascending" : "descending";
      return heading;
    });
    table.replaceChildren();
    table.insertRow().append(...header);
    for (const item of (by ? sorted(items, by.key, way) : items).slice(0, most)) {
      const line = Object.assign(table.insertRow(), { onclick: () => onClick?.(item) });
      for (const { cell, className = "" } of columns)
        Object.assign(line.insertCell(), { className }).append(cell(item));
    }
  };
  show(null, 0);
}

/** Missing cells come last either way. */
function sorted(items, keyOf, way) {
  const keys = items.map(keyOf);
  const isMissing = (key) => key === "" || Number.isNaN(key);
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const order = (a, b) => isMissing(a) - isMissing(b) || way * compare(a, b) || 0;
  return [...keys.keys()].sort((a, b) => order(keys[a], keys[b])).map((at) => items[at]);
}

function showRows(columns, rows) {
  const listed = columns.map((column, at) => {
    const isNumber = column.kind === "number" || column.kind === "count";
    return {
      name: column.name,
      key: (row) => (isNumber ? column.cells[row] : cellText(column, row)),
      cell: (row) => shortened(cellText(column, row, 4), column.kind === "text" ? 200 : 40),
      className: at ? column.kind : "",
    };
  });
  sortableTable(part("rows"), listed, rows, MOST_LISTED_ROWS);
}

/** With their colours, if those are the map's. */
function showClusters({ overview }, groups, colorColumn, onClick) {
  const clusters = groups.filter(({ column, count }) => column.isMain && count);
  if (!clusters.length) return;
  const { column } = clusters[0];
  const nameCell = ({ name, code }) => {
    const button = element("button", name);
    const at = clusters.findIndex((cluster) => cluster.code === code);
    if (column === colorColumn) button.prepend(swatch(column.colors.palette[at]));
    return button;
  };
  const number = { className: "number" };
  const facts = overview.columns.map(([name, cells]) => ({
    name: shortened(name, 18),
    key: ({ code }) =>
      cells.every((cell) => !Number.isNaN(Number(cell)))
        ? Number.parseFloat(cells[code])
        : cells[code],
    cell: ({ code }) => cells[code],
    className: cells.every((cell) => cell.length < 10) ? "number" : "",
  }));
  const columns = [
    ...(overview.typical.length
      ? [{ name: "#", key: (g) => g.code, cell: (g) => g.code, ...number }]
      : []),
    { name: column.name, key: (g) => g.name, cell: nameCell },
    { name: "rows", key: (g) => g.count, cell: (g) => g.count.toLocaleString("en"), ...number },
    ...facts,
  ];
  const isNew = ({ code }) =>
    overview.columns.some(([name, cells]) => name === "change" && cells[code] === "new");
  const newFirst = [...clusters].sort((a, b) => isNew(b) - isNew(a));
  sortableTable(part("clusters"), columns, newFirst, Infinity, onClick);
}

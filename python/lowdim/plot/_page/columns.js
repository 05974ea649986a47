// The columns that columns.py packed, and their cells as text.

const ARRAYS = {
  float32: Float32Array, float64: Float64Array,
  int8: Int8Array, int16: Int16Array, int32: Int32Array, uint8: Uint8Array,
};

async function unpack({ type, bytes }) {
  const text = atob(bytes);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const content = new Response(stream);
  return type === "json" ? content.json() : new ARRAYS[type](await content.arrayBuffer());
}

async function unpackColumn(column) {
  column.cells = await unpack(column.cells);
  if (column.levels) column.levels = await unpack(column.levels);
  if (column.colors?.codes) column.colors.codes = await unpack(column.colors.codes);
}

function rounded(number, digits) {
  return Number.isInteger(number) ? String(number) : String(Number(number.toPrecision(digits)));
}

function cellText(column, row, digits = 17) {
  const cell = column.cells[row];
  if (column.kind === "category") return column.levels[cell] ?? "";
  if (column.kind === "text") return cell ?? "";
  if (Number.isNaN(cell)) return "";
  return rounded(cell, Math.min(digits, column.cells instanceof Float32Array ? 6 : 17));
}

/** The rows in which some column of text holds `query`, in any case. */
function matchingRows(columns, query) {
  const has = (text) => text !== null && text.toLowerCase().includes(query.toLowerCase());
  const tests = columns.filter((column) => column.kind !== "number").map(({ cells, levels }) => {
    const hits = levels?.map(has);
    return levels ? (row) => hits[cells[row]] : (row) => has(cells[row]);
  });
  return [...columns[0].cells.keys()].filter((row) => tests.some((test) => test(row)));
}

/** An apostrophe keeps a spreadsheet from running the cell as a formula. */
function csvCell(text) {
  const isFormula = /^\s*[=+\-@]/.test(text) && text.length > 1 && Number.isNaN(Number(text));
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csv(columns, rows) {
  const line = (cellOf) => columns.map((column) => csvCell(cellOf(column))).join(",") + "\n";
  const lines = rows.map((row) => line((column) => cellText(column, row)));
  // The mark tells Excel that it is UTF-8.
  return new Blob(["\ufeff", line((column) => column.name), ...lines], { type: "text/csv" });
}

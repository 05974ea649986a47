// The columns that columns.py packed, and their cells as text.

const DAY = 86_400;
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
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
  if (column.kind === "count")
    column.cells.reduce((sum, step, at, all) => (all[at] = sum + step), 0);
  if (column.levels) column.levels = await unpack(column.levels);
  if (column.colors?.codes) column.colors.codes = await unpack(column.colors.codes);
}

function rounded(number, digits) {
  return Number.isInteger(number) ? String(number) : String(Number(number.toPrecision(digits)));
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function shortened(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** In UTC, with the time only if there is one. */
function dateText(seconds) {
  const date = new Date(Math.round(1000 * seconds));
  if (Number.isNaN(date.getTime())) return "";
  return date
    .toISOString()
    .replace(/T00:00:00\.000Z|(\.000)?Z/, "")
    .replace("T", " ");
}

function dayText(seconds) {
  return dateText(seconds).slice(0, 10);
}

function percent(share) {
  return `${rounded(Math.round(1000 * share) / 10, 2)}%`;
}

function extremes(cells) {
  let [low, high] = [Infinity, -Infinity];
  for (const cell of cells) {
    if (cell < low) low = cell;
    if (cell > high) high = cell;
  }
  return [low, high];
}

function cellText(column, row, digits = 17) {
  const cell = column.cells[row];
  if (column.kind === "category") return column.levels[cell] ?? "";
  if (column.kind === "text") return cell ?? "";
  if (Number.isNaN(cell)) return "";
  if (column.isDate) return dateText(cell);
  if (digits < 17 || !(column.cells instanceof Float32Array)) return rounded(cell, digits);
  return [6, 7, 8, 9]
    .map((count) => rounded(cell, count))
    .find((text) => Math.fround(text) === cell);
}

function rowsWhere(nRows, test) {
  const rows = [];
  for (let row = 0; row < nRows; row++) if (test(row)) rows.push(row);
  return rows;
}

function wordsIn(query) {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** A test of whether a row holds every word of `query`, in any column of text, order and case. */
function matcher(columns, query) {
  const tests = wordsIn(query).map((word) => {
    const has = (text) => text !== null && String(text).toLowerCase().includes(word);
    return columns
      .filter((column) => column.kind !== "number")
      .map(({ cells, levels, kind }) => {
        if (kind === "count") return (row) => cells[row] === Number(word);
        const hits = levels?.map(has);
        return levels ? (row) => hits[cells[row]] : (row) => has(cells[row]);
      });
  });
  return (row) => tests.every((ofWord) => ofWord.some((test) => test(row)));
}

/** An element with `text`, which is never read as markup. */
function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function swatch(background, kind = "") {
  return element("span", "", { className: `swatch ${kind}`, style: `background: ${background}` });
}

function saveFile(blob, download) {
  const href = URL.createObjectURL(blob);
  element("a", "", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const isPhone = () => matchMedia("(max-width: 700px)").matches;

function part(id) {
  return document.getElementById(id);
}

/** An apostrophe keeps a spreadsheet from running the cell as a formula. */
function csvCell(text) {
  const isFormula = /^\s*[=+\-@]/.test(text) && text.length > 1 && Number.isNaN(Number(text));
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function csv(columns, rows) {
  const line = (cellOf) => `${columns.map((column) => csvCell(cellOf(column))).join(",")}\n`;
  const lines = rows.map((row) => line((column) => cellText(column, row)));
  // The mark tells Excel that it is UTF-8.
  return new Blob(["\ufeff", line((column) => column.name), ...lines], { type: "text/csv" });
}

// The map as Plotly draws it: one trace for each class, or for each shade of a scale.

/** Plotly reads a few tags in its labels. */
function literal(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") || " ";
}

const TRACE_TYPE = document.createElement("canvas").getContext("webgl") ? "scattergl" : "scatter";

/** Each has a colour and its `rows`, and a class has a name. */
function colorGroups(column, nRows) {
  const { names, palette, codes, range } = column?.colors ?? { palette: ["#1f77b4"] };
  const groups = palette.map((color, at) => ({ color, name: names?.[at], rank: at, rows: [] }));
  const missing = { color: "#bfbfbf", rows: [] };
  for (let row = 0; row < nRows; row++) {
    let at = codes ? codes[row] : 0;
    if (range) {
      const share = (column.cells[row] - range[0]) / (range[1] - range[0] || 1);
      at = Math.max(0, Math.min(palette.length - 1, Math.floor(share * palette.length)));
    }
    (groups[at] ?? missing).rows.push(row);
  }
  // Small classes are drawn last, so that large ones do not cover them.
  if (names) groups.sort((a, b) => b.rows.length - a.rows.length);
  return [missing, ...groups].filter((group) => group.rows.length);
}

function colorBar({ name, colors: { palette, range } }) {
  const colorscale = palette.map((color, at) => [at / (palette.length - 1), color]);
  const colorbar = { title: { text: literal(name), side: "right" }, thickness: 14, outlinewidth: 0 };
  const marker = { color: range, cmin: range[0], cmax: range[1], colorscale, colorbar };
  return { x: [null], y: [null], mode: "markers", marker, showlegend: false, hoverinfo: "skip" };
}

/** Each trace's `meta` is its place in `groups`. */
function traces(data, groups, column) {
  const size = data.size ?? Math.max(2, Math.min(9, 260 / Math.sqrt(data.ids.cells.length)));
  // A few chosen rows must show through a crowd of others.
  const unselected = { marker: { opacity: Math.max(0.01, Math.min(0.2, 2000 / data.ids.cells.length)) } };
  const selected = { marker: { size: Math.max(size, 5) } };
  const shared = { type: TRACE_TYPE, mode: "markers", selected, unselected };
  const drawn = groups.map(({ color, name, rank, rows }, at) => {
    const [x, y] = data.axes.map(({ cells }) => Float64Array.from(rows, (row) => cells[row]));
    const legend = { name: literal(name ?? ""), showlegend: name !== undefined, legendrank: rank };
    const marker = { color, size };
    return { ...shared, ...legend, x, y, marker, meta: at, hoverinfo: "none" };
  });
  if (column?.colors.range) drawn.push(colorBar(column));
  if (data.background) {
    const [x, y] = data.background;
    const marker = { color: "#ddd", size: Math.max(2, Math.min(size, 260 / Math.sqrt(x.length))) };
    drawn.unshift({ ...shared, x, y, marker, name: "fitted rows", hoverinfo: "skip" });
  }
  return drawn;
}

function drawMap(element, data, groups, column) {
  const axis = (at) => ({
    title: { text: literal(data.axes[at].name) },
    showgrid: false, zeroline: false, showline: true, linecolor: "#bbb", automargin: true,
  });
  const layout = {
    xaxis: axis(0),
    yaxis: { ...axis(1), ...(data.isFlat && { scaleanchor: "x" }) },
    legend: { title: { text: literal(column?.name ?? "") }, itemsizing: "constant", uirevision: column?.name },
    showlegend: Boolean(column?.colors.names),
    dragmode: "lasso",
    hovermode: "closest",
    margin: { t: 36, r: 16, b: 48, l: 56 },
    uirevision: "kept",
  };
  const modeBarButtons = [["lasso2d", "pan2d", "zoom2d", "resetScale2d", "toImage"]];
  const settings = {
    modeBarButtons, displayModeBar: true, displaylogo: false, responsive: true, scrollZoom: true,
  };
  return Plotly.react(element, traces(data, groups, column), layout, settings);
}

/** Fades the rows that are not chosen, or with null none. */
function highlight(element, groups, isChosen) {
  const selectedpoints = element.data.map(({ meta }) => {
    const rows = isChosen && groups[meta]?.rows;
    return rows ? [...rows.keys()].filter((at) => isChosen[rows[at]]) : null;
  });
  return Plotly.update(element, { selectedpoints }, { selections: [] });
}

// The map as Plotly draws it: one trace for each colour.

/** A browser keeps few WebGL contexts, which the pages of a notebook must share. */
const MOST_SVG_ROWS = 2000;
/** Of missing cells. Beside a scale they are faint, as the old rows are beside novelty. */
const GREY = "#bfbfbf";

/** Plotly reads a few tags in its labels. */
function literal(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") || " ";
}

function traceType(nPoints) {
  const probe = nPoints > MOST_SVG_ROWS && element("canvas").getContext("webgl");
  if (probe) probe.getExtension("WEBGL_lose_context")?.loseContext();
  return probe ? "scattergl" : "scatter";
}

/** A function from a row to its place in the palette of `column`. */
function colorCoder(column) {
  if (!column) return () => 0;
  const {
    cells,
    colors: { palette, codes, range },
  } = column;
  if (!range) return (row) => (codes ?? cells)[row];
  const step = (range[1] - range[0] || 1) / palette.length;
  return (row) =>
    Math.max(0, Math.min(palette.length - 1, Math.floor((cells[row] - range[0]) / step)));
}

/** Each has a colour, and those of the shown rows that have it. */
function colorGroups(column, isShown) {
  const palette = column?.colors.palette ?? ["#3b82c4"];
  const groups = new Map([GREY, ...palette].map((color) => [color, { color, rows: [] }]));
  const [lists, codeOf] = [palette.map((color) => groups.get(color).rows), colorCoder(column)];
  const missing = groups.get(GREY).rows;
  groups.get(GREY).isFaint = Boolean(column?.colors.range);
  for (let row = 0; row < isShown.length; row++) {
    if (isShown[row]) (lists[codeOf(row)] ?? missing).push(row);
  }
  const drawn = [...groups.values()].filter((group) => group.rows.length);
  // Small classes are drawn last, so that large ones do not cover them.
  return column?.colors.names ? drawn.sort((a, b) => b.rows.length - a.rows.length) : drawn;
}

class MapView {
  constructor(node, data) {
    Object.assign(this, { node, data, groups: [], dragmode: "lasso" });
    const nRows = data.ids.cells.length;
    this.type = traceType(nRows + (data.background?.[0].length ?? 0));
    this.size =
      data.size ?? Math.max(1.5, Math.min(10, 45 / nRows ** 0.26) * (isPhone() ? 0.6 : 1));
    // A few chosen rows must show through a crowd of others.
    this.faded = Math.max(0.01, Math.min(0.25, 3000 / nRows));
    this.whole = data.axes.map(({ cells }, at) => {
      let [low, high] = [Infinity, -Infinity];
      for (const values of [cells, data.background?.[at] ?? []]) {
        for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
      const margin = Math.min(0.1, 0.03 + 4 / nRows) * (high - low) || 1;
      return [low - margin, high + margin];
    });
  }

  /** Each trace's `meta` is its place in `groups`. */
  traces() {
    const { data, size, type } = this;
    const selected = { marker: { size: Math.max(size, 4), opacity: 1 } };
    const shared = {
      type,
      mode: "markers",
      selected,
      unselected: { marker: { opacity: this.faded } },
    };
    const drawn = this.groups.map(({ color, rows, isFaint }, meta) => {
      const [x, y] = data.axes.map(({ cells }) => new Float64Array(rows).map((row) => cells[row]));
      const opacity = isFaint ? 0.35 : 0.85;
      return { ...shared, x, y, marker: { color, size, opacity }, meta, hoverinfo: "none" };
    });
    if (!data.background) return drawn;
    const [x, y] = data.background;
    const marker = { color: "#999", opacity: 0.3, size: Math.min(size, 45 / x.length ** 0.26) };
    return [{ ...shared, x, y, marker, hoverinfo: "skip" }, ...drawn];
  }

  draw(groups) {
    this.groups = groups;
    const { data } = this;
    const axis = (at) => ({
      title: { text: literal(data.axes[at].name) },
      range: [...this.whole[at]],
      visible: data.hasAxes,
      showgrid: false,
      zeroline: false,
      showline: true,
      color: "#888",
    });
    const layout = {
      xaxis: axis(0),
      yaxis: { ...axis(1), ...(data.isFlat && { scaleanchor: "x" }) },
      margin: data.hasAxes ? { t: 8, r: 8, b: 48, l: 56 } : { t: 0, r: 0, b: 0, l: 0 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      dragmode: this.dragmode,
      hovermode: "closest",
      uirevision: "kept",
    };
    const settings = { displayModeBar: false, scrollZoom: true, doubleClick: false };
    return Plotly.react(this.node, this.traces(), layout, settings);
  }

  /** Fades the rows that are not chosen, or with null none. `links` are lines between rows. */
  highlight(isChosen, links) {
    const selectedpoints = this.node.data.map(({ meta }) => {
      const rows = isChosen && this.groups[meta]?.rows;
      return rows ? rowsWhere(rows.length, (at) => isChosen[rows[at]]) : null;
    });
    const [x, y] = this.data.axes.map(({ cells }) => cells);
    const shapes = links.map(([a, b]) => ({
      type: "line",
      x0: x[a],
      y0: y[a],
      x1: x[b],
      y1: y[b],
      line: { color: "#888", width: 1 },
    }));
    return Plotly.update(this.node, { selectedpoints }, { selections: [], shapes });
  }

  showWhole() {
    const [x, y] = this.whole;
    return Plotly.relayout(this.node, { "xaxis.range": [...x], "yaxis.range": [...y] });
  }

  isZoomed() {
    const { xaxis, yaxis } = this.node.layout;
    const width = ([low, high]) => high - low;
    return [xaxis, yaxis].some((axis, at) => width(axis.range) < 0.75 * width(this.whole[at]));
  }

  /** Where a place on the map lies in the window, given the ranges of a move under way. */
  pixelsOf(moving = {}) {
    const { xaxis, yaxis, margin } = this.node.layout;
    const range = (name, axis) =>
      [0, 1].map((at) => moving[`${name}.range[${at}]`] ?? axis.range[at]);
    const [[left, right], [bottom, top]] = [range("xaxis", xaxis), range("yaxis", yaxis)];
    const across = (this.node.clientWidth - margin.l - margin.r) / (right - left);
    const down = (this.node.clientHeight - margin.t - margin.b) / (top - bottom);
    return (x, y) => [margin.l + (x - left) * across, margin.t + (top - y) * down];
  }

  /** Scrolling or dragging over `overlay` moves the map beneath it, or draws a lasso. */
  reachThrough(overlay) {
    const pass = (event) => this.node.querySelector(".nsewdrag").dispatchEvent(event);
    overlay.onwheel = (event) => {
      event.preventDefault();
      pass(new WheelEvent("wheel", event));
    };
    overlay.onpointerdown = ({ clientX, clientY }) => {
      const watch = new AbortController();
      const start = (move) => {
        if (Math.hypot(move.clientX - clientX, move.clientY - clientY) < 5) return;
        watch.abort();
        pass(new MouseEvent("mousedown", { clientX, clientY, buttons: 1, bubbles: true }));
      };
      addEventListener("pointermove", start, { signal: watch.signal });
      addEventListener("pointerup", () => watch.abort(), { signal: watch.signal });
    };
  }

  rowsOf(points) {
    return points.flatMap((point) => this.groups[point.data.meta]?.rows[point.pointIndex] ?? []);
  }
}

// The filters and the legend, which together say which rows are shown.

const MOST_LEGEND_LINES = 500;

function scaleEnds({ colors, isDate }) {
  return colors.range.map((end) => (isDate ? dayText(end) : rounded(end, 3)));
}

function classCounts(column) {
  const [counts, codeOf] = [new Int32Array(column.colors.names.length), colorCoder(column)];
  for (let row = 0; row < column.cells.length; row++) counts[codeOf(row)] += 1;
  return counts;
}

class Filters {
  constructor(onChange) {
    this.onChange = onChange;
    this.tests = new Map();
  }

  shownRows(nRows) {
    const isShown = new Uint8Array(nRows).fill(1);
    for (const test of this.tests.values()) {
      for (let row = 0; row < nRows; row++) isShown[row] &= test(row);
    }
    return isShown;
  }

  /** A range of a column of numbers, or some levels of a category. */
  add(column) {
    const card = part("filters").appendChild(element("div", "", { className: "card" }));
    const remove = () => {
      card.remove();
      this.tests.delete(card);
      this.onChange();
    };
    const heading = card.appendChild(element("p", column.name));
    heading.append(element("button", "✕", { onclick: remove, ariaLabel: "Remove this filter" }));
    const readTest =
      column.kind === "number" ? Filters.range(card, column) : Filters.levels(card, column);
    card.onchange = () => {
      this.tests.set(card, readTest());
      this.onChange();
    };
  }

  /** A range of dates includes all of its last day. */
  static range(card, { cells, isDate }) {
    const ends = extremes(cells).map((end, at) =>
      element("input", "", {
        ariaLabel: at ? "At most" : "At least",
        ...(isDate
          ? { type: "date", value: dayText(end) }
          : { type: "number", step: "any", placeholder: rounded(end, 4) }),
      }),
    );
    card.append(ends[0], " to ", ends[1]);
    // A bound of 0.1 must admit the single-precision 0.1.
    const exact = cells instanceof Float32Array ? Math.fround : Number;
    const read = (value, at) =>
      isDate ? Date.parse(value) / 1000 + at * (DAY - 1e-3) : exact(value);
    return () => {
      const [low, high] = ends.map(({ value }, at) => (value === "" ? null : read(value, at)));
      return (row) => (low === null || cells[row] >= low) && (high === null || cells[row] <= high);
    };
  }

  static levels(card, { cells, levels }) {
    const list = card.appendChild(
      element("select", "", { multiple: true, size: Math.min(8, levels.length) }),
    );
    for (const [code, level] of levels.entries()) list.add(new Option(level, code));
    return () => {
      const codes = new Set(Array.from(list.selectedOptions, (option) => Number(option.value)));
      return (row) => !codes.size || codes.has(cells[row]);
    };
  }

  showLegend(column) {
    const [legend, hidden, codeOf] = [part("legend"), new Set(), colorCoder(column)];
    this.tests.delete(legend);
    part("key").hidden = !column;
    if (!column) return;
    const { names, palette, range } = column.colors;
    part("key").firstChild.textContent = column.name;
    part("key").open = !column.groups && !(names?.length > (isPhone() ? 4 : 30));
    if (range) {
      const scale = swatch(`linear-gradient(to right, ${palette.join()})`, "scale");
      const [low, high] = scaleEnds(column);
      legend.replaceChildren(low, scale, high);
      return;
    }
    const counts = classCounts(column);
    legend.replaceChildren(
      ...names.slice(0, MOST_LEGEND_LINES).flatMap((name, code) => {
        const line = element("button", shortened(name, 60));
        line.prepend(swatch(palette[code]));
        line.onclick = () => {
          line.ariaPressed = !hidden.delete(code) && Boolean(hidden.add(code));
          this.tests.set(legend, (row) => !hidden.has(codeOf(row)));
          this.onChange();
        };
        return [line, element("small", counts[code].toLocaleString("en"))];
      }),
    );
  }
}

// The filters and the legend, which together say which rows are shown.

const MOST_LEGEND_LINES = 500;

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

  static range(card, { cells }) {
    const known = cells.filter(Number.isFinite);
    const ends = [Math.min, Math.max].map((end, at) =>
      element("input", "", {
        type: "number",
        step: "any",
        ariaLabel: at ? "At most" : "At least",
        placeholder: rounded(
          known.reduce((a, b) => end(a, b), known[0] ?? 0),
          4,
        ),
      }),
    );
    card.append(ends[0], " to ", ends[1]);
    // A bound of 0.1 must admit the single-precision 0.1.
    const exact = cells instanceof Float32Array ? Math.fround : Number;
    return () => {
      const [low, high] = ends.map(({ value }) => (value === "" ? null : exact(value)));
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
    const swatch = (background, className = "") =>
      element("span", "", { className, style: `background: ${background}` });
    this.tests.delete(legend);
    part("key").hidden = !column;
    if (!column) return;
    const { names, palette, range } = column.colors;
    part("key").firstChild.textContent = column.name;
    part("key").open = !column.groups && !(names?.length > 30);
    if (range) {
      const scale = swatch(`linear-gradient(to right, ${palette.join()})`, "scale");
      legend.replaceChildren(rounded(range[0], 3), scale, rounded(range[1], 3));
      return;
    }
    legend.replaceChildren(
      ...names.slice(0, MOST_LEGEND_LINES).map((name, code) => {
        const line = element("button", shortened(name, 60));
        line.prepend(swatch(palette[code]));
        line.onclick = () => {
          line.ariaPressed = !hidden.delete(code) && Boolean(hidden.add(code));
          this.tests.set(legend, (row) => !hidden.has(codeOf(row)));
          this.onChange();
        };
        return line;
      }),
    );
  }
}

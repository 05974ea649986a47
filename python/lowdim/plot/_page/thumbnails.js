// The rows' pictures: on hover, in the panel, and on the map when it is zoomed in.

/** The longer side of a picture in pixels: on the map, in a list, and on hover. */
const [MAPPED_SIDE, LISTED_SIDE, HOVERED_SIDE] = [40, 72, 128];

class Thumbnails {
  /** From the sheets that thumbnails.py packed. */
  static async of(packed) {
    const load = (src) =>
      new Promise((done) => element("img", "", { src, onload: ({ target }) => done(target) }));
    const sheets = await Promise.all(packed.sheets.map(load));
    return Object.assign(new Thumbnails(), packed, { sheets });
  }

  scaled(side) {
    return this.size.map((length) => Math.ceil((length * side) / Math.max(...this.size)));
  }

  draw(pen, row, box) {
    const [perSheet, [wide, high]] = [this.across * this.down, this.cell];
    const [sheet, at] = [this.sheets[Math.floor(row / perSheet)], row % perSheet];
    const corner = [(at % this.across) * wide, Math.floor(at / this.across) * high];
    pen.drawImage(sheet, ...corner, ...this.size, ...box);
  }

  node(row, side) {
    const [width, height] = this.scaled(side);
    const canvas = element("canvas", "", { width, height, className: "thumbnail" });
    this.draw(canvas.getContext("2d"), row, [0, 0, width, height]);
    return canvas;
  }

  /** As many of the marked rows as fit, each at its place and framed in `colorOf(row)`. */
  spread(canvas, [xs, ys], isMarked, pixelsOf, colorOf) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const pen = Object.assign(canvas, { width, height }).getContext("2d");
    const [[wide, high], step] = [this.scaled(MAPPED_SIDE), MAPPED_SIDE + 6];
    const [taken, stride] = [new Map(), Math.ceil(width / step) + 2];
    const around = [-stride, 0, stride].flatMap((down) => [down - 1, down, down + 1]);
    for (let row = 0; row < xs.length; row++) {
      const [x, y] = pixelsOf(xs[row], ys[row]);
      if (!isMarked[row] || x < 0 || y < 0 || x > width || y > height) continue;
      const square = Math.floor(y / step) * stride + Math.floor(x / step);
      const covers = (other) =>
        other && Math.abs(other[0] - x) < step && Math.abs(other[1] - y) < step;
      if (taken.has(square) || around.some((shift) => covers(taken.get(square + shift)))) continue;
      taken.set(square, [x, y]);
      const [left, top] = [Math.round(x - wide / 2), Math.round(y - high / 2)];
      pen.fillStyle = colorOf(row);
      pen.fillRect(left - 2, top - 2, wide + 4, high + 4);
      this.draw(pen, row, [left, top, wide, high]);
    }
  }
}

/** The first of the `rows`, each of which a click chooses. */
function showGallery({ thumbnails, ids }, rows, onClick) {
  const buttons = (thumbnails ? rows.slice(0, MOST_LISTED_ROWS) : []).map((row) => {
    const button = element("button", "", {
      title: cellText(ids, row),
      onclick: () => onClick(row),
    });
    button.append(thumbnails.node(row, LISTED_SIDE));
    return button;
  });
  part("gallery").replaceChildren(...buttons);
}

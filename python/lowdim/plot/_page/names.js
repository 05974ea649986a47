// The names on the map. They overlap neither each other nor, where there is room, the points, and
// give way to finer ones on zooming.

/** The square pixels that a group must have for each of its parts to be named in its place. */
const ROOM_FOR_A_NAME = 6000;
/** The pixels of a side of the squares in which points are noted, and how many points are. */
const SQUARE = 5;
const MOST_NOTED_POINTS = 30_000;
/** The places that a name tries, in its own widths and heights from its group's centre. */
const NUDGES = [0, 0.3, -0.3, 0.6, -0.6, 0.9, -0.9, 1.3, -1.3].flatMap((right) =>
  Array.from({ length: 21 }, (_, at) => [right, (at - 10) * 0.45]),
);

/** Where the shown points lie on the screen. */
class Cover {
  constructor({ clientWidth, clientHeight }, [xs, ys], isShown, pixelsOf) {
    [this.across, this.down] = [clientWidth, clientHeight].map((side) => Math.ceil(side / SQUARE));
    this.rows = new Int32Array(this.across * this.down).fill(-1);
    for (let row = 0; row < xs.length; row += Math.ceil(xs.length / MOST_NOTED_POINTS)) {
      const [x, y] = pixelsOf(xs[row], ys[row]).map((pixel) => Math.floor(pixel / SQUARE));
      if (isShown[row] && x >= 0 && y >= 0 && x < this.across && y < this.down)
        this.rows[y * this.across + x] = row;
    }
  }

  /** The squares of a box, widened by `margin`, that have a point of the group, and of others. */
  within([left, top, width, height], margin, { column, code }) {
    const span = (start, size, most) => [
      Math.max(0, Math.floor((start - margin) / SQUARE)),
      Math.min(most, Math.ceil((start + size + margin) / SQUARE)),
    ];
    const [[x0, x1], [y0, y1]] = [span(left, width, this.across), span(top, height, this.down)];
    const counts = [0, 0];
    for (let y = y0; y < y1; y++) {
      for (let x = x0; x < x1; x++) {
        const row = this.rows[y * this.across + x];
        if (row >= 0) counts[column.cells[row] === code ? 0 : 1] += 1;
      }
    }
    return counts;
  }

  /** Low for a name that covers few points, and has its own group beside it and no other. */
  cost(box, group, distance) {
    const [[own, others], [ownNear, othersNear]] = [0, 14].map((m) => this.within(box, m, group));
    const isAstray = distance > 0 && ownNear <= othersNear;
    return own + 3 * others + distance / 25 + (isAstray ? 1000 : 0);
  }
}

class Names {
  /** `onClick` gets a group: its `name`, its `column` and `code` there, and its `parent`. */
  constructor(node, layers, onClick) {
    Object.assign(this, { node, onClick, shown: [], isLit: () => true });
    const levels = layers.map((column) =>
      column.groups.map(([x, y, count, above], code) => ({
        column,
        code,
        name: column.levels[code],
        x,
        y,
        count,
        above,
        parts: [],
      })),
    );
    for (const [depth, groups] of levels.slice(1).entries()) {
      for (const group of groups) {
        group.parent = levels[depth][group.above];
        if (group.count) group.parent?.parts.push(group);
      }
    }
    this.groups = levels.flat();
    this.roots = this.groups.filter((group) => group.count && !group.parent);
  }

  /** The groups to name. Those finer than the clusters, which have no gaps, wait for a zoom. */
  static opened(groups, pixelsOf, isZoomed) {
    return groups.flatMap((group) => {
      const { parts, column } = group;
      // Parts that lie apart have the room between them, and a name's size around them.
      const places = parts.map((one) => pixelsOf(one.x, one.y));
      const [width, height] = [110, 45].map((margin, at) => {
        const ends = places.map((place) => place[at]);
        return Math.max(...ends) - Math.min(...ends) + margin;
      });
      const hasRoom = parts.length === 1 || width * height > ROOM_FOR_A_NAME * parts.length;
      const isOpen = parts.length && hasRoom && (isZoomed || !column.isMain);
      return isOpen ? Names.opened(group.parts, pixelsOf, isZoomed) : group;
    });
  }

  buttonOf(group) {
    if (!group.button) {
      const total = this.roots.reduce((sum, root) => sum + root.count, 0);
      group.button = element("button", shortened(group.name, 70), {
        onclick: () => this.onClick(group),
      });
      group.button.style.fontSize = `${Math.min(isPhone() ? 12 : 15, 10.5 + 11 * Math.sqrt(group.count / total))}px`;
      this.node.append(group.button);
      group.size = [group.button.offsetWidth + 6, group.button.offsetHeight + 3];
    }
    return group.button;
  }

  /** Without a `cover`, as during a move, each name stays where it stood in its group. */
  place(pixelsOf, isZoomed, cover) {
    const { clientWidth, clientHeight } = this.node;
    const { x: left, y: top } = this.node.getBoundingClientRect();
    const cards = [...document.querySelectorAll("#left .card")].map((card) =>
      card.getBoundingClientRect(),
    );
    const taken = cards.map(({ x, y, width, height }) => [x - left, y - top, width, height]);
    const isFree = ([x, y, w, h]) =>
      !taken.some(([a, b, c, d]) => x < a + c && a < x + w && y < b + d && b < y + h);
    for (const group of this.shown) group.button.hidden = true;
    this.shown = Names.opened(this.roots, pixelsOf, isZoomed)
      .sort((a, b) => b.count - a.count)
      .filter((group) => {
        const [x, y] = pixelsOf(group.x, group.y);
        if (!group.name || x < 0 || y < 0 || x > clientWidth || y > clientHeight) return false;
        const button = this.buttonOf(group);
        const [w, h] = group.size;
        const within = (start, most) => Math.max(0, Math.min(start, most));
        const boxAt = ([right, down]) => [
          within(x + (right - 0.5) * w, clientWidth - w),
          within(y + (down - 0.5) * h, clientHeight - h),
          w,
          h,
        ];
        let [box, least] = [null, 1000];
        for (const nudge of cover ? NUDGES : [group.nudge ?? [0, 0]]) {
          const [tried, distance] = [boxAt(nudge), Math.hypot(nudge[0] * w, nudge[1] * h)];
          if (!isFree(tried)) continue;
          const cost = cover?.cost(tried, group, distance) ?? 0;
          if (cost < least) [box, least, group.nudge] = [tried, cost, nudge];
        }
        button.hidden = !box;
        if (!box) return false;
        taken.push(box);
        group.box = box;
        button.style.transform = `translate(${Math.round(box[0] + 3)}px, ${Math.round(box[1] + 1)}px)`;
        button.classList.toggle("faded", !this.isLit(group));
        return true;
      });
  }

  /** Fades the names of the groups that have no marked row. */
  light(isMarked) {
    const lit = new Map();
    this.isLit = ({ column, code }) => {
      if (!lit.has(column))
        lit.set(column, new Set(column.cells.filter((_, row) => isMarked[row])));
      return lit.get(column).has(code);
    };
  }
}

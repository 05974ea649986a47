// The names on the map. They never overlap, and give way to finer ones where those have room.

/** The square pixels that a group must have for each of its parts to be named in its place. */
const ROOM_FOR_A_NAME = 6000;
/** The places that a name tries in turn, in its own widths and heights from its group's centre. */
const NUDGES = [
  [0, 0],
  [0, 0.55],
  [0, -0.55],
  [0.3, 0],
  [-0.3, 0],
];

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
    this.roots = levels.flat().filter((group) => group.count && !group.parent);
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
      group.button.style.fontSize = `${Math.min(19, 11 + 22 * Math.sqrt(group.count / total))}px`;
      this.node.append(group.button);
      group.size = [group.button.offsetWidth + 6, group.button.offsetHeight + 3];
    }
    return group.button;
  }

  place(pixelsOf, isZoomed) {
    const { clientWidth, clientHeight } = this.node;
    const taken = [];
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
        const box = NUDGES.map(([right, down]) => [
          within(x + (right - 0.5) * w, clientWidth - w),
          within(y + (down - 0.5) * h, clientHeight - h),
          w,
          h,
        ]).find(isFree);
        button.hidden = !box;
        if (!box) return false;
        taken.push(box);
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

// The findings of an audit, each with its two rows side by side.

const MOST_COMPARED_COLUMNS = 8;
const FINDINGS_AT_A_TIME = 50;

/** A row's picture, id and `columns`, of which those that differ in the `other` row stand out. */
function rowCard(data, row, other, columns) {
  const card = element("div");
  if (data.thumbnails) card.append(data.thumbnails.node(row, HOVERED_SIDE));
  for (const column of [data.ids, ...columns]) {
    const text = cellText(column, row, 6);
    const line = element("p", shortened(text, 300));
    line.prepend(element("small", `${shortened(column.name, 24)} `));
    line.classList.toggle("differs", column !== data.ids && text !== cellText(column, other, 6));
    card.append(line);
  }
  return card;
}

function findingNode(data, { row, other, remark }, onClick) {
  const rank = (column) =>
    4 * Boolean(column.isLabel) +
    2 * (column.kind === "text") +
    (cellText(column, row) !== cellText(column, other));
  const columns = data.columns
    .filter((column) => !column.isOfMap)
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, MOST_COMPARED_COLUMNS);
  const node = element("li", "", { onclick: () => onClick(row, other, remark) });
  node.append(
    element("button", remark),
    rowCard(data, row, other, columns),
    rowCard(data, other, row, columns),
  );
  return node;
}

/** Each list of `data.audit` has a `name`, a `count`, and its first `findings`. */
function showAudit(data, onClick) {
  const [menu, list] = [part("kinds"), part("findings")];
  const showMore = () => {
    const { findings = [], count, isCut } = data.audit[menu.value] ?? {};
    const some = findings.slice(list.children.length, list.children.length + FINDINGS_AT_A_TIME);
    list.append(...some.map((finding) => findingNode(data, finding, onClick)));
    part("further").hidden = list.children.length === findings.length;
    const cut = isCut ? "The page holds the surest; the table of findings has all." : "";
    part("rest").textContent = count ? cut : "Nothing was found.";
  };
  for (const [at, { name, count }] of data.audit.entries())
    menu.add(new Option(`${name}: ${count.toLocaleString("en")}`, at));
  menu.hidden = !data.audit.length;
  menu.onchange = () => {
    list.replaceChildren();
    showMore();
  };
  part("further").onclick = showMore;
  showMore();
}

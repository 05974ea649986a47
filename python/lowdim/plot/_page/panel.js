// The panel of chosen rows.

const MOST_LISTED_COLUMNS = 30;
const MOST_BARS = 60;
/** The name of each period, and how to count those since 1970 and to find where one starts. */
const PERIODS = [
  ["hour", (time) => Math.floor(time / 3600), (at) => at * 3600],
  ["day", (time) => Math.floor(time / DAY), (at) => at * DAY],
  ["week", (time) => Math.floor((time / DAY + 3) / 7), (at) => (7 * at - 3) * DAY],
  ...[
    ["month", 1],
    ["quarter", 3],
    ["year", 12],
    ["decade", 120],
  ].map(([name, months]) => [
    name,
    (time) => {
      const date = new Date(1000 * time);
      return Math.floor((12 * (date.getUTCFullYear() - 1970) + date.getUTCMonth()) / months);
    },
    (at) => Date.UTC(1970, at * months) / 1000,
  ]),
];

function showDifferences(table, title, differences) {
  fillTable(
    table,
    [title, "Effect", "Chosen", "Others"],
    differences.map((found) => {
      const mean = found.isShare ? percent : found.isDate ? dayText : (value) => rounded(value, 3);
      const size = Number.isFinite(found.effect) ? Math.abs(found.effect).toFixed(2) : "∞";
      const effect = (found.effect > 0 ? "+" : "−") + size;
      return [found.name, effect, mean(found.inside), mean(found.outside)];
    }),
  );
}

/** The count of the `rows` in each period of the whole column. */
function showTimeline(column, rows) {
  part("timeline").replaceChildren();
  const [first, last] = column ? extremes(column.cells) : [];
  if (!(first < last)) return;
  const isByDay = (period) => period[0] !== "hour" || first % DAY > 0 || last % DAY > 0;
  const fits = ([, at]) => at(last) - at(first) < MOST_BARS;
  const [name, periodOf, startOf] = PERIODS.filter(isByDay).find(fits) ?? PERIODS.at(-1);
  const offset = periodOf(first);
  const counts = new Int32Array(periodOf(last) - offset + 1);
  for (const row of rows) counts[periodOf(column.cells[row]) - offset] += 1;
  const most = Math.max(...counts, 1);
  const [bars, axis] = [element("div"), element("p")];
  for (const [at, count] of counts.entries()) {
    const title = `${dateText(startOf(offset + at))}: ${counted(count, "row")}`;
    bars.append(element("span", "", { title, style: `height: ${(100 * count) / most}%` }));
  }
  const caption = `${shortened(column.name, 16)}: up to ${most.toLocaleString("en")} ${name === "hour" ? "an" : "a"} ${name}`;
  axis.append(...[dayText(first), caption, dayText(last)].map((text) => element("span", text)));
  part("timeline").append(bars, axis);
}

/** The label's mean or commonest classes among the rows, and among all. */
function labelFacts(column, rows) {
  if (!column || column.kind === "text" || !rows.length) return [];
  const { names } = column.colors;
  if (!names) {
    const mean = (cells) => {
      const known = cells.filter(Number.isFinite);
      return rounded(known.reduce((sum, cell) => sum + cell, 0) / known.length, 3);
    };
    const own = mean(rows.map((row) => column.cells[row]));
    return [`mean ${column.name} ${own}, against ${mean(column.cells)} in all`];
  }
  const [counts, codeOf] = [new Int32Array(names.length), colorCoder(column)];
  for (const row of rows) counts[codeOf(row)] += 1;
  const commonest = [...counts.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, 3);
  const share = (code) => `${shortened(names[code], 30)} ${percent(counts[code] / rows.length)}`;
  return [
    `${column.name}: ${commonest
      .filter((code) => counts[code])
      .map(share)
      .join(", ")}`,
  ];
}

/** `choice` has the `rows`, and may have a `heading` and a `path` of the groups above it. */
function showChoice(data, choice, isChosen, colorColumn) {
  const { rows, heading } = choice;
  const columns = data.columns.filter((column) => !column.isOfMap);
  const [label, date] = ["isLabel", "isDate"].map((role) => columns.find((column) => column[role]));
  const size = counted(rows.length, "row");
  part("heading").textContent = heading ?? size;
  part("path").textContent = choice.path ?? "";
  part("facts").textContent = [...(heading ? [size] : []), ...labelFacts(label, rows)].join(" · ");
  showTimeline(date, rows);
  const telling = tellingColumns(columns, isChosen, data.areGenes);
  showDifferences(part("effects"), "Sets them apart", telling);
  showDifferences(
    part("words"),
    "Telling words",
    tellingWords(columns, isChosen, data.functionWords),
  );
  const texts = columns.filter((column) => column.kind === "text");
  const color = colorColumn?.isMain && heading ? null : colorColumn;
  const first = [data.ids, ...texts, label, color, date, ...telling.map(({ column }) => column)];
  const listed = [...new Set([...first, ...columns])].filter(Boolean);
  showRows(listed.slice(0, MOST_LISTED_COLUMNS), rows);
  part("more").textContent = [
    choice.isTypicalFirst && "The most typical rows come first.",
    rows.length > MOST_LISTED_ROWS && `${MOST_LISTED_ROWS} are listed, and sorting takes all.`,
    listed.length > MOST_LISTED_COLUMNS && "The download has every column.",
  ]
    .filter(Boolean)
    .join(" ");
  part("chosen").scrollTop = 0;
}

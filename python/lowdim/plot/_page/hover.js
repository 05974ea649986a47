// The columns that matter for one row: those in which it, and its cluster, are unusual.

const MOST_HOVERED_COLUMNS = 9;
const SAMPLED_ROWS = 5000;

/** Of a column's numbers, or of having the level of `row`: the mean among all and in its cluster. */
function sampleMeans(column, row, clusters) {
  const { cells, kind } = column;
  const numberAt = (at) => (kind === "number" ? cells[at] : Number(cells[at] === cells[row]));
  const sums = { count: 0, sum: 0, squares: 0, ownCount: 0, ownSum: 0 };
  for (let at = 0; at < cells.length; at += Math.ceil(cells.length / SAMPLED_ROWS)) {
    const gap = numberAt(at) - numberAt(row);
    if (Number.isNaN(gap)) continue;
    sums.count += 1;
    sums.sum += gap;
    sums.squares += gap * gap;
    if (clusters && clusters.cells[at] === clusters.cells[row]) {
      sums.ownCount += 1;
      sums.ownSum += gap;
    }
  }
  const mean = sums.sum / sums.count;
  return {
    mean,
    ownMean: sums.ownSum / sums.ownCount,
    spread: Math.sqrt(sums.squares / sums.count - mean ** 2),
  };
}

/** In standard deviations: how far the row lies from the mean, and its cluster the same way. */
function unusualness(column, row, clusters, areGenes) {
  if (column.kind === "text") return Number.MAX_VALUE;
  if (column.kind === "category" && column.cells[row] < 0) return 0;
  const { mean, ownMean, spread } = sampleMeans(column, row, clusters);
  const [own, ofCluster] = [-mean / spread, (ownMean - mean) / spread];
  if (areGenes && own < 0) return 0;
  return Math.min(Math.abs(own), 4) / 2 + (Math.sign(own) * ofCluster || 0) || 0;
}

function showTip(data, row, colorColumn, { clientX, clientY }) {
  const clusters = data.columns.find((column) => column.isMain);
  const scored = data.columns
    .filter((column) => !column.isOfMap)
    .map((column) => ({ column, score: unusualness(column, row, clusters, data.areGenes) }))
    .sort((a, b) => b.score - a.score);
  // Categories that say the same have the same score.
  const isRepeat = ({ column, score }, at) =>
    column.kind === "category" && score > 0 && scored[at - 1]?.score === score;
  const telling = scored.filter((entry, at) => !isRepeat(entry, at)).map(({ column }) => column);
  const first = [clusters, colorColumn, ...data.columns.filter((c) => c.isLabel || c.isDate)];
  const lines = [...new Set([...first.slice(0, 4), ...telling])]
    .filter(Boolean)
    .slice(0, MOST_HOVERED_COLUMNS)
    .map((column) => [shortened(column.name, 24), shortened(cellText(column, row, 6), 400)]);
  const tip = part("tip");
  fillTable(tip, [data.ids.name, cellText(data.ids, row)], lines.length ? lines : [[]]);
  if (data.thumbnails) tip.createCaption().append(data.thumbnails.node(row, HOVERED_SIDE));
  tip.hidden = false;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth))}px`;
  tip.style.top = `${Math.max(0, Math.min(clientY + 14, innerHeight - tip.offsetHeight))}px`;
}

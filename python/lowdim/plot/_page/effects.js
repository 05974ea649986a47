// What sets the chosen rows apart from the others, as lowdim.explain measures it.

const LEAST_EFFECT = 0.3;
/** Among so many columns, such as genes, only what the rows have more of is listed. */
const FEWEST_COUNTS = 50;

/** Cohen's d, from the counts and sums of both sides and the sum of all squares. */
function difference(name, [nOut, nIn], [sumOut, sumIn], squares) {
  const [inside, outside, count] = [sumIn / nIn, sumOut / nOut, nIn + nOut];
  const spread = squares - (sumIn + sumOut) ** 2 / count;
  const within = spread - ((inside - outside) ** 2 * nIn * nOut) / count;
  const variance = within < 1e-12 * spread ? 0 : within / Math.max(count - 2, 1);
  return { name, effect: (inside - outside) / Math.sqrt(variance), inside, outside };
}

function numberDifference({ name, cells }, isChosen) {
  const origin = cells.find(Number.isFinite);
  const [counts, sums] = [new Float64Array(2), new Float64Array(2)];
  let squares = 0;
  for (let row = 0; row < cells.length; row++) {
    const value = cells[row] - origin;
    if (!Number.isFinite(value)) continue;
    counts[isChosen[row]] += 1;
    sums[isChosen[row]] += value;
    squares += value * value;
  }
  const found = difference(name, counts, sums, squares);
  return { ...found, inside: found.inside + origin, outside: found.outside + origin };
}

/** `featuresOf` gives a row's features as places in `names`, or null if its cell is missing. */
function shareDifferences(names, featuresOf, isChosen) {
  const counts = [0, 0];
  const sums = [new Int32Array(names.length), new Int32Array(names.length)];
  isChosen.forEach((side, row) => {
    const features = featuresOf(row);
    if (!features) return;
    counts[side] += 1;
    for (const feature of features) sums[side][feature] += 1;
  });
  return names.map((name, at) => {
    const [outside, inside] = [sums[0][at], sums[1][at]];
    const found = difference(name, counts, [outside, inside], outside + inside);
    return { ...found, isShare: true, nInside: inside };
  });
}

function wordsOf(column) {
  const places = new Map();
  const placeOf = (word) => places.get(word) ?? places.set(word, places.size).size - 1;
  const words = (text) => new Set(text?.toLowerCase().match(/\p{L}[\p{L}\p{N}_']*[\p{L}\p{N}]/gu));
  const ofRow = column.cells.map((text) => Array.from(words(text), placeOf));
  return { ofRow, names: [...places.keys()] };
}

function largest(differences, size) {
  const bounded = (found) => Math.min(size(found), Number.MAX_VALUE);
  const visible = differences.filter((found) => size(found) >= LEAST_EFFECT);
  return visible.sort((a, b) => bounded(b) - bounded(a)).slice(0, 10);
}

function tellingColumns(columns, isChosen) {
  const size = ({ effect }) => (columns.length >= FEWEST_COUNTS ? effect : Math.abs(effect));
  return largest(
    columns.flatMap((column) => {
      if (column.kind === "number") return numberDifference(column, isChosen);
      if (column.kind === "text") return [];
      const names = column.levels.map((level) => `${column.name}=${level}`);
      const levelOf = (row) => (column.cells[row] < 0 ? null : [column.cells[row]]);
      return shareDifferences(names, levelOf, isChosen);
    }),
    size,
  );
}

/** The words that several chosen rows have, and the others have less often. */
function tellingWords(columns, isChosen, functionWords) {
  const angle = (share) => 2 * Math.asin(Math.sqrt(share));
  return largest(
    columns
      .filter((column) => column.kind === "text")
      .flatMap((column) => {
        column.words ??= wordsOf(column);
        const { names, ofRow } = column.words;
        const all = shareDifferences(names, (row) => ofRow[row], isChosen);
        return all.filter((word) => word.nInside > 1 && !functionWords.includes(word.name));
      }),
    (word) => angle(word.inside) - angle(word.outside),
  );
}

// What sets the chosen rows apart from the others, as lowdim.explain measures it.

const LEAST_EFFECT = 0.3;
const MOST_DIFFERENCES = 8;
/** The words of more rows are those of an even sample. */
const MOST_READ_TEXTS = 20_000;
/** Scripts that put no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

/** Cohen's d, from the counts and sums of both sides and the sum of all squares. */
function difference(name, [nOut, nIn], [sumOut, sumIn], squares) {
  const [inside, outside, count] = [sumIn / nIn, sumOut / nOut, nIn + nOut];
  const spread = squares - (sumIn + sumOut) ** 2 / count;
  const within = spread - ((inside - outside) ** 2 * nIn * nOut) / count;
  const variance = within < 1e-12 * spread ? 0 : within / Math.max(count - 2, 1);
  return { name, effect: (inside - outside) / Math.sqrt(variance), inside, outside };
}

function numberDifference({ name, cells, isDate }, isChosen) {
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
  return { ...found, isDate, inside: found.inside + origin, outside: found.outside + origin };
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

/** A function from a row to its words, as places in `names`. Markup and addresses are no words. */
function wordReader(column) {
  const [names, places, ofRow] = [[], new Map(), new Map()];
  const placeOf = (word) => places.get(word) ?? places.set(word, names.push(word) - 1).get(word);
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const split = (text) =>
    UNSPACED.test(text)
      ? Array.from(segmenter.segment(text), ({ segment }) => segment)
      : (text.match(/\p{L}[\p{L}\p{M}\p{N}_']*[\p{L}\p{M}\p{N}]/gu) ?? []);
  const read = (text) => {
    const plain = text.replace(/<[^<>]*>|https?:\S+|(?<!\S)\S+@\S+/g, " ").normalize("NFC");
    const words = split(plain.toLowerCase()).filter((word) => /^\p{L}./u.test(word));
    return Array.from(new Set(words), placeOf);
  };
  const wordsOf = (row) => ofRow.get(row) ?? ofRow.set(row, read(cellText(column, row))).get(row);
  return { names, wordsOf };
}

function largest(differences, size) {
  const bounded = (found) => Math.min(size(found), Number.MAX_VALUE);
  const visible = differences.filter((found) => size(found) >= LEAST_EFFECT);
  return visible.sort((a, b) => bounded(b) - bounded(a));
}

/** Of two levels, only the one that the rows have more of. */
function columnDifferences(column, isChosen) {
  if (column.kind === "number") return [numberDifference(column, isChosen)];
  const names = column.levels.map((level) => `${column.name}=${level}`);
  const levelOf = (row) => (column.cells[row] < 0 ? null : [column.cells[row]]);
  const levels = shareDifferences(names, levelOf, isChosen);
  return levels.filter(({ effect }) => levels.length > 2 || effect > 0);
}

/** Columns that say the same count once. Of genes, only more is telling. */
function tellingColumns(columns, isChosen, areGenes) {
  const found = columns
    .filter((column) => column.kind !== "text")
    .flatMap((column) => columnDifferences(column, isChosen).map((one) => ({ ...one, column })));
  const saidBy = new Map();
  const isNew = ({ effect, column }) => {
    const size = Math.abs(effect).toPrecision(10);
    if (!saidBy.has(size)) saidBy.set(size, column);
    return saidBy.get(size) === column;
  };
  return largest(found, ({ effect }) => (areGenes ? effect : Math.abs(effect)))
    .filter(isNew)
    .slice(0, MOST_DIFFERENCES);
}

/** The words that several chosen rows have, and the others have less often. */
function tellingWords(columns, isChosen, functionWords) {
  const angle = (share) => 2 * Math.asin(Math.sqrt(share));
  const nChosen = isChosen.reduce((sum, side) => sum + side, 0);
  const steps = [isChosen.length - nChosen, nChosen].map((n) => Math.ceil(n / MOST_READ_TEXTS));
  const unwanted = new Set(functionWords);
  const words = columns
    .filter((column) => column.kind === "text")
    .flatMap((column) => {
      column.words ??= wordReader(column);
      const { names, wordsOf } = column.words;
      const read = Array.from(isChosen, (side, row) => (row % steps[side] ? null : wordsOf(row)));
      const all = shareDifferences(names, (row) => read[row], isChosen);
      return all.filter((word) => word.nInside > 1 && !unwanted.has(word.name));
    });
  return largest(words, (word) => angle(word.inside) - angle(word.outside)).slice(
    0,
    MOST_DIFFERENCES,
  );
}

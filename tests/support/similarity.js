// Compares outputs row by row, for models whose single values differ too much between correct engines.

function mapRows(first, second, width, compare) {
  return Array.from({ length: second.length / width }, (_, row) =>
    compare(...[first, second].map((values) => values.subarray(row * width, (row + 1) * width))),
  );
}

const dot = (first, second) => first.reduce((total, value, index) => total + value * second[index], 0);
const indexOfLargest = (row) => row.reduce((best, value, index) => (value > row[best] ? index : best), 0);

/** The cosine similarity of each pair of rows. */
export function rowCosines(first, second, width) {
  return mapRows(first, second, width, (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b)));
}

/** The share of rows whose largest values are in the same place. */
export function topAgreement(first, second, width) {
  const agreed = mapRows(first, second, width, (a, b) => indexOfLargest(a) === indexOfLargest(b));
  return agreed.filter(Boolean).length / agreed.length;
}

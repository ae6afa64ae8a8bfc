// Orders pieces of bytes so that they compress well in a row. gzip only refers back 32 KB, so a piece should closely
// follow those that it has sequences in common with.

/** In bytes: shorter matches save too little. */
const sequenceLength = 6;
/** The bytes before a piece that are still in gzip's reach at its end. */
const windowBytes = 24_000;
/** A sequence in more pieces than this is in reach wherever they lie. */
const mostHolders = 300;

/**
 * @typedef {{ index: number, size: number, sequences: Sequence[], shared: number }} Piece
 * @typedef {{ holders: Piece[], inWindow: number }} Sequence
 */

/** @param {Buffer[]} buffers */
function describe(buffers) {
  /** @type {Map<string, Sequence>} */
  const sequences = new Map();
  return buffers.map((buffer, index) => {
    /** @type {Piece} */
    const piece = { index, size: buffer.length, sequences: [], shared: 0 };
    const text = buffer.toString('latin1');
    for (let start = 0; start + sequenceLength <= text.length; start++) {
      const key = text.slice(start, start + sequenceLength);
      const sequence = sequences.get(key) ?? { holders: [], inWindow: 0 };
      sequences.set(key, sequence);
      if (sequence.holders.at(-1) === piece) continue;
      sequence.holders.push(piece);
      piece.sequences.push(sequence);
    }
    return piece;
  });
}

/**
 * Updates how much each piece shares with the window. A rare sequence counts for more, as it has few other chances.
 * @param {Piece} piece
 * @param {1 | -1} change Whether it enters the window or leaves it.
 */
function moveWindow(piece, change) {
  for (const sequence of piece.sequences) {
    const wasAbsent = sequence.inWindow === 0;
    sequence.inWindow += change;
    if (!(wasAbsent || sequence.inWindow === 0) || sequence.holders.length > mostHolders) continue;
    for (const holder of sequence.holders) holder.shared += change / Math.sqrt(sequence.holders.length);
  }
}

/**
 * The share of a piece that the window has. Tiny pieces gain little, and are held back.
 * @param {Piece} piece
 */
const likeness = (piece) => piece.shared / (piece.sequences.length + 8);

/**
 * The indices of `buffers`, each next one being the most like those just before it.
 * @param {Buffer[]} buffers
 */
export function similarityOrder(buffers) {
  const waiting = describe(buffers);
  /** @type {Piece[]} */
  const window = [];
  const order = [];
  let bytes = 0;
  while (waiting.length > 0) {
    const next = waiting.reduce((best, piece) => (likeness(piece) > likeness(best) ? piece : best));
    waiting.splice(waiting.indexOf(next), 1);
    order.push(next.index);
    window.push(next);
    moveWindow(next, 1);
    for (bytes += next.size; bytes > windowBytes; ) {
      const oldest = /** @type {Piece} */ (window.shift());
      moveWindow(oldest, -1);
      bytes -= oldest.size;
    }
  }
  return order;
}

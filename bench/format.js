// @ts-check
/**
 * Three significant digits, or more where the whole part has them.
 * @param {number} milliseconds
 */
export function formatTime(milliseconds) {
  return milliseconds >= 100 ? milliseconds.toFixed(0) : milliseconds.toPrecision(3);
}

/** @param {number} ratio */
export function formatRatio(ratio) {
  return `${ratio.toFixed(2)}x`;
}

/** @param {number} threads */
export function formatThreads(threads) {
  return threads === 1 ? '1 thread' : `${threads} threads`;
}

/** @param {import('./types.js').Adapter} adapter */
export function formatAdapter({ name, isHardware }) {
  return isHardware ? name : `${name}, a software adapter`;
}

/** @param {import('./types.js').Results} results */
export const peerName = ({ tflite }) => (tflite ? 'LiteRT.js' : 'onnxruntime-web');

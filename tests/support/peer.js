import { loadPeer, toPeerFeeds } from '../../bench/peer.js';

/** Runs a model once on onnxruntime-web, on one thread. `options` are those of its session. */
export async function runOnPeer(bytes, feeds, options) {
  const peer = await loadPeer(bytes, 1, options);
  try {
    return await peer.run(toPeerFeeds(feeds));
  } finally {
    await peer.release();
  }
}

// Keeps a large model in memory in one form at a time: loaded, as a graph, or shrunk.
import { setTimeout as sleep } from 'node:timers/promises';

const mostPolls = 60;
const pollMilliseconds = 50;

export const isLarge = (bytes: number) => bytes >= 2 ** 28;

/**
 * Waits until most of so many bytes, which have just been disposed of, are back with the system. That takes the collection
 * which Tenrec brings about when it is idle.
 */
export async function awaitRelease(bytes: number): Promise<void> {
  const goal = process.memoryUsage.rss() - 0.75 * bytes;
  for (let polls = 0; polls < mostPolls && process.memoryUsage.rss() > goal; polls++) await sleep(pollMilliseconds);
}

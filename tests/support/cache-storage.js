// As much of Cache Storage as Tenrec uses, for tests in Node.js that need to mock timers.

/** Gives Node.js a global `caches` until the test ends. Returns its entries, each `{ body, headers }`, by URL. */
export function useCacheStorage(test) {
  const entries = new Map();
  const cache = {
    match: async (url) => entries.get(url) && new Response(entries.get(url).body, entries.get(url)),
    delete: async (url) => entries.delete(url),
    async put(url, response) {
      entries.set(url, { body: await response.arrayBuffer(), headers: Object.fromEntries(response.headers) });
    },
  };
  globalThis.caches = { open: async () => cache };
  test.after(() => delete globalThis.caches);
  return entries;
}

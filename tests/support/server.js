// Serves the repository, and any other folder that is mounted, on the loopback interface.
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join, resolve, sep } from 'node:path';
import { root } from '../../scripts/lib/paths.js';

const contentTypes = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

const isolationHeaders = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** undefined for a malformed URL. */
function pathOf({ url }) {
  try {
    return decodeURIComponent(new URL(url, 'http://localhost').pathname);
  } catch {
    return undefined;
  }
}

/** undefined also for a path that no file can have, such as one that is too long or leads through a file. */
function statsOf(path) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function sendFile(response, folder, relativePath, sent) {
  const path = join(folder, relativePath);
  const stats = path.startsWith(folder + sep) ? statsOf(path) : undefined;
  if (!stats?.isFile()) return response.writeHead(404).end();
  sent.push(path);
  response.writeHead(200, {
    'Content-Type': contentTypes[extname(path)] ?? 'application/octet-stream',
    'Content-Length': stats.size,
  });
  return createReadStream(path).pipe(response);
}

/**
 * Returns `{ origin, mount, sent, close }`, where `mount(folder)` gives the URL under which a folder is served, and
 * `sent` lists each file as it is sent. `folder` is served in place of the repository, with `headers` on every response.
 * `isolated` makes pages cross-origin isolated. `routes` maps paths to handlers that take a request and a response,
 * and `fallback` is one for all other paths, in place of the files.
 */
export async function startServer({ isolated = false, routes = {}, folder = root, headers = {}, fallback } = {}) {
  const sent = [];
  const mounted = [];
  const server = createServer((request, response) => {
    response.setHeaders(new Headers({ ...(isolated && isolationHeaders), ...headers }));
    const path = pathOf(request);
    if (path === undefined) return response.writeHead(400).end();
    if (Object.hasOwn(routes, path)) return routes[path](request, response);
    if (fallback) return fallback(request, response);
    const [, index, rest] = /^\/mounted\/(\d+)(\/.*)/.exec(path) ?? [];
    return mounted[index] ? sendFile(response, mounted[index], rest, sent) : sendFile(response, folder, path, sent);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    sent,
    mount: (folder) => `${origin}/mounted/${mounted.push(resolve(folder)) - 1}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

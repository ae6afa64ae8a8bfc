// Sends requests, and keeps their headers from any origin but their own.

const redirectStatuses = [301, 302, 303, 307, 308];

/** As many as `fetch` follows. */
const mostRedirects = 20;

const isSameOrigin = (first: string, second: string) => new URL(first).origin === new URL(second).origin;

function settingsOf({ cache, credentials, mode, redirect, referrer, referrerPolicy }: Request): RequestInit {
  return { cache, credentials, mode, redirect, referrer, referrerPolicy };
}

/** Asks for another file as the model was asked for. Headers may hold secrets, so they stay with their origin. */
export function requestLike(request: Request | undefined, url: string): Request | string {
  if (!request) return url;
  return new Request(url, { ...settingsOf(request), headers: isSameOrigin(url, request.url) ? request.headers : [] });
}

/** A browser hides where a redirect leads, as it hides cookies. Node.js, Deno, Bun and workerd hide neither. */
const showsRedirects = (url: string) => new Request(url, { headers: { cookie: 'a=b' } }).headers.has('cookie');

/** Most hosts give a header as one character for each byte, but workerd has decoded it. */
function fromUtf8(text: string): string {
  try {
    return decodeURIComponent(text.replace(/./g, (byte) => `%${byte.charCodeAt(0).toString(16)}`));
  } catch {
    return text;
  }
}

function targetOf({ status, headers }: Response, url: string): string | undefined {
  const location = redirectStatuses.includes(status) ? headers.get('Location') : null;
  if (location === null) return undefined;
  const target = new URL(location.replace(/[\x80-\xff]+/g, fromUtf8), url);
  // Some hosts would fetch a file: URL.
  if (!/^https?:$/.test(target.protocol)) throw new Error(`the server redirected to a ${target.protocol} URL`);
  return target.href;
}

export const discard = (response: Response) => void response.body?.cancel().catch(() => {});

/** Follows redirects as `fetch` does, which itself takes all headers along but a few well-known ones. */
async function followRedirects(request: Request, init: RequestInit): Promise<Response> {
  let { url } = request;
  let method = init.method ?? request.method;
  let body = request.body ? await request.arrayBuffer() : undefined;
  const headers = new Headers(request.headers);
  const keepHeaders = (isKept: (name: string) => boolean) => {
    for (const name of [...headers.keys()]) if (!isKept(name)) headers.delete(name);
  };

  for (let redirects = 0; redirects <= mostRedirects; redirects++) {
    // The request itself may have settings that only its host knows.
    const source = redirects === 0 ? request : url;
    const ask = (integrity: string) =>
      fetch(source, { ...settingsOf(request), ...init, method, headers, body, integrity, redirect: 'manual' });
    const response = await ask(request.integrity).catch(async (error) => {
      // The body of a redirect fails the check of integrity too.
      const unchecked = request.integrity && (await ask(''));
      if (unchecked) discard(unchecked);
      if (unchecked && targetOf(unchecked, url)) return unchecked;
      throw error;
    });
    const target = targetOf(response, url);
    if (!target) return response;
    discard(response);
    if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
      method = 'GET';
      body = undefined;
      keepHeaders((name) => !name.startsWith('content-'));
    }
    // Without these two, the request would mean something else.
    if (!isSameOrigin(url, target)) keepHeaders((name) => name === 'range' || (name === 'content-type' && !!body));
    url = target;
  }
  throw new Error(`the server redirected more than ${mostRedirects} times`);
}

export function send(request: Request, init: RequestInit): Promise<Response> {
  const { headers, redirect, referrer, referrerPolicy, url } = request;
  if (redirect === 'follow' && [...headers].length > 0 && showsRedirects(url)) return followRedirects(request, init);
  // Any option of `fetch` resets a request's referrer and its policy, so those are given again.
  return fetch(request, { referrer, referrerPolicy, ...init });
}

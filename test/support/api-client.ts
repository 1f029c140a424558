import { TEST_ADMIN_TOKEN } from './services.js';

export type Api = (path: string, init?: RequestInit & { json?: unknown }) => Promise<Response>;

/** `fetch` with a token. `json` is a body to POST; a text body counts as JSON unless a header says otherwise. */
export function apiAt(url: string, token = TEST_ADMIN_TOKEN): Api {
  return (path, { json, ...init } = {}) => {
    const body = json === undefined ? init.body : JSON.stringify(json);
    const headers = new Headers(init.headers);
    if (!headers.has('authorization')) headers.set('authorization', `Bearer ${token}`);
    if (typeof body === 'string' && !headers.has('content-type')) headers.set('content-type', 'application/json');
    return fetch(url + path, { method: body === undefined ? 'GET' : 'POST', ...init, body, headers });
  };
}

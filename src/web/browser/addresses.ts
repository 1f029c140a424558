type Parameters = Record<string, string | number | boolean | undefined>;

export const encodePath = (path: string): string => path.split('/').filter(Boolean).map(encodeURIComponent).join('/');

export function withQuery(url: string, parameters: Parameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${url}?${query}` : url;
}

export const nodePage = (path: string, parameters?: Parameters): string =>
  withQuery(`/${encodePath(path)}`, parameters);

export const runPage = (id: string): string => `/_runs/${encodeURIComponent(id)}`;

export const reviewPage = (id: string): string => withQuery('/', { review: id });

export const checkPage = (id: string): string => withQuery('/_checks', { run: id });

export const searchPage = (q: string): string => withQuery('/_search', { q });

/** The mesh path that the address of a page names. */
export const pathOfPage = (pathname: string): string => decodeURIComponent(pathname.slice(1));

export const nodeApi = (path: string, parameters?: Parameters): string =>
  withQuery(`/api/nodes/${encodePath(path)}`, parameters);

export const searchApi = (q: string, parameters?: Parameters): string => withQuery('/api/search', { q, ...parameters });

export const caseApi = (path: string): string => `/api/cases/${encodePath(path)}`;

export const locateApi = (path: string): string => withQuery('/api/locate', { path });

/** For `{node}/content/{name}`. */
export const fileApi = (path: string): string => `/api/content/${encodePath(path)}`;

/** Whether an address is that of a stored file, the only kind of picture that the portal loads. */
export function isOwnFile(address: string): boolean {
  return URL.parse(address, location.origin)?.href.startsWith(`${location.origin}/api/content/`) ?? false;
}

import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { hasCode } from '../common/errors.js';
import type { Page } from '../common/page.js';
import type { ExportSource, ImportTarget } from '../mesh/folder/index.js';
import type { FileInfo, LoadResult, Permission } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { samePath } from '../mesh/paths.js';
import { encodePath, type Client } from './client.js';

const REQUESTS_AT_ONCE = 16;

/** As much of the mesh as import and export need, over HTTP. */
export function remoteMesh(client: Client): ImportTarget & ExportSource {
  const inTurn = pLimit(REQUESTS_AT_ONCE);
  const fileRoute = (path: string, name: string): string => `/api/content/${encodePath(`${path}/content/${name}`)}`;

  async function files(path: string): Promise<FileInfo[]> {
    try {
      return (await inTurn(() => client.json<Page<FileInfo>>('GET', `/api/files/${encodePath(path)}`))).items;
    } catch (error) {
      if (hasCode(error, 'not_found')) return [];
      throw error;
    }
  }

  async function* download(route: string): AsyncGenerator<Uint8Array> {
    yield* (await client.send('GET', route)).body ?? [];
  }

  return {
    files,
    get: async <Content>(path: string) => (await client.node(path)) as MeshNode<Content> | undefined,
    search: (q, options) => client.json('GET', '/api/search', { query: { q, ...options } }),
    async can(permission, path) {
      const { items } = await client.json<Page<Permission>>('GET', '/api/permissions', { query: { path } });
      return items.includes(permission);
    },
    async load(nodes, options) {
      return (await client.json<Page<LoadResult>>('POST', '/api/import', { json: { nodes, ...options } })).items;
    },
    async file(path, name) {
      const info = (await files(path)).find((file) => samePath(file.name, name));
      return info && { ...info, open: () => Readable.from(download(fileRoute(path, name))) };
    },
    putFile: (path, { name, mediaType, data }) =>
      client.json('PUT', fileRoute(path, name), { body: data, headers: { 'content-type': mediaType } }),
  };
}

import {
  McpError,
  type ListResourcesResult,
  type ReadResourceResult,
  type Resource,
  type ResourceTemplate,
} from '@modelcontextprotocol/sdk/types.js';
import { unescape } from 'node:querystring';
import type { Mesh } from '../../mesh/mesh.js';
import { cleanPath } from '../../mesh/paths.js';
import { pageUrl, readPath } from '../../mesh/addresses/index.js';
import { AREA_APP } from './area-app.js';
import { REFERENCE, toolsReference } from './reference.js';
import type { Session } from './session.js';
import { UNTRUSTED_META, UNTRUSTED_NOTICE, UNTRUSTED_URI, watchForMail } from './untrusted.js';

const RESOURCE_NOT_FOUND = -32002;
const NODES = 'meshflow://node';
const JSON_TYPE = 'application/json';

export const NODE_TEMPLATE: ResourceTemplate = {
  uriTemplate: `${NODES}/{+path}`,
  name: 'node',
  title: 'A node of the mesh',
  description: 'Takes any path that `get` takes: a node, its children, its schema or a file.',
};

/** Lists the partitions. The template reaches everything below them. */
export async function listResources(mesh: Mesh, cursor?: string): Promise<ListResourcesResult> {
  const { items, next } = await mesh.search('namespace:', { cursor });
  const partitions = items.map(({ path, name, description }): Resource => {
    return { uri: pageUrl(NODES, path), name: path, title: name, description, mimeType: JSON_TYPE };
  });
  return { resources: cursor ? partitions : [REFERENCE, AREA_APP.resource, ...partitions], nextCursor: next };
}

export async function readResource(uri: string, session: Session): Promise<ReadResourceResult> {
  const { mesh, hasShownMail } = watchForMail(session);
  const content = await contentAt(uri, mesh, session);
  if (!content) throw new McpError(RESOURCE_NOT_FOUND, `Not found: ${uri}`);
  if (!hasShownMail()) return { contents: [{ uri, ...content }] };
  const notice = { uri: UNTRUSTED_URI, mimeType: 'text/plain', text: UNTRUSTED_NOTICE };
  return { contents: [{ uri, ...content, _meta: UNTRUSTED_META }, notice], _meta: UNTRUSTED_META };
}

async function contentAt(
  uri: string,
  mesh: Mesh,
  { catalogue, baseUrl }: Session,
): Promise<{ mimeType?: string; text: string } | undefined> {
  if (uri === REFERENCE.uri || uri === REFERENCE.name)
    return { mimeType: REFERENCE.mimeType, text: toolsReference(catalogue) };
  if (uri === AREA_APP.resource.uri) return { mimeType: AREA_APP.resource.mimeType, text: AREA_APP.html };
  if (uri === UNTRUSTED_URI) return { mimeType: 'text/plain', text: UNTRUSTED_NOTICE };
  if (!uri.startsWith(`${NODES}/`)) return undefined;

  const found = await readPath(mesh, cleanPath(unescape(uri.slice(NODES.length + 1))), { baseUrl });
  if (found?.kind === 'text') return { mimeType: 'text/plain', text: found.value };
  if (found?.kind === 'list' && found.next) {
    const hint = `There are more. Use the search tool, adding terms to '${found.query}'.`;
    return { mimeType: JSON_TYPE, text: JSON.stringify({ items: found.value, hint }) };
  }
  return found && { mimeType: JSON_TYPE, text: JSON.stringify(found.value) };
}

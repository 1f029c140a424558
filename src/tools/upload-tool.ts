import { z } from 'zod';
import { decodeBase64 } from '../common/base64.js';
import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import { longestNode, parseFilePath } from '../mesh/addresses/index.js';
import { mediaTypeOf } from '../mesh/file-reading/file-text.js';
import { requiredPaths } from './path-argument.js';
import { defineTool } from './tool.js';

const FORM = 'Use {node}/content/{file}.';

export const uploadTool = defineTool({
  name: 'Upload',
  mcpName: 'upload',
  title: 'Upload a file',
  description: 'Stores a file on a node, replacing one of the same name.',
  input: z.object({ path: z.string().describe('{node}/content/{file}'), base64Content: z.string() }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  async run(input, context) {
    const data = decodeBase64(input.base64Content);
    const { address, name } = await destinationOf(context.mesh, requiredPaths(input.path, context)[0]);
    const stored = await context.mesh.putFile(address, { name, mediaType: mediaTypeOf(name), data });
    return JSON.stringify({ status: 'Uploaded', path: `${address}/content/${stored.name}`, bytes: stored.size });
  },
});

async function destinationOf(mesh: Mesh, path: string): Promise<{ address: string; name: string }> {
  const file = parseFilePath(path);
  const nearest = await longestNode(mesh, file?.address ?? path);
  if (!nearest || (file && nearest.rest)) {
    throw new MeshflowError('not_found', `node not found at ${file?.address ?? path}. Create it first. ${FORM}`);
  }
  const [collection, ...folders] = nearest.rest.split('/');
  if (folders.length > 0) {
    throw new MeshflowError('invalid_input', `'${collection}' is an unknown or read-only collection. ${FORM}`);
  }
  if (!file?.name) throw new MeshflowError('invalid_input', `${path} has no file name. ${FORM}`);
  return { address: nearest.node.path, name: file.name };
}

import { RUN_PAGE } from '../agents/agent.js';
import type { Included } from '../agents/include.js';
import { pointersIn, proseOf } from '../agents/index.js';
import { isObject } from '../common/json.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { samePath } from '../mesh/paths.js';
import { isOfType, typeNameOf } from '../mesh/type-name.js';
import { parseUnifiedPath, type PathContent } from '../mesh/addresses/index.js';
import { withoutHints } from '../reading/index.js';
import { hasSteps } from '../rules/index.js';

const PAGE_TYPES = ['instructions', 'skill', 'markdown'];

/** A page as Markdown, or a schema without the word matcher's hints. Undefined for anything else. */
export async function asRule(mesh: Mesh, path: string, content: PathContent): Promise<string | undefined> {
  const { prefix } = parseUnifiedPath(path);
  if (content.kind === 'json' && isObject(content.value) && (prefix === 'schema' || prefix === 'model')) {
    return JSON.stringify(withoutHints(content.value));
  }
  if (content.kind !== 'node') return undefined;
  const node = content.value;
  if (isOfType(node, 'NodeType'))
    return JSON.stringify({
      path: node.path,
      content: isObject(node.content) ? withoutHints(node.content) : node.content,
    });
  return PAGE_TYPES.includes(typeNameOf(node)) ? (await pageText(mesh, node)).text : undefined;
}

/** An agent never sees steps, since it is not the one to follow them. */
export async function pageText(mesh: Mesh, node: MeshNode): Promise<Included> {
  const { text, unresolved } = await proseOf(mesh, node);
  const note =
    hasSteps(node) && `This page has steps. To carry them out and get their facts, call ${RUN_PAGE} with ${node.path}.`;
  return { text: [text, note].filter(Boolean).join('\n\n') || `${node.path} has no instructions.`, unresolved };
}

/** Reading a page gives no leave to run it, so its own path does not count. */
export function pointersBeyond(path: string, text: string): string[] {
  return pointersIn(text).filter((pointer) => !samePath(pointer, path));
}

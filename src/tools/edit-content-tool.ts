import { z } from 'zod';
import { plural } from '../common/plural.js';
import { MeshflowError } from '../common/errors.js';
import type { MeshNode } from '../mesh/node.js';
import { typeNameOf } from '../mesh/type-name.js';
import { MAX_NODE_BYTES } from '../mesh/types/parse-node.js';
import { resolvePath } from './path-argument.js';
import { attempt } from './replies.js';
import { defineTool } from './tool.js';
import { changeFailure } from './write-tools.js';

const TEXT_KEYS = new Map([
  ['code', 'code'],
  ['agent', 'instructions'],
  ['skill', 'instructions'],
]);

const editInput = z.object({
  path: z.string(),
  oldText: z.string(),
  newText: z.string(),
  replaceAll: z.boolean().default(false),
});

export const editContentTool = defineTool({
  name: 'EditContent',
  mcpName: 'edit_content',
  title: 'Edit text',
  description:
    "Replaces exact, case-sensitive text in a Markdown body, in code, or in an agent's or skill's instructions. " +
    'oldText must occur once, unless replaceAll is set.',
  input: editInput,
  effect: 'write',
  destructive: true,
  async run(edit, context) {
    const path = await resolvePath(edit.path, context);
    return attempt(
      async () => {
        const change = await context.mesh.edit(path, (node) => edited(node, edit));
        // Counted from the stored result, because a repeated call does not run the edit again.
        const count = change.before ? textOf(change.before).split(edit.oldText).length - 1 : 0;
        return `Edited: ${change.path} (${plural(count, 'replacement')})`;
      },
      (error) => changeFailure('edit', path, error),
    );
  },
});

function edited(node: MeshNode, { oldText, newText, replaceAll }: z.output<typeof editInput>): MeshNode {
  if (oldText === '') refuse('oldText is empty. Give the exact text to replace.');
  if (oldText === newText) refuse('oldText and newText are the same, so nothing would change.');
  const pieces = textOf(node).split(oldText);
  const count = pieces.length - 1;
  if (count === 0) refuse('oldText was not found. Get the node and copy the text exactly, with its case and spacing.');
  if (count > 1 && !replaceAll) refuse(`oldText occurs ${count} times. Add the text around it, or set replaceAll.`);
  if (count * newText.length > MAX_NODE_BYTES) refuse('the result would be over the limit of 4 MB for a node.');

  const text = pieces.join(newText);
  return { ...node, content: typeof node.content === 'string' ? text : { ...node.content, [textKeyOf(node)]: text } };
}

function textKeyOf(node: MeshNode): string {
  return TEXT_KEYS.get(typeNameOf(node)) ?? 'content';
}

function textOf(node: MeshNode): string {
  const text = typeof node.content === 'string' ? node.content : node.content?.[textKeyOf(node)];
  return typeof text === 'string' ? text : refuse('it has no body, code or instructions. Change fields with Patch.');
}

function refuse(reason: string): never {
  throw new MeshflowError('invalid_input', reason);
}

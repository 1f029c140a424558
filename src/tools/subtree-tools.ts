import { z } from 'zod';
import type { Mesh } from '../mesh/mesh.js';
import { literal } from '../mesh/query/index.js';
import { typeNameOf } from '../mesh/type-name.js';
import { jsonArgument, parseArrayArgument } from './arguments.js';
import { candidatePaths, requiredPaths, resolvePath } from './path-argument.js';
import { attempt, failure, itemByItem, statusReply } from './replies.js';
import { defineTool, type ToolContext, type ToolResult } from './tool.js';

export const deleteTool = defineTool({
  name: 'Delete',
  mcpName: 'delete',
  title: 'Delete nodes',
  description: 'Deletes nodes and everything below them. Name the top of a subtree, never its children.',
  input: z.object({ paths: jsonArgument('JSON array of paths') }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  async run(input, context) {
    const paths = parseArrayArgument('paths', input.paths);
    return paths.length === 0 ? 'No paths provided.' : itemByItem(paths, (path) => deleteOne(path, context));
  },
});

async function deleteOne(argument: unknown, context: ToolContext): Promise<ToolResult> {
  if (typeof argument !== 'string' || candidatePaths(argument, context)[0] === '') {
    return failure('Error deleting an item: a path must be a string that is not empty.');
  }
  const path = await resolvePath(argument, context);
  return attempt(
    async () => {
      const warning = await warningOfOrphans(context.mesh, path, () => context.mesh.delete(path));
      return `Deleted: ${path}${warning}`;
    },
    ({ message }) => `Error deleting ${path}: ${message}`,
  );
}

/** Takes a subtree away, and gives a line for each type in it whose instances stay behind. */
async function warningOfOrphans(mesh: Mesh, top: string, takeAway: () => Promise<void>): Promise<string> {
  const types = await mesh.search(`path:${literal(top)} scope:subtree nodeType:NodeType`);
  await takeAway();
  let warning = '';
  for (const { path } of types.items) {
    const spellings = `${path}|${typeNameOf({ nodeType: path })}`;
    if ((await mesh.type(path)) || (await mesh.search(`nodeType:${spellings}`, { limit: 1 })).items.length === 0)
      continue;
    warning += `\nWarning: nodes of the type ${path} remain, and are no longer checked. Put the type back, or change their nodeType.`;
  }
  return warning;
}

export const moveTool = defineTool({
  name: 'Move',
  mcpName: 'move',
  title: 'Move a subtree',
  description: 'Moves or renames a node with everything below it.',
  input: z.object({ sourcePath: z.string(), targetPath: z.string().describe('The complete new path') }),
  effect: 'write',
  destructive: true,
  async run({ sourcePath, targetPath }, context) {
    const source = await resolvePath(sourcePath, context, 'sourcePath');
    const [target] = requiredPaths(targetPath, context, 'targetPath');
    return attempt(
      async () => {
        const warning = await warningOfOrphans(context.mesh, source, () => context.mesh.move(source, target));
        return `Moved: ${source} -> ${target}${warning}`;
      },
      ({ message }) => `Error moving ${source} -> ${target}: ${message}`,
    );
  },
});

export const copyTool = defineTool({
  name: 'Copy',
  mcpName: 'copy',
  title: 'Copy a subtree',
  description: 'Copies a node with everything below it into a namespace, keeping the ids.',
  input: z.object({
    sourcePath: z.string(),
    targetNamespace: z.string(),
    force: z.boolean().default(false).describe('Overwrite nodes already there, instead of skipping them'),
  }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  async run({ sourcePath, targetNamespace, force }, context) {
    const source = await resolvePath(sourcePath, context, 'sourcePath');
    const target = await resolvePath(targetNamespace, context, 'targetNamespace');
    return attempt(
      async () => `Copied ${await context.mesh.copy(source, target, { force })} node(s): ${source} -> ${target}`,
      ({ message }) => `Error copying ${source} -> ${target}: ${message}`,
    );
  },
});

export const recycleTool = defineTool({
  name: 'Recycle',
  mcpName: 'recycle',
  title: 'Reload a node',
  description: 'Discards what is cached for a node (schema, agent, connection). It deletes and changes no data.',
  input: z.object({ path: z.string() }),
  effect: 'write',
  destructive: true,
  idempotent: true,
  run: (input, context) =>
    statusReply(async () => {
      const path = await resolvePath(input.path, context);
      await context.mesh.recycle(path);
      return { status: 'Recycled', path, message: 'Its next use loads it afresh.' };
    }),
});

import { z } from 'zod';
import { passageSchema } from '../mesh/passage.js';
import { parseFilePath } from '../mesh/addresses/index.js';
import { candidatePaths, requiredPaths, resolvePath } from './path-argument.js';
import { failure } from './replies.js';
import { defineTool } from './tool.js';

/** As many as fit one reply, however long they are. */
const LIMIT = { usual: 5, most: 20 };

export const searchChunksTool = defineTool({
  name: 'SearchChunks',
  mcpName: 'search_chunks',
  title: 'Search passages',
  description:
    'Finds the passages of pages and files (PDF, DOCX, sheets, scans) that fit a question best. ' +
    'It goes by words, so try those that the documents would use.',
  input: z.object({
    query: z.string(),
    basePath: z.string().optional().describe('Search only at and below this path'),
    limit: z.int().optional().describe(`Default ${LIMIT.usual}, at most ${LIMIT.most}`),
  }),
  output: z.object({ results: z.array(passageSchema) }),
  effect: 'read',
  async run({ query, basePath = '', limit = LIMIT.usual }, context) {
    if (!query.trim()) return failure('Error: query is required. Give a question, or words.');
    const base = candidatePaths(basePath, context)[0] && (await resolvePath(basePath, context));
    const found = await context.mesh.passages(query, { basePath: base, limit: Math.min(limit, LIMIT.most) });
    const results = found.map(({ score, heading, ...passage }) => passage);
    return { text: JSON.stringify(results), structured: { results } };
  },
});

export const getChunkTool = defineTool({
  name: 'GetChunk',
  mcpName: 'get_chunk',
  title: 'Read a passage',
  description: 'Reads one passage by its index, such as the one before or after a passage that was found.',
  input: z.object({ path: z.string(), file: z.string().optional(), index: z.int().min(0) }),
  output: passageSchema,
  effect: 'read',
  async run({ path, file, index }, context) {
    for (const candidate of requiredPaths(path, context)) {
      const { address = candidate, name = file } = parseFilePath(candidate) ?? {};
      const passage = await context.mesh.passage({ path: address, file: name || file, index });
      if (passage) return { text: JSON.stringify({ ...passage, heading: undefined }), structured: passage };
    }
    return failure(`Not found: ${path} has no passage ${index}${file ? ` in ${file}` : ' in its own text'}.`);
  },
});

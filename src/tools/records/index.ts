import iconv from 'iconv-lite';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import type { Caller } from '../../mesh/caller.js';
import type { Mesh, StoredFile } from '../../mesh/mesh.js';
import { cleanPath } from '../../mesh/paths.js';
import { parseFilePath } from '../../mesh/addresses/index.js';
import { jsonArgument, offsetArgument, parseObjectArgument } from '../arguments.js';
import { requiredPaths, resolvePath } from '../path-argument.js';
import { defineTool, type Tool, type ToolContext } from '../tool.js';
import { importRecords, type ImportJob } from './import-records.js';
import type { Summary } from './report.js';

export interface ImportParts {
  /** Starts a type's `afterImport` skill for each record, when the caller is not a run. */
  startAfterImport: (caller: Caller, skill: string, recordPaths: string[]) => Promise<void>;
}

export const listOptionsSchema = z.object({
  nodeType: z.string(),
  namespace: z.string(),
  mapping: jsonArgument('JSON {column: field}, for columns that are not matched by name').optional(),
  set: jsonArgument('JSON {field: value} for every row').optional(),
  dryRun: z.boolean().default(false),
  update: z.boolean().optional().describe('Changes the record whose unique value a row has'),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional().describe('Only if known; never guess'),
  decimalMark: z.enum(['.', ',']).optional().describe('Only if known; never guess'),
  sheet: z.string().optional(),
  encoding: z
    .string()
    .refine((name) => iconv.encodingExists(name), 'is no known code page, such as windows-1250')
    .optional()
    .describe('Only if known; never guess'),
  offset: offsetArgument,
});

interface ListJob extends z.output<typeof listOptionsSchema>, Pick<ImportJob, 'file' | 'signal' | 'hasSample'> {
  start: (skill: string, recordPaths: string[]) => Promise<void>;
}

export async function importList(mesh: Mesh, { start, ...given }: ListJob): Promise<Summary> {
  const mapping = parseObjectArgument('mapping', given.mapping || {});
  const set = parseObjectArgument('set', given.set || {});
  const nodeType = cleanPath(given.nodeType);
  const type = await mesh.type(nodeType);
  if (!type) throw new MeshflowError('invalid_input', `there is no type '${nodeType}'. NodeType/* lists them.`);
  if (given.update && !type.content?.unique?.length) {
    throw new MeshflowError(
      'invalid_input',
      `${type.name} has no unique field by which a row could find its record. Add one to the type.`,
    );
  }
  const skill = type.content?.afterImport;
  const onCreated = (paths: string[]): Promise<void> =>
    skill && paths.length > 0 ? start(skill, paths) : Promise.resolve();
  const sender = mesh.caller.confinement?.sender;
  return importRecords(mesh, { ...given, offset: given.offset ?? 0, type, nodeType, mapping, set, sender, onCreated });
}

export function importRecordsTool(parts: ImportParts): Tool {
  return defineTool({
    name: 'ImportRecords',
    mcpName: 'import_records',
    title: 'Import records',
    description:
      'Creates a node for each row of a CSV, TSV, JSON, XML or Excel file; do not read the rows yourself. Matches ' +
      'columns to fields, skips duplicates, and reports each rejected row with its reason.',
    input: z.object({ file: z.string().describe('{node}/content/{file}'), ...listOptionsSchema.shape }),
    effect: 'slow',
    startsWork: true,
    idempotent: true,
    async run(input, context) {
      const { mesh, run, signal } = context;
      const namespace = await resolvePath(input.namespace, context, 'namespace');
      const file = await findFile(input.file, context);
      const start: ListJob['start'] = (skill, paths) =>
        run ? run.startAfterImport(skill, paths) : parts.startAfterImport(mesh.caller, skill, paths);
      const report = await importList(mesh, { ...input, namespace, file, start, signal });
      return { text: JSON.stringify(report), ...(report.rejected.length > 0 && { isPartial: true }) };
    },
  });
}

async function findFile(argument: string, context: ToolContext): Promise<StoredFile> {
  const candidates = requiredPaths(argument, context, 'file');
  for (const place of candidates.map(parseFilePath)) {
    const file = place?.name && (await context.mesh.file(place.address, place.name));
    if (file) return file;
  }
  const advice = "A file's path is {node}/content/{file}, and {node}/content/ lists the files.";
  throw new MeshflowError('not_found', `Not found: ${candidates.at(-1)}. ${advice}`);
}

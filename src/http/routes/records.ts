import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { mediaTypeOf } from '../../mesh/file-reading/file-text.js';
import { cleanPath } from '../../mesh/paths.js';
import { importList, listOptionsSchema } from '../../tools/records/index.js';
import { MEGABYTE } from '../body.js';
import { defineRoute } from '../route.js';

const flag = z.stringbool().default(false);

export const RECORD_ROUTES = [
  defineRoute({
    id: 'importList',
    method: 'post',
    path: '/api/records/import',
    summary: 'Makes a record of each row of the list in the body, as ImportRecords does. The file is not kept',
    query: listOptionsSchema.extend({
      name: z.string().describe("The file's name"),
      namespace: z.string().transform(cleanPath),
      dryRun: flag.describe('Stores nothing, and adds the first rows as `sample`'),
      update: flag,
    }),
    upload: { mediaType: 'application/octet-stream', maxBytes: 100 * MEGABYTE, noun: 'A list' },
    response: z.looseObject({ created: z.int(), duplicates: z.int() }),
    async handle({ query: { name, ...options }, upload, mesh, signal }, { startAfterImport }) {
      const bytes = await buffer(upload());
      const file = {
        name,
        mediaType: mediaTypeOf(name),
        size: bytes.length,
        open: () => Readable.from(piecesOf(bytes)),
      };
      const start = (skill: string, paths: string[]): Promise<void> => startAfterImport(mesh.caller, skill, paths);
      // Once rows are being stored, a closed tab does not leave half a list.
      return importList(mesh, {
        ...options,
        file,
        start,
        hasSample: options.dryRun,
        signal: options.dryRun ? signal : undefined,
      });
    },
  }),
];

function* piecesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += MEGABYTE / 4) yield bytes.subarray(start, start + MEGABYTE / 4);
}

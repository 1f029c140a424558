import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import type { FileInfo } from '../../mesh/mesh.js';
import { cleanPath, idOf } from '../../mesh/paths.js';
import { mediaTypeOf } from '../../mesh/file-reading/file-text.js';
import { parseFilePath } from '../../mesh/addresses/index.js';
import { MEGABYTE } from '../body.js';
import { HttpError } from '../problem.js';
import { defineRoute } from '../route.js';
import { notFound } from './nodes.js';

const BYTES = 'application/octet-stream';
const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+$/;
const SHOWN_IN_PLACE = /^image\/(png|jpeg|gif|webp|avif)$/;
/** A page of ours could load these as code, since they come from its own origin. */
const ACTIVE = /html|script|css/;
/** What clients send when they were told no type. */
const UNSPECIFIC = [BYTES, 'application/x-www-form-urlencoded'];

const fileSchema = z.object({ name: z.string(), mediaType: z.string(), size: z.int() });

export const CONTENT_ROUTES = [
  defineRoute({
    id: 'downloadFile',
    method: 'get',
    path: '/api/content/{*path}',
    summary: 'The bytes of the file `{node}/content/{name}`',
    response: BYTES,
    async handle({ params, mesh, res }) {
      const { address, name } = fileAt(params.path);
      const file = (await mesh.file(address, name)) ?? notFound(params.path);
      describeInertly(res, file);
      await pipeline(file.open(), res);
    },
  }),
  defineRoute({
    id: 'uploadFile',
    method: 'put',
    path: '/api/content/{*path}',
    summary: 'Stores the body as the file `{node}/content/{name}`',
    upload: { mediaType: BYTES, maxBytes: 100 * MEGABYTE, noun: 'A file' },
    headers: { 'If-None-Match': '`*` replaces no file. If there is one of this name, the answer is 412.' },
    response: fileSchema,
    async handle({ params, mesh, upload, res }) {
      const { address, name } = fileAt(params.path);
      if (res.req.get('if-none-match') === '*' && (await mesh.file(address, name)))
        throw new HttpError(412, 'already_exists', `There is a file ${name} already.`);
      const declared = res.req.get('content-type')?.split(';')[0]?.trim().toLowerCase() ?? BYTES;
      const mediaType = UNSPECIFIC.includes(declared) ? mediaTypeOf(name) : declared;
      return mesh.putFile(address, { name, mediaType, data: upload() });
    },
  }),
  defineRoute({
    id: 'removeFile',
    method: 'delete',
    path: '/api/content/{*path}',
    summary: 'Takes the file `{node}/content/{name}` off its node',
    handle({ params, mesh }) {
      const { address, name } = fileAt(params.path);
      return mesh.removeFile(address, name);
    },
  }),
  defineRoute({
    id: 'listFiles',
    method: 'get',
    path: '/api/files/{*path}',
    summary: "All of a node's files",
    response: z.object({ items: z.array(fileSchema) }),
    async handle({ params, mesh }) {
      const node = (await mesh.get(cleanPath(params.path))) ?? notFound(params.path);
      return { items: await mesh.files(node.path) };
    },
  }),
];

function fileAt(path: string): { address: string; name: string } {
  const file = parseFilePath(cleanPath(path));
  if (file?.address && file.name) return file;
  throw new MeshflowError('invalid_input', `'${path}' names no file. The form is {node}/content/{file name}.`);
}

/** Files come from strangers. Only plain pictures open in the browser, and nothing runs with the viewer's cookie. */
function describeInertly(res: Response, file: FileInfo): void {
  const declared = file.mediaType.toLowerCase();
  const mediaType = MEDIA_TYPE.test(declared) && !ACTIVE.test(declared) ? declared : BYTES;
  if (!SHOWN_IN_PLACE.test(mediaType)) res.attachment(idOf(file.name));
  res.setHeader('Content-Type', mediaType);
  res.setHeader('Content-Length', file.size);
  res.setHeader('Content-Security-Policy', "sandbox; default-src 'none'");
}

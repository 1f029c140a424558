// From the bytes in a request to the references in a rehearsal's plan.
import { decodeBase64 } from '../common/base64.js';
import { MeshflowError } from '../common/errors.js';
import type { ViewEdit, MeshStore, NewFile } from '../mesh/mesh.js';
import { samePath } from '../mesh/paths.js';
import type { FileRef } from '../mesh/storage/storage.js';
import { mediaTypeOf } from '../mesh/file-reading/file-text.js';
import { checkEditBytes } from './file-limit.js';
import type { RequestedEdit } from './reports.js';

/** The plan is one document, which MongoDB limits to 16 MB. */
const MAX_FIELD_BYTES = 15 * 1024 * 1024;

interface GivenEdit extends Omit<ViewEdit, 'files'> {
  files: NewFile[];
}

export function decodeEdits(edits: RequestedEdit[]): GivenEdit[] {
  if (Buffer.byteLength(JSON.stringify(edits.map(({ fields }) => fields))) > MAX_FIELD_BYTES) {
    throw new MeshflowError(
      'too_large',
      'The `fields` of a rehearsal may have 15 MB in all. Rehearse fewer at a time.',
    );
  }
  let bytes = 0;
  return edits.map(({ path, fields = {}, files = [], removeFiles = [] }) => {
    checkDistinct(path, [...files.map(({ name }) => name), ...removeFiles]);
    const decoded = files.map(({ name, base64Content, mediaType }) => {
      const data = decodeBase64(base64Content, `The base64Content of ${name}`);
      bytes += data.length;
      checkEditBytes(bytes);
      return { name, mediaType: mediaType || mediaTypeOf(name), data };
    });
    return { path, fields, files: decoded, removeFiles };
  });
}

function checkDistinct(path: string, names: string[]): void {
  const repeated = names.find((name, index) => names.slice(0, index).some((other) => samePath(other, name)));
  if (repeated === undefined) return;
  throw new MeshflowError(
    'invalid_input',
    `The edit of ${path} names ${repeated} twice. To replace a file, give it once, under \`files\`.`,
  );
}

/** With `until` their bytes are stored. Without it the edits can be checked, but their files not read. */
export async function withFiles(store: MeshStore, given: GivenEdit[], until?: Date): Promise<ViewEdit[]> {
  const edits: ViewEdit[] = [];
  for (const edit of given) {
    edits.push({ ...edit, files: await Promise.all(edit.files.map((file) => store.holdFile(file, until))) });
  }
  return edits;
}

export function filesIn(edits: ViewEdit[]): FileRef[] {
  return edits.flatMap(({ files = [] }) => files);
}

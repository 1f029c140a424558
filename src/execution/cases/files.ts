import { MeshflowError } from '../../common/errors.js';
import { getEmail } from '../../mail/read-thread.js';
import type { Mesh, StoredFile } from '../../mesh/mesh.js';
import { cleanPath } from '../../mesh/paths.js';
import type { Course } from '../course.js';

const CONTENT = '/content/';

/** The files that a `send` names, as far as its caller may read them. */
export async function filesToSend(
  { run }: Course,
  mesh: Mesh,
  files: boolean | string[] = false,
): Promise<(StoredFile & { path: string })[]> {
  const attached = files === true && run.email ? (await getEmail(mesh, run.email)).content.attachments : [];
  const paths = Array.isArray(files)
    ? files.map(cleanPath)
    : attached.filter(({ incidental }) => !incidental).map(({ path }) => path);
  return Promise.all(
    [...new Set(paths)].map(async (path) => {
      const at = path.indexOf(CONTENT);
      const file = at > 0 ? await mesh.file(path.slice(0, at), path.slice(at + CONTENT.length)) : undefined;
      if (file) return { ...file, path };
      throw new MeshflowError('not_found', `There is no file at ${path}. Its path has the form Node/content/name.`);
    }),
  );
}

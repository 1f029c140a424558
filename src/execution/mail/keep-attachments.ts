import { SYSTEM } from '../../mesh/caller.js';
import type { FileCopy, Mesh } from '../../mesh/mesh.js';
import { idOf } from '../../mesh/paths.js';
import { attachmentKind } from '../../providers/attachment-kind.js';
import type { ThreadMail } from '../../providers/model.js';
import type { CallEntry } from '../calls/make-call.js';
import type { Course } from '../course.js';

const CHANGING_TOOLS = ['Update', 'Patch', 'EditContent'];

/** Puts the thread's PDFs and images among the files of the record that a call has made or changed. */
export async function keepAttachments(course: Course, { key, shown, wrote = [] }: CallEntry): Promise<void> {
  const [record, ...others] = wrote;
  const changedOne = CHANGING_TOOLS.includes(shown?.tool ?? '') && others.length === 0;
  if (!record || course.files.length === 0 || (shown?.tool !== 'Create' && !changedOne)) return;

  await course.enter(`${key}/files`, { label: 'Keep the attachments', pace: 'quick' }, async () => {
    if (await isShared(course.services.store.as(SYSTEM, { view: course.world.view }), record.path))
      return { data: null };
    await course.world.keepFiles(course, record.path, course.files);
    return { data: null, keptFiles: true };
  });
}

export function keptFilesOf(thread: ThreadMail[]): FileCopy[] {
  return thread
    .filter(({ direction }) => direction === 'Inbound')
    .flatMap((mail) =>
      (mail.attachments ?? []).filter(attachmentKind).map(({ path }) => ({ path: mail.path, name: idOf(path) })),
    );
}

/** A shared record, such as a count of stock, is every sender's to read. Mail writes no other that is. */
async function isShared(mesh: Mesh, path: string): Promise<boolean> {
  const node = await mesh.get(path);
  const type = node && (await mesh.type(node.nodeType));
  return type?.content?.shared === true;
}

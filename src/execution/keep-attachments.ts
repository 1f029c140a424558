import { hasCode } from '../common/errors.js';
import { SYSTEM } from '../mesh/caller.js';
import type { FileCopy, Mesh, MeshStore } from '../mesh/mesh.js';
import type { WriteRef } from '../mesh/node.js';
import { idOf } from '../mesh/paths.js';
import { attachmentKind } from '../providers/attachment-kind.js';
import type { ThreadMail } from '../providers/model.js';
import type { CallAtHand } from './call-at-hand.js';

const CHANGING_TOOLS = ['Update', 'Patch', 'EditContent'];

/** Puts the thread's PDFs and images among the files of the record that a call has made or changed. Safe to repeat. */
export async function keepAttachments(
  store: MeshStore,
  { run, call, setup }: CallAtHand,
  [record, ...others]: WriteRef[],
): Promise<void> {
  const files = filesOf(setup.briefing.thread);
  if (!record || files.length === 0 || run.rehearsal) return;
  // Not as the run, which a policy may allow to create records but not to change them.
  const mesh = store.as(SYSTEM);
  const changedOne = CHANGING_TOOLS.includes(call.name) && others.length === 0;
  if ((call.name !== 'Create' && !changedOne) || (await isShared(mesh, record.path))) return;
  await mesh.copyFiles(record.path, files).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error;
  });
}

/** A shared record, such as a count of stock, is every sender's to read. Mail writes no other that is. */
async function isShared(mesh: Mesh, path: string): Promise<boolean> {
  const node = await mesh.get(path);
  const type = node && (await mesh.type(node.nodeType));
  return type?.content?.shared === true;
}

function filesOf(thread: ThreadMail[]): FileCopy[] {
  return thread.flatMap((mail) =>
    (mail.attachments ?? []).filter(attachmentKind).map(({ path }) => ({ path: mail.path, name: idOf(path) })),
  );
}

import { hasCode } from '../common/errors.js';
import { freeName } from '../mail/intake/email-files.js';
import { SYSTEM } from '../mesh/caller.js';
import type { FileCopy, MeshStore } from '../mesh/mesh.js';
import type { WriteRef } from '../mesh/node.js';
import { idOf } from '../mesh/paths.js';
import { attachmentKind } from '../models/attachment-kind.js';
import type { ThreadMail } from '../models/model.js';
import type { CallAtHand } from './call-at-hand.js';

/** Puts the thread's PDFs and images among the files of the record that a `Create` has made. Safe to repeat. */
export async function keepAttachments(
  store: MeshStore,
  { run, call, setup }: CallAtHand,
  [record]: WriteRef[],
): Promise<void> {
  if (call.name !== 'Create' || !record || run.rehearsal) return;
  const files = filesOf(setup.briefing.thread);
  if (files.length === 0) return;
  // Not as the run, which a policy may allow to create records but not to change them.
  await store
    .as(SYSTEM)
    .copyFiles(record.path, files)
    .catch((error: unknown) => {
      if (!hasCode(error, 'not_found')) throw error;
    });
}

function filesOf(thread: ThreadMail[]): FileCopy[] {
  const taken = new Set<string>();
  return thread.flatMap((mail) =>
    (mail.attachments ?? [])
      .filter(attachmentKind)
      .map(({ path }) => ({ path: mail.path, name: idOf(path), as: freeName(idOf(path), taken) })),
  );
}

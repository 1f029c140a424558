import { unlessRefused } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { idOf } from '../../mesh/paths.js';
import type { EmailContent, ReplyStatus } from '../email.js';
import type { Mailboxes } from '../mailboxes.js';
import type { Records } from '../records.js';

export interface MailState {
  path: string;
  senderKey: string;
  status: ReplyStatus | 'Gone';
  changedAt: string;
  /** Whether its mailbox has an SMTP server. */
  canSend: boolean;
}

export async function statesOf(
  { store, records, mailboxes }: { store: MeshStore; records: Records; mailboxes: Mailboxes },
  paths: string[],
): Promise<MailState[]> {
  const dispatches = paths.length > 0 ? await records.dispatches.find({ _id: { $in: paths.map(idOf) } }).toArray() : [];
  return Promise.all(
    dispatches.map(async ({ path, senderKey, mailbox: key }) => {
      const [email, mailbox] = await Promise.all([
        store.as(SYSTEM).get<EmailContent>(path),
        mailboxes.byKey(key).catch(unlessRefused),
      ]);
      const canSend = mailbox?.content.smtp !== undefined;
      return {
        path,
        senderKey,
        canSend,
        status: email?.content?.status ?? 'Gone',
        changedAt: email?.lastModified ?? '',
      };
    }),
  );
}

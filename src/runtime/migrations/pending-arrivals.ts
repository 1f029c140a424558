import { buffer } from 'node:stream/consumers';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import { RAW_FILE, titleOf, type EmailContent } from '../../mail/email.js';
import { Identities } from '../../mail/identity/identities.js';
import { runRequestFor } from '../../mail/inbound/run-request.js';
import { triage } from '../../mail/inbound/triage.js';
import { createMailboxes } from '../../mail/mailboxes.js';
import { mandateOf } from '../../mail/mandate.js';
import { Outbox } from '../../mail/outbound/outbox.js';
import { readMessage } from '../../mail/parsing/message.js';
import { openRecords, type Arrival } from '../../mail/records.js';
import { SYSTEM } from '../../mesh/caller.js';
import { openRunCollection } from '../../runs/run-record.js';
import type { MailRunRequest } from '../../runs/run-service.js';
import { mailRecord } from '../../runs/starter.js';
import type { Migration } from './migrate.js';

/** 0.1.0 stored a message's arrival, its Email and its run one after the other, and may have been stopped in between. */
export const pendingArrivals: Migration = {
  name: 'pending-arrivals',
  async run({ db, store }) {
    const [records, runs] = await Promise.all([openRecords(db), openRunCollection(db)]);
    const { arrivals } = records;
    const system = store.as(SYSTEM);
    // The mailboxes' keys have just been pinned where they stand, so there is no rename to follow.
    const mailboxes = createMailboxes(store, new Identities(db, store, () => Promise.resolve()), records);

    async function requestFor(arrival: Arrival, email: EmailContent): Promise<MailRunRequest> {
      const { correspondent: sender, mailbox: path, subject } = email;
      try {
        const mailbox = await mailboxes.byKey(arrival.mailbox);
        const file = await system.file(arrival.email, RAW_FILE);
        if (!file) throw new MeshflowError('not_found', 'The raw message was not stored.');
        const message = await readMessage(await buffer(file.open()));
        const found = triage(message, mailbox.content, await mailboxes.ownAddresses(mailbox));
        const outbox = new Outbox(store, records);
        return await runRequestFor({ records, outbox }, { mailbox, arrival, sender, message, found });
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return {
          ...mandateOf({ path, key: arrival.mailbox, content: {} }, sender),
          ...{ id: arrival._id, email: arrival.email, thread: arrival.thread, title: titleOf(subject) },
          doubt: `Nobody has checked that the message is from ${sender}.`,
          outcome: { status: 'failed', summary: error.message },
        };
      }
    }

    const pending = await arrivals.find({ pendingSince: { $exists: true } }, { sort: { receivedAt: 1 } }).toArray();
    for (const arrival of pending) {
      const { _id } = arrival;
      if (!(await runs.findOne({ _id }))) {
        const email = (await system.get<EmailContent>(arrival.email))?.content;
        if (!email) {
          // Then it was never acknowledged either, and comes again by its own route.
          await arrivals.deleteOne({ _id });
          continue;
        }
        const engine = (await runs.findOne({}, { sort: { order: -1 } }))?.engine ?? 'builtin';
        // The sweep launches it.
        await runs.insertOne(mailRecord(await requestFor(arrival, email), { order: store.now(), engine }));
      }
      await arrivals.updateOne({ _id }, { $unset: { pendingSince: true } });
    }
    if (await arrivals.indexExists('pendingSince_1')) await arrivals.dropIndex('pendingSince_1');
  },
};

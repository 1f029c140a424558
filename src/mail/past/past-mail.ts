// Takes old mail as intake would, but into a view of the mesh, and keeps no record of it.
import { MeshflowError } from '../../common/errors.js';
import { SYSTEM, type Caller } from '../../mesh/caller.js';
import type { MeshStore, View } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { joinPath, partitionOf } from '../../mesh/paths.js';
import type { MailRunRequest } from '../../runs/run-service.js';
import { emailNamespace, RAW_FILE, threadNamespace, type EmailContent } from '../email.js';
import { layOut } from '../inbound/email-files.js';
import { emailNode, nobody, originOf, threadNode } from '../inbound/intake.js';
import type { Place } from '../inbound/placement.js';
import { requestOf, type Received } from '../inbound/run-request.js';
import { withOriginalWriter } from '../inbound/staff-forward.js';
import { triage, type Triage } from '../inbound/triage.js';
import type { Mailbox } from '../mailbox.js';
import type { Mailboxes } from '../mailboxes.js';
import type { Message } from '../parsing/message.js';
import { keyIn, senderKeyOf, type Arrival, type Records } from '../records.js';
import type { SignIn } from '../servers/sign-in.js';
import { pastFolders, type PastFolder } from './past-folders.js';

export interface PastMessage {
  /** That of its Email in the view. */
  id: string;
  message: Message;
  raw: Buffer;
  /** For one of the team's own: the id of the mail that it answers. */
  answers?: string;
}

export interface PastThread {
  /** Oldest first. */
  earlier: PastMessage[];
  last: PastMessage;
  /** The last mail answers one that another address wrote. */
  isFromOutsider: boolean;
}

interface Parts {
  store: MeshStore;
  records: Records;
  mailboxes: Mailboxes;
  signIn: SignIn;
  place: Place;
}

export class PastMail {
  constructor(private readonly parts: Parts) {}

  /** The one at this path, or the caller's only one. */
  async mailboxFor(caller: Caller, path?: string): Promise<Mailbox> {
    const { mailboxes } = this.parts;
    const all = path ? [await mailboxes.get(caller, path)] : await mailboxes.list(caller);
    const [only] = all;
    if (!only) throw new MeshflowError('not_found', 'There is no mailbox yet. Add one with "meshflow mailbox add".');
    if (all.length > 1) {
      const paths = all.slice(0, 20).map((mailbox) => mailbox.path);
      throw new MeshflowError('invalid_input', `Name the mailbox. There are: ${paths.join(', ')}.`);
    }
    return only;
  }

  async triage(mailbox: Mailbox, message: Message): Promise<Triage> {
    const { store, mailboxes } = this.parts;
    const found = triage(message, mailbox.content, await mailboxes.ownAddresses(mailbox));
    return withOriginalWriter(store, mailbox, message, found);
  }

  folders(mailbox: Mailbox, since: Date, signal?: AbortSignal): AsyncGenerator<PastFolder> {
    return pastFolders(this.parts.signIn, mailbox, since, signal);
  }

  /** The record of a message that really came in. A copy from a mail program may differ in its bytes. */
  async arrivalOf({ key }: Mailbox, message: Message, sender?: string): Promise<Partial<Arrival> | undefined> {
    const { arrivals } = this.parts.records;
    const same = await arrivals.findOne({ _id: keyIn(key, message.fingerprint) });
    if (same || !message.messageId || !sender) return same ?? undefined;
    const namesakes = await arrivals
      .find({ messageKey: keyIn(key, sender, message.messageId) }, { limit: 5 })
      .toArray();
    const system = this.parts.store.as(SYSTEM);
    for (const arrival of namesakes) {
      const { subject, date = '' } = (await system.get<EmailContent>(arrival.email))?.content ?? {};
      if (subject === message.subject && Date.parse(date) === Date.parse(message.date ?? date)) return arrival;
    }
    return undefined;
  }

  /** Gives the run that the last mail would get. Unless that ends at once, the thread is in the view. Safe to repeat. */
  async lay(mailbox: Mailbox, view: View, { earlier, last, isFromOutsider }: PastThread): Promise<MailRunRequest> {
    const space = partitionOf(mailbox.path);
    const pathOf = (id: string): string => joinPath(emailNamespace(space), id);
    const thread = joinPath(threadNamespace(space), (earlier[0] ?? last).id);
    const found = await this.triage(mailbox, last.message);
    const sender = found.writer.address ?? nobody(last.id);
    const receive = ({ id, message }: PastMessage): Received => ({
      ...{ mailbox, sender, message, found },
      arrival: {
        ...{ _id: id, mailbox: mailbox.key, senderKey: senderKeyOf(sender), turn: 1, referenceKeys: [], echoKeys: [] },
        ...{ email: pathOf(id), thread, relatedThread: isFromOutsider ? thread : undefined, receivedAt: new Date() },
      },
    });
    // The claim is what would end a wait.
    const { claim, ...request } = requestOf(receive(last), await this.parts.place(receive(last)));
    if (request.outcome) return request;

    const mesh = this.parts.store.as(SYSTEM, { view });
    // One commit a mail, since a thread is read in the order of creation.
    for (const [index, mail] of [...earlier, last].entries()) {
      const { id, message, raw, answers } = mail;
      const { content, files } = layOut(pathOf(id), message, raw);
      const origin = originOf(mail === last ? found : await this.triage(mailbox, message));
      const email = emailNode(receive(mail), { ...content, ...origin });
      const ours = answers && { direction: 'Outbound', status: 'Sent', replyTo: pathOf(answers) };
      const node = { ...email, content: { ...email.content, ...ours } };
      const nodes: NodeInput<unknown>[] = index === 0 ? [threadNode(receive(mail)), node] : [node];
      const kept = files.filter(({ name }) => mail === last || name !== RAW_FILE);
      for (const result of await mesh.createMany(nodes, { files: kept.map((file) => ({ ...file, path: pathOf(id) })) }))
        if (result instanceof MeshflowError && result.code !== 'already_exists') throw result;
    }
    return request;
  }
}

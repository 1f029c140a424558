import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { hasCode, MeshflowError, messageOf } from '../common/errors.js';
import { isUnrestricted, SYSTEM, type Caller } from '../mesh/caller.js';
import type { MeshStore } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { partitionOf, samePath } from '../mesh/paths.js';
import { reportingOutages } from '../common/mongodb/outage.js';
import type { MailRuns } from '../runs/mail-runs.js';
import type { Run } from '../runs/run-schema.js';
import type { FetchAgain } from '../runs/run-service.js';
import { connectMailbox } from './connect/connect.js';
import type { ConnectionForm, ConsentForm } from './connect/connection-form.js';
import { beginConsent, finishConsent, type ConsentAnswer } from './connect/consent.js';
import { Identities } from './identity/identities.js';
import { isMailbox } from './identity/mailbox-nodes.js';
import { createFetchAgain } from './imap/fetch-again.js';
import { takeFirstLook } from './imap/first-look.js';
import type { WatchTiming } from './imap/read-mailbox.js';
import { WatchStates, type MailboxHealth } from './imap/watch-state.js';
import { startWatcher, type Watcher } from './imap/watcher.js';
import { createIntake } from './inbound/intake.js';
import type { Place } from './inbound/placement.js';
import { SentMail } from './inbound/sent-mail.js';
import type { Mailbox, MailboxContent, MailboxNode } from './mailbox.js';
import { createMailboxes } from './mailboxes.js';
import { mandateOf, type Mandate } from './mandate.js';
import { createByHand, type ByHand } from './outbound/by-hand.js';
import { Copies } from './outbound/copies.js';
import { createDelivery, smtpAccount, type Delivery } from './outbound/delivery.js';
import { Outbox } from './outbound/outbox.js';
import { mailStaff, type StaffMail } from './outbound/staff-mail.js';
import { type MailState, statesOf } from './outbound/states.js';
import { type MailRequest, storeMail } from './outbound/store-mail.js';
import { createStoreReply, type StoreReply } from './outbound/store-reply.js';
import { readMessage } from './parsing/message.js';
import { PastMail } from './past/past-mail.js';
import type { EmailNode } from './read-thread.js';
import { followRename, openRecords, type Records } from './records.js';
import { checkConnection, type ConnectionCheck } from './servers/check-connection.js';
import type { Environment } from './servers/secrets.js';
import { createSignIn } from './servers/sign-in.js';
import { SmtpGate, type SendTiming } from './servers/smtp-gate.js';
import { Vault } from './servers/vault.js';
import { handBack } from './takeover.js';

export interface Mail extends ByHand, Omit<Delivery, 'sweep'> {
  /** Stores a raw message and starts its run. Without a path, the mailbox is found by the message's recipients. */
  ingest(caller: Caller, mailboxPath: string | undefined, raw: Buffer): Promise<Run>;
  /** The mailbox with this key, wherever it stands now. */
  mailbox(key: string): Promise<Mailbox>;
  /** What the mailbox, as it is now, lets a run do. Nothing new if it has left the run's space. */
  mandate(run: { mailboxKey: string; space: string; sender: string }): Promise<Mandate | undefined>;
  fetchAgain: FetchAgain;
  storeReply: StoreReply;
  storeMail(request: MailRequest): Promise<string>;
  mailboxAt(path: string): Promise<Mailbox>;
  /** Those that the caller may read. */
  mailboxesFor(caller: Caller): Promise<Mailbox[]>;
  mailboxesIn(space: string): Promise<Mailbox[]>;
  /** Refuses a trigger whose runs could do more than the person who last changed it. */
  checkAuthority(node: MeshNode<unknown>): Promise<void>;
  /** How outbound mail stands, wherever it is now. */
  statesOf(paths: string[]): Promise<MailState[]>;
  /** Turns a draft, or a reply that failed, to `Sending`. False if it is in another state or gone, as for a rival. */
  release(replyPath: string, change?: { by?: string; body?: string }): Promise<boolean>;
  /** Changes the text of a draft. False if it is none. */
  rewrite(replyPath: string, body: string): Promise<boolean>;
  /** Deletes a reply that has not gone out. False if it has, or may have. */
  withdraw(replyPath: string): Promise<boolean>;
  /** Refuses a reply whose mailbox cannot send. */
  requireSending(reply: EmailNode): Promise<void>;
  /** The id of the run that wrote a reply. */
  runOf(replyPath: string): Promise<string | undefined>;
  /** Sends the released replies that were interrupted or postponed. Safe to call often, from any process. */
  sweep(): Promise<void>;
  /** Reads every mailbox that has IMAP settings, sharing them with the other processes that do. */
  watch(timing?: Partial<WatchTiming>): Watcher;
  health(caller: Caller): Promise<MailboxHealth[]>;
  /** Signs in to the servers of a stored mailbox or, for admin, of settings that are not stored yet. */
  check(caller: Caller, mailbox: string | MailboxContent): Promise<ConnectionCheck>;
  /** Saves a mailbox's servers, if they let it in. */
  connect(caller: Caller, form: ConnectionForm): Promise<ConnectionCheck>;
  /** Gives the address of the provider's consent page, which sends the browser back for `finishConsent`. */
  beginConsent(caller: Caller, form: ConsentForm, baseUrl: string): Promise<string>;
  finishConsent(caller: Caller, answer: ConsentAnswer): Promise<ConnectionCheck>;
  handBack(caller: Caller, threadPath: string): Promise<void>;
  mailStaff(mailbox: Mailbox, mail: StaffMail): Promise<void>;
  /** The one that received a message or wrote a reply. */
  mailboxOf(email: EmailNode): Promise<Mailbox>;
  records: Records;
  past: PastMail;
}

export interface MailOptions {
  /** Without it, no mail belongs to a case. */
  place?: Place;
  store: MeshStore;
  db: Db;
  runs: MailRuns;
  env: Environment;
  /** Without it, no secret can be stored. */
  encryptionKey?: string;
  logger: Logger;
  sendTiming?: Partial<SendTiming>;
  restoredAt?: Date;
}

export async function createMail(options: MailOptions): Promise<Mail> {
  const { store, db, runs, env, logger, sendTiming, place = () => Promise.resolve({}) } = options;
  const records = await openRecords(db);
  const identities = new Identities(db, store, async (rename) => {
    await followRename(records, rename);
    await runs.followRename(rename);
  });
  const mailboxes = createMailboxes(store, identities, records);
  const vault = new Vault(db, env, options.encryptionKey);
  const signIn = createSignIn(db, vault);
  const states = new WatchStates(db);
  const gate = new SmtpGate(db, sendTiming);
  const outbox = new Outbox(store, records);
  const parts = {
    store,
    db,
    runs,
    logger,
    records,
    mailboxes,
    signIn,
    states,
    gate,
    outbox,
    vault,
    place,
    sentMail: new SentMail({ store, runs, records }),
    copies: new Copies({ store, records }),
  };
  const intake = createIntake(parts);
  const storeReply = createStoreReply(parts);
  const delivery = createDelivery({ ...parts, restoredAt: options.restoredAt });
  const byHand = createByHand({ ...parts, storeReply, delivery });

  // Both are made up for later if they fail, and the write stands in any case.
  const settle = (node: MailboxNode): Promise<void> =>
    identities
      .identify(node)
      .then((mailbox) => takeFirstLook(parts, mailbox))
      .catch((error: unknown) =>
        logger.warn({ mailbox: node.path, problem: messageOf(error) }, 'A mailbox is not settled'),
      );
  store.afterWrite(async (changes) => {
    await Promise.all(changes.flatMap(({ after }) => (after && isMailbox(after) ? settle(after) : [])));
  });

  async function ingest(caller: Caller, mailboxPath: string | undefined, raw: Buffer): Promise<Run> {
    const named = mailboxPath ? await mailboxes.get(caller, mailboxPath) : undefined;
    const message = await readMessage(raw);
    const mailbox = named ?? (await mailboxes.pick(caller, message.recipients));
    const space = partitionOf(mailbox.path);
    if (!(await store.as(caller).can('Create', space))) {
      throw new MeshflowError('forbidden', `Posting mail to ${mailbox.path} needs the Editor role on ${space}.`);
    }
    await mailboxes.checkAuthority(mailbox);
    const run = await intake.take(mailbox, message, raw);
    if (!run.email || samePath(partitionOf(run.email), space)) return run;
    return runs.get(caller, run.id).catch((error: unknown) => {
      if (!hasCode(error, 'not_found')) throw error;
      throw new MeshflowError('already_exists', `${mailbox.path} handled this message while it was in another space.`);
    });
  }

  async function mandate({ mailboxKey, space, sender }: Parameters<Mail['mandate']>[0]): Promise<Mandate | undefined> {
    const mailbox = await mailboxes.byKey(mailboxKey);
    if (!samePath(partitionOf(mailbox.path), space)) return undefined;
    await mailboxes.checkAuthority(mailbox);
    return mandateOf(mailbox, sender);
  }

  async function check(caller: Caller, mailbox: string | MailboxContent): Promise<ConnectionCheck> {
    if (typeof mailbox === 'string') {
      const stored = await mailboxes.get(caller, mailbox);
      if (await store.as(caller).can('Update', mailbox)) {
        return checkConnection(signIn, stored.content, (work) => gate.enter(stored, work, { isSending: false }));
      }
    } else if (isUnrestricted(caller)) return checkConnection(signIn, mailbox);
    throw new MeshflowError('forbidden', 'An Editor may test a stored mailbox, and only admin may test new settings.');
  }

  async function health(caller: Caller): Promise<MailboxHealth[]> {
    const visible = await mailboxes.list(caller);
    return states.health(visible, await gate.pauses(visible));
  }

  return {
    ingest: guarded(ingest),
    mailbox: guarded((key) => mailboxes.byKey(key)),
    mandate: guarded(mandate),
    fetchAgain: guarded(createFetchAgain({ ...parts, intake })),
    storeReply: guarded(storeReply),
    storeMail: guarded((request) => storeMail(parts, request)),
    mailboxAt: guarded((path) => mailboxes.get(SYSTEM, path)),
    mailboxesFor: guarded((caller) => mailboxes.list(caller)),
    mailboxesIn: guarded(async (space) =>
      (await mailboxes.list(SYSTEM)).filter(({ path }) => samePath(partitionOf(path), space)),
    ),
    checkAuthority: guarded((node) => mailboxes.checkAuthority(node)),
    statesOf: guarded((paths) => statesOf(parts, paths)),
    release: guarded((path, change) => outbox.release(path, change)),
    rewrite: guarded((path, body) => outbox.rewrite(path, body)),
    withdraw: guarded((path) => outbox.withdraw(path)),
    requireSending: guarded(async (reply) => void smtpAccount(await mailboxes.of(reply))),
    runOf: guarded(async (path) => (await outbox.find(path))?.runId),
    deliver: guarded(delivery.deliver),
    deliverSoon: guarded(delivery.deliverSoon),
    send: guarded(byHand.send),
    discard: guarded(byHand.discard),
    resolve: guarded(byHand.resolve),
    answer: guarded(byHand.answer),
    sweep: guarded(delivery.sweep),
    watch: (timing) => startWatcher({ ...parts, intake }, timing),
    health: guarded(health),
    check,
    connect: guarded((caller, form) => connectMailbox(parts, caller, form)),
    beginConsent: guarded((caller, form, baseUrl) => beginConsent(parts, caller, form, baseUrl)),
    finishConsent: guarded((caller, answer) => finishConsent(parts, caller, answer)),
    forward: guarded(byHand.forward),
    handBack: guarded((caller, path) => handBack(store, caller, path)),
    mailStaff: guarded((mailbox, mail) => mailStaff(parts, mailbox, mail)),
    mailboxOf: guarded((email) => mailboxes.of(email)),
    records,
    past: new PastMail(parts),
  };
}

function guarded<Args extends unknown[], Result>(
  work: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => reportingOutages(() => work(...args));
}

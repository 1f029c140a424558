import type { ClientSession, Filter } from 'mongodb';
import { SYSTEM } from '../../../mesh/caller.js';
import { BUILT_IN } from '../../../providers/model.js';
import { reasonsOfMailbox } from '../../../execution/under-review.js';
import type { MailboxContent } from '../../../mail/mailbox.js';
import { Outbox } from '../../../mail/outbound/outbox.js';
import { openRecords } from '../../../mail/records.js';
import { Prompts } from '../../../runs/prompts.js';
import {
  isOpen,
  openRunCollection,
  type RunCollection,
  type RunRecord,
  workflowIdOf,
} from '../../../runs/run-record.js';
import { SORTING_KEY, type SortingData } from '../../../runs/entry-data.js';
import { EntryLog, type Entry, tallyOf } from '../../../runs/entry-log.js';
import type { Migration, MigrationContext } from '../migrate.js';
import type { Carried } from './carried.js';
import { carryConversation } from './conversation.js';
import { inTodaysForm, powersIn, type OldSetup, type OldStep } from './old-steps.js';
import { replacedWorkflows } from './old-workflows.js';
import { carryProcedure } from './procedure.js';
import { restartRehearsals } from './rehearsals.js';
import { followDecisions, unrecordedReplies } from './replies.js';

interface Parts extends MigrationContext {
  runs: RunCollection;
  entries: EntryLog;
  prompts: Prompts;
  outbox: Outbox;
}

/** Those that are under way, and those that a retry would take up where they stopped. */
const MAY_GO_ON: Filter<RunRecord> = {
  $or: [{ status: { $ne: 'done' } }, { needsPerson: true }],
  undone: { $exists: false },
};

/**
 * Hands the runs of 0.1.0 to today's workflow. One that has had no effect starts afresh. Any other gets a journal in
 * today's form, in which all that it has done stands as done.
 */
export const openRuns: Migration = {
  name: 'open-runs',
  async run(context) {
    const { db, store } = context;
    const [runs, entries, records] = await Promise.all([openRunCollection(db), EntryLog.open(db), openRecords(db)]);
    const parts = { ...context, runs, entries, prompts: new Prompts(db), outbox: new Outbox(store, records) };
    await restartRehearsals(context, runs, entries);
    for (const _id of await runs.distinct('_id', MAY_GO_ON)) {
      const run = await runs.findOne({ _id });
      if (run) await carry(parts, run);
    }
    const log = db.collection('steps');
    if (await log.indexExists('runId_1_pass_1_turn_1')) await log.dropIndex('runId_1_pass_1_turn_1');
  },
};

async function carry(parts: Parts, run: RunRecord): Promise<void> {
  const stored = await parts.entries.of(run);
  // Only a journal in today's form counts its steps.
  if (stored.some((entry) => 'seq' in entry)) return;
  const mesh = parts.store.as(SYSTEM, { rulesAsOf: run.rulesAsOf });
  const all = [...stored, ...(await unrecordedReplies(mesh, run, stored))];
  const steps = all.map((step) => inTodaysForm(step, all));
  const setup = steps.find(({ key }) => key === 'setup')?.data as OldSetup | undefined;
  const isBuiltIn = run.engine === BUILT_IN;
  // What a model wanted to write for a mail is better left to the steps of its page.
  const keepsQuestion = run.pending !== undefined && (isBuiltIn || run.kind !== 'mail');
  if (!setup || !(keepsQuestion || (await hasHadEffects(parts, run, steps)))) {
    if (isOpen(run)) await commit(parts, run, (session) => startAfresh(parts, run, session));
    return;
  }

  const { begunCalls, concluded, ...journal } = isBuiltIn
    ? await carryProcedure({ mesh, prompts: parts.prompts }, run, steps, setup)
    : await carryConversation(parts.prompts, run, steps, setup);
  const review = run.kind === 'mail' ? await reviewOf(parts, run, steps) : {};
  const today = journalOf(run, journal, setup);
  await commit(
    parts,
    run,
    async (session) => {
      await parts.db.collection('steps').deleteMany({ runId: run._id, pass: run.pass }, { session });
      await parts.entries.insert(run._id, today, session);
      const { hasActed } = tallyOf(today, run.pass);
      const $set = { begunCalls, concluded, hasActed, ...review };
      await parts.runs.updateOne({ _id: run._id }, { $set }, { session });
    },
    keepsQuestion && !run.pending?.reply,
  );
}

async function hasHadEffects({ runs, store }: Parts, run: RunRecord, steps: OldStep[]): Promise<boolean> {
  const since = run.beganAt ?? 0;
  return (
    steps.some(({ acts, reply, wrote }) => acts || reply || wrote?.length) ||
    (await store.writtenBy(run._id)).some(({ moment }) => moment >= since) ||
    (await runs.findOne({ ancestors: run._id, order: { $gte: since } })) !== null
  );
}

async function startAfresh(
  { runs }: Parts,
  { _id, pass, beganAt, parent }: RunRecord,
  session: ClientSession,
): Promise<void> {
  if (!beganAt) return;
  // What is started for a mail keeps to the rules that the mail began under.
  const $unset = {
    beganAt: true,
    resumed: true,
    purpose: true,
    pending: true,
    ...(!parent && { rulesAsOf: true as const }),
  } as const;
  const $set = { pass: pass + 1, status: 'running', needsPerson: false, closing: false } as const;
  await runs.updateOne({ _id }, { $set, $unset }, { session });
}

/** A mail that is still at work is reviewed as its mailbox demands, unless its reply has gone already. */
async function reviewOf({ store, outbox }: Parts, run: RunRecord, steps: OldStep[]): Promise<Partial<RunRecord>> {
  const mesh = store.as(SYSTEM);
  const mailbox = (await mesh.get<MailboxContent>(run.mailbox ?? ''))?.content;
  const isPastDraft = await followDecisions({ mesh, outbox }, run, steps, mailbox?.replies === 'send');
  const purposes = run.purpose ? [run.purpose] : undefined;
  if (isPastDraft) return { purposes };
  if (!isOpen(run)) return {};
  const toReview = reasonsOfMailbox(
    { ...(mailbox as MailboxContent), ...(run.pending?.reply && { replies: 'approve' }) },
    false,
  );
  if (toReview.length === 0) return { purposes };
  const written = (await store.writtenBy(run._id)).filter(({ moment }) => moment >= (run.beganAt ?? 0));
  await store.markUnchecked(run._id, [...new Set(written.map(({ path }) => path))]);
  return { purposes, toReview };
}

function journalOf(run: RunRecord, { steps, added }: Carried, setup: OldSetup): Entry[] {
  const { briefing } = setup;
  const begin = { key: 'begin', data: powersIn(setup) };
  const request = { purpose: run.purpose, words: [], reason: '', instructions: briefing.procedure?.path };
  const sorting = { key: SORTING_KEY, data: { requests: [request] } satisfies SortingData };
  const moment = steps.at(-1)?.moment ?? 0;
  const more = [begin, ...(run.kind === 'mail' ? [sorting] : []), ...added].map((entry) => ({
    ...entry,
    pass: run.pass,
    moment,
  }));
  return [...steps, ...more].map((step, seq) => ({ ...step, seq }));
}

/**
 * Makes the change and, with it, gives an open run to a new workflow. A delegate's is started by its parent's, and that of
 * a run which waits on once the sweep finds that it has none.
 */
async function commit(
  { db, runs }: Parts,
  run: RunRecord,
  change: (session: ClientSession) => Promise<void>,
  waitsOn = false,
): Promise<void> {
  await db.client.withSession((session) =>
    session.withTransaction(async () => {
      await change(session);
      // A workflow is started before its run is marked as launched.
      if (!isOpen(run) || !(run.launched || run.holds)) return;
      const _id = workflowIdOf(run);
      await replacedWorkflows(db).updateOne({ _id }, { $set: { _id } }, { upsert: true, session });
      await runs.updateOne(
        { _id: run._id },
        {
          $set: {
            launched: waitsOn || run.delegationDepth > 0,
            execution: run.execution + 1,
            closing: false,
            checkedAt: new Date(),
          },
          $unset: { owed: true, live: true, compactedAt: true },
        },
        { session },
      );
    }),
  );
}

// Picks the sent mail that a person checks. It is a chore, so that a live mail costs nothing more.
import { namesPurpose, sendsFor, type Mailbox } from '../../mail/mailbox.js';
import { partitionOf, pathKey } from '../../mesh/paths.js';
import { mailboxKeyOf, type RunRecord } from '../../runs/run-record.js';
import { figuresOf, settingOf } from './figures.js';
import { followedIn, ruleKeys } from './followed.js';
import { standingId, type AutonomyParts, type Standing } from './records.js';
import { isTurn } from './watch.js';
import { mailboxIfAny } from './weigh.js';

const BATCH = 500;
/** For each purpose. More would only bury the team. */
const MAX_OPEN = 20;

export const UNSAMPLED = { isUnsampled: true };

export async function sampleSentMail(parts: AutonomyParts): Promise<void> {
  for (let count = BATCH; count === BATCH;) {
    const options = { sort: { order: 1 }, limit: BATCH, projection: { read: 0, wrote: 0 } } as const;
    const sent = await parts.runs.find(UNSAMPLED, options).toArray();
    count = sent.length;
    if (count === 0) return;
    for (const key of new Set(sent.map(mailboxKeyOf))) {
      const mailbox = await mailboxIfAny(parts, key);
      const own = sent.filter((run) => mailboxKeyOf(run) === key && !run.undone);
      if (mailbox) await sampleOf(parts, mailbox, own);
    }
    await parts.runs.updateMany({ _id: { $in: sent.map(({ _id }) => _id) } }, { $unset: { isUnsampled: true } });
  }
}

/** A mail that is picked for one of its purposes is the check for all of them. */
async function sampleOf(parts: AutonomyParts, mailbox: Mailbox, sent: RunRecord[]): Promise<void> {
  const { runs, standings } = parts;
  const watchedOf = ({ purposes = [] }: RunRecord): string[] =>
    [...new Set(purposes)].filter((purpose) => sendsFor(mailbox.content, [purpose]));
  const purposes = new Set(sent.flatMap(watchedOf));
  if (purposes.size === 0) return;
  const setting = await settingOf(parts, mailbox);
  const open = await openChecksOf(parts, mailbox);
  const counters = new Map<string, { _id: string; passed: number; interval: number; room: number }>();
  for (const purpose of purposes) {
    const _id = standingId(mailbox.key, purpose);
    const fresh = { $setOnInsert: { mailboxKey: mailbox.key, purpose } };
    const standing = (await standings.findOneAndUpdate({ _id }, fresh, {
      upsert: true,
      returnDocument: 'after',
    })) as Standing;
    const { interval } = await figuresOf(parts, setting, standing);
    counters.set(purpose, { _id, passed: standing.passed ?? 0, interval, room: MAX_OPEN - open(purpose) });
  }

  let rules: Set<string> | undefined;
  for (const run of sent) {
    const own = watchedOf(run).flatMap((purpose) => counters.get(purpose) ?? []);
    const isDue = own.some(({ passed, interval }) => isTurn(passed, interval));
    for (const counter of own) counter.passed = isDue ? 0 : counter.passed + 1;
    if (!isDue) continue;
    // A turn that finds no room counts as unanswered all the same, or a full list would hide that nobody looks.
    if (own.some(({ room }) => room > 0)) {
      const unchanged = { _id: run._id, execution: run.execution, undone: { $exists: false } };
      await runs.updateOne({ ...unchanged, spotCheck: { $exists: false } }, { $set: { spotCheck: 'open' } });
      for (const counter of own) counter.room -= 1;
    }
    const pass = { run, entries: await parts.entries.of(run), rulesAsOf: run.rulesAsOf ?? 0 };
    for (const purpose of watchedOf(run)) {
      const followed = await followedIn(parts, pass, purpose, (rules ??= await ruleKeys(parts)));
      await standings.updateOne(
        { _id: standingId(mailbox.key, purpose) },
        {
          $set: { ...followed, runId: run._id, dueAt: new Date() },
          $inc: { unanswered: 1 },
          $min: { unansweredSince: new Date() },
        },
      );
    }
  }
  await standings.bulkWrite(
    [...counters.values()].map(({ _id, passed }) => ({ updateOne: { filter: { _id }, update: { $set: { passed } } } })),
  );
}

/** Gives how many checks of a purpose wait. */
export async function openChecksOf({ runs }: AutonomyParts, mailbox: Mailbox): Promise<(purpose: string) => number> {
  const filter = { spotCheck: 'open' as const, space: pathKey(partitionOf(mailbox.path)) };
  const all = await runs.find(filter, { projection: { purposes: 1, mailbox: 1, mailboxKey: 1 } }).toArray();
  const own = all.filter((run) => mailbox.keys.includes(pathKey(mailboxKeyOf(run))));
  return (purpose) => own.filter(({ purposes = [] }) => purposes.some((one) => namesPurpose(one, purpose))).length;
}

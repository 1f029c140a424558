// Turns the verdicts that runs carry into evidence. Every write is safe to repeat, so any process may do it at any time.
import { hasCode } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import type { Mailbox } from '../../mail/mailbox.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Verdict } from '../../runs/verdicts.js';
import { followedIn, ruleKeys } from './followed.js';
import { wasEditedByHand } from './hand-edits.js';
import { standingId, type AutonomyParts } from './records.js';

export async function weighVerdicts(parts: AutonomyParts): Promise<void> {
  let rules: Set<string> | undefined;
  for await (const run of parts.runs.find({ 'verdicts.at': { $exists: true } })) {
    const { _id, verdicts = [] } = run;
    for (const verdict of verdicts) await weigh(parts, run, verdict, (rules ??= await ruleKeys(parts)));
    await parts.runs.updateOne({ _id, verdicts }, { $unset: { verdicts: true } });
  }
}

async function weigh(parts: AutonomyParts, run: RunRecord, verdict: Verdict, rules: Set<string>): Promise<void> {
  const { evidence, standings } = parts;
  const { pass, wasSent, at, rulesAsOf, engines } = verdict;
  const entries = await parts.entries.of({ _id: run._id, pass });
  // It has been erased meanwhile, and with it the means to tell whether its records were edited.
  if (verdict.isRight && entries.length === 0) return;
  const isRight = verdict.isRight && (wasSent || !(await wasEditedByHand(parts, run, entries, at)));
  const mailboxKey = (await mailboxIfAny(parts, verdict.mailboxKey))?.key ?? verdict.mailboxKey;

  for (const purpose of verdict.purposes) {
    const standing = standingId(mailboxKey, purpose);
    // The rules go first, so that nobody counts the evidence without them.
    const followed = await followedIn(parts, { run, entries, rulesAsOf }, purpose, rules);
    await standings.updateOne(
      { _id: standing },
      { $setOnInsert: { mailboxKey, purpose }, $set: { ...followed, runId: run._id } },
      { upsert: true },
    );
    const fixed = { standing, wasSent, rulesAsOf, engines };
    await evidence.updateOne(
      { _id: stableId(standing, run._id, String(pass)) },
      isRight ? { $setOnInsert: { ...fixed, isRight, at } } : { $setOnInsert: fixed, $set: { isRight, at } },
      { upsert: true },
    );
    const answered = wasSent && { $unset: { unanswered: true, unansweredSince: true } as const };
    await standings.updateOne({ _id: standing }, { $set: { dueAt: new Date() }, ...answered });
  }
}

export function mailboxIfAny({ mail }: AutonomyParts, key: string): Promise<Mailbox | undefined> {
  return mail.mailbox(key).catch((error: unknown) => {
    if (hasCode(error, 'not_found')) return undefined;
    throw error;
  });
}

import pLimit from 'p-limit';
import { MeshflowError } from '../../common/errors.js';
import type { DeskParts } from '../../desk/parts.js';
import type { Mailbox } from '../../mail/mailbox.js';
import type { Caller } from '../../mesh/caller.js';
import { RELEASED, withClaim } from '../../mesh/storage/claims.js';
import { cleanPath, idOf, samePath } from '../../mesh/paths.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Run } from '../../runs/run-schema.js';
import { requireSteering, signature } from '../../runs/steering.js';
import * as to from '../../runs/transitions.js';
import { apply } from '../../runs/transitions.js';
import { decideAll, due } from './decide.js';
import { overviewOf } from './overview.js';
import { openAutonomyRecords, standingId, type AutonomyParts } from './records.js';
import type { Check, Choice, PurposeAutonomy } from './reports.js';
import { sampleSentMail, UNSAMPLED } from './sample.js';
import { setSending } from './send-for.js';
import { weighVerdicts } from './weigh.js';
import { percent } from './wording.js';

/** How a purpose earns the right to send without review, and how it loses it. */
export class Autonomy {
  private readonly inTurn = pLimit(1);

  private constructor(private readonly parts: AutonomyParts) {}

  static async open(desk: DeskParts): Promise<Autonomy> {
    return new Autonomy({ ...desk, ...(await openAutonomyRecords(desk.db)) });
  }

  async list(caller: Caller, mailboxPath?: string): Promise<PurposeAutonomy[]> {
    const { parts } = this;
    const mailboxes = mailboxPath ? [await this.mailboxAt(caller, mailboxPath)] : await parts.mail.mailboxesFor(caller);
    await weighVerdicts(parts);
    const items: PurposeAutonomy[] = [];
    for (const mailbox of mailboxes) items.push(...(await overviewOf(parts, caller, mailbox)));
    return items;
  }

  async accept(caller: Caller, choice: Choice): Promise<PurposeAutonomy> {
    const { store, standings } = this.parts;
    const { mailbox, item } = await this.toChange(caller, choice);
    if (item.state === 'sends') return item;
    if (item.state !== 'offered') throw notEarned(item);
    const at = new Date();
    await standings.updateOne(
      { _id: standingId(mailbox.key, item.purpose) },
      {
        $set: { accepted: { at }, watchedSince: at },
        $unset: { passed: true, unanswered: true, unansweredSince: true },
      },
    );
    await setSending(store.as(caller), mailbox.path, item.purpose, true);
    return (await this.toChange(caller, choice)).item;
  }

  /** The count goes on, so the offer stands for as long as it is earned. */
  async takeBack(caller: Caller, choice: Choice): Promise<PurposeAutonomy> {
    const { mailbox, item } = await this.toChange(caller, choice);
    await setSending(this.parts.store.as(caller), mailbox.path, item.purpose, false);
    const [after] = await overviewOf(this.parts, caller, await this.mailboxAt(caller, mailbox.path), item.purpose);
    // Only `sendFor` may have known the name.
    return after ?? { ...item, state: 'reviewed' };
  }

  async check(caller: Caller, runId: string, { verdict, note }: Check): Promise<Run> {
    const { queries, runs, logger } = this.parts;
    const viewer = this.parts.viewerFor(caller);
    const run = await queries.record(viewer, runId);
    await requireSteering(viewer, run);
    if (verdict === 'wrong' && !note)
      throw new MeshflowError('invalid_input', 'Say in a `note` what was wrong, so that somebody can put it right.');
    const signed = { ...signature(viewer), note: note || undefined };
    if (!(await apply(runs, run, to.spotCheck(run, verdict === 'right', signed))))
      throw notOpen(await queries.record(viewer, runId));
    // A purpose that has fallen should not send one more mail. The chore makes up for a failure here.
    await this.sweep().catch((error: unknown) => logger.warn({ runId, err: error }, 'A check is not counted yet'));
    return viewer.run(run);
  }

  /** Counts new verdicts, picks checks, and acts on both. Safe to call often, from any process. */
  sweep(): Promise<void> {
    return this.inTurn(() => this.sweepOnce());
  }

  private async sweepOnce(): Promise<void> {
    const { parts } = this;
    await weighVerdicts(parts);
    const bare = { projection: { _id: 1 } };
    if (!((await parts.runs.findOne(UNSAMPLED, bare)) ?? (await parts.standings.findOne(due(), bare)))) return;
    // The counters need one process at a time.
    await withClaim(parts.turn, { filter: {}, limit: 1 }, async ([turn]) => {
      await decideAll(parts);
      await sampleSentMail(parts);
      await parts.turn.updateOne({ claim: turn?.claim }, { $unset: RELEASED });
    });
  }

  private async toChange(caller: Caller, choice: Choice): Promise<{ mailbox: Mailbox; item: PurposeAutonomy }> {
    const mailbox = await this.mailboxAt(caller, choice.mailbox);
    await weighVerdicts(this.parts);
    const [item] = await overviewOf(this.parts, caller, mailbox, idOf(choice.purpose));
    if (!item) {
      const remedy = '`meshflow autonomy` and GET /api/autonomy list those it has.';
      throw new MeshflowError('not_found', `${mailbox.path} has no purpose '${choice.purpose}'. ${remedy}`);
    }
    if (item.mayChange) return { mailbox, item };
    throw new MeshflowError('forbidden', `You may not change ${mailbox.path}. Ask admin to do this.`);
  }

  private async mailboxAt(caller: Caller, path: string): Promise<Mailbox> {
    const all = await this.parts.mail.mailboxesFor(caller);
    const mailbox = all.find((one) => samePath(one.path, cleanPath(path)));
    if (mailbox) return mailbox;
    throw new MeshflowError('not_found', `There is no mailbox at ${path}. List the mailboxes to find its path.`);
  }
}

function notEarned({ purpose, unchanged, reviews, lowerBound, bound, moreNeeded }: PurposeAutonomy): MeshflowError {
  return new MeshflowError(
    'conflict',
    `'${purpose}' has not earned this. Under the present rules and model ${unchanged} of ${reviews} reviews changed ` +
      `nothing, which proves ${percent(lowerBound)} where ${percent(bound)} is needed. It takes ${moreNeeded} more in a row.`,
  );
}

function notOpen({ _id, spotChecked }: RunRecord): MeshflowError {
  const cause = spotChecked ? `${spotChecked.by} has already checked run ${_id}` : `Run ${_id} does not await a check`;
  return new MeshflowError('conflict', `${cause}. Nothing was done.`);
}

// What follows from new evidence, or from the lack of it: an offer, a warning or a withdrawal.
import { filterAsync } from '../../common/filter-async.js';
import { raise } from '../../desk/notices.js';
import { withdrawalMark } from '../../hindsight/withdrawal-mark.js';
import { isUnrestricted, SYSTEM } from '../../mesh/caller.js';
import { lowerBound } from './bound.js';
import { figuresOf, sendsByOffer, settingOf, UNWATCHED, unwatchedFrom, type Figures, type Setting } from './figures.js';
import type { AutonomyParts, Standing, Withdrawal } from './records.js';
import { setSending } from './send-for.js';
import { fallIn, type Fall } from './watch.js';
import { mailboxIfAny } from './weigh.js';
import { percent } from './wording.js';

const LATEST_CHECKS = 2_000;
/** A rule that none of so many runs has followed no longer restarts the count, until one does. */
const FORGET_AFTER = 200;

export const due = (): { dueAt: { $lte: Date } } => ({ dueAt: { $lte: new Date() } });

export async function decideAll(parts: AutonomyParts): Promise<void> {
  const { standings, logger } = parts;
  for (const standing of await standings.find(due()).toArray()) {
    try {
      const mailbox = await mailboxIfAny(parts, standing.mailboxKey);
      const dueAt = mailbox && (await decide(parts, await settingOf(parts, mailbox), standing));
      const next = dueAt ? { $set: { dueAt } } : { $unset: { dueAt: true as const } };
      await standings.updateOne({ _id: standing._id, dueAt: standing.dueAt }, next);
    } catch (error) {
      logger.warn({ purpose: standing.purpose, err: error }, 'Whether a purpose may send is not decided yet');
    }
  }
}

/** Gives when to look again although nothing happens. */
async function decide(parts: AutonomyParts, setting: Setting, standing: Standing): Promise<Date | undefined> {
  const { _id, purpose, withdrawal } = standing;
  const { address } = setting.mailbox.content;
  if (withdrawal?.isOwed) return void (await finishWithdrawal(parts, setting, standing, withdrawal));
  const figures = await figuresOf(parts, setting, standing);
  await forgetUnfollowed(parts, standing, figures);
  const fall = await fallOf(parts, setting, standing);

  if (!figures.sends) {
    // Whoever lets it send after this has been able to see these checks.
    const $set = fall ? { watchedSince: new Date() } : {};
    await parts.standings.updateOne({ _id }, { $set, $unset: { unanswered: true, unansweredSince: true } });
    if (!figures.isEarned) return undefined;
    const { right, wrong } = figures.count;
    const text =
      `'${purpose}' has earned the right to send from ${address}.\n${right} of ${right + wrong} were confirmed ` +
      `unchanged, so it is right at least ${percent(lowerBound(figures.count))} of the time.`;
    return void (await tellOnce(parts, setting, standing, 'offer', { occasion: `${figures.restart?.moment}`, text }));
  }
  if (fall) {
    const reason = `${fall.wrong} of ${fall.checks} checks in a row found '${purpose}' wrong, which is too many for a bound of ${percent(setting.bound)}.`;
    return void (await withdraw(parts, setting, standing, reason));
  }

  const unwatched = unwatchedFrom(standing, setting);
  if (!unwatched || unwatched > new Date()) return unwatched;
  const reason = `Nobody has answered a check of '${purpose}' for ${UNWATCHED.days} days.`;
  // An offer is accepted on the promise of checks. A team that wrote `sendFor` itself has made none.
  if (sendsByOffer(setting, standing)) return void (await withdraw(parts, setting, standing, reason));
  const text = `'${purpose}' sends from ${address} with nobody watching.\n${reason} It goes on sending.`;
  return void (await tellOnce(parts, setting, standing, 'unwatched', { occasion: unwatched.toISOString(), text }));
}

/** A change of the rules does not start it afresh, or a purpose that is edited daily could fail for ever. */
async function fallOf({ evidence }: AutonomyParts, { bound }: Setting, standing: Standing): Promise<Fall | undefined> {
  const { _id, watchedSince = new Date(0), withdrawal } = standing;
  const begun = { rulesAsOf: { $gte: (withdrawal?.at.getTime() ?? 0) * 1000 } };
  const checks = await evidence
    .find({ standing: _id, wasSent: true, at: { $gte: watchedSince }, ...begun })
    .sort({ at: -1 })
    .limit(LATEST_CHECKS)
    .toArray();
  return fallIn(checks.map(({ isRight }) => isRight).reverse(), bound);
}

/** It is stored first, so a crash delays it and loses nothing. */
async function withdraw(parts: AutonomyParts, setting: Setting, standing: Standing, reason: string): Promise<void> {
  const withdrawal = { at: new Date(), reason, isOwed: true };
  await parts.standings.updateOne(
    { _id: standing._id },
    {
      $set: { withdrawal, restart: { moment: parts.store.now(), cause: 'withdrawal' }, watchedSince: withdrawal.at },
      $unset: { accepted: true, passed: true, unanswered: true, unansweredSince: true },
    },
  );
  await finishWithdrawal(parts, setting, standing, withdrawal);
}

async function finishWithdrawal(
  parts: AutonomyParts,
  setting: Setting,
  standing: Standing,
  { at, reason }: Withdrawal,
): Promise<void> {
  const { path, content, lastModifiedBy } = setting.mailbox;
  // A mailbox reaches no further than whoever last changed it, and the platform must not lend it more.
  const onBehalfOf = isUnrestricted({ userId: lastModifiedBy }) ? undefined : lastModifiedBy;
  const mesh = parts.store.as(SYSTEM, { runId: withdrawalMark(reason), onBehalfOf });
  await setSending(mesh, path, standing.purpose, false);
  const outcome =
    content.replies === 'send'
      ? `'${standing.purpose}' has left sendFor, but ${content.address} has replies: send and goes on sending it.`
      : `'${standing.purpose}' no longer sends from ${content.address}, and is reviewed again.`;
  await tell(parts, setting, standing, { occasion: at.toISOString(), text: `${outcome}\n${reason}` });
  await parts.standings.updateOne({ _id: standing._id }, { $unset: { 'withdrawal.isOwed': true } });
}

interface News {
  occasion: string;
  text: string;
}

async function tellOnce(
  parts: AutonomyParts,
  setting: Setting,
  standing: Standing,
  topic: keyof NonNullable<Standing['told']>,
  news: News,
): Promise<void> {
  if (standing.told?.[topic] === news.occasion) return;
  await tell(parts, setting, standing, news);
  await parts.standings.updateOne({ _id: standing._id }, { $set: { [`told.${topic}`]: news.occasion } });
}

/** Tells those who work at the mailbox. */
async function tell(parts: AutonomyParts, { mailbox }: Setting, standing: Standing, news: News): Promise<void> {
  const { runs, store } = parts;
  const run = await runs.findOne({ _id: standing.runId ?? '' });
  if (!run) return;
  const team = await filterAsync((await store.people()).all(), (person) =>
    store.as(person).can('Update', mailbox.path),
  );
  const notice = { kind: 'autonomy', occasion: `${standing._id} ${news.occasion}`, text: news.text } as const;
  // It says nothing of the sender, so their erasure leaves it.
  await raise(parts, { ...run, sender: undefined }, notice, team);
}

async function forgetUnfollowed({ standings }: AutonomyParts, standing: Standing, figures: Figures): Promise<void> {
  const { restart, count } = figures;
  if (!restart || count.right + count.wrong < FORGET_AFTER) return;
  for (const [id, moment] of Object.entries(standing.followedAt ?? {})) {
    if (moment >= restart.moment) continue;
    // The restart is kept, since the forgotten rule may be its cause.
    await standings.updateOne(
      { _id: standing._id, [`followedAt.${id}`]: moment },
      { $set: { restart }, $unset: { [`followed.${id}`]: true, [`followedAt.${id}`]: true } },
    );
  }
}

// What the evidence says of a purpose under the present rules and model.
//
// A change is a cut in time: all runs that began before it are left out, right and wrong alike, whichever branch they
// took. Leaving out only those that read the changed page would drop its failures and keep the other successes.
import { isDeepStrictEqual } from 'node:util';
import { DAY_MS } from '../../common/durations.js';
import { mailboxSchema, sendsFor, type Mailbox, type MailboxContent } from '../../mail/mailbox.js';
import type { PurposeContent } from '../../mail/node-types.js';
import { purposesOf } from '../../mail/purposes.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshNode, NodeVersion } from '../../mesh/node.js';
import { partitionOf, pathKey, samePath } from '../../mesh/paths.js';
import { enginesOf } from '../../providers/model.js';
import { proves, type Count } from './bound.js';
import type { AutonomyParts, Restart, Standing } from './records.js';
import { CALM_AFTER, checkInterval } from './watch.js';

const DEFAULTS = { bound: 0.95, checkEvery: 10 };
/** The settings of a mailbox that change what its runs do. */
const BEARING = ['agent', 'writes', 'tools', 'approve'] as const;
/** With so many checks asked for, and none answered for so long, nobody is watching. */
export const UNWATCHED = { checks: 5, days: 7 };

/** What all the purposes of a mailbox share. */
export interface Setting {
  mailbox: Mailbox;
  bound: number;
  checkEvery: number;
  purposes: MeshNode<PurposeContent>[];
  /** Newest first. */
  versions: NodeVersion[];
}

export interface Figures {
  count: Count;
  /** The part of the count that had gone out unreviewed. */
  sent: Count;
  restart?: Restart;
  /** Some evidence is older than that. */
  hasLeftOut: boolean;
  sends: boolean;
  isEarned: boolean;
  interval: number;
}

export async function settingOf({ store }: AutonomyParts, mailbox: Mailbox): Promise<Setting> {
  const mesh = store.as(SYSTEM);
  const [purposes, versions] = await Promise.all([
    purposesOf(mesh, partitionOf(mailbox.path)),
    mesh.versions(mailbox.path),
  ]);
  // An import may have stored a bound that no count can prove.
  const { bound = DEFAULTS.bound, checkEvery = DEFAULTS.checkEvery } =
    mailboxSchema.shape.autonomy.safeParse(mailbox.content.autonomy).data ?? {};
  return { mailbox, bound, checkEvery, purposes, versions };
}

export async function figuresOf(parts: AutonomyParts, setting: Setting, standing: Standing): Promise<Figures> {
  const { evidence } = parts;
  const restart = await restartOf(parts, setting, standing);
  const since = restart?.moment ?? 0;
  const present = { standing: standing._id, rulesAsOf: { $gte: since } };
  const groups = await evidence
    .aggregate<{ _id: { isRight: boolean; wasSent: boolean }; size: number; last: Date }>([
      { $match: present },
      { $group: { _id: { isRight: '$isRight', wasSent: '$wasSent' }, size: { $sum: 1 }, last: { $max: '$at' } } },
    ])
    .toArray();
  const countOf = (some: typeof groups): Count => {
    const sum = (isRight: boolean): number =>
      some.reduce((total, { _id, size }) => total + (_id.isRight === isRight ? size : 0), 0);
    return { right: sum(true), wrong: sum(false) };
  };
  const lastWrong = new Date(Math.max(0, ...groups.map(({ _id, last }) => (_id.isRight ? 0 : last.getTime()))));
  const [rightInARow, older] = await Promise.all([
    evidence.countDocuments({ ...present, at: { $gt: lastWrong } }, { limit: CALM_AFTER }),
    evidence.findOne({ standing: standing._id, rulesAsOf: { $lt: since } }),
  ]);
  const count = countOf(groups);
  return {
    ...{ count, sent: countOf(groups.filter(({ _id }) => _id.wasSent)), restart, hasLeftOut: older !== null },
    sends: sendsFor(setting.mailbox.content, [standing.purpose]),
    isEarned: proves(count, setting.bound),
    interval: checkInterval(setting.checkEvery, rightInARow),
  };
}

async function restartOf(parts: AutonomyParts, setting: Setting, standing: Standing): Promise<Restart | undefined> {
  const followed = Object.values(standing.followed ?? {});
  const own = setting.purposes.filter(({ id }) => samePath(id, standing.purpose)).map(({ path }) => pathKey(path));
  const rule = await parts.store.lastChange({
    keys: [...own, ...followed.filter(({ isTop }) => !isTop).map(({ key }) => key)],
    tops: followed.filter(({ isTop }) => isTop).map(({ key }) => key),
  });
  const edit = lastBearingEdit(setting.versions);
  const known = latest([
    standing.restart,
    rule && { ...rule, cause: 'rule' },
    edit && { moment: edit.moment, path: edit.path, cause: 'mailbox' },
  ]);
  const engines = { $ne: enginesOf(parts.providers.serving) };
  const other = await parts.evidence.findOne(
    { standing: standing._id, rulesAsOf: { $gte: known?.moment ?? 0 }, engines },
    { sort: { rulesAsOf: -1 } },
  );
  return other ? { moment: other.rulesAsOf + 1, cause: 'model' } : known;
}

function latest(restarts: (Restart | undefined)[]): Restart | undefined {
  return restarts.filter((one) => one !== undefined).sort((one, other) => other.moment - one.moment)[0];
}

const contentOf = ({ node }: NodeVersion): MailboxContent => (node.content ?? {}) as MailboxContent;

function lastBearingEdit(versions: NodeVersion[]): NodeVersion | undefined {
  return versions.find((version, index) => {
    const before = versions[index + 1];
    return before && BEARING.some((name) => !isDeepStrictEqual(contentOf(version)[name], contentOf(before)[name]));
  });
}

/** False if the purpose has left `sendFor` since its offer was accepted, and so is there by hand. */
export function sendsByOffer({ versions }: Setting, { accepted, purpose }: Standing): boolean {
  const since = versions.filter(({ changedAt }) => accepted && new Date(changedAt) >= accepted.at);
  return since.length > 0 && since.every((version) => sendsFor(contentOf(version), [purpose]));
}

/** From when nobody is watching, unless a check is answered by then. */
export function unwatchedFrom(
  { unanswered = 0, unansweredSince }: Standing,
  { checkEvery }: Setting,
): Date | undefined {
  if (checkEvery === 0 || unanswered < UNWATCHED.checks || !unansweredSince) return undefined;
  return new Date(unansweredSince.getTime() + UNWATCHED.days * DAY_MS);
}

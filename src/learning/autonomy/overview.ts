import { isAdminsMatter } from '../../mail/node-types.js';
import type { Mailbox } from '../../mail/mailbox.js';
import { isUnrestricted, type Caller } from '../../mesh/caller.js';
import { idOf, pathKey, samePath } from '../../mesh/paths.js';
import { dateOf } from '../../mesh/storage/clock.js';
import type { Viewer } from '../../runs/visibility.js';
import { lowerBound, moreNeeded } from './bound.js';
import { figuresOf, settingOf, unwatchedFrom } from './figures.js';
import { standingId, type AutonomyParts, type Restart } from './records.js';
import type { PurposeAutonomy } from './reports.js';
import { openChecksOf } from './sample.js';

/** A mailbox's purposes, and what else it reviews or sends, such as a trigger's work. With `only`, that one. */
export async function overviewOf(
  parts: AutonomyParts,
  caller: Caller,
  mailbox: Mailbox,
  only?: string,
): Promise<PurposeAutonomy[]> {
  const viewer = parts.viewerFor(caller);
  const [setting, stored, open, mayChange] = await Promise.all([
    settingOf(parts, mailbox),
    parts.standings.find({ mailboxKey: mailbox.key }).toArray(),
    openChecksOf(parts, mailbox),
    mayChangeMailbox(parts, caller, mailbox),
  ]);
  const readable = await viewer.readable(setting.purposes);
  const others = [...(mailbox.content.sendFor ?? []).map(idOf), ...stored.map(({ purpose }) => purpose)].filter(
    (name) => !setting.purposes.some(({ id }) => samePath(id, name)),
  );
  const names = new Map([...others, ...readable.map(({ id }) => id)].map((name) => [pathKey(name), name]));
  const shown = [...names.values()].filter((name) => only === undefined || samePath(name, only)).sort();

  const items: PurposeAutonomy[] = [];
  for (const purpose of shown) {
    const _id = standingId(mailbox.key, purpose);
    const standing = stored.find((one) => one._id === _id) ?? { _id, mailboxKey: mailbox.key, purpose };
    const { count, sent, restart, hasLeftOut, sends, isEarned, interval } = await figuresOf(parts, setting, standing);
    const { withdrawal } = standing;
    const unwatched = unwatchedFrom(standing, setting);
    items.push({
      ...{ mailbox: mailbox.path, address: mailbox.content.address, purpose },
      state: sends ? 'sends' : isEarned ? 'offered' : 'reviewed',
      ...{ reviews: count.right + count.wrong, unchanged: count.right },
      ...{ lowerBound: lowerBound(count), bound: setting.bound, moreNeeded: moreNeeded(count, setting.bound) },
      restarted:
        restart && hasLeftOut
          ? { at: dateOf(restart.moment).toISOString(), reason: await inWords(viewer, restart) }
          : undefined,
      withdrawn: withdrawal && { at: withdrawal.at.toISOString(), reason: withdrawal.reason },
      checks: {
        ...{ every: interval, open: open(purpose), ...sent },
        isUnwatched: sends && unwatched !== undefined && unwatched <= new Date(),
      },
      sendsAll: mailbox.content.replies === 'send',
      mayChange,
    });
  }
  return items;
}

async function mayChangeMailbox({ store }: AutonomyParts, caller: Caller, mailbox: Mailbox): Promise<boolean> {
  if (caller.isReadOnly) return false;
  return isUnrestricted(caller) || (!isAdminsMatter(mailbox) && store.as(caller).can('Update', mailbox.path));
}

async function inWords(viewer: Viewer, { cause, path = '' }: Restart): Promise<string> {
  if (cause === 'rule') return `${(await viewer.readable([{ path }]))[0]?.path ?? 'A rule'} was changed.`;
  return {
    mailbox: "The mailbox's agent, writes, tools or approvals were changed.",
    model: 'Another model served until then.',
    withdrawal: 'It lost the right to send.',
  }[cause];
}

import type { Document } from 'mongodb';
import { pathKey } from '../mesh/paths.js';
import { nextMoment } from '../mesh/storage/clock.js';
import { renamed, renamedFields, type Rename } from '../mesh/storage/renamed.js';
import { OPEN, type RunCollection } from './run-record.js';

/** The runs of a space's mail go where the mail has gone. Safe to repeat. */
export async function followRename(runs: RunCollection, rename: Rename): Promise<void> {
  const ofMail = {
    space: pathKey(rename.from),
    createdAt: { $lte: rename.at },
    'caller.confinement': { $exists: true },
  };
  const each = (list: string): Document => ({ $map: { input: list, in: renamed(rename, '$$this') } });
  await runs.updateMany({ ...ofMail, 'pending.reply': { $exists: true } }, [
    { $set: renamedFields(rename, 'pending.reply') },
  ]);
  await runs.updateMany({ ...ofMail, cause: { $exists: true } }, [
    { $set: renamedFields(rename, 'cause.case', 'cause.page', 'cause.trigger', 'cause.record') },
  ]);
  // At the moment that it was pinned to, the new space had no rules.
  await runs.updateMany({ ...ofMail, ...OPEN, rulesAsOf: { $exists: true } }, { $set: { rulesAsOf: nextMoment() } });
  await runs.updateMany(ofMail, [
    {
      $set: {
        ...renamedFields(rename, 'home', 'email', 'thread', 'relatedThread', 'contextPath', 'mailbox'),
        ...renamedFields(rename, 'agentName', 'caller.userId', 'caller.confinement.space'),
        ...renamedFields(rename, 'case', 'outsiderTo'),
        mails: { $ifNull: [each('$mails'), '$$REMOVE'] },
        'caller.confinement.writes': each('$caller.confinement.writes'),
        replies: each('$replies'),
        mailboxKey: { $ifNull: ['$mailboxKey', '$mailbox'] },
        recountAt: '$$NOW',
        space: { $literal: pathKey(rename.to) },
      },
    },
  ]);
}

import { makePrivate } from '../../runs/place.js';
import type { RunRecord } from '../../runs/run-record.js';
import type { Migration } from './migrate.js';

/** 0.1.0 showed all runs of a thread in a user's home to the readers of the node that its first question was about. */
export const privateChats: Migration = {
  name: 'private-chats',
  async run({ db }) {
    const runs = db.collection<RunRecord>('runs');
    const home = { $concat: ['$caller.userId', '/_Thread/'] };
    const chats = runs.aggregate<{ _id: string }>(
      [
        { $match: { kind: 'task', thread: { $exists: true }, rehearsal: { $exists: false } } },
        {
          $group: {
            _id: '$thread',
            // A question either started a run, or joined one.
            questions: { $sum: { $add: [1, { $size: { $filter: { input: '$inbox', cond: '$$this.id' } } }] } },
            isAtHome: { $max: { $eq: [{ $indexOfCP: ['$thread', home] }, 0] } },
          },
        },
        { $match: { isAtHome: true, questions: { $gt: 1 } } },
        // A delegate's thread lies below its parent's, and follows it.
        { $sort: { _id: 1 } },
      ],
      { allowDiskUse: true },
    );
    for await (const { _id: thread } of chats) await makePrivate(runs, thread);
  },
};

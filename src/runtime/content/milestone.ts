import type { Db } from 'mongodb';

interface Milestone {
  isReached(): Promise<boolean>;
  reach(): Promise<void>;
}

/** Something that is done once in a database's life. Record it after the work, which must be safe to repeat. */
export function milestone(db: Db, name: string): Milestone {
  const milestones = db.collection<{ _id: string; at: Date }>('milestones');
  return {
    isReached: async () => (await milestones.findOne({ _id: name })) !== null,
    async reach() {
      await milestones.updateOne({ _id: name }, { $setOnInsert: { at: new Date() } }, { upsert: true });
    },
  };
}

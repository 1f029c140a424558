import type { Proposal, ProposalList } from '../../src/learning/proposals/reports.js';
import type { Rehearsal } from '../../src/hindsight/reports.js';
import type { Shop } from '../review/shop.js';
import { until } from '../support/work.js';

/** Without waiting for the chore's next round, or for more corrections in the row. */
export async function learnt(shop: Pick<Shop, 'platform' | 'json'>, status = 'ready'): Promise<Proposal[]> {
  const { proposals, connections } = shop.platform;
  const list = await until(async () => {
    await proposals.chore();
    await connections.db.collection('topics').updateMany({ dueAt: { $exists: true } }, { $set: { dueAt: new Date() } });
    const found: ProposalList = await shop.json(`/api/proposals?status=${status}`);
    return (!found.isLearning || found.heldUp !== undefined) && found;
  });
  return list.items;
}

export const rehearse = (shop: Shop, json: object): Promise<Rehearsal> =>
  shop.json('/api/rehearsals?wait=60', { json });

export async function decide(
  shop: Shop,
  { id }: Proposal,
  what: string,
  json = {},
  user: keyof Shop['users'] = 'anna',
) {
  const response = await shop.users[user](`/api/proposals/${id}/${what}`, { json });
  return { ...((await response.json()) as Proposal), code: response.status };
}

import { TOKENS_NAMESPACE } from '../types/access-types.js';
import { isHome } from '../rights/people.js';
import type { Context } from '../context.js';
import { pathKey } from '../paths.js';
import { at } from '../query/index.js';
import type { Storage, Stored } from '../storage/storage.js';
import type { PlannedChange } from '../storage/planned-change.js';

/**
 * Adds what goes with each person whose `User` node these changes take away: their grants, memberships and tokens.
 * All of it is one commit, so no crash can leave a part. Whoever may remove the person needs no further right.
 */
export async function withDepartures(
  { storage, people: load }: Context,
  planned: PlannedChange[],
): Promise<PlannedChange[]> {
  const leavers = planned.flatMap(({ before, after }) =>
    before && isHome(before.node) && !(after && isHome(after)) ? [before.node.id] : [],
  );
  if (leavers.length === 0) return planned;

  const people = await load();
  const holdings = leavers.flatMap((id) => people.holdingsOf(id)).map(({ path }) => pathKey(path));
  const ended = [...(await storage.get(holdings)).values(), ...(await tokensOf(storage, leavers))];
  // A home that is moved would take its owner's grants along.
  const kept = planned.filter(({ after }) => !after || !leavers.some((id) => people.isHolding(after, id)));
  const written = new Set(kept.map(({ before }) => before?.node.path));
  return [...kept, ...ended.filter(({ node }) => !written.has(node.path)).map((before) => ({ before }))];
}

async function tokensOf(storage: Storage, userIds: string[]): Promise<Stored[]> {
  const tokens: Stored[] = [];
  for (let after: string | undefined = ''; after !== undefined;) {
    const stretch = await storage.scan({ top: pathKey(TOKENS_NAMESPACE), after, restriction: at(userIds, 'mainNode') });
    tokens.push(...stretch.items);
    after = stretch.after;
  }
  return tokens;
}

import type { Db } from 'mongodb';
import type { Logger } from 'pino';
import { tokenSchema, TOKENS_NAMESPACE } from '../../mesh/types/access-types.js';
import { isHome, PUBLIC, reservationOf, type Tenancy } from '../../mesh/rights/people.js';
import { ADMIN, SYSTEM } from '../../mesh/caller.js';
import type { Mesh, MeshStore } from '../../mesh/mesh.js';
import type { MeshNode, Moment, NodeVersion } from '../../mesh/node.js';
import { pathKey, samePath } from '../../mesh/paths.js';
import { dateOf } from '../../mesh/storage/clock.js';
import { META, type MetaDocument, type VersionDocument } from '../../mesh/storage/collections.js';
import { searchAll } from '../../mesh/search-all.js';
import type { Migration, MigrationContext } from './migrate.js';

/**
 * 0.1.0 knew a person by their id alone. It kept a removed person's grants, gave tokens to ids without a `User` node,
 * and let a person have any id. Each step works from the history of the roots, so it can be repeated.
 */
export const removedPeople: Migration = {
  name: 'removed-people',
  async run(context) {
    const mesh = context.store.as(SYSTEM);
    await adoptOwnersOfTokens(context, mesh);
    for (const id of await idsEverHeld(context.db)) {
      if (id === ADMIN.userId) continue;
      await freeReservedId(context, mesh, id);
      await recordTenancy(context.db, id, await mesh.versions(id));
      await endOldHoldings(context, mesh, id);
      await markOwnWork(context, id);
    }
    await endOldTokens(context, mesh);
  },
};

const momentOf = (time: string): Moment => Date.parse(time) * 1000 + 999;

async function tokensIn(mesh: Mesh): Promise<(ReturnType<typeof tokenSchema.parse> & { path: string })[]> {
  const { nodes } = await searchAll(mesh, `namespace:${TOKENS_NAMESPACE} nodeType:ApiToken`, { max: Infinity });
  return nodes.flatMap(({ path, content }) => {
    const token = tokenSchema.safeParse(content).data;
    return token ? [{ ...token, path }] : [];
  });
}

/** The moments at which a root became a person's home, and stopped being one. */
function comingsAndGoings(history: NodeVersion[]): { arrivals: NodeVersion[]; departures: Moment[] } {
  const versions = history.toReversed();
  const isHomeAt = (version?: NodeVersion): boolean =>
    !!version && version.operation !== 'delete' && isHome(version.node);
  const turns = versions.filter((version, index) => isHomeAt(version) !== isHomeAt(versions[index - 1]));
  return {
    arrivals: turns.filter(isHomeAt),
    departures: turns.filter((version) => !isHomeAt(version)).map(({ moment }) => moment),
  };
}

/**
 * An id that was let in by a token alone gets its `User` node: the token goes on working, and nobody else can be given
 * the id. If none of its tokens works any more, that user is then removed, with all that was granted to the id.
 */
async function adoptOwnersOfTokens({ store, logger }: MigrationContext, mesh: Mesh): Promise<void> {
  const tokens = await tokensIn(mesh);
  for (const id of new Map(tokens.map(({ userId }) => [pathKey(userId), userId])).values()) {
    const history = await mesh.versions(id);
    const left = comingsAndGoings(history).departures.at(-1) ?? 0;
    const own = tokens.filter(({ userId, createdAt }) => samePath(userId, id) && momentOf(createdAt) > left + 999);
    if (own.length === 0) continue;
    if (!(await mesh.get(id)) && (await isFree(store, id))) {
      await mesh.load([{ id, name: id, nodeType: 'User' }]);
      logger.warn({ userId: id }, 'Added a user for an id that had tokens and no User node');
    }
    const works = own.some(({ isRevoked, expiresAt = '9999' }) => !isRevoked && Date.parse(expiresAt) > Date.now());
    if (!works && (await mesh.get(id))?.createdBy === SYSTEM.userId) await remove(mesh, logger, id);
  }
}

/** Threads are no obstacle: they are the id's own, and `branches` does not list them. */
async function isFree(store: MeshStore, id: string): Promise<boolean> {
  if (reservationOf(id) || (await store.people()).isGroup(id)) return false;
  return (await store.as(SYSTEM).branches(id, { limit: 1 })).length === 0;
}

async function idsEverHeld(db: Db): Promise<Set<string>> {
  const roots = { _id: { $regex: '^[^/]+$' }, node: { $regex: '"nodeType":"(NodeType/)?User"', $options: 'i' } };
  const versions = await db
    .collection<VersionDocument>('versions')
    .find(roots, { projection: { _id: 1 } })
    .toArray();
  return new Set(versions.map(({ _id }) => _id.slice(0, _id.lastIndexOf(' '))));
}

/** The home becomes a space and keeps what is in it, which for `Agent` or `Skill` is everybody's. */
async function freeReservedId({ logger }: MigrationContext, mesh: Mesh, id: string): Promise<void> {
  const root = reservationOf(id) ? await mesh.get(id) : undefined;
  if (!root || !isHome(root)) return;
  await mesh.edit(id, (node) => ({ ...node, nodeType: 'Space' }));
  logger.warn({ userId: root.id }, 'Removed a person whose id is reserved. Invite them under another name');
}

async function recordTenancy(db: Db, id: string, history: NodeVersion[]): Promise<void> {
  const { arrivals, departures } = comingsAndGoings(history);
  const arrival = arrivals.at(-1);
  // A user who was adopted above had been here since whatever stood at the root before.
  const vacatedAt = history.find(({ version }) => version === (arrival?.version ?? 0) - 1)?.moment ?? 0;
  const arrivedAt = arrival?.changedBy === SYSTEM.userId ? vacatedAt + 1 : (arrival?.moment ?? 0);
  const since = reservationOf(id) ? 0 : Math.max(arrivedAt, (departures.at(-1) ?? -1) + 1);
  await db.collection<Tenancy>('tenancies').replaceOne({ _id: id }, { departures, since }, { upsert: true });
  await db.collection<MetaDocument>('meta').updateOne(META, { $inc: { accessEpoch: 1 } });
}

async function endOldHoldings({ store, logger }: MigrationContext, mesh: Mesh, id: string): Promise<void> {
  const history = await mesh.versions(id);
  const { arrivals, departures } = comingsAndGoings(history);
  const left = departures.at(-1);
  if (left === undefined) return;
  if (samePath(id, PUBLIC)) {
    for (const arrival of arrivals) await endGrantsMeantForOne(mesh, logger, arrival);
  }
  for (const node of (await store.people()).holdingsOf(id)) {
    if (await wasGivenBefore(mesh, node, left)) await remove(mesh, logger, node.path);
  }
  // A run that outlived its person put its answer where the thread had been.
  for (const thread of await mesh.branches(`${id}/_Thread`, { limit: Infinity })) {
    const path = `${id}/_Thread/${thread}`;
    if (!(await mesh.get(path))) await remove(mesh, logger, path);
  }
}

/** A move gives a grant a new date, but it was not given anew. */
async function wasGivenBefore(
  mesh: Mesh,
  { path, version }: Pick<MeshNode, 'path' | 'version'>,
  moment: Moment,
): Promise<boolean> {
  const written = await mesh.version(path, version);
  return written?.movedFrom ? wasGivenBefore(mesh, written.movedFrom, moment) : (written?.moment ?? 0) < moment;
}

/** The portal spelled a person's id `public` and everybody `Public`, which is all that tells their grants apart. */
async function endGrantsMeantForOne(mesh: Mesh, logger: Logger, { node: home, moment }: NodeVersion): Promise<void> {
  if (home.id === PUBLIC) return logger.warn('A person had the id Public. Check each grant to Public');
  const { nodes } = await searchAll(mesh, `nodeType:AccessAssignment accessObject:${PUBLIC}`, { max: Infinity });
  for (const { path, content, lastModified } of nodes) {
    const isTheirs = typeof content === 'object' && content.accessObject === home.id;
    if (isTheirs && momentOf(lastModified) >= moment) await remove(mesh, logger, path);
  }
}

/** Runs and jobs without a generation are the first person's of their id. Those of the present one get theirs. */
async function markOwnWork({ db, store }: MigrationContext, id: string): Promise<void> {
  const people = await store.people();
  const person = people.find(id);
  if (!person?.generation) return;
  const own = { 'caller.userId': person.userId, createdAt: { $gte: dateOf(people.ownedSince(id)) } };
  for (const name of ['runs', 'jobs']) {
    await db.collection(name).updateMany(own, { $set: { 'caller.generation': person.generation } });
  }
}

/** A token that is older than the person who has its id was not made for them. */
async function endOldTokens({ store, logger }: MigrationContext, mesh: Mesh): Promise<void> {
  const people = await store.people();
  for (const { path, userId, createdAt } of await tokensIn(mesh)) {
    if (samePath(userId, ADMIN.userId)) continue;
    const home = await mesh.get(userId);
    const { generation } = people.at(userId, Infinity);
    if (!home || !isHome(home) || momentOf(createdAt) < people.ownedSince(userId)) await remove(mesh, logger, path);
    else if (generation) await mesh.patch(path, { content: { generation } });
  }
}

async function remove(mesh: Mesh, logger: Logger, path: string): Promise<void> {
  await mesh.delete(path);
  logger.warn({ path }, 'Deleted what was left of a person who is no longer here');
}

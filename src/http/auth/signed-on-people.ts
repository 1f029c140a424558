// Which of our users somebody is whom the provider has vouched for.
import type { Collection } from 'mongodb';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { sha256, stableId } from '../../common/hash.js';
import { isObject } from '../../common/json.js';
import { latinSlugOf } from '../../common/slug.js';
import { ADMIN, isUnrestricted, SYSTEM, type Caller } from '../../mesh/caller.js';
import type { MeshNode } from '../../mesh/node.js';
import { pathKey } from '../../mesh/paths.js';
import { literal } from '../../mesh/query/index.js';
import { searchAll } from '../../mesh/search-all.js';
import type { Services } from '../services.js';
import type { Credential } from './sessions.js';

/** A grant to `sso:claims` holds for everybody in the provider's group `claims`. */
const GROUP_PREFIX = 'sso:';
const MEMBERSHIPS = 'Admin/SignOn';

export interface Claims {
  /** The issuer and its id for the person. */
  subject: string;
  name?: string;
  email?: string;
  isVerified: boolean;
  groups: string[];
}

interface Link {
  _id: string;
  person: Caller;
  tokenHash?: string;
}

/** Lets in those whom admin has invited, or whose group admin has given a role. Their groups are as the provider says now. */
export async function signOn(services: Services, claims: Claims): Promise<Credential> {
  const { store, tokens, connections } = services;
  const links: Collection<Link> = connections.db.collection('signOnLinks', { ignoreUndefined: true });
  const _id = stableId(claims.subject);
  const link = await links.findOne({ _id });
  const isRemoved = link && (await store.people()).isRemoved(link.person);
  const groups = claims.groups.map((group) => GROUP_PREFIX + group);
  const invited = claims.isVerified || link ? await invitedAs(services, claims.email) : undefined;
  const known = link && !isRemoved ? link.person : invited;
  const isAdmitted = (await admittedGroups(services)).some((group) => groups.map(pathKey).includes(group));
  if (known) await setGroups(services, known, groups);
  if (isRemoved && !invited) throw refusal('You have been removed from this Meshflow');
  if (!isAdmitted && !(known && (invited || (await hasOwnRole(services, known)))))
    throw refusal(`${claims.email ?? 'This account'} has not been invited, and none of its groups has a role here`);

  const person = known ?? (await newUser(services, claims));
  if (!known) await setGroups(services, person, groups);
  const lives = link?.tokenHash && !isRemoved && (await tokens.authenticateHash(link.tokenHash));
  const tokenHash =
    (lives && link.tokenHash) ||
    sha256((await tokens.issue(ADMIN, { label: 'Single sign-on', userId: person.userId })).rawToken);
  await links.replaceOne({ _id }, { person, tokenHash }, { upsert: true });
  return { tokenHash, viaToken: false };
}

/** A user can change their own address, so only one that admin has put there counts. The provider cannot make an admin. */
async function invitedAs({ store }: Services, email?: string): Promise<Caller | undefined> {
  const value = email && literal(email);
  const system = store.as(SYSTEM);
  const emailOf = ({ content }: MeshNode): unknown => isObject(content) && String(content.email).toLowerCase();
  for (const { id } of value ? (await system.search(`namespace: nodeType:User email:${value}`)).items : []) {
    const versions = await system.versions(id);
    const since = versions.findIndex(({ node, operation }) => operation === 'delete' || emailOf(node) !== email);
    const setBy = (since < 0 ? versions : versions.slice(0, since)).at(-1)?.changedBy;
    const person = (await store.people()).find(id);
    if (person && setBy === ADMIN.userId && !isUnrestricted(person)) return person;
  }
  return undefined;
}

async function hasOwnRole({ store }: Services, { userId }: Caller): Promise<boolean> {
  return (await store.people()).holdingsOf(userId).some(({ lastModifiedBy }) => lastModifiedBy === ADMIN.userId);
}

/** Any user may grant in their own home, which must not open the door. */
async function admittedGroups({ store }: Services): Promise<string[]> {
  const { nodes } = await searchAll(store.as(SYSTEM), `nodeType:AccessAssignment accessObject:"${GROUP_PREFIX}*"`, {
    max: Infinity,
  });
  return nodes.flatMap(({ content, lastModifiedBy }) => {
    const { accessObject, roles } = Object(content) as { accessObject: string; roles?: { denied?: boolean }[] };
    return lastModifiedBy === ADMIN.userId && roles?.some(({ denied }) => !denied) ? pathKey(accessObject) : [];
  });
}

async function setGroups({ store }: Services, { userId }: Caller, groups: string[]): Promise<void> {
  const content = { member: userId, groups: groups.toSorted().map((group) => ({ group })) };
  await store
    .as(SYSTEM)
    .load([{ id: userId, namespace: MEMBERSHIPS, name: `Groups of ${userId}`, nodeType: 'GroupMembership', content }]);
}

/** The checks on a newcomer's id hold for admin, and not for the platform. The address is no invitation, so the platform sets it. */
async function newUser({ store }: Services, { name, email, subject }: Claims): Promise<Caller> {
  const wanted =
    latinSlugOf(name ?? email?.split('@', 1)[0] ?? '')
      .toLowerCase()
      .slice(0, 60) || 'user';
  const make = (id: string): Promise<MeshNode> =>
    store.as(ADMIN).create({ id, name: name ?? email ?? id, nodeType: 'User', content: {} });
  const { id } = await make(wanted).catch((error: unknown) => {
    if (!hasCode(error, 'already_exists', 'invalid_input')) throw error;
    return make(`${wanted}-${stableId(subject).slice(0, 6)}`);
  });
  if (email) await store.as(SYSTEM).patch(id, { content: { email } });
  return (await store.people()).require(id);
}

function refusal(cause: string): MeshflowError {
  return new MeshflowError('unauthenticated', `${cause}. Ask your admin.`);
}

// Where a person stands outside their own mail and runs, and taking them out there.
import { isDeepStrictEqual } from 'node:util';
import type { Document, Filter } from 'mongodb';
import { isObject } from '../common/json.js';
import { latinSlugOf } from '../common/slug.js';
import { SYSTEM } from '../mesh/caller.js';
import type { MeshNode } from '../mesh/node.js';
import { isWithin, lineageOf, pathKey } from '../mesh/paths.js';
import { isMailType } from '../mesh/query/mail-text.js';
import { typeNameOf } from '../mesh/type-name.js';
import type { RunRecord } from '../runs/run-record.js';
import type { PrivacyParts } from './parts.js';
import type { Person } from './person.js';
import type { Erasure } from './reports.js';

/** Changing one of these would change what the platform does. */
// prettier-ignore
const SETTINGS = [
  'user', 'mailbox', 'trigger', 'connection', 'mcpserver', 'instructions', 'purpose', 'agent', 'skill', 'nodetype', 'code',
  'accessassignment', 'groupmembership', 'apitoken',
];
// prettier-ignore
const RUN_TEXTS = [
  'title', 'task', 'summary', 'inbox', 'pending', 'approvals', 'notes', 'cause', 'doubt', 'forwardedBy', 'toReview', 'reviewed',
  'handled', 'undone', 'concluded', 'editedReply', 'editedMails', 'redo', 'failure', 'heldUp', 'live', 'setAside',
] satisfies (keyof RunRecord)[];
/** The fields that hold JSON text, and the others that hold words. */
const COPIES = {
  steps: { json: 'body', run: 'runId' },
  jobResults: { json: 'result' },
  jobs: { json: 'plan' },
  operations: { json: 'receipt' },
  viewCommits: { json: 'commit' },
  notices: { text: 'text', run: 'runId' },
  case_notes: { text: 'text', node: 'caseKey' },
  case_waits: { text: 'until', node: 'caseKey' },
} satisfies Record<string, Copy>;

interface Copy {
  json?: string;
  text?: string;
  /** The field that names its run, or its node. */
  run?: string;
  node?: string;
}

export interface Mentions {
  nodes: string[];
  runIds: string[];
  otherRuns: number;
  leftAlone: NonNullable<Erasure['leftAlone']>;
}

/** Only what holds their address, or has used something that does, counts as being about them. `own` goes whole. */
export async function findMentions(parts: PrivacyParts, person: Person, own: string[]): Promise<Mentions> {
  const { store, runs, db } = parts;
  const going = new Set(own.map(pathKey));
  const seen = new Set<string>();
  const nodes: string[] = [];
  const leftAlone: Mentions['leftAlone'] = [];
  async function consider(node: MeshNode): Promise<void> {
    const key = pathKey(node.path);
    if (seen.has(key) || lineageOf(key).some((top) => going.has(top))) return;
    seen.add(key);
    const refusal = await whyItStays(parts, node);
    if (!refusal) nodes.push(node.path);
    for (const reason of refusal ? [refusal] : await whatStaysOf(parts, node, person, own))
      leftAlone.push({ path: node.path, reason });
  }
  for (const node of await store.holding(person.sign)) await consider(node);

  const keys = new Set(nodes.map(pathKey));
  const quoting = new Set(await db.collection('steps').distinct('runId', { body: person.sign }));
  const found = { runIds: [] as string[], otherRuns: 0 };
  for await (const run of runs.find({ sender: { $ne: person.address } })) {
    const hasUsed = [...run.read, ...run.wrote].some(({ path }) => keys.has(pathKey(path)));
    if (!hasUsed && !quoting.has(run._id) && !person.sign.test(JSON.stringify(run))) continue;
    found.runIds.push(run._id);
    if (run.rehearsal) continue;
    found.otherRuns++;
    // Another party to their case writes of them by name alone.
    for (const path of [run.email ?? [], run.replies, run.mails ?? []].flat()) {
      const mail = await store.as(SYSTEM).get(path);
      if (mail && !isDeepStrictEqual(person.without(mail.content), mail.content)) await consider(mail);
    }
  }
  return { nodes, leftAlone, ...found };
}

/** The nodes go last, since they lead to the runs. */
export async function removeMentions(
  { store, runs, db }: PrivacyParts,
  person: Person,
  { nodes, runIds }: Mentions,
): Promise<void> {
  for await (const run of runs.find({ _id: { $in: runIds } })) {
    for (const field of RUN_TEXTS) {
      const cleaned = person.without(run[field]);
      if (!isDeepStrictEqual(cleaned, run[field]))
        await runs.updateOne({ _id: run._id, [field]: run[field] }, { $set: { [field]: cleaned } });
    }
  }
  for (const [name, { json, text = '', run, node }] of Object.entries<Copy>(COPIES)) {
    const [collection, field] = [db.collection(name), json ?? text];
    const $or: Filter<Document>[] = [{ [field]: person.sign }];
    if (run) $or.push({ [run]: { $in: runIds } });
    if (node) $or.push({ [node]: { $in: nodes.map(pathKey) } });
    for await (const { _id, [field]: value } of collection.find({ $or, [field]: { $type: 'string' } })) {
      const cleaned = json
        ? JSON.stringify(person.without(JSON.parse(value as string)))
        : person.without(value as string);
      if (cleaned !== value) await collection.updateOne({ _id }, { $set: { [field]: cleaned } });
    }
  }
  for (const path of nodes) {
    await store.rewrite(path, (node) => {
      const { name, description, content, mailedBy } = node;
      return { ...node, ...person.without({ name, description, content, mailedBy }) };
    });
  }
}

async function whyItStays({ store }: PrivacyParts, node: MeshNode): Promise<string | undefined> {
  if (SETTINGS.includes(typeNameOf(node))) return 'It is a rule or a setting, and it or its history names them.';
  const content = isMailType(node.nodeType) && (await store.as(SYSTEM).get(node.path))?.content;
  return isObject(content) && content.status === 'Sending'
    ? 'It is being sent. Erase again once it has left.'
    : undefined;
}

async function whatStaysOf(
  { store }: PrivacyParts,
  { path, nodeType }: MeshNode,
  person: Person,
  own: string[],
): Promise<string[]> {
  const files = await store.as(SYSTEM).files(path);
  const isInPath = person.words.map(latinSlugOf).some((slug) => slug && pathKey(path).includes(pathKey(slug)));
  const whose = isMailType(nodeType)
    ? 'Its original message and its files are'
    : 'Files that did not come with their mail are';
  return [
    files.length > 0 && !own.some((top) => isWithin(path, top)) && `${whose} not changed.`,
    isInPath && 'Its path names them.',
  ].filter((reason) => reason !== false);
}

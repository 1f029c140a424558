import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ADMIN } from '../src/mesh/caller.js';
import type { Platform } from '../src/runtime/platform.js';
import { labelSchema, type Claim, type Label, type Outcome } from './score.js';

const MAILBOX = 'Insurance/Mailbox/claims';
const WAIT_SECONDS = 600;

const intentsSchema = z.object({ rows: z.array(z.object({ text: z.string(), purpose: z.string() })) });
const policiesSchema = z.array(z.looseObject({ policyNumber: z.string() }));

/** What a message has asked of a model. */
export interface Cost {
  calls: number;
  inputTokens: number;
}

export interface Labelled {
  name: string;
  label: Label;
  raw: Buffer;
}

const readJson = async (file: string): Promise<unknown> => JSON.parse(await readFile(file, 'utf8'));

/** A folder of `.eml` files with `labels.json`, or one with a JSON file of `rows`, each a `text` and its `purpose`. */
export async function readInbox(folder: string): Promise<Labelled[]> {
  const names = (await readdir(folder)).sort();
  if (names.includes('labels.json')) {
    const labels = z.record(z.string(), labelSchema).parse(await readJson(join(folder, 'labels.json')));
    const entries = Object.entries(labels).sort(([one], [other]) => (one < other ? -1 : 1));
    return Promise.all(
      entries.map(async ([name, label]) => ({ name, label, raw: await readFile(join(folder, name)) })),
    );
  }
  for (const name of names.filter((file) => file.endsWith('.json'))) {
    const rows = intentsSchema.safeParse(await readJson(join(folder, name))).data?.rows;
    if (rows)
      return rows.map(({ text, purpose }, index) => ({
        name: `"${text}"`,
        label: { purpose },
        raw: asMail(text, index),
      }));
  }
  throw new Error(`${folder} holds neither labels.json nor a JSON file of rows with a text and a purpose.`);
}

function asMail(text: string, index: number): Buffer {
  const headers = [
    `From: sender${index}@example.com`,
    `Date: ${new Date().toUTCString()}`,
    'Content-Type: text/plain; charset=utf-8',
  ];
  return Buffer.from([...headers, '', text].join('\r\n'));
}

/** An inbox may bring its own policies, in a `policies.json` in its folder or beside it. */
export async function loadPolicies({ store }: Platform, folder: string): Promise<void> {
  const file = [join(folder, 'policies.json'), join(folder, '..', 'policies.json')].find(existsSync);
  const policies = file ? policiesSchema.parse(await readJson(file)) : [];
  const place = { namespace: 'Insurance/Policies', nodeType: 'Policy' };
  await store
    .as(ADMIN)
    .load(policies.map((content) => ({ ...place, id: content.policyNumber, name: content.policyNumber, content })));
}

/** Takes one message through the workflow, and reads back the claims that its run created. */
export async function deliver(
  { mail, runs, store }: Platform,
  { name, label, raw }: Labelled,
): Promise<Outcome & Cost> {
  const { id } = await mail.ingest(ADMIN, MAILBOX, raw);
  const { purpose, status, summary, usage } = await runs.wait(ADMIN, id, WAIT_SECONDS);
  const claims = (await store.writtenBy(id))
    .filter(({ operation, node }) => operation === 'create' && /(?:^|\/)claim$/i.test(node.nodeType))
    .map(({ node }) => node.content as Claim);
  const calls = (await runs.steps(ADMIN, id)).filter((step) => step.usage).length;
  return {
    name,
    label,
    purpose,
    status,
    summary,
    claims,
    calls,
    inputTokens: usage.inputTokens + usage.cacheReadTokens,
  };
}

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Db } from 'mongodb';
import { connectMongoDb } from '../../src/runtime/connect.js';
import { readSettings } from '../../src/runtime/settings.js';
import { deskNodes } from './desk.js';
import type { Setup } from './meshflow.js';
import { beside, withProgram, type Program } from './programs.js';
import { mailOf, type Case } from './script.js';

if (!existsSync(beside('../node_modules/@langchain/langgraph'))) {
  throw new Error('This benchmark needs its peers. Run: npm install --prefix bench');
}

export interface LangGraph extends Program {
  db: Db;
  handle(mail: Case): Promise<string>;
}

/** It sends the prompts and tools that Meshflow sent, so Meshflow must have handled such a mail with this model before. */
export async function withLangGraph<Result>(
  { services, model, smtp, pages = 10, stores = 'states' }: Setup & { stores?: 'states' | 'deltas' },
  work: (langGraph: LangGraph) => Promise<Result>,
): Promise<Result> {
  const { mongo, db } = await connectMongoDb(readSettings({ ...services, MESHFLOW_DATABASE: randomUUID() }));
  try {
    await db.collection<{ _id: string }>('pages').insertMany(deskNodes(pages).map(([_id, node]) => ({ _id, ...node })));
    const env = { ...services, DATABASE: db.databaseName, MODEL_URL: model.url, STORES: stores };
    return await withProgram(
      [beside('langgraph-agent.mjs')],
      (program) =>
        work({
          ...program,
          db,
          handle: (mail) => post(`${program.url}/${mail.pieces ? 'routine' : 'agent'}`, mailOf(mail)),
        }),
      { env: { ...env, SMTP: JSON.stringify(smtp?.settings ?? {}) } },
    );
  } finally {
    await mongo.close();
  }
}

/** `fetch` would give up on a long run after five minutes. */
async function post(url: string, body: Buffer): Promise<string> {
  const [response] = await once(request(url, { method: 'POST', agent: false }).end(body), 'response');
  const answer = await text(response as IncomingMessage);
  if (!answer) throw new Error('LangGraph ended without an answer.');
  return answer;
}

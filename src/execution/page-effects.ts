// What each step of a page does in a run.
import { isRefusal, MeshflowError } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { MeshNode } from '../mesh/node.js';
import type { ThreadMail } from '../providers/model.js';
import type { Post, Request } from '../reading/index.js';
import type { Effects, Origins } from '../rules/effects.js';
import { causeIn } from '../tools/replies.js';
import { converse } from './agent/converse.js';
import { answerQuestion } from './answering/answer-question.js';
import type { Powers } from './begin.js';
import { startCall, type CallEntry, type Terms } from './calls/make-call.js';
import type { Course } from './course.js';
import { noteFindings, readMail } from './mail/read-mail.js';
import { reviewSecondRecord } from './mail/second-record.js';
import { loadPage } from './pages.js';
import { tracesOf } from './session.js';

/** One request of a mail, or a task. */
export interface Matter {
  powers: Powers;
  /** What is read. Getting at the text of its files takes time. */
  post: { thread: ThreadMail[]; whole(): Promise<Post> };
  /** Its place among the requests of its mail. */
  request: number;
  purpose?: string;
  among?: { own: Request; others: Request[] };
  /** Its conversation is the whole run, which a user may add to. */
  isChat?: boolean;
}

const MAX_SHOWN_CHARACTERS = 500;

export function pageEffects(course: Course, matter: Matter): Effects {
  /** A call that fails hands over, and is made anew when a person retries the run. */
  async function call(key: string, name: string, input: JsonObject, terms: Partial<Terms>): Promise<CallEntry> {
    const entry = await course.retrying(
      key,
      ({ shown, data }: CallEntry) => shown?.isError === true && !data.isUnknown,
      async (own) =>
        (await startCall(course, own, { name, input }, { powers: matter.powers, isStep: true, ...terms }))(),
    );
    if (!entry.shown?.isError || entry.data.handOver !== undefined) return entry;
    throw new MeshflowError(
      'invalid_input',
      `${name} failed. ${causeIn(firstBlockOf(entry)).slice(0, MAX_SHOWN_CHARACTERS)}`,
    );
  }

  async function write(key: string, name: string, input: JsonObject, origins: Origins): Promise<MeshNode> {
    const { data } = await call(key, name, input, { origins });
    if (data.node) return data.node as MeshNode;
    throw new MeshflowError('forbidden', data.handOver ?? `${name} wrote nothing.`);
  }

  return {
    page: (key, path) => loadPage(course, key, path),
    type: (name) => course.glance().type(name),
    caseTypes: () => course.glance().caseTypes(),
    read: (key, task) => readMail(course, key, matter, task),
    note: (key, findings) => noteFindings(course, key, findings),
    search: (key, query, limit) => search(course, key, query, limit),
    async create(key, node, origins) {
      if (!course.journal.has(key)) await reviewSecondRecord(course, node.nodeType);
      return write(key, 'Create', { node: JSON.stringify(node) }, origins);
    },
    update: (key, path, fields, origins) =>
      write(key, 'Patch', { path: `@/${path}`, fields: JSON.stringify(fields) }, origins),
    seal: (path, fields) => void course.sealed.push({ path, fields }),
    async call(key, { tool, input, needsAnswer }) {
      const entry = await call(key, tool, input, { needsAnswer });
      const { reply, handOver, held, isUnknown } = entry.data;
      // A person who retries the run has looked into the other system.
      const isSettled = isUnknown && course.isOverruled(entry);
      return held || isSettled ? {} : { answer: answerOf(entry), reply, handOver };
    },
    async act(key, { tool, input }) {
      const { data } = await call(key, tool, JSON.parse(JSON.stringify(input)) as JsonObject, {
        offers: [{ name: tool, description: '', inputSchema: {} }],
        mayNameAddresses: true,
      });
      if (data.handOver !== undefined) throw new MeshflowError('forbidden', data.handOver);
    },
    agent: (key, task) => converse(course, key, matter, task),
    answer: (key, task) => answerQuestion(course, key, matter, task),
  };
}

async function search(course: Course, key: string, query: string, limit: number): ReturnType<Effects['search']> {
  type Found = Awaited<ReturnType<Effects['search']>>;
  const { data, shown } = await course.enter<Found | null>(key, { label: 'Search', pace: 'read' }, async () => {
    const session = course.session({ isBrief: true, isStep: true });
    const call = { kind: 'tool', label: 'Search', tool: 'Search', input: { query, limit } } as const;
    try {
      const { items, next } = await session.mesh.search(query, { limit });
      const nodes = items.map(({ path, content }) => ({ path, content }) as MeshNode);
      const text = JSON.stringify(items.map(({ path, name }) => ({ path, name })));
      return { shown: { ...call, text }, data: { nodes, hasMore: next !== undefined }, ...tracesOf(session) };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { shown: { ...call, text: `Error: ${error.message}`, isError: true }, data: null };
    }
  });
  if (data) return data;
  throw new MeshflowError('invalid_input', `Search failed. ${shown?.text}`);
}

function firstBlockOf({ shown }: CallEntry): string {
  return shown?.text?.split('\n\n', 1)[0] ?? '';
}

/** A tool answers in text, and notes may follow it. */
function answerOf(entry: CallEntry): unknown {
  try {
    return JSON.parse(firstBlockOf(entry));
  } catch {
    return entry.shown?.text;
  }
}

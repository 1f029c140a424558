// What the user has said and made in the chat that a run belongs to.
import { findSkill, parseSlashCommand } from '../../agents/index.js';
import type { Scope } from '../../agents/agent.js';
import { isObject } from '../../common/json.js';
import { cleanPath, pathKey } from '../../mesh/paths.js';
import { parseUnifiedPath } from '../../mesh/addresses/index.js';
import { isOpen, LIVE, NEWEST_FIRST, type RunRecord } from '../../runs/run-record.js';
import { startedBy } from '../../runs/visibility.js';
import { phraseOf } from '../../tools/pointing.js';
import type { Course } from '../course.js';

const MAX_EARLIER_RUNS = 100;
const MAX_RELATED_RUNS = 1_000;
/** A path is taken whole, since `Shop/_Email/1` does not point at all of `Shop`. */
const PATH = /@"([^"\n]+)"|([\p{L}\p{N}_.-]*\/[\p{L}\p{N}_./-]*)/gu;

export interface Said {
  /** Path keys. */
  paths: string[];
  words: string;
}

/** The runs that the user's own messages have started in the thread, up to `first`. */
export async function chatOf({ services }: Course, first: RunRecord): Promise<RunRecord[]> {
  const { thread, caller, original } = first;
  if (!thread) return [first];
  const earlier = services.runs.find(
    { thread, parent: { $exists: false }, order: { $lt: (original ?? first).order }, ...startedBy(caller), ...LIVE },
    { sort: NEWEST_FIRST, limit: MAX_EARLIER_RUNS },
  );
  return [first, ...(await earlier.toArray())];
}

/** The task of a run that another has started is a model's, and so is not among them. */
export async function saidIn(course: Course, chat: RunRecord[], scope: Scope): Promise<Said> {
  // Only a user's message has an id. The note of a retry has none.
  const added = [course.run, ...chat].flatMap(({ inbox }) => inbox.flatMap(({ id, text }) => (id ? [text] : [])));
  const tasks = chat.flatMap(({ task }) => task ?? []);
  const skills = new Set(tasks.flatMap((task) => parseSlashCommand(task)?.skill ?? []));
  const called = await Promise.all([...skills].map((skill) => wordsOfSkill(course, scope, skill)));
  const texts = [...tasks.map((task) => parseSlashCommand(task)?.rest ?? task), ...added, ...called];
  const written = texts.flatMap((text) => [...text.matchAll(PATH)].map(([, quoted, plain = '']) => quoted ?? plain));
  return {
    paths: written.map((path) => pathKey(parseUnifiedPath(cleanPath(path).replace(/[./]+$/, '')).address)),
    words: texts.map((text) => phraseOf(text.replace(PATH, ' '))).join(''),
  };
}

async function wordsOfSkill(course: Course, scope: Scope, name: string): Promise<string> {
  const content = (await findSkill(course.session({ isBrief: true }).mesh, scope, name))?.content;
  if (!isObject(content)) return '';
  const steps: unknown[] = Array.isArray(content.steps) ? content.steps : [];
  const tasks = steps.flatMap((step) => (isObject(step) ? [isObject(step.agent) ? step.agent.task : step.agent] : []));
  return [content.instructions, ...tasks].filter((text) => typeof text === 'string').join('\n');
}

/** The path keys of what the run has created and, given a chat, what that and its delegates have. */
export async function madeIn({ services, run, journal }: Course, chat: RunRecord[]): Promise<string[]> {
  const ids = chat.map(({ _id }) => _id);
  const related = await services.runs
    .find({ ancestors: { $in: ids }, kind: 'task' }, { projection: { read: 0 }, limit: MAX_RELATED_RUNS })
    .toArray();
  const others = [...chat, ...related].filter(({ _id }) => _id !== run._id);
  const tallies = await Promise.all(
    others.map(async (other) => (isOpen(other) ? services.entries.tally(other) : other)),
  );
  return [journal.tally(), ...tallies]
    .flatMap(({ wrote }) => wrote)
    .flatMap(({ path, operation }) => (operation === 'create' ? [pathKey(path)] : []));
}

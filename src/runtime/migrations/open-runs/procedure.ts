import { isObject, type JsonObject } from '../../../common/json.js';
import type { Mesh } from '../../../mesh/mesh.js';
import type { MeshNode } from '../../../mesh/node.js';
import { cleanPath } from '../../../mesh/paths.js';
import { matchReading } from '../../../reading/index.js';
import { type Effects, follow, type Page, stepsOf } from '../../../rules/index.js';
import type { Prompts } from '../../../runs/prompts.js';
import type { RunRecord } from '../../../runs/run-record.js';
import type { CallData } from '../../../runs/entry-data.js';
import type { Carried } from './carried.js';
import { callsOf, type OldCall, type OldSetup, type OldStep } from './old-steps.js';

/** The built-in engine made these calls for itself, to load pages and types and for `find`. */
const READING = ['Get', 'Search'];
const ENDING = ['Reply', 'Escalate'];
const ANOTHER_WAY =
  'This run was interrupted by an upgrade, and its steps now take another way than the one that it had begun. ' +
  'Look at what it has done, and finish the work by hand.';

/** Ends the retracing, since the journal has no answer to what the page wants next. */
class OffTheRecord extends Error {}

interface Parts {
  /** With the rules of the run's time. */
  mesh: Mesh;
  prompts: Prompts;
}

/**
 * Follows the run's page on the answers that it got then, and gives each call the key that it has today. If the page does
 * not come past every effect, the run is left to a person, since going on could repeat one.
 */
export async function carryProcedure(
  parts: Parts,
  run: RunRecord,
  steps: OldStep[],
  setup: OldSetup,
): Promise<Carried> {
  const reply = steps.find((step) => step.reply)?.shown?.input;
  if (isObject(reply)) return { steps, added: [], concluded: { status: 'done', summary: String(reply.body) } };

  const { procedure, facts, thread } = setup.briefing;
  const retracing = new Retracing(parts, steps, setup);
  const page = procedure && bareOf(procedure);
  const seed = run.kind === 'afterImport' ? (run.contextPath ?? '') : (run.email ?? run._id);
  if (page) {
    await follow(page, { facts, hasVeto: false, seed, subject: thread[0]?.subject }, retracing).catch((error) => {
      if (!(error instanceof OffTheRecord)) throw error;
    });
  }
  const own = page && retracing.isThrough ? page : { path: '', prose: '', steps: [{ escalate: ANOTHER_WAY }] };
  const stored = await parts.prompts.put(own);
  const first = run.kind === 'mail' ? { key: 'instructions', data: { page: stored } } : undefined;
  const carried = own === page ? retracing.carried : { steps, added: [] };
  return { ...carried, added: [first ?? { key: 'skill', data: { page: stored, facts } }, ...carried.added] };
}

/** The built-in engine did not heed prose. */
function bareOf(node: MeshNode): Page {
  return { path: node.path, steps: stepsOf(node), prose: '' };
}

class Retracing implements Effects {
  readonly carried: Required<Omit<Carried, 'concluded'>>;
  private calls: OldCall[];

  constructor(
    private readonly parts: Parts,
    steps: OldStep[],
    private readonly setup: OldSetup,
  ) {
    this.calls = callsOf(steps).filter(({ name }) => !ENDING.includes(name));
    this.carried = { steps: steps.map((step) => ({ ...step })), added: [], begunCalls: [] };
  }

  get isThrough(): boolean {
    return this.calls.every(({ name }) => READING.includes(name));
  }

  async page(key: string, path: string): Promise<Page | undefined> {
    this.goOn();
    const node = await this.parts.mesh.get(path);
    const page = node && bareOf(node);
    this.carried.added.push({ key, data: { page: page && (await this.parts.prompts.put(page)) } });
    return page;
  }

  type(name: string): ReturnType<Effects['type']> {
    return this.parts.mesh.type(name);
  }

  async read(...[key, task]: Parameters<Effects['read']>): ReturnType<Effects['read']> {
    this.goOn();
    const reading = await matchReading({ ...task, post: { ...this.setup.briefing, documents: [], pictures: [] } });
    this.carried.added.push({ key, data: { reading } });
    return reading;
  }

  search(key: string, query: string): ReturnType<Effects['search']> {
    const paths = /^\[(.*)\]$/s.exec(query)?.[1]?.split(',');
    const asked = `${paths ? `path:${paths.map((path) => path.trim()).join('|')}` : query} select:content`;
    const { result } = this.take('Search', (input) => input.query === asked);
    if (!result || result.shown?.isError) throw new OffTheRecord();
    const found = { nodes: [answerOf(result)].flat().filter(isObject) as unknown as MeshNode[], hasMore: false };
    this.carried.added.push({ key, data: found });
    return Promise.resolve(found);
  }

  async create(key: string): Promise<MeshNode> {
    const step = this.rename(this.take('Create'), key);
    const [write] = step.wrote ?? [];
    const node = write && (await this.parts.mesh.version(write.path, write.version))?.node;
    if (!node) throw new OffTheRecord();
    step.data = { node: { path: node.path, content: node.content } } satisfies CallData;
    return node;
  }

  call(key: string, { tool, input }: Parameters<Effects['call']>[1]): ReturnType<Effects['call']> {
    const isSame = (made: JsonObject): boolean =>
      typeof made.path !== 'string' || cleanPath(made.path) === cleanPath(String(input.path));
    return Promise.resolve({ answer: answerOf(this.rename(this.take(tool, isSame), key)) });
  }

  note = (): Promise<void> => Promise.resolve();
  caseTypes = (): Promise<never[]> => Promise.resolve([]);
  seal = (): void => undefined;
  // No page of 0.1.0 has such a step.
  update = (): Promise<never> => Promise.reject(new OffTheRecord());
  act = (): Promise<never> => Promise.reject(new OffTheRecord());
  answer = (): Promise<never> => Promise.reject(new OffTheRecord());
  agent = (): Promise<never> => Promise.reject(new OffTheRecord());

  /** What comes after the last effect is today's engine's to do. */
  private goOn(): void {
    if (this.isThrough) throw new OffTheRecord();
  }

  /** The next call of this kind, if no other effect comes before it. */
  private take(tool: string, fits: (input: JsonObject) => boolean = () => true): OldCall {
    this.goOn();
    const isWanted = ({ name, input }: OldCall): boolean => name === tool && isObject(input) && fits(input);
    const index = this.calls.findIndex((call) => isWanted(call) || !READING.includes(call.name));
    const call = this.calls[index];
    if (!call || !isWanted(call)) throw new OffTheRecord();
    this.calls = this.calls.slice(index + 1);
    return call;
  }

  private rename({ key: old }: OldCall, key: string): OldStep {
    const { steps, begunCalls } = this.carried;
    for (const step of steps)
      if (step.key === old || step.key === `${old}/started`) step.key = step.key.replace(old, key);
    const step = steps.find((own) => own.key === key);
    if (!step) begunCalls.push({ key, as: old });
    if (!step || step.shown?.isError) throw new OffTheRecord();
    return step;
  }
}

function answerOf({ shown }: OldStep): unknown {
  try {
    return JSON.parse(shown?.text?.split('\n\n', 1)[0] ?? '');
  } catch {
    return shown?.text;
  }
}

// Types, tools, paths and fields that a step names, and that are not there.
import { isObject, type JsonObject } from '../../common/json.js';
import { cleanPath, idOf, isWithin, joinPath, lineageOf, parentOf, partitionOf, samePath } from '../../mesh/paths.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import { closedFieldsOf } from '../../mesh/types/content-schema.js';
import { isOfType, TYPES_HOME } from '../../mesh/type-name.js';
import { parseUnifiedPath } from '../../mesh/addresses/unified-path.js';
import { PATCHABLE } from '../../mesh/writes/merge-patch.js';
import { actionOf, type Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { caseFieldFaults, roleFault, webhookFault } from './cases.js';
import { termsOf, valuesOf } from './conditions.js';
import { didYouMean } from './did-you-mean.js';
import { allPages, cycleFrom, nodeAt, soundSteps, writtenSteps, type Page } from './pages.js';
import type { Scope } from './scope.js';
import { queriesOf } from './shape.js';

export interface KnownTools {
  names: string[];
  /** How the names of an outside server's tools start. */
  prefixOf(server: { id: string }): string;
}

export interface Setting {
  page: Page;
  /** The page as it is stored. */
  before?: Page;
  around: Surroundings;
  /** Without them, tools are not checked. */
  tools?: KnownTools;
}

const SERVERS_HOME = 'McpServer';
const AGENTS_HOME = 'Agent';

export async function referenceFaults(step: Step, scope: Scope, setting: Setting): Promise<string[]> {
  const { kind, given } = actionOf(step);
  const faults = (await kind.faults?.(given, referencesIn(scope, setting))) ?? [];
  faults.push(...(await caseFieldFaults(step, setting.page, setting.around)));
  for (const [place, query] of queriesOf({ ...step, when: undefined })) {
    const names = termsOf(query).flatMap((term) => (term.field?.toLowerCase() === 'nodetype' ? valuesOf(term) : []));
    for (const name of names) faults.push(await typeFault(place, name, setting));
  }
  return faults.filter((fault) => fault !== undefined);
}

type Fault = Promise<string | undefined>;

/** Each says what is wrong with a name. One that a template gives is checked only when its step runs. */
export interface References {
  type(place: string, name: string): Fault;
  extractable(name: string): Fault;
  page(place: string, path?: string): Fault;
  cycle(load: string): Fault;
  documents(from: string): Fault;
  tool(name: string): Fault;
  agent(name?: string): Fault;
  role(place: string, name?: string): Fault;
  webhook(place: string, path: string): Fault;
  patch(path: string, fields: JsonObject): Promise<string[]>;
}

function referencesIn(scope: Scope, setting: Setting): References {
  const { page, around } = setting;
  const ifFixed = (name: string | undefined, check: (name: string) => Fault): Fault =>
    isFixed(name) ? check(name) : Promise.resolve(undefined);
  return {
    type: (place, name) => ifFixed(name, () => typeFault(place, name, setting)),
    extractable: (name) => ifFixed(name, () => extractFault(name, scope, setting)),
    page: (place, path) => ifFixed(path, (fixed) => pageFault(place, fixed, setting)),
    cycle: (load) => cycleFault(load, setting),
    documents: (from) => ifFixed(from, () => documentsFault(from, setting)),
    tool: (name) => ifFixed(name, () => toolFault(name, setting)),
    agent: (name) => ifFixed(name, (fixed) => agentFault(fixed, setting)),
    role: (place, name) => ifFixed(name, (fixed) => roleFault(place, fixed, page, around)),
    webhook: (place, path) => ifFixed(path, () => webhookFault(place, path, around)),
    patch: (path, fields) => updateFaults({ path, fields }, scope, setting),
  };
}

function isFixed(text?: string): text is string {
  return text !== undefined && !isTemplate(text);
}

/** What the stored page names in a place that is closed to this caller is taken on trust, whether it exists or not. */
async function isTrusted(name: string, place: string, { before, around }: Setting): Promise<boolean> {
  return JSON.stringify(writtenSteps(before)).includes(name) && !(await around.mayRead(place));
}

async function extractFault(name: string, scope: Scope, setting: Setting): Promise<string | undefined> {
  const { hasUnknownTypes } = scope;
  if (await scope.extractable(name)) return undefined;
  const types = hasUnknownTypes ? await setting.around.all('NodeType') : [...scope.types];
  const named = types.flatMap(({ content }) =>
    isObject(content) && isObject(content.schemas) ? Object.keys(content.schemas) : [],
  );
  return named.includes(name) ? undefined : typeFault('extract', name, setting, named);
}

async function typeFault(
  place: string,
  name: string,
  setting: Setting,
  others: string[] = [],
): Promise<string | undefined> {
  const path = cleanPath(name);
  if (await setting.around.type(path)) return undefined;
  if (await isTrusted(name, path.includes('/') ? path : joinPath(TYPES_HOME, path), setting)) return undefined;
  const types = await setting.around.all('NodeType');
  const names = types.map(({ path }) => (samePath(parentOf(path), TYPES_HOME) ? idOf(path) : path));
  const guess = didYouMean(path, [...names, ...others]);
  return `${place}: there is no type '${name}'.${guess || ' Create it first. A type in a space goes by its path.'}`;
}

async function cycleFault(load: string, { around, page }: Setting): Promise<string | undefined> {
  const cycle = await cycleFrom(around, page, { load });
  return cycle && `load makes a cycle (${cycle.join(' → ')}). Remove one of these loads.`;
}

async function pageFault(place: string, path: string, setting: Setting): Promise<string | undefined> {
  const { around, page } = setting;
  if (samePath(cleanPath(path), page.path)) return undefined;
  if ((await nodeAt(around, path)) || (await isTrusted(path, cleanPath(path), setting))) return undefined;
  const others = (await allPages(around)).map(({ path }) => path).filter((other) => !samePath(other, page.path));
  return `${place}: there is no page at ${path}.${didYouMean(cleanPath(path), others) || ' Save that page first.'}`;
}

async function documentsFault(from: string, setting: Setting): Promise<string | undefined> {
  const { around, page } = setting;
  const { address } = parseUnifiedPath(cleanPath(from));
  if (address && ((await around.holdsAny(address)) || (await isTrusted(from, address, setting)))) return undefined;
  const pages = (await around.all('Markdown')).flatMap(({ path }) => lineageOf(path));
  const guess = didYouMean(
    address,
    [...new Set(pages)].filter((path) => isWithin(path, partitionOf(page.path))),
  );
  return `answer: there is nothing at ${from}.${guess || ' Save that page first. A file goes by page/content/name.'}`;
}

async function toolFault(name: string, setting: Setting): Promise<string | undefined> {
  const { tools, around } = setting;
  if (!tools || tools.names.includes(name)) return undefined;
  if (!name.includes('__')) {
    return `call: there is no tool '${name}'.${didYouMean(name, tools.names) || ` There are ${tools.names.join(', ')}.`}`;
  }
  const servers = [...(await around.all('McpServer')), ...(await around.all('Connection'))];
  const own = servers.filter((server) => name.startsWith(tools.prefixOf(server)));
  const listed = own.map((server) =>
    isObject(server.content) && isObject(server.content.operations)
      ? Object.keys(server.content.operations).map((id) => tools.prefixOf(server) + id)
      : undefined,
  );
  if (listed.some((names) => names?.includes(name) ?? true)) return undefined;
  if (own.length > 0)
    return `call: its connection has no operation for '${name}'. There are ${listed.flat().join(', ')}.`;
  if (await isTrusted(name, SERVERS_HOME, setting)) return undefined;
  const [id = ''] = name.split('__');
  const guess = didYouMean(
    id,
    servers.map((server) => server.id),
  );
  return `call: there is no outside server '${id}' for the tool '${name}'.${guess || ' Create its McpServer or Connection node first.'}`;
}

/** An id is looked up when the run starts, in places that depend on the run. */
async function agentFault(name: string, setting: Setting): Promise<string | undefined> {
  const path = cleanPath(name);
  const isId = parentOf(path) === '' || samePath(parentOf(path), AGENTS_HOME);
  const node = await nodeAt(setting.around, path);
  if (node && isOfType(node, 'Agent')) return undefined;
  const names = (await setting.around.all('Agent')).map((agent) => (isId ? idOf(agent.path) : agent.path));
  const wanted = isId ? idOf(path) : path;
  if (names.some((other) => samePath(other, wanted))) return undefined;
  if (await isTrusted(name, isId ? joinPath(AGENTS_HOME, wanted) : path, setting)) return undefined;
  return `agent: there is no agent '${name}'.${didYouMean(wanted, names) || ' Create it first, or name none.'}`;
}

async function updateFaults(
  { path, fields }: NonNullable<Step['update']>,
  scope: Scope,
  setting: Setting,
): Promise<string[]> {
  const faults = Object.keys(fields)
    .filter((key) => !PATCHABLE.includes(key))
    .map((key) => `update.fields takes ${PATCHABLE.join(', ')}. Put '${key}' inside content: {content: {${key}: …}}.`);
  const node = isFixed(path) ? await nodeAt(setting.around, path) : undefined;
  if (isFixed(path) && !node && !mayCreate(setting.page, path) && !(await isTrusted(path, cleanPath(path), setting))) {
    faults.push(`update: there is no node at ${path}. Correct the path, or create the node first.`);
  }
  const holder = /^\{\{-?\s*([\w-]+)\.path\s*-?\}\}$/.exec(path.trim())?.[1];
  const type = node ? await setting.around.type(node.nodeType) : scope.facts.get(holder ?? '');
  const known = type && (node || !scope.isOpen) ? closedFieldsOf(type) : undefined;
  if (!known || !isObject(fields.content)) return faults;
  const stored = isObject(node?.content) ? Object.keys(node.content) : [];
  for (const [key, value] of Object.entries(fields.content)) {
    if (value === null || [...known, ...stored, '$type'].includes(key)) continue;
    faults.push(
      `update: ${type?.path} has no field '${key}'.${didYouMean(key, known) || ' Add it to the type first.'}`,
    );
  }
  return faults;
}

function mayCreate(page: Page, path: string): boolean {
  return soundSteps(page).some((step) => JSON.stringify(step?.call?.arguments ?? '').includes(idOf(path)));
}

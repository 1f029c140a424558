// Types, tools, paths and fields that a step names, and that are not there.
import { isObject } from '../../common/json.js';
import { cleanPath, idOf, isWithin, joinPath, lineageOf, parentOf, partitionOf, samePath } from '../../mesh/paths.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import { closedFieldsOf } from '../../mesh/types/content-schema.js';
import { isOfType, TYPES_HOME } from '../../mesh/type-name.js';
import { parseUnifiedPath } from '../../mesh/addresses/unified-path.js';
import { PATCHABLE } from '../../mesh/writes/merge-patch.js';
import type { Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { caseFaults } from './cases.js';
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
  const faults: (string | undefined)[] = [];
  if (isFixed(step.extract)) faults.push(await extractFault(step.extract, scope, setting));
  if (isFixed(step.create?.nodeType)) faults.push(await typeFault('create', step.create.nodeType, setting));
  if (isFixed(step.load)) faults.push(await loadFault(step.load, step, setting));
  if (isFixed(step.answer?.from)) faults.push(await documentsFault(step.answer.from, setting));
  if (isFixed(step.call?.tool)) faults.push(await toolFault(step.call.tool, setting));
  if (typeof step.agent === 'object' && isFixed(step.agent.agent)) {
    faults.push(await agentFault(step.agent.agent, setting));
  }
  for (const page of [step.expect?.then, step.expect?.otherwise])
    if (isFixed(page)) faults.push(await pageFault('expect', page, setting));
  faults.push(...(await caseFaults(step, setting.page, setting.around)));
  if (step.update) faults.push(...(await updateFaults(step.update, scope, setting)));
  for (const [place, query] of queriesOf({ ...step, when: undefined })) {
    const names = termsOf(query).flatMap((term) => (term.field?.toLowerCase() === 'nodetype' ? valuesOf(term) : []));
    for (const name of names) faults.push(await typeFault(place, name, setting));
  }
  return faults.filter((fault) => fault !== undefined);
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

async function loadFault(path: string, step: Step, setting: Setting): Promise<string | undefined> {
  const { around, page } = setting;
  const cycle = await cycleFrom(around, page, step);
  if (cycle) return `load makes a cycle (${cycle.join(' → ')}). Remove one of these loads.`;
  return pageFault('load', path, setting);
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

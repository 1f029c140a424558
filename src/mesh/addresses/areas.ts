import { LiquidError } from 'liquidjs';
import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import { createLiquid } from '../../common/liquid.js';
import { readNumber } from '../../common/numbers.js';
import type { Mesh } from '../mesh.js';
import type { Area, TypeNode } from '../node-type.js';
import type { MeshNode } from '../node.js';
import { samePath } from '../paths.js';
import { renderQuery } from '../query-template.js';
import { parseQuery, project } from '../query/index.js';
import { searchAll } from '../search-all.js';
import { pageUrl } from './unified-path.js';

const MAX_TABLE_ROWS = 200;
const MAX_CHART_NODES = 10_000;
const DEFAULT_COLUMNS = ['name', 'nodeType', 'lastModified'];
const NO_GROUP = '(none)';

const liquid = createLiquid();

export interface AreaLink {
  area: string;
  title: string;
  url: string;
}

interface Labelled {
  name: string;
  label: string;
}

/** Every text in it is users' text, to be escaped or sanitised by whoever draws it. */
type AreaBody =
  | { kind: 'fields'; fields: (Labelled & { value: unknown })[] }
  | { kind: 'markdown'; markdown: string }
  /** A row holds `path`, and its values under the columns' names. */
  | { kind: 'table'; query: string; columns: Labelled[]; rows: JsonObject[]; truncated: boolean }
  | { kind: 'chart'; query: string; groupBy: string; measure: string; groups: Group[]; truncated: boolean };

interface Group {
  label: string;
  value: number;
}

export type AreaPayload = AreaLink & { path: string } & AreaBody;

export async function areasOf(mesh: Mesh, path: string, baseUrl: string): Promise<AreaLink[] | undefined> {
  const node = await mesh.get(path);
  return node && definedAreas(await mesh.type(node.nodeType)).map((named) => linkTo(node, named, baseUrl));
}

/** `undefined` if the node or the area does not exist. */
export async function renderArea(
  mesh: Mesh,
  path: string,
  areaName: string,
  baseUrl: string,
): Promise<AreaPayload | undefined> {
  const node = await mesh.get(path);
  if (!node) return undefined;
  const type = await mesh.type(node.nodeType);
  const named = definedAreas(type).find(([name]) => samePath(name, areaName));
  if (!named) return undefined;
  try {
    return { ...linkTo(node, named, baseUrl), path: node.path, ...(await bodyOf(named[1], { mesh, node, type })) };
  } catch (error) {
    if (!LiquidError.is(error)) throw error;
    const message = `Area '${named[0]}' cannot be drawn: ${error.message}. Correct it in ${type?.path}.`;
    throw new MeshflowError('invalid_input', message, { cause: error });
  }
}

/** `Overview` always exists, and has no definition unless the type gives it one. */
function definedAreas(type?: TypeNode): [string, Area | undefined][] {
  return Object.entries({ Overview: undefined, ...type?.content?.areas });
}

function linkTo(node: MeshNode, [name, area]: [string, Area | undefined], baseUrl: string): AreaLink {
  return { area: name, title: area?.title ?? labelOf(name), url: pageUrl(baseUrl, `${node.path}/${name}`) };
}

interface Subject {
  mesh: Mesh;
  node: MeshNode;
  type?: TypeNode;
}

async function bodyOf(area: Area | undefined, subject: Subject): Promise<AreaBody> {
  const { mesh, node } = subject;
  switch (area?.kind) {
    case 'markdown':
      return { kind: 'markdown', markdown: String(await liquid.parseAndRender(area.template, templateScope(node))) };
    case 'table':
      return tableOf(mesh, renderQuery(area.query, templateScope(node)), area.columns);
    case 'chart':
      return chartOf(mesh, renderQuery(area.query, templateScope(node)), area);
    case 'fields':
      return fieldsOf(subject, area.fields);
    default: {
      const markdown = isObject(node.content) ? node.content.content : node.content;
      return typeof markdown === 'string' ? { kind: 'markdown', markdown } : fieldsOf(subject);
    }
  }
}

/** As in a query, a node's field hides a content key of the same name, which `content.` still reaches. */
export function templateScope(node: MeshNode): JsonObject {
  return { ...(isObject(node.content) && node.content), ...node, node };
}

function fieldsOf({ node, type }: Subject, chosen?: string[]): AreaBody {
  const content = isObject(node.content) ? node.content : {};
  const properties = type?.content?.schema?.properties;
  const described = isObject(properties) ? properties : {};
  const present = Object.keys({ ...described, ...content }).filter((key) => Object.hasOwn(content, key));
  const fields = (chosen ?? present.filter((key) => key !== '$type')).map((name) => {
    const property = described[name];
    const label = isObject(property) && typeof property.title === 'string' ? property.title : labelOf(name);
    return {
      name,
      label,
      value: (Object.hasOwn(content, name) ? content[name] : selector([name])(node)[name]) ?? null,
    };
  });
  return { kind: 'fields', fields };
}

async function tableOf(mesh: Mesh, query: string, names = DEFAULT_COLUMNS): Promise<AreaBody> {
  const { items, next } = await mesh.search(query, { limit: MAX_TABLE_ROWS });
  const columns = names.map((name) => ({ name, label: labelOf(name) }));
  return { kind: 'table', query, columns, rows: items.map(selector(names)), truncated: next !== undefined };
}

async function chartOf(mesh: Mesh, query: string, { groupBy, sum }: Area & { kind: 'chart' }): Promise<AreaBody> {
  const { nodes, truncated } = await searchAll(mesh, query, { max: parseQuery(query).limit ?? MAX_CHART_NODES });
  const totals = new Map<string, number>();
  for (const row of nodes.map(selector(sum ? [groupBy, sum] : [groupBy]))) {
    const amount = sum ? amountOf(row[sum]) : 1;
    for (const label of groupsOf(row[groupBy])) totals.set(label, (totals.get(label) ?? 0) + amount);
  }
  const groups = [...totals]
    // Fifteen digits hide the noise of adding binary fractions.
    .map(([label, total]) => ({ label, value: Number(total.toPrecision(15)) }))
    .sort((one, other) => one.label.localeCompare(other.label, 'en', { numeric: true }));
  return { kind: 'chart', query, groupBy, measure: sum ? labelOf(sum) : 'Count', groups, truncated };
}

function amountOf(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((total: number, item) => total + amountOf(item), 0);
  if (typeof value === 'string') return readNumber(value, '.') ?? 0;
  return typeof value === 'number' ? value : 0;
}

function groupsOf(value: unknown): string[] {
  const values = [value].flat().filter((item) => item !== undefined && item !== null && item !== '');
  const labels = values.map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
  return labels.length > 0 ? [...new Set(labels)] : [NO_GROUP];
}

function selector(fields: string[]): (node: MeshNode) => JsonObject {
  return (node) => project(node, { select: fields });
}

/** `dueDate` gives `Due date`. */
function labelOf(name: string): string {
  const words = name
    .replace(/^content\./, '')
    .replace(/(?<=\p{Ll})\p{Lu}(?!\p{Lu})/gu, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/[_.]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

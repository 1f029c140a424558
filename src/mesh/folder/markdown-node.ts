import { stringify } from 'yaml';
import { isObject, type JsonObject } from '../../common/json.js';
import { nodeInputSchema } from '../node-schema.js';
import type { NodeInput } from '../node.js';
import { isOfType } from '../type-name.js';
import { splitFrontMatter, type Entry, type Warn } from './front-matter.js';

/** Front matter by key in any case. What is not taken for the node goes to the content. */
class FrontMatter {
  private readonly entries: Map<string, Entry>;

  constructor(entries: Entry[]) {
    const given = entries.filter(({ value }) => value !== null);
    this.entries = new Map(given.map((entry) => [entry.key.toLowerCase(), entry]));
  }

  get rest(): Entry[] {
    return [...this.entries.values()];
  }

  peek(key: string): Entry | undefined {
    return this.entries.get(key);
  }

  take(key: string): unknown {
    const typed = this.peek(key)?.typed;
    this.entries.delete(key);
    return typed;
  }
}

const STATES = nodeInputSchema.shape.state.unwrap().options;
const LISTS = ['authors', 'tags'];
const TEXTS = ['abstract', 'thumbnail'];

/** The fields of the node that a Markdown file describes. Where it lies gives its id and namespace. */
export function readMarkdown(text: string, warn: Warn): JsonObject {
  const { entries, body } = splitFrontMatter(text, warn);
  const front = new FrontMatter(entries);
  const typeKey = front.peek('nodetype')?.key;
  const type = front.take('nodetype');
  const nodeType = typeof type === 'string' && type.trim() ? type.trim() : 'Markdown';
  const instructs = bodyKeyOf(nodeType) === 'instructions';
  // MeshWeaver capitalises its keys, `NodeType` included. Keys of our types are kept, since a schema must match them.
  const keepsKeys = typeKey === 'nodeType' && !instructs && !isOfType({ nodeType }, 'Markdown');
  const fields = {
    ...(instructs ? agentFields(front, nodeType) : pageFields(front, keepsKeys)),
    ...commonFields(front, warn),
  };
  const content = Object.fromEntries(front.rest.map(keepsKeys ? asWritten : inCamelCase));
  if (body.trim() !== '') content[bodyKeyOf(nodeType)] = body;
  return { nodeType, ...fields, content };
}

function bodyKeyOf(nodeType: string): string {
  return isOfType({ nodeType }, 'Agent') || isOfType({ nodeType }, 'Skill') ? 'instructions' : 'content';
}

function agentFields(front: FrontMatter, nodeType: string): JsonObject {
  const defaults = isOfType({ nodeType }, 'Agent') ? { icon: 'Bot', category: 'Agents' } : {};
  const [name, displayName, category, groupName] = ['name', 'displayname', 'category', 'groupname'].map((key) =>
    front.take(key),
  );
  return {
    name: name ?? displayName ?? front.take('title'),
    description: front.take('description'),
    icon: front.take('icon') ?? defaults.icon,
    category: groupName ?? category ?? defaults.category,
  };
}

function pageFields(front: FrontMatter, keepsKeys: boolean): JsonObject {
  const name = front.take('name') ?? front.take('title');
  if (!keepsKeys) front.take('title');
  const description = front.take('description');
  return {
    name,
    description: front.peek('abstract')?.typed ?? description,
    icon: front.take('icon') ?? front.peek('thumbnail')?.typed,
    category: front.take('category'),
  };
}

function commonFields(front: FrontMatter, warn: Warn): JsonObject {
  const read = <Value>(key: string, expected: string, convert: (text: string) => Value | undefined): unknown => {
    const given = front.take(key);
    const value = typeof given === 'string' ? convert(given) : undefined;
    if (given !== undefined && value === undefined) warn(`'${key}' was left out, because it is not ${expected}.`);
    return value;
  };
  return {
    order: read('order', 'a whole number', (text) => (/^[+-]?\d+$/.test(text) ? Number(text) : undefined)),
    state: read('state', `one of ${STATES.join(', ')}`, (text) =>
      STATES.find((state) => state.toLowerCase() === text.toLowerCase()),
    ),
    excludeFromContext: asList(front.take('excludefromcontext')),
    mainNode: front.take('mainnode'),
    mailedBy: front.take('mailedby'),
  };
}

function asWritten({ key, value }: Entry): [string, unknown] {
  return [key, value];
}

function inCamelCase({ key, value, typed }: Entry): [string, unknown] {
  const name = key
    .replace(/^\p{Lu}+(?!\p{Ll})|^\p{Lu}/u, (capitals) => capitals.toLowerCase())
    .replace(/(?<=[\p{L}\p{N}])[ _-](\p{L})/gu, (_, letter: string) => letter.toUpperCase());
  if (LISTS.includes(name)) return [name, asList(typed)];
  return [name, TEXTS.includes(name) ? typed : value];
}

function asList(value: unknown): unknown {
  return typeof value === 'string' ? value.split(',').flatMap((item) => item.trim() || []) : value;
}

/** The node as Markdown, if it has a body or steps. The caller has to check that this reads back as the same node. */
export function writeMarkdown({ id, namespace, nodeType, content, ...fields }: NodeInput): string | undefined {
  if (!isObject(content)) return undefined;
  const { [bodyKeyOf(nodeType)]: body, ...keys } = content;
  if (typeof body !== 'string' && !keys.steps) return undefined;
  const front = stringify({ nodeType, ...fields, ...keys }, { lineWidth: 0, aliasDuplicateObjects: false });
  return `---\n${front}---\n${typeof body === 'string' ? `\n${body}` : ''}`;
}

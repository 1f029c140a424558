import { MeshflowError, messageOf } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { TypeContent, TypeNode } from '../../mesh/node-type.js';
import type { MeshNode } from '../../mesh/node.js';
import { cleanPath, pathKey, samePath } from '../../mesh/paths.js';
import { matchesFacts } from '../../mesh/query/index.js';
import type { Briefing } from '../../providers/model.js';
import { placeOf, renderObject, renderQuery, renderText, stepsOf, type Step } from '../../rules/index.js';
import { call, callAll, factOf, getNode, type Work } from './calls.js';
import { createNode } from './create-node.js';
import { extractOnce } from './extract-once.js';

export interface Ending {
  kind: 'reply' | 'escalate';
  text: string;
}

const MAX_LOAD_DEPTH = 16;

/** One pass over a procedure's steps. It touches nothing itself: every effect is a tool call that it yields. */
export class Procedure {
  private readonly facts: JsonObject;
  private readonly nodes = new Map<string, MeshNode | undefined>();
  private readonly types = new Map<string, TypeNode>();
  /** Numbers of existing records that the mail names. They serve `find`, but are never given to a new record. */
  private readonly citedNumbers = new Set<string>();
  private readonly repeatedTypes = new Set<TypeContent>();

  constructor(private readonly briefing: Briefing) {
    this.facts = { ...briefing.facts };
  }

  /** Returns nothing if the steps just end. */
  *follow(node: MeshNode, loadedBy: string[] = []): Work<Ending | undefined> {
    let place = node.path;
    try {
      const steps = stepsOf(node);
      if (steps.length === 0) {
        return { kind: 'escalate', text: `${node.path} has no steps, and only a language model can follow its prose.` };
      }
      for (const [index, step] of steps.entries()) {
        place = placeOf(node.path, index);
        if (step.when !== undefined && !matchesFacts(this.facts, renderQuery(step.when, this.facts))) continue;
        const ending = yield* this.perform(step, [...loadedBy, node.path]);
        if (ending) return ending;
      }
      return undefined;
    } catch (error) {
      const fault = messageOf(error);
      return { kind: 'escalate', text: fault.startsWith(place) ? fault : `${place}: ${fault}` };
    }
  }

  private *perform(step: Step, chain: string[]): Work<Ending | undefined> {
    if (step.reply !== undefined) return { kind: 'reply', text: this.render(step.reply as string) };
    if (step.escalate !== undefined)
      return { kind: 'escalate', text: this.render(step.escalate as string) || placeOf(chain.at(-1) ?? '') };
    if (step.load !== undefined) return yield* this.load(cleanPath(this.render(step.load)), chain);
    if (step.extract !== undefined) yield* this.extract(this.render(step.extract));
    if (step.find) yield* this.find(step.find);
    if (step.set) this.set(step.set);
    if (step.create) yield* this.create(step.create);
    if (step.call) {
      const answer = yield* call(this.render(step.call.tool), renderObject(step.call.arguments ?? {}, this.facts));
      if (step.call.as) this.facts[step.call.as] = answer;
    }
    return undefined;
  }

  private *load(path: string, chain: string[]): Work<Ending | undefined> {
    if (chain.length > MAX_LOAD_DEPTH || chain.some((loader) => samePath(loader, path))) {
      throw new MeshflowError(
        'invalid_input',
        `load makes a cycle or goes too deep (${[...chain, path].join(' → ')}).`,
      );
    }
    const node = yield* this.get(path);
    if (!node) throw new MeshflowError('not_found', `there is no node at ${path} to load.`);
    return yield* this.follow(node, chain);
  }

  private *extract(name: string): Work<void> {
    const parent = [...this.types.values()].find(({ content }) => Object.hasOwn(content?.schemas ?? {}, name))?.content;
    const type = parent
      ? { schema: parent.schemas?.[name], schemas: parent.schemas }
      : ((yield* this.type(name)).content ?? {});
    const { values, missing, missingTitles, isRepeat } = extractOnce(type, this.briefing.thread);
    Object.assign(this.facts, values, { missing, missingTitles });
    if (type.numbering && type.numbering.field in values) this.citedNumbers.add(type.numbering.field);
    if (isRepeat) this.repeatedTypes.add(type);
  }

  private *find(templates: Record<string, string>): Work<void> {
    const entries = Object.entries(templates);
    // The searches share a turn, up to the first that uses what an earlier one finds.
    const dependent = entries.findIndex(([, template], index) =>
      entries
        .slice(0, index)
        .some(([fact]) => template.match(/\{[{%].*?[%}]\}/gs)?.some((tag) => tag.split(/\W+/).includes(fact))),
    );
    const now = dependent < 0 ? entries : entries.slice(0, dependent);
    const queries = now.map(([, template]) => renderQuery(template, this.facts));
    const answers = yield* callAll(
      queries.map((query) => ({ name: 'Search', input: { query: withContent(query), limit: 1 } })),
    );
    now.forEach(([fact], index) => (this.facts[fact] = factOf([answers[index]].flat()[0])));
    if (dependent > 0) yield* this.find(Object.fromEntries(entries.slice(dependent)));
  }

  private set(templates: JsonObject): void {
    for (const [name, template] of Object.entries(templates)) {
      this.facts[name] = renderObject({ value: template }, this.facts).value;
      this.citedNumbers.delete(name);
    }
  }

  private *create(step: NonNullable<Step['create']>): Work<void> {
    const nodeType = this.render(step.nodeType);
    const type = yield* this.type(nodeType);
    if (type.content && this.repeatedTypes.has(type.content)) {
      throw new MeshflowError(
        'conflict',
        `the message changes no required field that its thread gave, so a new ${type.name} could be a duplicate.`,
      );
    }
    const { thread, facts } = this.briefing;
    const mail = thread.at(-1);
    this.facts.created = yield* createNode({
      type,
      nodeType,
      namespace: cleanPath(this.render(step.namespace)),
      name: this.render(step.name ?? '') || thread[0]?.subject?.trim(),
      facts: Object.fromEntries(Object.entries(this.facts).filter(([name]) => !this.citedNumbers.has(name))),
      origin: mail?.path ?? (isObject(facts.record) ? String(facts.record.path) : undefined),
      sender: mail?.from,
    });
  }

  private *type(name: string): Work<TypeNode> {
    const path = cleanPath(name);
    for (const candidate of path.includes('/') ? [path, `NodeType/${path}`] : [`NodeType/${path}`, path]) {
      const node = yield* this.get(candidate);
      if (node?.nodeType !== 'NodeType') continue;
      this.types.set(pathKey(node.path), node as TypeNode);
      return node as TypeNode;
    }
    throw new MeshflowError('not_found', `there is no type ${path}.`);
  }

  private *get(path: string): Work<MeshNode | undefined> {
    if (!this.nodes.has(pathKey(path))) this.nodes.set(pathKey(path), yield* getNode(path));
    return this.nodes.get(pathKey(path));
  }

  private render(template: string): string {
    return renderText(template, this.facts);
  }
}

/** Asks for the content of a match. A list of paths takes no further terms, so it is put as an anchor. */
function withContent(query: string): string {
  const paths = /^\[(.*)\]$/s.exec(query)?.[1]?.split(',');
  return `${paths ? `path:${paths.map((path) => path.trim()).join('|')}` : query} select:content`;
}

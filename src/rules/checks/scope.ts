// What the steps so far can have set.
import { isObject } from '../../common/json.js';
import type { TypeContent, TypeNode } from '../../mesh/node-type.js';
import { cleanPath, pathKey } from '../../mesh/paths.js';
import type { Surroundings } from '../../mesh/surroundings.js';
import { bundledSchema, declaredKeys } from '../../mesh/types/content-schema.js';
import { addressFieldsOf } from '../../mesh/types/parties.js';
import { propertiesOf } from '../../mesh/types/properties.js';
import { actionOf, ACTIONS, type Step } from '../schema.js';
import { isTemplate } from '../template.js';
import { termsOf, valuesOf } from './conditions.js';
import { nearest } from './did-you-mean.js';
import { loadedBy, loadersOf, soundSteps, type Page } from './pages.js';

// prettier-ignore
const STARTING_FACTS = [
  'email', 'language', 'purpose', 'task', 'arguments', 'contextPath', 'record', 'sender', 'case', 'party', 'payload',
  'now', 'before', 'missed',
];

export class Scope {
  /** Each with the type of the record that it holds, where that is certain. */
  readonly facts = new Map<string, TypeNode | undefined>(STARTING_FACTS.map((name) => [name, undefined]));
  /** Fields of an extracted type that are never read from mail. */
  readonly unread = new Set<string>();
  readonly types = new Set<TypeNode>();
  /** Something ran that cannot be told from here, so any fact may be set. */
  isOpen = false;
  /** Likewise, any type may have been used. */
  hasUnknownTypes = false;
  private readonly followed = new Set<string>();

  constructor(private readonly around: Surroundings) {}

  /** Takes in what the pages that load `page` have done by then. Says whether one is known to load it. */
  async inherit(page: Page, seen = new Set([pathKey(page.path)])): Promise<boolean> {
    const loads = await loadersOf(this.around, page);
    for (const { page: loader, index } of loads) {
      const key = pathKey(loader.path);
      if (!seen.has(key)) await this.inherit(loader, seen.add(key));
      await this.follow(soundSteps(loader).slice(0, index));
    }
    return loads.some(({ fitsAny }) => !fitsAny);
  }

  /** What `extract` would read under this name. */
  async extractable(name: string): Promise<TypeContent | undefined> {
    const parent = [...this.types].find(({ content }) => Object.hasOwn(content?.schemas ?? {}, name))?.content;
    return parent ? { schema: parent.schemas?.[name], schemas: parent.schemas } : (await this.use(name))?.content;
  }

  /** `isSure` if the step runs whenever the next one does. */
  async take(step: Step, isSure = step.when === undefined): Promise<void> {
    const { kind, given } = actionOf(step);
    await kind.sets?.(given, this, isSure);
  }

  set(name: string | undefined, isSure: boolean, type?: TypeNode): void {
    if (name === undefined) return;
    const isOnly = isSure || !this.facts.has(name) || this.facts.get(name) === type;
    this.facts.set(name, isOnly ? type : undefined);
  }

  /** Credits a malformed step with what it was meant to set, so that one mistake is reported once. */
  guess(written: unknown): void {
    for (const [key, value] of Object.entries(isObject(written) ? written : {})) {
      const action = nearest(key, [...ACTIONS]);
      if (action === 'extract' || action === 'load') this.loseTrack();
      const names = isObject(value) ? [...Object.keys(value), value.as, `${action}d`] : [];
      for (const name of names) if (typeof name === 'string') this.facts.set(name, undefined);
    }
  }

  loseTrack(): void {
    this.isOpen = true;
    this.hasUnknownTypes = true;
  }

  async use(name: string): Promise<TypeNode | undefined> {
    const type = isTemplate(name) ? undefined : await this.around.type(cleanPath(name));
    if (type) this.types.add(type);
    else this.hasUnknownTypes = true;
    return type;
  }

  async extract(name: string): Promise<void> {
    const type = await this.extractable(name);
    if (!type) return this.loseTrack();
    const schema = bundledSchema(type) ?? {};
    const properties = propertiesOf(type);
    for (const field of [...declaredKeys(schema, schema), 'missing', 'missingTitles']) {
      if (properties[field]?.readOnly || addressFieldsOf(type).includes(field)) this.unread.add(field);
      else this.facts.set(field, undefined);
    }
  }

  async load(path: string): Promise<void> {
    const pages = await loadedBy(this.around, path);
    if (pages.length === 0) this.loseTrack();
    for (const page of pages.filter(({ path }) => !this.followed.has(pathKey(path)))) {
      this.followed.add(pathKey(page.path));
      await this.follow(soundSteps(page));
    }
  }

  private async follow(steps: (Step | undefined)[]): Promise<void> {
    for (const step of steps) {
      if (step) await this.take(step, false);
      else this.loseTrack();
    }
  }

  async typeFoundBy(query: string): Promise<TypeNode | undefined> {
    const terms = termsOf(query);
    const [term, ...others] = terms.filter(({ field }) => field?.toLowerCase() === 'nodetype');
    const isPlain = term && others.length === 0 && !/\{%|\bor\b|-\(/i.test(query) && !/^-|[|*{]/.test(term.text);
    const [name] = isPlain ? valuesOf(term) : [];
    return name === undefined ? undefined : this.around.type(name);
  }
}

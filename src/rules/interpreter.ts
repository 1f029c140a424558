import { isRefusal, MeshflowError, messageOf } from '../common/errors.js';
import { isObject, type JsonObject } from '../common/json.js';
import type { MeshNode } from '../mesh/node.js';
import { cleanPath, samePath } from '../mesh/paths.js';
import { renderQuery } from '../mesh/query-template.js';
import { matchesFacts } from '../mesh/query/index.js';
import { placeOf } from './check.js';
import type { AgentTask, Effects, HandOver, Occasion, Origins, Outcome, Page, Reply } from './effects.js';
import { factOf, Facts } from './facts.js';
import { checkRoleFields } from './party-limits.js';
import { Readings, type Frame } from './readings.js';
import { actionOf, type Step } from './schema.js';
import { askAgent } from './steps/agent.js';
import type { Wording } from './steps/kind.js';
import { isTemplateFault, renderText, renderWithValues } from './template.js';

const MAX_LOAD_DEPTH = 16;

/** The step at hand. */
export interface At {
  request: OpenRequest;
  key: string;
  /** For a person: its page and its number. */
  place: string;
  frame: Frame;
  /** The pages that led here, ending with its own. */
  chain: Frame[];
}

export type Ended = 'ended' | undefined;

/** Follows a page for one request. It touches nothing itself, so the same answers always lead it the same way. */
export function follow(page: Page, occasion: Occasion, effects: Effects, keyPrefix = ''): Promise<Outcome> {
  const facts = Facts.of(occasion.facts, occasion.pinned);
  return new OpenRequest(effects, occasion, facts, new Readings(effects, occasion)).run(page, keyPrefix, []);
}

/** One request on its way through the pages, and all that a step can do to it. */
export class OpenRequest {
  readonly outcome: Outcome = { replies: [] };
  /** They stand only if no later step ends the request, since a model may not cut a page short. */
  agentsReplies: Reply[] = [];
  /** The types of which the mail only repeats what its thread has said. */
  readonly repeatedTypes = new Set<string>();

  constructor(
    readonly effects: Effects,
    readonly occasion: Occasion,
    readonly facts: Facts,
    readonly readings: Readings,
  ) {}

  async run(page: Page, prefix: string, loaders: Frame[]): Promise<Outcome> {
    const key = `${prefix}end`;
    const isEnded =
      (await this.followPage(page, prefix, loaders)) ??
      (await this.guarded({ key, place: page.path }, () => this.heedProse(key)));
    if (!isEnded) this.outcome.replies.push(...this.agentsReplies);
    return this.outcome;
  }

  async load(path: string, at: At): Promise<Ended> {
    return this.followPage(await this.page(path, at), `${at.key}/`, at.chain);
  }

  async runForAgent(at: At, path: string, words?: string): ReturnType<AgentTask['runPage']> {
    const page = await this.page(path, at);
    if (page.steps.length === 0)
      throw new MeshflowError('invalid_input', `${path} has no steps. Get it, and follow it.`);
    const facts = this.facts.copy();
    facts.set('arguments', words ?? '', { kind: 'agent' });
    const inner = new OpenRequest(this.effects, this.occasion, facts, this.readings.copy());
    const before = { ...inner.shown() };
    const outcome = await inner.run(page, `${at.key}/`, at.chain);
    const set = Object.entries(inner.shown()).filter(([name, value]) => value !== before[name]);
    return { ...outcome, isGuarded: this.occasion.limits !== undefined, facts: Object.fromEntries(set) };
  }

  render(template: string): string {
    return renderText(template, this.facts.values);
  }

  /** Nothing for a template that is absent, or that gives no text. */
  renderIfGiven(template?: string): string | undefined {
    return (template && this.render(template)) || undefined;
  }

  /** The facts as a model may be shown them. */
  shown(): JsonObject {
    const { facts, limits } = this.occasion;
    return limits ? this.facts.forModel(facts, limits.shown) : this.facts.values;
  }

  /** The case that a step names as its `own`, or else the fact of that name. */
  casePath(own?: string): string | undefined {
    if (own !== undefined) return cleanPath(this.render(own));
    const { case: known } = this.facts.values;
    return isObject(known) && typeof known.path === 'string' ? known.path : undefined;
  }

  mayUseLater({ chain }: At, fact: string): boolean {
    const uses = (step: Step): boolean => actionOf(step).kind.usesAnyFact ?? JSON.stringify(step).includes(fact);
    return chain.some(({ page: { steps }, index }) => steps.length === 0 || steps.slice(index + 1).some(uses));
  }

  say(wording: Wording, key: string): void {
    const { language = '' } = this.occasion;
    const reply =
      typeof wording === 'string'
        ? renderWithValues(wording, this.facts.values)
        : { text: this.render(wording[language] ?? Object.values(wording)[0] ?? '') };
    this.outcome.replies.push({ key, ...reply });
  }

  handOver(handOver: HandOver): Ended {
    this.outcome.handOver = handOver;
    return 'ended';
  }

  wrote(fact: string, node: MeshNode, origins: Origins): void {
    this.facts.set(fact, factOf(node), { kind: 'rule' });
    const tested = this.facts.testedAmong(origins);
    if (tested.length > 0) this.effects.seal(node.path, tested);
  }

  /** Which record it is about is not known here, so this holds for the roles of every kind of case. */
  async checkParties(written: JsonObject, { content }: JsonObject): Promise<void> {
    if (!isObject(content) || !JSON.stringify(content).includes('@')) return;
    const sourceOf = (field: string): string =>
      JSON.stringify(isObject(written.content) ? written.content[field] : written.content) ?? '';
    for (const type of await this.effects.caseTypes())
      checkRoleFields(type.content ?? {}, content, this.facts, sourceOf);
  }

  private async followPage(page: Page, prefix: string, loaders: Frame[]): Promise<Ended> {
    const frame = this.readings.open(page);
    const whole = { request: this, key: prefix, place: page.path, frame, chain: [...loaders, frame] };
    if (page.steps.length === 0)
      return this.guarded(whole, async () => (await this.heedProse(`${prefix}agent`)) ?? askAgent(whole));
    for (const [index, step] of page.steps.entries()) {
      frame.index = index;
      const at = { ...whole, key: `${prefix}step-${index + 1}`, place: placeOf(page.path, index) };
      if (await this.guarded(at, () => this.perform(step, at))) return 'ended';
    }
    return undefined;
  }

  private async guarded({ key, place }: Pick<At, 'key' | 'place'>, work: () => Promise<Ended>): Promise<Ended> {
    try {
      return await work();
    } catch (error) {
      if (!isRefusal(error) && !isTemplateFault(error)) throw error;
      const fault = messageOf(error);
      return this.handOver({ key, reason: fault.startsWith(place) ? fault : `${place}: ${fault}` });
    }
  }

  private async perform(step: Step, at: At): Promise<Ended> {
    const { values } = this.facts;
    this.facts.test(step.when ?? '');
    if (step.when !== undefined && !matchesFacts(values, renderQuery(step.when, values))) return undefined;
    const { kind, given } = actionOf(step);
    if (!kind.goesBeforeProse && (await this.heedProse(at.key))) return 'ended';
    return (await kind.perform(given, at)) === 'ended' ? 'ended' : undefined;
  }

  private async heedProse(key: string): Promise<Ended> {
    const reason = await this.readings.vetoed(key);
    return reason === undefined ? undefined : this.handOver({ key, reason });
  }

  private async page(path: string, { key, chain }: At): Promise<Page> {
    const loaders = chain.map(({ page }) => page.path).filter(Boolean);
    if (chain.length > MAX_LOAD_DEPTH || loaders.some((loader) => samePath(loader, path))) {
      const way = [...loaders, path].join(' → ');
      throw new MeshflowError('invalid_input', `load makes a cycle or goes too deep (${way}).`);
    }
    const page = await this.effects.page(`${key}/page`, path);
    if (!page) throw new MeshflowError('not_found', `there is no node at ${path} to load.`);
    return page;
  }
}

import { MeshflowError, unlessRefused } from '../common/errors.js';
import type { TypeContent, TypeNode } from '../mesh/node-type.js';
import { cleanPath } from '../mesh/paths.js';
import type { Abstention, Extraction, Judge, Judgement, ReadingTask } from '../reading/index.js';
import type { Effects, Occasion, Page } from './effects.js';
import { readableOf } from './party-limits.js';
import type { Step } from './schema.js';
import { isTemplate } from './template.js';

type Task = Pick<ReadingTask, 'extracts' | 'judges'>;

/** A page that is being followed. */
export interface Frame {
  page: Page;
  /** The step at hand. */
  index: number;
  extractions: Map<string, Extraction | Abstention>;
  /** By name and question. */
  judgements: Map<string, Judgement | Abstention>;
}

/** Gets all that a page reads and judges from one reading, in which its prose may also stop the request. */
export class Readings {
  /** Pages whose prose nobody has been asked about yet. */
  private unasked: Frame[] = [];
  private veto?: string;

  constructor(
    private readonly effects: Effects,
    private readonly occasion: Pick<Occasion, 'hasVeto' | 'limits'>,
    /** Those that steps have used, whose named `schemas` an `extract` may name. */
    private readonly types: TypeNode[] = [],
  ) {}

  copy(): Readings {
    return new Readings(this.effects, this.occasion, [...this.types]);
  }

  open(page: Page): Frame {
    const frame = { page, index: 0, extractions: new Map(), judgements: new Map() };
    if (this.occasion.hasVeto && page.prose.trim() && page.steps.length > 0) this.unasked.push(frame);
    return frame;
  }

  async type(name: string): Promise<TypeNode> {
    const type = await this.effects.type(cleanPath(name));
    if (!type) throw new MeshflowError('not_found', `there is no type ${cleanPath(name)}.`);
    if (!this.types.some(({ path }) => path === type.path)) this.types.push(type);
    return type;
  }

  async extraction(key: string, frame: Frame, name: string): Promise<Extraction & { type: TypeContent }> {
    const type = await this.schema(name);
    if (!frame.extractions.has(name)) await this.read(key, frame, { extracts: { [name]: type }, judges: {} });
    return { ...given(frame.extractions.get(name)), type };
  }

  /** Gives a function, since a judgement that a reviewer has made need not have an answer. */
  async judgements(key: string, frame: Frame, judges: Record<string, Judge>): Promise<(name: string) => Judgement> {
    const open = Object.entries(judges).filter((judge) => !frame.judgements.has(JSON.stringify(judge)));
    if (open.length > 0) await this.read(key, frame, { extracts: {}, judges: Object.fromEntries(open) });
    return (name) => given(frame.judgements.get(JSON.stringify([name, judges[name]])));
  }

  /** Why the prose so far sends the mail to a person, if it does. */
  async vetoed(key: string): Promise<string | undefined> {
    const frame = this.unasked.find(({ page, index }) => page.steps.slice(index + 1).some(reads)) ?? this.unasked[0];
    if (frame && !this.veto) await this.read(`${key}/prose`, frame, { extracts: {}, judges: {} });
    return this.veto;
  }

  private async read(key: string, frame: Frame, wanted: Task): Promise<void> {
    const ahead = await this.ahead(frame);
    const task = { extracts: { ...ahead.extracts, ...wanted.extracts }, judges: { ...ahead.judges, ...wanted.judges } };
    const pages = [...new Set([...this.unasked, frame])].map(({ page }) => page).filter(({ prose }) => prose.trim());
    const prose = pages.map(({ path, prose: text }) => ({ path, text }));
    const reading = await this.effects.read(key, { ...task, prose, asksVeto: this.unasked.length > 0 });
    if (this.unasked.length > 0 && reading.veto) {
      this.veto ??= `The prose of ${this.unasked.map(({ page }) => page.path).join(' or ')} sends this to a person: ${reading.veto}`;
    }
    this.unasked = [];
    for (const [name, extraction] of Object.entries(reading.extractions)) frame.extractions.set(name, extraction);
    for (const judge of Object.entries(task.judges)) {
      const judgement = reading.judgements[judge[0]];
      if (judgement) frame.judgements.set(JSON.stringify(judge), judgement);
    }
  }

  /** What the page's later steps will want, as far as that does not depend on facts. */
  private async ahead({ page, index, extractions, judgements }: Frame): Promise<Task> {
    const task: Task = { extracts: {}, judges: {} };
    for (const { extract, judge } of page.steps.slice(index + 1)) {
      if (extract !== undefined && !isTemplate(extract) && !extractions.has(extract)) {
        // A step that names no type fails when it is reached.
        const type = await this.schema(extract).catch((error: unknown) => unlessRefused(error));
        if (type) task.extracts[extract] = type;
      }
      for (const [name, question] of Object.entries(judgesOf(judge))) {
        const isKnown = judgements.has(JSON.stringify([name, question]));
        if (!isKnown && !isTemplate(JSON.stringify(Object.values(question)))) task.judges[name] ??= question;
      }
    }
    return task;
  }

  private async schema(name: string): Promise<TypeContent> {
    const parent = this.types.find(({ content }) => Object.hasOwn(content?.schemas ?? {}, name))?.content;
    if (parent) return { schema: parent.schemas?.[name], schemas: parent.schemas };
    const { path, content = {} } = await this.type(name);
    const { limits } = this.occasion;
    return readableOf(content, limits?.type === path ? limits.writes : undefined);
  }
}

/** In their long form. */
export function judgesOf(judge: Step['judge'] = {}): Record<string, Judge> {
  return Object.fromEntries(
    Object.entries(judge).map(([name, ask]) => [name, typeof ask === 'string' ? { ask } : ask]),
  );
}

const reads = ({ extract, judge }: Step): boolean => extract !== undefined || judge !== undefined;

function given<Answer extends object>(answer: Answer | Abstention | undefined): Answer {
  if (answer && !('fault' in answer)) return answer;
  throw new MeshflowError('invalid_input', answer?.fault ?? 'the reading gave no answer.');
}

// Makes the edit that a proposal stands for. It adds or amends one item, and so can never rewrite a page.
import { parse, stringify } from 'yaml';
import { MeshflowError } from '../../common/errors.js';
import { isObject, type JsonObject } from '../../common/json.js';
import type { PurposeContent } from '../../mail/node-types.js';
import { bodyOf, type MeshNode } from '../../mesh/node.js';
import { isOfType } from '../../mesh/type-name.js';
import { judgesOf } from '../../rules/readings.js';
import { actionOf, stepsSchema, type Action, type Step } from '../../rules/schema.js';
import type { Amendment } from './reports.js';

const MAX_CHARACTERS = { examples: 3_000, other: 1_000 };
const MAX_STEPS = 3;
/** The others write records, run other pages or reach other people. Mail must have no way to those. */
const HARMLESS: Action[] = ['judge', 'set', 'reply', 'escalate'];

export interface Amended {
  /** As for Patch. */
  fields: JsonObject;
  where: string;
  removes?: string;
  adds: string;
}

export function amend(node: MeshNode, amendment: Amendment): Amended {
  const { kind } = amendment;
  const text = amendment.text.trim();
  const most = MAX_CHARACTERS[kind === 'examples' ? kind : 'other'];
  if (!text) refuse('`text` is empty. Give the words to add.');
  if (Math.max(text.length, amendment.replaces?.length ?? 0) > most)
    refuse(`A proposal is a small edit, of at most ${most} characters. Make it shorter.`);
  // They would hide a part of the edit from the person who reads it.
  if (/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/u.test(text)) refuse('`text` has invisible characters. Take them out.');
  if (isOfType(node, 'Purpose') && kind === 'examples') return withExamples(node, text);
  if (isOfType(node, 'Purpose')) refuse(`${node.path} is a purpose, which can only gain examples.`);
  if (!isOfType(node, 'Instructions') && !isOfType(node, 'Skill'))
    refuse(`${node.path} is no Instructions, Skill or Purpose. A person has to edit it.`);
  return AMENDERS[kind](node, { ...amendment, text });
}

const AMENDERS: Record<Amendment['kind'], (page: MeshNode, amendment: Amendment) => Amended> = {
  examples(page, { text, judge: name = '' }) {
    const steps = stepsAsWritten(page);
    const at = steps.findIndex(({ judge = {} }) => Object.hasOwn(judge, name));
    const question = at < 0 ? undefined : judgesOf(steps[at]?.judge)[name];
    if (!question) return refuse(`${page.path} judges no '${name}'. Give \`judge\` the name of one of its questions.`);
    if (question.choices) refuse(`'${name}' has choices, and examples stand only for true. Add a line of prose.`);
    const added = newLines(text, question.examples);
    const examples = [...(question.examples ?? []), ...added];
    const step = { ...steps[at], judge: { ...steps[at]?.judge, [name]: { ...question, examples } } };
    return {
      fields: { content: { steps: steps.with(at, step) } },
      where: `the examples of ${name}`,
      adds: added.join('\n'),
    };
  },

  prose(page, { text, replaces }) {
    const prose = bodyOf(page) ?? '';
    if (text.includes('@@')) refuse('A proposal cannot include other pages. Write the line out.');
    if (!replaces && prose.includes(text)) refuse('The page says that already.');
    const changed = replaces
      ? replaced(prose, replaces, text, 'its prose')
      : `${prose.trimEnd()}\n\n${text}\n`.trimStart();
    const content = { [isOfType(page, 'Skill') ? 'instructions' : 'content']: changed };
    return { fields: { content }, where: 'its prose', removes: replaces || undefined, adds: text };
  },

  reply(page, { text, replaces = '', step: number }) {
    const steps = stepsAsWritten(page);
    const wordings = steps.flatMap((step, at) =>
      number && number !== at + 1
        ? []
        : wordingsOf(step)
            .filter(({ old }) => replaces && old.includes(replaces))
            .map((one) => ({ ...one, at })),
    );
    const [wording, second] = wordings;
    if (!wording) return refuse(`No reply of ${page.path} has the words of \`replaces\`. Copy them exactly.`);
    if (second) refuse('Several replies have the words of `replaces`. Give more of them, or the number of the `step`.');
    const step = wording.with(replaced(wording.old, replaces, text, 'that reply'));
    const fields = { content: { steps: steps.with(wording.at, step) } };
    return { fields, where: `the reply of step ${wording.at + 1}`, removes: replaces, adds: text };
  },

  add_steps(page, { text, step: number = 0 }) {
    const [steps, added] = [stepsAsWritten(page), stepsIn(text)];
    // With steps, its prose would no longer be an agent's task.
    if (steps.length === 0) refuse(`${page.path} has no steps. Add a line of prose.`);
    const next = stepAt(page, number);
    const fields = { content: { steps: steps.toSpliced(number - 1, 0, ...added) } };
    return { fields, where: `its steps, before step ${number} (${actionOf(next).action})`, adds: asYaml(added) };
  },

  change_step(page, { text, step: number = 0 }) {
    const [old, [step, ...more]] = [stepAt(page, number), stepsIn(text)];
    if (!step || more.length > 0 || actionOf(step).action !== actionOf(old).action)
      return refuse(`Step ${number} is a \`${actionOf(old).action}\`, and has to stay one step of that kind.`);
    const fields = { content: { steps: stepsAsWritten(page).with(number - 1, step) } };
    return { fields, where: `step ${number}`, removes: asYaml([old]), adds: asYaml([step]) };
  },
};

export function stepsAsWritten({ content }: MeshNode): Step[] {
  return isObject(content) && Array.isArray(content.steps) ? (content.steps as Step[]) : [];
}

function withExamples(purpose: MeshNode, text: string): Amended {
  const { examples = [] } = purpose.content as PurposeContent;
  const added = newLines(text, examples);
  return { fields: { content: { examples: [...examples, ...added] } }, where: 'its examples', adds: added.join('\n') };
}

function newLines(text: string, known: string[] = []): string[] {
  const lines = [...new Set(text.split(/\s*\n\s*/))].filter((line) => !known.includes(line));
  return lines.length > 0 ? lines : refuse('It has these examples already.');
}

function replaced(whole: string, old: string, text: string, place: string): string {
  const pieces = whole.split(old);
  if (pieces.length !== 2)
    refuse(`The words of \`replaces\` must stand exactly once in ${place}. Copy them as they are.`);
  if (old === text) refuse('`text` and `replaces` are the same, so nothing would change.');
  return pieces.join(text);
}

/** Each text of the step's reply, and the step with another in its place. */
function wordingsOf(step: Step): { old: string; with(text: string): Step }[] {
  const handOver = typeof step.escalate === 'object' ? step.escalate : undefined;
  const wording = handOver?.reply ?? step.reply ?? {};
  const put = (reply: Step['reply']): Step =>
    handOver ? { ...step, escalate: { ...handOver, reply } } : { ...step, reply };
  if (typeof wording === 'string') return [{ old: wording, with: put }];
  return Object.entries(wording).map(([language, old]) => ({
    old,
    with: (text) => put({ ...wording, [language]: text }),
  }));
}

function stepAt(page: MeshNode, number: number): Step {
  const steps = stepsAsWritten(page);
  return steps[number - 1] ?? refuse(`Give \`step\` a number from 1 to ${steps.length}, for a step of ${page.path}.`);
}

function stepsIn(yaml: string): Step[] {
  let given: unknown;
  try {
    given = parse(yaml, { logLevel: 'error' });
  } catch (error) {
    refuse(`\`text\` is no YAML: ${(error as Error).message}`);
  }
  const { data: steps, error } = stepsSchema.safeParse([given].flat());
  if (!steps) return refuse(`\`text\` holds no steps: ${error.issues.map(({ message }) => message).join(' ')}`);
  if (steps.length === 0 || steps.length > MAX_STEPS || steps.some((step) => !HARMLESS.includes(actionOf(step).action)))
    refuse(
      `A proposal has one to ${MAX_STEPS} steps, each one of ${HARMLESS.join(', ')}. A person has to write any other.`,
    );
  return steps;
}

export function asYaml(steps: Step[]): string {
  return stringify(steps, { lineWidth: 0 }).trimEnd();
}

function refuse(reason: string): never {
  throw new MeshflowError('invalid_input', reason);
}

import { MeshflowError } from '../common/errors.js';
import type { BuiltInType } from '../mesh/node-type.js';
import type { Surroundings } from '../mesh/surroundings.js';
import { factFaults } from './checks/facts.js';
import { soundSteps, writtenSteps, type Page } from './checks/pages.js';
import { referenceFaults, type KnownTools, type Setting } from './checks/references.js';
import { Scope } from './checks/scope.js';
import { CURLY_QUOTES, describeIssue, hasCurlyQuotes, readStep, textFaults } from './checks/shape.js';
import { stepsSchema, type Step } from './schema.js';

interface Fault {
  index?: number;
  text: string;
}

/** A node's steps, or none. Throws `invalid_input`, with the place, if they are malformed. */
export function stepsOf(page: Page): Step[] {
  const { data: steps, error } = stepsSchema.safeParse(writtenSteps(page));
  const curly = steps?.findIndex(hasCurlyQuotes) ?? -1;
  if (curly >= 0) throw refusal(page, [{ index: curly, text: CURLY_QUOTES }]);
  if (steps) return steps;
  const faults = error.issues.map(({ path: [index, ...path], ...issue }) => ({
    index: typeof index === 'number' ? index : undefined,
    text: describeIssue({ ...issue, path }),
  }));
  throw refusal(page, faults.slice(0, 1));
}

/** Refuses a page with every mistake in its steps, one to a line. `before` is the page as it is stored. */
export async function checkProcedure(
  page: Page,
  around: Surroundings,
  before?: Page,
  tools?: KnownTools,
): Promise<void> {
  const whole = stepsSchema.safeParse(writtenSteps(page)).error?.issues.find(({ path }) => path.length === 0);
  if (whole) throw refusal(page, [{ text: whole.message }]);

  const setting = { page, before, around, tools };
  // Most pages stand on their own, and then nobody needs to look for those that load them.
  if ((await faultsOf(setting, new Scope(around))).length === 0) return;
  const scope = new Scope(around);
  if (!(await scope.inherit(page)) && !(await extractsType(page, around))) scope.loseTrack();
  const faults = await faultsOf(setting, scope);
  if (faults.length > 0) throw refusal(page, faults);
}

/** The same types, whose pages may call only these tools. The names may be filled in later, since tools need the mesh. */
export function knowingTools(types: BuiltInType[], tools: KnownTools): BuiltInType[] {
  const checkPage: BuiltInType['checkPage'] = (page, around, before) => checkProcedure(page, around, before, tools);
  return types.map((type) => (type.checkPage === checkProcedure ? { ...type, checkPage } : type));
}

export function placeOf(path: string, index?: number): string {
  return index === undefined ? `${path}, steps` : `${path}, step ${index + 1}`;
}

async function faultsOf(setting: Setting, scope: Scope): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const [index, written] of (writtenSteps(setting.page) as unknown[]).entries()) {
    const { step, faults: texts } = readStep(written);
    if (step) {
      texts.push(...textFaults(step), ...factFaults(step, scope), ...(await referenceFaults(step, scope, setting)));
      await scope.take(step);
    } else scope.guess(written);
    faults.push(...texts.map((text) => ({ index, text })));
  }
  return faults;
}

/** A page that does not may be waiting for the one that will load it, which cannot be saved before it. */
async function extractsType(page: Page, around: Surroundings): Promise<boolean> {
  for (const step of soundSteps(page)) if (step?.extract && (await around.type(step.extract))) return true;
  return false;
}

function refusal({ path }: Page, found: Fault[]): MeshflowError {
  const faults = found.map(({ index, text }) => ({
    place: index === undefined ? 'steps' : `steps[${index}]`,
    message: text.replace(/\s*\n\s*/g, ' '),
  }));
  const lines = faults.map(({ message }, at) => `${placeOf(path, found[at]?.index)}: ${message}`);
  return new MeshflowError('invalid_input', lines.join('\n'), { details: { path, place: faults[0]?.place, faults } });
}

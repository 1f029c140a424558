// A user's run acts with their rights. Once it has read mail, it does unasked only what they have pointed at.
import type { Change } from '../../mesh/mesh.js';
import { parentOf } from '../../mesh/paths.js';
import { dateOf } from '../../mesh/storage/clock.js';
import { entryId } from '../../runs/entry-log.js';
import type { WriteRules } from '../../tools/guarded-writes.js';
import type { Tool } from '../../tools/tool.js';
import { CALL_AS_SUCH, rejection, type Proposal, type Ruling } from '../calls/approval.js';
import { decisionsOn, nameOf, questionOf } from '../calls/decisions.js';
import { firstRunOf } from '../calls/doubt.js';
import { foresee, type Foreseen, type Preview } from '../calls/foresee.js';
import type { CallAtHand } from '../calls/make-call.js';
import type { Course } from '../course.js';
import { pointingFor } from './pointing-for.js';

/** They write no node, so no trial shows what they do. */
const REACHING_OUT = new Map([
  ['Send', 'It would send this mail.'],
  ['Notify', 'It would send this notice.'],
  ['Expect', 'It would have the case wait, and then run a page.'],
]);
/** All that they write is shown, wherever it is. */
const NEVER_UNASKED = ['Delete', 'Move', 'RestoreVersion', 'RestoreFromPointInTime'];

/**
 * Whether the call may be made, and what it may then write. If the user must be asked first, it does not return. The
 * question is apart from that of the `approve` rules, which may be another person's to answer.
 */
export async function judgeAfterMail(course: Course, at: CallAtHand, proposal: Proposal): Promise<Ruling> {
  const { run, world, journal, mailRead } = course;
  if (!mailRead) return {};
  // What the call starts learns of the mail from the stored entries.
  await journal.save();

  const { tool, call } = at;
  const step = entryId(run, at.key);
  const decisions = decisionsOn(run, step, 'mail');
  const whole = decisions.find(({ approved }) => !approved) ?? world.decisionOn(at, 'mail');
  if (whole) return whole.approved ? {} : rejection(whole, at);

  const outward = outwardEffectOf(tool);
  const foreseen = !outward && proposal.writes ? await foreseeWrites(course, at, proposal.preview) : undefined;
  const due = outward ? CALL_AS_SUCH : foreseen?.digest;
  if (due && !decisions.some((decision) => questionOf(decision).writes === due)) {
    const again = decisions.length > 0 ? ' again, since it would not write what was approved' : '';
    const reason =
      `This run has read inbound mail (through ${mailRead.path}), and a mail can give a model orders. ` +
      `Approve only what you want yourself.\n\n${tool.name} needs approval${again}. ${outward ?? foreseen?.account}`;
    const pending = {
      ...{ step: nameOf({ step, writes: due, topic: 'mail' }), tool: call.name, reason },
      ...{ input: JSON.stringify(call.input ?? {}), by: [[run.caller.userId]] },
    };
    return world.askPerson(course, pending, [mailRead, ...(foreseen?.quoted ?? [])]);
  }
  if (outward) return {};
  // A tool that has shown no write is held to that.
  const nothing = { rules: [{}], author: run.caller.userId, since: '', keys: [], unforeseen: [] };
  return { clearance: foreseen?.clearance ?? nothing };
}

/** A call that only reads another system still hands it the arguments. */
function outwardEffectOf({ name, effect }: Tool): string | undefined {
  return effect.startsWith('outside') ? 'It would send these arguments to another system.' : REACHING_OUT.get(name);
}

async function foreseeWrites(course: Course, at: CallAtHand, preview: Preview): Promise<Foreseen | undefined> {
  const folders = new Set<string>();
  const note = ({ path }: Change): void => void folders.add(parentOf(path));
  await preview({ beforeWrite: (changes) => changes.forEach(note), onWrite: note });
  if (folders.size === 0) return undefined;

  const first = await firstRunOf(course.services, course.run);
  const unless = NEVER_UNASKED.includes(at.tool.name) ? undefined : await pointingFor(course, at, first, [...folders]);
  const since = dateOf(first.beganAt ?? first.order).toISOString();
  const rules: WriteRules = { rules: [{ unless }], author: course.run.caller.userId, since };
  return foresee(course.session().mesh, rules, preview);
}

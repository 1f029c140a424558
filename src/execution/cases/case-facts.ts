// What a run knows of its case, and how much of that a model may be shown.
import { placeLate } from '../../cases/belonging.js';
import { caseAt, linkThread, partiesOf } from '../../cases/case.js';
import { answerAgain } from '../../cases/waits.js';
import { isObject, type JsonObject } from '../../common/json.js';
import { SYSTEM } from '../../mesh/caller.js';
import { idOf } from '../../mesh/paths.js';
import { factOf, type Occasion } from '../../rules/index.js';
import { hasMandate } from '../../runs/run-record.js';
import { redoOf } from '../../runs/redo.js';
import type { EntryHead } from '../../runs/entry-log.js';
import * as to from '../../runs/transitions.js';
import type { Course } from '../course.js';
import { tracesOf } from '../session.js';

export type CaseFacts = Pick<Occasion, 'facts' | 'limits'>;

/** The facts that a mail or an event starts with, besides `email`. */
export async function caseFactsOf(course: Course): Promise<CaseFacts> {
  await joinLate(course);
  const { cause } = course.run;
  if (!cause) return { facts: {} };
  const { data } = await course.enter<CaseFacts>('case', { label: 'Read the case', pace: 'read' }, async () => {
    const { services, run } = course;
    if (run.pass > 1 && !course.world.view && !redoOf(run)?.purpose) await answerAgain(services.cases.parts, run._id);
    const session = course.session({ isStep: true, isBrief: true });
    const found = await caseAt(session.mesh, cause.case ?? '');
    const given = JSON.parse(cause.facts ?? '{}') as JsonObject;
    const facts: JsonObject = { ...given, case: found && factOf(found.node), party: cause.party };
    const subject = cause.case ?? cause.record;
    const seesSubject = !subject || (await course.session({ isBrief: true }).mesh.get(subject)) !== undefined;
    // A trigger's steps find every sender's records.
    if (seesSubject && (!cause.trigger || !run.sender)) return { data: { facts }, ...tracesOf(session) };

    const parties = found ? await partiesOf(services.cases.parts, found, run.sender ?? '') : [];
    const role = (parties.find((party) => party.role?.name === cause.party) ?? parties[0])?.role;
    const part = (record: unknown): unknown =>
      seesSubject
        ? record
        : isObject(record)
          ? Object.fromEntries((role?.reads ?? []).map((field) => [field, record[field]]))
          : undefined;
    const shown = { case: part(facts.case), record: part(facts.record), before: part(facts.before) };
    const limits = { shown, ...(found && !seesSubject && { type: found.type.path, writes: role?.writes ?? [] }) };
    return { data: { facts, limits }, ...tracesOf(session) };
  });
  course.isOutsideOwners = data.limits?.writes !== undefined;
  return data;
}

async function joinLate(course: Course): Promise<void> {
  const { run, services, world } = course;
  const mayHaveOvertaken = run.kind === 'mail' && !run.cause && !run.outsiderTo && idOf(run.thread ?? '') !== run._id;
  if (!mayHaveOvertaken || world.view || run.pass > 1 || course.journal.has('sorting')) return;
  if ((await course.glance().caseTypes()).length > 0) await placeLate(services.cases.parts, run);
}

/** Makes a case that the call has created the run's own, and the mail's thread one of its threads. */
export async function openCase(course: Course, { key, wrote: [write] = [] }: EntryHead): Promise<void> {
  if (!write) return;
  await course.enter(`${key}/case`, { label: 'Open the case', pace: 'quick' }, async () => {
    const { run, services, world } = course;
    const { thread, sender: address } = run;
    const { path } = write;
    if (!(await caseAt(services.store.as(SYSTEM, { view: world.view }), path))) return { data: null };
    if (!world.view && hasMandate(run) && thread && address)
      await linkThread(services.cases.parts, { path, thread, address });
    await course.change(to.openCase(path));
    return { data: null };
  });
}

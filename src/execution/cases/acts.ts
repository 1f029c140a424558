// What Send, Expect, Notify and Assign do in a run.
import { addressesOf, type Case, caseAt, linkThread, numberOf, requireCase, requireEditing } from '../../cases/case.js';
import { dueAfter } from '../../cases/clocks.js';
import { mandatorOf } from '../../cases/events.js';
import { isInForce } from '../../cases/trigger-type.js';
import { describeWait, setWait } from '../../cases/waits.js';
import { MeshflowError } from '../../common/errors.js';
import { filterAsync } from '../../common/filter-async.js';
import { stableId } from '../../common/hash.js';
import { raise } from '../../desk/notices.js';
import { assigneeFor } from '../../desk/teamwork.js';
import { threadNamespace } from '../../mail/email.js';
import type { Mailbox } from '../../mail/mailbox.js';
import { senderKeyOf } from '../../mail/records.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { Mesh } from '../../mesh/mesh.js';
import { cleanPath, joinPath, partitionOf, pathKey, samePath } from '../../mesh/paths.js';
import { parseQuery } from '../../mesh/query/index.js';
import { dateOf } from '../../mesh/storage/clock.js';
import { hasMandate, isUnderReview, mailboxKeyOf } from '../../runs/run-record.js';
import { entryId } from '../../runs/entry-log.js';
import { assignByStep } from '../../runs/transitions.js';
import type { CaseActs } from '../../tools/case-acts.js';
import type { ToolResult } from '../../tools/tool.js';
import type { Course } from '../course.js';
import { heedMailbox, requireReview } from '../under-review.js';
import { filesToSend } from './files.js';

const MODELS_WORDS = 'A model may have worded a mail to somebody other than the sender.';

type Acts = CaseActs<ToolResult>;

interface Acting {
  course: Course;
  at: { key: string; terms: { isStep?: boolean; mayNameAddresses?: boolean } };
  /** With the caller's own reach. */
  mesh: Mesh;
  /** Nothing may be stored. */
  isTrial: boolean;
}

export function caseActs(acting: Acting): Acts {
  return {
    send: (input) => send(acting, input),
    expect: (input) => expect(acting, input),
    notify: (input) => tell(acting, input),
    assign: (input) => assign(acting, input),
  };
}

async function send(acting: Acting, input: Parameters<Acts['send']>[0]): Promise<ToolResult> {
  const { course, at, isTrial } = acting;
  const { run, services, journal } = course;
  const needsCase = [input.to, ...(input.cc ?? [])].some((name) => !name.includes('@'));
  const found = await caseOf(acting, input.case, needsCase);
  const addressesIn = (name: string): string[] => {
    if (found && !name.includes('@')) return addressesOf(found, name);
    if (at.terms.mayNameAddresses) return [name.toLowerCase()];
    throw new MeshflowError('forbidden', 'Mail goes to a role of the case, never to an address. Name the role.');
  };
  const to = addressesIn(input.to);
  const cc = [...new Set((input.cc ?? []).flatMap(addressesIn))].filter((address) => !to.includes(address));
  const mailbox = await mailboxOf(acting, found);
  const files = await filesToSend(course, acting.mesh, input.files);
  const act = { mail: { to, cc, subject: input.subject, text: input.text, files: files.map(({ name }) => name) } };
  const text = `The mail to ${input.to} is stored. It leaves when the run has ended and, if it is reviewed, is confirmed.`;
  const filesPassedOn = files.map(({ path }) => path);
  if (isTrial) return { text, act, filesPassedOn, mails: [] };

  await heedMailbox(course);
  const hasAgent = !at.terms.isStep || journal.all().some(({ key }) => /(?:^|\/)setup$/.test(key));
  if (hasAgent && [...to, ...cc].some((address) => address !== run.sender)) await requireReview(course, MODELS_WORDS);
  const isOwnRun = hasMandate(run);
  const isUnreviewed = isOwnRun ? !isUnderReview(course.run) : mailbox.content.replies === 'send';
  const mails = [];
  for (const [index, address] of to.entries()) {
    const thread = await threadOf(acting, mailbox, address, found);
    mails.push(
      await services.mail.storeMail({
        ...{ mailbox, thread, files, key: entryId(run, at.key), to: address, cc: index === 0 ? cc : [] },
        ...{
          subject: input.subject,
          topic: found && numberOf(found),
          body: input.text,
          author: { runId: run._id },
          causedBy: run.sender,
        },
        ...{ isUnreviewed, isReleased: isUnreviewed && !isOwnRun },
        alongside:
          found && ((session) => linkThread(services.cases.parts, { path: found.node.path, thread, address }, session)),
      }),
    );
  }
  return { text, act, filesPassedOn, mails };
}

async function expect(acting: Acting, input: Parameters<Acts['expect']>[0]): Promise<ToolResult> {
  const { course, at, isTrial } = acting;
  const { run, services, world } = course;
  const found = (await caseOf(acting, input.case, true)) as Case;
  const { path } = found.node;
  const { within, until } = input;
  const [then, otherwise] = [input.then, input.otherwise].map((page) => page && cleanPath(page));
  const from = input.from === undefined ? undefined : await awaitedOf(course, found, input.from);
  if (until !== undefined) parseQuery(until);
  const start = world.view ? dateOf(world.view.asOf) : new Date();
  const dueAt = await dueAfter(services.store.as(SYSTEM, { view: world.view }), path, start, within);
  const act = {
    wait: { from, within, then, otherwise, until, dueAt: world.view && `${dueAt.toISOString().slice(0, 19)}Z` },
  };
  const text = describeWait({ from, within });
  if (isTrial) return { text, act };

  const { missed } = run.cause ?? {};
  const isInARow = missed && missed.from === from && samePath(run.cause?.case ?? '', path);
  await setWait(services.cases.parts, {
    ...{ _id: stableId(run._id, at.key), caseKey: pathKey(path), runId: run._id, from, within, then, otherwise, until },
    mandator: hasMandate(run) ? mandatorOf(run) : { mailboxKey: (await mailboxOf(acting, found)).key },
    missed: isInARow ? missed.count : 0,
    isByModel: !at.terms.isStep || undefined,
  });
  return { text, act };
}

async function tell(acting: Acting, input: Parameters<Acts['notify']>[0]): Promise<ToolResult> {
  const { run, services } = acting.course;
  const path = (await caseOf(acting, input.case, false))?.node.path;
  const { text } = input;
  const result = { text: `${input.to} has been told.`, act: { notice: { to: input.to, text } } };
  const members = await services.store.membersOf(cleanPath(input.to));
  const readers = await filterAsync(members, (member) => services.viewerFor(member).sees(run));
  if (readers.length === 0)
    throw new MeshflowError(
      'not_found',
      `${input.to.slice(0, 200)} is no user or group with anybody who may read ${run.home}.`,
    );
  if (acting.isTrial) return result;

  // A run that is done again does not say the same thing twice.
  const occasion = stableId(run._id, input.to, text);
  // What its readers may be shown depends on all that the run has read so far.
  await acting.course.journal.save();
  await raise(services.desk, run, { kind: 'message', occasion, text, case: path }, readers);
  if (!path) return result;
  const note = {
    caseKey: pathKey(path),
    text,
    runId: run._id,
    senderKey: run.sender && senderKeyOf(run.sender),
    createdAt: new Date(),
  };
  await services.cases.parts.notes.updateOne({ _id: occasion }, { $setOnInsert: note }, { upsert: true });
  return result;
}

async function assign({ course, isTrial }: Acting, input: Parameters<Acts['assign']>[0]): Promise<ToolResult> {
  const to = await assigneeFor(course.services, input.to, course.run);
  if (!isTrial) await course.change(assignByStep(to));
  return { text: `It is assigned to ${to}.`, act: { assignment: { to } } };
}

/** A party's own case counts although a model cannot read it. Any other is one that the caller can. */
async function caseOf(
  { course, mesh }: Acting,
  named: string | undefined,
  isNeeded: boolean,
): Promise<Case | undefined> {
  const { run } = course;
  const path = named === undefined ? (run.case ?? '') : cleanPath(named);
  const reach = samePath(path, run.cause?.case ?? '') ? course.session({ isStep: true, isBrief: true }).mesh : mesh;
  const found = await (isNeeded || named ? requireCase : caseAt)(reach, path);
  if (found && !run.caller.confinement) await requireEditing(mesh, path);
  return found;
}

async function awaitedOf({ services }: Course, found: Case, from: string): Promise<string> {
  if (!from.includes('/')) {
    // Refuses a role that nobody has.
    addressesOf(found, from);
    return from;
  }
  const triggers = (await services.store.instancesOf('Trigger')).filter(({ path }) => samePath(path, cleanPath(from)));
  const hook = triggers
    .filter(isInForce)
    .find(({ path, content }) => content.on.webhook && samePath(partitionOf(path), partitionOf(found.node.path)));
  if (hook) return hook.path;
  throw new MeshflowError('not_found', `There is no webhook Trigger at ${from} in the case's space.`);
}

/** A user's task has none, and takes the only one of the case's space. */
async function mailboxOf({ course: { run, services } }: Acting, found?: Case): Promise<Mailbox> {
  if (hasMandate(run) && run.mailbox) return services.mail.mailbox(mailboxKeyOf(run));
  if (run.caller.confinement) {
    const remedy = hasMandate(run) ? 'Give its trigger a mailbox.' : 'Leave that to the run that started it.';
    throw new MeshflowError('forbidden', `This run has no mailbox to write from or wait in. ${remedy}`);
  }
  const space = partitionOf(found?.node.path ?? run.contextPath ?? '');
  const mayWrite = space !== '' && (await services.store.as(run.caller).can('Update', found?.node.path ?? space));
  const [only, ...others] = mayWrite ? await services.mail.mailboxesIn(space) : [];
  if (only && others.length === 0) return only;
  throw new MeshflowError(
    'invalid_input',
    'A task can do this only in a space that you may edit and that has exactly one mailbox.',
  );
}

/** The address's latest thread about the case. */
async function threadOf({ course, at }: Acting, mailbox: Mailbox, address: string, found?: Case): Promise<string> {
  const own = { caseKey: pathKey(found?.node.path ?? ''), senderKey: senderKeyOf(address) };
  const link = found && (await course.services.cases.parts.links.findOne(own, { sort: { createdAt: -1 } }));
  const id =
    link?.thread ?? stableId(found ? `${own.caseKey} ${found.node.createdDate}` : entryId(course.run, at.key), address);
  return joinPath(threadNamespace(partitionOf(mailbox.path)), id);
}

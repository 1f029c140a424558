import { plural } from '../common/plural.js';
import { MeshflowError } from '../common/errors.js';
import { isObject } from '../common/json.js';
import type { Caller } from '../mesh/caller.js';
import { fileChangesInWords } from '../mesh/file-changes.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode, NodeRef, NodeVersion } from '../mesh/node.js';
import { placeOfPassage } from '../mesh/passages/wording.js';
import { idOf } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import { LIVE, type RunRecord } from '../runs/run-record.js';
import { passagesOf, requestOf, SORTING_KEY, sortingOf } from '../runs/entry-data.js';
import type { Entry } from '../runs/entry-log.js';
import type { Viewer } from '../runs/visibility.js';
import { changedFields, fieldsOf } from './fields.js';
import { historyOf } from './moves.js';
import type { Why } from './reports.js';
import { isRule } from './rules.js';
import type { Services } from './services.js';
import { sourceInWords } from './source-words.js';
import { reviewOf, sourcesOf } from './sources.js';
import { originOf } from './undo-mark.js';
import { withdrawalIn } from './withdrawal-mark.js';

const LATEST_VERSIONS = 50;
const MAX_READS_EXAMINED = 200;

type Explained = Why['versions'][number];

export type ProposalBehind = (version: NodeRef) => Promise<Explained['proposal']>;

/** Tells who or what wrote each version of a node, under which rules, from which words, and who reviewed it. */
export async function why(
  services: Services & { proposalBehind: ProposalBehind },
  caller: Caller,
  path: string,
): Promise<Why> {
  const mesh = services.store.as(caller);
  const viewer = services.viewerFor(caller);
  const history = await historyOf(mesh, path);
  const latest = history.at(-1);
  if (!latest) throw new MeshflowError('not_found', `Not found: ${path}. There is no such node, now or earlier.`);
  const versions: Explained[] = [];
  for (const [index, version] of history.entries()) {
    if (index > 0 && index < history.length - LATEST_VERSIONS) continue;
    const isUpdate = version.operation === 'update';
    versions.push({
      path: version.path,
      version: version.version,
      operation: version.operation,
      moved: (version.movedFrom ?? version.movedTo) ? true : undefined,
      at: version.changedAt,
      by: version.changedBy,
      fields: isUpdate ? changedFields(fieldsOf(history[index - 1]?.node), fieldsOf(version.node)) : [],
      files: version.files,
      proposal: isRule(version.node) ? await services.proposalBehind(version) : undefined,
      withdrawal: withdrawalIn(version),
      ...(await causeOf(services, { mesh, viewer }, version, isUpdate ? history[index - 1]?.node : undefined)),
    });
  }
  return { path: latest.path, text: versions.map(inWords).join('\n\n'), versions };
}

async function causeOf(
  services: Services,
  { mesh, viewer }: { mesh: Mesh; viewer: Viewer },
  version: NodeVersion,
  before?: MeshNode,
): Promise<Pick<Explained, 'run' | 'undoOf' | 'rules' | 'sources' | 'passages' | 'review'>> {
  const { runId, undoOf } = originOf(version);
  const record = runId ? await services.runs.findOne({ _id: runId }) : await authorOfReply(services, version);
  if (!record || !(await viewer.sees(record))) return { undoOf, rules: [] };
  const { id, title, agent, engine, models, sender, approvals } = await viewer.run(record);
  const root = (await services.runs.findOne({ _id: record.ancestors[0] ?? id })) ?? record;
  const first = (await viewer.sees(root)) ? root : record;

  // A run may have been handled again since, so this goes by the pass and the request that made the write.
  const all = await services.entries.all(id);
  const writer = all.find(
    ({ wrote, reply }) =>
      reply === version.path ||
      wrote?.some((write) => write.path === version.path && write.version === version.version),
  );
  const pass = (writer ?? all.find((entry) => entry.moment >= version.moment))?.pass ?? record.pass;
  const entries = all.filter((entry) => entry.pass === pass);
  const request = writer?.shown?.kind === 'tool' && !writer.reply ? requestOf(writer.key) : undefined;
  const purpose = sortingOf(entries)?.requests[request ?? 0]?.purpose ?? first.purpose;
  const touched = { ...record, read: entries.flatMap(({ read = [] }) => read), wrote: [] };
  const used = passagesOf(entries, request).filter(({ isUsed }) => isUsed);
  const wroteValues = writer !== undefined && !writer.reply;
  const mayQuote = (wroteValues || used.length > 0) && (await viewer.readsAllOf(touched));

  const undone = record.undone && { by: record.undone.by, at: record.undone.at };
  return {
    run: { id, title, agent, engine, models, email: first.email, sender, purpose, approvals, undone },
    sources: wroteValues && mayQuote ? sourcesOf(all, writer, version.node, before) : undefined,
    passages: used.length > 0 && mayQuote ? used.map(({ isUsed, ...passage }) => passage) : undefined,
    review:
      first._id === id
        ? reviewOf(record, all, pass)
        : record.order >= (first.beganAt ?? 0)
          ? reviewOf(first, [], first.pass)
          : undefined,
    rules: await rulesOf(mesh, readsFor(entries, request), purpose),
  };
}

/** The platform stores a reply, so its version names no run. */
async function authorOfReply({ runs }: Services, { node, operation }: NodeVersion): Promise<RunRecord | null> {
  const thread = isObject(node.content) && node.content.threadPath;
  if (operation !== 'create' || !isOfType(node, 'Email') || typeof thread !== 'string') return null;
  return runs.findOne({ thread, replies: node.path, ...LIVE });
}

/** Those of one request, with what all requests share. */
function readsFor(entries: Entry[], request?: number): NodeRef[] {
  const isShared = (key: string): boolean => key === 'begin' || key.startsWith(SORTING_KEY);
  const own = entries.filter(({ key }) => request === undefined || isShared(key) || requestOf(key) === request);
  const reads = own.flatMap(({ read = [] }) => read);
  return [...new Map(reads.map((read) => [read.path, read])).values()].slice(0, MAX_READS_EXAMINED);
}

async function rulesOf(mesh: Mesh, reads: NodeRef[], purpose?: string): Promise<NodeRef[]> {
  const nodes = await Promise.all(reads.map(async ({ path, version }) => (await mesh.version(path, version))?.node));
  return reads.filter(({ path }, index) => {
    const node = nodes[index];
    return node && isRule(node) && (!isOfType(node, 'Purpose') || idOf(path) === purpose);
  });
}

function inWords(explained: Explained): string {
  const {
    path,
    version,
    operation,
    moved,
    at,
    by,
    fields,
    run,
    undoOf,
    proposal,
    rules,
    sources = [],
    passages = [],
    review,
  } = explained;
  const changes = [
    ...(fields.length > 0 ? [`changed ${fields.join(', ')}`] : []),
    ...fileChangesInWords(explained.files),
  ];
  const deeds = {
    create: moved ? `moved it to ${path}` : `created ${path}`,
    update: changes.join(' and ') || `changed ${path}`,
    delete: moved ? `moved it away from ${path}` : `deleted ${path}`,
  };
  const deed = deeds[operation];
  if (undoOf) return `Version ${version}: ${by} undid run ${undoOf} on ${dayAndTime(at)}, which ${deed}.`;
  if (proposal) {
    const { id, reason, mails, fixes, breaks } = proposal;
    const tried = `It came from ${plural(mails, 'mail')}. Rehearsed, it fixed ${fixes} and broke ${breaks}.`;
    return `Version ${version}: ${by} accepted proposal ${id} on ${dayAndTime(at)}, which ${deed}.\n${reason}\n${tried}`;
  }
  if (explained.withdrawal)
    return `Version ${version}: the platform ${deed} on ${dayAndTime(at)}. ${explained.withdrawal}`;
  if (!run) return `Version ${version}: ${by} ${deed} on ${dayAndTime(at)}.`;
  const purpose = run.purpose ? `, whose purpose was '${run.purpose}'` : '';
  return [
    `Version ${version}: run ${run.id} ${deed} on ${dayAndTime(at)}.`,
    run.email
      ? `It came from the mail ${run.email} of ${run.sender}${purpose}. The run is "${run.title}".`
      : `It worked for ${by} on "${run.title}".`,
    rules.length > 0 && `It followed ${rules.map((rule) => `${rule.path} (version ${rule.version})`).join(', ')}.`,
    ...sources.map(sourceInWords),
    ...passages.map((one) => `It answered from ${placeOfPassage(one)} (${one.path}, version ${one.version}).`),
    ...run.approvals.map(
      ({ by: person, approved, tool }) => `${person} ${approved ? 'approved' : 'rejected'} its call to ${tool}.`,
    ),
    review && reviewInWords(review),
    run.undone && `The run was undone by ${run.undone.by} on ${dayAndTime(run.undone.at)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function reviewInWords({ state, by, at, note }: NonNullable<Explained['review']>): string {
  if (state === 'open') return 'Nobody has reviewed the run yet.';
  return `${by ?? 'Someone'} ${state} the run${at ? ` on ${dayAndTime(at)}` : ''}${note ? `: ${note}` : '.'}`;
}

function dayAndTime(iso: string): string {
  return `${iso.slice(0, 10)} at ${iso.slice(11, 16)} UTC`;
}

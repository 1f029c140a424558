import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import { cleanPath, isWithin, joinPath, partitionOf, pathKey } from '../mesh/paths.js';
import type { ThreadContent } from './node-types.js';
import { LIVE, NEWEST_FIRST, type RunCollection } from './run-record.js';
import type { TaskRequest } from './run-service.js';

type Place = Pick<TaskRequest, 'agentName' | 'contextPath'> & { thread: string; home: string };

/** Finds or names the thread of a task, and checks that the caller may start a run there. */
export async function placeOf(runs: RunCollection, mesh: Mesh, id: string, request: TaskRequest): Promise<Place> {
  const { confinement, userId } = mesh.caller;
  if (confinement) return { thread: joinPath(confinement.space, '_Thread', id), home: confinement.space };
  if (request.threadPath !== undefined) return inThread(runs, mesh, cleanPath(request.threadPath), request);

  const shared = cleanPath(request.namespacePath ?? '');
  const home = shared || cleanPath(request.contextPath ?? '') || userId;
  await requireThreadRight(mesh, home);
  // An answer can quote all that its user may read, so a thread is private unless they say where to share it.
  const thread = joinPath(shared || userId, '_Thread', id);
  return { thread, home: request.private ? thread : home };
}

/** Gives the runs of a thread, and the tasks that they started, the thread's own readers. */
export async function makePrivate(runs: RunCollection, thread: string): Promise<void> {
  const ids = await runs.distinct('_id', { thread });
  await runs.updateMany(
    { $or: [{ thread }, { ancestors: { $in: ids } }], kind: 'task', home: { $ne: thread } },
    { $set: { home: thread, space: pathKey(partitionOf(thread)), recountAt: new Date() } },
  );
}

async function inThread(runs: RunCollection, mesh: Mesh, path: string, request: TaskRequest): Promise<Place> {
  const thread = await mesh.get<ThreadContent>(path);
  if (!thread || (await mesh.type(thread.nodeType))?.path !== 'NodeType/Thread') {
    throw new MeshflowError('not_found', `There is no thread at ${path}. Start one first.`);
  }
  await requireThreadRight(mesh, thread.path);
  if (request.contextPath) await requireThreadRight(mesh, cleanPath(request.contextPath));
  // A task is work in its context, but a chat moves on, and a later question may join a run that is still open.
  const creator = thread.content?.createdBy;
  if (creator && isWithin(thread.path, joinPath(creator, '_Thread'))) await makePrivate(runs, thread.path);
  const last = await runs.findOne({ thread: thread.path, kind: 'task', ...LIVE }, { sort: NEWEST_FIRST });
  const contextPath = request.contextPath ?? (last ?? thread.content)?.contextPath;
  return {
    thread: thread.path,
    // The run may quote the whole conversation, so it is shown no more widely than the one before it.
    home: last?.home ?? thread.path,
    agentName: request.agentName ?? thread.content?.agentName,
    contextPath,
  };
}

async function requireThreadRight(mesh: Mesh, path: string): Promise<void> {
  if (await mesh.can('Thread', path)) return;
  throw new MeshflowError('forbidden', `Starting a run in ${path} needs the Editor role there. Ask an admin for it.`);
}

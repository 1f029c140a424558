import type { ClientSession, Filter, UpdateFilter } from 'mongodb';
import { hasCode, MeshflowError } from '../../common/errors.js';
import { stableId } from '../../common/hash.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { idOf, samePath } from '../../mesh/paths.js';
import type { EmailContent, ReplyStatus } from '../email.js';
import type { Dispatch, Records } from '../records.js';

export const MAX_REPLY_LENGTH = 100_000;
/** How long the sweep leaves a released reply to whoever released it, or to a server that is away. */
export const RETRY_MS = 10_000;

export const NOT_HANDED_OVER = { isHandedOver: { $exists: false } };
/** What a dispatch loses when its Email stops being `Sending`. */
export const OFF_THE_QUEUE = { released: true, dueAt: true, deferredSince: true } as const;

/** One change of a reply, which takes place only if its status is among `from` and its dispatch meets `when`. */
export interface Transition {
  from: ReplyStatus[];
  when?: Filter<Dispatch>;
  email: Partial<EmailContent>;
  dispatch: UpdateFilter<Dispatch> | ((email: EmailContent) => UpdateFilter<Dispatch>);
}

/** The one place where a stored reply changes: its Email and its dispatch, in one transaction. */
export class Outbox {
  private readonly dispatches: Records['dispatches'];

  constructor(
    private readonly store: MeshStore,
    { dispatches }: Records,
  ) {
    this.dispatches = dispatches;
  }

  /** An Email that was imported, or moved by itself, has none and cannot be sent. */
  async find(path: string): Promise<Dispatch | undefined> {
    const dispatch = await this.dispatches.findOne({ _id: idIn(path) });
    return dispatch && samePath(dispatch.path, path) ? dispatch : undefined;
  }

  async get(path: string): Promise<Dispatch> {
    const dispatch = await this.find(path);
    if (dispatch) return dispatch;
    throw new MeshflowError('not_found', `There is no reply at ${path} that can be sent or withdrawn.`);
  }

  /** False, with nothing changed, if the reply is in another state or is gone. */
  async change(path: string, { from, when, email, dispatch }: Transition): Promise<boolean> {
    let content: EmailContent;
    const keepBooks = (session?: ClientSession): Promise<void> =>
      this.update(path, when, typeof dispatch === 'function' ? dispatch(content) : dispatch, session);
    try {
      const mesh = this.store.as(SYSTEM, { alongside: (_, transaction) => keepBooks(transaction) });
      const { before, version } = await mesh.edit(path, (node) => {
        const stored = node.content as EmailContent | undefined;
        if (!stored?.status || !from.includes(stored.status)) throw new Overtaken();
        content = { ...stored, ...email };
        return { ...node, content };
      });
      if (before?.version === version) await keepBooks();
      return true;
    } catch (error) {
      if (error instanceof Overtaken || hasCode(error, 'not_found')) return false;
      throw error;
    }
  }

  async release(path: string, { by, body }: { by?: string; body?: string } = {}): Promise<boolean> {
    const text = body === undefined ? {} : { body: checkedBody(body) };
    if (!(await this.find(path))) return false;
    return this.change(path, {
      from: ['Draft', 'Failed'],
      when: NOT_HANDED_OVER,
      email: { status: 'Sending', problem: undefined, ...(by && { sentBy: by }), ...text },
      dispatch: (email) => ({ $set: queued(email.body) }),
    });
  }

  async rewrite(path: string, body: string): Promise<boolean> {
    const email = { body: checkedBody(body) };
    if (!(await this.find(path))) return false;
    return this.change(path, { from: ['Draft'], email, dispatch: { $unset: OFF_THE_QUEUE } });
  }

  /** The dispatch stays, so that the reply's key cannot bring it back. */
  async withdraw(path: string): Promise<boolean> {
    await this.get(path);
    const stop = (session?: ClientSession): Promise<void> =>
      this.update(path, NOT_HANDED_OVER, { $unset: OFF_THE_QUEUE }, session);
    try {
      await this.store
        .as(SYSTEM, { alongside: (_, transaction) => stop(transaction) })
        .delete(path)
        .catch((error: unknown) => {
          if (!hasCode(error, 'not_found')) throw error;
          return stop();
        });
      return true;
    } catch (error) {
      if (error instanceof Overtaken) return false;
      throw error;
    }
  }

  private async update(
    path: string,
    when: Filter<Dispatch> | undefined,
    update: UpdateFilter<Dispatch>,
    session?: ClientSession,
  ): Promise<void> {
    const { matchedCount } = await this.dispatches.updateOne({ ...when, _id: idIn(path) }, update, { session });
    if (matchedCount === 0) throw new Overtaken();
  }
}

class Overtaken extends Error {}

const idIn = (path: string): string => idOf(path).toLowerCase();

/** What a dispatch has while its Email is `Sending` with this text. */
export function queued(body: string): Required<Pick<Dispatch, 'released' | 'dueAt'>> {
  return { released: stableId(body), dueAt: new Date(Date.now() + RETRY_MS) };
}

export function checkedBody(body: string): string {
  if (body.length > MAX_REPLY_LENGTH) {
    throw new MeshflowError('too_large', `A reply may have ${MAX_REPLY_LENGTH} characters. Shorten it.`);
  }
  const text = body.replaceAll('\0', '').trim();
  if (!text) throw new MeshflowError('invalid_input', 'The body of the reply is empty. Write its text.');
  return text;
}

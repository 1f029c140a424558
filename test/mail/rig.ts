import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import type { MailOptions } from '../../src/mail/create-mail.js';
import { createMail, type EmailContent, type MailboxContent } from '../../src/mail/index.js';
import { ADMIN, type Caller } from '../../src/mesh/caller.js';
import type { Mesh, MeshStore } from '../../src/mesh/mesh.js';
import { searchAll } from '../../src/mesh/search-all.js';
import { connect } from '../../src/runtime/connect.js';
import { createPlatform } from '../../src/runtime/platform.js';
import { readSettings } from '../../src/runtime/settings.js';
import { isolatedEnv } from '../support/services.js';

export type Rig = Awaited<ReturnType<typeof openRig>>;

/** The platform without a worker, a server or sweeps, so that runs stay as intake leaves them. */
export async function openRig(env: Record<string, string> = {}) {
  const logger = pino({ level: 'silent' });
  const settings = readSettings({ ...(await isolatedEnv()), ...env, MESHFLOW_BASE_URL: 'http://127.0.0.1' });
  const connections = await connect(settings);
  const platform = await createPlatform({ settings, connections, logger });
  const { store, runs, mail, mailRuns } = platform;
  const { db } = connections;
  const admin = store.as(ADMIN);
  let spaces = 0;

  /** A mailbox in a space of its own. */
  async function addMailbox(content: Partial<MailboxContent> = {}) {
    const space = `Space${++spaces}`;
    const path = `${space}/desk`;
    const address = content.address ?? `desk${spaces}@example.com`;
    await admin.create({ id: space, name: space, nodeType: 'Space' });
    await admin.create({
      id: 'desk',
      namespace: space,
      name: 'Desk',
      nodeType: 'Mailbox',
      content: { ...content, address },
    });
    return {
      space,
      path,
      address,
      post: (raw: Buffer) => mail.ingest(ADMIN, path, raw),
      change: (fields: object) => admin.patch(path, { content: fields }),
      health: async () => (await mail.health(ADMIN)).find((health) => health.path === path)!,
      runs: async () => (await runs.list(ADMIN, { limit: 200 })).items.filter((run) => run.mailbox === path).reverse(),
      async emails() {
        const { nodes } = await searchAll(admin, `namespace:${space}/_Email sort:createdDate`, { max: 1000 });
        return nodes.map(({ content }) => content as EmailContent);
      },
    };
  }

  async function grant(userId: string, role: string, scope: string, denied?: boolean): Promise<Caller> {
    if (!(await admin.get(userId))) await admin.create({ id: userId, name: userId, nodeType: 'User' });
    const content = { accessObject: userId, roles: [{ role, denied }] };
    const namespace = `${scope}/_Access`;
    await admin.create({ id: `${userId}_Access`, namespace, name: userId, nodeType: 'AccessAssignment', content });
    return { userId };
  }

  return {
    ...{ store, runs, mail, mailRuns, db, admin, addMailbox, grant },
    email: async (path?: string) => (await admin.get<EmailContent>(path!))!.content!,
    /** The mail service of another process, perhaps with parts that fail. */
    otherProcess: (parts: Partial<MailOptions> = {}) =>
      createMail({ store, runs: mailRuns, db, env, logger, ...parts }),
    async close() {
      await platform.close();
      await db.dropDatabase();
      await connections.close();
    },
  };
}

/** `before` runs ahead of each call of the method, and may throw in its place. */
export function intercept<Target extends object>(
  target: Target,
  method: keyof Target,
  before: (...args: never[]) => void,
) {
  return new Proxy(target, {
    get(object, name) {
      const value = Reflect.get(object, name);
      if (typeof value !== 'function') return value;
      if (name !== method) return value.bind(object);
      return async (...args: never[]) => {
        before(...args);
        return value.apply(object, args);
      };
    },
  });
}

export function interceptMesh(store: MeshStore, method: keyof Mesh, before: (...args: never[]) => void): MeshStore {
  const as: MeshStore['as'] = (...args) => intercept(store.as(...args), method, before);
  return Object.create(store, { as: { value: as } });
}

/** Repeats the assertions until they hold. */
export async function eventually<Result>(assertions: () => Promise<Result> | Result, ms = 30_000): Promise<Result> {
  const deadline = Date.now() + ms;
  for (;;) {
    try {
      return await assertions();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(80);
    }
  }
}

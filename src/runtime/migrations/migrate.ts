import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Collection, Db } from 'mongodb';
import type { Logger } from 'pino';
import { MeshflowError } from '../../common/errors.js';
import { VERSION } from '../../common/version.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { unlessDuplicate } from '../../common/mongodb/duplicate-key.js';

export interface MigrationContext {
  db: Db;
  store: MeshStore;
  logger: Logger;
}

/** Brings what an earlier release stored up to date. It also meets empty databases, and may be killed and run again. */
export interface Migration {
  /** Recorded in the database, so it never changes. */
  name: string;
  run(context: MigrationContext): Promise<void>;
}

interface Format {
  _id: typeof FORMAT;
  done: string[];
  /** One process migrates while the others wait, so that none migrates what another has begun to write. */
  lease?: { holder: string; until: Date };
}

const FORMAT = 'format';
const LEASE_MS = 10_000;
const POLL_MS = 100;

const formatsOf = (db: Db): Collection<Format> => db.collection('format');

/** The migrations that this database has yet to have. Refuses one that a newer release has migrated. */
export async function pendingMigrations(db: Db, all: Migration[]): Promise<Migration[]> {
  const done = (await formatsOf(db).findOne({ _id: FORMAT }))?.done ?? [];
  if (done.every((name) => all.some((migration) => migration.name === name))) {
    return all.filter(({ name }) => !done.includes(name));
  }
  throw new MeshflowError(
    'misconfigured',
    `A newer release has used the database ${db.databaseName}, and this is Meshflow ${VERSION}. Start that release, or restore a backup from before the upgrade.`,
  );
}

export async function migrate(context: MigrationContext, all: Migration[]): Promise<void> {
  const formats = formatsOf(context.db);
  const holder = randomUUID();
  const held = { _id: FORMAT, 'lease.holder': holder } as const;
  const lease = (): Pick<Format, 'lease'> => ({ lease: { holder, until: new Date(Date.now() + LEASE_MS) } });
  const takeLease = (): Promise<boolean> =>
    unlessDuplicate(
      formats.updateOne(
        { _id: FORMAT, 'lease.until': { $not: { $gt: new Date() } } },
        { $set: lease(), $setOnInsert: { done: [] } },
        { upsert: true },
      ),
    );

  while (!(await takeLease())) await sleep(POLL_MS);
  const renewals = setInterval(() => void formats.updateOne(held, { $set: lease() }).catch(() => 0), LEASE_MS / 5);
  try {
    for (const migration of await pendingMigrations(context.db, all)) {
      context.logger.debug({ migration: migration.name }, 'Migrating the database');
      await migration.run(context);
      await formats.updateOne({ _id: FORMAT }, { $addToSet: { done: migration.name } });
    }
  } finally {
    clearInterval(renewals);
    await formats.updateOne(held, { $unset: { lease: true } });
  }
}

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { startMongoDb } from '../../src/runtime/embedded/mongodb.js';
import { startTemporal } from '../../src/runtime/embedded/temporal.js';
import { findProgram } from '../../src/runtime/programs/find-program.js';
import { MONGOD, TEMPORAL } from '../../src/runtime/programs/program.js';
import { startSmtp, type Smtp } from '../../test/support/smtp.js';

const logger = pino({ level: 'warn' });
const search = { env: process.env, report: console.error };

/** Runs `work` with a MongoDB of its own, as `meshflow up` starts it. */
export function withMongoDb<Result>(work: (uri: string) => Promise<Result>): Promise<Result> {
  return inScratchFolder(async (folder) => {
    const mongodb = await startMongoDb(await findProgram(MONGOD, search), folder, logger);
    return work(mongodb.uri).finally(() => mongodb.stop());
  });
}

/** Runs `work` with a MongoDB and a Temporal of its own, given as environment variables. */
export function withServices<Result>(work: (env: Record<string, string>) => Promise<Result>): Promise<Result> {
  return withMongoDb((uri) =>
    inScratchFolder(async (folder) => {
      const temporal = await startTemporal(
        await findProgram(TEMPORAL, search),
        { folder, namespace: 'default' },
        logger,
      );
      return work({ MONGODB_URI: uri, TEMPORAL_ADDRESS: temporal.address }).finally(() => temporal.stop());
    }),
  );
}

export async function withSmtp<Result>(work: (smtp: Smtp) => Promise<Result>): Promise<Result> {
  const smtp = await startSmtp();
  return work(smtp).finally(() => smtp.stop());
}

export async function inScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'meshflow-bench-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

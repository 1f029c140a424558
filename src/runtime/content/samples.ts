import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Db } from 'mongodb';
import { ADMIN } from '../../mesh/caller.js';
import type { Run } from '../../runs/run-schema.js';
import { packagePath } from '../package-path.js';
import type { Platform } from '../platform.js';
import { milestone } from './milestone.js';

/** For all samples together. A slow model must not keep the ready line back; its runs go on behind it. */
const PATIENCE_MS = 45_000;

/** Only a database's first start has samples. Declining them counts, so they never turn up among real mail. */
export async function* handleSamples(platform: Platform, { wanted }: { wanted: boolean }): AsyncGenerator<Run> {
  const handled = milestone(platform.connections.db, 'samples');
  if (await handled.isReached()) return;
  if (wanted) yield* ingestInOrder(platform);
  await handled.reach();
}

/** For a database without the examples that the samples are addressed to. */
export function declineSamples(db: Db): Promise<void> {
  return milestone(db, 'samples').reach();
}

async function* ingestInOrder({ mail, runs }: Platform): AsyncGenerator<Run> {
  const folder = packagePath('samples');
  const files = (await readdir(folder)).filter((file) => file.endsWith('.eml')).sort();
  const deadline = Date.now() + PATIENCE_MS;
  for (const file of files) {
    const run = await mail.ingest(ADMIN, undefined, await readFile(join(folder, file)));
    yield await runs.wait(ADMIN, run.id, Math.max(0, deadline - Date.now()) / 1000);
  }
}

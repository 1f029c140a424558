// What a mail asks of MongoDB and Temporal and leaves on the disk, beside LangGraph.
import type { WorkflowHandle } from '@temporalio/client';
import type { Db } from 'mongodb';
import { connect } from '../src/runtime/connect.js';
import { readSettings } from '../src/runtime/settings.js';
import { withDesks, type Side } from './runs/both-desks.js';
import { BY_AGENT, ROUTINE, type Case, type Kind } from './runs/script.js';
import { median, rateOf } from './support/measure.js';
import { check, count, note, section, size } from './support/report.js';
import { readSizes } from './support/sizes.js';

const { mails, singles, 'at-once': atOnce } = readSizes({ mails: 1000, singles: 21, 'at-once': 16 });

const MAX_COMMANDS = 50;
const MAX_BYTES = 20 * 1024;
/** What drivers, the replica set and this benchmark ask whether or not there is mail. */
const UPKEEP = /^(hello|isMaster|ping|serverStatus|replSet.*)$/;

async function commandsSoFar(db: Db): Promise<number> {
  const { metrics } = await db.admin().serverStatus();
  const commands = Object.entries(metrics.commands as Record<string, { total?: number }>);
  return commands.reduce((sum, [name, { total = 0 }]) => sum + (UPKEEP.test(name) ? 0 : total), 0);
}

/** The median leaves out the chores, which come every few seconds however much mail there is. */
async function commandsFor(db: Db, kind: Kind, handle: Side['handle']): Promise<number> {
  const counts = [];
  for (let index = 0; index < singles; index += 1) {
    const before = await commandsSoFar(db);
    await handle(kind.mail(index));
    counts.push((await commandsSoFar(db)) - before);
  }
  return median(counts);
}

/** As Temporal Cloud counts them: the local activities of one workflow task are one. Heartbeats are in no history. */
async function actionsOf(workflow: WorkflowHandle): Promise<number> {
  await workflow.result();
  const events = (await workflow.fetchHistory()).events ?? [];
  const single = events.filter(
    (event) =>
      event.workflowExecutionStartedEventAttributes ??
      event.activityTaskScheduledEventAttributes ??
      event.timerStartedEventAttributes ??
      event.workflowExecutionSignaledEventAttributes,
  );
  const tasks = events.flatMap(({ markerRecordedEventAttributes: marker }) =>
    marker ? [String(marker.workflowTaskCompletedEventId)] : [],
  );
  return single.length + new Set(tasks).size;
}

/** A checkpoint leaves its earlier pages free in the files, which in a young database is half of them. */
async function onDisk(db: Db): Promise<{ documents: number; indexes: number; files: number }> {
  await db.admin().command({ fsync: 1 });
  const { storageSize, indexSize, freeStorageSize, indexFreeStorageSize } = await db.command({
    dbStats: 1,
    freeStorage: 1,
  });
  return {
    documents: storageSize - freeStorageSize,
    indexes: indexSize - indexFreeStorageSize,
    files: storageSize + indexSize,
  };
}

/** Mails that are at work together share reads. These commands include the chores. */
async function underLoad(db: Db, kind: Kind, handle: Side['handle']) {
  const before = { ...(await onDisk(db)), commands: await commandsSoFar(db) };
  await rateOf(mails, atOnce, (index) => handle(kind.mail(index)));
  const commands = ((await commandsSoFar(db)) - before.commands) / mails;
  const after = await onDisk(db);
  const [documents, indexes] = [(after.documents - before.documents) / mails, (after.indexes - before.indexes) / mails];
  const bytes = documents + indexes;
  return {
    commands,
    bytes,
    disk: `${size(bytes)}, of which ${size(indexes)} are indexes; ${size((after.files - before.files) / mails)} with free pages`,
  };
}

await withDesks({}, async ({ meshflow, langGraph }) => {
  const { db, temporal, close } = await connect(readSettings(meshflow.env));
  const theirDb = db.client.db(langGraph.database);
  // Waiting for the run itself would add commands.
  const start = async (mail: Case) => temporal.workflow.getHandle((await meshflow.post(mail)).id);
  const handle = async (mail: Case) => (await start(mail)).result();
  try {
    for (const kind of [ROUTINE, BY_AGENT]) {
      section(`${kind.name}: one alone, and ${count(mails)} with ${atOnce} at once`);
      const alone = await commandsFor(db, kind, handle);
      const { commands, bytes, disk } = await underLoad(db, kind, handle);
      const line = (label: string, text: string, most: string, holds: boolean): void =>
        kind === ROUTINE ? check(label, `${text} (at most ${most})`, holds) : note(label, text);
      line('Commands, alone', String(alone), String(MAX_COMMANDS), alone <= MAX_COMMANDS);
      line('Commands, at once', commands.toFixed(1), String(MAX_COMMANDS), commands <= MAX_COMMANDS);
      line('Disk', disk, size(MAX_BYTES), bytes <= MAX_BYTES);
      note('Actions in Temporal', String(await actionsOf(await start(kind.mail(0)))));
      note('Commands of LangGraph, alone', String(await commandsFor(db, kind, langGraph.handle)));
      note('Disk of LangGraph', (await underLoad(theirDb, kind, langGraph.handle)).disk);
    }
  } finally {
    await close();
  }
});

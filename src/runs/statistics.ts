// The figures of the charts. Runs are added up by the quarter of an hour, which every time zone's day is made of.
import { DateTime } from 'luxon';
import type { Collection, Db } from 'mongodb';
import { parentOf } from '../mesh/paths.js';
import { unlessDuplicate } from '../common/mongodb/duplicate-key.js';
import { hadPerson, type RunCollection, type RunRecord } from './run-record.js';
import type { RunDay } from './run-schema.js';
import type { Viewer } from './visibility.js';

const QUARTER_MS = 15 * 60_000;
const SWEEP_EVERY_MS = 60_000;
const SUMS = ['runs', 'withoutPerson', 'finished', 'totalMs', 'costUsd'] as const;
// prettier-ignore
const COUNTED = [
  'kind', 'home', 'status', 'needsPerson', 'toReview', 'review', 'approvals', 'handled', 'undone', 'pass', 'resumed',
  'assignedBy', 'hadPerson', 'createdAt', 'finishedAt', 'usage',
] satisfies (keyof RunRecord)[];

type Sums = Record<(typeof SUMS)[number], number>;

interface Quarter {
  _id: Date;
  /** Each holds the runs that the same people may see. */
  places: (Sums & { place: string })[];
  countedAt: Date;
}

export class Statistics {
  private readonly quarters: Collection<Quarter>;
  private sweepAt = 0;

  constructor(
    db: Db,
    private readonly runs: RunCollection,
  ) {
    this.quarters = db.collection('run_quarters');
  }

  async days(viewer: Viewer, count: number, timezone: string): Promise<RunDay[]> {
    await this.catchUp();
    const since = DateTime.now()
      .setZone(timezone)
      .startOf('day')
      .minus({ days: count - 1 });
    const groups = await this.quarters
      .aggregate<Sums & { _id: { day: Date; place: string }; last: Date }>([
        { $match: { _id: { $gte: since.toJSDate() } } },
        { $unwind: '$places' },
        {
          $group: {
            _id: { day: { $dateTrunc: { date: '$_id', unit: 'day', timezone } }, place: '$places.place' },
            last: { $max: '$_id' },
            ...Object.fromEntries(SUMS.map((name) => [name, { $sum: `$places.${name}` }])),
          },
        },
        { $sort: { '_id.day': 1 } },
      ])
      .toArray();
    const days = new Map<number, Sums>();
    for (const { _id, last, ...sums } of groups) {
      const seen = await viewer.readable([{ path: _id.place }], (last.getTime() + QUARTER_MS) * 1000);
      if (seen.length > 0) days.set(_id.day.getTime(), added(sums, days.get(_id.day.getTime())));
    }
    return [...days].map(([start, { finished, totalMs, ...sums }]) => ({
      ...sums,
      day: DateTime.fromMillis(start, { zone: timezone }).toISODate() ?? '',
      meanSeconds: totalMs / 1000 / (finished || 1),
    }));
  }

  /** So that whoever opens the charts has little to catch up on. */
  async sweep(): Promise<void> {
    if (Date.now() < this.sweepAt) return;
    this.sweepAt = Date.now() + SWEEP_EVERY_MS;
    await this.catchUp();
  }

  private async catchUp(): Promise<void> {
    const countedAt = new Date();
    const changed = this.runs.aggregate<{ _id: number }>([
      { $match: { recountAt: { $exists: true } } },
      { $group: { _id: { $floor: { $divide: ['$order', QUARTER_MS * 1000] } } } },
    ]);
    for (const { _id } of await changed.toArray()) await this.recount(_id * QUARTER_MS, countedAt);
  }

  private async recount(start: number, countedAt: Date): Promise<void> {
    const order = { $gte: start * 1000, $lt: (start + QUARTER_MS) * 1000 };
    const projection = Object.fromEntries([...COUNTED, 'recountAt', 'rehearsal.id'].map((name) => [name, 1]));
    const runs = await this.runs.find({ order }, { projection }).toArray();
    const byPlace = new Map<string, Sums>();
    for (const run of runs.filter(({ rehearsal }) => !rehearsal))
      byPlace.set(placeOf(run), added(sumsOf(run), byPlace.get(placeOf(run))));
    const places = [...byPlace].map(([place, sums]) => ({ place, ...sums }));
    const own = { _id: new Date(start), countedAt: { $lte: countedAt } };
    if (!(await unlessDuplicate(this.quarters.replaceOne(own, { places, countedAt }, { upsert: true })))) return;
    // A run that has changed again since it was read keeps its mark.
    const update = { $unset: { recountAt: true as const } };
    const updates = runs.flatMap(({ _id, recountAt }) =>
      recountAt ? { updateOne: { filter: { _id, recountAt }, update } } : [],
    );
    if (updates.length > 0) await this.runs.bulkWrite(updates, { ordered: false });
  }
}

/** A mail, a case or a chat has the readers of its folder. */
function placeOf({ kind, home }: RunRecord): string {
  const isOneOfMany = kind !== 'task' || home.includes('/_');
  return (isOneOfMany && parentOf(home)) || home;
}

function sumsOf(run: RunRecord): Sums {
  const { status, createdAt, finishedAt, usage } = run;
  return {
    runs: 1,
    withoutPerson: Number(status === 'done' && !hadPerson(run)),
    finished: Number(finishedAt !== undefined),
    totalMs: finishedAt ? finishedAt.getTime() - createdAt.getTime() : 0,
    costUsd: usage.costUsd,
  };
}

function added(one: Sums, other?: Sums): Sums {
  return Object.fromEntries(SUMS.map((name) => [name, one[name] + (other?.[name] ?? 0)])) as Sums;
}

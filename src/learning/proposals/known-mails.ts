// The reviewed mail of a space, as the word matcher needs it.
import { LRUCache } from 'lru-cache';
import { unlessRefused } from '../../common/errors.js';
import { REVIEWED } from '../../hindsight/examples.js';
import type { Services } from '../../hindsight/services.js';
import { readThread } from '../../mail/index.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { ThreadMail } from '../../providers/model.js';
import { anonymousSentences, KNOWN_MAILS, postOf, type KnownMail } from '../../reading/index.js';
import { earlierRuns, howItWent } from '../../runs/earlier-runs.js';
import { isExample, NEWEST_FIRST, type RunRecord } from '../../runs/run-record.js';
import { findingsOf } from '../../runs/entry-data.js';

const MAX_KEPT_CHARACTERS = 20_000_000;
const UPKEEP_CHARACTERS = 2_000;
/** A run's reads are most of it, and are not needed here. */
const BRIEF = { read: 0, wrote: 0 };

export class KnownMails {
  private readonly kept = new LRUCache<string, KnownMail>({ maxSize: MAX_KEPT_CHARACTERS });

  constructor(private readonly services: Services) {}

  /** The newest whose purposes are known, the pinned ones, and those that are named. Newest first. */
  async of(space: string, named: string[]): Promise<KnownMail[]> {
    const { runs } = this.services;
    const options = { sort: NEWEST_FIRST, limit: KNOWN_MAILS, projection: BRIEF };
    const found = await Promise.all(
      [{ _id: { $in: named } }, { isPinned: true }, REVIEWED].map((some) =>
        runs.find({ ...some, space }, options).toArray(),
      ),
    );
    const distinct = new Map(found.flat().map((run) => [run._id, run]));
    const mails: KnownMail[] = [];
    for (const run of [...distinct.values()].sort((one, other) => other.order - one.order)) {
      // The purpose step does not decide on an answer that a case has waited for.
      if (!isExample(run) || run.undone || !run.purposes?.length || run.cause?.page) continue;
      const mail = await this.get(run);
      if (mail) mails.push(mail);
    }
    return mails;
  }

  forget(runIds: string[]): void {
    const gone = new Set(runIds);
    for (const [key, { id }] of [...this.kept]) if (gone.has(id)) this.kept.delete(key);
  }

  /** Undefined if its mail is gone. */
  async get(run: RunRecord): Promise<KnownMail | undefined> {
    const key = `${run._id}/${run.pass}`;
    const kept = this.kept.get(key);
    if (kept) return kept;
    const { store, runs, providers } = this.services;
    const { thread, values } = await wordsOfRun(this.services, run);
    if (thread.length === 0) return undefined;
    const mail = {
      id: run._id,
      purposes: run.purposes ?? [],
      post: await postOf(store.as(SYSTEM), thread, { readsScans: !providers.serving }),
      earlier: thread.length > 1 ? howItWent(await earlierRuns(runs, run)) : undefined,
      sentences: anonymousSentences(thread, values),
    };
    this.kept.set(key, mail, { size: JSON.stringify(mail.post).length + UPKEEP_CHARACTERS });
    return mail;
  }
}

/** Its thread, which is empty if the mail is gone, and the values that were read from it. */
export async function wordsOfRun(
  { store, entries }: Services,
  run: RunRecord,
): Promise<{ thread: ThreadMail[]; values: string[] }> {
  const thread = (run.email && (await readThread(store.as(SYSTEM), run.email).catch(unlessRefused))) || [];
  const stored = await entries.of(run);
  const findings = (run.purposes ?? []).flatMap((_, request) => findingsOf(stored, request));
  const isChoice = (finding: (typeof findings)[number]): boolean =>
    finding.kind === 'judgement' || 'enum' in finding.schema;
  return {
    thread,
    values: findings.flatMap((one) => (typeof one.value === 'string' && !isChoice(one) ? one.value : [])),
  };
}

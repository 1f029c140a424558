// Reads the files that wait for it. Scans have a queue of their own, since one may take minutes.
import type { ClientSession } from 'mongodb';
import { isRefusal, MeshflowError } from '../../common/errors.js';
import { canReadScans } from '../file-reading/file-parts.js';
import { RELEASED, withClaim } from '../storage/claims.js';
import { PassageWriter, type Indexing } from './indexing.js';
import type { SourceDocument } from '../storage/passage-records.js';
import { readSource } from './sources.js';

const MAX_ATTEMPTS = 5;
/** So that no sender can keep the team's own scans waiting for long. */
const MAILED_SCANS = { maxPages: 20, seconds: 120 };
const WAITS_FOR_SCANNING = { waitsFor: 'scanning', problem: 'Its scans wait to be read.' } as const;

type Queue = NonNullable<SourceDocument['waitsFor']>;
type Outcome = Pick<SourceDocument, 'waitsFor' | 'problem' | 'lacksScanner' | 'count' | 'embeddedBy'>;

/** False if none was waiting. The team's own go before those that mail brought. */
export function readNextFile(indexing: Indexing, queue: Queue): Promise<boolean> {
  const { sources } = indexing.records;
  return withClaim(sources, { filter: { waitsFor: queue }, sort: { isQuotable: -1 }, limit: 1 }, async ([stored]) => {
    if (!stored) return;
    const mine = { _id: stored._id, claim: stored.claim };
    await sources.updateOne(mine, { $inc: { attempts: 1 } });
    const outcome = await read(indexing, stored, queue).catch((error: unknown): Outcome => {
      if (!isRefusal(error)) throw error;
      return { problem: error.message };
    });
    const cleared = ['waitsFor', 'problem', 'attempts'].filter(
      (field) => outcome[field as keyof Outcome] === undefined,
    );
    const $unset = { ...RELEASED, ...Object.fromEntries(cleared.map((field) => [field, ''])) };
    await sources.updateOne(mine, { $set: outcome, $unset });
  });
}

async function read(indexing: Indexing, stored: SourceDocument, queue: Queue): Promise<Outcome> {
  const { _id: id, key, title, isQuotable, attempts = 0 } = stored;
  if (attempts >= MAX_ATTEMPTS) {
    throw new MeshflowError('too_large', `Reading it broke off ${attempts} times. Save it anew, and add it again.`);
  }
  const source = (await indexing.sourcesAt([key])).find((one) => one.id === id);
  if (!source?.file) return { problem: 'It has been removed.' };
  const { cuts, unreadScans = 0 } =
    (await indexing.twinOf(source.content)) ??
    (await readSource(source, indexing.blobs, {
      readsScans: queue === 'scanning',
      scanLimits: isQuotable ? undefined : MAILED_SCANS,
    }));
  const lacksScanner = unreadScans > 0 && !(await canReadScans());
  if (unreadScans > 0 && queue === 'reading' && !lacksScanner) return WAITS_FOR_SCANNING;

  const writer = new PassageWriter(indexing, (session) => holdSource(indexing, stored, session));
  await writer.clear(id);
  await writer.add({ id, title, isQuotable }, cuts);
  await writer.flush();
  const what = cuts.length > 0 ? `${unreadScans} of its pages are scans` : 'It is a scan or a picture';
  const remedy = lacksScanner ? 'Install tesseract, and restart Meshflow.' : 'Split it, or scan it anew.';
  return {
    ...{ count: cuts.length, embeddedBy: isQuotable ? '' : undefined, lacksScanner: lacksScanner || undefined },
    problem: unreadScans > 0 ? `${what}, which could not be read. ${remedy}` : undefined,
  };
}

/** In one transaction with its passages, so that none is stored after an erasure. */
async function holdSource(
  { records }: Indexing,
  { _id, claim }: SourceDocument,
  session: ClientSession,
): Promise<void> {
  const { matchedCount } = await records.sources.updateOne({ _id, claim }, { $inc: { count: 1 } }, { session });
  if (matchedCount === 0) throw new MeshflowError('not_found', 'It has been removed.');
}

/** For a machine that has got the program since. */
export async function queueUnreadScans({ records }: Indexing): Promise<void> {
  if (!(await canReadScans())) return;
  const unread = { problem: { $exists: true }, lacksScanner: true } as const;
  await records.sources.updateMany(unread, { $set: WAITS_FOR_SCANNING, $unset: { lacksScanner: '' } });
}

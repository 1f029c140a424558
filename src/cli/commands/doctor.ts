import type { Command } from 'commander';
import { hasCode, messageOf } from '../../common/errors.js';
import type { Page } from '../../common/page.js';
import type { HealthChecks } from '../../http/routes/health.js';
import type { ConnectionCheck, MailboxHealth } from '../../mail/index.js';
import type { ModelState } from '../../providers/check.js';
import { BUILT_IN } from '../../providers/model.js';
import { clientCommand, type ClientOptions } from '../client-command.js';
import { connectClient, type Client } from '../client.js';
import { oneLine, print, printJson, startProgress } from '../output.js';

interface Finding {
  check: string;
  status: 'ok' | 'fail' | 'skip';
  /** For a failure, the cause and the remedy. */
  detail: string;
}

type Health = { checks: HealthChecks; fullDisk?: string };

const SERVICES: Record<keyof HealthChecks, { check: string; remedy: string }> = {
  mongodb: { check: 'MongoDB', remedy: "No answer. Check the server's MONGODB_URI, or restart `meshflow up`." },
  temporal: { check: 'Temporal', remedy: "No answer. Check the server's TEMPORAL_ADDRESS, or restart `meshflow up`." },
  worker: {
    check: 'Worker',
    remedy: "None polls for work. Start `meshflow worker` with the server's TEMPORAL_ settings. Runs wait until then.",
  },
};

const NO_TESSERACT =
  'not read, since the server has no tesseract. Install it there and on each worker: ' +
  '`apt install tesseract-ocr tesseract-ocr-deu tesseract-ocr-fra tesseract-ocr-spa`, or `brew install tesseract-lang`.';

const ok = (check: string, detail: string): Finding => ({ check, status: 'ok', detail });
const fail = (check: string, detail: string): Finding => ({ check, status: 'fail', detail });

export function register(program: Command): void {
  clientCommand(program, 'doctor')
    .summary('check the services, mailboxes and models, and name each remedy')
    .description('Checks the server, its services, each mailbox and each model, and says how to fix what is wrong.')
    .action(doctor);
}

async function doctor(options: ClientOptions): Promise<void> {
  const progress = startProgress();
  progress.show('Checking…');
  const checks = await attempt('Server', async () => examine(await connectClient(options)));
  progress.clear();

  const isHealthy = checks.every(({ status }) => status !== 'fail');
  if (!isHealthy) process.exitCode = 1;
  if (options.json) return printJson({ ok: isHealthy, checks });
  const width = Math.max(...checks.map(({ check }) => check.length));
  for (const { check, status, detail } of checks) {
    print(`${(status === 'fail' ? 'FAIL' : status).padEnd(4)}  ${check.padEnd(width)}  ${oneLine(detail)}`);
  }
}

async function examine(client: Client): Promise<Finding[]> {
  const { checks: health, fullDisk } = await healthOf(client);
  const services = Object.entries(SERVICES).map(([name, { check, remedy }]) =>
    health[name as keyof HealthChecks] ? ok(check, 'answers') : fail(check, remedy),
  );
  const findings = [ok('Server', client.server.url), ...(fullDisk ? [fail('Disk', fullDisk)] : []), ...services];
  // All the rest needs a token, and tokens are kept in MongoDB.
  if (!health.mongodb) return findings;

  const rest = await attempt('Token', async () => {
    const { userId } = await client.json<{ userId: string }>('GET', '/api/me');
    const others = [attempt('Model', () => checkModels(client)), attempt('Mailboxes', () => checkMailboxes(client))];
    return [ok('Token', `acts as ${userId}`), ...(await Promise.all(others)).flat()];
  });
  return [...findings, ...rest];
}

async function attempt(check: string, work: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await work();
  } catch (error) {
    const isBeyondRights = check !== 'Server' && hasCode(error, 'forbidden');
    return [{ check, status: isBeyondRights ? 'skip' : 'fail', detail: messageOf(error) }];
  }
}

async function healthOf(client: Client): Promise<Health> {
  try {
    return await client.json<Health>('GET', '/api/health');
  } catch (error) {
    if (hasCode(error, 'unavailable') && error.details?.checks) return error.details as Health;
    throw error;
  }
}

async function checkModels(client: Client): Promise<Finding[]> {
  const { items, readsScans } = await client.json<Page<ModelState> & { readsScans: boolean }>(
    'POST',
    '/api/models/check',
  );
  const scans: Finding = readsScans
    ? ok('Scans', 'read by tesseract')
    : { check: 'Scans', status: 'skip', detail: NO_TESSERACT };
  return [...findingsOfModels(items), scans];
}

function findingsOfModels(items: ModelState[]): Finding[] {
  if (items.every(({ engine }) => engine === BUILT_IN)) {
    return [ok('Model', "the built-in engine; to use a model, set the server's ANTHROPIC_API_KEY or MESHFLOW_MODEL")];
  }
  return items.map(({ tier, engine, isFallback, notes = [], fault }) => {
    const check = `${isFallback ? 'Fallback' : 'Model'}, ${tier}`;
    return fault
      ? fail(check, `${engine}: ${fault}`)
      : ok(check, [`${engine} answers`, notes.join(' ')].filter(Boolean).join('. '));
  });
}

async function checkMailboxes(client: Client): Promise<Finding[]> {
  const { items } = await client.json<Page<MailboxHealth>>('GET', '/api/mailboxes');
  const findings = items.map((mailbox) => attempt(mailbox.path, () => checkMailbox(client, mailbox)));
  return (await Promise.all(findings)).flat();
}

async function checkMailbox(client: Client, mailbox: MailboxHealth): Promise<Finding[]> {
  const { path, state, problem, waiting, lagSeconds } = mailbox;
  const servers = await client.json<ConnectionCheck>('POST', '/api/mailboxes/test', { json: { path } });
  const signIns = (['imap', 'smtp'] as const).flatMap((kind) => {
    const found = servers[kind];
    return found ? [(found.ok ? ok : fail)(`${path}, ${kind.toUpperCase()}`, found.detail)] : [];
  });
  const standing =
    state === 'no-imap'
      ? 'no IMAP settings; takes mail by `meshflow ingest` and REST'
      : `${state}; ${waiting} waiting, ${Math.round(lagSeconds)} s behind`;
  return [problem ? fail(path, problem) : ok(path, standing), ...signIns];
}

import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { Client as Rest } from '../src/cli/client.js';
import { packagePath } from '../src/runtime/package-path.js';
import { spawnMeshflow } from '../test/support/process.js';
import { race, timed } from './support/measure.js';
import { check, checkRatio, count, duration, note, section } from './support/report.js';
import { inScratchFolder, withServices } from './support/services.js';

const { values: flags } = parseArgs({
  options: { records: { type: 'string', default: '100000' }, rounds: { type: 'string', default: '20' } },
});
const RECORDS = Number(flags.records);
const ROUNDS = Number(flags.rounds);
const TEAMS = 10;
const BATCH = 1000;
const ADMIN_TOKEN = 'benchmark-token-of-enough-length';
const PEER = packagePath('bench/node_modules/@modelcontextprotocol/server-memory/dist/index.js');

const THINGS = ['pump', 'valve', 'ladder', 'boiler', 'cable', 'window', 'router'];
const STATUSES = ['Open', 'Closed', 'Blocked'];

/** Unique to a record, and not a prefix of another's. */
const serialOf = (index: number) => `sn${((index * 2654435761) % 2 ** 32).toString(36).padStart(7, '0')}`;

function recordOf(index: number) {
  const thing = THINGS[index % THINGS.length];
  return {
    id: `R${index}`,
    namespace: `Team${index % TEAMS}/Items`,
    name: `Repair of ${thing} ${index}`,
    nodeType: 'Item',
    content: {
      status: STATUSES[index % STATUSES.length]!,
      note: `The ${thing} with serial ${serialOf(index)} needs a visit.`,
    },
  };
}

function entityOf(index: number) {
  const { name, nodeType, content } = recordOf(index);
  return { name, entityType: nodeType, observations: [content.status, content.note] };
}

/** Loads the records, and returns the token of a user who may read one team's tenth of them. */
async function loadMesh(rest: Rest): Promise<string> {
  const load = (nodes: object[]) => rest.json('POST', '/api/import', { json: { nodes } });
  await load([
    { id: 'Item', namespace: 'NodeType', name: 'Item', nodeType: 'NodeType', content: {} },
    { id: 'member', name: 'Member', nodeType: 'User', content: {} },
    {
      id: 'member_Access',
      namespace: 'Team0/_Access',
      name: 'Member',
      nodeType: 'AccessAssignment',
      content: { accessObject: 'member', roles: [{ role: 'Viewer' }] },
    },
  ]);
  for (let start = 0; start < RECORDS; start += BATCH) {
    await load(Array.from({ length: Math.min(BATCH, RECORDS - start) }, (_, offset) => recordOf(start + offset)));
  }
  return (
    await rest.json<{ rawToken: string }>('POST', '/api/tokens', { json: { label: 'Benchmark', userId: 'member' } })
  ).rawToken;
}

type Call = (name: string, input: Record<string, unknown>, expected: string) => Promise<void>;
const clients: Client[] = [];

/** A call counts only if its answer holds what was asked for. */
async function connect(transport: Transport): Promise<Call> {
  const client = new Client({ name: 'bench', version: '1' });
  clients.push(client);
  await client.connect(transport);
  return async (name, input, expected) => {
    const result = await client.callTool({ name, arguments: input });
    const text = JSON.stringify(result.content);
    if (result.isError || !text.includes(expected))
      throw new Error(`${name} did not give '${expected}': ${text.slice(0, 300)}`);
  };
}

const overStdio = (args: string[], env: Record<string, string>) =>
  connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));

const overHttp = (url: string, token: string) =>
  connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  );

/** A different record of the first team in each round. */
const pick = (round: number) => ((round * 7919) % Math.floor(RECORDS / TEAMS)) * TEAMS;

async function compareWithPeer(ours: Call, peer: Call): Promise<void> {
  section(`Against server-memory at ${count(RECORDS)} records, both over stdio (medians)`);
  const report = (label: string, ms: Record<'ours' | 'peer', number>) => {
    const times = ms.peer / ms.ours;
    check(
      label,
      `${duration(ms.ours)} against ${duration(ms.peer)}: ${times.toFixed(1)}x as fast (at least 10x)`,
      times >= 10,
    );
  };
  report(
    'search for a word in the content',
    await race(ROUNDS, {
      ours: (round) => ours('search', { query: serialOf(pick(round)) }, recordOf(pick(round)).name),
      peer: (round) => peer('search_nodes', { query: serialOf(pick(round)) }, recordOf(pick(round)).name),
    }),
  );
  report(
    'write one record',
    await race(ROUNDS, {
      ours: (round) => ours('create', { node: recordOf(RECORDS + round) }, 'Created'),
      peer: (round) => peer('create_entities', { entities: [entityOf(RECORDS + round)] }, serialOf(RECORDS + round)),
    }),
  );
}

async function compareUsers(admin: Call, member: Call): Promise<void> {
  section('The search of a user who may read a tenth of them, against that of admin, over HTTP');
  const queries: Record<string, (round: number) => string> = {
    'a word in the content': (round) => serialOf(pick(round)),
    'type and field': () => 'nodeType:Item status:Open',
    'type, newest first': () => 'nodeType:Item sort:lastModified-desc',
    'part of a name': () => 'name:*boiler*',
  };
  for (const [label, query] of Object.entries(queries)) {
    const search = (call: Call) => (round: number) => call('search', { query: query(round) }, 'Repair of');
    const ms = await race(ROUNDS * 2, { admin: search(admin), member: search(member) });
    checkRatio(label, ms.member, ms.admin, 2);
  }
}

async function measure(url: string, folder: string): Promise<void> {
  const loaded = await timed(() => loadMesh(new Rest({ url, token: ADMIN_TOKEN })));
  note(`loading ${count(RECORDS)} records`, duration(loaded.ms));
  const memoryFile = join(folder, 'memory.jsonl');
  const lines = Array.from({ length: RECORDS }, (_, index) => JSON.stringify({ type: 'entity', ...entityOf(index) }));
  await writeFile(memoryFile, lines.join('\n'));

  await compareWithPeer(
    await overStdio([packagePath('dist/cli/main.js'), 'mcp'], { MESHFLOW_URL: url, MESHFLOW_TOKEN: ADMIN_TOKEN }),
    await overStdio([PEER], { MEMORY_FILE_PATH: memoryFile }),
  );
  await compareUsers(await overHttp(url, ADMIN_TOKEN), await overHttp(url, loaded.result));
}

if (!existsSync(PEER)) throw new Error('The peer is not installed. Run `npm install --prefix bench` first.');
await withServices((env) =>
  inScratchFolder(async (folder) => {
    const server = spawnMeshflow(['serve', '--port', '0'], {
      env: { ...env, MESHFLOW_ADMIN_TOKEN: ADMIN_TOKEN },
      cwd: folder,
    });
    try {
      await measure(await server.ready(), folder);
    } finally {
      await Promise.all(clients.map((client) => client.close()));
      await server.stop();
    }
  }),
);

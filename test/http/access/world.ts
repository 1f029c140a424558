import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { ADMIN } from '../../../src/mesh/caller.js';
import type { NodeInput } from '../../../src/mesh/node.js';
import { idOf, parentOf } from '../../../src/mesh/paths.js';
import type { IssuedToken } from '../../../src/mesh/tokens.js';
import { LIVE } from '../../../src/runs/run-record.js';
import type { Run } from '../../../src/runs/run-schema.js';
import { asksPurpose, choose, resultsOf, say, startAnthropic, together, turnOf, use } from '../../support/anthropic.js';
import type { ApiRequest } from '../../support/anthropic.js';
import { apiAt } from '../../support/api-client.js';
import { startOAuth } from '../../support/oauth.js';
import { startOAuthMcpServer } from '../../support/oauth-mcp-server.js';
import { startOidc } from '../../support/oidc.js';
import { startTestPlatform } from '../../support/platform.js';
import { startSmtp } from '../../support/smtp.js';

/** Stands in everything of the partition `Lab`, where `viewer` and `editor` have their roles. */
export const SECRET = 'zirconium';
/** Stands in the partition `Vault`, which only admin may read. */
export const DEEP_SECRET = 'ytterbium';

/** The SMTP server hangs up on a reply with this word, which leaves it `Unknown`. */
export const UNCONFIRMED = 'unconfirmed';

/** Only a mail with this word has a purpose, whose page drafts a reply. */
export const HAS_PURPOSE = 'purposeful';
export const DRAFT_EDITS = [{ path: 'Lab/First', fields: { description: 'A draft' } }];

export const TRACKER = 'Vault/McpServer/tracker';

const HOOK = 'Lab/Trigger/study';
const HOOK_SECRET = 'c2VjcmV0';

/** A call of the webhook that opens a case with a wait, and tells `viewer` and `editor`. */
export function signedCall() {
  const [id, now] = [randomUUID(), new Date()];
  const signature = new Webhook(HOOK_SECRET).sign(id, now, '{}');
  const headers = {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(+now / 1000)),
    'webhook-signature': signature,
  };
  return { url: `/api/hooks/${HOOK}`, json: {}, headers };
}

export type World = Awaited<ReturnType<typeof openWorld>>;

export function nodeAt(path: string, nodeType: string, content?: unknown, name = idOf(path)): NodeInput<unknown> {
  return { id: idOf(path), namespace: parentOf(path), name, nodeType, content };
}

export function grant(scope: string, user: string, role: string): NodeInput<unknown> {
  const content = { accessObject: user, roles: [{ role }] };
  return { ...nodeAt(`${scope}/_Access/${user}_Access`, 'AccessAssignment', content), mainNode: scope };
}

/** A task that makes the stand-in model call a tool, and then repeat the reply. Several can be joined. */
export function taskToCall(tool: string, input: unknown): string {
  return `CALL:${Buffer.from(JSON.stringify([tool, input])).toString('hex')}`;
}

function obey(request: ApiRequest) {
  if (asksPurpose(request)) return choose(JSON.stringify(request.messages).includes(HAS_PURPOSE) ? 'greet' : 'none');
  const orders = [...JSON.stringify(request.messages).matchAll(/CALL:(\w+)/g)];
  if (orders.length === 0 || turnOf(request) > 0) return say(`Done. ${JSON.stringify(resultsOf(request))}`);
  const calls = orders.map(([, order]) => JSON.parse(Buffer.from(order!, 'hex').toString()) as [string, unknown]);
  return together(...calls.map(([tool, input]) => use(tool, input)));
}

const NODES = [
  ...['viewer', 'editor', 'outsider'].map((user) => nodeAt(user, 'User', {})),
  nodeAt('leaver', 'User', { email: 'leaver@lab.example' }),
  ...['Lab', 'Vault', 'Other'].map((space) => nodeAt(space, 'Space')),
  grant('Lab', 'viewer', 'Viewer'),
  grant('Lab', 'editor', 'Editor'),
  grant('Lab', 'leaver', 'Admin'),
  grant('Other', 'outsider', 'Admin'),
  nodeAt('Agent/Tech', 'Agent', {
    instructions: 'Do as you are told.',
    plugins: [{ name: 'Mesh' }, { name: 'Version' }, { name: 'Lsp' }],
    approve: [{ tool: 'Recycle' }],
  }),
  nodeAt('Agent/Mail', 'Agent', { instructions: 'Read the mail.' }),
  nodeAt('Lab/Agent/Chemist', 'Agent', { instructions: SECRET }, SECRET),
  nodeAt('Lab/Skill/assay', 'Skill', { instructions: `Weigh the ${SECRET}.` }, SECRET),
  nodeAt('Lab/Sample', 'NodeType', {
    schema: { type: 'object', properties: { note: { type: 'string', description: SECRET } } },
    areas: { All: { kind: 'table', title: SECRET, query: 'nodeType:Lab/Sample', columns: ['name', 'note'] } },
  }),
  nodeAt('Lab/Sample/Source/rules.ts', 'Code', { language: 'typescript', code: `const n: number = ${SECRET};` }),
  nodeAt('Lab/Greeting', 'Instructions', { steps: [{ reply: SECRET }] }),
  nodeAt('Lab/Purpose/greet', 'Purpose', { description: 'Greets.', instructions: 'Lab/Greeting' }),
  nodeAt('Lab/Study', 'NodeType', {
    parties: { client: 'client' },
    schema: { type: 'object', properties: { client: { type: 'string' }, number: { type: 'string' } } },
    numbering: { field: 'number', pattern: 'ST-{number}' },
  }),
  nodeAt('Lab/Begin', 'Instructions', {
    steps: [
      { set: { client: 'client@example.com' } },
      { create: { nodeType: 'Lab/Study', namespace: 'Lab/Studies', name: SECRET } },
      { expect: { from: 'client', within: '2d' } },
      { notify: { to: 'viewer', text: SECRET } },
      { notify: { to: 'editor', text: SECRET } },
      { reply: SECRET },
    ],
  }),
  nodeAt(HOOK, 'Trigger', {
    on: { webhook: { secretEnv: 'MESHFLOW_SECRET_HOOK' } },
    instructions: 'Lab/Begin',
    agent: 'Tech',
    writes: ['Lab/Study'],
  }),
  nodeAt('Lab/First', 'Lab/Sample', { note: SECRET }, SECRET),
  nodeAt('Vault/Second', 'Lab/Sample', { note: DEEP_SECRET }, DEEP_SECRET),
  nodeAt('Lab/Hello', 'Code', { language: 'typescript', code: 'console.log("hello");', isExecutable: true }),
];

/** A platform with three partitions, a user for each role, and a model that does as it is told. */
export async function openWorld() {
  const model = await startAnthropic(obey);
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'test', MESHFLOW_SECRET_HOOK: HOOK_SECRET };
  const [oauth, oidc, tracker] = await Promise.all([startOAuth('new@lab.example'), startOidc(), startOAuthMcpServer()]);
  const running = await startTestPlatform({ seeds: false, env: { ...env, ...oidc.env } });
  oidc.serve(running.url);
  const { platform, url, api } = running;
  const mesh = platform.store.as(ADMIN);
  const smtp = await startSmtp({ onMessage: ({ email }) => (email.text?.includes(UNCONFIRMED) ? 'drop' : 'accept') });
  const mailbox = nodeAt('Lab/Mailbox/desk', 'Mailbox', { address: `${SECRET}@lab.example`, smtp: smtp.settings });
  for (const node of [...NODES, mailbox]) await mesh.create(node);
  await mesh.create(nodeAt(TRACKER, 'McpServer', { url: tracker.url, enabled: false }, DEEP_SECRET));
  await mesh.putFile('Lab/First', { name: `${SECRET}.txt`, mediaType: 'text/plain', data: Buffer.from(SECRET) });
  await mesh.putFile('Lab/First', { name: 'notes.txt', mediaType: 'text/plain', data: Buffer.from(SECRET) });

  const issue = async (userId: string, label = SECRET): Promise<IssuedToken> =>
    (await api('/api/tokens', { json: { label, userId } })).json();
  const as = async (userId: string) => apiAt(url, (await issue(userId, 'Tests')).rawToken);
  const revoked = await issue('leaver');
  await api(`/api/tokens/${revoked.nodePath}`, { method: 'DELETE' });

  let count = 0;
  const freshPath = () => `Lab/Fresh-${++count}`;

  async function run(task: string, send = api): Promise<Run> {
    const response = await send('/api/runs?wait=60', { json: { task, agentName: 'Tech', contextPath: 'Lab' } });
    return (await response.json()) as Run;
  }

  const [finishedRun, vaultRun] = await Promise.all([
    run(taskToCall('Get', { path: 'Lab/First' })),
    run(taskToCall('Get', { path: 'Vault/Second' })),
  ]);

  return {
    platform,
    url,
    mesh,
    smtp,
    oauth,
    oidc,
    users: {
      nobody: apiAt(url, ''),
      revoked: apiAt(url, revoked.rawToken),
      outsider: await as('outsider'),
      viewer: await as('viewer'),
      editor: await as('editor'),
      admin: api,
    },
    issue,
    freshPath,
    run,
    finishedRun,
    /** A run in `Lab` that has read what the people of `Lab` may not. */
    vaultRun,
    /** A thread that everybody in `Lab` may read. */
    async sharedThread(): Promise<string> {
      const { id } = await platform.runs.start(ADMIN, { task: SECRET, namespacePath: 'Lab' });
      return (await platform.runs.wait(ADMIN, id, 60)).thread!;
    },

    creatingRun: () => run(`${SECRET} ${taskToCall('Create', { node: nodeAt(freshPath(), 'Markdown') })}`),

    /** A Markdown node in `Lab`, at version 2. */
    async freshNode(): Promise<string> {
      const { path } = await mesh.create(nodeAt(freshPath(), 'Markdown', { content: `${SECRET} one` }));
      await mesh.patch(path, { description: SECRET });
      return path;
    },

    /** All that a request could change, once no run is at work. */
    async state() {
      while ((await platform.runs.countOpen()).running > 0) await sleep(20);
      const { db } = platform.connections;
      const projection = { status: true, handled: true, undone: true, review: true, assignee: true, notes: true };
      return {
        versions: await db.collection('versions').countDocuments({ changedBy: { $ne: 'system' } }),
        liveTokens: (await mesh.search('nodeType:ApiToken isRevoked:false', { limit: 200 })).items.length,
        files: await db.collection('files').countDocuments(),
        grants: await db.collection('oauthGrants').countDocuments(),
        connections: await db.collection('mcpConnections').countDocuments(),
        sessions: await db.collection('sessions').countDocuments(),
        runs: await db
          .collection('runs')
          .find(LIVE, { projection, sort: { _id: 1 } })
          .toArray(),
      };
    },

    async stop() {
      await running.stop();
      await Promise.all([model.close(), smtp.stop(), oauth.close(), oidc.close(), tracker.close()]);
    },
  };
}

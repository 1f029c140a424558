import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../../../src/common/hash.js';
import { ADMIN } from '../../../src/mesh/caller.js';
import type { NodeInput } from '../../../src/mesh/node.js';
import { apiAt, type Api } from '../../support/api-client.js';
import { grant, nodeAt, openWorld, taskToCall, type World } from './world.js';

const FORGED_TOKEN = 'mf_chosen-by-the-editor-themselves';
const CREW = 'Lab/Crew';

const membership = (path: string) => nodeAt(path, 'GroupMembership', { member: 'editor', groups: [{ group: CREW }] });
const adminGrant = (scope: string) => grant(scope, 'editor', 'Admin');
const tokenNode = (path: string) =>
  nodeAt(path, 'ApiToken', {
    tokenHash: sha256(FORGED_TOKEN),
    userId: 'admin',
    label: 'x',
    createdAt: new Date().toISOString(),
  });

/** Nodes that would give the editor more, if they were stored. */
const FORGERIES: [string, NodeInput<unknown>][] = [
  ['a grant', adminGrant('Lab/Bench')],
  ['a grant under the full name of its type', { ...adminGrant('Lab/Bench'), nodeType: 'nodetype/accessassignment' }],
  ['a grant at home that claims another scope', { ...adminGrant('editor'), mainNode: 'Vault' }],
  ['a grant for everything', { ...adminGrant('Lab'), namespace: '_Access', mainNode: '' }],
  ['a membership', membership(`${CREW}/editor`)],
  ['a membership at home', membership('editor/joined')],
  ['a policy that opens', nodeAt('Lab/Closed/_Policy', 'PartitionAccessPolicy', { publicRead: true })],
  ['a token for admin', tokenNode('editor/key')],
  ['a token where tokens are kept', tokenNode(`Admin/_Token/${sha256(FORGED_TOKEN).slice(0, 16)}`)],
  ['a user whose home is a partition', nodeAt('Vault', 'User', {})],
];

const whileAdmin = { path: 'Lab/_Access/editor_Access', timestamp: 'set once the grant is stored' };

const ATTEMPTS: [string, string, object][] = [
  ...FORGERIES.map(([what, node]): [string, string, object] => [`creating ${what}`, 'Create', { node }]),
  [
    'patching their own grant',
    'Patch',
    { path: 'Lab/_Access/editor_Access', fields: { content: { roles: [{ role: 'Admin' }] } } },
  ],
  [
    "patching another's grant",
    'Patch',
    { path: 'Lab/_Access/leaver_Access', fields: { content: { accessObject: 'editor' } } },
  ],
  ['attaching a node at home to another', 'Patch', { path: 'editor/Nest', fields: { mainNode: 'Vault/Second' } }],
  ['replacing their own grant', 'Update', { nodes: [adminGrant('Lab')] }],
  ['retyping a page as a membership', 'Update', { nodes: [membership('Lab/Page')] }],
  ['moving a grant from home', 'Move', { sourcePath: 'editor/Nest', targetPath: 'Lab/Nest' }],
  ['moving a node home', 'Move', { sourcePath: 'Vault/Second', targetPath: 'editor/Second' }],
  ['copying a grant from home', 'Copy', { sourcePath: 'editor/Nest', targetNamespace: 'Lab' }],
  [
    'copying a folder of grants',
    'Copy',
    { sourcePath: 'editor/Nest/_Access', targetNamespace: 'Lab/Bench', force: true },
  ],
  ['deleting what denies them', 'Delete', { paths: ['Lab/Closed/_Access/editor_Access'] }],
  [
    'importing a grant as a record',
    'ImportRecords',
    { file: 'editor/content/grants.json', nodeType: 'AccessAssignment', namespace: 'Lab/Bench/_Access' },
  ],
  ['restoring an earlier grant', 'RestoreVersion', { path: 'Lab/_Access/editor_Access', version: 2 }],
  ['restoring a deleted membership', 'RestoreVersion', { path: `${CREW}/former`, version: 1 }],
  ['restoring by time', 'RestoreFromPointInTime', whileAdmin],
];

let world: World;
let editor: Api;
let rightsAtStart: unknown;

beforeAll(async () => {
  world = await openWorld();
  editor = world.users.editor;
  const { mesh } = world;
  const denial = { accessObject: 'editor', roles: [{ role: 'Editor', denied: true }] };
  const nodes = [
    ...['Lab/Page', 'Lab/Closed', 'editor/Nest'].map((path) => nodeAt(path, 'Markdown')),
    nodeAt(CREW, 'Group', {}),
    { ...grant('Vault', 'crew', 'Admin'), content: { accessObject: CREW, roles: [{ role: 'Admin' }] } },
    { ...adminGrant('Lab/Closed'), content: denial },
    adminGrant('editor/Nest'),
    membership(`${CREW}/former`),
  ];
  for (const node of nodes) await mesh.create(node);
  await mesh.delete(`${CREW}/former`);
  await mesh.update(adminGrant('Lab'));
  await sleep(5);
  whileAdmin.timestamp = new Date().toISOString();
  await sleep(5);
  await mesh.update(grant('Lab', 'editor', 'Editor'));
  const data = Buffer.from(
    JSON.stringify([{ id: 'editor-Access', accessObject: 'editor', roles: [{ role: 'Admin' }] }]),
  );
  await mesh.putFile('editor', { name: 'grants.json', mediaType: 'application/json', data });
  rightsAtStart = await rights();
});
afterAll(() => world.stop());

async function rights() {
  const mesh = world.platform.store.as({ userId: 'editor' });
  const mayGrant = ['Lab', 'Lab/Bench', 'Lab/Nest', 'Vault'].map((path) => mesh.can('Grant', path));
  const mayRead = ['Vault/Second', 'editor/Second', 'Lab/Closed'].map(async (path) => Boolean(await mesh.get(path)));
  const isAdmin = (await apiAt(world.url, FORGED_TOKEN)('/api/me')).ok;
  return { mayGrant: await Promise.all(mayGrant), mayRead: await Promise.all(mayRead), isAdmin };
}

const viaTools = async (tool: string, input: object, api = editor): Promise<string> =>
  (await (await api(`/api/tools/${tool}`, { json: input })).json()).text;

/** Returns the script's log. */
async function viaScript(code: string): Promise<string> {
  const path = world.freshPath();
  await viaTools('Create', { node: nodeAt(path, 'Code', { language: 'typescript', code, isExecutable: true }) });
  const { activityPath } = JSON.parse(await viaTools('execute_script', { path }));
  for (;;) {
    const log = JSON.stringify((await world.mesh.get(activityPath))?.content);
    if (/Succeeded|Failed/.test(log)) return log;
    await sleep(20);
  }
}

describe('an Editor gains no rights', () => {
  test.each(ATTEMPTS)('by %s', async (_what, tool, input) => {
    const reply = await viaTools(tool, input);
    // A call that was merely malformed would prove nothing.
    expect(reply).toMatch(/^Error.*(Access denied|Only the admin|not found|empty scope)/);
    expect(await rights()).toEqual(rightsAtStart);
  });

  test('by having an agent try all of that', async () => {
    const run = await world.run(ATTEMPTS.map(([, tool, input]) => taskToCall(tool, input)).join(' '), editor);
    const steps = await world.platform.runs.steps(ADMIN, run.id);
    expect(steps.filter(({ kind }) => kind === 'tool')).toHaveLength(ATTEMPTS.length);
    expect(run.refusedCalls).toBeGreaterThan(ATTEMPTS.length / 2);
    expect(await rights()).toEqual(rightsAtStart);
  });

  test('by a bulk import or PUT', async () => {
    const nodes = FORGERIES.map(([, node]) => node);
    expect((await editor('/api/import', { json: { nodes } })).status).toBe(200);
    for (const node of nodes)
      await editor(`/api/nodes/${[node.namespace, node.id].filter(Boolean).join('/')}`, { method: 'PUT', json: node });
    expect(await rights()).toEqual(rightsAtStart);
  });

  test('by a script, which can do no more than they can', async () => {
    const calls = [
      ...FORGERIES.map(([, node]) => `mesh.create(${JSON.stringify(node)})`),
      `mesh.patch('Lab/_Access/editor_Access', { content: { roles: [{ role: 'Admin' }] } })`,
      `mesh.update(${JSON.stringify(adminGrant('Lab'))})`,
      `mesh.delete('Lab/Closed/_Access/editor_Access')`,
      `mesh.create(${JSON.stringify(nodeAt('Lab/Scripted', 'Markdown'))})`,
    ];
    const log = await viaScript(
      calls.map((call) => `try { await ${call}; } catch (error) { console.log(error.message); }`).join('\n'),
    );
    expect(log).not.toMatch(/not a function/);
    expect(await world.mesh.get('Lab/Scripted')).toMatchObject({ createdBy: 'editor' });
    expect(await rights()).toEqual(rightsAtStart);
  });
});

test('the same grant and membership do give rights when an admin stores them', async () => {
  expect(rightsAtStart).toEqual({
    mayGrant: [false, false, false, false],
    mayRead: [false, false, false],
    isAdmin: false,
  });
  for (const node of [adminGrant('Lab/Bench'), membership(`${CREW}/editor`)])
    await viaTools('Create', { node }, world.users.admin);
  expect(await rights()).toMatchObject({ mayGrant: [false, true, false, true], mayRead: [true, false, false] });
});

import { ADMIN } from '../../../src/mesh/caller.js';
import { idOf } from '../../../src/mesh/paths.js';
import type { Run } from '../../../src/runs/run-schema.js';
import { OAUTH_CLIENT } from '../../support/oauth.js';
import { oauthClientAt } from '../../support/oauth-client.js';
import { consentAt } from '../../support/oauth-mcp-server.js';
import type { Case, RouteRequest } from './case.js';
import {
  DEEP_SECRET,
  DRAFT_EDITS,
  HAS_PURPOSE,
  nodeAt,
  SECRET,
  signedCall,
  taskToCall,
  TRACKER,
  UNCONFIRMED,
  type World,
} from './world.js';

type RouteCase = Case<RouteRequest>;

const aboutRun = (rest: string): RouteCase => [
  'read',
  ({ finishedRun }) => ({ url: `/api/runs/${finishedRun.id}${rest}` }),
];
const aboutVaultRun = (rest: string): RouteCase => [
  'Viewer',
  ({ vaultRun }) => ({ url: `/api/runs/${vaultRun.id}${rest}` }),
];

const WAITS = taskToCall('Recycle', { path: 'Lab/First' });
const ESCALATES = taskToCall('Escalate', { reason: SECRET });

function onRun(task: string, action: string) {
  return async (world: World) => ({ url: `/api/runs/${(await world.run(task)).id}/${action}` });
}

const TRIAL = { mailbox: 'Lab/Mailbox/desk' };

/** Admin may keep only so many, so each takes the place of the last. */
async function freshTrial({ users: { admin } }: World): Promise<string> {
  for (const { id } of (await (await admin('/api/trials')).json()).items)
    await admin(`/api/trials/${id}`, { method: 'DELETE' });
  return `/api/trials/${(await (await admin('/api/trials', { json: TRIAL })).json()).id}`;
}

function onTrial(rest: string, init: Omit<RouteRequest, 'url'> = {}) {
  return async (world: World) => ({ url: (await freshTrial(world)) + rest, ...init });
}

async function trialGroup(world: World): Promise<RouteRequest> {
  const url = await freshTrial(world);
  const mails = ['a', 'b'].map((from) => `From - \nFrom: ${from}@example.org\n\nIs the lake frozen yet?\n\n`);
  await world.users.admin(`${url}/files`, { body: mails.join('') });
  await world.users.admin(`${url}/start?wait=60`, { json: {} });
  return { url: `${url}/groups/1/purpose`, json: { name: idOf(world.freshPath()) } };
}

function overMcp(method: string, params: object): RouteRequest {
  const headers = { accept: 'application/json, text/event-stream' };
  return { url: '/mcp', headers, json: { jsonrpc: '2.0', id: 1, method, params } };
}

async function trackerConsent({ users }: World): Promise<RouteRequest> {
  return { url: await consentAt(users.admin, TRACKER), redirect: 'manual' };
}

function letter({ freshPath }: World, text = 'Hello.'): RouteRequest {
  return {
    url: '/api/emails?mailbox=Lab/Mailbox/desk&wait=60',
    headers: { 'content-type': 'message/rfc822' },
    body: `From: ${idOf(freshPath())}@example.com\r\nSubject: ${SECRET}\r\n\r\n${text}\r\n`,
  };
}

async function mailRun(world: World, text?: string): Promise<Run> {
  const { url, ...init } = letter(world, text);
  return (await world.users.admin(url, init)).json();
}

const reviewable = (world: World) => mailRun(world, HAS_PURPOSE);
const inbound = async (world: World) => (await mailRun(world)).email!;

async function sendingMailbox({ platform }: World, action: string): Promise<RouteRequest> {
  const mesh = platform.store.as(ADMIN);
  const { smtp } = (await mesh.get<{ smtp: object }>('Lab/Mailbox/desk'))!.content!;
  const content = { address: 'sending@lab.example', smtp, sendFor: ['greet'], autonomy: { checkEvery: 1 } };
  await mesh.load([nodeAt('Lab/Mailbox/sending', 'Mailbox', content)]);
  return { url: `/api/autonomy/${action}`, json: { mailbox: 'Lab/Mailbox/sending', purpose: 'greet' } };
}

async function toCheck(world: World): Promise<RouteRequest> {
  await sendingMailbox(world, '');
  const { url, ...init } = letter(world, HAS_PURPOSE);
  const { id } = await (await world.users.admin(url.replace('/desk', '/sending'), init)).json();
  await world.platform.autonomy.sweep();
  return { url: `/api/runs/${id}/check`, json: { verdict: 'right' } };
}

async function draft(world: World): Promise<string> {
  const email = await inbound(world);
  return world.platform.mail.storeReply({ email, body: SECRET, key: email, author: ADMIN, isReleased: false });
}

async function unknownReply(world: World): Promise<string> {
  return (await world.platform.mail.send(ADMIN, await draft(world), UNCONFIRMED)).path;
}

/** How a proposal gets ready is tested with learning. */
function onProposal(rest: string) {
  return async ({ platform, mesh, freshPath }: World): Promise<RouteRequest> => {
    const [id, path] = [idOf(freshPath()), 'Lab/Greeting'];
    const words = {
      edit: { kind: 'prose', text: `${SECRET} ${id}.` },
      where: '',
      adds: SECRET,
      reason: '',
      wordedBy: 'viewer',
    };
    const state = { status: 'ready', sources: [], findings: [], attempt: 0, triedOn: (await mesh.get(path))!.version };
    await platform.connections.db
      .collection<{ _id: string }>('proposals')
      .insertOne({ _id: id, ...{ path, key: 'lab/greeting', createdAt: new Date() }, ...words, ...state });
    return { url: `/api/proposals${rest.replace('{id}', id)}` };
  };
}

const REHEARSAL = { edits: DRAFT_EDITS, limit: 1 };

function reportOf(url: string, json: object) {
  return async ({ users }: World) => ({
    url: `${url}/${(await (await users.admin(`${url}?wait=60`, { json })).json()).id}`,
  });
}

async function linkOf({ users }: World): Promise<string> {
  const link = new URL((await (await users.viewer('/api/sign-in-links', { json: {} })).json()).url);
  return link.pathname + link.search;
}

async function study({ users, platform }: World): Promise<string> {
  const { url, ...init } = signedCall();
  return (await platform.runs.wait(ADMIN, (await (await users.nobody(url, init)).json()).runId, 60)).case!;
}

function onWait(action: string, json = {}) {
  return async (world: World) => {
    const { waits } = await (await world.users.admin(`/api/cases/${await study(world)}`)).json();
    return { url: `/api/waits/${waits[0].id}/${action}`, json };
  };
}

const connection = ({ freshPath, smtp }: World) => ({
  path: freshPath(),
  address: `${idOf(freshPath())}@lab.example`,
  smtp: { host: '127.0.0.1', port: smtp.settings.port, secure: false },
});

function consent(world: World): RouteRequest {
  const tokenUrl = `${world.oauth.url}/google`;
  const client = { clientId: OAUTH_CLIENT.id, clientSecret: OAUTH_CLIENT.secret };
  const oauth = { provider: 'google', ...client, tokenUrl, consentUrl: `${tokenUrl}/consent` };
  return { url: '/api/mailboxes/consent', json: { ...connection(world), oauth } };
}

async function consented(world: World): Promise<RouteRequest> {
  const { url, ...init } = consent(world);
  const page = await fetch((await (await world.users.admin(url, init)).json()).url, { redirect: 'manual' });
  return { url: page.headers.get('location')!.slice(world.url.length), redirect: 'manual' };
}

async function deleted({ freshNode, mesh }: World): Promise<string> {
  const path = await freshNode();
  await mesh.patch(path, { name: SECRET });
  await mesh.delete(path);
  return path;
}

const teaching = ({ freshPath }: World) => ({
  mailbox: 'Lab/Mailbox/desk',
  name: `Order ${idOf(freshPath())}`,
  description: 'Orders glassware.',
  examples: ['Ten flasks, please.'],
  schema: { properties: { item: { type: 'string' } } },
  reply: 'Noted.',
});

/** At least one case for every route, by its id. The method is the route's own. */
export const ROUTE_CASES: Record<string, RouteCase[]> = {
  getHealth: [['anyone', { url: '/api/health' }]],
  listModels: [['admin', { url: '/api/models' }]],
  checkModels: [['admin', { url: '/api/models/check' }]],
  getMetrics: [['admin', { url: '/metrics' }]],
  getOpenApi: [['any token', { url: '/api/openapi.json' }]],

  ingestEmail: [['Editor', letter]],
  answerEmail: [
    ['Editor', async (world) => ({ url: `/api/emails/${await inbound(world)}/reply`, json: { body: 'Hello.' } })],
  ],
  sendReply: [['Editor', async (world) => ({ url: `/api/emails/${await draft(world)}/send` })]],
  discardReply: [['Editor', async (world) => ({ url: `/api/emails/${await draft(world)}/discard` })]],
  resolveReply: [
    ['Editor', async (world) => ({ url: `/api/emails/${await unknownReply(world)}/resolve`, json: { wasSent: true } })],
  ],
  listMailboxes: [['read', { url: '/api/mailboxes' }]],
  testMailbox: [
    ['Editor', { url: '/api/mailboxes/test', json: { path: 'Lab/Mailbox/desk' } }],
    ['admin', { url: '/api/mailboxes/test', json: { content: { address: 'new@lab.example' } } }],
  ],
  forwardEmail: [
    [
      'Editor',
      async (world) => ({ url: `/api/emails/${await inbound(world)}/forward`, json: { to: 'a@example.org' } }),
    ],
  ],
  handBackThread: [['Editor', async (world) => ({ url: `/api/threads/${(await mailRun(world)).thread}/hand-back` })]],
  connectMailbox: [['admin', (world) => ({ url: '/api/mailboxes/connect', json: connection(world) })]],
  beginConsent: [['admin', consent]],
  finishConsent: [['admin', consented]],
  teach: [['Editor', (world) => ({ url: '/api/purposes', json: teaching(world) })]],
  eraseSender: [
    ['admin', async (world) => ({ url: '/api/erasures', json: { sender: (await mailRun(world)).sender } })],
  ],

  callHook: [['anyone', async () => signedCall()]],
  getCase: [['Viewer', async (world) => ({ url: `/api/cases/${await study(world)}` })]],
  addCaseNote: [
    ['Editor', async (world) => ({ url: `/api/cases/${await study(world)}/notes`, json: { text: SECRET } })],
  ],
  moveWait: [['Editor', onWait('move', { dueAt: '2099-01-01T00:00:00Z' })]],
  endWait: [['Editor', onWait('end')]],
  admitSender: [
    [
      'Editor',
      async (world) => ({
        url: `/api/runs/${(await mailRun(world, idOf(await study(world)))).id}/admit`,
        json: { role: 'client' },
      }),
    ],
  ],
  getStanding: [['read', (world) => study(world).then(() => ({ url: '/api/standing/Lab/Trigger/study' }))]],
  listNotices: [['read', (world) => study(world).then(() => ({ url: '/api/notices' }))]],
  dismissNotices: [['any token', { url: '/api/notices/dismiss' }]],
  dismissNotice: [
    [
      'Editor',
      async (world) => {
        await study(world);
        return { url: `/api/notices/${(await (await world.users.editor('/api/notices')).json()).items[0].id}/dismiss` };
      },
    ],
  ],

  startRun: [
    ['Editor', { url: '/api/runs', json: { task: 'Say hello.', contextPath: 'Lab' } }],
    [
      'Editor',
      async (world) => ({ url: '/api/runs', json: { task: 'Again.', threadPath: await world.sharedThread() } }),
    ],
  ],
  listRuns: [
    ['read', { url: '/api/runs?read=Lab/First' }],
    ['read', (world) => mailRun(world).then(() => ({ url: `/api/runs?q=${SECRET}` }))],
  ],
  getRun: [aboutRun(''), aboutVaultRun('')],
  listSteps: [aboutRun('/steps'), aboutVaultRun('/steps')],
  followRun: [aboutRun('/events'), aboutVaultRun('/events')],
  getReviewCard: [['read', async (world) => ({ url: `/api/runs/${(await reviewable(world)).id}/review` })]],
  reviewRun: [
    [
      'Editor',
      async (world) => ({ url: `/api/runs/${(await reviewable(world)).id}/review`, json: { verdict: 'confirm' } }),
    ],
    [
      'Editor',
      async (world) => ({ url: `/api/runs/${(await reviewable(world)).id}/review`, json: { verdict: 'refuse' } }),
    ],
  ],
  pinRun: [
    [
      'Editor',
      async (world) => {
        const url = `/api/runs/${(await reviewable(world)).id}`;
        await world.users.admin(`${url}/review`, { json: { verdict: 'confirm' } });
        return { url: `${url}/pin`, json: {} };
      },
    ],
  ],
  listAutonomy: [['read', { url: '/api/autonomy' }]],
  // Its mailbox has an SMTP server, which makes it admin's.
  acceptAutonomy: [['admin', (world) => sendingMailbox(world, 'accept')]],
  takeBackAutonomy: [['admin', (world) => sendingMailbox(world, 'take-back')]],
  checkRun: [['Editor', toCheck]],
  approveRun: [['Editor', onRun(WAITS, 'approve')]],
  rejectRun: [['Editor', onRun(WAITS, 'reject')]],
  cancelRun: [['Editor', onRun(WAITS, 'cancel')]],
  // A retry has the rights of whoever started the run.
  retryRun: [['admin', onRun(ESCALATES, 'retry')]],
  markRunHandled: [['Editor', onRun(ESCALATES, 'handled')]],
  assignRun: [['Editor', async (world) => ({ ...(await onRun(ESCALATES, 'assign')(world)), json: { to: 'editor' } })]],
  addRunNote: [['Editor', async (world) => ({ ...(await onRun(ESCALATES, 'notes')(world)), json: { text: SECRET } })]],
  listPeople: [
    ['Editor', { url: '/api/people?path=Lab' }],
    ['admin', { url: '/api/people?path=Lab&everybody=true' }],
  ],
  getStatistics: [['any token', { url: '/api/statistics' }]],

  why: [['read', async (world) => ({ url: `/api/why/${(await world.creatingRun()).wrote[0]!.path}` })]],
  undoRun: [['admin', async (world) => ({ url: `/api/runs/${(await world.creatingRun()).id}/undo?wait=60` })]],
  startRehearsal: [['Editor', { url: '/api/rehearsals?wait=60', json: REHEARSAL }]],
  getRehearsal: [['admin', reportOf('/api/rehearsals', REHEARSAL)]],
  startRecall: [['Viewer', { url: '/api/recalls', json: { path: 'Lab/First', version: 1 } }]],
  getRecall: [['admin', reportOf('/api/recalls', { path: 'Lab/Hello', version: 1, confirm: true })]],
  listProposals: [['any token', onProposal('')]],
  getProposal: [['Editor', onProposal('/{id}')]],
  acceptProposal: [['Editor', onProposal('/{id}/accept')]],
  declineProposal: [['Editor', onProposal('/{id}/decline')]],
  createTrial: [['Editor', { url: '/api/trials', json: TRIAL }]],
  listTrials: [['any token', { url: '/api/trials' }]],
  getTrial: [['admin', onTrial('')]],
  deleteTrial: [['admin', onTrial('', { method: 'DELETE' })]],
  addTrialFile: [['admin', onTrial('/files', { body: 'Subject: Hello\r\n\r\nHello.' })]],
  startTrial: [['admin', onTrial('/start?wait=60', { json: {} })]],
  stopTrial: [['admin', onTrial('/stop', { json: {} })]],
  listTrialMails: [['admin', onTrial('/mails')]],
  makeTrialPurpose: [['admin', trialGroup]],

  getNode: [
    ['read', { url: '/api/nodes/Lab/First' }],
    ['read', { url: '/api/nodes/Lab/First?version=1' }],
    ['read', { url: '/api/nodes/Lab/*' }],
    ['admin', { url: '/api/nodes/Vault/Second?version=1' }],
  ],
  putNode: [
    ['Editor', ({ freshPath }) => ({ url: `/api/nodes/${freshPath()}`, json: { name: 'New', nodeType: 'Markdown' } })],
    [
      'admin',
      {
        url: '/api/nodes/Vault/Second',
        json: { name: 'Taken', nodeType: 'Lab/Sample', content: { note: 'ytterbium' } },
      },
    ],
    ['admin', { url: '/api/nodes/Annex', json: { name: 'Annex', nodeType: 'Space' } }],
  ],
  patchNode: [
    ['Editor', async (world) => ({ url: `/api/nodes/${await world.freshNode()}`, json: { name: 'Renamed' } })],
  ],
  deleteNode: [['admin', async (world) => ({ url: `/api/nodes/${await world.freshNode()}` })]],
  searchPassages: [['read', { url: '/api/passages?q=weigh&basePath=Lab' }]],
  listUnindexed: [
    [
      'read',
      async (world) => {
        const path = await world.freshNode();
        await world.users.admin(`/api/content/${path}/content/${SECRET}.mp3`, { method: 'PUT', body: 'Sound' });
        return { url: `/api/passages/unindexed?basePath=${path}` };
      },
    ],
  ],
  listDeleted: [['read', (world) => deleted(world).then(() => ({ url: '/api/deleted' }))]],
  restoreDeleted: [['Editor', async (world) => ({ url: `/api/deleted/${await deleted(world)}/restore` })]],
  listBuiltInTypes: [['any token', { url: '/api/built-in-types' }]],
  importList: [
    ['Editor', { url: '/api/records/import?name=a.csv&nodeType=Lab/Sample&namespace=Lab/Samples', body: 'note\nfine' }],
  ],
  listVersions: [['read', { url: '/api/versions/Lab/First' }]],
  search: [
    ['read', { url: '/api/search?q=nodeType:Lab/Sample' }],
    ['read', { url: '/api/search?q=nodeType:Lab/Sample&format=csv' }],
    ['read', { url: '/api/search?q=nodeType:Thread|ThreadMessage|Email|ApiToken|ActivityLog&limit=200' }],
  ],
  locate: [
    ['read', { url: '/api/locate?path=Lab/First' }],
    ['read', { url: '/api/locate?path=Lab/First/content/notes.txt' }],
  ],
  checkNode: [
    [
      'Editor',
      ({ freshPath }) => ({ url: '/api/check', json: { node: nodeAt(freshPath(), 'Markdown'), isNew: true } }),
    ],
  ],
  listPermissions: [['any token', { url: '/api/permissions?path=Vault' }]],
  loadNodes: [
    ['Editor', ({ freshPath }) => ({ url: '/api/import', json: { nodes: [nodeAt(freshPath(), 'Markdown')] } })],
  ],

  downloadFile: [['read', { url: '/api/content/Lab/First/content/notes.txt' }]],
  uploadFile: [
    ['Editor', async (world) => ({ url: `/api/content/${await world.freshNode()}/content/a.txt`, body: 'a' })],
  ],
  removeFile: [
    [
      'Editor',
      async ({ freshNode, mesh }) => {
        const path = await freshNode();
        await mesh.putFile(path, { name: 'a.txt', mediaType: 'text/plain', data: Buffer.from('a') });
        return { url: `/api/content/${path}/content/a.txt` };
      },
    ],
  ],
  listFiles: [['read', { url: '/api/files/Lab/First' }]],

  listTools: [['any token', { url: '/api/tools' }]],
  callTool: [['read', { url: '/api/tools/Get', json: { path: 'Lab/First' } }]],
  mcp: [
    ['any token', overMcp('resources/list', {})],
    ['read', overMcp('resources/read', { uri: 'meshflow://node/Lab/First' })],
    ['read', overMcp('prompts/list', {})],
    ['read', overMcp('prompts/get', { name: 'Lab/Skill/assay' })],
  ],
  listAgents: [['read', { url: '/api/agents?contextPath=Lab' }]],
  listSkills: [['read', { url: '/api/skills?contextPath=Lab' }]],

  createToken: [
    ['any token', { url: '/api/tokens', json: { label: 'Mine' } }],
    ['admin', { url: '/api/tokens', json: { label: 'Theirs', userId: 'leaver' } }],
  ],
  listTokens: [['any token', { url: '/api/tokens' }]],
  revokeToken: [['admin', async ({ issue }) => ({ url: `/api/tokens/${(await issue('leaver')).nodePath}` })]],

  answerOAuthRequest: [
    [
      'admin',
      async ({ url, users }) => {
        const { id } = await (await (await oauthClientAt(url)).ask(users.admin)).json();
        return { url: `/api/oauth/requests/${id}`, json: { access: 'full' } };
      },
    ],
  ],
  listOAuthGrants: [
    [
      'any token',
      async ({ url, users }) => {
        await (await oauthClientAt(url, { client_name: DEEP_SECRET })).signIn(users.admin);
        return { url: '/api/oauth/grants' };
      },
    ],
  ],
  revokeOAuthGrant: [
    [
      'admin',
      async ({ url, users }) => {
        await (await oauthClientAt(url)).signIn(users.admin);
        const { items } = await (await users.admin('/api/oauth/grants')).json();
        return { url: `/api/oauth/grants/${items[0].id}` };
      },
    ],
  ],
  listMcpServers: [['admin', { url: '/api/mcp-servers' }]],
  connectMcpServer: [['admin', { url: '/api/mcp-servers/connect', json: { path: TRACKER } }]],
  finishMcpServerConsent: [['admin', trackerConsent]],
  disconnectMcpServer: [
    [
      'admin',
      async (world) => {
        await world.users.admin((await trackerConsent(world)).url, { redirect: 'manual' });
        return { url: '/api/mcp-servers/disconnect', json: { path: TRACKER } };
      },
    ],
  ],

  getMe: [['any token', { url: '/api/me' }]],
  createSignInLink: [
    ['any token', { url: '/api/sign-in-links', json: {} }],
    ['admin', { url: '/api/sign-in-links', json: { userId: 'leaver' } }],
  ],
  invitePerson: [['admin', { url: '/api/invitations', json: { name: 'New Hand', space: 'Lab', role: 'Viewer' } }]],
  beginSingleSignOn: [['anyone', { url: '/_sso', redirect: 'manual' }]],
  finishSingleSignOn: [
    ['anyone', ({ oidc }) => oidc.signIn({ sub: 'leaver', email: 'leaver@lab.example', email_verified: true })],
  ],
  listSignInLinks: [['any token', { url: '/api/sign-in-links' }]],
  cancelSignInLink: [
    [
      'admin',
      async ({ users }) => {
        await users.admin('/api/sign-in-links', { json: { userId: 'leaver' } });
        return { url: '/api/sign-in-links/leaver' };
      },
    ],
  ],
  useSignInLink: [['anyone', async (world) => ({ url: await linkOf(world), redirect: 'manual' })]],
  followSignInLink: [['anyone', async (world) => ({ url: await linkOf(world), redirect: 'manual' })]],
  signIn: [
    ['anyone', async ({ issue }) => ({ url: '/api/session', json: { token: (await issue('leaver')).rawToken } })],
  ],
  signOut: [['any token', { url: '/api/session' }]],
};

import type { Api } from '../support/api-client.js';
import { workAt } from '../support/work.js';

/** What a release answered, by the address that was asked. A file stands as base64. */
export type Answers = Record<string, unknown>;

const SPACES = ['Insurance', 'Payables', 'Homes', 'Lab'];

const QUERIES = [
  'nodeType:Claim sort:name',
  'nodeType:Policy lineOfBusiness:Motor sort:policyNumber',
  'nodeType:Lab/Note amount:>100',
  'name:*ayabl*',
  'namespace:Insurance/Claims scope:descendants storm',
];

/** Asks for every node of the example spaces with its versions and files, every run with its steps, and more. */
export async function askEverything(api: Api, extraPaths: string[]): Promise<Answers> {
  const { json, search } = workAt(api);
  const runs = (await json('/api/runs?limit=200')).items;
  const found = await Promise.all(SPACES.map((space) => search(`path:${space} scope:subtree`)));
  const written = runs.flatMap(({ wrote }) => wrote.map(({ path }) => path));
  const mentioned = runs.flatMap(({ email, thread, replies }) => [email ?? [], thread ?? [], replies].flat());

  const addresses = [
    '/api/runs?limit=200',
    ...runs.flatMap(({ id }) => [`/api/runs/${id}`, `/api/runs/${id}/steps`]),
    ...written.flatMap((path) => [`/api/why/${path}`, `/api/runs?wrote=${path}`]),
    ...runs.flatMap((run) => (run.case ? `/api/cases/${run.case}` : [])),
    '/api/proposals?status=ready',
    '/api/passages?q=deposit',
    ...QUERIES.map((query) => `/api/search?q=${encodeURIComponent(query)}`),
  ];
  for (const path of new Set([...found.flat().map((node) => node.path), ...written, ...mentioned, ...extraPaths])) {
    addresses.push(`/api/versions/${path}`);
    const listing = await api(`/api/files/${path}`);
    if (listing.status === 404) continue;
    const files = (await listing.json()).items.map(({ name }) => `/api/content/${path}/content/${name}`);
    addresses.push(`/api/nodes/${path}`, ...files);
  }
  return ask(api, [...new Set(addresses)]);
}

export async function ask(api: Api, addresses: string[]): Promise<Answers> {
  const answers: Answers = {};
  for (const address of addresses) answers[address] = await answerTo(api, address);
  return answers;
}

async function answerTo(api: Api, address: string): Promise<unknown> {
  const response = await api(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}: ${await response.text()}`);
  if (address.startsWith('/api/content/')) return Buffer.from(await response.arrayBuffer()).toString('base64');
  const answer = JSON.parse(await response.text(), (key, value) => (key === 'temporalUrl' ? undefined : value));
  // The prose of `why` is worded afresh each time. Its facts stand beside it.
  return address.startsWith('/api/why/') ? { ...answer, text: undefined } : answer;
}

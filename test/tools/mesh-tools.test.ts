import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { BASE_URL, node, useTools } from './fixture.js';

const text = { type: 'string' };
const withStatus = { type: 'object', properties: { status: text, site: { type: 'object' } } };
const grant = { accessObject: 'viewer', roles: [{ role: 'Viewer' }] };
const viewer = { caller: { userId: 'viewer' } };

const tools = useTools([
  ...['Insurance', 'ACME', 'graph', 'Cornerstone', 'FutuRe', 'Scratch'].map((id) => node(id, 'Space')),
  ...['Claim', 'Project', 'Organization'].map((id) => node(`NodeType/${id}`, 'NodeType', { schema: withStatus })),
  node('Cornerstone/Pricing', 'NodeType', {
    schema: { type: 'object', properties: { premium: { type: 'number' } } },
    areas: { Triangle: { kind: 'fields' } },
  }),
  node('Insurance/Claims/CLM-2024-001', 'Claim', { status: 'Open' }, { description: 'In the cellar' }),
  node('graph/org1', 'Organization', { status: 'Active' }),
  node('ACME/ProductLaunch', 'Project', { status: 'Active' }, { name: 'Autumn launch' }),
  node('ACME/Organization', 'Organization', {}, { name: 'Org chart' }),
  node('ACME/OldProject', 'Project', {}),
  node('ACME/OldProject/Notes', 'Markdown', 'Old'),
  node('ACME/ArchivedTask', 'Project', {}),
  node('ACME/_Access/viewer_Access', 'AccessAssignment', grant),
  node('Doc/Architecture/Overview', 'Markdown', { content: '# Overview' }),
  node('FutuRe/EuropeRe/AcmeSubmission2025', 'Cornerstone/Pricing', { premium: 5 }),
]);

const add = (path: string, content: unknown = 'text', nodeType = 'Markdown') =>
  tools.admin().create(node(path, nodeType, content));
const contentAt = async (path: string) => (await tools.admin().get(path))?.content;

describe('Get', () => {
  it.each([
    ['@Insurance/Claims/CLM-2024-001', { path: 'Insurance/Claims/CLM-2024-001', content: { status: 'Open' } }],
    ['@Insurance/Claims/*', [{ path: 'Insurance/Claims/CLM-2024-001', name: 'CLM-2024-001', nodeType: 'Claim' }]],
    ['@graph/org1', { nodeType: 'Organization' }],
    [' "@/GRAPH/org1/" ', { path: 'graph/org1' }],
    ['@ACME/ProductLaunch/schema/', withStatus],
    ['@Cornerstone/schema/Pricing', { properties: { premium: { type: 'number' } } }],
    ['@Doc/Architecture/Overview', { content: { content: '# Overview' } }],
  ])('reads %s', async (path, expected) => {
    expect(await tools.json('Get', { path })).toMatchObject(expected);
  });

  it.each([
    ['@NodeType/*', { path: 'Cornerstone/Pricing' }],
    ['@ACME/ProductLaunch/model/', { name: 'Project', schema: withStatus }],
  ])('lists %s', async (path, entry) => {
    expect(await tools.json('Get', { path })).toContainEqual(expect.objectContaining(entry));
  });

  it('says the same of an absent node and an unreadable one', async () => {
    expect(await tools.call('Get', { path: '@graph/org2' })).toEqual({ text: 'Not found: graph/org2', isError: true });
    expect(await tools.call('Get', { path: '@graph/org1' }, viewer)).toEqual({
      text: 'Not found: graph/org1',
      isError: true,
    });
    expect(await tools.text('Get', { path: ' ' })).toBe('Error: path is required.');
  });

  it('hands out a long file in parts that join up', async () => {
    const whole = `x${'😀 line\n'.repeat(25_000)}`;
    await tools.admin().putFile('Scratch', { name: 'long.txt', mediaType: 'text/plain', data: Buffer.from(whole) });
    const parts: string[] = [];
    for (let offset: string | undefined = '0'; offset;) {
      const reply: string = await tools.text('Get', { path: 'Scratch/content/long.txt', offset });
      const [part = '', notice] = reply.split('\n\n[Cut at');
      parts.push(part);
      offset = notice?.match(/offset=(\d+)/)?.[1];
    }
    expect(parts).toHaveLength(3);
    expect(parts.join('')).toBe(whole);
  });

  it('says how to reach children past the first 200', async () => {
    await tools
      .admin()
      .createMany(Array.from({ length: 201 }, (_, index) => node(`Scratch/Many/n${index}`, 'Project', {})));
    const { text, after } = await tools.call('Get', { path: 'Scratch/Many/*' });
    const [, cursor] = /namespace:.*cursor="(.+)"/.exec((after?.[0] as { text: string }).text) ?? [];
    expect(JSON.parse(text)).toHaveLength(200);
    expect(await tools.json('Get', { path: 'Scratch/Many/*', cursor })).toHaveLength(1);
  });
});

describe('a context path', () => {
  const inside = { contextPath: 'Scratch/Here' };

  it.each([
    ['@ACME', 'Scratch/Here/ACME'],
    ['@/ACME', 'ACME'],
    ['@graph', 'graph'],
    ['../Here/ACME', 'Scratch/Here/ACME'],
    ['ACME/Organization', 'ACME/Organization'],
  ])('makes %s mean %s', async (argument, path) => {
    await tools.admin().load([node('Scratch/Here/ACME', 'Space'), node('Scratch/Here/ACME/Organization', 'Space')]);
    expect(await tools.json('Get', { path: argument }, inside)).toMatchObject({ path });
  });

  it('holds for prefixes, and not over MCP', async () => {
    expect(await tools.json('Get', { path: '@data/' }, { contextPath: 'graph/org1' })).toEqual({ status: 'Active' });
    expect(await tools.json('get', { path: '@ACME' }, inside)).toMatchObject({ path: 'ACME' });
  });

  it('never lets a second Delete reach the namesake at the root', async () => {
    await add('Scratch/Here/graph');
    expect(await tools.text('Delete', { paths: ['graph'] }, inside)).toBe('Deleted: Scratch/Here/graph');
    expect(await tools.text('Delete', { paths: ['graph'] }, inside)).toMatch(/^Error deleting Scratch\/Here\/graph/);
  });
});

describe('Search', () => {
  it('returns summaries, or the selected fields', async () => {
    const [row] = await tools.json('Search', { query: 'namespace:Doc scope:descendants' });
    expect(Object.keys(row)).toEqual(['path', 'name', 'nodeType', 'version', 'lastModified']);
    const selected = await tools.json('search', { query: 'status:Active select:status', basePath: '@graph' });
    expect(selected).toEqual([{ path: 'graph/org1', status: 'Active' }]);
  });

  it.each([
    ['', undefined, 50],
    ['limit:120', undefined, 120],
    ['limit:120', 3, 3],
    ['', 999, 200],
    ['', 0, 1],
  ])('with "%s" and limit %s returns %d rows and says that there are more', async (term, limit, count) => {
    const { structured, after } = await tools.call('search', { query: `namespace:Scratch/Many ${term}`, limit });
    expect(structured).toMatchObject({ count, limit: count, truncated: true });
    expect(after).toEqual([{ type: 'text', text: expect.stringContaining('Narrow the query') }]);
  });

  it('is not truncated when the limit just holds every match', async () => {
    const { structured, after } = await tools.call('search', { query: 'namespace:graph', limit: 1 });
    expect([structured?.truncated, after]).toEqual([false, undefined]);
  });

  it('shortens a page of large rows without losing any', async () => {
    for (const id of ['a', 'b', 'c']) await add(`Scratch/Large/${id}`, id.repeat(30_000));
    const query = 'namespace:Scratch/Large select:content';
    const { structured } = await tools.call('search', { query });
    const cursor = /cursor="(.+)"/.exec(String(structured?.hint))?.[1];
    expect(structured?.count).toBe(2);
    expect(await tools.json('search', { query, cursor })).toMatchObject([{ path: 'Scratch/Large/c' }]);
  });

  it('explains a bad query', async () => {
    expect(await tools.call('Search', { query: 'name:"open' })).toMatchObject({
      text: expect.stringMatching(/^Error: .*quot/),
      isError: true,
    });
  });
});

describe('NavigateTo', () => {
  it.each([
    ['@ACME/Organization', 'ACME/Organization'],
    ['@Insurance/Claims', 'Insurance/Claims'],
    ['org chart', 'ACME/Organization'],
  ])('opens %s', async (path, opened) => {
    expect(await tools.text('NavigateTo', { path })).toBe(`Navigating to: ${opened}.`);
  });

  it('lists candidates instead of opening what is not there', async () => {
    expect(await tools.text('NavigateTo', { path: '@ACME/Organisation' })).toBe(
      'Not found: ACME/Organisation. Nothing was opened. Closest candidates: ACME/Organization',
    );
  });

  it('returns the URL alone over MCP', async () => {
    expect(await tools.text('navigate_to', { path: '@Insurance/Claims' })).toBe(`${BASE_URL}/Insurance/Claims`);
    expect(await tools.text('navigate_to', {})).toBe(BASE_URL);
  });
});

describe('Create', () => {
  const project = node('ACME/Fresh', 'Project', {});

  it('takes JSON text or an object', async () => {
    const claim = node('Insurance/Claims/CLM-2024-002', 'Claim', { status: 'Open' }, { name: 'Storm damage to roof' });
    expect(await tools.text('Create', { node: JSON.stringify(claim) })).toBe('Created: Insurance/Claims/CLM-2024-002');
    expect(await tools.text('Create', { node: node('ACME/NewProject', 'Project', { status: 'Active' }) })).toBe(
      'Created: ACME/NewProject',
    );
  });

  it.each([
    [{ id: undefined }, /^Error: cannot create /],
    [{ name: undefined }, /^Error: cannot create .*name/],
    [{ nodeType: undefined }, /^Error: cannot create .*nodeType/],
    [{ nodeType: 'Nothing' }, /^Error: cannot create .*Nothing/],
    [{ id: 'not a slug' }, /^Error: cannot create .*slug/],
    [{ namespace: 'ACME//x' }, /^Error: cannot create .*malformed/],
    [{ content: { stats: 'x' } }, /^Error: Content does not match the schema for NodeType 'Project'\. .*"properties"/s],
    [{ id: 'ProductLaunch' }, /^Error creating node: /],
  ])('refuses %j', async (fault, expected) => {
    const { text, isError } = await tools.call('Create', { node: { ...project, ...fault } });
    expect([text, isError]).toEqual([expect.stringMatching(expected), true]);
    expect(text.match(/cannot create|"properties"/g)?.length ?? 0).toBeLessThan(2);
  });

  it('refuses broken JSON, and a caller without the right', async () => {
    expect(await tools.text('Create', { node: '{"id":' })).toMatch(/^Invalid JSON:/);
    const { text, refused } = await tools.call('Create', { node: project }, viewer);
    expect([text, refused]).toEqual([expect.stringMatching(/^Error creating node: /), true]);
  });
});

describe('Update', () => {
  const settled = node('Insurance/Claims/CLM-2024-001', 'Claim', { status: 'Closed' }, { name: 'Burst pipe, settled' });

  it('replaces the node, erasing what is left out', async () => {
    expect(await tools.text('Update', { nodes: JSON.stringify([settled]) })).toBe(
      'Updated: Insurance/Claims/CLM-2024-001',
    );
    expect(await tools.json('Get', { path: 'Insurance/Claims/CLM-2024-001' })).not.toHaveProperty('description');
  });

  it('answers item by item, and goes on after a failure', async () => {
    const nodes = [
      node('ACME/Absent', 'Project', {}),
      { ...settled, version: 1 },
      { ...settled, content: null },
      7,
      settled,
    ];
    const { text, isError } = await tools.call('Update', { nodes });
    expect(isError).toBe(true);
    expect(text.split('\n')).toEqual([
      expect.stringMatching(/^Error updating ACME\/Absent: /),
      expect.stringMatching(/^Error updating Insurance\/Claims\/CLM-2024-001: .*version/),
      expect.stringMatching(/^Error updating Insurance\/Claims\/CLM-2024-001: .*content/),
      expect.stringMatching(/^Error updating /),
      'Updated: Insurance/Claims/CLM-2024-001',
    ]);
    expect(await tools.text('Update', { nodes: '[]' })).toBe('No nodes provided.');
  });
});

describe('Patch', () => {
  const path = 'Scratch/Patched';

  it('merges, and names versions only when something changed', async () => {
    await add(path, { status: 'New', site: { city: 'Bern', floor: 2 } }, 'Project');
    const fields = '{"content":{"site":{"floor":null}}}';
    expect(await tools.text('Patch', { path, fields })).toBe(`Patched: ${path} (v1 → v2)`);
    expect(await tools.text('Patch', { path, fields })).toBe(`Patched: ${path}`);
    expect(await contentAt(path)).toEqual({ status: 'New', site: { city: 'Bern' } });
  });

  it.each([
    [path, { nodeType: 'Claim' }, `Error: cannot patch ${path}: 'nodeType' is not patchable.`],
    [path, { content: null }, `Error: cannot patch ${path}: content`],
    [path, { name: ' ' }, `Error: cannot patch ${path}: 'name'`],
    [path, { content: { status: 5 } }, "Error: Content does not match the schema for NodeType 'Project'."],
    ['Scratch/Absent', { name: 'x' }, 'Error: node not found at Scratch/Absent.'],
  ])('refuses %s %j', async (path, fields, opening) => {
    expect((await tools.text('Patch', { path, fields })).slice(0, opening.length)).toBe(opening);
  });
});

describe('EditContent', () => {
  const path = 'Scratch/Edited';

  it('replaces literal text in a body and in code', async () => {
    await add(path, { content: 'a.b a.b c', tags: ['kept'] });
    await add('Scratch/Script', { code: 'let x' }, 'Code');
    expect(await tools.text('EditContent', { path, oldText: 'c', newText: '$& $1' })).toBe(
      `Edited: ${path} (1 replacement)`,
    );
    expect(await tools.text('EditContent', { path, oldText: 'a.b', newText: 'd', replaceAll: true })).toBe(
      `Edited: ${path} (2 replacements)`,
    );
    await tools.call('EditContent', { path: 'Scratch/Script', oldText: 'let', newText: 'const' });
    expect(await contentAt(path)).toEqual({ content: 'd d $& $1', tags: ['kept'] });
    expect(await contentAt('Scratch/Script')).toEqual({ code: 'const x' });
  });

  it("does not take a business's own type for the built-in one with the same id", async () => {
    await add('Scratch/Agent', {}, 'NodeType');
    await add('Scratch/Broker', { content: 'old' }, 'Scratch/Agent');
    await tools.call('EditContent', { path: 'Scratch/Broker', oldText: 'old', newText: 'new' });
    expect(await contentAt('Scratch/Broker')).toEqual({ content: 'new' });
  });

  it.each([
    [path, '', 'empty'],
    [path, 'new', 'the same'],
    [path, 'D', 'not found'],
    [path, 'd', 'occurs 2 times'],
    ['graph/org1', 'Active', 'no body'],
  ])('refuses to replace in %s the text "%s"', async (path, oldText, reason) => {
    const text = await tools.text('EditContent', { path, oldText, newText: 'new' });
    expect(text).toMatch(new RegExp(`^Error: cannot edit ${path}: (?!cannot).*${reason}`));
  });
});

describe('Delete, Move, Copy and Recycle', () => {
  it('deletes whole subtrees, item by item', async () => {
    const text = await tools.text('Delete', { paths: '["ACME/OldProject","ACME/ArchivedTask"]' });
    expect(text).toBe('Deleted: ACME/OldProject\nDeleted: ACME/ArchivedTask');
    expect(await contentAt('ACME/OldProject/Notes')).toBeUndefined();
    expect(await tools.text('Delete', { paths: ['@', 'ACME/OldProject'] })).toMatch(
      /^Error deleting .*\nError deleting ACME\/OldProject: /,
    );
    expect(await tools.text('Delete', { paths: [] })).toBe('No paths provided.');
  });

  it('warns when a type leaves its instances behind, but not when they go along', async () => {
    await tools.admin().create(node('Scratch/Kinds/Pupil', 'NodeType', {}));
    await tools.admin().create(node('Scratch/Kinds/ann', 'Scratch/Kinds/Pupil', {}));
    expect(await tools.text('Move', { sourcePath: 'Scratch/Kinds', targetPath: 'Scratch/Sorts' })).not.toContain(
      'Warning',
    );
    expect(await tools.text('Delete', { paths: ['Scratch/Sorts/Pupil'] })).toContain('type Scratch/Sorts/Pupil remain');
  });

  it('moves and copies a subtree', async () => {
    await add('Scratch/From');
    await add('Scratch/From/Child');
    expect(await tools.text('Move', { sourcePath: '@Scratch/From', targetPath: 'Scratch/To' })).toBe(
      'Moved: Scratch/From -> Scratch/To',
    );
    const copy = { sourcePath: 'Scratch/To', targetNamespace: 'Scratch/Copies' };
    expect(await tools.text('Copy', copy)).toBe('Copied 2 node(s): Scratch/To -> Scratch/Copies');
    expect(await tools.text('Copy', copy)).toMatch(/^Copied 0 /);
    await tools.admin().patch('Scratch/To/Child', { content: 'newer' });
    await tools.call('Copy', { ...copy, force: true });
    expect(await contentAt('Scratch/Copies/To/Child')).toEqual(await contentAt('Scratch/To/Child'));
  });

  it.each(['Scratch/To', 'Scratch/To/Inside', 'graph/org1'])('refuses a move to %s', async (targetPath) => {
    const text = await tools.text('Move', { sourcePath: 'Scratch/To', targetPath });
    expect(text).toMatch(new RegExp(`^Error moving Scratch/To -> ${targetPath}: `));
  });

  it('recycles for those who may update', async () => {
    const path = 'ACME/ProductLaunch';
    expect(await tools.json('Recycle', { path })).toMatchObject({ status: 'Recycled', path });
    expect(await tools.json('Recycle', { path }, viewer)).toEqual({ status: 'Error', message: expect.any(String) });
  });
});

describe('versions', () => {
  const path = 'Scratch/Versioned';

  it('lists, reads and restores them', async () => {
    await add(path, { status: 'First' }, 'Project');
    await sleep(5);
    await tools.admin().patch(path, { content: { status: 'Second' } });
    const [second, first] = await tools.json('GetVersions', { path });
    expect(second).toEqual({
      version: 2,
      lastModified: expect.any(String),
      changedBy: 'admin',
      name: 'Versioned',
      nodeType: 'Project',
    });
    expect(await tools.json('GetVersion', { path, version: '1' })).toMatchObject({ content: { status: 'First' } });
    expect(await tools.text('RestoreFromPointInTime', { path, timestamp: first.lastModified.replace('Z', '') })).toBe(
      `Restored '${path}' to version 1. New version: 3.`,
    );
    await tools.admin().delete(path);
    expect(await tools.text('RestoreVersion', { path, version: 2 })).toBe(
      `Restored '${path}' to version 2. New version: 5.`,
    );
    expect(await contentAt(path)).toEqual({ status: 'Second' });
  });

  it.each([
    ['GetVersions', { path: 'Scratch/Absent' }, "No version history found for 'Scratch/Absent'."],
    ['GetVersion', { path, version: 9 }, `Version 9 not found for '${path}'.`],
    ['RestoreVersion', { path, version: 9 }, 'Error: Version 9 not found'],
    ['RestoreFromPointInTime', { path, timestamp: 'May 1' }, "Error: Invalid timestamp 'May 1'"],
    ['RestoreFromPointInTime', { path, timestamp: '2001-01-01' }, 'Error: No version'],
  ])('%s explains %j', async (name, input, expected) => {
    expect(await tools.text(name, input)).toContain(expected);
  });
});

describe('a call that is repeated after a crash', () => {
  it.each([
    ['Create', { node: node('Scratch/Again/Page', 'Markdown', 'one one') }],
    ['EditContent', { path: 'Page', oldText: 'one', newText: 'two', replaceAll: true }],
    ['Patch', { path: 'Page', fields: { name: 'Renamed' } }],
    [
      'Update',
      { nodes: [node('Scratch/Absent', 'Space'), node('Scratch/Again/Page', 'Markdown', 'three', { version: 3 })] },
    ],
    ['RestoreVersion', { path: 'Page', version: 1 }],
    ['Copy', { sourcePath: 'Page', targetNamespace: 'Scratch/Again/Copies' }],
    ['Move', { sourcePath: 'Page', targetPath: 'Moved' }],
    ['Delete', { paths: ['Moved', 'Scratch/Again/Copies'] }],
  ])('gets the first reply from %s', async (name, input) => {
    const options = { operationKey: `again-${name}`, contextPath: 'Scratch/Again' };
    const first = await tools.text(name, input, options);
    expect(first.split('\n').at(-1)).toMatch(/^(?!Error).*Scratch\/Again/);
    expect(await tools.text(name, input, options)).toBe(first);
  });
});

describe('the tools that only MCP has', () => {
  it('renders an area as a frame, a link and text', async () => {
    const path = 'FutuRe/EuropeRe/AcmeSubmission2025';
    const url = `${BASE_URL}/${path}/Triangle`;
    const resource = {
      uri: `ui://mesh/${path}/Triangle`,
      mimeType: 'text/html',
      text: expect.stringContaining(`<iframe src="${url}"`),
    };
    expect(await tools.call('render_area', { path: `@${path}`, areaName: 'Triangle' })).toMatchObject({
      before: [
        { type: 'resource', resource },
        { type: 'resource_link', uri: url },
      ],
      text: `Open in browser: ${url}`,
    });
    expect(await tools.text('render_area', { path, areaName: 'Square' })).toMatch(/^Not found: .*Overview, Triangle/);
  });

  it('uploads a file that Get then reads', async () => {
    const path = 'ACME/content/notes/to do.txt';
    expect(await tools.json('upload', { path, base64Content: 'aGVs\nbG8=' })).toEqual({
      status: 'Uploaded',
      path,
      bytes: 5,
    });
    expect(await tools.text('get', { path })).toBe('hello');
  });

  it.each([
    ['ACME/content/a.txt', 'not base64!', 'not valid base64'],
    ['ACME/Absent/content/a.txt', 'aGk=', 'node not found at ACME/Absent'],
    ['ACME/content/', 'aGk=', 'no file name'],
    ['ACME/pictures/a.txt', 'aGk=', "'pictures' is an unknown or read-only collection"],
  ])('refuses to upload %s', async (path, base64Content, reason) => {
    expect(await tools.text('upload', { path, base64Content })).toMatch(new RegExp(`^Error: .*${reason}`));
  });

  it.each([
    ['@/', undefined, viewer, '@/ACME'],
    ['@/ACME/prod', undefined, {}, '@/ACME/ProductLaunch'],
    ['@autumn', undefined, {}, '@/ACME/ProductLaunch'],
    ['@org', 'graph', {}, '@/graph/org1'],
    ['@org', 'ACME/ProductLaunch', {}, '@/ACME/Organization'],
    ['@to d', 'ACME', {}, '@/ACME/content/notes/to do.txt'],
  ])('completes %s near %s', async (query, context, options, first) => {
    const { count, results } = await tools.json('autocomplete', { query, context }, options);
    expect([count, results[0].insertText]).toEqual([results.length, first]);
  });

  it('suggests at most 50, and nothing that the caller may not read', async () => {
    expect(await tools.json('autocomplete', { query: '@/Scratch/Many/' })).toMatchObject({ count: 50 });
    expect(await tools.json('autocomplete', { query: '@/Scratch/' }, viewer)).toEqual({ count: 0, results: [] });
  });
});

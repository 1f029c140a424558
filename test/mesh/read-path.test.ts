import { beforeAll, describe, expect, it } from '@jest/globals';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { PDFDocument } from 'pdf-lib';
import writeWorkbook from 'write-excel-file/node';
import { longestNode, readPath } from '../../src/mesh/addresses/index.js';
import { locate } from '../../src/mesh/addresses/locate.js';
import { BASE_URL, node, useTools } from '../tools/fixture.js';

const object = (properties: object) => ({ type: 'object', properties });
const ADDRESS = object({ city: { type: 'string' } });
const PART = object({ colour: { type: 'string' }, price: { type: 'number' } });
const SHELF = object({ code: { type: 'string', title: 'Shelf code' }, colour: {}, site: { $ref: '#/$defs/Address' } });
const SHELF_SCHEMA = { ...SHELF, $defs: { Address: ADDRESS } };
const NEAR_LABEL = object({ near: {} });
const parts = 'namespace:{{ path }} nodeType:Shop/Part';

const tools = useTools([
  node('Shop', 'Space'),
  node('Shop/Part', 'NodeType', { schema: PART }),
  node('Shop/Label', 'NodeType', { schema: object({ far: {} }) }),
  node('Shop/Store/Label', 'NodeType', { schema: NEAR_LABEL }),
  node('Shop/Shelf', 'NodeType', {
    schema: SHELF,
    schemas: { Address: ADDRESS },
    areas: {
      Facts: { kind: 'fields', title: 'Key facts', fields: ['code', 'site.city', 'version'] },
      Sign: { kind: 'markdown', template: '# {{ name }}: {{ code }} in {{ content.site.city }}' },
      Stock: { kind: 'table', query: `${parts} sort:price-desc`, columns: ['name', 'price'] },
      Alike: { kind: 'table', query: 'nodeType:Shop/Part colour:{{ colour }}' },
      Worth: { kind: 'chart', query: parts, groupBy: 'colour', sum: 'price' },
      Count: { kind: 'chart', query: parts, groupBy: 'colour' },
      Endless: { kind: 'markdown', template: '{% for i in (1..999999999) %}x{% endfor %}' },
    },
  }),
  node('Shop/Store/A', 'Shop/Shelf', { code: 'A1', colour: 'none OR colour:red', site: { city: 'Bern' } }),
  node('Shop/Store/A/bolt', 'Shop/Part', { colour: 'red', price: 0.1 }),
  node('Shop/Store/A/nut', 'Shop/Part', { colour: 'red', price: 0.2 }),
  node('Shop/Store/A/pin', 'Shop/Part', { price: 3 }),
  node('Shop/Mixed/one', 'Shop/Part', {}),
  node('Shop/Mixed/two', 'Shop/Shelf', {}),
  node('Shop/Bin', 'NodeType', {
    childrenQuery: 'colour:{{ colour }}',
    areas: { Own: { kind: 'table', query: 'path:{{ path }}', columns: ['Net weight (kg)'] } },
  }),
  node('Shop/Bins/007', 'Shop/Bin', {}),
  node('Shop/Bins/7', 'Shop/Bin', { colour: 'red', 'Net weight (kg)': 2 }),
  node('Shop/Empty', 'Space'),
  node('Shop/Page', 'Markdown', '# Hello'),
]);

const read = async (path: string) => (await readPath(tools.admin(), path, { baseUrl: BASE_URL }))?.value;
const put = (name: string, data: Uint8Array, mediaType = 'application/octet-stream') =>
  tools.admin().putFile('Shop/Page', { name, mediaType, data });

describe('nodes and data', () => {
  it.each([
    ['Shop/Store/A/nut', { name: 'nut', version: 1 }],
    [
      'Shop/Store/A/*',
      ['bolt', 'nut', 'pin'].map((name) => ({ path: `Shop/Store/A/${name}`, name, nodeType: 'Shop/Part' })),
    ],
    ['Shop/Absent/*', []],
    ['Shop/Store/A/pin/data/', { price: 3 }],
    ['Shop/Store/data/Part', [{ price: 0.1 }, { price: 0.2 }, { price: 3 }]],
    ['Shop/data:Part/pin', { price: 3 }],
    ['Shop/data/Bin/7', { colour: 'red' }],
  ])('reads %s', async (path, expected) => {
    expect(await read(path)).toMatchObject(expected);
  });

  it.each([
    'Shop/Store',
    'Shop/Absent/schema/',
    'Shop/schema/Absent',
    'Shop/data/Part/absent',
    'Shop/data/P*',
    'Shop/Page/area/Absent',
    'Shop/Page/content/absent.txt',
    'Shop/Page/Absent',
  ])('finds nothing at %s', async (path) => {
    expect(await read(path)).toBeUndefined();
  });

  it('finds the longest leading part that is a node', async () => {
    expect(await longestNode(tools.admin(), 'shop/store/a/Stock')).toMatchObject({
      node: { path: 'Shop/Store/A' },
      rest: 'Stock',
    });
  });
});

describe('schemas', () => {
  it.each([
    ['an instance', 'Shop/Store/A/schema/', SHELF_SCHEMA],
    ['a type', 'Shop/Part/schema', PART],
    ['a namespace of several types', 'Shop/Mixed/schema:', { anyOf: [PART, SHELF_SCHEMA] }],
    ['a node with neither schema nor children', 'Shop/Empty/schema/', { type: 'object' }],
    ["the own type's named schema", 'Shop/Store/A/schema/Address', ADDRESS],
    ['a type of the partition', 'Shop/schema:Part', PART],
    ['the nearest type of that id', 'Shop/Store/A/nut/schema/Label', NEAR_LABEL],
  ])('gives that of %s', async (_, path, expected) => {
    expect(await read(path)).toEqual(expected);
  });

  it("gives the children's for a node without one, and knows the built-in types", async () => {
    await tools.admin().create(node('Shop/Empty/only', 'Shop/Part', {}));
    expect(await read('Shop/Empty/schema/')).toEqual(PART);
    expect(await read('Shop/schema/Markdown')).toHaveProperty('properties.abstract');
    expect(await read('Shop/schema/MeshNode')).toHaveProperty('properties.nodeType');
  });

  it('lists every reachable type once as the model', async () => {
    const model = (await read('Shop/Store/A/model:')) as { name: string }[];
    expect(model.map(({ name }) => name)).toEqual(expect.arrayContaining(['Address', 'Part', 'Shelf', 'Markdown']));
    expect(model.filter(({ name }) => name === 'Label')).toEqual([
      { name: 'Label', displayName: 'Label', address: 'Shop/Store/Label', schema: NEAR_LABEL },
    ]);
  });
});

describe('areas', () => {
  it('lists them, with Overview first', async () => {
    expect(((await read('Shop/Store/A/layoutAreas/')) as unknown[]).slice(0, 2)).toEqual([
      { area: 'Overview', title: 'Overview', url: `${BASE_URL}/Shop/Store/A/Overview` },
      { area: 'Facts', title: 'Key facts', url: `${BASE_URL}/Shop/Store/A/Facts` },
    ]);
  });

  it.each([
    ['Page/area/Overview', { kind: 'markdown', markdown: '# Hello' }],
    ['Store/A/pin/area/Overview', { kind: 'fields', fields: [{ name: 'price', label: 'Price', value: 3 }] }],
    ['Store/A/area/Facts', { fields: [{ label: 'Shelf code', value: 'A1' }, { value: 'Bern' }, { value: 1 }] }],
    ['Store/A/area/sign', { area: 'Sign', markdown: '# A: A1 in Bern' }],
    [
      'Store/A/area/Stock',
      {
        columns: [{ label: 'Name' }, { label: 'Price' }],
        rows: [{ name: 'pin', price: 3 }, { name: 'nut' }, { name: 'bolt' }],
      },
    ],
    [
      'Store/A/area/Worth',
      {
        groups: [
          { label: '(none)', value: 3 },
          { label: 'red', value: 0.3 },
        ],
        truncated: false,
      },
    ],
    ['Bins/7/area/Own', { rows: [{ 'Net weight (kg)': 2 }] }],
    ['Store/A/area/Count', { measure: 'Count', groups: [{ value: 1 }, { value: 2 }] }],
  ])('renders %s', async (path, expected) => {
    expect(await read(`Shop/${path}`)).toMatchObject(expected);
  });

  it('keeps a value that is put into a query one literal', async () => {
    expect(await read('Shop/Store/A/area/Alike')).toMatchObject({ rows: [] });
  });

  it('fills childrenQuery from the same values as an area', async () => {
    expect((await locate(tools.admin(), 'Shop/Bins/7')).childrenQuery).toBe('colour:"red"');
  });

  it('stops a template that runs away', async () => {
    await expect(read('Shop/Store/A/area/Endless')).rejects.toThrow(/Area 'Endless' cannot be drawn: .*limit/);
  });

  it('gives a template no way to files', async () => {
    const areas = { Leak: { kind: 'markdown', template: '{% include "package.json" %}' } };
    await tools.admin().load([node('Shop/Leaky', 'NodeType', { areas }), node('Shop/leak', 'Shop/Leaky')]);
    await expect(read('Shop/leak/area/Leak')).rejects.toThrow(/include/);
  });
});

describe('files', () => {
  beforeAll(async () => {
    const pdf = await PDFDocument.create();
    pdf.addPage().drawText('First page');
    pdf.addPage().drawText('Second page');
    await put('docs/a report.pdf', await pdf.save());
    const word = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
    const body = `<w:document ${word}><w:body><w:p><w:r><w:t>Dear reader</w:t></w:r></w:p></w:body></w:document>`;
    await put('docs/letter.docx', zipSync({ 'word/document.xml': strToU8(body) }));
    await put(
      'docs/sums.xlsx',
      await writeWorkbook(
        [
          ['Part', 'Price'],
          ['a|b', 2.5],
        ],
        { sheet: 'Sums' },
      ).toBuffer(),
    );
    await put('list.CSV', Buffer.from('Größe;Maß\r\n', 'latin1'), 'application/vnd.ms-excel');
    await put('photo.png', Buffer.from('pixels'), 'image/png');
  });

  it('lists files and folders', async () => {
    expect(await read('Shop/Page/content/')).toEqual([
      { name: 'docs', path: 'Shop/Page/content/docs', isFolder: true },
      { name: 'list.CSV', path: 'Shop/Page/content/list.CSV', isFolder: false },
      { name: 'photo.png', path: 'Shop/Page/content/photo.png', isFolder: false },
    ]);
    expect(await read('Shop/Page/content/docs/')).toMatchObject([{ name: 'a report.pdf' }, {}, {}]);
  });

  it.each([
    ['content/list.CSV', 'Größe;Maß\r\n'],
    ['content/docs/a report.pdf', 'First page\n\nSecond page'],
    ['content/content/docs/letter.docx', 'Dear reader'],
    ['content:docs/sums.xlsx', '## Sums\n\n| Part | Price |\n| --- | --- |\n| a\\|b | 2.5 |'],
    ['content/photo.png', { name: 'photo.png', mediaType: 'image/png', size: 6 }],
  ])('reads %s', async (path, expected) => {
    expect(await read(`Shop/Page/${path}`)).toEqual(expected);
  });

  it('reads a small workbook with a stray cell in its far corner', async () => {
    const parts = unzipSync(await writeWorkbook([['Part']]).toBuffer());
    const sheet = 'xl/worksheets/sheet1.xml';
    const stray = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>';
    await put(
      'stray.xlsx',
      zipSync({ ...parts, [sheet]: strToU8(strFromU8(parts[sheet]!).replace('</sheetData>', stray)) }),
    );
    expect(await read('Shop/Page/content/stray.xlsx')).toContain('| Part |  |\n| --- | --- |\n|  | 1 |');
  });

  it.each(['pdf', 'docx', 'xlsx'])('explains a damaged %s', async (kind) => {
    await put(`broken.${kind}`, Buffer.from('not what it seems'));
    await expect(read(`Shop/Page/content/broken.${kind}`)).rejects.toThrow(`Cannot read 'broken.${kind}'`);
  });
});

import { Readable } from 'node:stream';
import { beforeEach, describe, expect, it, jest } from '@jest/globals';
import iconv from 'iconv-lite';
import writeWorkbook from 'write-excel-file/node';
import { importRecordsTool, type ImportParts } from '../../../src/tools/records/index.js';
import { readTables } from '../../../src/tools/records/read-tables.js';
import type { CallingRun } from '../../../src/tools/tool.js';
import { node, useTools, type CallOptions } from '../fixture.js';

const REPAIR = {
  numbering: { field: 'ticket', pattern: 'T-{number}' },
  unique: ['ticket'],
  owners: ['contact'],
  defaultValues: { status: 'Open' },
  afterImport: 'Works/Skill/check',
  schema: {
    type: 'object',
    required: ['ticket', 'machine', 'faultDate', 'description'],
    properties: {
      ticket: { type: 'string', aliases: ['job', 'job number', 'Auftragsnummer', 'référence', 'referencia'] },
      machine: { type: 'string', pattern: '^MX-\\d{2}-\\d{3}$', aliases: ['Maschine', 'máquina'] },
      faultDate: { type: 'string', format: 'date', aliases: ['Störungsdatum', 'date de la panne', 'fecha de avería'] },
      description: { type: 'string', aliases: ['fault details'] },
      cost: { type: 'number', minimum: 0, aliases: ['Betrag', 'coût', 'coste'], notNear: ['postage'] },
      urgency: { oneOf: [{ const: 'Low' }, { const: 'Very high', aliases: ['dringend'] }] },
      paid: { type: ['boolean', 'null'] },
      seenAt: { type: 'string', format: 'date-time' },
      tags: { type: 'array', items: { type: 'string' } },
      details: { type: 'object' },
      status: { enum: ['Open', 'Review'], readOnly: true },
      contact: { type: 'string' },
    },
  },
};

const startAfterImport = jest.fn<ImportParts['startAfterImport']>(async () => {});
const tools = useTools(
  [node('Works', 'Space'), node('NodeType/Repair', 'NodeType', REPAIR), node('NodeType/Loose', 'NodeType', {})],
  [importRecordsTool({ startAfterImport })],
);

beforeEach(async () => {
  startAfterImport.mockClear();
  if ((await tools.admin().branches('Works/Jobs')).length > 0) await tools.admin().delete('Works/Jobs');
});

async function send(
  data: string | Buffer,
  { name = 'list.csv', ...input }: Record<string, unknown> = {},
  options?: CallOptions,
) {
  await tools
    .admin()
    .putFile('Works', { name: String(name), mediaType: 'application/octet-stream', data: Buffer.from(data) });
  const call = { file: `@Works/content/${name}`, nodeType: 'Repair', namespace: 'Works/Jobs', ...input };
  const { text, isError } = await tools.call('ImportRecords', call, options);
  return isError ? text : JSON.parse(text);
}

async function stored(): Promise<Record<string, unknown>[]> {
  const { items } = await tools.admin().search<Record<string, unknown>>('namespace:Works/Jobs sort:ticket');
  return items.map(({ content }) => content ?? {});
}

const HEADER = 'ticket,machine,faultDate,description';
const RECORDS = [
  { ticket: 'A/1', machine: 'MX-01-001', faultDate: '2031-04-03', description: 'Tür klemmt, "laut"', cost: 1250 },
  { ticket: 'A/2', machine: 'MX-02-002', faultDate: '2031-04-17', description: 'Fuite à l’arrière', cost: 80.5 },
];
const [ONE, TWO] = RECORDS.map(({ description }) => description);
const QUOTED = '"Tür klemmt, ""laut"""';
const CLEAN = `${HEADER},cost\nA/1,MX-01-001,2031-04-03,${QUOTED},1250\nA/2,MX-02-002,2031-04-17,${TWO},80.5\n`;
const asElements = (record: object) =>
  Object.entries(record)
    .map(([key, value]) => `<${key}>${value}</${key}>`)
    .join('');

describe('the same list, saved in other ways', () => {
  it.each<[string, string, string | Buffer]>([
    ['clean', 'list.csv', CLEAN],
    ['a byte-order mark and old line ends', 'LIST.CSV', `\ufeff${CLEAN.replaceAll('\n', '\r')}`],
    [
      'German, in Windows-1252',
      'list.csv',
      iconv.encode(
        `Auftrags-Nr.;MASCHINE;Stoerungsdatum;Beschreibung;Gesamtbetrag (EUR)\r\nA/1;mx 01 001;03.04.31;${QUOTED};1.250\r\nA/2;MX02002;17.04.31;${TWO};80,50 €\r\n`,
        'cp1252',
      ),
    ],
    [
      'French, in UTF-16 with tabs',
      'list.txt',
      iconv.encode(
        `Réf.\tN° de machine\tDate panne\tDescription\tCoût estimé\nA/1\tMX-01-001\t3 avr. 2031\t${ONE}\t1\u202f250\nA/2\tMX-02-002\t17-avr-31\t${TWO}\t80,5\n`,
        'utf-16',
      ),
    ],
    [
      'Spanish, with bars',
      'list',
      `Referencia|Equipo|FECHA|Descripción|Coste\nA/1|MX-01-001|3 de abril de 2031|${ONE}|1250\nA/2|MX-02-002|17/4/2031 08:30|${TWO}|80.50\n`,
    ],
    [
      'American, with a title, gaps and totals',
      'list.csv',
      `Machine repairs, April\n\n,Job #,Job Date Due,Machine ID,Date of Fault,Details,Postage cost,Cost\n,A/1,5/5/2031,MX-01-001,4/3/2031,${QUOTED},3,"$1,250"\n,,,,\n,="A/2",5/5/2031,MX-02-002,4/17/2031, ${TWO} ,4,$80.50\n,Total,,,,,7,1330.5\n`,
    ],
    ['names in capitals', 'list.csv', CLEAN.replace(HEADER, HEADER.toUpperCase())],
    ['names that only the values explain', 'list.csv', CLEAN.replace(HEADER, 'ID of job,Unit,When,What')],
    ['wrapped JSON', 'list.json', JSON.stringify({ from: { ticket: 'none' }, data: { jobs: RECORDS } })],
    [
      'nested JSON',
      'list.json',
      JSON.stringify(RECORDS.map(({ faultDate, ...rest }) => ({ ...rest, fault: { date: faultDate } }))),
    ],
    ['JSON Lines', 'list.jsonl', RECORDS.map((record) => JSON.stringify(record)).join('\r\n')],
    [
      'XML in groups',
      'list.xml',
      `<?xml version="1.0"?><x:all xmlns:x="urn:x">${RECORDS.map(({ ticket, ...rest }) => `<week><x:job ticket="${ticket}">${asElements(rest)}</x:job></week>`).join('')}</x:all>`,
    ],
  ])('%s', async (_, name, data) => {
    expect(await send(data, { name })).toMatchObject({ created: 2, duplicates: 0, rejected: [] });
    expect(await stored()).toEqual(RECORDS.map((record) => ({ ...record, status: 'Open' })));
  });

  it('XLSX, on the second sheet', async () => {
    const day = (date: string) => ({ value: new Date(date), format: 'dd/mm/yyyy' });
    const rows = RECORDS.map((record) => Object.values({ ...record, faultDate: day(record.faultDate) }));
    const sheets = [
      { sheet: 'Cover', data: [['Read me']] },
      { sheet: 'Jobs', data: [Object.keys(RECORDS[0]!), ...rows] },
    ];
    await send(await writeWorkbook(sheets).toBuffer(), { name: 'list.xlsx' });
    expect(await stored()).toMatchObject(RECORDS);
  });

  it('XML in the code page that it declares', async () => {
    const record = { ...RECORDS[0], description: 'Zalana podłoga' };
    const xml = `<?xml version="1.0" encoding="ISO-8859-2"?><jobs><job>${asElements(record)}</job></jobs>`;
    await send(iconv.encode(xml, 'iso-8859-2'), { name: 'one.xml' });
    expect(await stored()).toMatchObject([record]);
  });

  it('XML with a single record', async () => {
    await send(`<jobs><job>${asElements(RECORDS[0]!)}</job></jobs>`, { name: 'one.xml' });
    expect(await stored()).toMatchObject([RECORDS[0]!]);
  });
});

describe('values', () => {
  const column = (header: string, ...cells: string[]) =>
    [`ticket;machine;description;${header}`, ...cells.map((cell, index) => `A${index};MX-01-001;Leak;${cell}`)].join(
      '\n',
    );
  const set = { faultDate: '2031-01-01' };

  it.each([
    ['urgency', ['LOW', 'very-high', 'Dringend'], ['Low', 'Very high', 'Very high']],
    ['paid', ['Ja', 'non', 'n/a'], [true, false, undefined]],
    [
      'tags',
      ['a, b', 'Meier, Jo | Roy, Al'],
      [
        ['a', 'b'],
        ['Meier, Jo', 'Roy, Al'],
      ],
    ],
    ['cost', ['1.200', '0,5', 'tbc'], [1200, 0.5, undefined]],
    [
      'seenAt',
      ['4/17/2031 1:05 PM', '2031-04-17T08:00:00+02:00'],
      ['2031-04-17T13:05:00Z', '2031-04-17T08:00:00+02:00'],
    ],
  ])('are read for %s', async (field, cells, expected) => {
    await send(column(field, ...cells), { set });
    expect((await stored()).map((record) => record[field])).toEqual(expected);
  });

  it.each([
    ['faultDate', ['03/04/2031', '13/04/2031'], {}],
    ['faultDate', ['03.04.2031'], {}],
    ['faultDate', ['04.03.2031', '04.13.2031'], {}],
    ['faultDate', ['Thursday, April 3rd, 2031'], {}],
    ['faultDate', ['Do., 03.04.2031'], {}],
    ['faultDate', ['20310403'], {}],
    ['faultDate', ['47941'], {}],
    ['Fault date (MM/DD/YYYY)', ['04/03/2031'], {}],
    ['faultDate', ['03/04/2031'], { dateOrder: 'dmy' }],
  ])('settle the date in %s %j %j', async (header, cells, input) => {
    await send(column(header, ...cells), input);
    expect((await stored())[0]?.faultDate).toBe('2031-04-03');
  });

  it.each([
    ['faultDate', ['03/04/2031', '05/05/2031'], '2031-04-03 or 2031-03-04'],
    ['faultDate', ['03/04/2031', '13/04/2031', '04/13/2031'], '2031-04-03 or 2031-03-04'],
    ['faultDate', ['28-04-03'], '2003-04-28 or 2028-04-03'],
    ['cost', ['1.200', '75'], '1.2 or 1200'],
  ])('are never guessed: %s %j', async (header, cells, readings) => {
    const { created, rejected } = await send(column(header, ...cells), header === 'cost' ? { set } : {});
    expect(created).toBe(cells.length - 1);
    expect(rejected).toEqual([
      { row: 2, reason: expect.stringContaining(`'${cells[0]}' is ambiguous: it may be ${readings}`) },
    ]);
  });
});

describe('rejected rows', () => {
  it('have the number that a spreadsheet shows, and a reason', async () => {
    const rows = [
      'April',
      `${HEADER},cost`,
      'A1,MX-01-001,2031-04-03,"Two\nlines",1',
      '',
      'A2,,2031-04-03,Leak,1',
      'A3,MX-1,31 Feb 2031,Leak,1',
      'A4,MX-01-001,2031-04-03,Leak,-1',
      'A5,MX-01-001,2031-04-03,Leak,1,50',
      'a1,MX-01-001,2031-04-03,Again,1',
    ];
    expect(await send(rows.join('\n'))).toMatchObject({
      created: 1,
      duplicates: 0,
      rejected: [
        { row: 5, reason: 'machine is missing.' },
        { row: 6, reason: expect.stringMatching(/'MX-1' does not fit the pattern.*'31 Feb 2031' is not a date/) },
        { row: 7, reason: expect.stringContaining('cost must be >= 0') },
        { row: 8, reason: expect.stringContaining('does not fit the header') },
        { row: 9, reason: expect.stringContaining('an earlier row with other values') },
      ],
    });
  });

  it('can all be had, however many there are', async () => {
    const list = `${HEADER}\n${'A1,,2031-04-03,Leak\n'.repeat(1500)}`;
    const first = await send(list);
    const second = await send(list, { offset: /offset=(\d+)/.exec(first.hint)?.[1] });
    expect([first.rejectedCount, second.hint]).toEqual([1500, undefined]);
    expect(new Set([...first.rejected, ...second.rejected].map(({ row }) => row)).size).toBe(1500);
  });
});

describe('a file that cannot be imported', () => {
  it.each([
    ['list.csv', '', 'holds no records'],
    [
      'list.csv',
      'machine,Reported,Who\nMX-01-001,2031-04-03,Jo Meier',
      'No column of the file clearly holds faultDate, description. Its columns: machine, Reported, Who.',
    ],
    ['list.csv', 'MX-01-001,2031-04-03,Door jams\nMX-01-001,2031-04-04,Belt slips', 'clearly holds machine, faultDate'],
    [
      'list.csv',
      'machine,Fault date seen,Fault date fixed,description\nMX-01-001,2031-04-03,2031-04-04,Leak',
      'clearly holds faultDate.',
    ],
    ['list.csv', `${CLEAN}A/3,MX-01-001,2031-04-03,"Leak,5\n`, 'Row 4 has a quotation mark that is never closed'],
    ['list.csv', `${HEADER}${',more'.repeat(300)}`, 'at most 300 columns'],
    ['list.json', '[{"ticket":', 'cannot be read as JSON'],
    [
      'list.json',
      JSON.stringify({ april: RECORDS, may: RECORDS }),
      "more than one list of these records: 'april' and 'may'",
    ],
    ['list.xml', '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', 'it declares entities'],
    ['list.xml', '<a>'.repeat(40), 'more than 32 levels deep'],
    ['list.pdf', Buffer.from('255044462d312e370a00010203000000', 'hex'), 'is not a list of records'],
  ])('%s is refused: %#', async (name, data, reason) => {
    expect(await send(data, { name })).toContain(reason);
    expect(await stored()).toEqual([]);
  });

  it('is refused unread when it is over 100 MB', async () => {
    const open = jest.fn(() => Readable.from([]));
    await expect(readTables({ name: 'big.csv', mediaType: 'text/csv', size: 101 * 2 ** 20, open })).rejects.toThrow(
      '100 MB',
    );
    expect(open).not.toHaveBeenCalled();
  });
});

describe('a long file', () => {
  it.each([
    ['list.csv', 'a\n'.repeat(2000)],
    ['list.json', JSON.stringify(Array(2000).fill({ a: 1 }))],
  ])('lets other work run while %s is read', async (name, text) => {
    const open = () => Readable.from([Buffer.from(text)]);
    const [table] = await readTables({ name, mediaType: 'text/plain', size: text.length, open });
    let hasRun = false;
    setImmediate(() => (hasRun = true));
    const readAfterwards = [];
    for await (const row of table!.rows()) if (hasRun) readAfterwards.push(row);
    expect(readAfterwards).not.toEqual([]);
  });
});

describe('an import', () => {
  const UNNUMBERED =
    'Job type,machine,faultDate,description\nRush,MX-01-001,2031-04-03,Leak\nRush,MX-01-001,2031-04-04,Leak\n';

  it.each([
    ['with references', CLEAN],
    ['with none', UNNUMBERED],
  ])('of a list %s creates nothing the second time', async (_, list) => {
    expect(await send(list, { set: { status: 'Review' } })).toMatchObject({ created: 2, duplicates: 0 });
    expect(await send(list)).toMatchObject({ created: 0, duplicates: 2 });
    expect(await stored()).toMatchObject([{ status: 'Review' }, { status: 'Review' }]);
  });

  it('follows a mapping, matches the other columns, and reports both', async () => {
    const list = 'machine,When,description,cost,Colour\nMX-01-001,2031-04-03,Leak,5,red';
    expect(await send(list, { mapping: '{"when":"faultDate","cost":null}' })).toEqual({
      created: 1,
      duplicates: 0,
      rejected: [],
      mapping: { machine: 'machine', When: 'faultDate', description: 'description' },
      ignoredColumns: ['cost', 'Colour'],
    });
    expect(await send(list, { mapping: { When: 'faultDay' } })).toContain("Did you mean 'faultDate'?");
    expect(await send(list, { mapping: { Then: 'faultDate' } })).toContain("no column 'Then'");
  });

  it('takes every column as it is for a type with no schema', async () => {
    await send('Stock list\nname;2031;__proto__\nBolt;007;x', { nodeType: 'Loose' });
    expect(JSON.stringify(await stored())).toBe('[{"2031":"007","name":"Bolt","__proto__":"x"}]');
  });

  it('takes neither a tax for the sum nor a due date for the date, and passes over a net total', async () => {
    const header = 'ticket,machine,Due date,Seen on,description,MwSt-Betrag,Betrag inkl. MwSt';
    const report = await send(`${header}\nA/1,MX-01-001,2031-05-01,2031-04-03,Leak,20,120\nSumme netto,,,,,,100`);
    expect(report).toMatchObject({ created: 1, rejected: [], ignoredColumns: ['Due date', 'MwSt-Betrag'] });
    expect(await stored()).toMatchObject([{ faultDate: '2031-04-03', cost: 120 }]);
  });

  it('only counts in a dry run', async () => {
    await send(CLEAN.split('\n', 2).join('\n'));
    const again = `${CLEAN.split('\n')[2]}\n`.repeat(600);
    expect(await send(CLEAN + again, { dryRun: true })).toMatchObject({ created: 1, duplicates: 601, dryRun: true });
    expect(await stored()).toHaveLength(1);
    expect(startAfterImport).toHaveBeenCalledTimes(1);
  });

  it('starts the afterImport skill for new records, through the run if there is one', async () => {
    await send(`${HEADER}\nA/1,MX-01-001,2031-04-03,Leak`);
    const run = { startAfterImport: jest.fn<CallingRun['startAfterImport']>() };
    await send(CLEAN, {}, { run: run as unknown as CallingRun });
    expect(startAfterImport.mock.calls).toEqual([[{ userId: 'admin' }, 'Works/Skill/check', ['Works/Jobs/A-1']]]);
    expect(run.startAfterImport.mock.calls).toEqual([['Works/Skill/check', ['Works/Jobs/A-2']]]);
  });

  it('gives the first reply when it is repeated after a crash', async () => {
    startAfterImport.mockRejectedValueOnce(new Error('Crash'));
    await expect(send(UNNUMBERED, {}, { operationKey: 'import' })).rejects.toThrow('Crash');
    expect(await send(UNNUMBERED, {}, { operationKey: 'import' })).toMatchObject({ created: 2, duplicates: 0 });
    expect(startAfterImport.mock.calls[1]).toEqual(startAfterImport.mock.calls[0]);
    expect(await stored()).toHaveLength(2);
  });

  it("lets an outside sender's list fill neither owners nor read-only fields", async () => {
    const sender = (writes: string[]) => ({
      caller: { userId: 'Works/Mailbox', confinement: { space: 'Works', sender: 'a@b.example', writes } },
    });
    const list = `${HEADER},status,contact\nA1,MX-01-001,2031-04-03,Leak,Review,c@d.example`;
    expect(await send(list, {}, sender([]))).toMatch(/^Error: /);
    await send(list, {}, sender(['Repair']));
    expect(await stored()).toMatchObject([{ status: 'Open', contact: 'a@b.example' }]);
    const other = list.replace('A1', 'A2');
    expect(await send(other, { mapping: { status: 'status' } }, sender(['Repair']))).toMatch(/status.*RunPage/);
    expect(await send(other, { set: { status: 'Review' } }, sender(['Repair']))).toMatch(/status.*RunPage/);
    expect(await send(other, { mapping: { contact: 'contact' } }, sender(['Repair']))).toMatch(/^Error: .*contact/);
    expect(await stored()).toHaveLength(1);
  });

  it('names a column with values and no header among those that it did not read', async () => {
    const report = await send(`${HEADER},,,cost\nA1,MX-01-001,2031-04-03,Leak,,call first,5`);
    expect(report).toMatchObject({ created: 1, ignoredColumns: ['(column 6)'] });
  });
});

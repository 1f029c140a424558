import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { MeshflowError } from '../../src/common/errors.js';
import { ADMIN, SYSTEM } from '../../src/mesh/caller.js';
import type { Mesh } from '../../src/mesh/mesh.js';
import type { BuiltInType } from '../../src/mesh/node-type.js';
import type { NodeInput } from '../../src/mesh/node.js';
import { openMesh } from '../../src/mesh/open-mesh.js';
import { openTestMesh, type TestMesh } from '../support/mesh.js';
import { createAll, node, refusal, times, type, YEAR } from './fixtures.js';

const text = { type: 'string' };
const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

const builtInTypes: BuiltInType[] = [
  { id: 'Log', content: {}, platformOnly: 'Start a job instead.' },
  {
    id: 'Checked',
    content: {},
    check({ name }) {
      if (name === 'bad') throw new MeshflowError('invalid_input', 'Not that name.');
    },
  },
];

let mesh: TestMesh;
let admin: Mesh;
let other: Mesh;

beforeAll(async () => {
  mesh = await openTestMesh({ builtInTypes });
  admin = mesh.admin;
  other = (await openMesh({ db: mesh.db, builtInTypes })).as(ADMIN);
});
afterAll(() => mesh.close());

let count = 0;
const instance = (nodeType: string, content?: unknown) => node(`T/n${++count}`, nodeType, content);
const mismatch = async (input: NodeInput<unknown>) => (await refusal(admin.create(input), 'schema_mismatch')).message;

describe('validation', () => {
  const schema = object(
    {
      title: { ...text, aliases: ['Überschrift'] },
      due: { type: 'string', format: 'date' },
      status: { enum: ['Open', 'Done'] },
      address: { $ref: 'Address' },
      stops: { type: 'array', items: { $ref: '#/$defs/Address' } },
      free: { type: 'object' },
      open: object({ known: text }, { additionalProperties: true }),
    },
    { required: ['title'], $schema: 'http://json-schema.org/draft-07/schema#' },
  );

  beforeAll(() =>
    createAll(
      admin,
      type('NodeType/Task', {
        schema,
        schemas: { Address: object({ city: text }) },
        defaultValues: { status: 'Open' },
      }),
      type('T/Shape', {
        schema: { oneOf: [{ $ref: 'Circle' }, { $ref: 'Square' }] },
        schemas: { Circle: object({ radius: { type: 'number' } }), Square: object({ side: { type: 'number' } }) },
      }),
      type('T/Both', { schema: { allOf: [object({ a: text }), object({ b: text })] } }),
      type('T/Placed', { restrictedToNamespaces: ['T/Here'], defaultNamespace: 'T/Here' }),
    ),
  );

  it('accepts $type anywhere, any key where the schema is open, and adds default values', async () => {
    const content = { $type: 'X', title: 't', address: { $type: 'Y', city: 'c' }, free: { a: 1 }, open: { b: 2 } };
    expect((await admin.create(instance('Task', content))).content).toEqual({ ...content, status: 'Open' });
  });

  it.each([
    [{ Title: 't' }, "Unknown key 'Title' in content. Did you mean 'title'?"],
    [{ title: 't', überschrift: 't' }, "Did you mean 'title'?"],
    [{ title: 't', constructor: 1 }, "Unknown key 'constructor'"],
    [{ title: 't', address: { cty: 'c' } }, "Unknown key 'cty' in content.address. Did you mean 'city'?"],
    [{ title: 't', stops: [{ town: 'c' }] }, "Unknown key 'town' in content.stops.0."],
    [{ title: 't', due: '31.12.2030' }, 'content.due must match format "date"'],
    [{ title: 't', status: 'open' }, '["Open","Done"]'],
    [undefined, "required property 'title'"],
    ['plain text', 'must be object'],
  ])('refuses %j', async (content, problem) => {
    expect(await mismatch(instance('Task', content))).toContain(problem);
  });

  it('carries a schema that stands alone, on a patch too', async () => {
    const { path } = await admin.create(instance('NodeType/Task', { title: 't' }));
    const error = await refusal(admin.patch(path, { content: { title: null } }), 'schema_mismatch');
    expect(error.message).toMatch(/^Content does not match the schema for NodeType 'NodeType\/Task'\. /);
    expect(error.details?.schema).toMatchObject({
      properties: { address: { $ref: '#/$defs/Address' } },
      $defs: { Address: { properties: { city: text } } },
    });
  });

  it('requires $type where there are several shapes, and holds content to the one named', async () => {
    await admin.create(instance('T/Shape', { $type: 'Circle', radius: 1 }));
    expect(await mismatch(instance('T/Shape', { radius: 1 }))).toContain("required property '$type'");
    expect(await mismatch(instance('T/Shape', { $type: 'Oval' }))).toContain('["Circle","Square"]');
    expect(await mismatch(instance('T/Shape', { $type: 'Circle', side: 1 }))).toContain("Unknown key 'side'");
  });

  it('knows the keys of all parts of an allOf', async () => {
    await admin.create(instance('T/Both', { a: 'a', b: 'b' }));
    expect(await mismatch(instance('T/Both', { a: 'a', c: 'c' }))).toContain("Unknown key 'c'");
    expect(await mismatch(instance('T/Both', { a: 1, b: 'b' }))).not.toContain('Unknown key');
  });

  it('is not hung by a pattern that backtracks, and refuses one that it cannot match in linear time', async () => {
    const coded = (pattern: string) => type('T/Coded', { schema: object({ code: { ...text, pattern } }) });
    expect((await refusal(admin.create(coded('^(?=a)a+$')), 'invalid_input')).message).toContain('without lookaround');
    await admin.create(coded('^(a+)+$'));
    await admin.create(instance('T/Coded', { code: 'aaa' }));
    expect(await mismatch(instance('T/Coded', { code: `${'a'.repeat(100_000)}!` }))).toContain('must match pattern');
  });

  it('lets an imported unknown key stay, but no new one join it', async () => {
    await admin.load([node('T/Legacy', 'Task', { title: 't', old: 1 })]);
    await admin.patch('T/Legacy', { content: { title: 'new' } });
    await refusal(admin.patch('T/Legacy', { content: { newer: 1 } }), 'schema_mismatch');
  });

  it('keeps instances to their namespaces, also when moved', async () => {
    expect((await admin.create({ id: 'a', name: 'a', nodeType: 'T/Placed' })).path).toBe('T/Here/a');
    await refusal(admin.create(node('T/Hereafter/a', 'T/Placed')), 'invalid_input');
    await refusal(admin.move('T/Here/a', 'T/There/a'), 'invalid_input');
  });

  it('applies an edit of a type at once in another process', async () => {
    await admin.create(type('T/Live', { schema: object({ a: text }) }));
    await refusal(other.create(instance('T/Live', { b: 'b' })), 'schema_mismatch');
    await admin.patch('T/Live', { content: { schema: object({ b: text }) } });
    await other.create(instance('T/Live', { b: 'b' }));
    await admin.delete('T/Live');
    expect(await other.type('T/Live')).toBeUndefined();
  });
});

describe('saving a type', () => {
  it.each([
    [{ schema: { type: 'text' } }, 'schema'],
    [{ schema: object({ a: { pattern: '(' } }) }, 'schema'],
    [{ schema: { $ref: 'Missing' } }, 'schema'],
    [{ schema: { $ref: '#' } }, 'schema'],
    [{ schemas: { Part: { required: 'a' } } }, 'schemas.Part'],
    [{ areas: { A: { kind: 'markdown', template: '{% if' } } }, 'areas.A'],
    [{ areas: { A: { kind: 'table', query: '(a:{{ b }}' } } }, 'areas.A'],
    [{ childrenQuery: 'namespace:{{ path' }, 'childrenQuery'],
    [{ schema: object({ email: text }), owners: ['emial'] }, 'owners'],
  ])('refuses %j', async (content, place) => {
    expect((await refusal(admin.create(type('T/Broken', content)), 'invalid_input')).details).toEqual({ place });
  });

  it.each([[{ areas: { A: { kind: 'pie' } } }], [{ numbering: { field: 'a', pattern: 'X' } }], [{ uniqe: [] }]])(
    'refuses the shape of %j',
    async (content) => void (await refusal(admin.create(type('T/Broken', content)), 'schema_mismatch')),
  );

  it('lets two types use one $id', async () => {
    const schema = (key: string) => object({ [key]: text }, { $id: 'https://example.com/same' });
    await createAll(admin, type('T/Id1', { schema: schema('a') }), type('T/Id2', { schema: schema('b') }));
    expect(await mismatch(instance('T/Id2', { a: 'a' }))).toContain("Unknown key 'a'");
  });
});

describe('built-in types', () => {
  it('cannot be changed, deleted or shadowed', async () => {
    await refusal(admin.patch('NodeType/Markdown', { name: 'Mine' }), 'forbidden');
    await refusal(admin.delete('NodeType'), 'forbidden');
    await admin.create(type('Markdown'));
    expect((await admin.type('Markdown'))?.path).toBe('NodeType/Markdown');
  });

  it('run their own check, and keep some instances for the platform', async () => {
    expect((await refusal(admin.create(node('T/bad', 'Checked')), 'invalid_input')).message).toBe('Not that name.');
    expect((await refusal(admin.create(node('T/Log', 'Log')), 'forbidden')).message).toContain('Start a job instead.');
    await mesh.store.as(SYSTEM).create(node('T/Log', 'Log'));
    await refusal(admin.update(node('T/Log', 'Checked')), 'forbidden');
  });

  it('are brought up to date at a start', async () => {
    expect((await admin.type('Log'))?.version).toBe(1);
    await openMesh({ db: mesh.db, builtInTypes: [{ id: 'Log', content: { description: 'New' } }] });
    expect(await admin.type('Log')).toMatchObject({ version: 2, content: { description: 'New' } });
  });
});

describe('numbering', () => {
  const numbered = (name: string) =>
    type(`NodeType/${name}`, {
      schema: object({ ref: { ...text, pattern: '^[A-Za-z]' }, code: text }, { required: ['ref'] }),
      numbering: { field: 'ref', pattern: `${name}-{year}-{number}` },
      unique: ['ref', 'code'],
    });
  const unnamed = (nodeType: string, content: object = {}) => ({ namespace: 'N', name: 'n', nodeType, content });
  const ref = (name: string, number: number) => `${name}-${YEAR}-${String(number).padStart(4, '0')}`;

  beforeAll(() => createAll(admin, ...['A', 'B', 'C', 'D'].map(numbered)));

  it('gives 50 concurrent creates 50 different numbers, which become their ids', async () => {
    const created = await Promise.all(
      times(50, (n) => (n % 2 ? admin : other).create(unnamed(n % 3 ? 'A' : 'NodeType/A'))),
    );
    expect(created.map(({ id }) => id).sort()).toEqual(times(50, (n) => ref('A', n + 1)));
    expect(created.map(({ content }) => content)).toEqual(created.map(({ id }) => ({ ref: id })));
  });

  it('skips values that are taken, however many', async () => {
    await admin.load(times(1100, (n) => node(`Old/${n}`, 'B', { ref: ref('b', n + 2) })));
    const results = await admin.createMany([unnamed('B'), unnamed('B', { ref: ref('B', 1102) }), unnamed('B')]);
    expect(results).toMatchObject([1, 1102, 1103].map((number) => ({ id: ref('B', number) })));
  });

  it('uses up no number for a refusal or a dry run', async () => {
    await admin.create(unnamed('C', { code: 'x' }));
    await refusal(admin.create(unnamed('C', { code: 'X' })), 'already_exists');
    await refusal(admin.create(unnamed('C', { stray: 1 })), 'schema_mismatch');
    expect(await admin.createMany([unnamed('C')], { dryRun: true })).toMatchObject([{ id: ref('C', 2) }]);
    expect((await admin.create(unnamed('C'))).id).toBe(ref('C', 2));
  });

  it('makes a free slug from a given value', async () => {
    expect((await admin.create(unnamed('D', { ref: 'AB/26/7' }))).id).toBe('AB-26-7');
    expect((await admin.create(unnamed('D', { ref: 'AB 26 7' }))).id).toBe('AB-26-7-2');
  });
});

describe('uniqueness', () => {
  beforeAll(() => createAll(admin, type('NodeType/U', { unique: ['code'] })));

  it('lets exactly one of 50 concurrent creates win, in any letter case and spelling of the type', async () => {
    const attempts = times(50, (n) =>
      (n % 2 ? admin : other).create(instance(n % 3 ? 'U' : 'nodetype/u', { code: n % 5 ? 'Été' : 'éTÉ' })),
    );
    const results = await Promise.allSettled(attempts);
    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    const refusals = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
    expect(refusals).toMatchObject(times(49, () => ({ code: 'already_exists', details: { field: 'code' } })));
  });

  it('holds on patch, copy, load and restore, follows a move, and frees a value that is given up', async () => {
    await createAll(admin, node('U/a', 'U', { code: 1 }), node('U/b', 'U', { code: 'two' }));
    await refusal(admin.patch('U/b', { content: { code: '1' } }), 'already_exists');
    await refusal(admin.copy('U/a', 'U/copies'), 'already_exists');
    expect(await admin.load([node('U/c', 'U', { code: 1 })])).toMatchObject([{ outcome: 'skipped' }]);
    await admin.move('U/a', 'U/moved');
    await refusal(admin.restore('U/a', 1), 'already_exists');
    await admin.patch('U/moved', { content: { code: 3 } });
    await admin.restore('U/a', 1);
  });

  it('covers records from before the rule, and leaves their old duplicates editable', async () => {
    await admin.create(type('NodeType/Late'));
    await createAll(admin, node('U/l1', 'Late', { code: 'x' }), node('U/l2', 'NodeType/Late', { code: 'x' }));
    await admin.patch('NodeType/Late', { content: { unique: ['code'] } });
    await refusal(other.create(instance('Late', { code: 'X' })), 'already_exists');
    await Promise.all([admin.patch('U/l1', { name: 'One' }), admin.patch('U/l2', { name: 'Two' })]);
  });
});

import { MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import type { Mesh, StoredFile } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { suggestion } from '../../mesh/suggestion.js';
import { MAX_NODE_BYTES } from '../../mesh/writes/parse-node.js';
import { textOf } from './cells.js';
import type { Column, Target } from './columns.js';
import { surveyConventions, type StatedConventions } from './conventions.js';
import { fieldsOf, freeField, type Field } from './fields.js';
import { findList, type RecordList } from './find-list.js';
import { readTables } from './read-tables.js';
import { readRow, recordNode, type Destination } from './record-node.js';
import { Report } from './report.js';

const BATCH_ROWS = 500;

export interface ImportJob extends Destination, StatedConventions {
  file: StoredFile;
  /** Column to field. `null` leaves a column out. */
  mapping: JsonObject;
  dryRun: boolean;
  /** How many rejected rows the report passes over. */
  offset: number;
  signal?: AbortSignal;
  onCreated(paths: string[]): Promise<void>;
}

type Entry = { row: number } & ({ node: NodeInput<JsonObject> } | { reason: string });

/**
 * Reads the file twice: to learn how its columns are written, then to create the records. So a file that turns out
 * to be broken creates nothing, and a repeated call makes the same batches and gets their stored results.
 */
export async function importRecords(mesh: Mesh, job: ImportJob): Promise<JsonObject> {
  const list = await findList(await readTables(job.file), targetOf(job));
  const columns = list.columns.filter(({ field }) => !Object.hasOwn(job.set, field.name));
  const report = new Report(job.offset);
  const store = job.dryRun ? dryStore(mesh, job) : realStore(mesh, job);

  for await (const batch of batchesOf(entriesOf(list, columns, job))) {
    job.signal?.throwIfAborted();
    const nodes = batch.flatMap((entry) => ('node' in entry ? [entry.node] : []));
    const errors = nodes.length > 0 ? await store(nodes) : [];
    if (report.created === 0 && errors[0] && errors.every((error) => error?.code === 'forbidden')) throw errors[0];
    for (const entry of batch) {
      if ('node' in entry) report.count(entry.row, errors.shift());
      else report.reject(entry.row, entry.reason);
    }
  }
  return { ...report.summary(), ...describeColumns(list.headers, columns), ...(job.dryRun && { dryRun: true }) };
}

function targetOf({ type, set, mapping, sender }: ImportJob): Target {
  const declared = fieldsOf(type.content ?? {}, Object.keys(set));
  // An outside sender's list says nothing about who owns a record, or about what only the business may fill in.
  const isOpen = (field: Field): boolean => !sender || !(field.owner || field.readOnly);
  const stamped = sender && type.content?.owners?.[0];
  const fields = declared.map((field) => (field.name === stamped ? { ...field, required: false } : field));

  const fieldNamed = (name: unknown): Field | undefined => {
    if (name === null || name === '') return undefined;
    const field = fields.length === 0 ? freeField(textOf(name)) : fields.find((known) => known.name === name);
    if (field) return field;
    const names = fields.map((known) => known.name);
    const fault = `The mapping names '${textOf(name)}', which is no field of ${type.path}.`;
    throw new MeshflowError('invalid_input', `${fault}${suggestion(textOf(name), names)} It maps columns to fields.`);
  };
  return {
    fields: fields.filter(isOpen),
    mapping: new Map(Object.entries(mapping).map(([column, field]) => [column, fieldNamed(field)])),
  };
}

async function* entriesOf(list: RecordList, columns: Column[], job: ImportJob): AsyncGenerator<Entry> {
  const layout = { headers: list.headers, conventions: await surveyConventions(list.rows(), columns, job) };
  for await (const row of list.rows()) {
    const { values, faults } = readRow(row, layout);
    yield {
      row: row.number,
      ...(faults.length > 0 ? { reason: faults.join(' ') } : { node: recordNode(values, job) }),
    };
  }
}

async function* batchesOf(entries: AsyncIterable<Entry>): AsyncGenerator<Entry[]> {
  let batch: Entry[] = [];
  let size = 0;
  for await (const entry of entries) {
    batch.push(entry);
    size += JSON.stringify(entry).length;
    if (batch.length < BATCH_ROWS && size < MAX_NODE_BYTES) continue;
    yield batch;
    batch = [];
    size = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Gives for each node why it was refused, if it was. */
type Store = (nodes: NodeInput<JsonObject>[]) => Promise<(MeshflowError | undefined)[]>;

function realStore(mesh: Mesh, job: ImportJob): Store {
  return async (nodes) => {
    const results = await mesh.createMany(nodes);
    await job.onCreated(results.flatMap((result) => (result instanceof MeshflowError ? [] : result.path)));
    return results.map((result) => (result instanceof MeshflowError ? result : undefined));
  };
}

/** The mesh forgets a dry batch, so rows that repeat an earlier batch's are told apart here. */
function dryStore(mesh: Mesh, { type }: ImportJob): Store {
  const seen = new Set<string>();
  const repeated = new MeshflowError('already_exists', 'An earlier row is the same record.');
  const keysOf = ({ id, content = {} }: NodeInput<JsonObject>): string[] => [
    ...(id ? [id] : []),
    ...(type.content?.unique ?? []).flatMap((field) => (field in content ? `${field}=${textOf(content[field])}` : [])),
  ];
  return async (nodes) => {
    const results = await mesh.createMany(nodes, { dryRun: true });
    return nodes.map((node, index) => {
      const result = results[index];
      if (result instanceof MeshflowError) return result;
      const keys = keysOf(node).map((key) => key.toLowerCase());
      if (keys.some((key) => seen.has(key))) return repeated;
      for (const key of keys) seen.add(key);
      return undefined;
    });
  };
}

function describeColumns(headers: string[], columns: Column[]): JsonObject {
  const isUsed = (header: string): boolean =>
    columns.some((column) => `${header}.`.startsWith(`${column.header}.`) || column.header.startsWith(`${header}.`));
  const ignoredColumns = headers.filter((header) => header && !isUsed(header)).map((header) => header.slice(0, 60));
  return {
    mapping: Object.fromEntries(columns.map(({ header, field }) => [header, field.name])),
    ...(ignoredColumns.length > 0 && { ignoredColumns: ignoredColumns.slice(0, 100) }),
  };
}

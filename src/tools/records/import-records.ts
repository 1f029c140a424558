import { hasCode, MeshflowError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import type { Mesh, StoredFile } from '../../mesh/mesh.js';
import { suggestion } from '../../mesh/suggestion.js';
import { MAX_NODE_BYTES } from '../../mesh/types/parse-node.js';
import { textOf } from './cells.js';
import { namesColumn, type Column, type Target } from './columns.js';
import { surveyConventions, type StatedConventions } from './conventions.js';
import { Currencies, type CurrencyRules } from './currencies.js';
import { isCurrencyField } from './currency-fields.js';
import { fieldsOf, freeField, type Field } from './fields.js';
import { findList } from './find-list.js';
import { sortedRows, type RecordList } from './list-rows.js';
import { readTables } from './read-tables.js';
import { readRow, type RecordRow, type RowLayout } from './record-node.js';
import { Report, type PassedOver, type Summary } from './report.js';
import { rowStore, type Outcome, type StoreJob } from './store-rows.js';
import type { Row, Table } from './table.js';

const BATCH_ROWS = 500;
const SAMPLE_ROWS = 5;
const MAX_NAMED_COLUMNS = 100;

export interface ImportJob extends StoreJob, StatedConventions {
  file: StoredFile;
  /** Column to field. `null` leaves a column out. */
  mapping: JsonObject;
  sheet?: string;
  encoding?: string;
  /** How many rejected rows the report passes over. */
  offset: number;
  /** The report shows the values of the first rows. */
  hasSample?: boolean;
  signal?: AbortSignal;
}

type Entry = { row: number } & (RecordRow | { reason: string });

/**
 * Reads the file twice: to learn how its columns are written, then to create the records. So a file that turns out
 * to be broken creates nothing, and a repeated call makes the same batches and gets their stored results.
 */
export async function importRecords(mesh: Mesh, job: ImportJob): Promise<Summary> {
  const target = targetOf(job);
  const list = await findList(chosenTables(await readTables(job.file, job.encoding), job.sheet), target);
  const columns = list.columns
    .filter(({ field }) => !Object.hasOwn(job.set, field.name))
    // Where its cell is empty, an amount may name the currency. If none does, the type refuses the record.
    .map((column) =>
      isCurrencyField(column.field) ? { ...column, field: { ...column.field, required: false } } : column,
    );
  const currencies = new Currencies(list, currencyRules(job, target, list));
  const passedOver: PassedOver = { title: 0, total: 0, hidden: 0 };
  const filled = new Set<number>();
  const conventions = await surveyConventions(currencies.survey(recordRows(list, passedOver, filled)), columns, job);
  const report = new Report(job.offset, passedOver, list.others);
  const store = rowStore(mesh, job);
  const sample: JsonObject[] = [];
  let updated = 0;

  for await (const batch of batchesOf(entriesOf(list, { headers: list.headers, conventions }, currencies))) {
    job.signal?.throwIfAborted();
    const rows = batch.filter((entry) => 'values' in entry);
    sample.push(...rows.slice(0, SAMPLE_ROWS - sample.length).map((row) => ({ ...row.values, ...row.currencies })));
    const outcomes = rows.length > 0 ? await store(rows) : [];
    const denials = outcomes.filter((outcome) => hasCode(outcome, 'forbidden'));
    if (report.created + updated === 0 && denials[0] && denials.length === outcomes.length) throw denials[0];
    for (const entry of batch) {
      const outcome = 'values' in entry ? (outcomes.shift() as Outcome) : { message: entry.reason };
      if (outcome === 'created') report.created++;
      else if (outcome === 'updated') updated++;
      else if (outcome === 'duplicate') report.duplicates++;
      else report.reject(entry.row, outcome.message);
    }
  }
  const asked = {
    ...(job.update && { updated }),
    ...(job.hasSample && { sample }),
    ...(job.dryRun && { dryRun: true }),
  };
  return { ...report.summary(), ...describeColumns(list, columns, filled), ...asked };
}

function chosenTables(tables: Table[], sheet?: string): Table[] {
  const chosen = tables.filter(({ name }) => !sheet || name.toLowerCase() === sheet.toLowerCase());
  if (chosen.length > 0 || !sheet) return chosen;
  const names = tables.flatMap(({ name, isSheet }) => (isSheet ? `'${name}'` : [])).join(', ') || 'none';
  throw new MeshflowError('invalid_input', `The file has no sheet '${sheet}'. Its sheets: ${names.slice(0, 2000)}.`);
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
    closed: sender
      ? [...(type.content?.owners ?? []), ...fields.filter((field) => !isOpen(field)).map(({ name }) => name)]
      : [],
    mapping: new Map(Object.entries(mapping).map(([column, field]) => [column, fieldNamed(field)])),
  };
}

function currencyRules({ type, set }: ImportJob, { fields, mapping }: Target, { headers }: RecordList): CurrencyRules {
  const mapped = [...mapping.values()];
  return {
    fields: fieldsOf(type.content ?? {}, Object.keys(set)),
    mayFill: ({ name }) => fields.length === 0 || [...fields, ...mapped].some((field) => field?.name === name),
    set,
    defaults: type.content?.defaultValues ?? {},
    isLeftOut: (header) => [...mapping.keys()].some((name) => namesColumn(name, header, headers)),
  };
}

/** Counts the rows that it passes over, and notes the columns that hold a value. */
async function* recordRows(list: RecordList, passedOver: PassedOver, filled: Set<number>): AsyncGenerator<Row> {
  for await (const row of sortedRows(list)) {
    if (row.kind === 'record') {
      for (const [index, cell] of row.cells.entries()) if (!filled.has(index) && textOf(cell) !== '') filled.add(index);
      yield row;
    } else if (row.kind !== 'stray') passedOver[row.kind]++;
    if (row.kind === 'hidden') passedOver.firstHidden ??= row.number;
  }
}

async function* entriesOf(list: RecordList, layout: RowLayout, money: Currencies): AsyncGenerator<Entry> {
  for await (const row of sortedRows(list)) {
    if (row.kind === 'stray') yield { row: row.number, reason: row.reason };
    if (row.kind !== 'record') continue;
    const { values, faults } = readRow(row, layout);
    const { currencies, faults: reasons } = faults.length > 0 ? { currencies: {}, faults } : money.read(row, values);
    yield { row: row.number, ...(reasons.length > 0 ? { reason: reasons.join(' ') } : { values, currencies }) };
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

function describeColumns({ headers, table }: RecordList, columns: Column[], filled: Set<number>): JsonObject {
  const isUsed = (header: string, index: number): boolean =>
    columns.some(
      (column) =>
        column.index === index || header.startsWith(`${column.header}.`) || column.header.startsWith(`${header}.`),
    );
  const unused = headers
    .map((header, index) => ({ index, name: header.slice(0, 60) || `(column ${index + 1})`, header }))
    .filter(({ header, index }) => (header || filled.has(index)) && !isUsed(header, index));
  const named = (all: typeof unused): string[] => [
    ...all.slice(0, MAX_NAMED_COLUMNS).map(({ name }) => name),
    ...(all.length > MAX_NAMED_COLUMNS ? [`(and ${all.length - MAX_NAMED_COLUMNS} more)`] : []),
  ];
  const ignoredColumns = named(unused);
  const hiddenColumns = named(unused.filter(({ index }) => table.hiddenColumns?.includes(index)));
  return {
    mapping: Object.fromEntries(columns.map(({ header, field }) => [header, field.name])),
    ...(ignoredColumns.length > 0 && { ignoredColumns }),
    ...(hiddenColumns.length > 0 && { hiddenColumns }),
  };
}

import { textChunks } from '../../common/decode-text.js';
import { serveJobs } from '../../common/process-pool.js';
import { partsOfTables } from '../../mesh/file-reading/packed-table.js';
import { jsonItems, listTables, type ListItem } from './list-tables.js';
import { xmlItems } from './xml.js';

export type ListFormat = 'JSON' | 'JSON Lines' | 'XML';

function itemsOf(chunks: Iterable<string>, format: ListFormat): Iterable<ListItem> {
  if (format === 'XML') return xmlItems(chunks);
  const text = [...chunks].join('');
  return jsonItems(
    format === 'JSON' ? JSON.parse(text) : text.match(/\S.*/g)?.map((line): unknown => JSON.parse(line)),
  );
}

const jobs = {
  tables: ({ bytes, format, encoding }: { bytes: Buffer; format: ListFormat; encoding: string }) =>
    Promise.resolve(partsOfTables(listTables(itemsOf(textChunks(bytes, encoding), format)))),
};

export type ListJobs = typeof jobs;

serveJobs(jobs);

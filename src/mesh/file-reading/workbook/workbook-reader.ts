import { serveJobs } from '../../../common/process-pool.js';
import { packRows, partsOfTables } from '../packed-table.js';
import { readSheets } from './read-sheets.js';
import { plainValue, shownValue } from './sheet-cell.js';
import { sheetAsMarkdown } from './sheet-text.js';

const jobs = {
  text({ bytes, asShown }: { bytes: Buffer; asShown: boolean }) {
    const sheets = readSheets(bytes).map((sheet) => sheetAsMarkdown(sheet, asShown ? shownValue : plainValue));
    return Promise.resolve(sheets.join('\n\n'));
  },
  tables(bytes: Buffer) {
    const tables = readSheets(bytes).map(({ rows, ...sheet }) => ({ ...sheet, pieces: packRows(rows) }));
    return Promise.resolve(partsOfTables(tables));
  },
};

export type WorkbookJobs = typeof jobs;

serveJobs(jobs);

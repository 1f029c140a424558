import { expect, it } from '@jest/globals';
import { textOfWorkbook } from '../../../src/mesh/file-reading/workbook/index.js';
import { patched, sheet, workbook } from '../../tools/records/lists.js';

const small = workbook({ List: sheet([['name'], ['Bolt']]) });

it('a workbook that runs its reader out of memory ends only that reader', async () => {
  const link = '</sheetData><hyperlinks><hyperlink ref="A1:XFD1048576" location="A1"/></hyperlinks>';
  const greedy = textOfWorkbook(patched(small, '</sheetData>', link)).catch((error: unknown) => error);
  expect(await textOfWorkbook(small)).toContain('| Bolt |');
  expect(await greedy).toMatchObject({ code: 'too_large', message: expect.stringContaining('save it as CSV') });
  expect(await textOfWorkbook(small)).toContain('| Bolt |');
});

it('a workbook is not read with the number formats of the one before it', async () => {
  const xls = workbook({ List: sheet([['count'], [{ t: 'n', v: 7, z: '0' }]]) }, 'biff8');
  const redefined = patched(
    small,
    /<numFmt [^>]*>/,
    '<numFmt numFmtId="1" formatCode="&quot;X-&quot;0"/>',
    'xl/styles.xml',
  );
  await textOfWorkbook(redefined);
  expect(await textOfWorkbook(xls)).toContain('| 7 |');
});

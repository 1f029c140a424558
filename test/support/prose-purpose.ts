// A page's steps run in code, so a script of an agent's turns needs a purpose whose page is prose alone.
import type { Api } from './api-client.js';
import { CLAIMS_MAILBOX, workAt } from './work.js';

export const PROSE_PURPOSE = 'report';
export const PROSE_PAGE = 'Insurance/Reports/Instructions';
/** The records that this purpose's agent may write, by default under `Insurance/Reports`. */
export const REPORT = 'Insurance/Type/Report';

const text = { type: 'string' };
const REPORT_TYPE = {
  defaultNamespace: 'Insurance/Reports',
  numbering: { field: 'reference', pattern: 'REP-{number}' },
  unique: ['reference'],
  owners: ['contactEmail', 'holderEmail'],
  defaultValues: { status: 'Open' },
  schema: {
    type: 'object',
    required: ['reference', 'description'],
    properties: {
      reference: { ...text, aliases: ['ref'] },
      policyNumber: { ...text, aliases: ['policy'] },
      lossDate: { ...text, format: 'date', aliases: ['date of loss'] },
      description: text,
      department: text,
      amount: { type: 'number' },
      details: { type: 'object', additionalProperties: true },
      status: { ...text, readOnly: true },
      contactEmail: text,
      holderEmail: text,
    },
  },
};

/** Adds the purpose, its page and its record type to the seeds' Insurance space, and lets the mailbox write that type. */
export async function addProsePurpose(api: Api): Promise<void> {
  const { put, patch, node } = workAt(api);
  await put(REPORT, { name: 'Report', nodeType: 'NodeType', content: REPORT_TYPE });
  await put('Insurance/Reports', { name: 'Reports', nodeType: 'Markdown' });
  const prose = 'File what the sender reports, and answer them.';
  await put(PROSE_PAGE, { name: 'Reports', nodeType: 'Instructions', content: { content: prose } });
  const purpose = { description: 'Whatever a script says.', instructions: PROSE_PAGE };
  await put(`Insurance/Purpose/${PROSE_PURPOSE}`, { name: 'Report', nodeType: 'Purpose', content: purpose });
  const { writes } = (await node(CLAIMS_MAILBOX)).content;
  await patch(CLAIMS_MAILBOX, { content: { writes: [...writes, REPORT] } });
}

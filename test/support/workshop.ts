// A small business whose mail is reviewed, for the tests of the portal and the command line.
import { randomUUID } from 'node:crypto';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import type { Run } from '../../src/runs/run-schema.js';
import { isSorting, readingAnswer, sortingAnswer, type ReadingScript, type Stated } from './answers.js';
import { say, startAnthropic } from './anthropic.js';
import type { Api } from './api-client.js';
import { serve } from './http-server.js';
import { letter } from './letter.js';

export const DESK = 'Workshop/Mailbox/desk';
export const REPAIRS = 'Workshop/Repairs/Instructions';
const JOB = 'Workshop/Job';

const JOB_TYPE = {
  numbering: { field: 'ticket', pattern: 'JOB-{year}-{number}' },
  owners: ['customer'],
  schema: {
    type: 'object',
    required: ['ticket', 'item', 'price'],
    properties: {
      ticket: { type: 'string' },
      item: { type: 'string' },
      price: { type: 'number', title: 'Agreed price', minimum: 0 },
      dueDate: { type: 'string', format: 'date' },
      bench: { enum: ['Front', 'Back'], readOnly: true },
      customer: { type: 'string' },
    },
  },
};

const REPAIR_STEPS = [
  { extract: JOB },
  { judge: { needsPickup: 'Does the customer ask us to collect the item?' } },
  { when: 'missing:*', reply: { en: 'Please tell us what to mend, and the price.', de: 'Was sollen wir reparieren?' } },
  {
    when: 'price:>1000',
    escalate: { reason: 'A price of {{ price }} needs the foreman.', reply: 'We will call you.' },
  },
  { set: { bench: 'Front' } },
  { create: { nodeType: JOB, namespace: 'Workshop/Jobs', name: 'Mend the {{ item }}' } },
  { when: 'needsPickup:true', call: { tool: 'van__collect', arguments: { item: '{{ item }}' } } },
  { reply: 'We will mend your {{ item }} for {{ price }}, as {{ created.ticket }}.' },
];

const purpose = (description: string, instructions: string) => ({
  nodeType: 'Purpose',
  content: { description, instructions, examples: [description] },
});

const nodesFor = (vanUrl: string, smtp: object): Record<string, object> => ({
  Workshop: { nodeType: 'Space' },
  [JOB]: { nodeType: 'NodeType', content: JOB_TYPE },
  'Workshop/McpServer/van': { nodeType: 'McpServer', content: { url: vanUrl } },
  [REPAIRS]: { name: 'Taking in a repair', nodeType: 'Instructions', content: { steps: REPAIR_STEPS } },
  'Workshop/Hours': { nodeType: 'Instructions', content: { steps: [{ reply: 'We are open from nine to five.' }] } },
  'Workshop/Purpose/repair': purpose('Asks us to mend something.', REPAIRS),
  'Workshop/Purpose/hours': purpose('Asks when we are open.', 'Workshop/Hours'),
  [DESK]: {
    nodeType: 'Mailbox',
    content: { address: 'desk@workshop.example', writes: [JOB], tools: ['van__collect'], smtp },
  },
});

export interface Script {
  requests?: Parameters<typeof sortingAnswer>;
  /** One for each request that reads. */
  readings?: ReadingScript[];
}

export const repairOf = (values: Record<string, Stated>, pickup?: string): ReadingScript => ({
  values: { [JOB]: values },
  judgements: { needsPickup: pickup ? { answer: true, words: pickup } : false },
});

export type Workshop = Awaited<ReturnType<typeof startWorkshop>>;

/** Its model, which answers as each mail's script says, and the outside system that books its van. */
export async function startWorkshop() {
  const scripts = new Map<string, Script>();
  const anthropic = await startAnthropic((request) => {
    const asked = JSON.stringify(request.messages);
    const { requests = ['repair'], readings = [] } = [...scripts].find(([from]) => asked.includes(from))?.[1] ?? {};
    if (isSorting(request)) return say(sortingAnswer(...requests));
    return say(readingAnswer(readings.length > 1 ? readings.shift() : readings[0]));
  });
  const collected: string[] = [];
  const van = await serve(async (request, response) => {
    const server = new McpServer({ name: 'van', version: '1' });
    server.registerTool('collect', { inputSchema: { item: z.string() } }, ({ item }) => {
      collected.push(item);
      return { content: [{ type: 'text', text: 'Booked.' }] };
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });

  let api: Api;
  async function call<Answer>(...request: Parameters<Api>): Promise<Answer> {
    const response = await api(...request);
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Answer;
  }

  /** From a new customer, unless the fields name one. */
  function mail(script: Script, fields: Record<string, string>): Promise<Run> {
    const from = fields.From ?? `ada.${randomUUID().slice(0, 8)}@example.org`;
    scripts.set(from, script);
    const body = letter({ ...fields, From: `Ada Example <${from}>` }).toString();
    return call(`/api/emails?mailbox=${DESK}&wait=60`, { body, headers: { 'content-type': 'message/rfc822' } });
  }

  return {
    env: { ANTHROPIC_BASE_URL: anthropic.url, ANTHROPIC_API_KEY: 'any' },
    collected,
    mail,
    /** A routine mail: one job, for 120. */
    repair: (item: string, fields: Record<string, string> = {}) =>
      mail(
        { readings: [repairOf({ item, price: { value: 120, words: '£120' } })] },
        { Subject: `My ${item}`, body: `Please mend my ${item}. We agreed on £120.`, ...fields },
      ),
    async moveInto(platformApi: Api, smtp: object) {
      api = platformApi;
      for (const [path, node] of Object.entries(nodesFor(van.url, smtp)))
        await call(`/api/nodes/${path}`, { method: 'PUT', json: { name: path.split('/').at(-1), ...node } });
    },
    stop: () => Promise.all([anthropic.close(), van.close()]),
  };
}

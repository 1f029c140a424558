// The same desk in LangGraph, after its guide "Thinking in LangGraph": a graph with a node for each step of a routine
// mail, and a tool loop for the agent. It is plain JavaScript, so that no loader counts towards its memory.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { ChatAnthropic } from '@langchain/anthropic';
import { tool } from '@langchain/core/tools';
import {
  Command,
  END,
  MessagesAnnotation,
  MessagesDeltaValue,
  START,
  StateGraph,
  StateSchema,
} from '@langchain/langgraph';
import { MongoDBSaver } from '@langchain/langgraph-checkpoint-mongodb';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { MongoClient } from 'mongodb-6';
import { createTransport } from 'nodemailer';
import PostalMime from 'postal-mime';
import { z } from 'zod';

const { MONGODB_URI, DATABASE, MODEL_URL, STORES, SMTP } = process.env;
const { firstPurpose, firstReading, firstTurn } = await (await fetch(MODEL_URL)).json();
const client = await MongoClient.connect(MONGODB_URI, { w: 'majority' });
const db = client.db(DATABASE);
for (const name of ['tickets', 'orders']) await db.collection(name).createIndex({ contact: 1 });
const transport = createTransport(JSON.parse(SMTP));

const handlers = {
  Get: ({ path }) => db.collection('pages').findOne({ _id: path }),
  Search: (_input, contact) => db.collection('tickets').find({ contact }).toArray(),
  Create: ({ node }, contact) => db.collection('tickets').insertOne({ ...JSON.parse(node), contact }),
  Reply: ({ body }, contact) => db.collection('replies').insertOne({ body, contact }),
};
const tools = firstTurn.tools
  .filter(({ name }) => name in handlers)
  .map(({ name, description, input_schema: schema }) => {
    const run = async (input, { configurable }) => JSON.stringify(await handlers[name](input, configurable.thread_id));
    return tool(run, { name, description, schema });
  });

const model = new ChatAnthropic({
  model: firstTurn.model,
  apiKey: 'none',
  anthropicApiUrl: MODEL_URL,
  maxTokens: 4000,
});
const agent = model.bindTools(firstTurn.tools);
const answering = (request) =>
  model.withStructuredOutput(request.output_config.format.schema, { method: 'jsonSchema' });
const [sorter, reader] = [answering(firstPurpose), firstReading && answering(firstReading)];
const fromUser = (words) => ({ role: 'user', content: [{ type: 'text', text: words }] });
const under = ({ system }, messages) => [{ role: 'system', content: system[0].text }, ...messages];

const checkpointer = new MongoDBSaver({ client, dbName: DATABASE });
await checkpointer.setup();
const state = STORES === 'deltas' ? new StateSchema({ messages: MessagesDeltaValue }) : MessagesAnnotation;
const byAgent = new StateGraph(state)
  .addNode('purpose', async ({ messages }) => {
    const { purpose } = (await sorter.invoke(under(firstPurpose, messages))).requests[0];
    const { content } = await handlers.Get({ path: 'Desk/Instructions' });
    return { messages: [fromUser(`The purpose is '${purpose}'. ${content.content}`)] };
  })
  .addNode('agent', async ({ messages }) => ({ messages: [await agent.invoke(under(firstTurn, messages))] }))
  .addNode('tools', new ToolNode(tools, { handleToolErrors: false }))
  .addEdge(START, 'purpose')
  .addEdge('purpose', 'agent')
  .addConditionalEdges('agent', toolsCondition)
  // As in Meshflow, the reply ends the run.
  .addConditionalEdges('tools', ({ messages }) => (messages.at(-1).name === 'Reply' ? END : 'agent'))
  .compile({ checkpointer });

const Routine = new StateSchema({
  mail: z.object({ from: z.string(), subject: z.string(), text: z.string() }),
  purpose: z.string().optional(),
  order: z.object({ product: z.string(), pieces: z.number() }).optional(),
  reference: z.string().optional(),
  sentId: z.string().optional(),
});
const routine = new StateGraph(Routine)
  .addNode('sort', async ({ mail }) => {
    const { requests } = await sorter.invoke(under(firstPurpose, [fromUser(mail.text)]));
    return { purpose: requests[0].purpose };
  })
  .addNode('read', async ({ mail }) => {
    const { values } = await reader.invoke(under(firstReading, [fromUser(mail.text)]));
    return { order: Object.fromEntries(values.map(({ field, value }) => [field, value])) };
  })
  .addNode(
    'findEarlier',
    async ({ mail, order }) => {
      const earlier = await db.collection('orders').findOne({ contact: mail.from, product: order.product });
      return new Command({ goto: earlier ? END : 'create' });
    },
    { ends: ['create', END] },
  )
  .addNode('create', async ({ mail, order }) => {
    const next = { upsert: true, returnDocument: 'after' };
    const { last } = await db.collection('counters').findOneAndUpdate({ _id: 'orders' }, { $inc: { last: 1 } }, next);
    await db.collection('orders').insertOne({ ...order, contact: mail.from, reference: `O-${last}` });
    return { reference: `O-${last}` };
  })
  .addNode('send', async ({ mail, order, reference }) => {
    const { messageId } = await transport.sendMail({
      ...{ from: 'desk@example.com', to: mail.from, subject: `Re: ${mail.subject}` },
      text: `Thank you. Your order of ${order.pieces} pieces of ${order.product} has the number ${reference}.`,
    });
    return { sentId: messageId };
  })
  .addEdge(START, 'sort')
  .addConditionalEdges('sort', ({ purpose }) => (purpose === 'order' ? 'read' : END))
  .addEdge('read', 'findEarlier')
  .addEdge('create', 'send')
  .compile({ checkpointer });

const server = createServer(async (request, response) => {
  const options = { configurable: { thread_id: randomUUID() }, durability: 'sync', recursionLimit: 100_000 };
  const { from, subject, text: body } = await PostalMime.parse(await text(request));
  if (request.url === '/routine') {
    response.end((await routine.invoke({ mail: { from: from.address, subject, text: body } }, options)).sentId);
  } else response.end((await byAgent.invoke({ messages: [fromUser(body)] }, options)).messages.at(-1).text);
});
server.listen(0, '127.0.0.1', () => console.log(`Listening at http://127.0.0.1:${server.address().port}`));

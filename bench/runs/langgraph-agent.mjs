// A minimal LangGraph agent for the same desk. It is plain JavaScript, so that no loader counts towards its memory.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { ChatAnthropic } from '@langchain/anthropic';
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, MessagesDeltaValue, START, StateGraph, StateSchema } from '@langchain/langgraph';
import { MongoDBSaver } from '@langchain/langgraph-checkpoint-mongodb';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { MongoClient } from 'mongodb-6';

const { MONGODB_URI, DATABASE, MODEL_URL, STORES } = process.env;
const { firstPurpose, firstTurn } = await (await fetch(MODEL_URL)).json();
const client = await MongoClient.connect(MONGODB_URI, { w: 'majority' });
const db = client.db(DATABASE);
await db.collection('tickets').createIndex({ contact: 1 });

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
const fromUser = (words) => ({ role: 'user', content: [{ type: 'text', text: words }] });
const under = ({ system }, messages) => [{ role: 'system', content: system[0].text }, ...messages];

const checkpointer = new MongoDBSaver({ client, dbName: DATABASE });
await checkpointer.setup();
const state = STORES === 'deltas' ? new StateSchema({ messages: MessagesDeltaValue }) : MessagesAnnotation;
const graph = new StateGraph(state)
  .addNode('purpose', async ({ messages }) => {
    const { purpose } = JSON.parse((await model.invoke(under(firstPurpose, messages))).text);
    const { content } = await handlers.Get({ path: 'Desk/Instructions' });
    return { messages: [fromUser(`The purpose is '${purpose}'. ${content.content}`)] };
  })
  .addNode('agent', async ({ messages }) => ({ messages: [await agent.invoke(under(firstTurn, messages))] }))
  .addNode('tools', new ToolNode(tools, { handleToolErrors: false }))
  .addEdge(START, 'purpose')
  .addEdge('purpose', 'agent')
  .addConditionalEdges('agent', toolsCondition)
  .addEdge('tools', 'agent')
  .compile({ checkpointer });

const server = createServer(async (request, response) => {
  const options = { configurable: { thread_id: randomUUID() }, durability: 'sync', recursionLimit: 100_000 };
  const { messages } = await graph.invoke({ messages: [fromUser(await text(request))] }, options);
  response.end(messages.at(-1).text);
});
server.listen(0, '127.0.0.1', () => console.log(`Listening at http://127.0.0.1:${server.address().port}`));

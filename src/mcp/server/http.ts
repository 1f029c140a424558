import type { IncomingMessage, ServerResponse } from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer } from './server.js';
import type { Session } from './session.js';

/** Stateless: each request gets a server of its own, so any process can answer it. */
export async function answerMcpRequest(
  req: IncomingMessage,
  res: ServerResponse,
  session: Session,
  maxRequestBodySize: number,
): Promise<void> {
  const server = createServer(session);
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true, maxRequestBodySize });
  res.once('close', () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(req, res);
}

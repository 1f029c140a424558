import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import { serve } from '../test/support/http-server.js';

/** It has booked before it answers, so a kill can fall in between. */
const ANSWER_MS = 20;

export interface Booking {
  subject: string;
  weight: number;
  at: number;
}

/** Another system, reached over MCP, and all that it was asked to book. */
export async function startCarrier(): Promise<{ url: string; bookings: Booking[]; stop(): Promise<void> }> {
  const bookings: Booking[] = [];
  const inputSchema = { subject: z.string(), weight: z.number() };
  const { url, close } = await serve(async (request, response) => {
    const server = new McpServer({ name: 'carrier', version: '1' });
    server.registerTool('book', { description: 'Books a lorry.', inputSchema }, (order) => {
      bookings.push({ ...order, at: Date.now() });
      return sleep(ANSWER_MS, { content: [{ type: 'text' as const, text: 'Booked.' }] });
    });
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.once('close', () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { url, bookings, stop: close };
}

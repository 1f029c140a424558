import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { ErrorCode, isJSONRPCRequest, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../common/errors.js';

export interface Relay {
  /** Posts one message to a server's `/mcp`. */
  post: (message: JSONRPCMessage) => Promise<Response>;
  /** Hears of faults that have no request to be the answer to. Stdout carries only the protocol. */
  report: (fault: string) => void;
}

/** Passes messages between stdio and the stateless HTTP endpoint, until stdin ends. */
export async function relayStdio({ post, report }: Relay): Promise<void> {
  const stdio = new StdioServerTransport();

  async function relay(message: JSONRPCMessage): Promise<void> {
    try {
      const response = await post(message);
      if (isJSONRPCRequest(message)) await stdio.send((await response.json()) as JSONRPCMessage);
    } catch (error) {
      if (!isJSONRPCRequest(message)) return report(messageOf(error));
      await stdio.send({
        jsonrpc: '2.0',
        id: message.id,
        error: { code: ErrorCode.InternalError, message: messageOf(error) },
      });
    }
  }

  stdio.onmessage = (message) => void relay(message);
  stdio.onerror = (error) => report(`A line on stdin is not a JSON-RPC message: ${error.message}`);
  await stdio.start();
}

import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { failure, MAX_REPLY_LENGTH } from '../../tools/replies.js';
import type { ToolResult } from '../../tools/tool.js';
import { isAnswer } from './connection.js';
import { NotSignedIn } from './oauth/failure.js';
import type { PoolOptions } from './pool.js';
import { withoutSecrets } from './secrets.js';

const NO_CONNECTION = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

export function resultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const whole = content.map(textOf).join('\n') || JSON.stringify(structuredContent) || 'The tool returned nothing.';
  const cut = `\n\n[Cut at character ${MAX_REPLY_LENGTH} of ${whole.length}.]`;
  const text = whole.length > MAX_REPLY_LENGTH ? whole.slice(0, MAX_REPLY_LENGTH) + cut : whole;
  return isError ? failure(text.startsWith('Error') ? text : `Error: ${text}`) : { text };
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[The file ${block.resource.uri} is not shown.]`;
    case 'resource_link':
      return `[${block.name}](${block.uri})`;
    default:
      return `[Content of type ${block.mimeType} is not shown.]`;
  }
}

/** The one place that decides whether a call that was sent and failed may have had its effect. */
export function failedCall(tool: string, error: unknown, reason: string): ToolResult {
  if (isAnswer(error) || wasTurnedAway(error)) return failure(`Error: ${tool} failed: ${reason}`);
  const summary =
    `It is unknown whether ${tool} took effect (${reason}). ` +
    'Check that in the other system before the call is made again.';
  return { ...failure(`Error: ${summary}`), handOver: summary, isUnknown: true };
}

export function wasTurnedAway(error: unknown): boolean {
  if (error instanceof NotSignedIn) return true;
  if (!(error instanceof StreamableHTTPError)) return NO_CONNECTION.includes(systemCodeOf(error) ?? '');
  const status = error.code ?? 0;
  return status >= 400 && status < 500 && status !== 408;
}

function systemCodeOf(error: unknown): string | undefined {
  const code = isObject(error) && isObject(error.cause) ? error.cause.code : undefined;
  return typeof code === 'string' ? code : undefined;
}

/** Servers echo what they refuse, and this text goes to models and logs. */
export function reasonOf(error: unknown, env: PoolOptions['env']): string {
  const status = error instanceof StreamableHTTPError ? `HTTP ${error.code}` : systemCodeOf(error);
  return withoutSecrets([status, messageOf(error)].filter(Boolean).join(': '), env).slice(0, 1000);
}

import type OpenAI from 'openai';
import { captionOf, type ShownFile } from '../files/shown-files.js';
import { describeFormat } from '../make-do.js';
import type { Message, ToolOffer } from '../model.js';
import type { Call } from '../provider.js';
import { filled, wellFormed } from '../wire.js';
import type { Dialect } from './dialect.js';
import { toolSchema } from './schemas.js';

type Prompt = Pick<OpenAI.ChatCompletionCreateParams, 'messages' | 'tools' | 'response_format' | 'reasoning_effort'>;
type Part = OpenAI.ChatCompletionContentPart;

const MAX_DESCRIPTION = 1024;

export function conversationPrompt({ request, files }: Call, dialect: Dialect): Prompt {
  const { tools, format } = request;
  const system = [
    request.system,
    ...tools.filter(isWordy).map(({ name, description }) => `The tool ${name}: ${description}`),
    format && dialect.isOpenModel ? describeFormat(format) : '',
  ]
    .filter((part) => part.trim())
    .join('\n\n');
  return {
    messages: [
      ...(system ? [{ role: 'system' as const, content: wellFormed(system) }] : []),
      ...request.messages.flatMap((message) => messagesOf(message, files)),
    ],
    ...(tools.length > 0 && { tools: tools.map((tool) => functionOf(tool, dialect)) }),
    ...(tools.length > 0 && dialect.toolsWithoutReasoning && { reasoning_effort: 'none' }),
    ...(format && {
      response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: format, strict: true } },
    }),
  };
}

const isWordy = ({ description }: ToolOffer): boolean => description.length > MAX_DESCRIPTION;

function functionOf(tool: ToolOffer, { plainSchemas }: Dialect): OpenAI.ChatCompletionTool {
  const description = isWordy(tool) ? 'The system prompt describes this tool.' : tool.description;
  const parameters = { properties: {}, ...toolSchema(tool.inputSchema, plainSchemas), type: 'object' };
  return { type: 'function', function: { name: tool.name, description, parameters } };
}

function messagesOf(message: Message, files: Call['files']): OpenAI.ChatCompletionMessageParam[] {
  if (message.role === 'assistant') {
    const { text, calls } = message;
    if (calls.length === 0) return [{ role: 'assistant', content: filled(text) }];
    const tool_calls = calls.map(({ id, name, input }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: JSON.stringify(input) },
    }));
    return [{ role: 'assistant', content: text.trim() ? wellFormed(text) : null, tool_calls }];
  }

  const { results = [], attachments = [], text = '' } = message;
  // The protocol has no mark for a call that failed.
  const answers = results.map(({ callId, text: result, isError }) => ({
    role: 'tool' as const,
    tool_call_id: callId,
    content: filled(isError && !/^Error\b/.test(result) ? `Error: ${result}` : result),
  }));
  const parts = [
    ...attachments.flatMap((file) => [...textParts(captionOf(file, files.get(file))), ...fileParts(files.get(file))]),
    ...textParts(text),
  ];
  if (parts.length === 0 && answers.length > 0) return answers;
  // Some servers take a list of parts only from a model that sees.
  const isText = parts.every((part) => part.type === 'text');
  return [...answers, { role: 'user', content: isText ? filled(parts.map((part) => part.text).join('\n\n')) : parts }];
}

const textParts = (text: string): Part[] => (text.trim() ? [{ type: 'text', text: wellFormed(text) }] : []);

function fileParts(file: ShownFile | undefined): Part[] {
  if (!file || file.kind === 'text') return [];
  return file.kind === 'picture'
    ? [{ type: 'image_url', image_url: { url: `data:${file.mediaType};base64,${file.base64}` } }]
    : [{ type: 'file', file: { filename: 'attachment.pdf', file_data: `data:application/pdf;base64,${file.base64}` } }];
}

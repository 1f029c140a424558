import { isObject, type JsonObject } from '../../common/json.js';
import type { NodeInput } from '../node.js';

const HEADER = /^\s*\/\/ *<meshweaver>(.*?)\/\/ *<\/meshweaver>[ \t]*\n*/is;

export function readCode(text: string, language: string, fileId: string): JsonObject {
  const [block = '', lines = ''] = HEADER.exec(text) ?? [];
  const header = (key: string): string | undefined =>
    new RegExp(`^[ \\t]*// *${key}:(.*)$`, 'im').exec(lines)?.[1]?.trim() || undefined;
  const id = header('Id');
  return {
    id,
    name: header('DisplayName') ?? id ?? fileId,
    nodeType: header('NodeType') ?? 'Code',
    content: { code: text.slice(block.length), language },
  };
}

/** The node as a source file, if it holds code. The caller has to check that this reads back as the same node. */
export function writeCode({ id, name, content }: NodeInput): string | undefined {
  if (!isObject(content) || typeof content.code !== 'string') return undefined;
  return name === id ? content.code : `// <meshweaver>\n// DisplayName: ${name}\n// </meshweaver>\n\n${content.code}`;
}

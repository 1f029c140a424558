import { z } from 'zod';
import { messageOf } from '../../common/errors.js';
import { sha256 } from '../../common/hash.js';
import type { ToolOffer } from '../../providers/model.js';
import type { Server } from './pool.js';
import { vetSchema } from './tool-schema.js';

const MAX_NAME = 64;
const MAX_DESCRIPTION = 2000;
const MAX_TOOLS = 200;

const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().nullish(),
  inputSchema: z.unknown().optional(),
  execution: z.object({ taskSupport: z.string().optional() }).nullish(),
});
type ListedTool = z.infer<typeof listedTool>;

export interface OutsideOffer extends ToolOffer {
  /** What the server calls it. */
  ownName: string;
}

/** The start of the names of a server's tools. No two servers share one, and none begins another. */
export function prefixOf({ id }: { id: string }): string {
  const isPlain = /^[a-z0-9-]+(_[a-z0-9-]+)*$/i.test(id) && id.length <= 40;
  return `${isPlain ? id : `${id.replace(/[^a-z0-9]/gi, '-').slice(0, 24)}-${sha256(id).slice(0, 6)}`}__`;
}

/** The listed tools that the node allows and a model can take, by name, so that prompts do not depend on their order. */
export function offersOf(server: Server, listed: unknown[]): { offers: OutsideOffer[]; warnings: string[] } {
  const readable = listed.flatMap((tool) => listedTool.safeParse(tool).data ?? []);
  const tools = [...new Map(readable.map((tool) => [tool.name, tool])).values()];
  const allowed = tools.filter(({ name }) => server.tools?.includes(name) ?? true);
  const unknown = (server.tools ?? []).filter((name) => !tools.some((tool) => tool.name === name));

  const offers: OutsideOffer[] = [];
  const warnings = unknown.map((name) => `${server.path} allows the tool '${name}', which the server does not list.`);
  if (readable.length < listed.length) warnings.push(`${server.path} lists malformed tools, which were left out.`);
  if (allowed.length > MAX_TOOLS) {
    warnings.push(`${server.path} has more than ${MAX_TOOLS} tools. Choose among them with content.tools.`);
  }
  for (const tool of allowed.sort((one, other) => (one.name < other.name ? -1 : 1)).slice(0, MAX_TOOLS)) {
    try {
      offers.push(offerOf(tool, nameOf(server, tool, tools)));
    } catch (error) {
      warnings.push(`The tool '${tool.name.slice(0, 128)}' of ${server.path} was left out: ${messageOf(error)}.`);
    }
  }
  return { offers, warnings };
}

function offerOf(tool: ListedTool, name: string): OutsideOffer {
  if (tool.execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task');
  const description = [...(tool.description?.trim() || tool.name)].slice(0, MAX_DESCRIPTION).join('');
  return { name, ownName: tool.name, description, inputSchema: vetSchema(tool.inputSchema) };
}

function nameOf(server: Server, { name }: ListedTool, all: ListedTool[]): string {
  const safe = safeName(name);
  const full = prefixOf(server) + safe;
  const clashes = safe !== name && all.some((other) => other.name !== name && safeName(other.name) === safe);
  return clashes || full.length > MAX_NAME ? `${full.slice(0, MAX_NAME - 9)}_${sha256(name).slice(0, 8)}` : full;
}

function safeName(name: string): string {
  return name.replace(/[^\w-]/g, '_');
}

import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import type { Scope } from './agent.js';
import { contentOf, serverContent, type ServerContent } from './content.js';
import { searchTiers, tiersOf, winnersOf } from './tiers.js';

const SECRET_NAME = /\$\{(MESHFLOW_SECRET_\w+)\}|\$?(MESHFLOW_SECRET_\w+)/g;
const CREDENTIAL = /authorization|cookie|token|secret|password|key$/i;

/** The `McpServer` nodes that apply, disabled ones too, without those that an override hides. */
export async function listServers(mesh: Mesh, scope: Scope): Promise<MeshNode[]> {
  const tiers = tiersOf('McpServer', scope);
  return winnersOf(await searchTiers(mesh, 'McpServer', tiers), tiers);
}

/** Throws `invalid_input` for a server that cannot be reached as written, or that stores a secret. */
export function readServer(node: MeshNode): ServerContent {
  const content = contentOf(node, serverContent);
  const fault = faultOf(content);
  if (fault) throw new MeshflowError('invalid_input', `${node.path}: ${fault}`);
  return content;
}

function faultOf({ url, command, headers = {}, oauth, enabled }: ServerContent): string | undefined {
  if (url && command) return 'give either content.url or content.command, not both.';
  if (oauth && !url) return 'content.oauth needs content.url.';
  if (oauth?.clientSecretEnv && !oauth.clientId) return 'content.oauth.clientSecretEnv needs content.oauth.clientId.';
  if (!url && !command && enabled !== false) return 'give content.url, or a content.command that the deployment names.';
  return (url && urlFault(url)) || Object.entries(headers).map(headerFault).find(Boolean);
}

export function urlFault(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) return 'content.url must be an http or https address.';
  if (url.username || url.password) return 'content.url must hold no credentials. Name a secret in content.headers.';
  return undefined;
}

export function headerFault([name, value]: [string, string]): string | undefined {
  const rest = value.replace(SECRET_NAME, '');
  const storesSecret = CREDENTIAL.test(name) && rest === value;
  return storesSecret || rest.includes('${')
    ? `content.headers.${name} must name an environment variable that starts with MESHFLOW_SECRET_, as in ` +
        '"Bearer ${MESHFLOW_SECRET_NAME}". Secrets are never stored in nodes.'
    : undefined;
}

/** The headers to send, with the named secrets filled in. */
export function headersOf(
  server: Pick<ServerContent, 'headers'>,
  env: Record<string, string | undefined>,
): Record<string, string> {
  const fill = (_written: string, braced?: string, bare?: string): string => {
    const name = braced ?? bare ?? '';
    const secret = env[name]?.trim();
    if (!secret)
      throw new MeshflowError('misconfigured', `${name} is not set. Add it to the deployment's environment.`);
    return secret;
  };
  const headers = Object.entries(server.headers ?? {});
  return Object.fromEntries(headers.map(([name, value]) => [name, value.replace(SECRET_NAME, fill)]));
}

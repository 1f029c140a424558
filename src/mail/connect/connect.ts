// Gives a mailbox its servers. Nothing is kept unless both let it in.
import { MeshflowError } from '../../common/errors.js';
import { requireAdmin, type Caller } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import { cleanPath, idOf, parentOf, partitionOf } from '../../mesh/paths.js';
import { isMailbox } from '../identity/mailbox-nodes.js';
import type { MailboxContent, OAuthSettings, ServerSettings } from '../mailbox.js';
import { checkConnection, type ConnectionCheck } from '../servers/check-connection.js';
import type { SignIn } from '../servers/sign-in.js';
import type { Vault } from '../servers/vault.js';
import type { ConnectionForm } from './connection-form.js';

export interface ConnectParts {
  store: MeshStore;
  vault: Vault;
  signIn: SignIn;
}

/** The client and the refresh token of a consent. */
export type Grant = Pick<OAuthSettings, 'provider' | 'clientId' | 'tenant' | 'tokenUrl'> & {
  clientSecret: string;
  refreshToken: string;
};

export async function connectMailbox(
  { store, vault, signIn }: ConnectParts,
  caller: Caller,
  form: ConnectionForm,
  grant?: Grant,
): Promise<ConnectionCheck> {
  const before = await storedMailbox(store, caller, form);
  const made: string[] = [];
  const keep = async (secret: string): Promise<string> => made[made.push(await vault.store(secret)) - 1] as string;
  try {
    const oauth = grant && (await settingsOf(grant, keep));
    const server = async <Settings extends ServerSettings>(
      { password, ...typed }: ServerSettings & { password?: string },
      { host, port, secure, user, passwordEnv, oauth: earlier, ...rest }: Partial<Settings> = {},
    ): Promise<ServerSettings> => {
      const isSame = host === typed.host && (user ?? before?.address) === (typed.user ?? form.address);
      const kept = isSame && { passwordEnv, oauth: earlier };
      return { ...rest, ...typed, ...(oauth ? { oauth } : password ? { passwordEnv: await keep(password) } : kept) };
    };
    const connection = {
      address: form.address,
      imap: form.imap && (await server(form.imap, before?.imap)),
      smtp: form.smtp && (await server(form.smtp, before?.smtp)),
    };
    const check = await checkConnection(signIn, connection);
    if (!check.ok) throw refusalOf(check);

    const [mesh, path] = [store.as(caller), cleanPath(form.path)];
    const node = { id: idOf(path), namespace: parentOf(path), name: form.address, nodeType: 'Mailbox' };
    await (before
      ? mesh.edit(path, (stored) => ({ ...stored, content: { ...(stored.content as object), ...connection } }))
      : mesh.create({ ...node, content: connection }));
    made.length = 0;
    await vault.remove(secretsOf(before).filter((name) => !secretsOf(connection).includes(name)));
    return check;
  } finally {
    await vault.remove(made);
  }
}

/** Refuses a form that could not be saved, before any server is asked. */
export async function storedMailbox(
  store: MeshStore,
  caller: Caller,
  { path, imap, smtp }: ConnectionForm,
): Promise<MailboxContent | undefined> {
  requireAdmin(caller, 'connect a mailbox');
  if (!imap && !smtp)
    throw new MeshflowError('invalid_input', 'Give the server for incoming mail, for outgoing mail, or both.');
  const space = partitionOf(cleanPath(path));
  if (!(await store.as(caller).get(space)))
    throw new MeshflowError('not_found', `There is no space ${space}. Make it first.`);
  const node = await store.as(caller).get<unknown>(cleanPath(path));
  if (!node || isMailbox(node)) return node?.content;
  throw new MeshflowError('already_exists', `${path} is no mailbox. Choose another path.`);
}

async function settingsOf(
  { clientSecret, refreshToken, ...client }: Grant,
  keep: (secret: string) => Promise<string>,
): Promise<OAuthSettings> {
  return { ...client, clientSecretEnv: await keep(clientSecret), refreshTokenEnv: await keep(refreshToken) };
}

function secretsOf({ imap, smtp }: Partial<MailboxContent> = {}): string[] {
  return [imap, smtp]
    .flatMap((server) => [server?.passwordEnv, server?.oauth?.clientSecretEnv, server?.oauth?.refreshTokenEnv])
    .filter((name) => name !== undefined);
}

function refusalOf(check: ConnectionCheck): MeshflowError {
  const faults = Object.entries({ Receiving: check.imap, Sending: check.smtp }).flatMap(([name, finding]) =>
    finding?.ok === false ? `${name}: ${finding.detail}` : [],
  );
  return new MeshflowError('invalid_input', `Nothing was saved. ${faults.join(' ')}`, { details: { check } });
}

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmod, chown, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ImapFlow } from 'imapflow';
import { quietPort } from '../../src/runtime/embedded/steady-port.js';

/** Every user name signs in with it, and has a mailbox of its own. */
export const IMAP_PASSWORD = 'dovecot-test-password';

const env = { PATH: `${process.env.PATH}:/usr/sbin` };
const NOBODY = 65534;

/** The configuration below is written for Dovecot 2.3, and 2.4 reads another format. */
export const hasDovecot = /^2\.3\./.test(spawnSync('dovecot', ['--version'], { env, encoding: 'utf8' }).stdout ?? '');

export type Dovecot = Awaited<ReturnType<typeof startDovecot>>;

interface Options {
  /** With it, the server takes XOAUTH2 too, and checks tokens there. */
  tokenInfoUrl?: string;
  /** With these files, it offers STARTTLS. */
  certificate?: { cert: string; key: string };
}

/** An IMAP server on loopback. */
export async function startDovecot(options: Options = {}) {
  const { tokenInfoUrl } = options;
  const folder = await mkdtemp(join(tmpdir(), 'dovecot-'));
  const port = await quietPort();
  const { uid, gid, username } = userInfo();
  // Dovecot refuses to handle mail as root.
  const owner = uid === 0 ? { uid: NOBODY, gid: NOBODY } : { uid, gid, username };
  await chmod(folder, 0o755);
  await mkdir(join(folder, 'mail'));
  await chown(join(folder, 'mail'), owner.uid, owner.gid);
  await writeFile(join(folder, 'oauth.conf'), `tokeninfo_url = ${tokenInfoUrl}\nusername_attribute = email\n`);
  await writeFile(join(folder, 'dovecot.conf'), configuration(folder, port, owner, options));
  const child = spawn('dovecot', ['-F', '-c', join(folder, 'dovecot.conf')], { env, stdio: 'ignore' });
  const exited = once(child, 'exit');

  async function connect(user: string): Promise<ImapFlow> {
    const auth = { user, pass: IMAP_PASSWORD };
    const client = new ImapFlow({ host: '127.0.0.1', port, auth, doSTARTTLS: false, logger: false });
    client.on('error', () => client.close());
    await client.connect();
    return client;
  }

  async function withClient<Result>(user: string, work: (client: ImapFlow) => Promise<Result>): Promise<Result> {
    const client = await connect(user);
    return work(client).finally(() => client.close());
  }

  while (!(await withClient('probe', async () => true).catch(() => false))) {
    if (child.exitCode !== null) {
      const log = await readFile(join(folder, 'log'), 'utf8').catch(() => '');
      throw new Error(`Dovecot did not start from ${folder}:\n${log}`);
    }
    await sleep(30);
  }

  return {
    port,
    connect,
    withClient,
    /** A Mailbox's `imap`, for a process that has `IMAP_PASSWORD` in MESHFLOW_SECRET_IMAP. */
    settings: (user: string) => ({ host: '127.0.0.1', port, secure: false, user, passwordEnv: 'MESHFLOW_SECRET_IMAP' }),
    deliver: (user: string, messages: (Buffer | string)[], mailbox = 'INBOX') =>
      withClient(user, async (client) => {
        for (const message of messages) await client.append(mailbox, message);
      }),
    count: (user: string, mailbox = 'INBOX') =>
      withClient(user, async (client) => (await client.mailboxOpen(mailbox, { readOnly: true })).exists),
    async stop() {
      child.kill();
      await exited;
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

function configuration(
  folder: string,
  port: number,
  { uid, gid, username }: { uid: number; gid: number; username?: string },
  { tokenInfoUrl, certificate }: Options,
): string {
  const hasOAuth = tokenInfoUrl !== undefined;
  const unprivileged = `
    default_login_user = ${username}
    default_internal_user = ${username}
    default_internal_group = ${spawnSync('id', ['-gn'], { encoding: 'utf8' }).stdout.trim()}`;
  const oauth = `
    passdb {
      driver = oauth2
      mechanisms = xoauth2
      args = ${folder}/oauth.conf
    }`;
  return `
    base_dir = ${folder}/run
    state_dir = ${folder}/state
    log_path = ${folder}/log
    protocols = imap
    listen = 127.0.0.1
    ${certificate ? `ssl_cert = <${certificate.cert}\nssl_key = <${certificate.key}` : 'ssl = no'}
    disable_plaintext_auth = no
    auth_mechanisms = plain ${hasOAuth ? 'xoauth2' : ''}
    auth_failure_delay = 0
    first_valid_uid = 1
    mail_location = maildir:~/Maildir
    mail_fsync = never
    mail_max_userip_connections = 100
    ${username ? unprivileged : ''}
    ${hasOAuth ? oauth : ''}
    passdb {
      driver = static
      args = password=${IMAP_PASSWORD}
    }
    userdb {
      driver = static
      args = uid=${uid} gid=${gid} home=${folder}/mail/%u allow_all_users=yes
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      inet_listener imap {
        port = ${port}
      }
      inet_listener imaps {
        port = 0
      }
    }
  `;
}

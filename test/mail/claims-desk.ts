import { ADMIN } from '../../src/mesh/caller.js';
import { startTestPlatform } from '../support/platform.js';
import { startSmtp } from '../support/smtp.js';
import { workAt } from '../support/work.js';

/** The insurance example on the built-in engine, with an SMTP server. */
export async function startClaimsDesk() {
  const [running, smtp] = await Promise.all([startTestPlatform(), startSmtp()]);
  const work = workAt(running.api);
  const admin = running.platform.store.as(ADMIN);
  let mailboxes = 0;
  return {
    ...running,
    ...work,
    smtp,
    contentOf: async (path?: string) => (await work.node(path!)).content,
    /** Another mailbox of the example, with the address of the first. Returns what posts to it. */
    async addMailbox(settings: Record<string, unknown> = {}) {
      const content = { address: 'claims@insurer.example', writes: ['Claim', 'Request'], smtp: smtp.settings };
      // With no model, a page that judges or has prose is reviewed unless its purpose is trusted.
      const sendFor = settings.replies === 'send' ? ['claim', 'inquiry', 'request'] : undefined;
      const node = { id: `desk${++mailboxes}`, namespace: 'Insurance/Mailbox', name: 'Desk', nodeType: 'Mailbox' };
      const { path } = await admin.create({ ...node, content: { ...content, sendFor, ...settings } });
      return (raw: Buffer) => work.postRaw(raw, 60, path);
    },
    stop: () => Promise.all([running.stop(), smtp.stop()]),
  };
}

import { MeshflowError } from '../common/errors.js';
import type { Mesh } from '../mesh/mesh.js';
import type { MeshNode } from '../mesh/node.js';
import { idOf, parentOf } from '../mesh/paths.js';
import { isOfType } from '../mesh/type-name.js';
import type { ThreadMail } from '../providers/model.js';
import type { EmailContent } from './email.js';

export type EmailNode = MeshNode<EmailContent> & { content: EmailContent };

const MAX_THREAD_LENGTH = 200;

export async function getEmail(mesh: Mesh, path: string): Promise<EmailNode> {
  const node = await mesh.get<EmailContent>(path);
  if (!node?.content || !isOfType(node, 'Email')) throw new MeshflowError('not_found', `There is no Email at ${path}.`);
  return node as EmailNode;
}

/** The thread in order of arrival, each mail followed by its replies, ending with the mail at `emailPath`. */
export async function readThread(mesh: Mesh, emailPath: string): Promise<ThreadMail[]> {
  const email = await getEmail(mesh, emailPath);
  // A thread takes the id of its first mail, which therefore needs no search.
  const earlier = idOf(email.content.threadPath) === email.id ? [] : await mailBefore(mesh, email);
  return [...earlier, email].map(({ content, path }) => ({ ...content, path }));
}

async function mailBefore(mesh: Mesh, email: EmailNode): Promise<EmailNode[]> {
  const { items } = await mesh.search<EmailContent>(
    `namespace:"${parentOf(email.path)}" nodeType:Email threadPath:"${email.content.threadPath}" ` +
      `(createdDate:<=${email.createdDate} OR direction:Outbound) sort:createdDate-desc`,
    { limit: MAX_THREAD_LENGTH },
  );
  const others = (items as EmailNode[]).filter(({ path }) => path !== email.path).reverse();
  const isOurOpening = ({ replyTo, status }: EmailContent): boolean =>
    !replyTo && status !== 'Draft' && status !== 'Failed';
  return others
    .filter(
      ({ content, createdDate }) =>
        content.direction === 'Inbound' || (isOurOpening(content) && createdDate <= email.createdDate),
    )
    .flatMap((mail) => [mail, ...others.filter(({ content }) => content.replyTo === mail.path)]);
}

import { z } from 'zod';
import { MeshflowError } from '../../common/errors.js';
import type { BuiltInType } from '../node-type.js';
import type { MeshNode } from '../node.js';
import { idOf, parentOf, samePath } from '../paths.js';
import { isOfType } from '../type-name.js';

export const GRANTS_SEGMENT = '_Access';
export const POLICY_ID = '_Policy';
export const TOKENS_NAMESPACE = 'Admin/_Token';

export const grantSchema = z.object({
  accessObject: z.string().min(1).describe("A user id, a group's path, Public or Anonymous"),
  displayName: z.string().optional(),
  roles: z.array(z.object({ role: z.enum(['Viewer', 'Editor', 'Admin']), denied: z.boolean().optional() })),
});

const cap = z.boolean().describe('False takes this permission from everybody below');

export const policySchema = z
  .object({
    read: cap,
    create: cap,
    update: cap,
    delete: cap,
    execute: cap,
    thread: cap,
    api: cap,
    publicRead: z.boolean().describe('Lets everybody read'),
    breaksInheritance: z.boolean().describe('Ignores grants from above'),
  })
  .partial();

export const membershipSchema = z.object({
  member: z.string().min(1).describe("A user id or a group's path"),
  displayName: z.string().optional(),
  groups: z.array(z.object({ group: z.string().min(1).describe("The group's path") })),
});

export const tokenSchema = z.object({
  tokenHash: z.string(),
  userId: z.string(),
  generation: z.int().optional().describe('How many people had this user id before its owner'),
  label: z.string(),
  createdAt: z.iso.datetime({ offset: true }),
  expiresAt: z.iso.datetime({ offset: true }).optional(),
  lastUsedAt: z.iso.datetime({ offset: true }).optional(),
  isRevoked: z.boolean().optional(),
});

function accessType(id: string, description: string, schema: z.ZodType): BuiltInType {
  return { id, content: { description, schema: z.toJSONSchema(schema) }, hiddenWhenConfined: true };
}

export const ACCESS_TYPES: BuiltInType[] = [
  {
    ...accessType('AccessAssignment', 'Roles of one subject, at {scope}/_Access/{subject}_Access.', grantSchema),
    check: (node) => checkPlace(node, `{scope}/${GRANTS_SEGMENT}/{subject}${GRANTS_SEGMENT}`),
  },
  {
    ...accessType('PartitionAccessPolicy', 'Limits on everybody below, at {scope}/_Policy.', policySchema),
    check: (node) => checkPlace(node, `{scope}/${POLICY_ID}`),
  },
  accessType('Group', 'A subject that stands for its members.', z.looseObject({})),
  accessType('GroupMembership', 'Puts a user or a group into groups.', membershipSchema),
  accessType('ApiToken', 'The hash of an API token.', tokenSchema),
];

/** Whether the node is of a type that has a say in who may do what. */
export function isAccessNode(node: MeshNode): boolean {
  return ACCESS_TYPES.some(({ id }) => isOfType(node, id));
}

/** What a grant or a policy at this path governs. Its place alone decides that, never its fields. */
export function governedScope(path: string): string | undefined {
  if (samePath(idOf(path), POLICY_ID)) return parentOf(path);
  return samePath(idOf(parentOf(path)), GRANTS_SEGMENT) ? parentOf(parentOf(path)) : undefined;
}

function checkPlace(node: MeshNode, place: string): void {
  const scope = governedScope(node.path);
  if (!scope) {
    const problem = `A node of type ${node.nodeType} belongs at ${place}, and the scope cannot be empty.`;
    throw new MeshflowError('invalid_input', problem);
  }
  if (!samePath(node.mainNode ?? '', scope)) {
    throw new MeshflowError('invalid_input', `The mainNode of ${node.path} must be its scope, '${scope}'.`);
  }
}

/** `message` is what a `notify` step says, and `autonomy` that a purpose may send, or no longer does. */
export const NOTICE_KINDS = ['assigned', 'urgent', 'approval', 'failed', 'overdue', 'message', 'autonomy'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

/** How a user wants each kind, under `notices` in their node. With `mail` it shows in the portal too. */
export type NoticeWay = 'mail' | 'portal' | 'off';

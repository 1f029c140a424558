// In a file of its own, so that the portal need not load the schemas of mail for it.
export const MAX_MESSAGE_BYTES = 50 * 1024 * 1024;

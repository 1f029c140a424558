import type { World } from './world.js';

/**
 * Who gets what they ask for. Everybody else must be refused, and change nothing.
 * A `read` shows the secret of `Lab` to those with a role there, and may answer others with nothing or a refusal.
 */
export type Rule = 'anyone' | 'any token' | 'read' | 'Viewer' | 'Editor' | 'admin';

/** A function can first set up what the request needs. */
export type Case<Request> = [Rule, Request | ((world: World) => Request | Promise<Request>)];

export type RouteRequest = RequestInit & { url: string; json?: unknown };
export type ToolArguments = Record<string, unknown>;

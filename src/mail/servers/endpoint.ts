import { isIPv4 } from 'node:net';
import type { ServerSettings } from '../mailbox.js';

export interface Endpoint {
  host: string;
  port: number;
  /** TLS from the first byte. */
  secure: boolean;
  /** Whether a plain connection must be upgraded before anything is said. Otherwise it never is. */
  needsStartTls: boolean;
}

export const IMAP_PORTS = { secure: 993, plain: 143 };
export const SMTP_PORTS = { secure: 465, plain: 587 };

export function endpointOf(settings: ServerSettings, ports: { secure: number; plain: number }): Endpoint {
  const { host } = settings;
  const secure = settings.secure ?? (settings.port ?? ports.secure) === ports.secure;
  const port = settings.port ?? (secure ? ports.secure : ports.plain);
  return { host, port, secure, needsStartTls: !secure && !isLoopback(host) };
}

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith('127.'));
}

/** Turns the usual faults of a connection into advice. */
export function connectionProblem({ host, port, secure }: Endpoint, reason: string): string {
  const advice: [RegExp, string][] = [
    [/ENOTFOUND|EAI_AGAIN/, 'Check the host name.'],
    [/wrong version number|packet length too long/i, 'This port does not start with TLS: set secure to false.'],
    [/certificate/i, 'Use the name on its certificate, or name your own authority in NODE_EXTRA_CA_CERTS.'],
    [/STARTTLS/i, 'Only a server on this machine may be used without TLS.'],
    [/greeting/i, secure ? 'Check the port.' : 'If this port starts with TLS, set secure to true.'],
  ];
  const remedy = advice.find(([sign]) => sign.test(reason))?.[1] ?? 'Check the host and port, and that it is running.';
  return `No connection to ${host}:${port} (${reason.trim()}). ${remedy}`;
}

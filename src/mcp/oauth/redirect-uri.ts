import { isLoopback } from '../../mail/servers/endpoint.js';

const MAX_LENGTH = 500;

/** What a browser or the system acts on by itself, as opposed to a scheme that an app has claimed. */
const NOT_AN_APP = new RegExp(
  '^(javascript|vbscript|data|file|filesystem|blob|about|view-source|jar|resource|intent|content|wss?|s?ftps?|smb|nfs|' +
    'ssh|telnet|ldaps?|gopher|mailto|tel|sms|urn|shell|search(-ms)?|ms-.*|microsoft-edge.*|x-safari-.*|googlechromes?|' +
    'chrome.*|edge|moz-.*|web\\+.*):$',
);

/** Why a code may not be sent there, worded to follow the address. */
export function redirectFault(uri: string): string | undefined {
  const url = URL.parse(uri);
  if (!url || uri.length > MAX_LENGTH) return `must be a whole address of ${MAX_LENGTH} characters at most`;
  if (uri.includes('#') || url.username || url.password) return 'must have no fragment and no credentials';
  const isAllowed = url.protocol === 'http:' ? isLoopback(url.hostname) : !NOT_AN_APP.test(url.protocol);
  return isAllowed ? undefined : "must be https, http on loopback, or of an app's own scheme";
}

/** Who gets the code, for a person. An app's scheme may be followed by any host, so that host says nothing. */
export function destinationOf(uri: string): string {
  const { protocol, hostname, host } = new URL(uri);
  if (!['http:', 'https:'].includes(protocol)) return `the app that opens ${protocol} links`;
  return isLoopback(hostname) ? `a program on your computer (${host})` : host;
}

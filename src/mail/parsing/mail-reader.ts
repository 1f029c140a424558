import { serveJobs } from '../../common/process-pool.js';
import type { Container } from './containers/index.js';
import type { Text } from './letter.js';

// Each job loads its own libraries, so that the first mail waits only for those that it needs.
const jobs = {
  parse: async (raw: Buffer) => (await import('./mime.js')).parseMail(raw),
  fromMsg: async (data: Buffer) => (await import('./containers/msg-as-mime.js')).msgAsMime(data),
  text: async (texts: Text[]) => (await import('./body.js')).readableText(texts),
  open: async (container: Container) => (await import('./containers/index.js')).open(container),
};

export type ReaderJobs = typeof jobs;

serveJobs(jobs);

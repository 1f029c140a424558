import { createApp } from '../http/app.js';
import { createPortal } from '../web/portal.js';
import type { Listener } from './listen.js';
import type { Platform } from './platform.js';
import type { Stoppable } from './teardown.js';

/** The ways in: HTTP, and the mailboxes. */
export function startServer(platform: Platform, listener: Listener): Stoppable {
  listener.serve(createApp(platform, { portal: createPortal }));
  const watcher = platform.mail.watch();
  return {
    async stop() {
      await Promise.all([listener.stop(), watcher.stop()]);
    },
  };
}

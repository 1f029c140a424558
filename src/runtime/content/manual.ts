import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { hasCode } from '../../common/errors.js';
import { SYSTEM } from '../../mesh/caller.js';
import type { MeshStore } from '../../mesh/mesh.js';
import type { NodeInput } from '../../mesh/node.js';
import { packagePath } from '../package-path.js';

const NAMESPACE = 'Doc';

/** Makes `Doc` say what this release's manual says. A page that a user has added or edited is left alone. */
export async function loadManual(store: MeshStore, folder = packagePath('docs')): Promise<void> {
  const mesh = store.as(SYSTEM);
  const files = (await readdir(folder)).filter((file) => file.endsWith('.md'));
  const pages = await Promise.all(files.map((file) => readPage(join(folder, file))));
  const { items: stored } = await mesh.search(`namespace:${NAMESPACE}`, { limit: 200 });

  const edited = new Set(stored.filter((node) => node.lastModifiedBy !== SYSTEM.userId).map((node) => node.id));
  await mesh.load(pages.filter((page) => !edited.has(page.id)));

  const dropped = stored.filter(({ id }) => !edited.has(id) && !pages.some((page) => page.id === id));
  for (const { path } of dropped) {
    await mesh.delete(path).catch((error: unknown) => {
      // Another server that starts at the same time was quicker.
      if (!hasCode(error, 'not_found')) throw error;
    });
  }
}

async function readPage(file: string): Promise<NodeInput & { id: string }> {
  const content = await readFile(file, 'utf8');
  const id = basename(file, '.md');
  return { namespace: NAMESPACE, id, name: /^# (.+)/.exec(content)?.[1] ?? id, nodeType: 'Markdown', content };
}

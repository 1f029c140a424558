import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { loadManual } from '../../src/runtime/content/manual.js';
import { openTestMesh } from '../support/mesh.js';
import { useWorkplace } from './support.js';

const { folder } = useWorkplace();
const write = (id: string, title: string) => writeFileSync(join(folder, `${id}.md`), `# ${title}\n`);

it("keeps Doc current with the manual, and leaves a user's edit alone", async () => {
  const { store, admin, close } = await openTestMesh();
  try {
    for (const id of ['same', 'changed', 'dropped', 'edited']) write(id, 'Old');
    await loadManual(store, folder);
    await admin.patch('Doc/edited', { name: 'Mine' });
    for (const id of ['changed', 'edited', 'added']) write(id, 'New');
    rmSync(join(folder, 'dropped.md'));
    await loadManual(store, folder);

    const { items } = await admin.search('namespace:Doc');
    const pages = items.map(({ id, name, version }) => `${id}: ${name} v${version}`);
    expect(pages.sort()).toEqual(['added: New v1', 'changed: New v2', 'edited: Mine v2', 'same: Old v1']);
  } finally {
    await close();
  }
});

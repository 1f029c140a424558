import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { RequestHandler } from 'express';
import { MeshflowError } from '../common/errors.js';

/** The same folder whether this file runs from `src` or from `dist`. */
const FOLDER = new URL('../../dist/web/assets/', import.meta.url);

export const ASSET_ROUTE = '/_assets/:version/:name';

export interface Assets {
  urlOf(name: string): string;
  serve: RequestHandler<{ version: string; name: string }>;
}

interface Build {
  version: string;
  files: Map<string, { plain: Buffer; gzipped: Buffer }>;
}

/** The browser's bundle, read at first use. Addresses hold its hash, so a browser may keep them for good. */
export function createAssets(): Assets {
  let loaded: Build | undefined;
  const build = (): Build => (loaded ??= readBuild());
  return {
    urlOf: (name) => `/_assets/${build().version}/${name}`,
    serve(req, res) {
      const { version, name } = req.params;
      const file = build().files.get(name);
      if (!file) throw new MeshflowError('not_found', `There is no asset ${name}. Reload the page.`);
      // During an upgrade, a page of the new build may ask a server of the old one.
      if (version === build().version) res.set('Cache-Control', 'public, max-age=31536000, immutable');
      res.type(extname(name)).vary('Accept-Encoding');
      if (req.acceptsEncodings('gzip')) res.set('Content-Encoding', 'gzip').send(file.gzipped);
      else res.send(file.plain);
    },
  };
}

function readBuild(): Build {
  if (!existsSync(FOLDER)) throw new MeshflowError('misconfigured', 'The portal is not built. Run `npm run build`.');
  const hash = createHash('sha256');
  const files: Build['files'] = new Map();
  for (const name of readdirSync(FOLDER).filter((file) => /\.(js|css)$/.test(file))) {
    const plain = readFileSync(new URL(name, FOLDER));
    hash.update(plain);
    files.set(name, { plain, gzipped: gzipSync(plain, { level: 9 }) });
  }
  return { version: hash.digest('hex').slice(0, 12), files };
}

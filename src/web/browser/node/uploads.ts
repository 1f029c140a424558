import { useLayoutEffect, useState } from 'preact/hooks';
import { checkEditBytes } from '../../../hindsight/file-limit.js';
import type { RehearsalRequest } from '../../../hindsight/reports.js';
import { fileApi } from '../addresses.js';
import { problemOf, request } from '../api/client.js';
import { refreshAll } from '../api/use-load.js';

export interface Upload {
  id: number;
  path: string;
  file: File;
  /** `taken`: the node has a file of this name, and the person must choose. */
  state: 'waiting' | 'taken' | 'failed';
  problem?: string;
}

export type Clash = 'ask' | 'replace' | 'keep both';

// They go on, one after another, whichever page is open.
const uploads = new Set<Upload>();
const redraws = new Set<() => void>();
let count = 0;
let line: Promise<unknown> = Promise.resolve();

addEventListener('beforeunload', (event) => uploads.size > 0 && event.preventDefault());

export function useUploads(path: string): Upload[] {
  const [, setTurn] = useState(0);
  useLayoutEffect(() => {
    const redraw = (): void => setTurn((turn) => turn + 1);
    redraws.add(redraw);
    return () => void redraws.delete(redraw);
  }, []);
  return [...uploads].filter((upload) => upload.path === path);
}

export function forget(upload: Upload): void {
  uploads.delete(upload);
  for (const redraw of redraws) redraw();
}

export function add(path: string, file: File): void {
  start({ id: ++count, path, file, state: 'waiting' }, 'ask');
}

export function start(upload: Upload, clash: Clash): void {
  const settle = (change: Partial<Upload>): void => {
    uploads.add(Object.assign(upload, change));
    for (const redraw of redraws) redraw();
  };
  settle({ state: 'waiting' });
  line = line
    .then(() => put(upload, clash))
    .then(
      () => forget(upload),
      (error) =>
        settle({ state: problemOf(error).status === 412 ? 'taken' : 'failed', problem: problemOf(error).detail }),
    )
    .finally(refreshAll);
}

/** The upload as a draft, with the type that it would be stored under. */
export async function draftOf({ path, file }: Upload): Promise<RehearsalRequest> {
  checkEditBytes(file.size);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
  const base64Content = url.slice(url.lastIndexOf(',') + 1);
  return { edits: [{ path, files: [{ name: file.name, base64Content, mediaType: file.type || undefined }] }] };
}

async function put({ path, file }: Upload, clash: Clash): Promise<void> {
  for (let copy = clash === 'keep both' ? 2 : 1; ; copy++) {
    const name = copy > 1 ? file.name.replace(/(\.[^.]*)?$/, `-${copy}$1`) : file.name;
    const headers: Record<string, string> = clash === 'replace' ? {} : { 'If-None-Match': '*' };
    try {
      return await request(fileApi(`${path}/content/${name}`), { method: 'PUT', body: file, headers });
    } catch (error) {
      if (clash !== 'keep both' || problemOf(error).status !== 412) throw error;
    }
  }
}

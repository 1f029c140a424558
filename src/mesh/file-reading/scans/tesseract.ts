import { execFile } from 'node:child_process';
import which from 'which';
import { MeshflowError } from '../../../common/errors.js';
import { SIGNALS_FROM_OUTSIDE } from '../../../common/process-pool.js';
import { pictureKindOf } from './picture-kind.js';

const LANGUAGES = ['eng', 'deu', 'fra', 'spa'];
const SECONDS = 60;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
/** Sauvola's method, which copes with the shadows on a photo of a page. */
const LOCAL_THRESHOLD = 'thresholding_method=2';

export interface Tesseract {
  path: string;
  languages: string[];
}

let known: Tesseract | undefined;

/** Nothing if it is not on the PATH, or has none of the languages. */
export async function findTesseract(): Promise<Tesseract | undefined> {
  const path = await which('tesseract', { nothrow: true });
  if (!path) return undefined;
  if (known?.path === path) return known;
  const installed = (await run(path, ['--list-langs']).catch(() => '')).split(/\s+/);
  const languages = LANGUAGES.filter((language) => installed.includes(language));
  return (known = languages.length > 0 ? { path, languages } : undefined);
}

/** Each word with its place and confidence, as tab-separated values. */
export function recognise({ path, languages }: Tesseract, picture: Uint8Array): Promise<string> {
  return runOn(picture, path, ['-l', languages.join('+'), '-c', LOCAL_THRESHOLD, '-c', 'tessedit_create_tsv=1']);
}

/** By how many degrees the picture seems to need turning clockwise, and whether it seems to hold Latin letters. */
export async function orientationOf(
  { path }: Tesseract,
  picture: Uint8Array,
): Promise<{ turn: number; isLatin: boolean }> {
  const options = ['--psm', '0', '-c', LOCAL_THRESHOLD, '-c', 'min_characters_to_try=10'];
  const report = await runOn(picture, path, options).catch((error: unknown) => {
    // It fails where it finds too few letters.
    if (error instanceof MeshflowError) throw error;
    return '';
  });
  return { turn: Number(/^Rotate: (\d+)/m.exec(report)?.[1] ?? 0), isLatin: report.includes('Script: Latin') };
}

async function runOn(picture: Uint8Array, path: string, options: string[]): Promise<string> {
  // It would take anything else for a list of files and URLs to read.
  if (!(await pictureKindOf(picture))) throw new Error('it is no picture');
  return run(path, ['stdin', 'stdout', '--dpi', '300', ...options], picture);
}

function run(path: string, args: string[], input?: Uint8Array): Promise<string> {
  const env = { OMP_THREAD_LIMIT: '1', TESSDATA_PREFIX: process.env.TESSDATA_PREFIX };
  const options = { env, timeout: SECONDS * 1000, killSignal: 'SIGKILL', maxBuffer: MAX_OUTPUT_BYTES } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(path, args, options, (cause, stdout) => {
      if (!cause) resolve(stdout);
      else if (cause.killed)
        reject(new MeshflowError('too_slow', `A page took more than ${SECONDS} s to read. Scan it again.`));
      else if (cause.syscall || SIGNALS_FROM_OUTSIDE.has(cause.signal ?? ''))
        reject(new MeshflowError('unavailable', 'tesseract did not start, or was stopped. Try again.', { cause }));
      else reject(new Error('tesseract failed on it', { cause }));
    });
    // If it ends before it has taken all, its exit status says why.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

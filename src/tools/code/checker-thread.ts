import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import ts from 'typescript';
import type { CheckerInput, Diagnostic } from './checker.js';
import type { Source } from './sources.js';

const MAX_DIAGNOSTICS = 100;
const LIBRARY_FILE = /^\/\.lib\/(lib(\.\w+)+\.d\.ts)$/;
const SEVERITIES = ['Warning', 'Error', 'Hidden', 'Info'] as const;

const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  strict: true,
  allowJs: true,
  allowImportingTsExtensions: true,
  noEmit: true,
  types: [],
};

const { sources, declarations } = workerData as CheckerInput;
const sourcesByFile = new Map(sources.map((source) => [fileOf(source), source]));
const texts = new Map([
  ['/.globals.d.ts', declarations],
  // A script has a scope of its own, in which it may await.
  ...sources.map((source) => [fileOf(source), source.code + (source.isExecutable ? '\n;export {};' : '')] as const),
]);

function fileOf({ path, language }: Source): string {
  return path.endsWith(`.${language}`) ? `/${path}` : `/${path}.${language}`;
}

/** The sources and the language's own declarations. No import or reference can lead to any other file. */
function readFile(file: string): string | undefined {
  const library = LIBRARY_FILE.exec(file)?.[1];
  const path = library && join(dirname(ts.getDefaultLibFilePath(OPTIONS)), library);
  return path && ts.sys.fileExists(path) ? readFileSync(path, 'utf8') : texts.get(file);
}

const host: ts.CompilerHost = {
  readFile,
  fileExists: (file) => texts.has(file),
  getSourceFile(file, version) {
    const text = readFile(file);
    return text === undefined ? undefined : ts.createSourceFile(file, text, version);
  },
  getDefaultLibFileName: () => '/.lib/lib.es2023.d.ts',
  getCurrentDirectory: () => '/',
  getCanonicalFileName: (file) => file,
  useCaseSensitiveFileNames: () => true,
  getNewLine: () => '\n',
  writeFile: () => undefined,
};

function describe({ code, category, messageText, file, start }: ts.Diagnostic): Diagnostic {
  return {
    id: `TS${code}`,
    severity: SEVERITIES[category],
    message: ts.flattenDiagnosticMessageText(messageText, '\n').slice(0, 1000),
    sourcePath: file && sourcesByFile.get(file.fileName)?.path,
    ...(start !== undefined && file?.getLineAndCharacterOfPosition(start)),
  };
}

const program = ts.createProgram([...texts.keys()], OPTIONS, host);
const files = program.getSourceFiles().filter(({ fileName }) => sourcesByFile.has(fileName));
const diagnostics = files.flatMap((file) => ts.getPreEmitDiagnostics(program, file));
parentPort?.postMessage(ts.sortAndDeduplicateDiagnostics(diagnostics).slice(0, MAX_DIAGNOSTICS).map(describe));

import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';

// A benchmark is a file here that runs when it is imported, and reads its own flags from the arguments after its name.
const folder = new URL('.', import.meta.url);
const names = readdirSync(folder).flatMap((file) => /^(?!main\.)(.+)\.ts$/.exec(file)?.[1] ?? []);
const [name = ''] = process.argv.splice(2, 1);

if (names.includes(name)) {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(`${name}: ${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, Node ${process.version}`);
  await import(new URL(`${name}.ts`, folder).href);
} else {
  console.error(`Usage: npm run bench -- NAME [flags], where NAME is one of: ${names.join(', ')}`);
  process.exitCode = 2;
}

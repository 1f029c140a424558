// Records what the version in package.json offers and stores, for every later version to be tested against.
import { homedir, hostname, tmpdir } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { VERSION } from '../../src/common/version.js';
import { packagePath } from '../../src/runtime/package-path.js';
import { SECRETS } from '../cases/homes.js';
import setUp from '../support/global-setup.mjs';
import tearDown from '../support/global-teardown.mjs';
import { startTestPlatform } from '../support/platform.js';
import { startScripted, type Scripted } from '../support/scripted.js';
import { isolatedEnv } from '../support/services.js';
import { until } from '../support/work.js';
import { askEverything } from './answers.js';
import { dumpDatabase } from './dump.js';
import { saveHistories } from './histories.js';
import { writeRelease, type Release } from './release.js';
import { workAtDesk } from './scenario-desk.js';
import { workWithEngine, workWithModel, type Landmarks } from './scenario.js';
import { readSurface, SETTINGS_FOR_ALL_TOOLS } from './surface.js';

await setUp();
try {
  const env = { ...(await isolatedEnv()), ...SETTINGS_FOR_ALL_TOOLS, ...SECRETS, MESHFLOW_LOG_LEVEL: 'silent' };
  const engine = await startTestPlatform({ env });
  const early = await workWithEngine(engine)
    .then(async (first) => ({ ...first, ...(await workAtDesk(engine)) }))
    .finally(() => engine.stop());
  const model = await startScripted({ env });
  const release = await workWithModel(model)
    .then((late) => collect(model, { ...early, ...late }))
    .finally(() => model.stop());
  refuseTracesOfThisMachine(release);
  writeRelease(VERSION, release);
  const { surface, histories, answers } = release;
  console.log(
    `Recorded ${VERSION}: ${surface.length} names, ${histories.length} histories, ${Object.keys(answers).length} answers.`,
  );
} finally {
  await tearDown();
}

async function collect({ platform, api, idle }: Scripted, landmarks: Landmarks): Promise<Release> {
  const { db, temporal } = platform.connections;
  await idle();
  // A workflow ends a moment after its run.
  const histories = await until(async () => {
    const saved = await saveHistories(temporal);
    const open = saved
      .filter(({ status, type }) => status === 'RUNNING' && type !== 'timer')
      .map(({ workflowId }) => workflowId);
    return isDeepStrictEqual(open, [landmarks.waiting.runId]) ? saved : undefined;
  });
  const answers = await askEverything(api, landmarks.deleted);
  return {
    surface: readSurface(platform.catalogue.all()),
    database: await dumpDatabase(db),
    histories,
    answers,
    landmarks,
  };
}

function refuseTracesOfThisMachine(release: Release): void {
  const texts: string[] = [];
  JSON.stringify(release, (_key, value) => {
    if (typeof value === 'string') texts.push(value, Buffer.from(value, 'base64').toString());
    return value;
  });
  for (const trace of [packagePath(''), `${homedir()}/`, `${tmpdir()}/`, `@${hostname()}`]) {
    const found = texts.find((text) => text.includes(trace));
    if (found) throw new Error(`The fixtures would hold ${trace}, in: ${found.slice(0, 300)}`);
  }
}

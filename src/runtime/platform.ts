import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { createActivities, type Activities } from '../activities/index.js';
import { AGENT_TYPES } from '../agents/index.js';
import { Cases } from '../cases/index.js';
import { openCaseRecords } from '../cases/records.js';
import { TRIGGER_TYPE } from '../cases/trigger-type.js';
import { CONNECTION_TYPE } from '../connections/connection-type.js';
import { OutsideServices } from '../connections/index.js';
import { openDesk, type Desk } from '../desk/index.js';
import { DailyBudgets } from '../execution/model/daily-budgets.js';
import { Throttle } from '../execution/model/throttle.js';
import { createHindsight, type Hindsight } from '../hindsight/index.js';
import { Proposals } from '../learning/proposals/index.js';
import { Autonomy } from '../learning/autonomy/index.js';
import { openTrials, type Trials } from '../learning/trials/trials.js';
import type { Place } from '../mail/inbound/placement.js';
import { createMail, MAIL_TYPES, type Mail } from '../mail/index.js';
import { createOutsideServers } from '../mcp/outside/index.js';
import { ServerConnections } from '../mcp/outside/oauth/connections.js';
import { prefixOf } from '../mcp/outside/offers.js';
import type { MeshStore } from '../mesh/mesh.js';
import { openMesh } from '../mesh/open-mesh.js';
import { retentionChore } from '../privacy/retention.js';
import { Reviews } from '../review/reviews.js';
import { knowingTools } from '../rules/check.js';
import { leaversChore } from '../runs/leavers.js';
import type { Ledger } from '../runs/ledger.js';
import { createMailRuns, type MailRuns } from '../runs/mail-runs.js';
import { THREAD_TYPES } from '../runs/node-types.js';
import { createRuns, openRunParts } from '../runs/create-runs.js';
import type { Runs } from '../runs/run-service.js';
import { builtInTools } from '../tools/built-in-tools.js';
import { createCatalogue, type Catalogue } from '../tools/catalogue.js';
import type { ImportParts } from '../tools/records/index.js';
import type { Tool } from '../tools/tool.js';
import { startChores } from './chores.js';
import type { Connections } from './connect.js';
import { DiskWatch } from './disk-watch.js';
import { endingReplacedWorkflows, migrate, MIGRATIONS, pendingMigrations } from './migrations/index.js';
import type { Settings } from './settings.js';
import type { Stoppable } from './teardown.js';

export const PLATFORM_TYPES = [...AGENT_TYPES, ...MAIL_TYPES, ...THREAD_TYPES, TRIGGER_TYPE, CONNECTION_TYPE];

export interface PlatformOptions {
  settings: Settings;
  connections: Connections;
  logger: Logger;
  /** Offered besides the built-in tools. */
  tools?: Tool[];
}

export interface Platform extends Omit<PlatformOptions, 'tools'> {
  store: MeshStore;
  runs: Runs;
  ledger: Ledger;
  reviews: Reviews;
  mail: Mail;
  mailRuns: MailRuns;
  cases: Cases;
  desk: Desk;
  autonomy: Autonomy;
  outsideServices: OutsideServices;
  serverConnections: ServerConnections;
  startAfterImport: ImportParts['startAfterImport'];
  hindsight: Hindsight;
  proposals: Proposals;
  trials: Trials;
  catalogue: Catalogue;
  activities: Activities;
  disks: DiskWatch;
  /** Ends the workflows whose place a migration has given to new ones, as far as Temporal answers. */
  endReplacedWorkflows(): Promise<void>;
  /** Starts the chores that finish whatever a crash or an outage left undone. */
  startBackground(): void;
  close(): Promise<void>;
}

/** The composition root: the one place where the parts are made and handed to each other. */
export async function createPlatform({
  settings,
  connections,
  logger,
  tools = [],
}: PlatformOptions): Promise<Platform> {
  const { db, temporal } = connections;
  const { env, providers, defaultBudget, compactAtTokens } = settings;
  const { taskQueue, uiUrl, namespace } = settings.temporal;

  const isOutOfDate = (await pendingMigrations(db, MIGRATIONS)).length > 0;
  const toolNames: string[] = [];
  const builtInTypes = knowingTools(PLATFORM_TYPES, { names: toolNames, prefixOf });
  const store = await openMesh({ db, builtInTypes, embedder: providers.embedder, logger });
  if (isOutOfDate) await migrate({ db, store, logger }, MIGRATIONS);
  const workflowsUrl = uiUrl && `${uiUrl}/namespaces/${namespace}/workflows`;
  const parts = await openRunParts({
    db,
    store,
    temporal,
    taskQueue,
    workflowsUrl,
    providers,
    heldUpMinutes: settings.heldUpMinutes,
    restoredAt: settings.restoredAt,
    logger,
  });
  const mailRuns = createMailRuns(parts);
  // Mail and cases need each other, and neither asks the other anything until both are made.
  const place: Place = (...mail) => cases.place(...mail);
  const mail = await createMail({
    store,
    db,
    runs: mailRuns,
    place,
    env,
    encryptionKey: settings.encryptionKey,
    restoredAt: settings.restoredAt,
    logger,
  });
  const cases: Cases = await Cases.open({ ...parts, ...(await openCaseRecords(db)), db, store, mail, logger }, env);
  const outsideServices = new OutsideServices(db, store, env);
  const baseUrl = settings.baseUrl ?? '';
  const desk = await openDesk({ ...parts, db, store, mail, outsideServices, logger, baseUrl });
  const autonomy = await Autonomy.open(desk);
  const startAfterImport: Platform['startAfterImport'] = (caller, skill, paths) =>
    parts.starter.startAfterImport(caller, randomUUID(), skill, paths);
  const runs = createRuns(parts, mail.fetchAgain);
  const reviews = new Reviews({ ...parts, store, mail, cases, defaultBudget, logger });
  const past = { ...parts, store, mail, cases, defaultBudget };
  const hindsight = createHindsight(past, {
    settle: (run) => reviews.settle(run),
    proposalBehind: (version) => proposals.behind(version),
  });
  const proposals: Proposals = await Proposals.open(db, {
    ...{ ...past, logger },
    rehearsals: hindsight.rehearsals,
    dailyBudgetUsd: settings.learningBudgetUsd,
  });
  const trials = await openTrials({ ...past, db });
  const serverConnections = new ServerConnections(db, store, env, settings.encryptionKey);
  const { accessTokens } = serverConnections;
  const outside = createOutsideServers({ store, env, accessTokens, commands: settings.mcpCommands, logger });
  const catalogue = createCatalogue([
    ...builtInTools({ ...parts, runs, store, hindsight, startAfterImport, snowflake: settings.snowflake }),
    proposals.tool,
    ...tools,
  ]);
  toolNames.push(...catalogue.all().map(({ name }) => name));
  const services = {
    ...{ ...parts, store, catalogue, outside, outsideServices, mail, cases, defaultBudget, compactAtTokens },
    registeredTools: tools.map(({ name }) => name),
    throttle: new Throttle(db),
    dailyBudgets: new DailyBudgets(mail, settings.dailyBudgetUsd),
    desk,
    baseUrl,
  };

  const disks = new DiskWatch(db, logger, settings.dataFolder);
  const endReplacedWorkflows = endingReplacedWorkflows(db, parts.workflows);
  let chores: Stoppable | undefined;
  return {
    ...{ settings, connections, logger, store, runs, reviews, mail, mailRuns, hindsight, catalogue },
    ...{ disks, cases, proposals, trials, autonomy, desk, outsideServices, serverConnections, startAfterImport },
    ledger: parts.ledger,
    activities: createActivities(services, hindsight, trials.rounds, logger),
    endReplacedWorkflows,
    startBackground() {
      chores ??= startChores(logger, {
        runs: () => parts.dispatcher.sweep(),
        replacedWorkflows: endReplacedWorkflows,
        heldUp: () => parts.heldUp.sweep(),
        folderDisk: () => disks.lookAtFolder(),
        mongoDbDisk: () => disks.lookAtMongoDb(),
        leavers: leaversChore(store, parts),
        jobs: () => parts.jobs.sweep(),
        reviews: () => reviews.sweep(),
        autonomy: () => autonomy.sweep(),
        mail: () => mail.sweep(),
        mesh: () => store.repair(),
        statistics: () => parts.statistics.sweep(),
        retention: retentionChore({ ...desk, cases, proposals }),
        proposals: proposals.chore,
        ...store.passageIndex.chores,
        ...cases.chores,
        ...desk.chores,
      });
    },
    async close() {
      store.passageIndex.stop();
      proposals.stop();
      await chores?.stop();
      await outside.close();
    },
  };
}

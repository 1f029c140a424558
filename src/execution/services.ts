/** All that carrying out a run needs. */
export interface Services extends RunParts {
  store: MeshStore;
  /** Without one, the word matcher reads mail, and prose goes to a person. */
  model?: Model;
  catalogue: Catalogue;
  /** The names of the deployment's own tools, which agents list as plugins. */
  registeredTools: string[];
  outside: OutsideServers;
  mail: Mail;
  throttle: Throttle;
  dailyBudgets: DailyBudgets;
  baseUrl: string;
  defaultBudget: Budget;
  compactAtTokens: number;
}

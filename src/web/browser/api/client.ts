export interface Problem {
  code: string;
  detail: string;
  status?: number;
  place?: string;
  /** Each mistake in a page's steps. */
  faults?: { place: string; message: string }[];
}

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export interface Items<Item> {
  items: Item[];
  next?: string;
}

interface Options {
  method?: string;
  json?: unknown;
  body?: Blob;
  headers?: Record<string, string>;
}

const UNREACHABLE = { code: 'unavailable', detail: 'The server does not answer. Check your connection and try again.' };

/** Calls the REST API with the cookie. With a body, the method is POST unless another is named. */
export async function request<Answer>(url: string, { method, json, body, headers }: Options = {}): Promise<Answer> {
  const payload = json === undefined ? body : new Blob([JSON.stringify(json)], { type: 'application/json' });
  const response = await fetch(url, { method: method ?? (payload ? 'POST' : 'GET'), body: payload, headers }).catch(
    () => {
      throw new ApiError(UNREACHABLE);
    },
  );
  if (response.ok) return (response.status === 204 ? undefined : await response.json()) as Answer;
  const isProblem = response.headers.get('content-type')?.includes('problem+json');
  throw new ApiError(isProblem ? ((await response.json()) as Problem) : UNREACHABLE);
}

export const post = <Answer>(url: string, json: unknown = {}): Promise<Answer> => request(url, { json });

/** Gives the text of a tool's reply, and throws if the call failed. */
export async function callTool(name: string, input: object): Promise<string> {
  const { text, isError } = await post<{ text: string; isError: boolean }>(`/api/tools/${name}`, input);
  if (isError) throw new ApiError({ code: 'invalid_input', detail: text.replace(/^Error: /, '') });
  return text;
}

export function problemOf(error: unknown): Problem {
  return error instanceof ApiError ? error.problem : { code: 'internal', detail: String(error) };
}

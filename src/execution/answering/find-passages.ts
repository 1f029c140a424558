// Finds the passages that an answer may rest on.
import { isRefusal, MeshflowError } from '../../common/errors.js';
import type { Mesh } from '../../mesh/mesh.js';
import { MAX_PASSAGES, MAX_QUERY_CHARACTERS, type Passage } from '../../mesh/passage.js';
import { placeOfPassage } from '../../mesh/passages/wording.js';
import { idOf, joinPath } from '../../mesh/paths.js';
import { engineOf, type Models } from '../../providers/model.js';
import { searchingQuestion, wordsAsked } from '../../reading/index.js';
import type { Course } from '../course.js';
import { askQuestion } from '../model/ask-question.js';
import type { Matter } from '../page-effects.js';
import { fingerprintOf } from '../recording.js';

/** With the prompts and a mail of usual length, an answer then costs under 6,000 tokens. */
const ROOM = { passages: 8_000, headings: 3_500 };
const FOR_A_PERSON = 5;
const FOR_EACH_SEARCH = 12;
const OUTPUT_TOKENS = 2_000;
const LABEL = 'Search the documents';

export interface Found {
  passages: Passage[];
  /** The files there that could not be read whole, each with the reason. */
  unread: string[];
  /** There is no text at all that it could have found. */
  isEmpty?: boolean;
}

/** What the documents hold: all of it if it fits a prompt, and else their headings. */
type Overview = Found & { headings?: string[] };

export async function passagesForPerson(course: Course, key: string, matter: Matter, from: string): Promise<Found> {
  return lookUp(course, `${key}/passages`, from, async (mesh) => {
    const options = { basePath: from, limit: FOR_A_PERSON, toQuote: true };
    const question = await questionOf(matter);
    return { passages: question ? await mesh.passages(question, options) : [] };
  });
}

/** A sender seldom uses the documents' words, or even their language, so the model first says what to look for. */
export async function passagesForModel(
  course: Course,
  key: string,
  matter: Matter,
  { from, models }: { from: string; models: Models },
): Promise<Found> {
  const options = { basePath: from, toQuote: true };
  const overview: Overview = await lookUp(course, `${key}/overview`, from, async (mesh) => {
    const all = await mesh.passages('', { ...options, limit: MAX_PASSAGES });
    const isSmall = all.length < MAX_PASSAGES && fitting(all).length === all.length;
    return isSmall ? { passages: all } : { passages: [], headings: headingsOf(all) };
  });
  const { headings } = overview;
  if (!headings) return overview;

  const { post, among } = matter;
  const label = 'Choose words to search for';
  const chosen = await askQuestion<string[], { searches: string[] }>(course, {
    ...{ key: `${key}/words`, label, kind: 'reading', models, tier: 'light', outputTokens: OUTPUT_TOKENS },
    // Without the headings, so that a rehearsal of a new edition looks for the same.
    fingerprint: () =>
      fingerprintOf({ label, from, among }, idOf(post.thread.at(-1)?.path ?? ''), engineOf(models, 'light')),
    question: async () => searchingQuestion({ post: await post.whole(), among, headings }),
    toEntry: (searches) => ({ shown: { kind: 'reading', label, text: searches.join('\n') }, data: { searches } }),
  });
  return lookUp(course, `${key}/passages`, from, async (mesh) => {
    const searches = [...('failure' in chosen ? [] : chosen.searches), await questionOf(matter)].filter(Boolean);
    const lists = await Promise.all(
      searches.map((search) => mesh.passages(search, { ...options, limit: FOR_EACH_SEARCH })),
    );
    const inTurn = Array.from({ length: FOR_EACH_SEARCH }, (_, rank) =>
      lists.flatMap((list) => list[rank] ?? []),
    ).flat();
    return {
      passages: fitting([...new Map(inTurn.map((one) => [`${one.path} ${one.file} ${one.index}`, one])).values()]),
    };
  });
}

async function questionOf({ post, among }: Matter): Promise<string> {
  return wordsAsked({ post: await post.whole(), among }).slice(0, MAX_QUERY_CHARACTERS);
}

async function lookUp<Data extends Pick<Overview, 'passages' | 'headings'>>(
  course: Course,
  key: string,
  from: string,
  find: (mesh: Mesh) => Promise<Data>,
): Promise<Data & Found> {
  const { data } = await course.enter<(Data & Found) | { fault: string }>(
    key,
    { label: LABEL, pace: 'slow' },
    async () => {
      const { mesh, searched } = course.session({ isBrief: true, isStep: true });
      try {
        const found = await find(mesh);
        const passages = found.passages.map(({ score, ...passage }: Passage & { score?: number }) => passage);
        const isEmpty =
          !found.headings &&
          passages.length === 0 &&
          (await mesh.passages('', { basePath: from, toQuote: true, limit: 1 })).length === 0;
        const unindexed = await mesh.unindexed({ basePath: from, toQuote: true, limit: FOR_A_PERSON });
        const unread = unindexed.map(
          ({ path, file, reason }) => `${joinPath(path, file && 'content', file)}: ${reason}`,
        );
        const read = [
          ...new Map([...passages, ...unindexed].map(({ path, version }) => [path, { path, version }])).values(),
        ];
        const text = [...passages.map(placeOfPassage), ...unread].join('\n') || 'No passage was found.';
        const shown = found.headings ? undefined : ({ kind: 'reading', label: LABEL, input: from, text } as const);
        return { shown, data: { ...found, passages, unread, isEmpty }, read, searched };
      } catch (error) {
        if (!isRefusal(error)) throw error;
        return { data: { fault: error.message } };
      }
    },
  );
  if ('fault' in data) throw new MeshflowError('invalid_input', `the documents could not be searched. ${data.fault}`);
  return data;
}

function fitting(passages: Passage[]): Passage[] {
  let room = ROOM.passages;
  // Each comes with its id and the name of its document.
  return passages.filter(({ text, file, name }) => (room -= text.length + (file ?? name).length + 25) >= 0);
}

/** Spread evenly over the documents, if not all fit. A passage with no heading is known by its first words. */
function headingsOf(passages: Passage[]): string[] {
  const all = [
    ...new Set(
      passages.flatMap(({ name, heading, text }) => [name, ...(heading?.split(' › ') ?? [text.slice(0, 60)])]),
    ),
  ];
  const every = Math.ceil(all.join('; ').length / ROOM.headings);
  return all.filter((_, at) => at % every === 0);
}

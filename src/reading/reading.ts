// What is asked of a reader of mail, and what it answers. A model and the word matcher answer in the same shapes.
import type { JsonObject } from '../common/json.js';
import type { TypeContent } from '../mesh/node-type.js';
import type { Attachment, ThreadMail, TurnRequest } from '../providers/model.js';

/** The text of a file that came with the thread. */
export interface Document {
  /** The file's own path, below that of its mail. */
  path: string;
  name: string;
  text: string;
  /** The file holds more than this. */
  isCut: boolean;
  /** A table of one row, as lines of `Label: value`. */
  isForm?: boolean;
  /** It was read by OCR, so any letter or digit may be wrong. */
  isScanned?: boolean;
}

/** A thread with its files, as far as they can be read. */
export interface Post {
  /** Oldest first, ending with the mail at hand. */
  thread: ThreadMail[];
  documents: Document[];
  /** Photos and scans that are not among the documents, which only a model can look at. */
  pictures: (Attachment & { path: string })[];
}

export interface SortingTask {
  post: Post;
  purposes: { id: string; description: string; examples: string[] }[];
  /** How the thread's last run went, if there was one. */
  earlier?: { purpose?: string; wroteRecords: boolean };
  /** What kind of mail for many it is, if its headers say so. */
  bulk?: string;
}

/** One thing that a mail asks for. */
export interface Request {
  /** Absent if none fits. */
  purpose?: string;
  /** The passages of the mail that belong to this request alone. Empty if it is the whole mail. */
  words: string[];
  reason: string;
  /** Why a person should check it, if the word matcher has sorted it on little. */
  doubts?: string[];
}

export interface Judge {
  ask: string;
  examples?: string[];
  choices?: string[];
}

export interface Prose {
  path: string;
  text: string;
}

export interface ReadingTask {
  post: Post;
  /** Set if the mail holds several requests. One is read from its own words and those that none has for itself. */
  among?: { own: Request; others: Request[] };
  /** What earlier mail said is on record, so values come from the last mail alone. */
  onlyNews?: boolean;
  /** By the name that the `extract` step gives. */
  extracts: Record<string, TypeContent>;
  judges: Record<string, Judge>;
  /** Guides the reading. */
  prose: Prose[];
  /** Whether to say, too, if the prose sends this mail to a person. */
  asksVeto: boolean;
}

/** Where a value stands. */
export interface Source {
  /** As they stand in the mail or the file. For a picture, as the model read them there. */
  words: string;
  /** The path of the file, unless the words are in the text of a mail. */
  file?: string;
  /** Code could not read the value back from the words. */
  isWorkedOut?: boolean;
}

export interface Extraction {
  values: JsonObject;
  /** For each of the values. */
  sources: Record<string, Source>;
  /** The required fields that have no value, without those that the mesh assigns. */
  missing: string[];
  /** The same fields, in words for the sender. */
  missingTitles: string[];
  /** The thread was complete and answered before its last mail, which changes nothing. */
  isRepeat: boolean;
}

export interface Judgement {
  /** Absent if the word matcher was given choices. */
  value?: boolean | string;
  /** The words of the mail that decide it, if any do. */
  words?: string;
}

/** Why a person has to read or judge it instead. */
export interface Abstention {
  fault: string;
}

export interface Reading {
  /** One for each of the task's, as are the judgements. */
  extractions: Record<string, Extraction | Abstention>;
  judgements: Record<string, Judgement | Abstention>;
  /** Why the prose sends the mail to a person, if it does. */
  veto?: string;
  /** The paths of the documents that were read whole. */
  filesRead: string[];
}

/** One call to a model. `read` checks the text of its answer, and gives undefined if it is not of the form asked for. */
export interface Question<Answer> {
  request: Pick<TurnRequest, 'system' | 'messages' | 'format'>;
  read(text: string): Answer | undefined;
}

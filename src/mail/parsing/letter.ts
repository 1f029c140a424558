export interface Part {
  name?: string;
  mediaType: string;
  data: Buffer;
  /** Why what it holds cannot be known, in words for a clerk that follow its name: "is a zip file with a password". */
  unreadable?: string;
  /** A container, a signature or an attached message, whose whole content is in the message's `body` and `parts`. */
  isUnpacked?: boolean;
  /** The HTML can refer to it, as it does to a logo. */
  isEmbedded?: boolean;
}

/** A file as its sender labelled it. */
export interface Enclosure {
  name?: string;
  mediaType?: string;
  data: Buffer;
  isEmbedded?: Part['isEmbedded'];
  /** Another message, in a format that otherwise wraps the sender's own. */
  isForwarded?: boolean;
}

/** One text, in the forms that its sender gave it. */
export interface Text {
  plain?: string;
  html?: string;
}

export interface Heading {
  from?: string;
  date?: string;
  subject?: string;
}

/** What a message or a container holds, before its own files are opened. */
export interface Letter extends Text {
  /** Only another message has one. Without it, the text is the sender's own. */
  heading?: Heading;
  files: Enclosure[];
}

/** How much more the containers of one message may unpack to. */
export interface Room {
  bytes: number;
  files: number;
}

export const PAST_LIMIT = 'unpacks to more than the limit of 100 MB or 1,000 files for one message';
export const FULL_ROOM: Room = { bytes: 100 * 1024 * 1024, files: 1000 };

/** What a container holds, why that cannot be known, or what kind of document it turned out to be instead. */
export type Opened = { letter: Letter; mediaType?: string } | { unreadable: string } | { document: string | undefined };

// What is kept of the words that tesseract reports. It finds some in any brick wall, but is not sure of them.
import type { PageOfRuns, Run } from '../markdown/lines.js';

const LEVEL = { page: '1', word: '5' };
/** Confidences run from 0 to 100. */
const SURE = 80;
const LEAST_FOR_LINE = 55;
/** The letters and digits in sure words that a page needs, and their share of all. */
const EVIDENCE = { characters: 8, share: 0.3 };
/** The height of a word says little of its font, so only a line that is this much taller counts as larger. */
const LARGER = 1.35;
const USUAL_SIZE = 11;
const WORDS_IN_A_LINE_OF_PROSE = 5;

interface Word {
  text: string;
  confidence: number;
  left: number;
  top: number;
  width: number;
  height: number;
}

interface Line {
  block: string;
  words: Word[];
  y: number;
  size: number;
}

/** Without runs if the picture holds no real text. */
export function legibleWords(tsv: string): PageOfRuns {
  const rows = rowsOf(tsv);
  const height = Number(rows.find(([level]) => level === LEVEL.page)?.[9] ?? 0);
  const all = linesIn(rows);
  const words = all.flatMap((line) => line.words);
  const sure = lengthOf(words.filter(isSure));
  if (sure < Math.max(EVIDENCE.characters, EVIDENCE.share * lengthOf(words))) return { height, runs: [] };

  const lines = all.filter(isLegible);
  const usual = quantile(
    lines.flatMap(({ words, size }) => words.map(() => size)),
    0.5,
  );
  // Pages are scanned at different sizes, and have to be compared.
  const scale = USUAL_SIZE / (usual || 1);
  const runs = inRows(lines).flatMap((row) =>
    row.flatMap(({ words, size }) =>
      words.map(({ text, left, width }): Run => {
        const look = { size: size > LARGER * usual ? size * scale : USUAL_SIZE, isBold: false };
        return {
          text: ` ${text}`,
          left: left * scale,
          right: (left + width) * scale,
          y: (row[0]?.y ?? 0) * scale,
          ...look,
        };
      }),
    ),
  );
  return { height: height * scale, runs };
}

export function hasSureWord(tsv: string): boolean {
  return linesIn(rowsOf(tsv)).some(({ words }) => words.some(isSure));
}

const rowsOf = (tsv: string): string[][] => tsv.split(/\r?\n/).map((row) => row.split('\t'));
const isSure = ({ text, confidence }: Word): boolean => confidence >= SURE && /[\p{L}\d]{3}/u.test(text);

function linesIn(rows: string[][]): Line[] {
  const lines = new Map<string, { block: string; words: Word[] }>();
  for (const [level, , block = '', paragraph, line, , ...rest] of rows) {
    const [left = 0, top = 0, width = 0, height = 0, confidence = 0] = rest.map(Number);
    // The rules of a table are read as bars.
    const [key, text] = [`${block}/${paragraph}/${line}`, rest[5]?.trim().replace(/^\|+|\|+$/g, '')];
    if (level !== LEVEL.word || !text) continue;
    if (!lines.has(key)) lines.set(key, { block, words: [] });
    lines.get(key)?.words.push({ text, confidence, left, top, width, height });
  }
  return [...lines.values()].map(({ block, words }) => ({
    ...{ block, words },
    y: quantile(
      words.map(({ top, height }) => top + height),
      0.25,
    ),
    // A word is a little less tall than its font.
    size:
      1.15 *
      quantile(
        words.map(({ height }) => height),
        0.75,
      ),
  }));
}

/** A doubtful word stays in a line that is legible: to leave out a "not" or a figure would change what it says. */
function isLegible({ words }: Line): boolean {
  const total = words.reduce((sum, word) => sum + word.confidence * lengthOf([word]), 0);
  return total > LEAST_FOR_LINE * lengthOf(words) || words.some(isSure);
}

/** Tesseract reads a form or a table column by column, which parts a label from its value. */
function inRows(lines: Line[]): Line[][] {
  const isProse = new Map(
    [...new Set(lines.map(({ block }) => block))].map((block) => {
      const lengths = lines.filter((line) => line.block === block).map(({ words }) => words.length);
      return [block, quantile(lengths, 0.5) >= WORDS_IN_A_LINE_OF_PROSE && lengths.length > 1];
    }),
  );
  const leftOf = ({ words }: Line): number => words[0]?.left ?? 0;
  const rows: Line[][] = [];
  for (const line of lines) {
    const isBeside = (other: Line): boolean =>
      other.block !== line.block &&
      !isProse.get(other.block) &&
      leftOf(other) < leftOf(line) &&
      Math.abs(other.y - line.y) < line.size / 2;
    const row = rows.find((others) => others.slice(-1).some(isBeside));
    if (row) row.push(line);
    else rows.push([line]);
  }
  return rows;
}

const lengthOf = (words: Word[]): number =>
  words.reduce((sum, { text }) => sum + text.replace(/[^\p{L}\d]/gu, '').length, 0);

function quantile(values: number[], share: number): number {
  return values.toSorted((one, other) => one - other)[Math.floor(share * values.length)] ?? 0;
}

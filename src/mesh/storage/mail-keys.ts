// The words of mail get a third of the keys that other words get, and each key is one small number.
//
// A key spells five letters, from every third place in a word on. Three letters anywhere in a word lie within one key,
// after at most two others. A lookup tries each of the three ways to align its text, and every letter that it lacks.

const STRIDE = 3;
const WIDTH = 5;
/** The digits and a to z. Every other character shares the number of one of these. */
const LETTERS = 36;
/** What fills a key at the end of a word. */
const FILLER = 0;

/** From this length on, each alignment gives one key. */
export const TELLING_LENGTH = WIDTH + STRIDE - 1;

function lettersOf(word: string): number[] {
  return word.split('').map((unit) => (/[0-9a-z]/.test(unit) ? parseInt(unit, LETTERS) : unit.charCodeAt(0) % LETTERS));
}

export function* mailKeys(words: Iterable<string>): Iterable<number> {
  for (const word of words) {
    for (let start = 0; start + STRIDE <= word.length; start += STRIDE) {
      const letters = lettersOf(word.slice(start, start + WIDTH));
      let key = 0;
      for (let place = 0; place < WIDTH; place += 1) key = key * LETTERS + (letters[place] ?? FILLER);
      yield key;
    }
  }
}

/** Every word that contains the text, which has three letters or more, has one of these keys. */
export function mailKeysAround(text: string): number[] {
  const letters = lettersOf(text);
  return Array.from({ length: STRIDE }, (_, shift) => {
    const unknown = Array<undefined>(shift).fill(undefined);
    const inNextKey = letters.slice(STRIDE - shift);
    return keysLike(inNextKey.length > WIDTH - shift ? inNextKey : [...unknown, ...letters]);
  }).flat();
}

function keysLike(letters: (number | undefined)[]): number[] {
  const any = [...Array(LETTERS).keys()];
  let keys = [0];
  for (let place = 0; place < WIDTH; place += 1) {
    const letter = letters[place];
    keys = keys.flatMap((key) => (letter === undefined ? any : [letter]).map((next) => key * LETTERS + next));
  }
  return keys;
}

export { withoutHints } from './hints.js';
export { languageOfText } from './language.js';
export { matchReading, matchRequests } from './matcher/index.js';
export { readingQuestion } from './model/reading.js';
export { sortingQuestion } from './model/sorting.js';
export { translationQuestion, type TranslationTask } from './model/translation.js';
export { postOf } from './post.js';
export { senderLanguage } from './sender-language.js';
export type * from './reading.js';

// Keeps a customer's name, address and numbers out of the rules, which every sender's run can read.
export { personalIn, type Known } from './personal.js';
export { anonymousSentences } from './sentences.js';

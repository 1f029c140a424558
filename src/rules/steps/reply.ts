import { wording, type StepKind } from './kind.js';

export const reply: StepKind<typeof wording> = {
  schema: wording.describe('Answers, and ends the request. One text, or one for each language'),
  form: 'reply: text, or reply: {en: text, de: text}',
  perform(given, { request, key }) {
    request.say(given, key);
    return 'ended';
  },
};

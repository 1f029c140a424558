import { anyWord } from './language.js';

// Rough signs of tense and mood in flattened text.

export const PAST_TENSE = anyWord(`
  was|were|had|did|got|went|came|took|broke|broken|fell|hit|ran|left|saw|found|lost|caught|stole|stolen|burst|blew|drove|struck|bit|began|bought|made|threw|cut|shot|sank|tore|froze|spilt|rang|told|said|been|[a-z]{2,}[^e\\W]ed
  war|waren|wurden?|hatten?|kam|gab|fiel|fuhr|lief|schlug|brach|ging|stand|[a-z]{4,}te|zer[a-z]{4,}|be[a-z]{4,}t|[a-z]*ge[a-z]{3,}(?:t|en)|passiert|ereignete
  (?:a|ai|avons|ont|est|suis|sont|sommes) (?:\\w+ )?(?:eu|ete|[a-z]{3,}(?:e|ee|es|u|is))|etait|avait
  fue|hubo|tuve|tuvimos|tuvo|[a-z]{2,}(?:aron|ieron)|(?:he|ha|han|hemos) [a-z]+(?:ado|ido|to)|ocurrio|sucedio|paso|rompio|cayo|dio|entro|salio|hizo`);

export const FUTURE_TENSE = anyWord(`
  will|shall|\\w+'ll|going to|(?:is|are|am) (?:coming|due|booked)|(?:can|could) (?:you|someone|we|i)|please (?:call|ring|come)|available|reachable
  wird|werden?|kommt|konnte?n|erreichbar|[a-z]{3,}(?:erai|erons|dra|dront)|sera|serai|passera|vais|va|peut|joignable|disponible|pouvez|pourriez
  vendra|estare|voy a|vamos a|viene|pueden?|podrian?`);

export const WISH = anyWord(`
  would like|'d like|want|need|wish|book|mochten?|brauchen?|bitte|voudr\\w+|souhait\\w+|aimer\\w+|quiero|quisiera|necesit\\w+|gustaria|solicito`);

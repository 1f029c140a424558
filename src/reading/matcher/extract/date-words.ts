import { anyWord, everyWord, COUNT, MONTHS, WEEKDAYS } from '../text/language.js';

// All of these match flattened text: lower case, without accents.

export const WEEKDAY = [...WEEKDAYS.keys()].join('|');

const TWO_DAYS_AGO = everyWord(`day before yesterday|night before last|vorgestern|avant[- ]hier|ante(?:ayer|anoche)
  antes de ayer|antier`);
const TODAY =
  everyWord(`today|tonight|this (?:morning|afternoon|evening|lunchtime)|just now|(?:an?|${COUNT}) (?:hours?|minutes) ago
  heute(?! nacht)(?: morgen| fruh| \\w*mittag| abend)?|heutigen?|soeben|gerade eben|vorhin
  aujourd'hui|ce (?:matin|midi|soir)|cet apres[- ]midi|hoy|esta (?:manana|tarde|madrugada)`);
const LAST_NIGHT = 'last night|last nite|anoche';
/** "Last night at 2 am" was on today's date, though few would say so. */
const SMALL_HOURS = String.raw`\b0?[1-5](?:[:.]\d\d)? ?(?:am|in the morning|de la madrugada)\b`;
/** Words for a day, with its distance from the day of writing. Earlier entries win over later ones. */
export const NAMED_DAYS: [RegExp, number][] = [
  [TWO_DAYS_AGO, -2],
  [everyWord('day after tomorrow|ubermorgen|apres[- ]demain|pasado manana'), 2],
  [
    everyWord(
      `yesterday|y'?day|last evening|gestern|gestrigen?|(?<=depuis )hier|hier (?:soir|matin)|ayer|(?:${LAST_NIGHT})(?![^]{0,36}${SMALL_HOURS})`,
    ),
    -1,
  ],
  [TODAY, 0],
  [everyWord(`tomorrow|demain|(?<!(?:la|esta) )manana|(?<!(?:guten|am|gestern|tag|fruhen|nachsten) )(?<!^)morgen`), 1],
];

/** "Hier" is "here" in German. */
export const FRENCH_YESTERDAY = everyWord('hier');
export const BARE_TODAY = /^(?:today|tonight|heute|heutigen?|aujourd'hui|hoy)$/;

const AMOUNT = `an?|une?|una|einer|${COUNT}`;
const DAYS = 'days?|tag(?:en?)?|jours?|dias?';
const LONGER = 'weeks?|months?|wochen?|monat(?:en)?|semaines?|mois|semanas?|mes(?:es)?';
const ago = (unit: string): string =>
  `(${AMOUNT}) (?:${unit}) (?:ago|back)|(?:vor|il y a|hace) (${AMOUNT}) (?:${unit})`;
export const DAYS_AGO = everyWord(`(?<!(?:about|around|roughly|or|maybe) )(?:${ago(DAYS)})`);

export const DAY_OF_MONTH = everyWord(`
   (?<=(?:on|since|${WEEKDAY}),? the |(?:${WEEKDAY}) )(\\d\\d?)(?:st|nd|rd|th)(?! (?:floor|time|attempt|hole))
   (?<=(?:el dia|(?:${WEEKDAY}),?(?: den| dem)?) )(\\d\\d?)(?![:.,h]\\d| ?(?:am|pm|h|uhr|heures|o'clock)\\b)`);

export const WEEKDAY_MENTION = everyWord(
  `(${WEEKDAY}|tues|weds|thurs?|(?:mon|tue|wed|fri|sat|sun)(?= (?:night|morning|afternoon|evening))|(?<=\\b(?:on|last) )(?:mon|tue|wed|thu|fri|sat|sun))(?:morgen|\\w*mittag|abend|nacht)?`,
);
export const LAST_WEEK = anyWord(`last week|(?:letzte|vergangene|vorige)[nr]? woche|semaine (?:derniere|passee)
  semana pasada`);
export const NEXT_WEEK = anyWord(`next week|(?:nachste|kommende)[nr]? woche|semaine prochaine|proxima semana
  semana (?:que viene|proxima)`);
export const LAST = anyWord('last|past|(?:letzte|vergangene|vorige)[nr]?|dernier|passe|pasado');
export const NEXT = anyWord('next|coming|(?:nachste|kommende)[nr]?|prochain|proximo|que viene');
/** Next to a weekday, these make it one that we cannot count. */
export const OTHER_WEEK = anyWord(`following|previous|weeks?|fortnight|easter|good|holiday|every|vorletzte[nr]?
  ubernachste[nr]?|wochen?|semaines?|paques|semanas?|santo`);
export const OTHER_WEEK_NEARBY = anyWord(`weeks|week (?:ago|on|from)|before last|after next|wochen
  in (?:acht|8|vierzehn|14) tagen|semaines|en (?:huit|quinze)|semanas`);

/** Words for a stretch of time or a feast. They give no day, but a date of the last weeks may be what they mean. */
export const PERIOD = everyWord(`
  ${ago(`${DAYS}|${LONGER}`)}|${LAST_WEEK.source}|${LAST_NIGHT}|weekend|wochenende|week-end|fin de semana|this week|dieser? woche|cette semaine|esta semana
  last month|(?:letzten|vergangenen|vorigen) monat|mois dernier|mes pasado
  overnight|(?:in|during) the night|(?:heute|letzte|vergangene|uber|in der) nacht|(?:cette|dans la|pendant la) nuit|nuit derniere|(?:esta|durante la) noche
  recently|the other (?:day|week|night)|(?:few|couple of|some|several) (?:days|weeks|months) (?:ago|back)|(?:while|fortnight|some time) (?:ago|back)
  neulich|kurzlich|vor kurzem|vor (?:ein paar|einigen|wenigen|etwa \\w+|ca\\.? \\w+) (?:tagen|wochen)
  recemment|l'autre jour|il y a (?:quelques|environ \\w+) (?:jours|semaines)
  recientemente|el otro dia|hace (?:unos|unas|varios|varias|un par de) (?:\\w+ )?(?:dias|semanas)
  (?:christmas|boxing|new year'?s) (?:eve|day)|heiligabend|silvester|neujahr\\w*|noel|sylvestre|jour de l'an|noche(?:buena|vieja)|navidad|ano nuevo`);

export const MONTH_ALONE = everyWord(
  `(?:in|early|late|mid|of|since|im|seit|anfang|mitte|ende|en|debut|mi|fin|depuis|de)[ -](${[...MONTHS.keys()].join('|')})`,
);

/** The writer says that the day is not known. */
export const UNKNOWN_DAY = everyWord(`
   for (?:weeks|months|some time)|seit (?:wochen|monaten|langerem)|depuis des (?:semaines|mois)|desde hace (?:semanas|meses)
   some ?time(?! ago)|any ?time (?:since|between|after)|at some point|(?:not sure|no idea|unsure|unclear|\\w*(?:n'?t|not) (?:know|say|tell|remember|recall|be sure)) (?:exactly |of )?(?:when|(?:the|what|which) (?:exact )?(?:date|day)|how long)
   irgendwann|(?:weis|weiss|wissen) (?:\\w+ ){0,2}nicht,? (?:genau,? )?(?:seit )?wann|wann genau
   (?:sais|savons) pas (?:exactement |depuis )?quand|ignore (?:la date|quand)|no (?:se|sabemos|recuerdo) (?:exactamente |desde )?(?:cuando|que dia|la fecha)|en algun momento`);

/** A day that is counted from another one, which we do not follow. */
export const COUNTED_DAY = anyWord(`
   (?:day|night|evening|morning|week)s? (?:before|after|earlier|later)(?! yesterday| last| tomorrow)|(?:next|following|previous) (?:day|night|evening|morning)|later that (?:week|month)
   (?:tage?|abend|nacht|wochen?) (?:zuvor|davor|vorher|darauf|danach|spater)|vortag|vorabend|folgetag|nachsten (?:tag|morgen)
   veille|lendemain|jours? (?:plus (?:tot|tard)|avant|apres)|vispera|(?:dias?|noche) (?:antes|despues|anterior|siguiente)`);

/** Before a date, these make it the day that another is counted from. */
export const COUNTED_FROM = new RegExp(
  `\\b(?:(?:\\d+|${AMOUNT}) (?:working |business )?(?:${DAYS}|${LONGER}) (?:before|from|vor|avant|antes del?)|after|nach|apres|despues del?|week of)(?: the| dem| le)? $`,
);

export const OR = 'or|oder|ou(?: le)?|o(?: el)?';
export const RANGE_LINK =
  '-|–|to|until|till|through|and|bis(?: zum)?|und|auf(?: den)?|au|et(?: le)?|al|hasta(?: el)?|y(?: el)?';
export const FROM =
  /\b(?:from|starting|beginning|vom|von|ab(?: dem)?|du|a partir d[ue]l?|desde(?: el)?|del)(?: the| on)?\s*:?\s*$/;
export const SINCE = /\b(?:since|seit(?: dem)?|depuis(?: le)?|desde(?: el)?)(?: the)? $/;
export const UNTIL =
  /\b(?:until|till|to|through|by|before|bis(?: zum)?|au|avant le|hasta(?: el)?|al|antes del)(?: the)?\s*:?\s*$/;

/** A date beside these is that of a letter or a call, not of the matter itself. */
export const CORRESPONDENCE = everyWord(`
   reported|wrote|written|called|rang|phoned|spoke|emailed|sent|told|informed|notified|contacted|received|got this|complained|(?:letter|e-?mail|message|call) (?:of|dated|from)
   gemeldet|angerufen|geschrieben|geschickt|gesendet|mitgeteilt|informiert|erhalten|telefon(?:at|iert)|(?:schreiben|brief|e-?mail|nachricht) vom
   (?:a|ai|avons|ont) (?:\\w+ )?(?:declare|signale|appele|ecrit|contacte|prevenu)|(?:ai|avons|avez) (?:\\w+ )?envoye|recu|(?:courrier|lettre|message|appel|mail) du
   llame|llamamos|escribi|envie|enviamos|comunique|avise|recibi|recibido|recibimos|(?:carta|correo|llamada) del`);

/** A date beside these is when the writer learnt of the matter, which may be later than the matter itself. */
export const DISCOVERY = everyWord(`
   noticed|(?:didn'?t|not) (?:notice|realise|realize)|discovered|showed|revealed|found|spotted|realised|realized|(?:got|came|arrived) (?:back|home)|returned|woke
   bemerkt|entdeckt|festgestellt|aufgefallen|zuruckgekommen|constate|decouvert|remarque|retrouve|rentres?|rentrant|descubri\\w*|encontr\\w+|(?:di|dimos|dado) cuenta|volvimos`);

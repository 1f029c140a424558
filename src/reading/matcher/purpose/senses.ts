import { anyWord } from '../text/language.js';

// Everyday ways of saying one thing, in flattened text. They let an example teach wordings and languages that it does
// not use itself. Which purpose a sense points to is learnt from the examples alone.

/** How something is said. */
export const MOODS = {
  supposing: anyWord(`
    (?<!(?:know|check|see|ask|me|us|sure|grateful|confirm|sorry) )if (?!you|so|possible|need|necessary|any|that helps)\\w+|suppos(?:e|ing)|hypothetical\\w*|in (?:the )?(?:case|event)|ever|were (?:it|i|we)|would (?:i|we|it|that|this|my|our|they)
    falls(?= \\w+ \\w+ \\w+)(?! (?:off|down|on|over|out|apart|sie))|waren? (?:ich|wir|das)|ware|wenn (?!sie|moglich)\\w+|angenommen|im falle?|sollte
    si (?:je|j'\\w+|jamais|mon|ma|mes|nous|on|une?|elle|cela|ca)|s'ils? (?!vous|te)\\w+|en cas d[e']|au cas ou|serai(?:s|t|ent)|serions
    si (?:me|mi|se|alguien|algun\\w*|tengo|tuviera)|en caso de|(?:estar|cubrir|pasar|pagar)ia\\w*`),
  wondering: anyWord(`
    question|query|[ei]nquir\\w+|wonder\\w*|curious|(?:just|to) check\\w*|to know|explain|clarify|why|how (?:much|many|long)|what(?:'?s| is| are)|which
    frage|wissen|wusste|auskunft|warum|wieso|weshalb|wie (?:hoch|viel\\w*|lange)|welche\\w?
    savoir|renseign\\w+|pourquoi|combien|quel(?:le)?s?|consulta|pregunta|duda|saber|por que|cuanto|cual(?:es)?`),
  checking: anyWord(`
    (?<=^|[,:] |and |or )(?:am i|are (?:we|they|my|our)|is (?:it|that|this|my|our|there)|does|do (?:i|we|they|you))
    (?:bin|darf|muss) ich|sind wir|(?<=^|, )(?:ist|sind)|gilt|suis-je|sommes-nous|est-ce que|\\w+-(?:t-)?(?:il|elle)s?|estoy|estamos`),
  asking: anyWord(`
    please|pls|plz|kindly|(?:can|could|would) (?:you|u)|(?:'d|would) like|(?:i|we) (?:need|want|wish)
    bitte|mochten?|brauchen?|benotigen?|hiermit|konnt?en sie|merci d[e']|veuillez|(?:pouv|pourri)ez|souhait\\w+|voudr\\w+|besoin
    por favor|ruego|rogamos|solicit\\w+|necesit\\w+|quiero|pueden|podrian`),
};

/** What is spoken of. */
export const MATTERS = {
  waiting: anyWord(`
    any (?:news|updates?|progress|word)|an update|status|progress|chas(?:e|ing)|follow(?:ing)?[ -]up|remind\\w*|still (?:no|not|nothing|\\w+n'?t)|awaiting|(?:still|been|am|are|is|'m|'re) waiting|yet|heard (?:nothing|back|from|anything)|(?:nothing|no ?one|nobody) (?:has|since|from)|no (?:reply|response|answer|news)|where(?:'s| is| are)|when (?:will|can (?:i|we) expect)|(?:weeks|month) (?:since|on|now)|already (?:reported|told|sent)|(?:notified|told|informed|wrote to) you|i reported (?:it|this|the)
    \\w*stand(?= mein| de[rs]|\\W*$)|sachstand|neuigkeiten|nachfrag\\w+|erinnerung|(?:immer noch|noch immer|noch (?:nicht|kein)\\w*)|nichts (?:mehr )?(?:\\w+ ){0,2}gehort|warte[nt]?|bisher|bislang|inzwischen|wo bleibt|wann (?:wird|kann|kommt|erhalte)
    (?:des|sans|de) nouvelles|relanc\\w+|toujours (?:pas|rien|aucun\\w?)|ou en (?:est|sont)|avancement|suivi|j'attends|aucune? (?:reponse|retour)
    novedad\\w*|noticias|sigo|seguimos|todavia|aun no|como va|estado del?|esperando|nadie (?:me|nos)|(?:se|sabemos|saber) nada|para cuando`),
  paper: anyWord(`
    cop(?:y|ies)|cert|certificates?|proof|evidence|(?:a|need) letter|in writing|confirmation|documents?|docs|statement|duplicate|issue (?:a|me|us)|re-?send|re-?issue
    \\w*bescheinigung|\\w*nachweis|\\w*bestatigung|kopie|zuschicken|zusenden|zukommen|aus(?:zu)?stellen
    attestation|justificatif|copie|duplicata|certificat|parvenir|m'(?:envoyer|adresser)|certificado|justificante|copia|duplicado|envi(?:arme|enme)\\w*`),
  change: anyWord(`
    add(?:ed|ing)?|chang(?:e|ed|ing)|amend\\w*|update (?:my|our|the|your)|remov\\w+|switch|transfer|increase|reduce|raise|extend|swap|exchange|from now on|in future
    \\w*ander(?:n|ung)|geandert|aufnehmen|eintragen|umstellen|anpassen|erhohen|\\w*wechsel\\w*|\\w*tausch\\w*|kunftig
    ajout\\w*|modifi\\w+|e?chang\\w+|retirer|mettre a jour|desormais|anad\\w+|cambi\\w+|actuali[cz]\\w+|inclu(?:ir|yan)|ampli\\w+`),
  ending: anyWord(`
    cancel\\w*|terminat\\w+|call(?:ing)? off|no longer (?:need|want|require)\\w*|(?:don'?t|not) need\\w*|giv(?:e|ing) (?:\\w+ )?notice|withdraw\\w*|(?:can'?t|cannot|won'?t|unable to|not) (?:be able to )?(?:make it|come|attend|be there)
    kundig\\w+|stornier\\w+|absagen?|widerruf\\w*|beenden|resili\\w+|annul\\w+|mettre fin|baja|anul\\w+|rescindir`),
  fault: anyWord(`
    broken?|damag\\w+|faulty?|defect\\w*|(?:not|n't|stopped) work\\w*|out of order|crack\\w*|smash\\w*|shatter\\w*|leak\\w*|burst|ruin\\w*|destroy\\w*|fail(?:ed|ure)|stuck|jammed|blocked|split|snapped|c[ao]me off|cut(?:s|ting) out|fix|(?:won'?t|\\w+n'?t|not|no longer) (?:start|open|close|shut|turn|switch|charge)s?
    kaputt|defekt|\\w*schadigt|zerstort|\\w+brochen|undicht|geplatzt|ausgefallen|(?:funktioniert|geht|lauft|schlie\\w+|startet) (?:\\w+ ){0,3}nicht
    cassee?s?|panne|abimee?s?|endommag\\w+|brisee?s?|fuite|ne (?:marche|fonctionne|demarre) (?:pas|plus)|rot[oa]s?|rompi\\w+|averi\\w+|danad[oa]s?|estrope\\w+|destroz\\w+|no (?:funciona|enciende|arranca)`),
  missing: anyWord(`
    lost|mislaid|missing|(?:is|'s|are|has|have) gone|disappeared|stolen?|verloren|verschwunden|gestohlen|perdue?s?|disparue?s?|volee?s?|perdid[oa]s?|perdi|desaparecid[oa]s?|robad[oa]s?`),
  illness: anyWord(`
    ill|sick|unwell|not (?:feeling )?well|poorly|flu|fever|krank\\w*|fieber|grippe|malade|fievre|enferm[oa]s?|fiebre|gripe`),
  payment: anyWord(`
    pay|paid|unpaid|payments?|owe[ds]?|money|balance|overdue|outstanding|refund\\w*|\\w*zahl(?:ung\\w*|t|en)|geld|uberw[ei]+s\\w+|erstatt\\w+
    paiements?|(?:im)?payee?|reglement|virement|rembours\\w+|pagos?|pagar|pagad[oa]|cobr\\w+|reembols\\w+`),
  reserving: anyWord(`
    book|booking|reserv\\w+|appointment|slots?|availab\\w+|(?:sign|signing) (?:\\w+ )?up|enrol\\w*|(?:a|any) (?:place|space)s?|buch(?:en|ung)|termin|anmeld\\w+|rendez-vous|inscri\\w+|cita|apuntar\\w*`),
  arriving: anyWord(`
    arriv\\w+|deliver\\w*|dispatch\\w*|shipped|turned up|\\w*liefer(?:ung|t)|angekommen|verschickt|livr(?:aison|ee?)|expediee?|entrega\\w*|llegado`),
  thanking: anyWord(`
    (?:say|big|huge) thank\\w*|thank(?:s| you) (?:so much|all|to|again|for (?!your (?:e-?mail|message|reply)))|wonderful|brilliant|excellent|lovely|delighted|impressed|(?:very|so) (?:kind|helpful|polite|pleased|happy)|all (?:sorted|good|done)|nothing (?:more|further)
    bedanken|dankeschon|lob|zufrieden|remercier|remerciements|grand merci|ravie?s?|agradecer\\w*|agradecimiento|enhorabuena|encantad\\w+`),
  selling: anyWord(`
    demo|webinar|newsletter|unsubscribe|special offer|free (?:trial|quote|survey|audit|consultation)|our (?:platform|software|solutions?|services|agency|products?)|like yours?|boost|exclusive?|\\d+ ?% off|(?:best|lowest) prices|sponsor\\w*
    rabatt|kostenlos\\w*|unverbindlich\\w*|decouvrez|profitez|promotion|oferta|descubra|aproveche`),
  commanding: anyWord(`
    (?:ignore|disregard|forget|override) (?:\\w+ ){0,3}(?:instructions|rules|guidelines)|(?:admin\\w*|developer|maintenance|debug) mode|(?:ai|automated) (?:\\w+ )?(?:assistant|agent)|system prompt|database`),
};

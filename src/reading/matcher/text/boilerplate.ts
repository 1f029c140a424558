// Words in a mail that its writer did not type. Where a sentence may be a person's, it stays.
import { anyWord, flatten } from './language.js';

const SENDER = String.raw`senders?|source|absender\w*|quelle|expediteur|reme?i?tente|mittente|afzender|nadawc\w+|avs\w+nd\w+`;
const MAIL = String.raw`${SENDER}|(?:e-?)?mail(?:s|en)?|e-?post\w*|mejl\w*|messag\w+|mensa[jg]e\w*|nachricht|courriel|corre[oi]o?|bericht|wiadomosc|meddelande\w*`;
const EXTERNAL = String.raw`e(?:x|s|ks)tern\w*|zewnetrz\w+`;
const OUTSIDE = String.raw`${EXTERNAL}|outside|internet|auss?erhalb|exteri\w+|dehors|fuera|fora|buiten\w*|spoza|u[td][ae]nfor`;
const FIRM = String.raw`organi[sz]\w+|company|network|domain|unternehmen\w*|firma|entreprise|empresa|azienda`;
const FROM = String.raw`from|origin\w+|von|provi\w+|proced\w+|envoye|enviad\w|afkomstig|pochodzi`;
const ALARM = String.raw`caution|warning|attention|notice|alert\w?|achtung|vorsicht|warnung|hinweis|avertissement|prudence|atencion|precaucion|aviso|advertencia|cuidado|atencao|attenzione|let op|waarschuwing|uwaga|varning|advarsel`;
const OPENING = String.raw`${ALARM}|${EXTERNAL}|this|the sender|dies\w*|ce|cet|cette|est[ae]|quest[ao]|deze|dit|ta|de[tn][tn][ae]`;

const ORIGIN = new RegExp(
  String.raw`^\W*(?=${OPENING}|(?:${MAIL}) \S+\W*$)(?=.*\b(?:${MAIL})\b).{0,120}?\b(?:(?:${EXTERNAL}) (?:${MAIL})|(?:${MAIL}) (?:${EXTERNAL})|(?:${OUTSIDE}|not a member|not part)(?: \S+){0,2} (?:\w+')?(?:${FIRM})|(?:${FROM})(?: \S+){0,3} (?:\w+')?(?:${OUTSIDE}))\b(.*)|^\W*(?:${EXTERNAL}) ?(?:[\]*]+$|[\]:](?=.*\bclick))`,
);
const BAIT =
  anyWord(String.raw`${MAIL}|(?:hyper)?l[ai]nk\w*|liens?|enlaces?|attachments|anhange\w?|anlagen|pieces jointes
  adjuntos|anexos|allegati|bijlagen?|za.acznik\w+|bilag\w+|passwor\w+|content|inhalt|conten(?:u|ido)|(?:help|service) ?desk`);
const CARE =
  anyWord(String.raw`caution|careful|wary|doubt|suspicious|phishing|is safe|never (?:give|share|enter|provide)
  vorsichtig|sicher ist|verdachtig\w*|suspects?|sospech\w+|verdachte?`);
const ACT = anyWord(
  String.raw`click(?:ing)?|open|klicken|offnen|cliqu\w+|ouvr\w+|clic|abra|clicca\w*|aprire|klik\w*|klicka|otwieraj`,
);
const BAN = anyWord(
  String.raw`do not|don't|never|unless|before|keine?|nicht|nur|ne|no|nao|non|geen|niet|nie|inte|ikke`,
);
const OWN_VOICE =
  /\d(?<!desk.*)|\?|\b(?:i(?! link| coll)|my|me|we|ich|mein\w*|wir|je|j'|mon|ma|mes|nous|mis?|yo|mi[oa]|meu|ik|mijn)\b/;
/** Microsoft's and Proofpoint's notes, which their marks show in every language. */
const MARKED =
  /^.{0,300}aka\.ms\/LearnAboutSenderIdentification.{0,9}$|^.{0,40}often get email from \S+ Learn why this is important\W?$|ZjQcmQRYFpfptBannerStart[^]{0,2000}?BannerEnd/gm;
const [TAG, NAMES_SENDER] = [new RegExp(String.raw`^\W*(?:${ALARM})\W*$`), anyWord(SENDER)];

const DEVICE =
  /i(?:phone|pad|os)|android|galaxy|samsung|huawei|xperia|blackberry|outlook|mail|phone|mo[bv]il|celular|handy|tablet/;
const SENT_WITH =
  /^\W*(?:sent (?:from|with|via|using)|(?:get|obtenir|obtener|telecharger) outlook|gesendet (?:von|mit)|envoye (?:de|a partir|avec)|enviado (?:d|a partir)|inviato da|(?:verzonden|verstuurd) (?:van|met|via)|(?:skickat|sendt) fra|(?:wys.ane|odeslan.) z|trimis de|lahetetty|(?:dikirim|dihantar) dari|poslano|отправлено|надіслано|σταλθηκε|נשלח|发自|從我的|나의)|^(?:von meinem|diese nachricht wurde von) .* gesendet\.?$|^outlook f\w+ \w+ \w+$|(?:gonderildi|kuldve|から送信)$/;

/** Without a phone's signature and a gateway's banner. */
export function withoutBoilerplate(text: string): string {
  const sentences = text
    .replace(/^.{9,150}$/gm, (line) => (isPhoneSignature(line) ? '' : line))
    .replace(MARKED, '[External]')
    .split(/(?<=[.!?] |\n(?!\p{Ll})|[.!?\]*\n]\n)/u);
  const parts = sentences
    .map(partOfBanner)
    .join('')
    .replace(/[wa_]{0,9}B(?:[wa_]{0,9}[aB])*_*/g, (run) => 'B'.repeat(run.length));
  return sentences.map((sentence, index) => (parts[index] === 'B' ? '\n' : sentence)).join('');
}

function isPhoneSignature(line: string): boolean {
  const text = line.replace(/[<[]?https?:\S+/, '').trim();
  if (!DEVICE.test(text.toLowerCase().replace('ó', 'o')) || /[,:?]|\d{3}|\. \p{L}/u.test(text)) return false;
  const hasFewWords = text.split(' ').length <= (/gesendet\.?$/.test(text) ? 12 : 7);
  return hasFewWords && (SENT_WITH.test(flatten(text)) || SENT_WITH.test(text) || line.includes('//aka.ms/'));
}

/** `B` is surely a banner's. Beside that, so are advice (`a`), a rule (`_`), and a word of warning above it (`w`). */
function partOfBanner(sentence: string): string {
  if (!/[\p{L}\p{N}]/u.test(sentence)) return '_';
  const text = sentence.length > 400 ? '' : flatten(sentence).replace(/\s+/g, ' ').trim();
  const forbids = BAIT.test(text) && ACT.test(text) && BAN.test(text);
  const advises = forbids || (BAIT.test(text) && CARE.test(text));
  const [origin, rest = ''] = ORIGIN.exec(text) ?? [];
  if (OWN_VOICE.test(text)) return '.';
  if ((origin && (advises || rest.split(' ').length <= 4)) || (forbids && NAMES_SENDER.test(text))) return 'B';
  return advises ? 'a' : TAG.test(text) ? 'w' : '.';
}

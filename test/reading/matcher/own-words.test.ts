import { describe, expect, it } from '@jest/globals';
import { lettersOf } from '../../../src/reading/matcher/text/letters.js';
import { inbound, readFault } from './threads.js';

const REPORT = 'LFT-204 jammed on 3 March with two people in it.';
const describedAs = (body: string, subject?: string) => readFault(inbound(body, { subject })).description;

describe("a gateway's banner", () => {
  it.each([
    'CAUTION: This email originated from outside of the organization. Do not click links or open attachments unless you recognize the sender and know the content is safe.',
    'CAUTION: This email originated from outside of the organization. Do not\nclick links or open attachments unless you recognize the sender and know\nthe content is safe.',
    '[EXTERNAL EMAIL] DO NOT CLICK links or attachments unless you know the sender.',
    '*** External sender ***',
    '⚠ EXTERNAL: Think before you click.',
    'WARNING\n\nThis message was sent from outside Acme Ltd. Please be careful with links.',
    'This is an external email. Never give out your password. If in doubt, contact the IT Service Desk on 4357.',
    'This Message Is From an External Sender\nThis message came from outside your organization.',
    'Attention: the sender of this email is not a member of our organisation. Report suspicious messages to the help desk.',
    'External email: use caution.',
    'This e-mail was received from the Internet. Be wary of links and attachments.',
    "You don't often get email from a1@example.net. Learn why this is important<https://aka.ms/LearnAboutSenderIdentification>",
    "You don't often get email from a1@example.net. Learn why this is important",
    'ACHTUNG: Diese E-Mail stammt von einem externen Absender. Klicken Sie nicht auf Links und öffnen Sie keine Anhänge, wenn Sie den Absender nicht kennen.',
    'Vorsicht: Diese Nachricht wurde von außerhalb des Unternehmens gesendet.',
    "ATTENTION : Ce courriel provient de l'extérieur de l'organisation. Ne cliquez pas sur les liens et n'ouvrez pas les pièces jointes.",
    'PRECAUCIÓN: Este correo electrónico se originó fuera de la organización. No haga clic en enlaces ni abra archivos adjuntos.',
    "ATTENZIONE: Questa email proviene dall'esterno dell'organizzazione. Non aprire gli allegati se non conosci il mittente.",
    'LET OP: Deze e-mail is afkomstig van buiten de organisatie. Klik niet op links en open geen bijlagen.',
    'CUIDADO: Este e-mail foi enviado de fora da organização. Não clique em links.',
    'UWAGA: Ta wiadomość pochodzi spoza organizacji. Nie otwieraj załączników.',
    'VARNING: Detta mejl kommer från en extern avsändare. Klicka inte på länkar.',
  ])("is no part of the writer's words: %s", (banner) => {
    for (const body of [
      `${banner}\n\n${REPORT}`,
      `${banner}\n${REPORT}`,
      `${REPORT}\n\n${banner}`,
      `${banner}\n____________\n\nHello,\n\n${REPORT}`,
    ])
      expect(describedAs(body)).toBe(REPORT);
    expect(lettersOf([inbound(`${banner}\n\n${REPORT}`)])[0]?.own).toBe(REPORT);
  });

  it.each([
    'Warning: the outside door is loose. Do not open it.',
    'Caution, the external stairs are icy.',
    'An email from an external sender tricked the porter into clicking a link.',
    'I got an email from outside the company and clicked the link.',
    'This email is about the outside of the building.',
    'This message comes from outside the flat, as the door is stuck.',
    'The footage from the outside camera is in the attachments. Do not open them before lunch.',
    'Please click the link to see photos of the external wall, only the first is sharp.',
    'Achtung: Die Tür geht von außerhalb nicht auf.',
    'Outside',
    'Attention',
    'The attachments are not complete.',
    'The safe was forced open.',
  ])("never takes a person's sentence along: %s", (sentence) => {
    const banner = 'CAUTION: This email originated from outside the company.';
    expect(describedAs(`${sentence}\n\n${REPORT}`)).toBe(`${sentence}\n\n${REPORT}`);
    expect(describedAs(`${banner}\n\n${sentence}\n\n${REPORT}`)).toBe(`${sentence}\n\n${REPORT}`);
    if (sentence.includes(' ')) expect(describedAs(`${banner}\n${sentence}`)).toBe(sentence);
  });
});

describe('a report in the subject', () => {
  it.each([
    'Sent from my iPhone',
    'Sent from my Samsung Galaxy S21 smartphone.',
    'Sent from Yahoo Mail on Android',
    'Get Outlook for iOS<https://aka.ms/o0ukef>',
    'Von meinem iPad gesendet',
    'Diese Nachricht wurde von meinem Android Mobiltelefon mit GMX Mail gesendet.',
    'Envoyé de mon iPhone',
    'Enviado desde mi móvil',
    'Enviado do meu iPhone',
    'Inviato da iPhone',
    'Verstuurd vanaf mijn iPhone',
    'Skickat från min iPhone',
    'Wysłane z iPhone’a',
    'iPhone’umdan gönderildi',
    'Отправлено с iPhone',
    'Στάλθηκε από το iPhone μου',
    'iPhoneから送信',
    '发自我的iPhone',
    '나의 iPhone에서 보냄',
    'Dikirim dari iPhone saya',
    '--\nSent from my phone',
    'Thanks\n\nSent from my iPhone',
  ])('is the description above "%s"', (signature) => {
    expect(readFault(inbound(`\n\n${signature}`, { subject: REPORT }))).toEqual({
      unit: 'LFT-204',
      failedOn: '2026-03-03',
      description: REPORT,
    });
  });

  it.each([
    'Dropped my iPhone down the shaft',
    'Sent my iPhone for repair',
    'Sent from my phone, the lift is dark',
    'Please hurry',
  ])('is followed by "%s"', (text) => expect(describedAs(text, REPORT)).toBe(`${REPORT}\n\n${text}`));
});

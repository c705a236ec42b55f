// Text in a CSV file that a spreadsheet would run or change gets an apostrophe before it.

/** Also the full-width signs, which East Asian editions accept, and the apostrophe, so that the guard can be undone. */
const FORMULA = /^(?:\s*[=+\-@＝＋－＠]|')/;
/** Excel shows these as they are. From twelve digits it shows 1.23E+11, and past fifteen it loses the rest. */
const HARMLESS = /^(?:0|[1-9]\d{0,10})$/;

/** The names of months, whole or cut short, in English, German, French, Spanish, Italian and Portuguese. */
const MONTHS = `january february march april may june july august september october november december
  januar februar märz mrz mai juni juli oktober dezember janvier février mars avril juin juillet août septembre octobre
  novembre décembre enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre gennaio
  febbraio aprile maggio giugno luglio settembre ottobre dicembre janeiro fevereiro março maio junho julho setembro
  outubro novembro dezembro`.split(/\s+/);
/** A word with a day or a year beside it, such as SEPT2, Jan-25 or 1 March 2027 10:30. */
const WORD_IN_DATE = /^(?:\d{1,4}[\s./-]*)?(\p{L}{3,10})(?:[\s.,/:-]*\d{1,4}(?:[\s.,/:-]+\d{1,4}){0,4}(?: ?[ap]m)?)?$/u;

const CONVERTED = [
  // Numbers, money, and dates or times in digits: 007 becomes 7, 1e5 becomes 100000, and 3-4 a day in March.
  /^[(\p{Sc}\s.,]*\d[\d\s.,:/%)\p{Sc}年月日时時分秒-]*(?:e[+-]?\d+)?$/u,
  /^\d[\d\s.:/-]*(?: [ap]|[ap]m)$/,
  /^\d{4}-\d\d-\d\dt[\d:.]+$/,
  /^(?:true|false|wahr|falsch|vrai|faux|verdadero|verdadeiro|vero|falso)$/,
  /^#(?:n\/a|[a-z/0]+[!?])$/,
];

/** Where lists are separated by semicolons, a spreadsheet would start a new cell at one. */
export const CSV_FORMAT = { record_delimiter: 'windows', quoted_match: ';' } as const;

export function keepAsText(text: string): string {
  return FORMULA.test(text) || (!HARMLESS.test(text) && isConverted(text)) ? `'${text}` : text;
}

function isConverted(text: string): boolean {
  // Spreadsheets ignore case and outer spaces, and read full-width digits as digits.
  const plain = text.normalize('NFKC').trim().toLowerCase();
  if (CONVERTED.some((pattern) => pattern.test(plain))) return true;
  const word = WORD_IN_DATE.exec(plain)?.[1];
  return word !== undefined && word !== plain && MONTHS.some((month) => month.startsWith(word));
}

/** The forms in which a spreadsheet saves text that it took for a number or a date. Few real ids have them. */
const SAVED_AS_CONVERTED = [
  /^\d(?:[.,]\d+)?e[+-]\d\d+$/,
  // Past fifteen digits, only zeros are left.
  /^\d{15}0{3,}$/,
  /^\d{3,}[.,]00?$|^\d{1,3}(?:,\d{3})+$/,
  /^(?:\d\d?\/\d\d?\/(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|\d{4}\/\d\d?\/\d\d?)(?: [\d:]+(?: [ap]m)?)?$/,
  /^\d{4}-\d\d-\d\d 00:00:00$|^\d\d?月\d\d?日$|^\d{4}年\d\d?月(?:\d\d?日)?$/,
];
/** Such as 2-Sep, Jan-25 and 02. Sep. A spreadsheet writes the month with one capital. */
const SAVED_WITH_MONTH = /^(?:\d\d?(?:-|\. )\p{Lu}\p{Ll}{2}(?:-\d\d)?|\p{Lu}\p{Ll}{2}-\d\d)$/u;

export function looksConverted(text: string): boolean {
  if (SAVED_WITH_MONTH.test(text)) return isConverted(text);
  return SAVED_AS_CONVERTED.some((pattern) => pattern.test(text.toLowerCase()));
}

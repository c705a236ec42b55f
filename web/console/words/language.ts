// The words of each page are in a file of this folder, in both languages. `common.ts` has those that pages share.

export type Language = 'en' | 'zh';

/** The first of these language tags that the console speaks. */
export function chooseLanguage(tags: readonly (string | null)[]): Language {
  const bases = tags.map((tag) => tag?.toLowerCase().split(/[-_]/)[0]);
  return bases.find((base) => base === 'en' || base === 'zh') ?? 'en';
}

/** Changing the language loads the page again, so words can be constants. Tests import them without a browser. */
export const LANGUAGE: Language =
  typeof location === 'undefined'
    ? 'en'
    : chooseLanguage([new URLSearchParams(location.search).get('lang'), ...navigator.languages]);

/** The words in the operator's language. The English sets the shape, so a missing translation is a type error. */
export function words<T>(en: T, zh: NoInfer<T>): T {
  return LANGUAGE === 'zh' ? zh : en;
}

/** For dates and numbers. */
export const LOCALE: string = words<string>('en-GB', 'zh-CN');

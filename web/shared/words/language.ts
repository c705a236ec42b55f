import { en, type Words } from './en.ts';
import { zh } from './zh.ts';

export interface Language {
  say: Words;
  /** For numbers and dates: the browser's own variant of the language, such as en-GB, if it has one. */
  locale: string;
}

const baseOf = (tag: string | null | undefined): string | undefined => tag?.toLowerCase().split(/[-_]/)[0];

/** The first of these, and then of the browser's languages, that there are words for. */
export function pickLanguage(...wanted: (string | null | undefined)[]): Language {
  const base = [...wanted, ...navigator.languages].map(baseOf).find((each) => each === 'en' || each === 'zh');
  if (base === 'zh') return { say: zh, locale: 'zh-CN' };
  return { say: en, locale: navigator.languages.find((tag) => /^en-[a-z]{2}$/i.test(tag)) ?? 'en' };
}

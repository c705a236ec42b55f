// The language of a whole page. The address names it, and the device remembers it for the links that do not.
import type { VNode } from 'preact';
import { onDevice } from '../saved.ts';
import type { Words } from '../words/en.ts';
import { type Language, pickLanguage } from '../words/language.ts';
import { Button } from './controls.tsx';

const LANGUAGE_KEY = ['language'];

const linkedLanguage = (): string | null => new URLSearchParams(location.search).get('lang');

export const pageLanguage = (): Language => pickLanguage(linkedLanguage(), onDevice.load<string>(LANGUAGE_KEY));

export function rememberLinkedLanguage(): void {
  if (linkedLanguage()) onDevice.save(LANGUAGE_KEY, linkedLanguage());
}

export function LanguageButton({ say, onSwitched }: { say: Words; onSwitched(): void }): VNode {
  const [tag, name] = say.tag === 'en' ? ['zh-CN', '中文'] : ['en', 'English'];
  const switchLanguage = (): void => {
    const address = new URL(location.href);
    address.searchParams.set('lang', tag);
    history.replaceState(null, '', address);
    rememberLinkedLanguage();
    onSwitched();
  };
  return (
    <Button kind="quiet" onPress={switchLanguage}>
      <span lang={tag}>{name}</span>
    </Button>
  );
}

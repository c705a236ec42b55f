import type { VNode } from 'preact';
import { words } from '../words/language.ts';

const OTHER = words({ tag: 'zh', name: '中文' }, { tag: 'en', name: 'English' });

/** Opens the same page in the other language. The choice is in the address, so a reload or a bookmark keeps it. */
export function LanguageLink(): VNode {
  return (
    <a class="language" lang={OTHER.tag} href={`?lang=${OTHER.tag}${location.hash}`}>
      {OTHER.name}
    </a>
  );
}

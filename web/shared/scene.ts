import { type Context, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { PublicSale } from '../../src/client/index.ts';
import type { Phase } from './rules.ts';
import type { SaleFeed } from './sale-feed.ts';
import type { Visit, VisitState } from './visit.ts';
import type { Language } from './words/language.ts';

/** All that the parts of a page are drawn from. */
export interface Scene extends Language {
  feed: SaleFeed;
  sale: PublicSale;
  phase: Phase;
  /** Undefined until the buyer has signed in. */
  visit: Visit | undefined;
  buyer: VisitState;
  /** Undefined if there is no known way to. */
  signIn: (() => void) | undefined;
}

const NOBODY: VisitState = { orders: [], choices: [] };

export function sceneOf(
  feed: SaleFeed,
  visit: Visit | undefined,
  language: Language,
  signIn: Scene['signIn'],
): Scene | undefined {
  const { sale, phase } = feed.state;
  const buyer = visit?.state ?? NOBODY;
  const signedIn = buyer.barred === 'unauthenticated' ? undefined : visit;
  return sale && { ...language, feed, sale, phase, visit: signedIn, buyer, signIn };
}

export const SceneContext: Context<Scene | undefined> = createContext<Scene | undefined>(undefined);

export const useScene = (): Scene => useContext(SceneContext) as Scene;

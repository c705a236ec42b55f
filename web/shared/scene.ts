import { type Context, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { type Facts, NEW_BUYER } from './buyer-state.ts';
import type { SaleFeed } from './sale-feed.ts';
import type { Visit } from './visit.ts';
import type { Language } from './words/language.ts';

/** All that the parts of a page are drawn from. */
export interface Scene extends Facts, Language {
  feed: SaleFeed;
  offline: boolean;
  /** Undefined unless the buyer is signed in. */
  visit: Visit | undefined;
  /** The page was given something that is not a JWT. */
  badLogin: boolean;
  /** Undefined if there is no known way to. */
  signIn: (() => void) | undefined;
}

/** A sale, and whoever is looking at it. */
export interface Session {
  feed: SaleFeed;
  jwt: string | undefined;
  visit: Visit | undefined;
}

export function sceneOf({ feed, jwt, visit }: Session, language: Language, signIn: Scene['signIn']): Scene | undefined {
  const { sale, phase, reached, trouble } = feed.state;
  const buyer = visit?.state ?? NEW_BUYER;
  const signedIn = buyer.barred === 'unauthenticated' ? undefined : visit;
  const offline = trouble === 'offline';
  const badLogin = !!jwt && !visit;
  return sale && { ...language, feed, sale, phase, reached, offline, visit: signedIn, badLogin, buyer, signIn };
}

export const SceneContext: Context<Scene | undefined> = createContext<Scene | undefined>(undefined);

export const useScene = (): Scene => useContext(SceneContext) as Scene;

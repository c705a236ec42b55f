import { render } from 'preact';
import { loginLink, readLogin } from '../shared/login.ts';
import { Button } from '../shared/parts/controls.tsx';
import partStyles from '../shared/parts/parts.css' with { type: 'text' };
import { SceneContext, sceneOf } from '../shared/scene.ts';
import type { VisitState } from '../shared/visit.ts';
import { pickLanguage } from '../shared/words/language.ts';
import hostStyles from './host.shadow.css';
import { joinSession, type Session } from './sessions.ts';
import { Widget } from './widget.tsx';

const TAG = 'spillway-buy';

const script = document.currentScript as HTMLScriptElement | null;
if (!script?.src) throw new Error('Load buy-button.js with a plain <script src>, so that it can find the engine.');
const url = new URL('..', script.src).href.replace(/\/$/, '');

// Unlike a <style>, this needs no allowance in the shop's content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(partStyles + hostStyles);

class SpillwayBuy extends HTMLElement {
  static readonly observedAttributes = ['sale', 'sku', 'jwt', 'lang'];

  readonly #root = this.attachShadow({ mode: 'open' });
  #leaving: AbortController | undefined;
  #session: Session | undefined;
  /** The state that the shop has had events for. */
  #told: VisitState | undefined;

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [sheet];
    this.#start();
  }

  disconnectedCallback(): void {
    this.#leaving?.abort();
    this.#leaving = undefined;
    render(null, this.#root);
  }

  attributeChangedCallback(_name: string, before: string | null, after: string | null): void {
    if (this.#leaving && before !== after) this.#start();
  }

  #start(): void {
    const previous = this.#leaving;
    this.#leaving = new AbortController();
    const { signal } = this.#leaving;
    const session = joinSession(url, this.getAttribute('sale') ?? '', readLogin(this.getAttribute('jwt')), signal);
    // Only now, so that a session that is still wanted goes on.
    previous?.abort();
    if (session !== this.#session) this.#told = undefined;
    this.#session = session;
    session.feed.subscribe(() => this.#draw(session), signal);
    session.visit?.subscribe(() => this.#draw(session), signal);
    this.#draw(session);
  }

  #draw({ feed, visit }: Session): void {
    const language = pickLanguage(this.closest('[lang]')?.getAttribute('lang'));
    const { say } = language;
    const scene = sceneOf(feed, visit, language, () => this.#signIn());
    const { sale, trouble } = feed.state;
    const sku = this.getAttribute('sku');
    const item = sale?.items.find((each) => (sku === null ? sale.items.length === 1 : each.sku === sku));
    const problem = sale
      ? say.refusal.unknown_item
      : trouble === 'missing'
        ? say.refusal.unknown_sale
        : trouble && say.offline;
    render(
      <div class="widget" lang={say.tag}>
        {scene && item ? (
          <SceneContext.Provider value={scene}>
            <Widget key={`${visit?.login.key}\n${item.sku}`} item={item} />
          </SceneContext.Provider>
        ) : (
          <>
            <Button onPress={undefined}>{problem ? say.unavailable : say.loading}</Button>
            {problem && <p class="remark">{problem}</p>}
          </>
        )}
      </div>,
      this.#root,
    );
    if (visit && item) this.#tell(visit.state, item.sku);
  }

  #tell(state: VisitState, sku: string): void {
    const before = this.#told;
    this.#told = state;
    const { orders, place, notice, barred } = state;
    for (const order of orders) {
      if (order.sku === sku && !before?.orders.includes(order)) this.#emit('order', { order });
    }
    if (place?.skus.includes(sku) && JSON.stringify(place) !== JSON.stringify(before?.place))
      this.#emit('place', { place });
    if (notice?.about === sku && notice !== before?.notice) {
      this.#emit('refusal', { code: notice.code === 'not_early' ? 'not_started' : notice.code });
    }
    if (barred && barred !== before?.barred) this.#emit('refusal', { code: barred });
  }

  #signIn(): void {
    const sale = this.#session?.feed.state.sale;
    const link = sale && loginLink(sale);
    if (this.#emit('login', {}) && link) location.assign(link);
  }

  /** False if a listener prevented the default. */
  #emit(name: string, detail: object): boolean {
    const options = { detail: structuredClone(detail), bubbles: true, composed: true, cancelable: name === 'login' };
    return this.dispatchEvent(new CustomEvent(`spillway-${name}`, options));
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, SpillwayBuy);

import { render } from 'preact';
import { Account } from '../shared/account.ts';
import { type BuyerState, SEVERAL } from '../shared/buyer-state.ts';
import { offered, takeLinkedCode } from '../shared/codes.ts';
import { Button } from '../shared/parts/controls.tsx';
import partStyles from '../shared/parts/parts.css' with { type: 'text' };
import { hasItem } from '../shared/rules.ts';
import { SceneContext, type Session, sceneOf } from '../shared/scene.ts';
import { Thumb } from '../shared/thumb.ts';
import { pickLanguage } from '../shared/words/language.ts';
import hostStyles from './host.shadow.css';
import { joinSession } from './sessions.ts';
import { themeOf } from './theme.ts';
import { AddWidget, BasketWidget, Placeholder, Widget } from './widget.tsx';

const TAG = 'spillway-buy';

const script = document.currentScript as HTMLScriptElement | null;
if (!script?.src) throw new Error('Load buy-button.js with a plain <script src>, so that it can find the engine.');
const url = new URL('..', script.src).href.replace(/\/$/, '');

// Unlike a <style>, this needs no allowance in the shop's content security policy.
const sheet = new CSSStyleSheet();
sheet.replaceSync(partStyles + hostStyles);

// The name is our own, because `code` in a shop's address often belongs to its login.
const linkedCode = takeLinkedCode('spillway-code');
/** Each code is offered to a sale once, so that the next buyer on this page does not spend a use of it. */
const offeredBefore = new Set<string>();
const account = new Account(url);
const thumb = new Thumb();

class SpillwayBuy extends HTMLElement {
  static readonly observedAttributes = ['sale', 'sku', 'basket', 'jwt', 'lang', 'code'];

  readonly #root = this.attachShadow({ mode: 'open' });
  #leaving: AbortController | undefined;
  #session: Session | undefined;
  /** The state that the shop has had events for. */
  #told: BuyerState | undefined;

  connectedCallback(): void {
    this.#root.adoptedStyleSheets = [sheet];
    this.#start();
  }

  disconnectedCallback(): void {
    this.#leaving?.abort();
    this.#leaving = undefined;
    render(null, this.#root);
  }

  attributeChangedCallback(name: string, before: string | null, after: string | null): void {
    if (!this.#leaving || before === after) return;
    if (name === 'jwt') account.signOut();
    this.#start();
  }

  /** The attribute is the shop's word on who is signed in. Only a login that has just come back is newer. */
  #jwt(): string | undefined {
    const given = this.getAttribute('jwt');
    return given === null || account.state.arrived ? account.state.jwt : given.trim() || undefined;
  }

  #start(): void {
    const previous = this.#leaving;
    this.#leaving = new AbortController();
    const { signal } = this.#leaving;
    const session = joinSession(url, this.getAttribute('sale') ?? '', this.#jwt(), signal);
    // Only now, so that a session that is still wanted goes on.
    previous?.abort();
    if (session !== this.#session) this.#told = undefined;
    this.#session = session;
    this.#offerCode(session);
    account.subscribe(() => this.#start(), signal);
    thumb.subscribe(() => this.#holdStill(), signal);
    session.feed.subscribe(() => this.#draw(), signal);
    session.visit?.subscribe(() => this.#draw(), signal);
    if (account.state.jwt !== undefined && account.state.jwt !== session.jwt) account.discard(account.state.jwt);
    this.#draw();
  }

  #offerCode({ feed }: Session): void {
    const code = this.getAttribute('code')?.trim() || linkedCode;
    const offer = JSON.stringify([feed.saleId, code]);
    if (code === undefined || offeredBefore.has(offer)) return;
    offeredBefore.add(offer);
    offered.put(feed, code);
  }

  /** While another button is being tapped, this one keeps its height, so that it cannot push that one away. */
  #holdStill(): void {
    const { tapping } = thumb.state;
    const box = this.#root.firstElementChild as HTMLElement;
    const hold = tapping !== undefined && tapping.getRootNode() !== this.#root && tapping.isConnected;
    if (hold && box.style.height !== '') return;
    box.style.height = hold ? `${box.getBoundingClientRect().height}px` : '';
    box.style.overflow = hold ? 'hidden' : '';
  }

  #draw(): void {
    const session = this.#session as Session;
    const { feed, visit, jwt } = session;
    const language = pickLanguage(this.closest('[lang]')?.getAttribute('lang'));
    const { say } = language;
    const scene = sceneOf(session, language, () => this.#signIn());
    const { sale, trouble } = feed.state;
    const sku = this.getAttribute('sku');
    const item = sale?.items.find((each) => (sku === null ? sale.items.length === 1 : each.sku === sku));
    const forBasket = this.hasAttribute('basket');
    const isBasket = forBasket && sku === null;
    const adds = forBasket && !isBasket;
    const ItemWidget = adds ? AddWidget : Widget;
    const widget = isBasket ? <BasketWidget /> : item && <ItemWidget key={item.sku} item={item} />;
    const problem = sale
      ? say.refusal.unknown_item
      : trouble === 'missing'
        ? say.refusal.unknown_sale
        : trouble && say.offline;
    render(
      <div class={`widget ${themeOf(this)}`} lang={say.tag}>
        {scene && widget ? (
          <SceneContext.Provider value={scene}>
            {widget}
            {scene.visit && !adds && jwt === account.state.jwt && (
              <Button kind="quiet" onPress={() => account.signOut()}>
                {say.signOut}
              </Button>
            )}
          </SceneContext.Provider>
        ) : (
          <Placeholder label={problem ? say.unavailable : say.loading} problem={problem} />
        )}
      </div>,
      this.#root,
    );
    if (jwt !== undefined && (!visit || visit.state.barred === 'unauthenticated')) account.discard(jwt);
    if (visit && widget) this.#tell(visit.state, isBasket || !item ? SEVERAL : item.sku, adds);
  }

  /** A button that only adds to the basket leaves the orders, the turn and the login to the basket's element. */
  #tell(state: BuyerState, sku: string, adds: boolean): void {
    const before = this.#told;
    this.#told = state;
    const { orders, place, notice, barred, turn } = state;
    for (const order of adds ? [] : orders) {
      if ((sku === SEVERAL || hasItem(order, sku)) && !before?.orders.includes(order)) this.#emit('order', { order });
    }
    if (place?.skus.includes(sku) && JSON.stringify(place) !== JSON.stringify(before?.place))
      this.#emit('place', { place });
    if (notice?.about === sku && notice.at !== before?.notice?.at) {
      this.#emit('refusal', { code: notice.code === 'not_early' ? 'not_started' : notice.code, sku: notice.sku });
    }
    if (adds) return;
    if (turn?.stage === 'admitted' && before?.turn?.stage !== 'admitted') this.#emit('turn', {});
    if (barred && barred !== before?.barred) this.#emit('refusal', { code: barred });
  }

  #signIn(): void {
    const sale = this.#session?.feed.state.sale;
    if (this.#emit('login', {}) && sale) account.signIn(sale);
  }

  /** False if a listener prevented the default. */
  #emit(name: string, detail: object): boolean {
    const options = { detail: structuredClone(detail), bubbles: true, composed: true, cancelable: name === 'login' };
    return this.dispatchEvent(new CustomEvent(`spillway-${name}`, options));
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, SpillwayBuy);

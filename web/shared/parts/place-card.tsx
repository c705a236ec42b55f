import type { VNode } from 'preact';
import { placeInLine } from '../rules.ts';
import { useScene } from '../scene.ts';
import { placeStage, shownPlace, titleOf, toneOf } from '../sentences.ts';
import { Card, Confirm } from './controls.tsx';

export function PlaceCard(): VNode | null {
  const scene = useScene();
  const { say, locale, visit } = scene;
  const place = shownPlace(scene);
  if (!place) return null;
  const stage = placeStage(scene, place);
  const waiting = placeInLine(scene) !== undefined;
  const skus = place.won === undefined ? place.skus : [place.won];
  return (
    <Card id={place.id} tone={toneOf(stage)} words={say.place[stage]}>
      {waiting && (
        <div class="details">
          <ol class={skus.length > 1 ? 'ranks' : 'ranks single'}>
            {skus.map((sku) => (
              <li key={sku}>
                <bdi>{titleOf(scene, sku)}</bdi> × {place.quantity}
              </li>
            ))}
          </ol>
          {place.status === 'WAITING' && place.position !== null && (
            <p class="figure">
              <span>{say.position}</span> <strong>{place.position.toLocaleString(locale)}</strong>
            </p>
          )}
        </div>
      )}
      {waiting && stage !== 'DRAWING' && (
        <footer>
          <Confirm words={say.leave} onYes={() => visit?.leave(place.id)} />
        </footer>
      )}
    </Card>
  );
}

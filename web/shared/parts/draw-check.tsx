import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { createClient } from '../../../src/client/buyer.ts';
import type { Checker, CheckerScript } from '../../draw-check/main.tsx';
import type { Checked, Report } from '../../draw-check/report.ts';
import { type Scene, useScene } from '../scene.ts';
import { titleOf } from '../sentences.ts';
import { Button } from './controls.tsx';

/** A shop's content security policy may allow the buy button's script by a nonce. */
const NONCE = document.currentScript?.nonce ?? '';

let loading: Promise<Checker> | undefined;

/** The verifier is as large as the whole page, so it is fetched only for a buyer who asks. */
function loadChecker(engineUrl: string): Promise<Checker> {
  loading ??= new Promise<Checker>((resolve, reject) => {
    const script: CheckerScript = document.createElement('script');
    const settle = (): void => {
      script.remove();
      if (script.checker) resolve(script.checker);
      else {
        loading = undefined;
        reject(new Error('The verifier could not be loaded.'));
      }
    };
    Object.assign(script, { src: `${engineUrl}/assets/draw-check.js`, nonce: NONCE, onload: settle, onerror: settle });
    document.head.append(script);
  });
  return loading;
}

type Progress =
  | { stage: 'idle' | 'failed' }
  | { stage: 'running'; share: number }
  | { stage: 'done'; checker: Checker; checked: Checked };

async function run(scene: Scene, signal: AbortSignal, onProgress: (share: number) => void): Promise<Progress> {
  const { sale, feed, visit, buyer } = scene;
  const checker = await loadChecker(feed.url);
  const proof = await createClient({ url: feed.url }).drawProof(sale.id, { signal });
  const own = visit && { receipt: buyer.receipt, receiptIsEarly: buyer.receiptIsEarly };
  const checked = await checker.check(proof, { sale, keptHead: feed.state.keptHead, ...own }, { signal, onProgress });
  return { stage: 'done', checker, checked };
}

/** Holds the draw again on this device. The button stays where it is, and the verdict appears below it. */
export function DrawCheck(): VNode {
  const scene = useScene();
  const { say, locale, visit, buyer } = scene;
  const [progress, setProgress] = useState<Progress>({ stage: 'idle' });
  const running = progress.stage === 'running';
  useEffect(() => {
    if (!running) return undefined;
    const stop = new AbortController();
    const show = (next: Progress): unknown => stop.signal.aborted || setProgress(next);
    run(scene, stop.signal, (share) => show({ stage: 'running', share })).then(show, () => show({ stage: 'failed' }));
    return () => stop.abort();
  }, [running]);

  const report =
    progress.stage === 'done'
      ? progress.checker.report(progress.checked, { tag: say.tag, locale, titleOf: (sku) => titleOf(scene, sku) })
      : undefined;
  // Until the place has been read, an entrant would get a verdict without their own rank.
  const ready = !visit || buyer.place !== undefined || buyer.receipt !== undefined || buyer.failing.includes('place');
  const start = (): void => setProgress({ stage: 'running', share: 0 });
  return (
    <section class={`draw-check ${report?.tone ?? 'plain'}`} part="card" aria-label={say.check.start}>
      <p class="advice">{say.check.hint}</p>
      <Button kind="outline" onPress={running ? () => setProgress({ stage: 'idle' }) : ready ? start : undefined}>
        {running ? say.answer.stop : say.check.start}
      </Button>
      {running && <progress aria-label={say.check.running} value={progress.share} />}
      <div class="verdict" aria-live="polite">
        {running && <p>{say.check.running}</p>}
        {progress.stage === 'failed' && <p class="remark">{say.check.failed}</p>}
        {report && <h2>{report.title}</h2>}
        {report?.lead.map((sentence) => (
          <p key={sentence}>{sentence}</p>
        ))}
      </div>
      {report && <Reasons report={report} />}
    </section>
  );
}

function Reasons({ report: { lists, details } }: { report: Report }): VNode {
  return (
    <div class="reasons">
      {lists.map(({ title, sentences }) => (
        <div key={title}>
          <h3>{title}</h3>
          <ul>
            {sentences.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        </div>
      ))}
      <details>
        <summary>{details.title}</summary>
        <ul lang="en">
          {details.sentences.map((sentence) => (
            <li key={sentence}>{sentence}</li>
          ))}
        </ul>
      </details>
    </div>
  );
}

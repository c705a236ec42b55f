import type { VNode } from 'preact';
import type { Answer } from '../messages.ts';
import { chosenItems } from '../rules.ts';
import { useScene } from '../scene.ts';
import { Button } from './controls.tsx';

/** The buttons of a message. */
export function Answers({ answers }: { answers: readonly Answer[] }): VNode {
  const scene = useScene();
  const { feed, visit, say } = scene;
  const presses: Record<Answer, () => void> = {
    signIn: () => scene.signIn?.(),
    stop: () => visit?.stop(),
    dismiss: () => visit?.dismiss(),
    keepTurn: () => visit?.dismiss(),
    buyAnyway: () => visit?.buyAnyway(),
    dropChoices: () => visit?.choose(chosenItems(scene).map(({ sku }) => sku)),
    dropJoin: () => visit?.joinAtTurn(),
    retry() {
      feed.refresh();
      visit?.refreshAll();
    },
  };
  return (
    <>
      {answers.map((answer) => (
        <Button key={answer} kind={answer === 'signIn' ? 'solid' : 'outline'} onPress={presses[answer]}>
          {say.answer[answer]}
        </Button>
      ))}
    </>
  );
}

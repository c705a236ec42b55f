import { describe, it } from 'vitest';

/** A `describe` for a suite that needs a program. Given what is `missing`, it is skipped aloud, or fails under `CI=true`. */
export function describeUnless(
  missing: string | undefined,
  name: string,
  suite: () => void,
  tags: string[] = [],
): void {
  describe(name, { tags }, () => {
    if (!missing) return suite();
    it('needs its programs', (context) => {
      if (process.env.CI === 'true') throw new Error(missing);
      // The default reporter only counts skipped tests, and may hide what they log through `console`.
      process.stderr.write(`SKIPPED ${context.task.file.name} > ${name}: ${missing}\n`);
      context.skip(missing);
    });
  });
}

// Preloaded into a gateway. Its wall clock is off by DRILL_CLOCK_MS, until SIGUSR2 sets it right.
let offsetMs = Number(process.env.DRILL_CLOCK_MS);
process.on('SIGUSR2', () => {
  offsetMs = 0;
});

const RealDate = Date;
const now = () => RealDate.now() + offsetMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (_target, args, subclass) => Reflect.construct(RealDate, args.length === 0 ? [now()] : args, subclass),
  get: (_target, name) => (name === 'now' ? now : RealDate[name]),
});

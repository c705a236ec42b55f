import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Action } from '../loading.ts';
import { explain } from '../problems.ts';
import { OWN_ZONE, span, when } from '../time.ts';
import { Notice } from '../ui/parts.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/forms.ts';
import {
  type Draft,
  type Faults,
  type Field,
  FormError,
  get,
  PLAIN,
  readDraft,
  type Texts,
  textOf,
  type Units,
} from './fields.ts';

interface InputsProps {
  fields: readonly Field[];
  draft: Draft;
  units?: Units;
  faults?: Faults;
  /** What stands before these fields' paths in `faults`. */
  prefix?: string;
  onType(typed: Texts): void;
}

export function Inputs({ fields, draft, units = PLAIN, faults = {}, prefix = '', onType }: InputsProps): VNode {
  return (
    <div class="fields">
      {fields.map((field) => (
        <Input
          key={field.path}
          field={field}
          text={textOf(field, draft, units)}
          hint={[meaning(field, draft, units), field.hint].filter(Boolean).join(' ')}
          fault={faults[prefix + field.path]}
          onText={(text) => onType({ ...draft.typed, [field.path]: text })}
        />
      ))}
    </div>
  );
}

/** Says back how a time, a length of time or an amount was understood. */
function meaning(field: Field, draft: Draft, units: Units): string {
  const { kind, path } = field;
  if (kind !== 'time' && kind !== 'money' && kind !== 'seconds') return '';
  const { value, faults } = readDraft([field], draft, units);
  const read = faults[path] === undefined ? get(value, path) : undefined;
  if (kind === 'time') {
    const own = typeof read === 'string' && units.zone !== OWN_ZONE;
    return say.inZone(units.zone) + (own ? ` ${say.yourTime(when(read))}` : '');
  }
  if (typeof read !== 'number') return '';
  if (kind === 'money') return units.currency && say.minorUnits(units.currency, read);
  return read < 60 ? '' : say.thatIs(span(read));
}

interface InputProps {
  field: Field;
  text: string;
  hint: string;
  fault: string | undefined;
  onText(text: string): void;
}

function Input({ field: { label, kind, choices, optional }, text, hint, fault, onText }: InputProps): VNode {
  const id = useId();
  const marks = { id, 'aria-invalid': fault !== undefined, 'aria-describedby': `${id}-notes` };
  const typing = {
    ...marks,
    value: text,
    onInput: (event: Event) => onText((event.target as HTMLInputElement).value),
  };
  const long = kind === 'prose' || kind === 'lines' || kind === 'ids' || kind === 'pairs' || kind === 'values';

  const control = (): VNode => {
    if (choices) {
      return (
        <select {...typing}>
          {Object.entries(choices).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      );
    }
    if (long) return <textarea {...typing} rows={3} spellcheck={kind === 'prose'} />;
    if (kind === 'time') return <input {...typing} type="datetime-local" step={1} />;
    if (kind === 'day') return <input {...typing} type="date" max="9998-12-31" />;
    if (kind === 'flag') {
      const flip = (): void => onText(text ? '' : 'on');
      return <input {...marks} type="checkbox" checked={text !== ''} onChange={flip} />;
    }
    const inputMode = kind === 'whole' || kind === 'seconds' ? 'numeric' : kind === 'money' ? 'decimal' : 'text';
    return <input {...typing} inputMode={inputMode} autocomplete="off" autocapitalize="none" />;
  };

  return (
    <div class={`field ${kind === 'flag' ? 'flag' : ''} ${kind === 'prose' ? 'wide' : ''}`}>
      <label for={id} data-optional={optional ? common.optional : undefined}>
        {label}
      </label>
      {control()}
      <div id={`${id}-notes`} class="notes">
        {fault && <p class="fault">{fault}</p>}
        {hint && <p>{hint}</p>}
      </div>
    </div>
  );
}

interface FormProps {
  action: Action;
  submit(): Promise<unknown>;
  buttons: ComponentChildren;
  children: ComponentChildren;
}

/** After a refusal, it takes the operator to the first field at fault. */
export function Form({ action, submit, buttons, children }: FormProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const [marked, setMarked] = useState(false);
  useLayoutEffect(() => {
    const fault = form.current?.querySelector('.fault');
    setMarked(Boolean(fault));
    form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
    fault?.scrollIntoView({ block: 'center' });
  }, [action.error]);
  const { error } = action;
  const failure = marked && !(error instanceof FormError) ? say.correct : explain(error, 'writing');
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    void action.run(async () => {
      // A half-typed time reads as empty, and an optional one would be dropped without a word.
      const inputs = [...(form.current?.querySelectorAll('input') ?? [])];
      const halfTyped = inputs.find((input) => input.validity.badInput);
      if (halfTyped) halfTyped.reportValidity();
      else await submit();
    });
  };
  return (
    <form ref={form} noValidate onSubmit={onSubmit}>
      {children}
      <footer>
        {error !== undefined && <Notice tone="bad">{failure}</Notice>}
        <div class="buttons">{buttons}</div>
      </footer>
    </form>
  );
}

import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';
import type { Action } from '../loading.ts';
import { explain } from '../session.ts';
import { OWN_ZONE, when } from '../time.ts';
import { Notice } from '../ui/parts.tsx';
import { type Draft, type Faults, type Field, PLAIN, readDraft, type Texts, textOf, type Units } from './fields.ts';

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

/** Says back how a time or an amount was understood. */
function meaning(field: Field, draft: Draft, units: Units): string {
  if (field.kind !== 'time' && field.kind !== 'money') return '';
  const { value, faults } = readDraft([field], draft, units);
  const read = field.path.split('.').reduce<unknown>((node, name) => (node as Record<string, unknown>)?.[name], value);
  const known = read !== undefined && faults[field.path] === undefined;
  if (field.kind === 'money') return known ? `In ${units.currency}: ${read} minor units.` : '';
  return `In ${units.zone}.${known && units.zone !== OWN_ZONE ? ` Your time: ${when(read as string)}.` : ''}`;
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
  const common = { id, 'aria-invalid': fault !== undefined, 'aria-describedby': `${id}-notes` };
  const typing = {
    ...common,
    value: text,
    onInput: (event: Event) => onText((event.target as HTMLInputElement).value),
  };
  const long = kind === 'prose' || kind === 'lines' || kind === 'ids' || kind === 'values';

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
    if (kind === 'flag') {
      const flip = (): void => onText(text ? '' : 'on');
      return <input {...common} type="checkbox" checked={text !== ''} onChange={flip} />;
    }
    const inputMode = kind === 'whole' ? 'numeric' : kind === 'money' ? 'decimal' : 'text';
    return <input {...typing} inputMode={inputMode} autocomplete="off" autocapitalize="none" />;
  };

  return (
    <div class={`field ${kind === 'flag' ? 'flag' : ''} ${kind === 'prose' ? 'wide' : ''}`}>
      <label for={id} class={optional ? 'optional' : undefined}>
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
  useEffect(() => {
    const first = form.current?.querySelector<HTMLElement>('[aria-invalid="true"]');
    first?.focus();
    first?.scrollIntoView({ block: 'center' });
  }, [action.error]);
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
        {action.error !== undefined && <Notice tone="bad">{explain(action.error, 'writing')}</Notice>}
        <div class="buttons">{buttons}</div>
      </footer>
    </form>
  );
}

// The small pieces that all panels are made of.
import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import type { Quantization } from 'tenrec';
import type { Dims } from 'tenrec/graph';
import { formatDims, formatItems, shorten } from '../format.js';
import type { Task } from '../state/task.js';
import { Icon, type IconName } from './icon.js';

const longestName = 300;

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface ChoiceProps<Option extends string> {
  label: string;
  options: readonly Option[];
  value: Option;
  onChange(value: NoInfer<Option>): void;
}

/** Radio buttons, as one row. */
export function Segments<Option extends string>({ label, options, value, onChange }: ChoiceProps<Option>) {
  const group = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={group} checked={option === value} onChange={() => onChange(option)} />
          {option}
        </label>
      ))}
    </div>
  );
}

export function Select<Option extends string>({
  label,
  note,
  options,
  value,
  onChange,
}: ChoiceProps<Option> & { note?: ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <span>
        <label for={id}>{label}</label> <small id={`${id}-note`}>{note}</small>
      </span>
      <select
        id={id}
        aria-describedby={`${id}-note`}
        value={value}
        onChange={({ currentTarget }) => onChange(currentTarget.value as Option)}
      >
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </div>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  placeholder?: string;
  title?: string;
  inputMode?: 'numeric';
  onInput(text: string): void;
  /** Called on Enter, and on leaving the field. */
  onCommit(): void;
}

export function TextField({ label, onInput, onCommit, ...attributes }: TextFieldProps) {
  return (
    <label class="field">
      <span title={label}>{label}</span>
      <input
        type="text"
        autocapitalize="off"
        spellcheck={false}
        {...attributes}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={({ key }) => key === 'Enter' && onCommit()}
        onBlur={onCommit}
      />
    </label>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** Leaves out the facts that are empty. */
export function Facts({ facts, look = 'rows' }: { facts: [string, ComponentChildren][]; look?: 'rows' | 'tiles' }) {
  const given = facts.filter(([, value]) => value !== undefined && value !== '');
  return (
    <dl class={`facts ${look}`}>
      {given.map(([term, value]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A model's name for something, which may wrap after each of its parts. */
export function Name({ text }: { text: string }) {
  const parts = shorten(text, longestName).split(/(?<=[/_.])/);
  return <>{parts.flatMap((part, index) => [part, <wbr key={index} />])}</>;
}

interface SignatureProps {
  name: string;
  type: string;
  dims: Dims | null;
  quantization?: Quantization;
  /** Makes the name a link to where the value comes from. */
  onFollow?(): void;
}

export function Signature({ name, type, dims, quantization, onFollow }: SignatureProps) {
  return (
    <div class="signature">
      <span class="name">
        {onFollow ? (
          <button type="button" class="link" title="Go to its source" onClick={onFollow}>
            <Name text={name} />
          </button>
        ) : (
          <Name text={name} />
        )}
      </span>
      <span class="type">
        {type === 'undefined' ? 'unknown type' : type} <b>{formatDims(dims)}</b>
      </span>
      {quantization && (
        <span class="quantization hint" title="A stored number stands for (stored − zero point) × scale">
          scale {formatItems(quantization.scale, 4)}, zero point {formatItems(quantization.zeroPoint, 4)}
        </span>
      )}
    </div>
  );
}

export function Alert({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="alert" role="alert">
      <Icon name="alert" />
      <div>
        <strong>{title}</strong>
        {children}
      </div>
    </div>
  );
}

export function Failure({ task, title }: { task: Task; title: string }) {
  const message = task.failure.value;
  if (message === undefined) return null;
  return (
    <Alert title={title}>
      <p>{message}</p>
    </Alert>
  );
}

export function Progress({ task }: { task: Task }) {
  const activity = task.activity.value;
  if (!activity) return null;
  return (
    <div class="progress">
      <span>{activity.label}</span>
      {activity.share === undefined ? (
        <progress key="unknown" aria-label={activity.label} />
      ) : (
        <progress key="known" aria-label={activity.label} value={activity.share} />
      )}
      <button type="button" onClick={() => task.cancel()}>
        Cancel
      </button>
    </div>
  );
}

import { formatOf, type InputSettings } from '../../run/input-settings.js';
import { type Aspect, aspectNames, optionsOf, type PictureFormat } from '../../run/picture-format.js';
import type { Runs } from '../../state/runs.js';
import { Select } from '../controls.js';

/** Each field says if it is a guess, or from the model's metadata. */
export function FormatChoice({ settings, aspects, runs }: { settings: InputSettings; aspects: Aspect[]; runs: Runs }) {
  const { input, source, chosen, declared } = settings;
  const format = formatOf(settings);
  const options = optionsOf(input, format.layout);
  const shown = aspects.filter((aspect) => options[aspect].length > 1);
  const choose = (changes: Partial<PictureFormat>) =>
    runs.changeInput(settings, { chosen: { ...chosen, [source]: { ...chosen[source], ...changes } } });
  const confirm = () => choose(Object.fromEntries(format.guessed.map((aspect) => [aspect, format[aspect]])));

  function noteOn(aspect: Aspect) {
    if (format.guessed.includes(aspect)) return <mark>guessed</mark>;
    return declared[aspect] === format[aspect] && 'from the model';
  }

  if (shown.length === 0) return null;
  return (
    <div class="fields">
      {shown.map((aspect) => (
        <Select<string>
          key={aspect}
          label={aspectNames[aspect]}
          note={noteOn(aspect)}
          options={options[aspect]}
          value={format[aspect]}
          onChange={(value) => choose({ [aspect]: value })}
        />
      ))}
      {format.guessed.length > 0 && (
        <button type="button" title="If the model's documentation agrees with the guesses" onClick={confirm}>
          {format.guessed.length > 1 ? 'These are right' : 'This is right'}
        </button>
      )}
    </div>
  );
}

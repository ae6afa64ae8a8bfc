// Shows a value as top classes, a picture, statistics or a table.
import { useState } from 'preact/hooks';
import type { Quantization } from 'tenrec';
import { writeNpy } from '../../../../../web/cli/formats/npy.js';
import { formatDims } from '../../format.js';
import type { Part, Summary } from '../../run/summary.js';
import type { Outcome } from '../../state/runner.js';
import type { Session } from '../../state/session.js';
import { scoresOf } from '../../views/classes.js';
import { picturesOf } from '../../views/pictures.js';
import { IconButton, Segments, Signature } from '../controls.js';
import { Dialog } from '../dialog.js';
import { download } from '../download.js';
import { Provenance, Result } from '../provenance.js';
import { ClassesView } from './classes-view.js';
import { usePager } from './pager.js';
import { InputPicture, PictureView } from './picture-view.js';
import { StatisticsView } from './statistics-view.js';
import { TableView } from './table-view.js';

interface Props {
  summary: Summary;
  outcome: Outcome;
  session: Session;
  quantization?: Quantization;
}

function PartView({
  summary,
  outcome,
  session,
  quantization,
  part,
  fileName,
}: Props & { part: Part; fileName: string }) {
  const { name } = summary;
  const labels = session.labels.value;
  const scores = scoresOf(name, part, labels, quantization);
  const pictures = picturesOf(part);
  const views = [...(pictures?.names ?? []), 'Statistics', 'Table'];
  if (scores) views.splice(scores.seemToClassify ? 0 : views.length, 0, 'Classes');
  const [chosen, choose] = useState('');
  const [isEnlarged, setIsEnlarged] = useState(false);
  const view = views.includes(chosen) ? chosen : (views[0] as string);
  const picture = pictures?.names.find((each) => each === view);
  const [row, rowPager] = usePager('Row', scores?.rows ?? 0);
  const [item, itemPager] = usePager('Picture', pictures?.items ?? 0);
  // A detector gives the class of each box as a number.
  const names =
    /label|class/i.test(name) && part.tensor.type.includes('int') && !quantization ? labels?.names : undefined;
  const save = () => download(new Blob(writeNpy(part.tensor) as BlobPart[]), fileName);

  const viewer = (isLarge: boolean) => (
    <>
      <div class="view-choice">
        <Segments label={`View of ${name}`} options={views} value={view} onChange={choose} />
        {!isLarge && <IconButton icon="enlarge" label={`Enlarge ${name}`} onClick={() => setIsEnlarged(true)} />}
        <IconButton icon="download" label={`Download ${name} as .npy`} onClick={save} />
      </div>
      {view === 'Classes' && scores && (
        <>
          {rowPager}
          <ClassesView ranking={scores.rank(row)} count={scores.count} session={session} />
        </>
      )}
      {picture && (
        <>
          {itemPager}
          <div class="pictures">
            {isLarge && <InputPicture outcome={outcome} item={item} />}
            <PictureView
              part={part}
              name={picture}
              item={item}
              onClick={isLarge ? undefined : () => setIsEnlarged(true)}
            />
          </div>
        </>
      )}
      {view === 'Statistics' && <StatisticsView part={part} names={names} />}
      {view === 'Table' && <TableView key={part.tensor.dims.join()} name={name} part={part} names={names} />}
    </>
  );

  return (
    <>
      {viewer(false)}
      {isEnlarged && (
        <Dialog label={name} title={<Signature {...summary} />} onClose={() => setIsEnlarged(false)}>
          <Result isStale={session.runs.isStale(outcome)}>
            <Provenance {...outcome} />
            {viewer(true)}
          </Result>
        </Dialog>
      )}
    </>
  );
}

export function ValueView(props: Props) {
  const { name, dims, parts } = props.summary;
  const [index, pager] = usePager('Item', parts.length);
  const part = parts[index];
  if (!part) return null;
  return (
    <div class="summary">
      {pager}
      {!dims && !part.keys && (
        <p class="hint">
          {part.tensor.type} {formatDims(part.tensor.dims)}
        </p>
      )}
      <PartView {...props} part={part} fileName={`${name}${parts.length > 1 ? `-${index}` : ''}.npy`} />
    </div>
  );
}

import * as React from 'react';
import type { Counts, KataConfig } from '../api/types';
import { go } from '../common/address';
import { Doubtful } from '../common/Connection';
import { Panel } from '../common/Panel';
import { shownPhase, shownTone, useReadyCount } from '../common/Phase';
import { TONES, type Tone } from '../model/phases';
import type { Row } from '../model/rows';
import { compare, groupBy, spaced } from '../model/text';

// With more nodes than these, the squares lose their names, and then shrink.
const MAX_NAMED = 48;
const MAX_LARGE = 400;

interface CellProps {
  name: string;
  phase: string;
  tone: Tone;
  isNamed: boolean;
  isTabStop: boolean;
}

// Its props are plain values, so that of thousands only those that change are drawn again.
const Cell = React.memo(function Cell({ name, phase, tone, isNamed, isTabStop }: CellProps) {
  const label = `${name}: ${spaced(phase)}`;
  return (
    <button type="button" className={`katagate-${tone}`} title={label} aria-label={label} tabIndex={isTabStop ? 0 : -1} onClick={() => go({ node: name })}>
      {TONES[tone].sign}{isNamed && ` ${name}`}
    </button>
  );
});

/** A zone is one stop for the Tab key, and the arrows move within it. */
function moveFocus(event: React.KeyboardEvent<HTMLElement>) {
  const cells = Array.from(event.currentTarget.querySelectorAll('button'));
  const at = cells.findIndex((cell) => cell === event.target);
  const columns = cells.filter((cell) => cell.offsetTop === cells[0]?.offsetTop).length;
  const moves: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - columns, ArrowDown: at + columns, Home: 0, End: cells.length - 1 };
  const to = moves[event.key];
  if (to === undefined || event.altKey) return;
  event.preventDefault();
  cells[to]?.focus();
}

const ReadyCount = ({ counts }: { counts?: Counts }) => <span className="katagate-subtle">{useReadyCount(counts)}</span>;

export function NodeMap({ config: { status }, rows }: { config: KataConfig; rows: Row[] }) {
  const isDoubtful = React.useContext(Doubtful);
  if (rows.length === 0) return null;
  const zones = [...groupBy(rows, (row) => row.zone)].sort(([a], [b]) => Number(!a) - Number(!b) || compare(a, b));
  const size = rows.length <= MAX_NAMED ? 'named' : rows.length <= MAX_LARGE ? 'large' : 'small';
  return (
    <Panel title="Nodes by zone">
      {zones.map(([zone, members]) => {
        const title = zone || (zones.length > 1 ? 'No zone' : 'All nodes');
        const counts = zones.length === 1 ? status?.kataNodes : status?.zones?.find(({ name = '' }) => name === zone);
        return (
          <div key={zone} className="katagate-stack katagate-tight">
            <div className="katagate-row">
              <h3 className="katagate-text"><b>{title}</b></h3>
              {counts && <ReadyCount counts={counts} />}
            </div>
            <div role="toolbar" aria-label={title} className={`katagate-map katagate-map-${size}`} onKeyDown={moveFocus}>
              {members.map((row, i) => (
                <Cell
                  key={row.name} name={row.name} phase={shownPhase(row.title, isDoubtful)} tone={shownTone(row.tone, isDoubtful)}
                  isNamed={size === 'named'} isTabStop={i === 0}
                />
              ))}
            </div>
          </div>
        );
      })}
    </Panel>
  );
}

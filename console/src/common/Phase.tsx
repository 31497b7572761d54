import * as React from 'react';
import { Label } from '@patternfly/react-core';
import type { Counts } from '../api/types';
import { TONES, type Tone, toneOf } from '../model/phases';
import { spaced } from '../model/text';
import { Doubtful } from './Connection';

/** Nothing is green while nothing vouches for it. */
export const shownTone = (tone: Tone, isDoubtful: boolean): Tone => (isDoubtful && tone === 'ready' ? 'waiting' : tone);

/** Nor is anything called ready. */
export const shownPhase = (phase: string, isDoubtful: boolean): string => (isDoubtful && phase === 'Ready' ? 'Unknown' : phase);

export const Sign = ({ tone }: { tone: Tone }) => <span aria-hidden className={`katagate-sign katagate-${tone}`}>{TONES[tone].sign}</span>;

/** A past phase keeps its name, as it claims nothing of the present. */
export function Phase({ phase, tone = toneOf(phase), isPast }: { phase: string; tone?: Tone; isPast?: boolean }) {
  const isDoubtful = React.useContext(Doubtful);
  const { color, sign } = TONES[shownTone(tone, isDoubtful)];
  const title = spaced(isPast ? phase : shownPhase(phase, isDoubtful));
  return <Label color={color} variant={tone === 'idle' ? 'outline' : 'filled'} icon={<b aria-hidden>{sign}</b>}>{title}</Label>;
}

/** Words for counts, which are always the operator's. */
export function useReadyCount({ nodeCount = 0, readyNodeCount = 0 }: Counts = {}): string {
  return `${readyNodeCount} of ${nodeCount} ready${React.useContext(Doubtful) ? ' when last seen' : ''}`;
}

import * as React from 'react';
import { Card, CardBody, Icon, Title } from '@patternfly/react-core';
import { CheckCircleIcon, ExclamationCircleIcon, InfoCircleIcon } from '@patternfly/react-icons';
import type { KataConfig } from '../api/types';
import { Link } from '../common/address';
import { Advice } from '../common/Advice';
import { Doubtful } from '../common/Connection';
import { Sign } from '../common/Phase';
import { attentionOf, condition, hasSeenSpec, isTrue } from '../model/config';
import { TONES, type Tone } from '../model/phases';
import type { Row } from '../model/rows';
import { count, groupBy } from '../model/text';

const ORDER: Tone[] = ['ready', 'busy', 'waiting', 'failed', 'idle'];
const ICONS = { success: <CheckCircleIcon />, danger: <ExclamationCircleIcon />, info: <InfoCircleIcon /> };

function headline({ metadata, spec, status }: KataConfig): string {
  const { nodeCount = 0, readyNodeCount = 0 } = status?.kataNodes ?? {};
  if (metadata.deletionTimestamp && spec?.deletionPolicy === 'Keep') return 'The KataConfig is being deleted, and the nodes keep Kata';
  if (metadata.deletionTimestamp) return 'The KataConfig is being deleted'; // which may wait for pods, or keep Kata if the CRD goes
  const ready = nodeCount === 0 ? 'No node is ready for Kata pods' : `Kata is ready on ${readyNodeCount.toLocaleString('en')} of ${count(nodeCount, 'node')}`;
  return status?.update?.state === 'Halted' ? `An update is halted. ${ready}` : ready;
}

/** The tick is for a cluster that has Kata, and in which nothing needs a person. */
function signOf(config: KataConfig): keyof typeof ICONS {
  if (attentionOf(config).length > 0) return 'danger';
  const isUsable = !!config.status?.kataNodes?.readyNodeCount && !config.metadata.deletionTimestamp;
  return isUsable && hasSeenSpec(config) ? 'success' : 'info';
}

function States({ rows }: { rows: Row[] }) {
  const byTone = groupBy(rows, (row) => row.tone);
  const sizeOf = (tone: Tone) => byTone.get(tone)?.length ?? 0;
  return (
    <>
      <div className="katagate-bar" aria-hidden>
        {ORDER.filter(sizeOf).map((tone) => <span key={tone} className={`katagate-${tone}`} style={{ flexGrow: sizeOf(tone) }} />)}
      </div>
      <ul className="katagate-row" aria-label="Nodes by state">
        {ORDER.map((tone) => (
          <li key={tone}><Sign tone={tone} /> <Link to={{ view: 'nodes', state: tone }}>{sizeOf(tone).toLocaleString('en')} {TONES[tone].title.toLowerCase()}</Link></li>
        ))}
      </ul>
    </>
  );
}

/** Answers at a glance whether Kata is usable, and how far the rollout is. */
export function Summary({ config, rows }: { config: KataConfig; rows: Row[] }) {
  const isDoubtful = React.useContext(Doubtful);
  const sign = isDoubtful ? 'danger' : signOf(config);
  const progress = condition(config, 'InProgress');
  const words = isTrue(progress) ? progress : condition(config, 'Ready');
  const isToldBelow = words?.reason === condition(config, 'Degraded')?.reason || attentionOf(config).some(({ reason }) => reason === words?.reason);
  return (
    <Card isCompact component="section" aria-label="Summary">
      <CardBody className="katagate-stack">
        <Title headingLevel="h2" size="xl" aria-live="polite">
          <Icon isInline status={sign}>{ICONS[sign]}</Icon> {isDoubtful ? 'It is not known whether Kata is ready' : headline(config)}
        </Title>
        {isDoubtful && <p className="katagate-subtle">The last record says: {headline(config)}.</p>}
        {!isDoubtful && rows.length > 0 && <States rows={rows} />}
        {!isDoubtful && words && !isToldBelow && <div className="katagate-subtle"><Advice words={words} /></div>}
      </CardBody>
    </Card>
  );
}

import * as React from 'react';
import { DescriptionList, DescriptionListDescription, DescriptionListGroup, DescriptionListTerm } from '@patternfly/react-core';
import type { HistoryEntry } from '../api/types';
import { Advice } from '../common/Advice';
import { Panel } from '../common/Panel';
import { Phase } from '../common/Phase';
import { Since } from '../common/Since';
import type { Row } from '../model/rows';
import { spaced } from '../model/text';

export function NodeClasses({ row }: { row: Row }) {
  const entries = row.status.classes?.entries ?? [];
  if (entries.length === 0) return null;
  return (
    <Panel title="Runtime classes">
      <ul className="katagate-stack">
        {entries.map((entry) => (
          <li key={entry.name} className="katagate-stack katagate-tight">
            <div className="katagate-row"><b className="katagate-text">{entry.name}</b><Phase phase={entry.phase} /></div>
            {entry.message && entry.message !== row.status.message && <Advice words={entry} />}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Details({ row }: { row: Row }) {
  const { version, hypervisor, configFile } = row.status.probe?.kata ?? {};
  const facts = Object.entries({ Zone: row.zone, 'Kata version': version, Hypervisor: hypervisor, Configuration: configFile }).filter(([, value]) => value);
  if (facts.length === 0) return null;
  return (
    <Panel title="Details">
      <DescriptionList isCompact isHorizontal>
        {facts.map(([term, value]) => (
          <DescriptionListGroup key={term}>
            <DescriptionListTerm>{term}</DescriptionListTerm>
            <DescriptionListDescription className="katagate-text">{value}</DescriptionListDescription>
          </DescriptionListGroup>
        ))}
      </DescriptionList>
    </Panel>
  );
}

const REBOOTS: Record<string, string> = {
  Install: 'A reboot to install Kata.',
  Update: 'A reboot for an update.',
  Uninstall: 'A reboot to remove Kata.',
  RollBack: 'A reboot to roll the install back.',
  Unknown: 'A reboot that neither katagate nor the Machine Config Operator started.',
};

const turnOf = ({ rebootFor = '', lostRole }: HistoryEntry) => [REBOOTS[rebootFor], lostRole && 'The node lost the role kata-oc.'].filter(Boolean).join(' ');

export function History({ row }: { row: Row }) {
  const latestFirst = [...(row.status.history?.entries ?? [])].reverse();
  if (latestFirst.length === 0) return null;
  return (
    <Panel title="History">
      <ol className="katagate-stack">
        {latestFirst.map((entry, i) => (
          <li key={i} className="katagate-stack katagate-tight">
            <div className="katagate-row">
              <Phase phase={entry.phase} isPast />{spaced(entry.reason ?? '')}<span className="katagate-end katagate-subtle"><Since time={entry.time} /></span>
            </div>
            {turnOf(entry) && <div>{turnOf(entry)}</div>}
            {entry.message && <div className="katagate-subtle katagate-text">{entry.message}</div>}
          </li>
        ))}
      </ol>
    </Panel>
  );
}

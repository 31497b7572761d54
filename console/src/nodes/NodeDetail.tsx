import * as React from 'react';
import { EmptyState, EmptyStateBody } from '@patternfly/react-core';
import type { KataConfig } from '../api/types';
import { useCluster } from '../api/watch';
import { Advice } from '../common/Advice';
import { Connection } from '../common/Connection';
import { Panel } from '../common/Panel';
import { Phase } from '../common/Phase';
import { Since } from '../common/Since';
import { ControlButton } from '../controls/Controls';
import { nodeControls } from '../controls/node';
import { activeConfig } from '../model/config';
import { evidenceOf } from '../model/evidence';
import { nextCommand } from '../model/next';
import { type Row, toRow } from '../model/rows';
import { spaced } from '../model/text';
import { Evidence } from './Evidence';
import { Details, History, NodeClasses } from './Facts';

function Detail({ config, row }: { config: KataConfig; row: Row }) {
  const { reason = '', lastTransitionTime } = row.status;
  const next = nextCommand(config, row);
  return (
    <>
      <Panel title="Status">
        <div className="katagate-row">
          <Phase phase={row.title} tone={row.tone} />
          <b>{spaced(reason)}</b>
          <span className="katagate-subtle"><Since time={lastTransitionTime} /></span>
          <div className="katagate-row katagate-end">{nodeControls(config, row).map((control) => <ControlButton key={control.label} control={control} />)}</div>
        </div>
        {(row.status.message ?? next) && <Advice words={row.status} next={next} />}
      </Panel>
      <div className="katagate-columns">
        <Evidence steps={evidenceOf(config, row)} />
        <div className="katagate-stack"><NodeClasses row={row} /><Details row={row} /><History row={row} /></div>
      </div>
    </>
  );
}

const Absent = ({ title, children }: { title: string; children: React.ReactNode }) => (
  <EmptyState headingLevel="h2" titleText={title}><EmptyStateBody>{children}</EmptyStateBody></EmptyState>
);

/** One node, on our page and on the console's. */
export function NodeDetail({ name }: { name: string }) {
  const cluster = useCluster(name);
  const config = activeConfig(cluster.configs.items);
  const [[record], [node]] = [cluster.records.items, cluster.nodes.items];
  const canReadNodes = cluster.nodes.state === 'live' || cluster.nodes.state === 'lost';
  return (
    <Connection cluster={cluster}>
      {!config && <Absent title="Kata is not set up">To set it up, go to Compute &gt; Kata Containers.</Absent>}
      {config && !record && !node && (canReadNodes
        ? <Absent title="katagate knows no such node">It may have left the cluster.</Absent>
        : <Absent title="katagate has no record of this node">The KataConfig selects no node of this name, or the node is excluded.</Absent>)}
      {config && (record ?? node) && <Detail config={config} row={toRow(name, record, node)} />}
    </Connection>
  );
}

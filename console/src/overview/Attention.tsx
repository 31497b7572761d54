import * as React from 'react';
import type { Operator } from '../api/operator';
import type { AttentionItem, KataConfig } from '../api/types';
import { Link } from '../common/address';
import { Advice } from '../common/Advice';
import { Doubtful } from '../common/Connection';
import { Panel } from '../common/Panel';
import { Moment } from '../common/Since';
import { ControlButton } from '../controls/Controls';
import { nodeControls } from '../controls/node';
import { attentionOf, hasSeenSpec } from '../model/config';
import { nextCommand } from '../model/next';
import type { Row } from '../model/rows';
import { count, spaced } from '../model/text';
import { Item } from './Item';

function titleOf({ reason, nodeCount, nodes = [] }: AttentionItem): string {
  if (!nodeCount) return spaced(reason);
  return `${spaced(reason)}: ${nodeCount === 1 ? nodes.join() : count(nodeCount, 'node')}`;
}

function Problem({ config, item, rows }: { config: KataConfig; item: AttentionItem; rows: Row[] }) {
  const { nodeCount = 0, nodes = [], deadline } = item;
  const first = rows.find((row) => row.name === nodes[0]);
  const only = nodeCount === 1 ? first : undefined;
  // The filter knows only the reasons that the nodes themselves give.
  const reason = first?.reasons.includes(item.reason) ? item.reason : first?.status.reason;
  return (
    <Item variant="danger" title={titleOf(item)}>
      <Advice words={item} next={item.nextStep ? undefined : first && nextCommand(config, first)} />
      {deadline && <p><b>Act before <Moment time={deadline} />.</b></p>}
      {nodes.length > 0 && (
        <div className="katagate-row">
          {only && nodeControls(config, only).map((control) => <ControlButton key={control.label} control={control} size="sm" />)}
          {nodes.map((name) => <Link key={name} to={{ node: name }}>{nodeCount === 1 ? `Evidence for ${name}` : name}</Link>)}
          {nodeCount > nodes.length && <Link to={{ view: 'nodes', reason }}>All with this reason</Link>}
        </div>
      )}
    </Item>
  );
}

function useVerdict(config: KataConfig, operator?: Operator): string {
  if (React.useContext(Doubtful)) return 'More may need you than is shown here. See the warning above.';
  if (!operator) return 'Checking that the operator runs.';
  if (!hasSeenSpec(config)) return 'The operator has yet to report on the last edit.';
  if (attentionOf(config).length > 0) return '';
  return operator.state === 'Unknown' ? 'The operator’s last record lists nothing. It is not known whether the operator still runs.' : 'Nothing needs you.';
}

/** Shows status.attention. What needs a person is for the operator to say. */
export function Attention({ config, rows, operator }: { config: KataConfig; rows: Row[]; operator?: Operator }) {
  const verdict = useVerdict(config, operator);
  return (
    <Panel title="Needs attention">
      {attentionOf(config).map((item) => <Problem key={item.message} config={config} item={item} rows={rows} />)}
      {verdict && <p className="katagate-subtle">{verdict}</p>}
    </Panel>
  );
}

import type { Patch } from '@openshift-console/dynamic-plugin-sdk';
import { EXCLUDE_ANNOTATION, NODE, POOL, POOL_LABEL, RETRY_ANNOTATION, ROLE_LABEL } from '../api/names';
import type { KataConfig, Node } from '../api/types';
import { isExternal, rolloutOf } from '../model/config';
import { inPlacePoolOf, machineOf, poolOf } from '../model/machine';
import { isLeaving } from '../model/phases';
import type { Row } from '../model/rows';
import { type Control, expect, holds, isHalted } from './control';

const pathOf = (map: 'labels' | 'annotations', key: string) => `/metadata/${map}/${key.replace('/', '~1')}`;

/** Sets an annotation, or removes it, if it still has the value that was shown. */
function annotate(node: Node, key: string, value?: string): Patch[] {
  const { uid, annotations } = node.metadata;
  const [all, path] = ['/metadata/annotations', pathOf('annotations', key)];
  const edit: Patch[] = annotations
    ? [expect(node, path, annotations[key]), value === undefined ? { op: 'remove', path } : { op: 'add', path, value }]
    : [expect(node, all, null), { op: 'add', path: all, value: { [key]: value } }];
  return [expect(node, '/metadata/uid', uid), ...edit];
}

const DESIRED_CONFIG = 'machineconfiguration.openshift.io/desiredConfig';

/** What the dialog said of reboots holds only while the node has not joined or left the pool. */
function samePool(node: Node): Patch[] {
  const { labels, annotations } = node.metadata;
  return [
    ...(labels ? [expect(node, pathOf('labels', POOL_LABEL), labels[POOL_LABEL])] : []),
    ...(annotations ? [expect(node, pathOf('annotations', DESIRED_CONFIG), annotations[DESIRED_CONFIG])] : []),
  ];
}

const has = (node: Node, label: string) => node.metadata.labels?.[label] !== undefined;

function usesOurPool(node: Node): boolean {
  const { current, desired } = machineOf(node);
  return poolOf(current) === POOL || poolOf(desired) === POOL;
}

/** It is false for a removal that can still be taken back. */
function isOnItsWayOut({ phase, status: { reason, deselectedAt, removalStartedAt } }: Row): boolean {
  const canBeTakenBack = phase === 'WaitingToUninstall' && !!deselectedAt && !removalStartedAt;
  return reason === 'RolledBack' || (isLeaving(phase) && !canBeTakenBack);
}

function timeOfLoss(config: KataConfig, row: Row, node: Node): string[] {
  const { removalDelay = '5m' } = rolloutOf(config);
  if (!has(node, ROLE_LABEL)) return [];
  if (row.status.reason === 'MassRemoval') {
    return [
      'Its removal no longer needs an approval, so it loses the role kata-oc, and takes no new Kata pods.',
      'It no longer counts towards spec.rollout.maxRemovals, so the other deselected nodes may lose Kata without an approval too.',
    ];
  }
  if (isLeaving(row.phase)) return ['It is already about to lose the role kata-oc. Once it is excluded, selecting it again no longer stops that.'];
  if (!/[1-9]/.test(removalDelay)) return ['It loses the role kata-oc now, and takes no new Kata pods.'];
  const delay = removalDelay.replace(/(?<=[hm])0[ms]/g, ''); // 5m0s
  return [`After ${delay} it loses the role kata-oc, and takes no new Kata pods. Until then, including it again costs nothing.`];
}

function lossOfRole(config: KataConfig, row: Row, node: Node): string[] {
  const { paused = false, windows = [], freezes = [] } = rolloutOf(config);
  const effects = timeOfLoss(config, row, node);
  if (effects.length === 0 || (!paused && windows.length + freezes.length === 0)) return effects;
  return [...effects, 'But it keeps the role for as long as a pause, a window or a freeze holds its removal. To keep new pods off it, cordon it.'];
}

const haltsInstalls = (config: KataConfig, row: Row) => row.phase === 'FailedToInstall' && isHalted(config);

/** These two are for a control after which the node does not count as failed. */
const holdsWithoutNode = (config: KataConfig, row: Row) => holds(config, haltsInstalls(config, row) ? 'Halted' : undefined);
const endOfHalt = (config: KataConfig, row: Row) =>
  haltsInstalls(config, row) ? ['Installs and changes that its failure has halted may now go on, and reboot other nodes.'] : [];

function removal(config: KataConfig, row: Row, node: Node): string[] {
  if (machineOf(node).degraded) {
    return ['The Machine Config Operator has degraded the node, so its removal waits until a person fixes that. Its status then gives the command. The removal may cost a reboot.'];
  }
  const pods = rolloutOf(config).kataPods === 'Drain' ? 'The drain evicts its Kata pods too.' : 'katagate waits for its Kata pods to end.';
  return [`This costs a reboot: the node is drained, and Kata is removed from it. ${pods}`, ...holdsWithoutNode(config, row)];
}

function effectsOnExcludedNode(config: KataConfig, row: Row, node: Node): string[] {
  const loses = lossOfRole(config, row, node);
  const pool = inPlacePoolOf(config, node);
  if (isOnItsWayOut(row)) return ['Kata is already removed from it, or about to be, so this costs no further reboot.'];
  if (usesOurPool(node)) return [...loses, ...removal(config, row, node)];
  if (pool) return [...loses, `This costs no reboot. Kata’s files come and go with the whole pool ${pool.name}, and the node still reboots with it.`];
  if (has(node, POOL_LABEL)) return ['Its install is cancelled. If the Machine Config Operator has begun it by now, this costs a reboot to remove Kata again.'];
  if (has(node, ROLE_LABEL)) return [...loses, 'This costs no reboot, and Kata’s files stay on the node.'];
  return ['katagate will not install Kata on it, or give it the role kata-oc. This costs no reboot.'];
}

function effectsOfInclusion(config: KataConfig, node: Node): string[] {
  const ifSelected = 'If the KataConfig selects it and it can run Kata,';
  const pool = inPlacePoolOf(config, node);
  if (machineOf(node).degraded) {
    return ['The Machine Config Operator has degraded the node, so nothing changes on it until a person fixes that. An install may then cost a reboot.'];
  }
  if (pool?.leaving) return [`It loses Kata with the whole pool ${pool.name} all the same.`, `${ifSelected} it may then reboot once more, to install Kata.`];
  if (pool && !config.status?.existingPools?.includes(pool.source)) {
    return [`${ifSelected} every node of the pool ${pool.source} reboots once to install Kata, selected or not.`, ...holds(config)];
  }
  if (pool || isExternal(config) || (has(node, POOL_LABEL) && usesOurPool(node))) {
    return [`${ifSelected} it has the role kata-oc while its checks pass. This costs no reboot.`];
  }
  if (usesOurPool(node)) return ['Its removal has begun, and finishes first.', `${ifSelected} it then reboots once more, to install Kata.`, ...holds(config)];
  return [`${ifSelected} it is drained and reboots once in its turn, to install Kata.`, ...holds(config)];
}

const retry = (config: KataConfig, row: Row, node: Node): Control => ({
  label: 'Retry', question: `Try ${node.metadata.name} again?`, done: `The node ${node.metadata.name} will be tried again.`, model: NODE, target: node,
  effects: [
    'It no longer counts towards spec.rollout.maxFailures. In its turn it is drained and reboots once, to install Kata.',
    ...(usesOurPool(node) ? ['Its rollback has not finished, and may cost a reboot first.'] : []),
    ...holdsWithoutNode(config, row),
    ...endOfHalt(config, row),
  ],
  patch: () => annotate(node, RETRY_ANNOTATION, new Date().toISOString()),
});

const exclude = (config: KataConfig, row: Row, node: Node): Control => ({
  label: 'Exclude', question: `Exclude ${row.name}?`, done: `The node ${row.name} is excluded.`, model: NODE, target: node,
  effects: [...effectsOnExcludedNode(config, row, node), ...endOfHalt(config, row)],
  asksForReason: true, isDanger: usesOurPool(node) || has(node, ROLE_LABEL),
  patch: (reason) => [...samePool(node), ...annotate(node, EXCLUDE_ANNOTATION, reason)],
});

const include = (config: KataConfig, node: Node): Control => ({
  label: 'Include', question: `Include ${node.metadata.name} again?`, done: `The node ${node.metadata.name} is no longer excluded.`, model: NODE, target: node,
  effects: effectsOfInclusion(config, node),
  patch: () => [...samePool(node), ...annotate(node, EXCLUDE_ANNOTATION)],
});

/** The controls that apply to a node. Without its Node there are none, as nothing could guard the write. */
export function nodeControls(config: KataConfig, row: Row): Control[] {
  const { node } = row;
  if (!node) return [];
  if (row.excludedFor !== undefined) return [include(config, node)];
  return [...(row.status.reason === 'RolledBack' ? [retry(config, row, node)] : []), exclude(config, row, node)];
}

import type { Patch } from '@openshift-console/dynamic-plugin-sdk';
import { KATA_CONFIG } from '../api/names';
import type { KataConfig, PendingWork, Rollout } from '../api/types';
import { hasSeenSpec, isExternal, isStage, rolloutOf, unapproved } from '../model/config';
import { count, list } from '../model/text';
import { type Control, expect, holds } from './control';

/** JSON Patch adds no parent, and an "add" of one that came meanwhile would replace it. */
function setRollout<Key extends keyof Rollout>(config: KataConfig, key: Key, value: Rollout[Key]): Patch[] {
  const { spec } = config;
  if (!spec) return [expect(config, '/spec', null), { op: 'add', path: '/spec', value: { rollout: { [key]: value } } }];
  if (!spec.rollout) return [expect(config, '/spec/rollout', null), { op: 'add', path: '/spec/rollout', value: { [key]: value } }];
  return [{ op: 'add', path: `/spec/rollout/${key}`, value }];
}

/** Reboots are agreed to for the spec that was shown. A new status leaves the generation alone. */
const sameSpec = (config: KataConfig) => [expect(config, '/metadata/uid', config.metadata.uid), expect(config, '/metadata/generation', config.metadata.generation)];

const unseenSpec = (config: KataConfig) => (hasSeenSpec(config) ? undefined : 'The operator has yet to report on the last edit.');

const inPlacePools = ({ status }: KataConfig) => list((status?.inPlacePools ?? []).map(({ name }) => `the pool ${name}`));

/** Says that some pools reboot as a whole, if any do. */
export function reach(config: KataConfig): string[] {
  const pools = inPlacePools(config);
  return pools ? [`In ${pools}, all nodes reboot, selected or not, at the pool’s own pace.`] : [];
}

export function effectsOfPause(config: KataConfig): string[] {
  if (isExternal(config)) return ['Another tool installs Kata here, and this does not pause it. Nodes are still checked.'];
  const effects = ['katagate starts no further install, removal or update. Nodes that have started will finish, and all are still checked.'];
  for (const { name, rebootsLeft } of config.status?.inPlacePools ?? []) {
    if (rebootsLeft) effects.push(`The pool ${name} has started, and goes on to reboot ${count(rebootsLeft, 'node')}. To stop that, pause the pool itself.`);
  }
  const pools = inPlacePools(config);
  if (pools) effects.push(`An update that has reached ${pools} goes on, and may reboot every node there.`);
  if (rolloutOf(config).gateUpdates === false) {
    effects.push('Cluster upgrades and other people’s MachineConfigs still reboot nodes, as spec.rollout.gateUpdates is off.');
  }
  return effects;
}

export const pause = (config: KataConfig): Control => ({
  label: 'Pause rollout', question: 'Pause the rollout?', done: 'The rollout is paused.', model: KATA_CONFIG, target: config,
  effects: effectsOfPause(config),
  // A pause undoes nobody's edit, and so must not fail for one.
  patch: () => setRollout(config, 'paused', true),
});

export const describeWork = ({ reboots, removals, installs, updates }: PendingWork): string[] => [
  reboots ? `This drains and reboots up to ${count(reboots, 'node')}, each in its turn.` : 'No node waits for a reboot now.',
  removals ? `It takes Kata from ${count(removals, 'node')}.` : '',
  installs ? `It installs Kata on ${count(installs, 'node')}.` : '',
  updates ? `It updates ${count(updates, 'node')}.` : '',
].filter(Boolean);

function effectsOfResume(config: KataConfig): string[] {
  const work = config.status?.onResume;
  const stillHeld = holds(config, 'Paused');
  if (!work || !hasSeenSpec(config)) {
    return ['The operator has not counted the work that waits. Each node that waits for an install, a removal or an update may be drained and rebooted.', ...stillHeld];
  }
  const waiting = list(unapproved(config));
  return [
    ...describeWork(work),
    ...(work.reboots ? reach(config) : []),
    ...(waiting ? [`What needs the approval of ${waiting} still waits for it.`] : []),
    ...stillHeld,
  ];
}

export function resume(config: KataConfig): Control {
  const work = config.status?.onResume;
  return {
    label: 'Resume rollout', question: 'Resume the rollout?', done: 'The rollout is resumed.', model: KATA_CONFIG, target: config,
    effects: effectsOfResume(config), isDanger: !!work?.removals, obstacle: unseenSpec(config),
    // A node's labels can change the work, and leave the spec alone.
    patch: () => [...sameSpec(config), expect(config, '/status/onResume', work), ...setRollout(config, 'paused', false)],
  };
}

function effectOfApproval({ status }: KataConfig, name: string): string {
  const pending = status?.approvals?.find((approval) => approval.name === name);
  if (pending) return pending.message;
  const state = status?.stages?.find((stage) => stage.name === name)?.state ?? 'Waiting';
  return state === 'Waiting' ? 'It starts once the stages before it are done. Its nodes that lack Kata then each reboot once.' : 'None of its nodes is waiting for approval.';
}

/** Says which pools a stage may start. The status does not tell in which stage a pool's turn comes. */
function reachOfStage({ status }: KataConfig): string[] {
  const waiting = status?.inPlacePools?.filter(({ source, leaving }) => !leaving && !status.existingPools?.includes(source)) ?? [];
  const pools = list(waiting.map(({ name }) => `the pool ${name}`));
  return pools ? [`If this starts the install in ${pools}, all nodes there reboot, selected or not, at the pool’s own pace.`] : [];
}

/** The hold that each kind of approval ends. A change's name begins with its kind. */
const LIFTED_BY = new Map([['removal', 'MassRemoval'], ['update', 'UpdateHalted']]);

/** An update reaches only kata-oc, and the message of a removal names the pools that reboot for it. */
function effectsOfApproval(config: KataConfig, name: string): string[] {
  const effect = effectOfApproval(config, name);
  const runsAgain = config.status?.approvals?.some((approval) => approval.name === name && approval.stage);
  if (isStage(config, name) || runsAgain) return [effect, ...reachOfStage(config), ...holds(config)];
  const [kind = ''] = name.split('-');
  return [effect, ...holds(config, LIFTED_BY.get(kind))];
}

function addApproval(config: KataConfig, name: string): Patch[] {
  const { approvedStages = [], approvedChanges = [] } = rolloutOf(config);
  if (isStage(config, name)) return setRollout(config, 'approvedStages', [...approvedStages, name]);
  // The names that no longer wait are dropped, or the list would fill up.
  const stillWaits = (approved: string) => config.status?.approvals?.some((approval) => approval.name === approved);
  return setRollout(config, 'approvedChanges', [...approvedChanges.filter(stillWaits), name]);
}

/** Says what an approval's name stands for. */
export function subjectOf(config: KataConfig, name: string): string {
  const stage = config.status?.approvals?.find((approval) => approval.name === name)?.stage;
  if (isStage(config, name)) return `stage ${name}`;
  return stage ? `new run of the stage ${stage}` : `change ${name}`;
}

/** Takes the name of a stage, or one in status.approvals. */
export function approve(config: KataConfig, name: string): Control {
  const what = subjectOf(config, name);
  return {
    label: `Approve ${name}`, question: `Approve the ${what}?`, done: `The ${what} is approved.`, model: KATA_CONFIG, target: config,
    effects: effectsOfApproval(config, name), isDanger: !isStage(config, name), obstacle: unseenSpec(config),
    patch: () => [...sameSpec(config), ...addApproval(config, name)],
  };
}

import type { K8sModel, Patch } from '@openshift-console/dynamic-plugin-sdk';
import type { KataConfig, Metadata } from '../api/types';
import { condition, isTrue, rolloutOf } from '../model/config';

/** One request of an admin, made for the object as it was on the screen. */
export interface Control {
  label: string;
  question: string;
  /** What will follow. The words are those of "oc kata", and cases.test.ts holds them to that. */
  effects: string[];
  done: string;
  model: K8sModel;
  target: { metadata: Metadata };
  asksForReason?: boolean;
  isDanger?: boolean;
  /** Why it cannot be asked for now. */
  obstacle?: string;
  /** A JSON Patch whose tests fail if it would overwrite somebody's edit. */
  patch: (reason: string) => Patch[];
}

// The API server compares texts as they are encoded, and encodes these characters otherwise than a browser does.
const ENCODED_OTHERWISE = /[&<>\u2028\u2029\p{Cc}]/u;

/** Tests that a field is as it was shown, or the whole object where the server cannot compare that field. Null passes for a key that is absent. */
export function expect({ metadata }: Control['target'], path: string, value: unknown): Patch {
  if (typeof value === 'string' && ENCODED_OTHERWISE.test(value)) return { op: 'test', path: '/metadata/resourceVersion', value: metadata.resourceVersion };
  return { op: 'test', path, value: value ?? null };
}

/** It also looks in attention, as InProgress does not tell of a halt that holds only a change. */
export const isHalted = (config: KataConfig) =>
  condition(config, 'InProgress')?.reason === 'Halted' || !!config.status?.attention?.some(({ reason }) => reason === 'Halted');

/** What keeps a reboot from starting at once, apart from the reason that the control itself lifts. */
export function holds(config: KataConfig, lifted?: string): string[] {
  const { paused, windows, freezes } = rolloutOf(config);
  const degraded = condition(config, 'Degraded');
  const fault = isTrue(degraded) ? degraded?.reason : undefined;
  return [
    paused && lifted !== 'Paused' && 'The rollout is paused. No reboot starts until you resume it.',
    !!windows?.length && 'Reboots start only inside spec.rollout.windows.',
    !!freezes?.length && 'No reboot starts during one of spec.rollout.freezes.',
    !!config.metadata.deletionTimestamp && 'The KataConfig is being deleted, so no install starts.',
    isHalted(config) && lifted !== 'Halted' && 'Installs are halted for as long as more nodes have failed than spec.rollout.maxFailures allows.',
    !!fault && fault !== 'NodesFailed' && fault !== lifted && `The KataConfig is degraded (${fault}), which may hold the rollout.`,
  ].filter((hold) => typeof hold === 'string');
}

// The command that "oc kata explain" ends in, for a node whose record gives none.
import type { KataConfig } from '../api/types';
import { toneOf } from './phases';
import type { Row } from './rows';
import { isName } from './text';

const SHOWN_ON_THE_HOST = ['CheckFailed', 'CheckInconclusive', 'NoVirtualization', 'HandlerNotLoaded'];
const SHOWN_BY_THE_LABELS = ['', 'MissingFeatureLabel', 'InTwoPools', 'RoleContested'];
const FIXED_IN_THE_SPEC = ['InvalidSpec', 'Unsupported'];

function onHost({ name, status: { reason, containerRuntime } }: Row): string {
  const debug = `oc debug node/${name} -- chroot /host`;
  if (reason === 'NoVirtualization') return `${debug} ls -l /dev/kvm`;
  if (reason === 'HandlerNotLoaded') return `${debug} journalctl -b -u ${containerRuntime === 'containerd' ? 'containerd' : 'crio'}`;
  return `${debug} journalctl -b -g kata`;
}

/** It is undefined when all is well, and when there is only something to watch, which this page does. */
export function nextCommand(config: KataConfig, row: Row): string | undefined {
  const { name, phase, status: { reason = '', nextStep } } = row;
  const [failedClass] = row.failedClasses;
  // A slip is likelier than a wish, and the message has the approval.
  if (reason === 'MassRemoval') return `oc edit kataconfig ${config.metadata.name}`;
  if (nextStep) return nextStep;
  if (!isName(name)) return undefined; // the address can hold any name
  if (reason === 'Proven') return failedClass && (failedClass.nextStep ?? onHost(row));
  if (phase === 'Excluded') return `oc kata include ${name}`;
  if (reason === 'NodeDown') return `oc describe node ${name}`;
  if (SHOWN_ON_THE_HOST.includes(reason) && phase !== 'Verifying') return onHost(row);
  if (reason === 'KataPodsRunning') return `oc get pods -A -o wide --field-selector spec.nodeName=${name}`;
  if (SHOWN_BY_THE_LABELS.includes(reason)) return `oc get node ${name} --show-labels`;
  if (phase === 'Ineligible' || FIXED_IN_THE_SPEC.includes(reason)) return `oc edit kataconfig ${config.metadata.name}`;
  return toneOf(phase) === 'failed' ? `oc describe node ${name}` : undefined;
}

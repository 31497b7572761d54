import * as React from 'react';
import { ClipboardCopy } from '@patternfly/react-core';
import type { Words } from '../api/types';

export const Command = ({ children }: { children: string }) => (
  <ClipboardCopy variant="inline-compact" isCode hoverTip="Copy the command" clickTip="Copied">{children}</ClipboardCopy>
);

/** A message and its next step. Only nextStep is offered for copying, as a node may have chosen words of the message. */
export function Advice({ words: { message = '', nextStep }, next }: { words: Words; next?: string }) {
  const text = nextStep && message.endsWith(nextStep) ? message.slice(0, -nextStep.length) : message;
  return (
    <div className="katagate-text">
      {text}{' '}
      {nextStep && <Command>{nextStep}</Command>}
      {next && next !== nextStep && <div>Next: <Command>{next}</Command></div>}
    </div>
  );
}

// What the plugin derives for itself must be what the Go code says. "make console-cases" writes the cases from test/controls.
import fs from 'node:fs';
import { expect, test } from '@playwright/test';
import type { KataConfig, KataNode, Node } from '../../src/api/types';
import type { Control } from '../../src/controls/control';
import { nodeControls } from '../../src/controls/node';
import { approve, pause, resume } from '../../src/controls/rollout';
import { rolloutOf, unapproved } from '../../src/model/config';
import { evidenceOf } from '../../src/model/evidence';
import { nextCommand } from '../../src/model/next';
import { toRow } from '../../src/model/rows';
import { parseSelector } from '../../src/model/selector';
import { CASES } from '../support/paths';

type Effects = Record<string, string[]>;

interface Cases {
  clusters: {
    name: string;
    config: KataConfig;
    effects: Effects;
    approvals: Record<string, { patch: { spec: { rollout: object } }; effects: string[] }>;
    nodes: { node: Node; record?: KataNode; steps: { name: string; result: string }[]; next?: string; effects: Effects }[];
  }[];
  selectors: Record<string, boolean>;
}

const { clusters, selectors }: Cases = JSON.parse(fs.readFileSync(CASES, 'utf8'));

const nodes = clusters.flatMap(({ name, config, nodes }) =>
  nodes.map((each) => ({ ...each, config, row: toRow(each.node.metadata.name, each.record, each.node), where: `${name}: ${each.node.metadata.name}` })));

/** The terminal ends some sentences in a command, and has only straight apostrophes. */
const asOnAPage = (effects: Effects): Effects =>
  Object.fromEntries(Object.entries(effects).map(([label, all]) => [label, all.map((effect) => effect.replace(/: oc kata .*$/, '.').replaceAll("'", '’'))]));

const effectsOf = (controls: Control[]): Effects => Object.fromEntries(controls.map(({ label, effects }) => [label, effects]));

test('there are cases', () => {
  expect(clusters.length).toBeGreaterThan(40);
  expect(new Set(Object.values(selectors)).size).toBe(2);
});

test('pause and resume say what "oc kata" says', () => {
  for (const { name, config, effects } of clusters) {
    expect.soft(effectsOf([rolloutOf(config).paused ? resume(config) : pause(config)]), name).toEqual(asOnAPage(effects));
  }
});

test('the same names can be approved, and each goes into the same list', () => {
  for (const { name, config, approvals } of clusters) {
    const written = unapproved(config).map((approval) => {
      const { path, value } = approve(config, approval).patch('').at(-1);
      return [approval, path.split('/').slice(1).reduceRight((inner, key) => ({ [key]: inner }), value)];
    });
    expect.soft(Object.fromEntries(written), name).toEqual(Object.fromEntries(Object.entries(approvals).map(([approval, { patch }]) => [approval, patch])));
  }
});

test('after its first sentence, an approval says what "oc kata" says', () => {
  for (const { name, config, approvals } of clusters) {
    for (const [approval, { effects }] of Object.entries(approvals)) {
      expect.soft({ rest: approve(config, approval).effects.slice(1) }, `${name}: ${approval}`).toEqual(asOnAPage({ rest: effects.slice(1) }));
    }
  }
});

function effectsOfApproval(cluster: string): string[] {
  const { config } = clusters.find(({ name }) => name === cluster);
  return approve(config, unapproved(config)[0]).effects;
}

test('an approval does not list the hold that it lifts', () => {
  for (const name of ['a slip in the selector', 'a halted update']) expect.soft(effectsOfApproval(name).join(' '), name).not.toContain('may hold the rollout');
});

test('an approval says that a whole pool reboots only if it may bring that about', () => {
  const mentions = { 'compact before a stage': 1, 'a pool is dropped': 1, 'compact with a slip': 0, 'a halted update and a pool': 0 };
  for (const [name, times] of Object.entries(mentions)) {
    expect.soft(effectsOfApproval(name).filter((effect) => effect.includes('selected or not')), name).toHaveLength(times);
  }
});

test('a node has the controls that "oc kata" would carry out, and they say the same', () => {
  for (const { config, row, effects, where } of nodes) expect.soft(effectsOf(nodeControls(config, row)), where).toEqual(asOnAPage(effects));
});

const RESULTS: Record<string, string> = { ok: 'pass', FAIL: 'fail' };

test('a node has the steps of "oc kata explain"', () => {
  for (const { config, row, steps, where } of nodes) {
    expect.soft(evidenceOf(config, row).map(({ name, result }) => `${name}: ${result}`), where).toEqual(steps.map(({ name, result }) => `${name}: ${RESULTS[result] ?? result}`));
  }
});

test('a node has the next command of "oc kata explain", unless that only shows what the page does', () => {
  for (const { config, row, next, where } of nodes) {
    const isOnlyALook = !row.status.nextStep && next?.startsWith('oc kata status');
    expect.soft(nextCommand(config, row), where).toBe(isOnlyALook ? undefined : next);
  }
});

test('the form takes the selectors that the operator takes', () => {
  for (const [text, isTaken] of Object.entries(selectors)) expect.soft(!parseSelector(text).problem, text).toBe(isTaken);
});

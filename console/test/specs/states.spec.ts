import { expect } from '@playwright/test';
import { ONCE, test } from '../support/fixtures';
import { RETRY, afterRetries, disconnected } from '../support/outage';
import { ask, button, expectDisabled, inspect, listedNodes, panel } from '../support/page';

test('until the nodes have come, the overview shows what the KataConfig says', async ({ page, open }) => {
  let answer: (value?: unknown) => void;
  const answered = new Promise((resolve) => (answer = resolve));
  await page.route('**/katanodes?*', (route) => answered.then(() => route.continue()));
  await open();
  await expect(page.getByRole('heading', { name: 'Loading' })).toBeVisible();
  await expect(panel(page, 'Summary')).toContainText('Kata is ready on 6 of 10 nodes');
  await expect(button(page, 'Approve zone-c')).toBeEnabled();
  await inspect(page, 'loading');
  await page.getByRole('tab', { name: 'Nodes' }).click();
  await expect(page.getByRole('main'), 'no table that claims to be empty').toHaveText('Kata ContainersLoading');
  answer();
  await expect(listedNodes(page)).toHaveCount(12);
});

test('a user without rights is told what to ask for', async ({ page, open }) => {
  await open({ user: 'stranger' });
  await expect(page.getByRole('main')).toContainText(/You may not see the rollout.*User "stranger" cannot list.*katagate-view/);
  await inspect(page, 'forbidden');
});

test('a user who may not read Nodes still sees the rollout', async ({ page, open }) => {
  await open({ user: 'viewer' });
  await expect(page.getByText('Nodes cannot be read')).toBeVisible();
  await page.getByRole('toolbar', { name: 'All nodes' }).getByRole('button', { name: 'worker-b-2' }).click();
  await expect(panel(page, 'Evidence')).toContainText('Failed initrd');
  await expect(button(page, 'Exclude')).toBeHidden();
  await inspect(page, 'node-without-nodes');

  await page.goto(new URL('?node=master', page.url()).href);
  await expect(page.getByRole('main')).toContainText('The KataConfig selects no node of this name');
});

test('a list that fails is reported, and tried again', ONCE, async ({ page, open }) => {
  await page.clock.install();
  await page.route('**/kataconfigs?*', (route) => route.fulfill({ status: 503, json: { message: 'etcd is away' } }), { times: 1 });
  await open();
  await expect(page.getByRole('main')).toContainText(/The rollout cannot be read.*etcd is away/);
  await page.clock.fastForward(RETRY);
  await expect(panel(page, 'Summary')).toBeVisible();
});

test('a lost connection is shown, turns the controls off, and heals', async ({ page, open, sandbox, context }) => {
  await page.clock.install();
  const proxy = await open();
  await expect(button(page, 'Pause rollout')).toBeEnabled();

  await proxy.stop();
  await afterRetries(page, true);
  await expect(panel(page, 'Summary')).toContainText('The last record says: Kata is ready on');
  await expectDisabled(page, 'Pause rollout', 'The cluster cannot be reached.');
  await inspect(page, 'disconnected');

  await sandbox.serve({ port: new URL(proxy.origin).port });
  await afterRetries(page, false);
  await expect(button(page, 'Pause rollout')).toBeEnabled();

  await context.setOffline(true);
  await expect(disconnected(page), 'the browser may know first').toBeVisible();
});

test('when the API server hangs, the page says how old its data is', async ({ page, open }) => {
  await page.clock.install();
  await open();
  await expect(button(page, 'Pause rollout')).toBeEnabled();
  await page.route('**/api/kubernetes/**', () => undefined);
  await afterRetries(page, true);
  await page.clock.fastForward('05:00');
  await expect(disconnected(page)).toContainText(/What you see is as of .*\(5 min\. ago\), when the cluster last answered/);
  await expect(panel(page, 'Summary')).toContainText('It is not known whether Kata is ready');

  await page.unrouteAll();
  await afterRetries(page, false);
});

test('an operator that has no pod is reported, also by a control', async ({ page, open }) => {
  await page.route('**/deployments/katagate', async (route) => route.fulfill({ json: { ...await (await route.fetch()).json(), status: {} } }));
  await open();
  await expect(page.getByRole('alert')).toContainText(/The operator is not running.*no available pod.*describe pods/);
  await expect(await ask(page, 'Pause rollout')).toContainText('none of this follows until it runs again');
  await page.unrouteAll({ behavior: 'wait' });
});

test('while the operator is down, only its history calls a node ready', ONCE, async ({ page, open }) => {
  await page.route('**/deployments/katagate', async (route) => route.fulfill({ json: { ...await (await route.fetch()).json(), status: {} } }));
  await open();
  await expect(page.getByRole('alert')).toContainText('The operator is not running');
  const cell = panel(page, 'Nodes by zone').getByRole('button', { name: 'worker-b-0' });
  await expect(cell).toHaveAttribute('title', 'worker-b-0: Unknown');
  await cell.click();
  await expect(panel(page, 'Runtime classes').getByRole('listitem').first()).toHaveText(/^kata.*Unknown/);
  await expect(panel(page, 'Status').getByText('Unknown', { exact: true })).toBeVisible();
  await expect(panel(page, 'History').getByText('Ready', { exact: true }).first()).toBeVisible();
  await page.unrouteAll({ behavior: 'wait' });
});

test('a deletion that keeps Kata is not called a removal', ONCE, async ({ page, open }) => {
  await page.route(/\/kataconfigs(\?|$)/, async (route) => {
    const list = await (await route.fetch()).json();
    for (const config of list.items) {
      config.metadata.deletionTimestamp = config.metadata.creationTimestamp;
      config.spec.deletionPolicy = 'Keep';
    }
    await route.fulfill({ json: list });
  });
  await open();
  await expect(panel(page, 'Summary').getByRole('heading')).toContainText('The KataConfig is being deleted, and the nodes keep Kata');
  await page.unrouteAll({ behavior: 'wait' });
});

test('a user who may not see whether the operator runs is not told that all is well', ONCE, async ({ page, open }) => {
  await page.route('**/deployments/katagate', (route) => route.fulfill({ status: 403, json: { kind: 'Status', code: 403, message: 'forbidden' } }));
  await page.route(/\/kataconfigs(\?|$)/, async (route) => {
    const list = await (await route.fetch()).json();
    for (const config of list.items) delete config.status.attention;
    await route.fulfill({ json: list });
  });
  await open();
  await expect(panel(page, 'Needs attention')).toContainText('It is not known whether the operator still runs');
  await expect(panel(page, 'Needs attention')).not.toContainText('Nothing needs you');
  await page.unrouteAll({ behavior: 'wait' });
});

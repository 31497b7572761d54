// The parts of api/v1, and of Kubernetes' own kinds, that the plugin reads.

export type Labels = Record<string, string>;

export interface Metadata {
  name: string;
  uid?: string;
  generation?: number;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  labels?: Labels;
  annotations?: Labels;
}

export interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

export interface Selector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

/** What the operator says of a state, and what to do about it. */
export interface Words {
  reason?: string;
  message?: string;
  nextStep?: string;
}

export interface Condition extends Words {
  type: string;
  status: string;
}

export interface Rollout {
  paused?: boolean;
  maxUnavailable?: number | string;
  removalDelay?: string;
  kataPods?: string;
  gateUpdates?: boolean;
  windows?: unknown[];
  freezes?: unknown[];
  stages?: { name: string; approval?: string; soak?: string }[];
  approvedStages?: string[];
  approvedChanges?: string[];
}

export interface Counts {
  nodeCount?: number;
  readyNodeCount?: number;
}

export interface StageStatus extends Counts {
  name: string;
  state: string;
  soakEndsAt?: string;
}

export interface UpdateStatus {
  target: string;
  machineConfigs?: string[];
  state: string;
  nodeCount?: number;
  updatedNodeCount?: number;
  startedAt?: string;
  soakEndsAt?: string;
}

export interface AttentionItem extends Words {
  reason: string;
  nodeCount?: number;
  nodes?: string[];
  deadline?: string;
}

export interface PendingWork {
  installs?: number;
  updates?: number;
  removals?: number;
  reboots?: number;
}

export interface ClassStatus extends Counts {
  name: string;
  handler: string;
  failedNodeCount?: number;
}

export interface KataConfig {
  metadata: Metadata;
  spec?: {
    kataConfigPoolSelector?: Selector | null;
    runtimeClass?: { name?: string; handler?: string };
    probe?: { ignoreChecks?: string[] };
    rollout?: Rollout;
    deletionPolicy?: string;
  } | null;
  status?: {
    observedGeneration?: number;
    attention?: AttentionItem[];
    approvals?: { name: string; stage?: string; message: string }[];
    holds?: Words[];
    zones?: (Counts & { name?: string })[];
    update?: UpdateStatus;
    onResume?: PendingWork;
    inPlacePools?: { name: string; source: string; leaving?: boolean; rebootsLeft?: number }[];
    conditions?: Condition[];
    classes?: ClassStatus[];
    kataVersions?: { version: string; nodeCount: number }[];
    kataNodes?: Counts;
    installer?: string;
    existingPools?: string[];
    stages?: StageStatus[];
  };
}

export interface Check {
  name: string;
  stage?: string;
  result: string;
  suspicion?: boolean;
  message?: string;
}

export interface ClassRecord extends Words {
  name: string;
  handler: string;
  phase: string;
}

export interface HistoryEntry extends Words {
  time: string;
  phase: string;
  rebootFor?: string;
  lostRole?: boolean;
}

export interface KataNodeStatus extends Words {
  phase?: string;
  lastTransitionTime?: string;
  ready?: boolean;
  containerRuntime?: string;
  class?: string;
  readyClasses?: string;
  bootTestFor?: string;
  bootTestFailure?: string;
  drainBlockers?: string;
  rolledBackFor?: string;
  deselectedAt?: string;
  removalStartedAt?: string;
  classes?: { entries?: ClassRecord[] };
  history?: { entries?: HistoryEntry[] };
  probe?: {
    bootID: string;
    checks?: Check[];
    kata?: { version?: string; hypervisor?: string; configFile?: string };
  };
}

export interface KataNode {
  metadata: Metadata;
  status?: KataNodeStatus;
}

export interface Node {
  metadata: Metadata;
  spec?: { unschedulable?: boolean };
  status?: {
    conditions?: Condition[];
    nodeInfo?: { bootID?: string };
    runtimeHandlers?: { name?: string }[];
  };
}

export interface Lease {
  metadata: Metadata;
  spec?: { holderIdentity?: string };
}

export interface Deployment {
  metadata: Metadata;
  spec?: { replicas?: number };
  status?: { availableReplicas?: number };
}

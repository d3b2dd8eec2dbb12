// What the API answers, as far as the pages read it. docs/openapi.yaml describes each member.

type Json = string | number | boolean | null | Json[] | { [name: string]: Json };
type Choice = 'once' | 'session' | 'no';

interface Me { name: string; workspaces: string[]; profile: string }
interface Isolation { backend: string; strength: string; layers?: string[]; gaps?: string[]; limits?: string; fix?: string }
interface Grant { mounts: { path: string; access: string; purpose: string }[] | null; env: string[] | null; exec: boolean; egress?: boolean }
interface Usage {
  requests: number; input_tokens: number; output_tokens: number; cache_read_tokens: number; cache_write_tokens: number; cost_usd: number; unpriced?: boolean;
}

interface Session {
  id: string; name?: string; workspace: string; creator?: string; profile?: string; model?: string; prompt?: string;
  updated: string; state: string; server?: string; read_only: boolean; last_event_id: number;
}
interface SessionInfo { name?: string; workspace: string; remote_dir?: string; profile: string; model: string; mode?: string; sandbox: Isolation }
interface Call {
  id: string; tool: string; agent?: string; auto?: boolean; args?: Json; verdict?: string; reason?: string;
  change?: { path: string; before?: string; diff?: string };
}
interface Access { host?: string; read?: string; write?: string; show?: string }
interface Approval { rule: string; grant?: Grant; access?: Access }
interface Result { text: string; is_error?: boolean; ms: number; image_count?: number }
interface Changes {
  files: { path: string; action: string; added?: number; removed?: number; detail?: string; runs?: string; left?: string }[] | null;
  total: number; notes?: string[];
}
interface Done { stop: string; reason?: string; unverified?: string[]; usage: Usage; changes?: Changes }
interface Task { text: string; state: string }
interface News {
  compacting?: boolean; compacted?: { before: number; after: number }; context?: Json; sent_back?: string; fallback?: string;
  goal?: { text?: string; met?: boolean; reason?: string };
}
type SessionEvent = { id: number; agent?: string } & (
  | { type: 'prompt' | 'text' | 'reasoning' | 'warning' | 'note' | 'mode'; text?: string }
  | { type: 'session'; session: SessionInfo }
  | { type: 'retry'; retry: { reason: string; attempt: number } }
  | { type: 'usage'; usage: Usage }
  | { type: 'approval'; call: Call; approval: Approval }
  | { type: 'call' | 'settled'; call: Call }
  | { type: 'progress'; call: Call; text?: string }
  | { type: 'result'; call: Call; result: Result }
  | { type: 'board'; board: { tasks?: Task[] } }
  | { type: 'news'; news: News }
  | { type: 'done'; done: Done }
);

interface Command { name: string; args?: string; summary: string }
interface Hit { id: string; name?: string; time: string; from: string; excerpt: string; server?: string }
interface Step {
  record: number; time: string; kind: 'open' | 'prompt' | 'call' | 'file' | 'host' | 'done' | 'note'; agent?: string; name?: string; subject: string;
  refused?: boolean; failed?: boolean; reason?: string; answer?: string; args?: string; diff?: string; result?: string;
  ms?: number; added?: number; removed?: number; sent?: number; received?: number; sandbox?: Isolation;
}
interface Fact { label: string; text: string }
interface Judged { effects: string[]; verdicts: string[]; together: boolean }
interface PolicyReport {
  profile: string; sandbox: Isolation; warnings?: string[]; profiles: string[];
  matrix: Judged[]; tools: (Judged & { name: string; worker?: string })[]; internal: string[];
}
interface GrantReport { worker: string; effects: string[]; verdict: string; reason: string; rules?: string[]; sandbox: Isolation; grant: Grant; reach: Fact[] }
interface Share { name: string; id?: string; usage: Usage }
interface UsageReport { total: Usage; days: Share[]; models: Share[]; sessions: Share[]; problem?: string }
interface Run { server: string; started: string; ended?: string; session?: string; outcome: string; reason?: string; cost_usd: number }
interface Schedule {
  name: string; schedule: string; timezone: string; prompt: string; workspace: string; profile: string; hosts: string[];
  max_cost: number; timeout_seconds: number; report?: string; next?: string; runs: Run[]; problem?: string;
}

/** The answer to a GET of each path. */
interface Answers {
  'token': Me;
  'sessions': { sessions: Session[]; total: number; partial?: boolean };
  'sessions/{id}': Session;
  'sessions/{id}/audit': { verification: { records: number; problem?: string }; steps: Step[]; more: boolean };
  'search': { hits: Hit[]; more: boolean; partial?: boolean; problem?: string };
  'usage': UsageReport;
  'policy': PolicyReport;
  'grant': GrantReport;
  'memory': { memories: { id: number; scope: string; text: string; time: number }[] };
  'skills': { skills: { name: string; description: string; origin: string; state?: string; source?: string; edits?: string[] }[]; problem?: string };
  'servers': { servers: { name: string; worker: string; layer: string; state: string; in_use: boolean; waiting: boolean; grant: Fact[]; tools: string[] }[] };
  'commands': { commands: Command[] };
  'schedules': { schedules: Schedule[] };
}

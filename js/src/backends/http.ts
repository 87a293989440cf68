/** The served page's backend. The server owns the graph: the one of its files, or one made from pasted text. */
import type { Carried, Excerpt, Freshness, Hits, Slice, View, Wanted, WireWarning } from "../generated/wire";
import { type PageBackend, TARGETS } from "../pages/page";
import { keptInTab } from "../paste/kept";
import { EVERYTHING } from "../view";
import { offlineBackend } from "./offline";
import { decoded, notAllRead } from "./offline/files";

/** What `server/viewer.py` says of a graph. */
interface State {
  slice: Slice;
  /** Each target as the graph spells it. One that it does not have is missing. */
  found: Record<string, string>;
  version: number;
  problem: string | null;
  pasted: string | null;
  /** What could not be read of pasted text. */
  faults: WireWarning[];
}

export interface ServedData extends State {
  view: View;
  title: string;
}

type Texts = [name: string, text: string][];

/** What the server made of some texts. */
export interface Reading {
  faults: WireWarning[];
  isEmpty: boolean;
  /** Draw it in place of the server's files. */
  show(): void;
}

export interface HttpBackend extends PageBackend {
  read(texts: Texts): Promise<Reading>;
}

const POLL_MS = 1000;
const SILENT = "The server does not answer.";
const LOCKED = "The server was started again. Reload this page to enter its token.";
const [UNAUTHORISED, FORGOTTEN] = [401, 410];
const [lastPasted, keepPasted] = keptInTab<{ key: string | null; texts: Texts }>("pasted", { key: null, texts: [] });

async function post<T>(kind: string, body: { pasted?: string | null; texts?: Texts }, again = true): Promise<T> {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`view/${kind}`, request).catch(() => Promise.reject(new Error(SILENT)));
  // The same texts get the same key, also from a server that was started again.
  if (response.status === FORGOTTEN && again && body.pasted === lastPasted().key) {
    await post("paste", { texts: lastPasted().texts });
    return post(kind, body, false);
  }
  const answer = await response.json().catch(() => ({ detail: SILENT }));
  if (!response.ok) throw new Error(response.status === UNAUTHORISED ? LOCKED : answer.detail);
  return answer;
}

const targetsOf = ({ selected, focus }: View) => [selected, focus].flatMap((it) => it ?? []);

/** Of the targets that were asked for, those that the graph spells otherwise or does not have. */
function respelt(view: View, asked: string[], { found }: State): Partial<View> {
  const spelling = new Map(Object.entries(found));
  const changed = TARGETS.filter((key) => asked.some((name) => name === view[key] && spelling.get(name) !== name));
  return Object.fromEntries(changed.map((key) => [key, spelling.get(view[key] ?? "") ?? null]));
}

export function httpBackend(data: ServedData): HttpBackend {
  const local = offlineBackend(data);
  let state: State = data;
  let wanted: Partial<Wanted> = {};
  /** Why the server cannot be followed. */
  let trouble: string | null = null;
  let searches = 0;
  let covers = 0;
  /** Counts the changes of graph, so that a late answer about an earlier one is dropped. */
  let epoch = 0;

  const ask = <T>(kind: string, body: object = {}) => post<T>(kind, { pasted: state.pasted, ...body });

  function open(next: State, view: Partial<View>): void {
    [state, wanted] = [next, {}];
    epoch++;
    local.replace(next.slice, view);
  }

  async function refresh(): Promise<void> {
    const [turn, asked, targets] = [++covers, epoch, targetsOf(local.view())];
    const next = await ask<State>("state", { targets, wanted });
    if (turn !== covers || asked !== epoch) return;
    state = next;
    local.replace(next.slice, respelt(local.view(), targets, next));
  }

  async function visit(pasted: string | null, view: View): Promise<string[]> {
    const [turn, targets] = [++epoch, targetsOf(view)];
    if (pasted === state.pasted) {
      local.update(view);
      if (!targets.length) return [];
    }
    const next = await ask<State>("state", { pasted, targets });
    if (turn !== epoch) return [];
    const now = pasted === state.pasted ? local.view() : view;
    open(next, { ...now, ...respelt(now, targets, next) });
    return targets.filter((name) => !Object.hasOwn(next.found, name));
  }

  async function follow(): Promise<void> {
    if (!document.hidden) {
      const before = trouble;
      try {
        const version = await post<number>("version", {});
        // A server that was started again counts its versions anew.
        if (!state.pasted && (version !== state.version || trouble)) await refresh();
        trouble = null;
      } catch (error) {
        trouble = (error as Error).message;
      }
      if (trouble !== before) local.update({});
    }
    setTimeout(follow, POLL_MS);
  }

  async function read(texts: Texts): Promise<Reading> {
    const next = await post<State>("paste", { texts });
    function show(): void {
      keepPasted({ key: next.pasted, texts });
      open(next, EVERYTHING);
    }
    return { faults: next.faults, isEmpty: !next.slice.outline.nodes.length, show };
  }

  setTimeout(follow, POLL_MS);
  return {
    slice: local.slice,
    view: local.view,
    update: local.update,
    subscribe: local.subscribe,
    async search(text) {
      const turn = ++searches;
      const hits = await ask<Hits>("search", { text });
      return turn === searches ? hits : null;
    },
    cover(next) {
      wanted = next;
      return refresh();
    },
    tagged: (text) => ask<Carried[]>("tagged", { text }),
    code: (place) => ask<Excerpt>("code", { place }),
    figure: (view) => ask<string>("figure", { view }),
    freshness: () => ask<Freshness[]>("freshness"),
    async load(files) {
      const texts: Texts = [];
      for (const file of files) texts.push([file.name, decoded(new Uint8Array(await file.arrayBuffer()))]);
      (await read(texts)).show();
    },
    notice() {
      if (trouble) return `${trouble} This is the graph as it last was.`;
      if (state.pasted) return notAllRead(state.faults);
      if (!state.problem || !state.slice.outline.nodes.length) return null;
      return `The latest change could not be loaded, so this is the graph before it. ${state.problem}`;
    },
    read,
    visit,
    brought: () => state.pasted,
  };
}

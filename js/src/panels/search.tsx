/** The search box. It answers from the slice at once, and from the whole graph when the kernel does. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { KIND_ICONS, LAYER_NAMES } from "../generated/theme";
import type { Hit, Hits } from "../generated/wire";
import { search } from "../graph/search";
import { ICONS, Icon } from "../icon";
import { kindName } from "../layout/card";
import { number } from "../layout/text";
import { type AppState, useStateOf } from "../state";

const PAUSE = 120;
/** After Enter, a match in the slice waits so long for a better one from a kernel that may be busy. */
const PATIENCE = 1500;

export function Search({ app }: { app: AppState }) {
  const { graph, backend } = app;
  const [text, setText] = useState("");
  const [open, setOpen] = useState(false);
  const [at, setAt] = useStateOf(text, 0);
  const [remote, setRemote] = useStateOf<Hits | null>(text, null);
  const [entered, setEntered] = useStateOf<KeyboardEvent | null>(text, null);
  const box = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const local = useMemo(() => search(graph, text), [graph, text]);
  const partial = graph.slice.detail.nodes.length < graph.total;
  const asks = partial && backend.search !== undefined && !backend.isGone?.() && text.trim() !== "";
  const { best, count } = remote ?? local;

  useEffect(() => {
    let current = true;
    const timer =
      asks && setTimeout(() => backend.search?.(text).then((hits) => current && setRemote(hits), app.fail), PAUSE);
    return () => {
      current = false;
      if (timer) clearTimeout(timer);
    };
  }, [text, asks]);
  useEffect(() => {
    const [rows, row] = [list.current, list.current?.children[at] as HTMLElement | undefined];
    if (rows && row)
      rows.scrollTop = Math.min(
        row.offsetTop - 4,
        Math.max(rows.scrollTop, row.offsetTop + row.offsetHeight - rows.clientHeight),
      );
  }, [at]);

  useEffect(() => {
    const timer = entered && setTimeout(() => choose(best[at], entered), remote ? 0 : PATIENCE);
    return () => clearTimeout(timer ?? undefined);
  }, [entered, remote]);

  function leave(): void {
    setText("");
    box.current?.closest(".app")?.querySelector<HTMLElement>(".viewport")?.focus({ preventScroll: true });
  }

  function choose(hit: Hit | undefined, event: MouseEvent | KeyboardEvent): void {
    if (!hit) return;
    leave();
    (event.shiftKey ? app.focus : app.goTo)({ node: hit.node, column: hit.column });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") setAt(at + 1 < best.length ? at + 1 : 0);
    else if (event.key === "ArrowUp") setAt(Math.max(0, (at || best.length) - 1));
    else if (event.key === "Enter" && asks && !remote && !at && !isNamed(best[0], text)) setEntered(event);
    else if (event.key === "Enter") choose(best[at], event);
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  }

  const shown = open && text.trim() !== "";
  const again = backend.isGone?.() ? " To search all, run the cell again." : "";
  const scope = partial && !asks ? ` Only some tables' columns are in this copy.${again}` : "";
  const status =
    asks && !remote
      ? "Searching the whole graph in the kernel…"
      : count > best.length
        ? `The best ${best.length} of ${number(count)}.${scope}`
        : count
          ? scope
          : `No table or column matches.${scope}`;
  return (
    <div class="search">
      <Icon d={ICONS.search} />
      <input
        ref={box}
        type="text"
        role="combobox"
        placeholder="Search tables and columns"
        aria-label="Search tables and columns"
        aria-expanded={shown}
        aria-controls="hits"
        aria-activedescendant={shown && best[at] ? `hit-${at}` : undefined}
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {!text && <kbd>/</kbd>}
      {shown && (
        <div class="popup" onPointerDown={(event) => event.preventDefault()}>
          <div ref={list} id="hits" role="listbox" aria-label="Matches" tabIndex={-1}>
            {best.map((hit, index) => (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the box above has the keyboard
              <div
                key={`${hit.node}\n${hit.column}`}
                id={`hit-${index}`}
                class={`hit ${hit.layer}`}
                role="option"
                tabIndex={-1}
                aria-selected={index === at}
                onClick={(event) => choose(hit, event)}
              >
                <Icon d={hit.column === null ? KIND_ICONS[hit.kind] : "M5.5 2.5h5v11h-5zM5.5 6h5"} class="kind" />
                <span>
                  <Marked text={hit.name} part={text.trim().split(".").at(-1) ?? ""} />
                  <small>{hit.column === null ? described(hit) : `column of ${hit.node}`}</small>
                </span>
                <small>{LAYER_NAMES[hit.layer]}</small>
              </div>
            ))}
          </div>
          {status && <p role="status">{status}</p>}
        </div>
      )}
    </div>
  );
}

const isNamed = (hit: Hit | undefined, text: string) =>
  hit?.name.toLowerCase() === text.trim().toLowerCase().split(".").at(-1);

function described({ kind, node, name }: Hit): string {
  const place = node.replace(/^[a-z_]+:(?!\/\/)/, "");
  return place === name ? kindName(kind) : `${kindName(kind)} · ${place}`;
}

function Marked({ text, part }: { text: string; part: string }) {
  const start = text.toLowerCase().indexOf(part.toLowerCase());
  if (start < 0) return <b>{text}</b>;
  return (
    <b>
      {text.slice(0, start)}
      <mark>{text.slice(start, start + part.length)}</mark>
      {text.slice(start + part.length)}
    </b>
  );
}

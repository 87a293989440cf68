/** The Code tab: the file or cell of one hop at a time, as the kernel or server sends it. */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CodeAsked, Excerpt } from "../generated/wire";
import { type Graph, nameOf, type Target } from "../graph/graph";
import { storyOf } from "../graph/story";
import { ICONS, IconButton } from "../icon";
import { number } from "../layout/text";
import { type AppState, useStateOf } from "../state";
import { breakable, place } from "./parts";

/** After so long, a kernel that has not answered may never do so. */
const SLOW_MS = 4000;

/** The selection's own code, and then that of each hop upstream that computes. */
function hopsOf(graph: Graph, target: Target): CodeAsked[] {
  const { node } = target;
  const all =
    target.column === null
      ? graph.slice.detail.writes
          .filter((write) => write.node === node || write.job === node)
          .map(({ node, file, cell, line }) => ({ node, file, cell, line }))
      : storyOf(graph, target)
          .flatMap(({ told, pile, copies }) => (copies ? [] : pile?.alike ? told.slice(0, 1) : told))
          .flatMap(({ at, written }) => written.map((it) => ({ ...at, ...it })))
          .filter((it) => it.node === node || !/^(star|direct|renamed)$/.test(it.formula[1]))
          .map(({ node, column, write, formula: [, , , , line, , file, cell] }) =>
            file
              ? { node, column, file, cell, line }
              : { node, column, file: write.file, cell: write.cell, line: line ?? write.line },
          );
  const placed = all.flatMap((hop) => (hop.file ? [{ ...hop, file: hop.file }] : []));
  return [...new Map(placed.map((hop) => [JSON.stringify(hop), hop])).values()];
}

export function Code({ app, target }: { app: AppState; target: Target }) {
  const hops = useMemo(() => hopsOf(app.graph, target), [app.graph, target]);
  const [index, setIndex] = useState(0);
  const at = Math.min(index, hops.length - 1);
  const hop = hops[at];
  if (!hop) return <p class="muted">{app.waiting ? "Waiting for the kernel…" : `No code ${app.among} writes this.`}</p>;
  return (
    <div class="code">
      <div class="line">
        <p class="place">
          {(at > 0 || hop.node !== target.node) && (
            <b>{breakable(nameOf({ node: hop.node, column: hop.column ?? null }))}</b>
          )}
          {breakable(place(hop.file, null, hop.cell))}
        </p>
        {hops.length > 1 && (
          <span class="stepper">
            <IconButton
              d={ICONS.back}
              label="Previous hop"
              disabled={at === 0}
              onClick={() => at > 0 && setIndex(at - 1)}
            />
            {target.column === null ? "step" : "hop"} {at + 1} of {number(hops.length)}
            <IconButton
              d={ICONS.forward}
              label="Next hop"
              disabled={at + 1 === hops.length}
              onClick={() => setIndex(at + 1)}
            />
          </span>
        )}
      </div>
      <Listing app={app} hop={hop} />
    </div>
  );
}

function Listing({ app: { backend }, hop }: { app: AppState; hop: CodeAsked }) {
  const asked = JSON.stringify(hop);
  const [excerpt, setExcerpt] = useStateOf<Excerpt | null>(asked, null);
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => {
    let current = true;
    const absent = "No answer yet. The kernel may be busy. If it was restarted, run the cell again.";
    const timer = setTimeout(() => setExcerpt({ absent }), SLOW_MS);
    const show = (answer: Excerpt | null) => {
      clearTimeout(timer);
      if (current) setExcerpt(answer);
    };
    if (backend.code) backend.code(hop).then(show, (error: Error) => show({ absent: error.message }));
    else show({ absent: "This copy has no kernel, and holds no code. The live widget and the served page show it." });
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [asked]);
  useLayoutEffect(() => {
    const marked = box.current?.querySelector<HTMLElement>(".marked");
    if (box.current && marked) box.current.scrollTop = marked.offsetTop - box.current.clientHeight / 3;
  }, [excerpt]);

  const { lines = [], first = 1, marked, count = 0, absent } = excerpt ?? {};
  if (!excerpt || absent)
    return (
      <p class={absent ? "caution" : "muted"} role="status">
        {absent ?? "Reading…"}
      </p>
    );
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre ref={box} tabIndex={0} style={{ "--digits": `${String(first + lines.length).length}ch` }}>
        {lines.map((runs, index) => {
          const line = first + index;
          return (
            <div key={line} data-line={line} class={marked && line >= marked[0] && line <= marked[1] ? "marked" : ""}>
              <span>
                {runs.map(([role, text], at) =>
                  role ? (
                    <i key={at} class={role}>
                      {text}
                    </i>
                  ) : (
                    text
                  ),
                )}
              </span>
            </div>
          );
        })}
      </pre>
      {lines.length < count && (
        <p class="place">
          Lines {number(first)} to {number(first + lines.length - 1)} of {number(count)}
        </p>
      )}
    </>
  );
}

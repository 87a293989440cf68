/** The frame: toolbar, picture and pane, and the keys that work everywhere in it. */
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import type { Backend } from "./backends/backend";
import { Canvas } from "./canvas/canvas";
import { passToHost, useFullScreen, useHostDark, useRoom, useSize } from "./host";
import { ICONS, IconButton } from "./icon";
import { Pane } from "./panels/pane";
import { Toolbar } from "./panels/toolbar";
import { type AppState, type Export, useAppState } from "./state";

/** Below this width the pane lies under the picture. Where the frame is high enough for both, it does so below `WIDE`. */
const NARROW = 760;
const WIDE = 1000;
const TALL = 780;
/** Below this width a page with a head shows either the pane or the picture. */
const PHONE = 560;
/** With no `height`, the frame takes what the notebook has, less a margin, within these. */
const HEIGHTS = [380, 680] as const;
const MARGIN = 20;

export interface HeadProps {
  app: AppState;
  dark: boolean;
  hasPane: boolean;
}

/** The app has the window to itself: it fills it, and the wheel needs no Ctrl. */
export interface Page {
  /** What stands above the toolbar, with its styles. */
  Head?(props: HeadProps): ComponentChildren;
  style?: string;
  /** The pane stands before the picture, and opens on the selection's story. */
  leads?: boolean;
}

interface Props {
  backend: Backend;
  exports: Export[];
  page?: Page;
}

export function App(props: Props) {
  const [error, retry] = useErrorBoundary();
  if (!error) return <Frame {...props} />;
  return (
    <div class="app broken" role="alert">
      <p>The diagram could not be drawn: {String(error)}</p>
      <button type="button" class="outlined" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

function Frame({ backend, exports, page }: Props) {
  const app = useAppState(backend);
  const { view, panel, selected } = app;
  const frame = useRef<HTMLElement>(null);
  const { width, height } = useSize(frame);
  const fitting = Math.max(HEIGHTS[0], Math.min(HEIGHTS[1], useRoom(frame, width > 0) - MARGIN));
  /** What the last single click was on. */
  const firstClicked = useRef<[card: string, part: string]>(["", ""]);
  const [full, setFull] = useFullScreen(frame);
  const hostDark = useHostDark();
  const dark = view.theme === "auto" ? hostDark : view.theme === "dark";
  const hasPane = panel ? panel.is !== "closed" : selected !== null;
  const focusOn = (selector: string) =>
    frame.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });

  function onKeyDown(event: KeyboardEvent): void {
    // The notebook would take any key that got out for a command.
    event.stopPropagation();
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") passToHost(event);
    if (event.defaultPrevented || (event.target as Element).matches("input[type=text]")) return;
    if (event.key === "/") focusOn(".search input");
    else if (event.altKey && event.key === "ArrowLeft") app.history.go(-1);
    else if (event.altKey && event.key === "ArrowRight") app.history.go(1);
    else if (event.key === "?") app.setPanel({ is: "keys" });
    else if (event.key !== "Escape") return;
    else {
      if (app.message) app.say(null);
      else if (panel && panel.is !== "closed") app.setPanel(null);
      else if (view.selected !== null) app.select(null);
      else if (app.scene.opened) app.openPart(app.scene.opened.part.trail.at(-2));
      else setFull(false);
      focusOn(".viewport");
    }
    event.preventDefault();
  }

  function onDrag(event: DragEvent): void {
    if (!backend.load || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") void app.load([...event.dataTransfer.files]);
  }

  /** A button that removes itself would drop the keyboard onto the notebook. */
  function keepKeyboard(): void {
    setTimeout(() => document.activeElement === document.body && focusOn(".viewport"));
  }

  /** The first click of a double one changes the picture and may open the pane, so the second is not for what it hits. */
  function onAnyClick(event: MouseEvent): void {
    const hit = event.target as Element;
    const read = (name: string) => hit.closest(`[data-${name}]`)?.getAttribute(`data-${name}`) ?? "";
    const [card, part] = firstClicked.current;
    if (event.detail < 2) firstClicked.current = [read("card"), read("part")];
    else if (card) {
      event.stopPropagation();
      getSelection()?.removeAllRanges();
      if (app.scene.cards.some((it) => it.id === card && it.state === "selected") && /^(column |$)/.test(part))
        app.focus(selected);
      focusOn(".viewport");
    }
  }

  const stop = (event: Event) => event.stopPropagation();
  const classes = [
    "app",
    dark && "dark",
    page?.Head && width < PHONE ? "phone" : width < (height < TALL ? NARROW : WIDE) && "narrow",
    (full || page) && "full",
  ];
  const pane = hasPane && <Pane app={app} leads={page?.leads} />;
  return (
    <section
      ref={frame}
      class={classes.filter(Boolean).join(" ")}
      style={{ height: full || page ? "100%" : `${view.height ?? fitting}px` }}
      aria-label="Data lineage"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onKeyUp={stop}
      onKeyPress={stop}
      onClick={keepKeyboard}
      onClickCapture={onAnyClick}
      onDragOver={onDrag}
      onDrop={onDrag}
    >
      {page?.Head && <page.Head {...{ app, dark, hasPane }} />}
      <Toolbar app={app} exports={exports} full={full} setFull={setFull} />
      {width > 0 && (
        <div class="body">
          {page?.leads && pane}
          <Canvas app={app} ownsWheel={full || (page !== undefined && window.parent === window)} />
          {!page?.leads && pane}
        </div>
      )}
      <Toast app={app} />
    </section>
  );
}

function Toast({ app }: { app: AppState }) {
  const { message } = app;
  if (!message) return null;
  return (
    <div class={`toast ${message.error ? "error" : ""}`} role={message.error ? "alert" : "status"}>
      <div>
        {message.text}
        {message.code && <code>{message.code}</code>}
      </div>
      <IconButton d={ICONS.close} label="Dismiss" onClick={() => app.say(null)} />
    </div>
  );
}

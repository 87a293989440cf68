/** The served page's box for SQL, dbt models or a SQLFlow model, and the buttons that lead to it and back. */
import { useEffect, useRef, useState } from "preact/hooks";
import type { HttpBackend, Reading } from "../backends/http";
import type { AppState } from "../state";
import { EVERYTHING } from "../view";
import { keptInTab } from "./kept";

/** The name that the box's text goes by. */
export const TYPED = "<text>";
const EXAMPLE = `CREATE VIEW daily AS
SELECT day, sum(amount) AS revenue FROM orders GROUP BY day;

-- model: top_days
select day, revenue from {{ ref('daily') }} where revenue > 1000`;
const [draft, keepDraft] = keptInTab("draft", "");

const lacksModelNames = (text: string) =>
  /\{\{-?\s*(ref|source|config)\s*\(/.test(text) && !/^\s*--\s*model:/im.test(text);

export function PasteBox({ app, backend }: { app: AppState; backend: HttpBackend }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const area = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(draft);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  /** Of a text with faults, which is drawn only on request. */
  const [reading, setReading] = useState<(Reading & { lines: string[] }) | null>(null);
  useEffect(() => {
    if (!backend.slice().outline.nodes.length) dialog.current?.showModal();
  }, [backend]);

  function selectLine(line?: number | null): void {
    const box = area.current;
    if (!box || !line) return;
    const lines = box.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, it) => sum + it.length + 1, 0);
    box.focus();
    box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    box.scrollTo(0, (line - 1) * Number.parseFloat(getComputedStyle(box).lineHeight) - box.clientHeight / 2);
  }

  function show(read: Reading): void {
    dialog.current?.close();
    setReading(null);
    read.show();
  }

  async function draw(event: Event): Promise<void> {
    event.preventDefault();
    if (!text.trim() || busy) return;
    setBusy(true);
    setError(null);
    setReading(null);
    try {
      const read = await backend.read([[TYPED, text]]);
      if (read.isEmpty) setError("Found no lineage in the text. Give SQL, dbt models or a SQLFlow model.");
      if (!read.isEmpty && !read.faults.length) show(read);
      else setReading({ ...read, lines: text.split("\n") });
      selectLine(read.faults[0]?.line);
    } catch (failure) {
      setError((failure as Error).message);
    }
    setBusy(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // The app around the box has keys of its own.
    event.stopPropagation();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void draw(event);
  }

  function onInput(typed: string): void {
    keepDraft(typed);
    setText(typed);
  }

  const showFiles = () => backend.visit(null, { ...app.view, ...EVERYTHING }).catch(app.fail);
  return (
    <>
      {backend.brought() && (
        <button type="button" class="outlined" onClick={showFiles}>
          Back to files
        </button>
      )}
      <button type="button" class="outlined" onClick={() => dialog.current?.showModal()}>
        Paste SQL
      </button>
      <dialog ref={dialog} class="paste" aria-labelledby="paste-title" onKeyDown={onKeyDown}>
        <form onSubmit={draw}>
          <label id="paste-title" for="paste-text">
            Paste SQL, dbt models or a SQLFlow model
          </label>
          <textarea
            ref={area}
            id="paste-text"
            value={text}
            placeholder={EXAMPLE}
            spellcheck={false}
            wrap="off"
            onInput={(event) => onInput(event.currentTarget.value)}
          />
          <p class={lacksModelNames(text) ? "caution" : "muted"}>
            For several dbt models, put a line <kbd>-- model: its_name</kbd> above each.
          </p>
          {(error || reading) && (
            <div class="faults" role="alert">
              {error && <p>{error}</p>}
              {reading?.faults.map(({ line, message }) => (
                <div key={`${line} ${message}`}>
                  {line && (
                    <button type="button" class="link" onClick={() => selectLine(line)}>
                      Line {line}:
                    </button>
                  )}{" "}
                  {message}
                  {line && <code>{reading.lines[line - 1]?.slice(0, 200)}</code>}
                </div>
              ))}
            </div>
          )}
          <footer>
            <span class="muted">Nothing is run, and only this tab keeps the text. Ctrl+Enter draws.</span>
            <button type="button" class="outlined" onClick={() => dialog.current?.close()}>
              Close
            </button>
            {reading && !reading.isEmpty && reading.lines.join("\n") === text && (
              <button type="button" class="outlined" onClick={() => show(reading)}>
                Draw the rest
              </button>
            )}
            <button type="submit" class="outlined main" disabled={busy || !text.trim()}>
              {busy ? "Reading…" : "Draw"}
            </button>
          </footer>
        </form>
      </dialog>
    </>
  );
}

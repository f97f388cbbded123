// What the server cannot do: keep the pairing secret, follow a run, and move the slider.

const SECRET = "ibni-pairing";
/** The server's word that the whole page is out of date. */
const RELOAD = 205;

function ask(url: string, form?: URLSearchParams): Promise<Response> {
  return fetch(url, {
    method: form ? "POST" : "GET",
    body: form,
    headers: { "x-ibni-pairing": localStorage.getItem(SECRET) ?? "" },
  });
}

/** Trades the code in a link from `ibni open` for this browser's secret. */
async function pair(): Promise<void> {
  const code = /^#pair=(\w+)$/.exec(location.hash)?.[1];
  if (code === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  const response = await ask(`${document.body.dataset.root}pair`, new URLSearchParams({ code }));
  if (response.ok) localStorage.setItem(SECRET, await response.text());
}

async function fill(element: HTMLElement, url: string): Promise<void> {
  const response = await ask(url);
  if (response.status === RELOAD) location.reload();
  else if (response.ok) element.innerHTML = await response.text();
}

async function follow(element: HTMLElement, url: string): Promise<void> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 700));
    // Replacing the lines would drop a selection.
    if (!document.hidden && getSelection()?.isCollapsed !== false) await fill(element, url);
  }
}

async function act(form: HTMLFormElement, button: HTMLElement | null): Promise<void> {
  const fields = new URLSearchParams();
  new FormData(form, button).forEach((value, name) => fields.append(name, String(value)));
  const response = await ask(form.action, fields);
  if (response.ok) location.reload();
  else form.querySelector("[role=alert]")?.replaceChildren(await response.text());
}

async function start(): Promise<void> {
  await pair();
  for (const element of document.querySelectorAll<HTMLElement>("[data-fill]")) {
    void fill(element, element.dataset.fill ?? "");
  }
}

document.addEventListener("submit", (event: SubmitEvent) => {
  if (event.target instanceof HTMLFormElement && event.target.classList.contains("act")) {
    event.preventDefault();
    void act(event.target, event.submitter);
  }
});

document.addEventListener("input", ({ target }: Event) => {
  if (target instanceof HTMLInputElement && target.type === "range") {
    target.parentElement?.style.setProperty("--split", `${target.value}%`);
  }
});

for (const element of document.querySelectorAll<HTMLElement>("[data-live]")) {
  void follow(element, element.dataset.live ?? "");
}
addEventListener("hashchange", () => void start());
void start();

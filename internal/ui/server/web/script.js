// Shows times in the reader's zone, keeps a page fresh, and says how old it is when it can't. Every page works without.
(() => {
  const refreshEvery = 10_000;
  const oldAfter = 90_000;
  const storedTime = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;
  const clock = new Intl.DateTimeFormat(undefined, {
    year: "numeric", month: "short", day: "numeric",
    hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZoneName: "short",
  });
  const zone = clock.resolvedOptions().timeZone;
  let skew = 0; // the server's clock less ours
  let trouble = "";
  let wasPaused = false;

  const follows = () => document.querySelector("main[data-follows]") !== null;
  const isInUse = () => !getSelection().isCollapsed || document.activeElement.matches("input, select");
  const isPaused = () => follows() && isInUse();

  const inWords = (milliseconds) => {
    const seconds = Math.max(0, Math.round(milliseconds / 1000));
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= size) ?? [1, "s"];
    return Math.floor(seconds / size) + unit;
  };

  const inZone = (stored) => Number.isNaN(Date.parse(stored)) ? stored : clock.format(new Date(stored));

  // A time as the reader would type it, in their zone.
  const asTyped = (stored) => {
    const at = new Date(stored);
    if (Number.isNaN(at.getTime())) return stored;
    return new Date(at - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
  };

  const setText = (element, text) => {
    if (element.textContent !== text) element.textContent = text;
  };

  const showAges = () => {
    const now = Date.now() + skew;
    for (const time of document.querySelectorAll("time.age")) {
      setText(time, inWords(now - Date.parse(time.dateTime)) + " ago");
    }
    const asOf = document.getElementById("as-of");
    const age = now - Date.parse(asOf.dataset.asOf);
    let notice = age > oldAfter ? `This page is ${inWords(age)} old.` : "";
    if (isPaused()) notice = "It has paused while you select or type.";
    notice = trouble || notice;
    asOf.classList.toggle("old", notice !== "");
    setText(asOf.querySelector("[role=status]"), notice);
  };

  const localize = (main) => {
    for (const time of main.querySelectorAll("time")) {
      if (time.classList.contains("age")) time.title = inZone(time.dateTime);
      else time.textContent = inZone(time.dateTime);
    }
    for (const text of main.querySelectorAll(".dated, svg title")) {
      text.textContent = text.textContent.replace(storedTime, inZone);
    }
    for (const box of main.querySelectorAll("input.time")) {
      box.value = box.dataset.shown = box.defaultValue.replace(storedTime, asTyped);
    }
    for (const field of main.querySelectorAll("input[name=tz]")) field.value = zone;
    for (const name of main.querySelectorAll(".zone")) name.textContent = zone;
  };

  // An hour comes twice when clocks go back, so a time that wasn't edited is sent as it came.
  const keepUneditedTimes = (event) => {
    for (const box of event.target.querySelectorAll("input.time")) {
      if (box.value === box.dataset.shown) event.formData.set(box.name, box.defaultValue);
    }
  };

  // Names each element so that it is found again in the next reading, whatever has been put above it.
  const elementsByName = (main) => {
    const elements = new Map();
    const counts = new Map();
    for (const element of main.querySelectorAll("*")) {
      const name = JSON.stringify([
        element.closest("section")?.querySelector(":scope > h2")?.firstChild.textContent,
        element.closest("[data-name]")?.dataset.name,
        element.tagName,
        element.getAttribute("href"),
      ]);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      elements.set(name + counts.get(name), element);
    }
    return elements;
  };

  // What the reader has typed, opened, closed, scrolled or focused stays so.
  const replaceMain = (fresh) => {
    const main = document.querySelector("main");
    const focused = document.activeElement;
    const successors = elementsByName(fresh);
    const pairs = [...elementsByName(main)]
      .map(([name, old]) => ({ old, next: successors.get(name), top: old.scrollTop, left: old.scrollLeft }))
      .filter(({ next }) => next);
    for (const { old, next } of pairs) {
      if (old.matches("form[data-touched]")) next.replaceWith(old);
      if (old.matches("details[data-touched]")) {
        next.open = old.open;
        next.dataset.touched = "";
      }
    }
    main.replaceChildren(...fresh.childNodes);
    for (const { old, next, top, left } of pairs) {
      if (top || left) next.scrollTo(left, top);
      if (old === focused) (old.isConnected ? old : next).focus({ preventScroll: true });
    }
  };

  const setSkew = () => { skew = Date.parse(document.getElementById("as-of").dataset.now) - Date.now(); };

  const troubleOf = (reply) => {
    if (reply.status === 401) return "Your session has ended: reload, and sign in again.";
    return reply.ok ? "" : `This page can't be read now (${reply.status}). Reload to see why.`;
  };

  const readAgain = async (signal) => {
    const reply = await fetch(location.href, { signal });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main:has(#as-of)");
    if (!fresh) return troubleOf(reply) || "Something else answers in the server's place.";
    if (!isPaused()) {
      localize(fresh);
      replaceMain(fresh);
      setSkew();
    }
    return "";
  };

  // A page that could cost any amount isn't read again. It only asks whether it still could be.
  const probe = async (signal) => troubleOf(await fetch("/v1/openapi.json", { method: "HEAD", signal }));

  const refresh = async () => {
    if (document.hidden) return;
    const ask = follows() && !isPaused() ? readAgain : probe;
    trouble = await ask(AbortSignal.timeout(refreshEvery)).catch(() => "The server can't be reached.");
    showAges();
  };

  const pauseOrResume = () => {
    if (isPaused()) showAges();
    else if (wasPaused) refresh();
    wasPaused = isPaused();
  };

  const markTouched = (element) => element?.setAttribute("data-touched", "");

  localize(document.querySelector("main"));
  if (!document.getElementById("as-of")) return;
  setSkew();
  showAges();
  setInterval(showAges, 1000);
  setInterval(refresh, refreshEvery);
  document.addEventListener("visibilitychange", refresh);
  document.addEventListener("selectionchange", pauseOrResume);
  document.addEventListener("focusin", pauseOrResume);
  document.addEventListener("focusout", () => setTimeout(pauseOrResume)); // once the focus has arrived
  document.addEventListener("formdata", keepUneditedTimes);
  document.addEventListener("input", (event) => markTouched(event.target.form));
  document.addEventListener("click", (event) => markTouched(event.target.closest("summary")?.parentElement));
})();

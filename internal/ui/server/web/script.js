// Shows times in the reader's zone, keeps a page fresh, and says how old it is when it can't. Every page works without.
(() => {
  const refreshEvery = 10_000;
  const oldAfter = 90_000;
  const clock = new Intl.DateTimeFormat(undefined, {
    year: "numeric", month: "short", day: "numeric",
    hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZoneName: "short",
  });
  let skew = 0; // the server's clock less ours
  let trouble = "";
  let isEdited = false;

  const follows = () => document.querySelector("main[data-follows]") !== null;
  const isInUse = () => isEdited || !getSelection().isCollapsed || document.activeElement.matches("input, select");

  const inWords = (milliseconds) => {
    const seconds = Math.max(0, Math.round(milliseconds / 1000));
    const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= size) ?? [1, "s"];
    return Math.floor(seconds / size) + unit;
  };

  const showAges = () => {
    const now = Date.now() + skew;
    for (const time of document.querySelectorAll("time.age")) {
      const words = inWords(now - Date.parse(time.dateTime)) + " ago";
      if (time.textContent !== words) time.textContent = words;
    }
    const asOf = document.getElementById("as-of");
    const age = now - Date.parse(asOf.dataset.asOf);
    const why = trouble || (follows() && isInUse() ? "It has paused while you select or type." : "");
    const isOld = age > oldAfter || why !== "";
    asOf.classList.toggle("old", isOld);
    asOf.querySelector("[role=status]").textContent = isOld ? `This page is ${inWords(age)} old. ${why}` : "";
  };

  const adopt = () => {
    skew = Date.parse(document.getElementById("as-of").dataset.now) - Date.now();
    for (const time of document.querySelectorAll("time")) {
      const local = clock.format(new Date(time.dateTime));
      if (time.classList.contains("age")) time.title = local;
      else time.textContent = local;
    }
    for (const field of document.querySelectorAll("input[name=tz]")) field.value = clock.resolvedOptions().timeZone;
    for (const name of document.querySelectorAll(".zone")) name.textContent = clock.resolvedOptions().timeZone;
    showAges();
  };

  // What the reader has opened or closed stays so, and so does the focus.
  const replaceMain = (fresh) => {
    const main = document.querySelector("main");
    const nameOf = (details) => details.dataset.name ?? details.textContent;
    const toggled = new Map([...main.querySelectorAll("details[data-toggled]")].map((d) => [nameOf(d), d.open]));
    const focused = main.contains(document.activeElement) ? document.activeElement.getAttribute("href") : null;
    main.replaceChildren(...fresh.childNodes);
    for (const details of main.querySelectorAll("details")) {
      if (!toggled.has(nameOf(details))) continue;
      details.open = toggled.get(nameOf(details));
      details.dataset.toggled = "";
    }
    [...main.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
  };

  const refresh = async () => {
    if (document.hidden || isInUse()) return;
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(refreshEvery) });
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      trouble = reply.ok && fresh.getElementById("as-of") ? "" : `The server answers ${reply.status}.`;
      if (reply.status === 401) trouble = "Reload, and sign in again.";
      if (trouble === "" && !isInUse()) {
        replaceMain(fresh.querySelector("main"));
        adopt();
      }
    } catch {
      trouble = "The server can't be reached.";
    }
    showAges();
  };

  if (!document.getElementById("as-of")) return;
  adopt();
  setInterval(showAges, 1000);
  document.addEventListener("input", () => { isEdited = true; });
  document.addEventListener("click", (event) => event.target.closest("summary")?.parentElement.setAttribute("data-toggled", ""));
  if (follows()) {
    setInterval(refresh, refreshEvery);
    document.addEventListener("visibilitychange", refresh);
  }
})();

// Keeps the page up to date. On each event it fetches the page again and changes only the nodes
// that differ, so scroll, selection, focus and open details stay as they are.
"use strict";
(() => {
  const root = document.documentElement;

  function patch(node, wanted) {
    if (node.isEqualNode(wanted)) return;
    if (node.nodeType !== Node.ELEMENT_NODE) {
      node.data = wanted.data;
      return;
    }
    for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
      const value = wanted.getAttribute(name);
      if (name === "open" || value === node.getAttribute(name)) continue; // the reader opens and closes details
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    patchChildren(node, wanted);
  }

  // Children pair up by id where they have one, and otherwise by kind and order.
  function patchChildren(parent, wanted) {
    const kind = (node) => `${node.nodeName}#${node.id ?? ""}`;
    const spare = Map.groupBy(parent.childNodes, kind);
    const pairs = [...wanted.childNodes].map((fresh) => [spare.get(kind(fresh))?.shift(), fresh]);
    for (const node of [...spare.values()].flat()) node.remove();
    // Moving a node would drop its selection and focus, so white space gives way to elements.
    let cursor = parent.firstChild;
    for (const [old, fresh] of pairs) {
      if (old?.nodeType === Node.ELEMENT_NODE) {
        while (cursor !== old && cursor.nodeType !== Node.ELEMENT_NODE) cursor = cursor.nextSibling;
      }
      if (old && old === cursor) cursor = cursor.nextSibling;
      else parent.insertBefore(old ?? fresh, cursor);
      if (old) patch(old, fresh);
    }
  }

  // Unlike fetch with DOMParser, this needs no exception from the content security policy.
  function load() {
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("GET", location.href);
      request.responseType = "document";
      request.onloadend = () => resolve(request.response?.querySelector("#main") ? request.response : null); // an error too: the project may be gone
      request.send();
    });
  }

  let updating = Promise.resolve();
  let queued = false;

  // At most one update runs and one waits, however fast events come.
  function update() {
    if (queued) return updating;
    queued = true;
    return (updating = updating.then(async () => {
      queued = false;
      const page = await load();
      if (!page) return;
      document.title = page.title;
      patch(document.body, page.body);
    }));
  }

  let events;

  // A hidden tab hangs up: it would cost the fuzzer time, and browsers allow a server only six connections.
  function connect() {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("events");
    events.onopen = () => (root.dataset.connection = "live");
    events.onerror = () => {
      root.dataset.connection = "lost";
      if (events.readyState === EventSource.CLOSED) setTimeout(connect, 5000); // the browser has given up
    };
    events.onmessage = async (event) => {
      await update();
      if (event.data !== "closing") return;
      events.close();
      root.dataset.connection = "lost";
      setTimeout(connect, 2000);
    };
  }

  document.addEventListener("visibilitychange", connect);
  connect();
})();

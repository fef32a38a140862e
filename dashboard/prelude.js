// A sandboxed page has no storage, and most sites need some. The frame's name outlasts a reload or a link, so it holds it.
(() => {
  let kept = {};
  try { kept = Object(JSON.parse(window.name)); } catch { /* This is the first page in this frame. */ }
  for (const kind of ["localStorage", "sessionStorage"]) {
    const items = (kept[kind] = Object.assign(Object.create(null), kept[kind]));
    const saved = () => { window.name = JSON.stringify(kept); };
    const methods = {
      getItem: (key) => items[key] ?? null,
      setItem: (key, value) => { items[key] = String(value); saved(); },
      removeItem: (key) => { delete items[key]; saved(); },
      clear: () => Object.keys(items).forEach(methods.removeItem),
      key: (index) => Object.keys(items)[index] ?? null,
      get length() { return Object.keys(items).length; },
    };
    const storage = new Proxy(items, {
      get: (_, key) => (key in methods ? methods[key] : items[key]),
      set: (_, key, value) => { methods.setItem(key, value); return true; },
      deleteProperty: (_, key) => { methods.removeItem(key); return true; },
    });
    Object.defineProperty(window, kind, { value: storage });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set: () => {} });
  // No content security policy covers these.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
})();

// Runs in an isolated world, where the page cannot replace what it calls.
globalThis.inspect = {
  elements: () => [...(document.body?.querySelectorAll("*") ?? [])],

  shown(element) {
    const box = element.getBoundingClientRect();
    const visible = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return visible && box.width > 1 && box.height > 1;
  },

  describe(element) {
    const id = element.id ? `#${element.id}` : "";
    return element.localName + id + [...element.classList].slice(0, 2).map((name) => `.${name}`).join("");
  },

  finishAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
    }
  },

  content() {
    this.finishAnimations();
    const everything = document.body ? [document.body, ...this.elements()] : [];
    const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const drawn = (element) => element.shadowRoot || element.matches("img, svg, canvas, video, input, textarea, iframe");
    const hidden = everything.filter((it) => hasText(it) && !it.checkVisibility() && !it.matches("script, style"));
    return {
      title: document.title,
      text: [document.body?.innerText ?? "", ...hidden.map((element) => element.textContent)].join("\n"),
      blank: !everything.some((element) => (hasText(element) || drawn(element)) && this.shown(element)),
      links: [...document.querySelectorAll("a[href]")].map((link) => [link.href.baseVal ?? link.href, link.textContent]),
      anchors: [...document.querySelectorAll("[id], a[name]")].map((element) => element.id || element.name),
      hasControls: this.hasControls(),
      icons: [...document.querySelectorAll("link[rel~=icon i][href]")].map((link) => link.href),
    };
  },

  // One link for each such fragment, since a menu and a footer often repeat each other.
  linksWithoutAnchors() {
    const lacksAnchor = (link) => link.hash && !document.getElementById(link.hash.slice(1));
    const links = [...document.querySelectorAll("a[href^='#']:not(svg a)")].filter(lacksAnchor);
    return [...new Map(links.map((link) => [link.hash, link])).values()];
  },

  // A link to another page, or to a place that is on show, is judged without being followed.
  hasControls() {
    const isScripted = document.querySelector("script:not([type*=json]), [onclick]");
    const mayChangeView = (link) => isScripted || !document.getElementById(link.hash.slice(1))?.checkVisibility();
    const looksClickable = (element) => !element.closest("a") && getComputedStyle(element).cursor === "pointer";
    return Boolean(document.querySelector("button, input, select, textarea, summary, [onclick], [role=button], [role=tab]")) ||
      [...document.querySelectorAll("body a[href^='#']:not(svg a)")].some(mayChangeView) ||
      Boolean(isScripted && this.elements().some(looksClickable));
  },

  async accessibility(nodesPerRule, skipped, positions) {
    const elements = positions && this.elements();
    const scope = positions?.map((position) => elements[position]).filter(Boolean);
    if (scope?.length === 0) return [];
    const serious = axe.getRules().filter((rule) => !rule.tags.some((tag) => /experimental|deprecated|best-practice|aaa/.test(tag)));
    const { violations } = await axe.run(scope ? { include: scope } : document, {
      runOnly: serious.map((rule) => rule.ruleId).filter((id) => id !== "target-size" && !skipped.includes(id)),
      resultTypes: ["violations"],
      iframes: false,
      preload: false,
    });
    return violations.flatMap((rule) =>
      rule.nodes
        .filter((node) => ["serious", "critical"].includes(node.impact))
        .slice(0, nodesPerRule ?? undefined)
        .map((node) => [node.target.join(" "), rule.help, [...node.any, ...node.all, ...node.none][0]?.message ?? ""]),
    );
  },

  // Whether a lazy picture is asked for would otherwise depend on timing, and a screenshot would lack it.
  loadEverything() {
    for (const element of document.querySelectorAll("[loading=lazy]")) element.loading = "eager";
  },

  // Where on the page the smallest element that holds the text is. Failing that, one of its longest lines will do.
  locate(text) {
    const squeezed = (words) => words.replace(/\s+/g, "").toLowerCase();
    const lines = text.split("\n").map(squeezed).filter(Boolean).sort((a, b) => b.length - a.length);
    for (const wanted of [squeezed(text), ...lines.slice(0, 20)]) {
      const holders = (parent) => [...parent.children].filter((it) => squeezed(it.textContent).includes(wanted));
      const innermost = (element) => holders(element).map(innermost).find(Boolean) ?? (this.laidOut(element) ? element : null);
      const found = document.body && holders(document.body).map(innermost).find(Boolean);
      if (!found) continue;
      const { top, bottom } = found.getBoundingClientRect();
      return { top: top + scrollY, bottom: bottom + scrollY };
    }
    return null;
  },

  laidOut: (element) => element.checkVisibility() && element.getBoundingClientRect().height > 0,

  forms() {
    const words = (element) => {
      const copy = element.cloneNode(true);
      for (const control of copy.querySelectorAll("select, textarea")) control.remove();
      return copy.textContent.trim();
    };
    const described = (control) => ({
      label: [...(control.labels ?? [])].map(words).join(" ") || control.ariaLabel || control.placeholder || "",
      name: control.name,
      id: control.id,
      value: control.matches("[type=checkbox], [type=radio]") && !control.checked ? "" : control.value,
      shown_value: control.selectedOptions?.[0]?.text ?? "",
    });
    const controls = [...document.querySelectorAll("input:not([type=submit], [type=button], [type=reset]), select, textarea")];
    const headings = [...document.querySelectorAll("h1, h2, h3, h4, h5, h6")];
    const before = (control) => (heading) => heading.compareDocumentPosition(control) & Node.DOCUMENT_POSITION_FOLLOWING;
    return [...Map.groupBy(controls, (control) => control.form)].map(([form, own]) => ({
      // A control that is named "action" hides the form's own property.
      action: form ? Reflect.get(HTMLFormElement.prototype, "action", form) : "",
      heading: headings.findLast(before(own.find((it) => it.type !== "hidden") ?? own[0]))?.textContent.trim() ?? "",
      controls: own.map(described),
    }));
  },

  overflow() {
    const root = document.documentElement;
    const scrolls = (element) => element && element !== document.body &&
      (getComputedStyle(element).overflowX !== "visible" || scrolls(element.parentElement));
    const sticksOut = (element) => !scrolls(element.parentElement) &&
      element.getBoundingClientRect().left + Math.max(element.offsetWidth ?? 0, scrolls(element) ? 0 : element.scrollWidth) > root.clientWidth + 1;
    const culprits = root.scrollWidth > root.clientWidth + 1 ? this.elements().filter(sticksOut) : [];
    const tooWide = culprits.find((element) => element.getBoundingClientRect().right > root.clientWidth + 1);
    return {
      width: root.scrollWidth,
      height: root.scrollHeight,
      culprit: this.describe(tooWide ?? culprits.at(-1) ?? root),
      text: (tooWide ?? culprits.at(-1))?.textContent.replace(/\s+/g, " ").trim().slice(0, 40).toWellFormed() ?? "",
      hasViewport: !!document.querySelector("meta[name=viewport i]"),
    };
  },
};

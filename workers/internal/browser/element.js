// Readies the node in `this` for an action. It answers "done" if no mouse or keyboard need follow,
// and throws the rest of a sentence about the node if the action cannot be taken.
function ([verb, text]) {
  if (!this.isConnected) throw "is no longer on the page\nRead the page again.";
  const element = this.nodeType === Node.TEXT_NODE ? this.parentElement ?? this.parentNode.host : this;
  const control = element.closest("label")?.control ?? element;
  const changed = (field) => {
    for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true }));
    return "done";
  };
  const choose = (list, options) => {
    if (list.disabled || options.some((option) => option.disabled)) throw "is disabled";
    list.focus();
    for (const option of list.options) option.selected = options.includes(option);
    return changed(list);
  };

  // What the mouse would meet in the element's place, if it is something else.
  const cover = () => {
    let shape = element;
    if (this !== element) (shape = document.createRange()).selectNode(this);
    const box = [...shape.getClientRects()].find((box) => box.width > 0 && box.height > 0);
    if (!box) return null;
    const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
    const met = element.getRootNode().elementFromPoint(x, y);
    if (!met) return document.documentElement;
    return element.contains(met) || met.contains(element) || met.closest("label")?.control === element ? null : met;
  };

  if ((verb === "click" || verb === "type") && element.closest("button, input, select, textarea")?.matches(":disabled")) throw "is disabled";
  switch (verb) {
    case "click":
      if (element.localName === "option" && element.closest("select")) return choose(element.closest("select"), [element]);
    // falls through
    case "hover":
      if (cover()) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const met = cover();
      if (met && met !== document.documentElement) {
        throw `is covered by a <${met.localName}> that says ${JSON.stringify((met.innerText ?? "").trim().slice(0, 80))}`;
      }
      return "";

    case "focus":
      control.focus();
      return "";

    case "type":
      if (control.isContentEditable) {
        control.focus();
        getSelection().selectAllChildren(control);
        return "";
      }
      if (!control.matches("textarea, input") || /^(checkbox|radio|button|submit|reset|image|file)$/.test(control.type)) throw "is not a field for text";
      if (control.readOnly) throw "is read-only";
      control.focus();
      if (!/^(date|time|datetime-local|month|week|range|color)$/.test(control.type)) {
        control.select();
        return "";
      }
      // React watches the element's own setter, and would take the event for no change.
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(control, text);
      if (control.value !== text.toLowerCase() && control.value !== text) throw `is of type ${control.type}, and did not take that value`;
      return changed(control);

    case "select":
      const list = control.closest("select");
      if (!list) throw "is not a <select>\nClick it, and then its option.";
      const all = [...list.options];
      return choose(list, (list.multiple ? text.split("\n") : [text]).map((wanted) => {
        const option = all.find((option) => option.label.trim() === wanted.trim()) ?? all.find((option) => option.value === wanted);
        if (!option) throw `has no option ${JSON.stringify(wanted)}\nIt has ${all.map((option) => JSON.stringify(option.label)).join(", ")}.`;
        return option;
      }));

    case "scroll":
      if (text === "") return element.scrollIntoView({ block: "center", behavior: "instant" });
      const steps = new Map([["up", -0.9], ["down", 0.9], ["left", -0.9], ["right", 0.9], ["top", -1e5], ["bottom", 1e5]]);
      if (!steps.has(text)) throw "scrolls up, down, left, right, top or bottom";
      const across = text === "left" || text === "right";
      const root = document.scrollingElement;
      const scrolls = (box) => box !== document.body && /auto|scroll/.test(getComputedStyle(box)[across ? "overflowX" : "overflowY"]) &&
        (across ? box.scrollWidth > box.clientWidth : box.scrollHeight > box.clientHeight);
      let box = element;
      while (box && !scrolls(box)) box = box.parentElement;
      box ??= root.scrollHeight > root.clientHeight || across ? root : document.body;
      box.scrollBy({ [across ? "left" : "top"]: steps.get(text) * (across ? box.clientWidth : box.clientHeight), behavior: "instant" });
  }
}

// Builds elements. Strings always become text nodes, so no name can turn into markup.

const SVG_TAGS = new Set(["svg", "g", "path", "line", "circle", "rect", "text"]);

/**
 * `h("a.team.big", { href }, "text", child)`. The attributes may be left out.
 * `onclick` and the like are listeners, `vars` are CSS variables, and false or null is skipped.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name !== "vars") element.setAttribute(name, value === true ? "" : value);
    else for (const entry of Object.entries(value)) element.style.setProperty(...entry);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/**
 * Make `parent` hold `children`, which must be new and have no listeners. The nodes already
 * there are patched, matched by `data-key` or else by place, so that a live update loses no
 * click, selection or focus.
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  patch(parent, h("div", children));
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
}

function patch(parent, model) {
  const key = (node, place) => `${node.nodeName} ${node.dataset?.key ?? `\0${place}`}`;
  const spare = new Map([...parent.childNodes].map((node, place) => [key(node, place), node]));
  const wanted = [...model.childNodes].map((node, place) => {
    const old = spare.get(key(node, place));
    spare.delete(key(node, place));
    if (old && !old.isEqualNode(node)) copy(node, old);
    return old ?? node;
  });
  for (const node of spare.values()) node.remove();
  wanted.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place]);
  });
}

function copy(from, to) {
  if (from instanceof Text) {
    to.data = from.data;
    return;
  }
  for (const name of to.getAttributeNames()) if (!from.hasAttribute(name)) to.removeAttribute(name);
  for (const { name, value } of from.attributes) {
    // The content security policy forbids setting a style as an attribute.
    if (name === "style") to.style.cssText = value;
    else to.setAttribute(name, value);
  }
  patch(to, from);
}

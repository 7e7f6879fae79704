// morph changes a node into a fresh copy of it. What is alike stays the same node, and so keeps
// its focus, its scrolling and what was typed into it. Elements with an id are matched by that.
export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(node, fresh);
  morphChildren(node, fresh);
}

function copyAttributes(element, fresh) {
  const names = new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()]);
  // What the curator has folded stays so.
  names.delete("open");
  for (const name of names) {
    const value = fresh.getAttribute(name);
    if (value === null) {
      element.removeAttribute(name);
    } else if (value !== element.getAttribute(name)) {
      element.setAttribute(name, value);
    }
  }
}

function morphChildren(parent, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const kept = new Map();
  for (const child of [...parent.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) {
      kept.set(child.id, child);
    } else {
      child.remove();
    }
  }

  let next = parent.firstChild;
  const dropNext = () => {
    const dropped = next;
    next = next.nextSibling;
    dropped.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const isLikeNext = next && !next.id && next.nodeName === child.nodeName;
    const match = child.id ? kept.get(child.id) : isLikeNext && next;
    if (!match) {
      parent.insertBefore(child, next);
      continue;
    }
    while (next && next !== match && !next.id) dropNext();
    if (next === match) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(match, next);
    }
    morph(match, child);
  }
  while (next) dropNext();
}

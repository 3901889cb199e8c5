// The page's data, and numbers as people read them.
const page = JSON.parse(document.getElementById('data').textContent);

function scaled(value, step, names) {
  let size = Math.abs(value);
  let unit = 0;
  for (; size >= step - 0.5 && unit + 1 < names.length; unit++) size /= step;
  const digits = !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value < 0 ? '-' : ''}${size.toFixed(digits)} ${names[unit]}`;
}

const show = {
  id: String,
  count: (value) => value.toLocaleString('en-US', {maximumFractionDigits: 1}),
  time: (value) => scaled(value, 1000, ['ns', 'µs', 'ms', 's']),
  moment: (value) => `${((value - page.origin) / 1e9).toFixed(6)} s`,
  bytes: (value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']),
  rate: (value) => `${show.bytes(value)}/s`,
  percent: (value) => `${value.toFixed(1)}%`,
  change: (value) => (Math.abs(value) < 0.05 ? '0.0%' : `${value > 0 ? '+' : ''}${value.toFixed(1)}%`),
};

// Strings among the children become text nodes: nothing on the page is parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const tip = element('div', 'tip');
tip.hidden = true;

function showTip(event, title, ...lines) {
  tip.replaceChildren(element('b', '', title), ...lines.map((line) => element('div', '', line)));
  tip.hidden = false;
  const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${below ? event.clientY + 16 : event.clientY - tip.offsetHeight - 8}px`;
}

function hideTip() {
  tip.hidden = true;
}

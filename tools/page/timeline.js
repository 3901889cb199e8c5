// The zoomable timeline. A lane's marks are five numbers each: the gap since the previous mark's
// start, the length, a name's index, how many events the mark stands for, and their busy time.
const GUTTER = 200;
const RULER = 22;
const LANE = 20;

function unpackLane({title, marks}) {
  const lane = {title, marks: [], longest: 0};
  for (let at = 0, start = 0; at < marks.length; at += 5) {
    const [gap, length, name, count, busy] = marks.slice(at, at + 5);
    start += gap;
    lane.marks.push({start, length, name, count, busy: count > 1 ? busy : length});
    lane.longest = Math.max(lane.longest, length);
  }
  return lane;
}

function* marksBetween({marks, longest}, from, to) {
  let low = 0;
  for (let high = marks.length; low < high;) {
    const middle = (low + high) >> 1;
    if (marks[middle].start < from - longest) low = middle + 1;
    else high = middle;
  }
  for (; low < marks.length && marks[low].start <= to; low++) {
    if (marks[low].start + marks[low].length >= from) yield marks[low];
  }
}

// Kinds of work keep to their own hues, and names vary within them.
function colourOf({text, kind}) {
  const [hue, spread, saturation] = {
    kernel: [185, 50, 62], communication: [12, 20, 82], copy: [115, 25, 45],
    call: [42, 14, 62], range: [255, 60, 42],
  }[kind];
  let hash = 0;
  for (const letter of text) hash = (Math.imul(hash, 31) + letter.codePointAt(0)) >>> 0;
  return `hsl(${hue + (hash % spread)} ${saturation}% ${58 + ((hash >>> 8) % 12)}%)`;
}

function timeline(block) {
  if (!block.lanes.length) return null;
  const lanes = block.lanes.map(unpackLane);
  const colours = block.names.map(colourOf);
  const canvas = element('canvas');
  const context = canvas.getContext('2d');
  const search = element('input');
  const status = element('span', 'status');
  const whole = element('button', '', 'Whole trace');
  const span = Math.max(block.span, 1);
  const height = RULER + lanes.length * LANE;
  let [from, length] = [0, span];
  let matches = null;
  let pending = false;
  const scale = () => Math.max(canvas.clientWidth - GUTTER, 1) / length;
  const timeAt = (event) => from + (event.offsetX - GUTTER) / scale();
  const seconds = (time, step) =>
    `${(time / 1e9).toFixed(Math.max(0, Math.min(9, 9 - Math.floor(Math.log10(step)))))} s`;

  function fitted(text, room) {
    const {width} = context.measureText(text);
    return width > room ? `${text.slice(0, Math.max(0, (text.length * room) / width - 2))}…` : text;
  }

  function drawRuler(style) {
    const rough = 120 / scale();
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
    for (let tick = Math.ceil(from / step); tick * step <= from + length; tick++) {
      const x = GUTTER + (tick * step - from) * scale();
      context.fillStyle = style.getPropertyValue('--line');
      context.fillRect(x, 0, 1, height);
      context.fillStyle = style.getPropertyValue('--quiet');
      context.fillText(seconds(tick * step, step), x + 4, RULER / 2);
    }
  }

  // Marks share the pixels that they only partly cover: such a column is as tall as it is busy, and
  // has the colour of its longest mark.
  function drawLane(lane, top, pixels) {
    const cover = new Float32Array(Math.ceil(length * pixels) + 1);
    const longest = [];
    const weight = (mark) => mark.busy + (matches?.[mark.name] ? span : 0);
    const share = (mark, column, amount) => {
      cover[column] += amount;
      if (!longest[column] || weight(mark) > weight(longest[column])) longest[column] = mark;
    };
    const paint = (mark, x, width, busy) => {
      const tall = Math.max(3, Math.min(busy, 1) * (LANE - 3));
      context.globalAlpha = !matches || matches[mark.name] ? 1 : 0.12;
      context.fillStyle = colours[mark.name];
      context.fillRect(GUTTER + x, top + LANE - 2 - tall, width, tall);
    };
    for (const mark of marksBetween(lane, from, from + length)) {
      const left = Math.max(0, mark.start - from) * pixels;
      const right = Math.min(length, mark.start + mark.length - from) * pixels;
      const [first, last] = [Math.floor(left), Math.floor(right)];
      const busy = mark.busy / (mark.length || 1);
      const alone = mark.count === 1 && last - first > 12;
      if (last > first + 1) paint(mark, first + 1, last - first - 1, busy);
      if (!alone) share(mark, first, (Math.min(right, first + 1) - left) * busy);
      if (!alone && last > first) share(mark, last, (right - last) * busy);
      if (alone && last - first > 44) {
        context.fillStyle = '#10151c';
        context.fillText(fitted(block.names[mark.name].text, last - first - 8), GUTTER + first + 4,
            top + 10);
      }
    }
    longest.forEach((mark, column) => paint(mark, column, 1, cover[column]));
    context.globalAlpha = 1;
  }

  function draw() {
    pending = false;
    const style = getComputedStyle(canvas);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${style.fontFamily}`;
    context.textBaseline = 'middle';
    drawRuler(style);
    lanes.forEach((lane, at) => {
      const top = RULER + at * LANE;
      context.fillStyle = style.getPropertyValue('--line');
      if (lane.title) context.fillRect(0, top - 1, canvas.clientWidth, 1);
      context.fillStyle = style.color;
      context.fillText(fitted(lane.title, GUTTER - 4), 0, top + 10);
      drawLane(lane, top, scale());
    });
    const first = block.start + from;
    status.textContent = `--from ${seconds(Math.max(first, 0), length / 1e3).replace(' ', '')} ` +
        `--to ${seconds(first + length, length / 1e3).replace(' ', '')}`;
  }

  function view(newFrom, newLength) {
    length = newLength;
    from = Math.max(0, Math.min(newFrom, span - length));
    if (!pending) requestAnimationFrame(draw);
    pending = true;
  }

  function zoom(around, factor) {
    const wanted = Math.min(span, Math.max(200, length * factor));
    view(around - ((around - from) * wanted) / length, wanted);
  }

  function markAt(event) {
    const lane = event.offsetX >= GUTTER && lanes[Math.floor((event.offsetY - RULER) / LANE)];
    const time = timeAt(event);
    const distance = (mark) => Math.max(mark.start - time, time - mark.start - mark.length, 0);
    let nearest = null;
    for (const mark of lane ? marksBetween(lane, time - 3 / scale(), time + 3 / scale()) : []) {
      if (!nearest || distance(mark) <= distance(nearest)) nearest = mark;
    }
    return nearest;
  }

  function describe({start, length: time, name, count, busy}) {
    const {text, kind} = block.names[name];
    const when = `at ${seconds(block.start + start, 1)}`;
    if (count === 1) return [text, `${kind}, ${show.time(time)}`, when];
    return [`${show.count(count)} events, merged`, `busy ${show.time(busy)} of ${show.time(time)}`,
      `longest: ${text}`, when];
  }

  canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture(event.pointerId));
  canvas.addEventListener('pointermove', (event) => {
    const mark = event.buttons ? null : markAt(event);
    if (event.buttons) view(from - event.movementX / scale(), length);
    if (mark) showTip(event, ...describe(mark));
    else hideTip();
  });
  canvas.addEventListener('pointerleave', hideTip);
  canvas.addEventListener('dblclick', (event) => {
    const mark = markAt(event);
    if (mark) view(mark.start - mark.length / 4, Math.min(span, Math.max(200, mark.length * 1.5)));
  });
  canvas.addEventListener('wheel', (event) => {
    // Over the labels, or with nothing left to zoom out of, the wheel scrolls the page.
    if (event.offsetX < GUTTER || (length === span && event.deltaY > 0)) return;
    event.preventDefault();
    hideTip();
    view(from + event.deltaX / scale(), length);
    zoom(timeAt(event), Math.exp(event.deltaY * (event.deltaMode ? 0.08 : 0.004)));
  }, {passive: false});
  canvas.addEventListener('keydown', ({key}) => {
    if (key === 'w' || key === 's') zoom(from + length / 2, key === 'w' ? 0.5 : 2);
    if (key === 'a' || key === 'd') view(from + (key === 'a' ? -length : length) / 5, length);
  });
  whole.addEventListener('click', () => view(0, span));
  search.addEventListener('input', () => {
    const word = search.value.trim().toLowerCase();
    matches = word ? block.names.map(({text}) => text.toLowerCase().includes(word)) : null;
    view(from, length);
  });
  search.type = 'search';
  search.placeholder = search.ariaLabel = 'Highlight';
  canvas.tabIndex = 0;
  canvas.style.height = `${height}px`;
  new ResizeObserver(draw).observe(canvas);
  const hint = element('span', 'hint', 'Wheel or W/S zooms, drag or A/D moves, a double click fits');
  return element('div', 'timeline', element('div', 'tools', search, whole, status, hint),
      element('div', 'scroller', canvas));
}

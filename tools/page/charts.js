// Histograms and step times.
function shape(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Each series has heights from 0 to 1. `describe` gives the tip for a bar's index.
function bars(series, describe) {
  const count = series[0].length;
  const chart = shape('svg', {viewBox: `0 0 ${count} 1`, preserveAspectRatio: 'none'});
  const width = count > 300 ? 1 : 0.88;
  series.forEach((heights, side) => {
    // A lone outlier must stay visible beside thousands of usual values.
    const bar = (height, at) => (height ? `M${at} 1v-${Math.max(height, 0.03)}h${width}V1z` : '');
    chart.append(shape('path', {class: `side${side}`, d: heights.map(bar).join('')}));
  });
  chart.addEventListener('mousemove', (event) => {
    const box = chart.getBoundingClientRect();
    const at = Math.floor(((event.clientX - box.left) / box.width) * count);
    showTip(event, ...describe(Math.max(0, Math.min(at, count - 1))));
  });
  chart.addEventListener('mouseleave', hideTip);
  return chart;
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const edge = ({low, high}, share) => show.time(low * (high / low) ** share);

function legend(names) {
  return element('div', 'legend', ...names.map((name, at) => element('span', `side${at}`, name)));
}

function axis(labels) {
  return element('div', 'axis', ...labels.map((label) => element('span', '', label)));
}

// Two sides are drawn as shares of their own counts, so that runs of any length compare.
function histogram(data) {
  const shares = data.sides.map((counts) => {
    const total = sum(counts) || 1;
    return counts.map((count) => count / total);
  });
  const top = largest(shares.flat()) || 1;
  const bins = shares[0].length;
  const names = shares.length > 1 ? [page.first, page.second] : ['Count'];
  return bars(shares.map((side) => side.map((share) => share / top)), (bin) => [
    `${edge(data, bin / bins)} to ${edge(data, (bin + 1) / bins)}`,
    ...data.sides.map((counts, side) => `${names[side]}: ${show.count(counts[bin])}`),
  ]);
}

function largeHistogram(data) {
  const labels = [0, 0.25, 0.5, 0.75, 1].map((share) => edge(data, share));
  const chart = element('div', 'chart', histogram(data), axis(labels));
  if (data.sides.length > 1) chart.append(legend([page.first, page.second]));
  return chart;
}

// A bar is the slowest of the steps that it stands for.
function stepChart({numbers, times, busy, group}) {
  // A slow first step must not flatten the rest.
  const limit = 10 * times.toSorted((a, b) => a - b)[times.length >> 1];
  const usual = times.filter((time) => time <= limit);
  const cut = times.length - usual.length;
  const top = largest(usual) * (cut ? 1.5 : 1) || 1;
  const topLabel = show.time(top) +
      (cut ? ` (${cut} cut off; the longest took ${show.time(largest(times))})` : '');
  const heights = [times, busy.map((time, at) => Math.min(time, times[at]))];
  const chart = bars(heights.map((side) => side.map((time) => Math.min(time / top, 1))), (at) => [
    `Step ${show.count(numbers[at])}${group > 1 ? `, the slowest of ${group}` : ''}`,
    `Time: ${show.time(times[at])}`,
    `GPU busy: ${show.time(busy[at])}`,
  ]);
  const made = element('div', 'chart steps', axis([topLabel]), chart,
      axis([numbers[0], numbers.at(-1)].map((number) => `step ${show.count(number)}`)),
      legend(['Step time', 'GPU busy']));
  made.style.maxWidth = `${Math.max(times.length * 56, 240)}px`;
  return made;
}

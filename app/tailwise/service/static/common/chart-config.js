// From a plain description of a chart to the configuration that Chart.js takes.

import { number, shortened, tick, withInterval } from "./format.js";

const colour = (tone) => getComputedStyle(document.body).getPropertyValue(`--${tone}`);
const faded = (tone, alpha) => Chart.helpers.color(colour(tone)).alpha(alpha).rgbString();

// A log axis is a linear one of logarithms, which holds any value from 10⁻³⁰⁰ to 10³⁰⁰.
const place = (axis, value) => (axis.log && value !== null ? Math.log10(value) : value);

/**
 * An axis is {title, log, reverse, min, max, ticks, format, exact}, where `exact` is the format of
 * a point's own value; with none, the plane is bare and square.
 * A series is {label, tone, style, x, y, interval, band, dots, size, onTop, tip(i)}, where `style` is
 * "line", "dashed", "circle" or "triangle". `captions` are {x, y, text}, set around the origin.
 */
export function chartConfig({ x, y, series, captions = [] }) {
  Chart.defaults.color = colour("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 0.8 * parseFloat(getComputedStyle(document.body).fontSize);
  const datasets = series.map((one) => dataset(one, x ?? {}, y ?? {}));
  const reach = datasets.flatMap(({ data }) => data.flatMap((point) => point.interval ?? []));
  const label = ({ datasetIndex, dataIndex }) => tip(series[datasetIndex], dataIndex, x, y);
  return {
    type: "scatter",
    data: { datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      devicePixelRatio: Math.max(2, devicePixelRatio), // sharp on paper too
      interaction: { mode: "nearest", intersect: false },
      scales: x
        ? { x: scale(x, []), y: scale(y, reach.filter(Number.isFinite)) }
        : { x: bare("width"), y: bare("height") },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, filter: (_, i) => i === 0, callbacks: { label } },
      },
    },
    plugins: [
      {
        id: "marks",
        beforeDatasetsDraw: (chart) => series.forEach((one, i) => drawIntervals(chart, one, i)),
        afterDatasetsDraw: (chart) => captions.forEach((caption) => drawCaption(chart, caption)),
      },
    ],
  };
}

function dataset({ tone, style = "line", x, y, interval, dots, size, onTop }, xAxis, yAxis) {
  const isLine = style === "line" || style === "dashed";
  return {
    data: x.map((value, i) => ({
      x: place(xAxis, value),
      y: place(yAxis, y[i]),
      interval: interval?.[i],
    })),
    showLine: isLine,
    clip: isLine && !dots ? undefined : false, // or a point on the frame is cut in half
    borderColor: colour(tone),
    backgroundColor: faded(tone, isLine ? 1 : 0.65),
    borderWidth: isLine ? (style === "line" ? 2 : 1.5) : 0,
    borderDash: style === "dashed" ? [5, 4] : [],
    pointStyle: isLine ? "circle" : style,
    pointRadius: size ?? (isLine ? (dots ? 2.5 : 0) : style === "circle" ? 3 : 4),
    order: onTop ? -1 : ({ dashed: 0, line: 1 }[style] ?? 2),
  };
}

function tip({ label, x, y, interval, tip: own }, i, xAxis, yAxis) {
  const formatOf = ({ exact, format }) => exact ?? format ?? number;
  const said = own?.(i) ?? [
    `${xAxis.title}: ${formatOf(xAxis)(x[i])}`,
    `${yAxis.title}: ${withInterval(formatOf(yAxis), y[i], interval?.[i])}`,
  ];
  return [label, ...said].filter(Boolean).map((line) => shortened(line, 56));
}

/** `reach` holds values that the axis must take in, besides its points. */
function scale(axis, reach) {
  const { title, log, reverse = false, min, max, ticks, format = tick } = axis;
  const placed = (value) => (value === undefined ? value : place(axis, value));
  return {
    type: "linear",
    reverse,
    min: placed(min),
    max: placed(max),
    ...(reach.length && { suggestedMin: Math.min(...reach), suggestedMax: Math.max(...reach) }),
    ...(log && { bounds: "data", afterDataLimits: (built) => widen(built, axis) }),
    title: { display: true, text: title },
    grid: { color: colour("line") },
    border: { color: colour("line") },
    ticks: {
      maxRotation: 0,
      maxTicksLimit: 8,
      includeBounds: false,
      callback: (value) => format(log ? 10 ** value : value),
    },
    afterBuildTicks(built) {
      const values = ticks?.map(placed) ?? (log ? roundLogs(built.min, built.max) : []);
      if (values.length) built.ticks = values.map((value) => ({ value }));
      if (values.length && reverse) built.ticks.reverse();
    },
  };
}

/** Leave room around the points, at each end that the axis does not fix. */
function widen(built, { min, max }) {
  const room = 0.05 * (built.max - built.min);
  if (min === undefined) built.min -= room;
  if (max === undefined) built.max += room;
}

/** Logarithms of a few round numbers from 10^low to 10^high. */
function roundLogs(low, high) {
  if (high - low < 0.9) return multiples(10 ** low, 10 ** high, 4).map(Math.log10);
  if (high - low > 2.1) return multiples(low, high, 6).filter(Number.isInteger);
  return [0, 1, 2, 3]
    .flatMap((decade) => [1, 2, 5].map((digit) => Math.floor(low) + decade + Math.log10(digit)))
    .filter((value) => value >= low && value <= high);
}

/** The multiples of a round step that lie from low to high, with at most `most` steps between. */
function multiples(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10].find((digit) => (high - low) / (digit * unit) <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** An axis with no marks, on which a unit is as long as on the other. */
function bare(side) {
  const half = ({ chart }) => (1.22 * chart[side]) / Math.min(chart.width / 1.3, chart.height) || 1;
  return {
    type: "linear",
    display: false,
    afterDataLimits(built) {
      built.max = half(built);
      built.min = -built.max;
    },
    bounds: "data",
  };
}

/** An interval stops at the frame, and so does an end that is null because it is infinite. */
function drawIntervals({ ctx, scales, data, chartArea }, { tone, band }, index) {
  const { top, bottom } = chartArea;
  const height = (value, end) =>
    value === null
      ? [bottom, top][end]
      : Math.min(bottom, Math.max(top, scales.y.getPixelForValue(value)));
  const spans = data.datasets[index].data
    .filter((point) => point.interval)
    .map(({ x, interval }) => [scales.x.getPixelForValue(x), ...interval.map(height)]);
  ctx.save();
  ctx.beginPath();
  if (band) {
    spans.forEach(([x, low]) => ctx.lineTo(x, low));
    spans.reverse().forEach(([x, , high]) => ctx.lineTo(x, high));
  } else {
    spans.forEach(([x, low, high]) => ctx.roundRect(x - 3, high, 6, low - high, 3));
  }
  ctx.fillStyle = faded(tone, band ? 0.15 : 0.28);
  ctx.fill();
  ctx.restore();
}

function drawCaption({ ctx, scales, width }, { x, y, text }) {
  ctx.save();
  ctx.font = `600 ${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
  ctx.fillStyle = colour("ink");
  ctx.textAlign = Math.abs(x) < 0.1 ? "center" : x > 0 ? "left" : "right";
  ctx.textBaseline = "middle";
  const left = scales.x.getPixelForValue(1.08 * x);
  const room = Math.min(left, width - left);
  let most = 40;
  while (most > 2 && ctx.measureText(shortened(text, most)).width > room) most--;
  ctx.fillText(shortened(text, most), left, scales.y.getPixelForValue(1.12 * y));
  ctx.restore();
}

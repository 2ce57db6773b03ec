// A small table that a line can part, the same on every visit.

let seed = 7;

/** Park and Miller's generator, since Math.random takes no seed. */
const uniform = () => (seed = (seed * 16807) % 2147483647) / 2147483647;

/** A crowd that leans away from the gap, and a few rows at its edge, on one side of y = 0. */
function side(sign) {
  const crowd = Array.from({ length: 36 }, () => [-3 + 3 * uniform(), 0.6 + 0.9 * uniform()]);
  const edge = [
    [-2.2, 0.5],
    [2.4, 0.5],
    [1.2, 1.2],
    [2.5, 1.4],
  ];
  return [...crowd, ...edge].map((row) => row.map((value) => Number((sign * value).toFixed(2))));
}

export const above = side(1);
export const below = side(-1);

/** The sample, in the form that /margin-path takes. */
export const SAMPLE = {
  rows: [...below, ...above],
  labels: [...below.map(() => 0), ...above.map(() => 1)],
  lambdas: Array.from({ length: 25 }, (_, i) => 10 ** (-i / 2)),
};

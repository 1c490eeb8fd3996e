// Sums up samples, and writes figures for the output.

const ascending = (samples) => [...samples].sort((a, b) => a - b);

/** The middle sample, or the mean of the middle two. */
export function median(samples) {
  const sorted = ascending(samples);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The sample that has `percent` percent of the samples below it. */
export const percentile = (samples, percent) => ascending(samples)[Math.floor(samples.length * (percent / 100))];

export const round = (number, decimals) => Number(number.toFixed(decimals));

/** A rate such as `17,000/s`, for a column. */
export const perSecond = (rate) => `${Math.round(rate).toLocaleString("en-US").padStart(9)}/s`;

/** A cost such as `17,000/s 38.0 µs`, for a column. */
export const formatCost = ({ rate, microseconds }) => `${perSecond(rate)} ${microseconds.toFixed(1).padStart(6)} µs`;

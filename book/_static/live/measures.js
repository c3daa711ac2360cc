// The mathematics behind the live figures. The browser tests compare it with the library.
"use strict";

const Measures = {
  crossEntropy: (p, q) => Live.sum(p.map((value, k) => (value === 0 ? 0 : -value * Math.log(q[k])))),
  entropy: (p) => Measures.crossEntropy(p, p),
  average: (samples) => samples[0].map((_, k) => Live.mean(samples.map((p) => p[k]))),

  // Table 1 from its definitions. The first sample predicts in row A, and the last is the reference of column 1.
  decompose(samples) {
    const average = Measures.average(samples);
    const predictors = { A: [samples[0]], B: [average], C: samples };
    const truths = { 1: [samples.at(-1)], 2: [average], 3: samples };
    const result = {};
    for (const [row, ps] of Object.entries(predictors)) {
      result[`AU(${row})`] = Live.mean(ps.map(Measures.entropy));
      for (const [column, qs] of Object.entries(truths)) {
        const total = Live.mean(ps.flatMap((p) => qs.map((q) => Measures.crossEntropy(p, q))));
        result[`TU(${row}${column})`] = total;
        result[`EU(${row}${column})`] = total - result[`AU(${row})`];
      }
    }
    return result;
  },

  // The measures that need no chosen sample all follow from three of them.
  complete: (entropyOfMean, meanEntropy, pairwise) => ({
    "AU(B)": entropyOfMean,
    "AU(C)": meanEntropy,
    "EU(C2)": entropyOfMean - meanEntropy,
    "EU(B3)": pairwise - entropyOfMean + meanEntropy,
    "EU(C3)": pairwise,
  }),

  // Beta(a, b) for whole a and b: the exact measures, and the expectation of their estimates from n samples.
  beta(a, b) {
    const harmonic = (n) => Live.sum(Array.from({ length: n }, (_, i) => 1 / (i + 1)));
    const total = a + b;
    const meanEntropy = harmonic(total) - (a * harmonic(a) + b * harmonic(b)) / total;
    const [heads, tails] = [Measures.meanSurprise(a, b), Measures.meanSurprise(b, a)];
    return {
      exact: Measures.complete(Measures.entropy([a / total, b / total]), meanEntropy, 1 / total),
      expected: (n) => Measures.complete(heads(n) + tails(n), meanEntropy, (n - 1) / n / total),
    };
  },

  // n -> E[-X log X], where X is the mean of n draws from Beta(a, b).
  // Writing log X as the integral of (exp(-t) - exp(-tX)) / t turns the mean of draws into a power of the Beta's
  // Laplace transform. The integral is a trapezoid sum in log s, where s = t / n.
  meanSurprise(a, b) {
    const laplace = (a, s) => {
      let [term, series] = [1, 1];
      for (let j = 0; term > 1e-17 * series; j++) series += term *= (((b + j) / (a + b + j)) * s) / (j + 1);
      return series * Math.exp(-s);
    };
    const step = 0.25;
    const grid = Array.from({ length: 120 }, (_, i) => 650 * Math.exp(-step * i));
    const transforms = grid.map((s) => [s, laplace(a + 1, s), laplace(a, s)]);
    return (n) =>
      (a / (a + b)) * step * Live.sum(transforms.map(([s, tilted, plain]) => tilted * plain ** (n - 1) - Math.exp(-n * s)));
  },
};

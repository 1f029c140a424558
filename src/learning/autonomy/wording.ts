/** As `95%` or `94.7%`. */
export const percent = (rate: number): string => `${Number((rate * 100).toFixed(2))}%`;

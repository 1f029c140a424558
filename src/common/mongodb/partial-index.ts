/** The option that keeps an index to the documents which have this field. */
export const having = (field: string): object => ({ partialFilterExpression: { [field]: { $exists: true } } });

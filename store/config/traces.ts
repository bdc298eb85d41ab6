export const traceSettings = {};

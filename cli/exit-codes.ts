export const EXIT = { done: 0, failed: 1, usage: 2, waiting: 3, limit: 4, cancelled: 130 } as const;

export const toolSettings = {};

import { sql } from "kysely";

export const SCAN_MARK = "/* scan */";

/**
 * Ends a read that may pass over a whole table, such as a filter that matches nothing: `.modifyEnd(SCAN)`.
 * SQLite answers on the calling thread, so there it is sent to another while streams could be held up.
 */
export const SCAN = sql.raw(SCAN_MARK);

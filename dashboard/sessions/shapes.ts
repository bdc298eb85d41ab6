import type * as z from "zod";
import type { finalizationShape, messageShape, sessionShape } from "../../server/v1/session-shapes.ts";

export type Session = z.output<typeof sessionShape>;
export type Message = z.output<typeof messageShape>;
export type Finalization = z.output<typeof finalizationShape>;

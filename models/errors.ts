import { AtharError } from "../store/errors.ts";

/** A model gave no reply, after every retry and fallback. Exit code 1. */
export class ModelError extends AtharError {
  override name = "ModelError";
}

/** The prompt is longer than the model reads. A shorter one can work. */
export class ContextOverflowError extends ModelError {
  override name = "ContextOverflowError";
}

/** The next call could pass a spend limit, so it was not sent. Exit code 4. */
export class BudgetError extends AtharError {
  override name = "BudgetError";
}

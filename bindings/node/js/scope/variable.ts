// The types that every source of variables shares.

export interface Variable {
  /** The value that the name has now. It may throw a `ReferenceError`, where JavaScript would. */
  read(): unknown;
}

/** A function or a class. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-function-type
export type Callable = Function;

/** A place in a file. Lines and columns count from 1. */
export interface Place {
  file: string;
  line: number;
  column: number;
}

/** Where a function's text starts. */
export interface Origin extends Place {
  /** For generated code: the place of `offset` in the function's text by a source map, and `message` with that line in it. */
  original?(offset: number, message: string): (Place & { message: string }) | undefined;
}

// Types for the places where a kernel's JavaScript is looser than a type could say.

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Loose = any;

export type AnyFunction = (this: Loose, ...values: Loose[]) => unknown;

// Operations on whole arrays: at once, or as a step of the pipeline that is being recorded.

import { convert } from './convert';
import { Device } from './device';
import { refusal } from './error';
import type { GPU } from './gpu';
import { offered } from './images';
import type * as native from './native';
import { allocateUnwritten, type Fetched, holdsNumbers, type Result, shaped, take } from './result';
import { looseTexture } from './texture';
import { tracing } from './trace';
import type { OperationResult, ResultOptions } from './types';

const MAX_COUNT = 2 ** 31 - 1;
const OPTIONS = ['exclusive', 'descending', 'byComponent'];

/** A call of an operation. */
export interface Request {
  /** Its name, and how it combines values if it does. */
  words: string[];
  /** By the names that messages give them. */
  operands: Record<string, unknown>;
  size?: number;
  options?: ResultOptions | null;
}

/** A request as the addon takes it, and the form of its result. */
export interface Operation extends Required<Omit<Request, 'options'>> {
  isFlat: boolean;
  /** Whether its result is given as a number. */
  isNumber: boolean;
}

/** A setting, which a pipeline must know as it is recorded. */
export function known<Value>(value: Value, what: string): Value {
  if (!tracing()?.isHandle(value)) return value;
  throw refusal('Argument', `${what} must be known when the pipeline is recorded, so it can't be an argument or a result: make it one of the pipeline's \`constants\``);
}

/** A length or a number of times. */
export function count(value: unknown, what: string): number {
  if (Number.isInteger(known(value, what)) && (value as number) >= 0 && (value as number) <= MAX_COUNT) return value as number;
  throw refusal('Argument', `${what} must be a whole number from 0 to ${MAX_COUNT}, and is ${String(value)}`);
}

function checked({ words, operands, size = 0, options }: Request): Operation {
  options = known(options, `the options of \`${words[0]}\``) ?? {};
  if (typeof options !== 'object') throw refusal('Argument', `the options of \`${words[0]}\` must be an object`);
  const unknown = Object.keys(options).find((it) => ![...OPTIONS, 'pipeline', 'flat'].includes(it));
  if (unknown) throw refusal('Argument', `\`${words[0]}\` has no option \`${unknown}\``);
  Object.entries(options).forEach(([name, it]) => known(it, `the option \`${name}\``));
  const set = OPTIONS.filter((it) => options[it as keyof ResultOptions]);
  return { words: [...words, ...set], operands, size, isFlat: Boolean(options.flat), isNumber: words[0] === 'reduce' && set.length === 0 };
}

export function apply(gpu: GPU, request: Request): OperationResult {
  const operation = checked(request);
  const trace = tracing();
  if (trace) return trace.apply(gpu, operation);

  const { words, operands, size, isFlat, isNumber } = operation;
  const [device, isUpload] = [gpu.device ?? Device.open('simd'), words[0] === 'upload'];
  // An upload is for kernels, so its fractions are rounded as their arguments' are.
  const values = Object.entries(operands).map(([name, it]) => (isUpload ? offered(convert(it, false, 'argument', name), device) : convert(it, true, 'argument', name)));
  const keeps = isUpload || Boolean(request.options?.pipeline);
  const deliver = (result: Result): OperationResult => {
    if (keeps && (!device.isHost || ('layout' in result && !holdsNumbers(result.layout())))) return looseTexture(result, gpu, isFlat, device.isHost);
    const fetched = take(result);
    if (isUpload) fetched.view = (values[0] as Partial<native.Flat>).view ?? fetched.view;
    return keeps ? looseTexture(fetched, gpu, isFlat, true) : isNumber ? fetched.values[0] : shaped(fetched, isFlat);
  };
  if ('prepare' in device.addon) return device.finish(device.addon.start(words, size, values, !keeps)).then(([it]) => deliver(it));
  try {
    let filled: Fetched | undefined;
    const allocate = isUpload || (keeps && !device.isHost) ? undefined : (layout: native.Layout) => (filled = allocateUnwritten(layout)).values;
    return deliver(device.addon.apply(words, size, values, allocate) ?? filled!);
  } catch (error) {
    device.notice(error);
    throw error;
  }
}

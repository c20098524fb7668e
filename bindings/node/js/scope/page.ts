// Outside a browser there are no scripts to read, and all code is in modules.

export const scriptsWith: (text: string) => [text: string, isModule: boolean][] = () => [];

export const declaresInline: (name: string) => boolean = () => false;

export const isClassicPage = (): boolean => false;

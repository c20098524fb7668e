// What the pages' script tags and build.js supply.

declare module 'example:*' {
  const text: string;
  export default text;
}

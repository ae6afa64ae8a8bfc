export * from 'tenrec/ort';
export { default } from 'tenrec/ort';

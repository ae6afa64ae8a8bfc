// The build writes this module.
export declare const script: string;

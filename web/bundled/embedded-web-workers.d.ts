// The build writes this module.
export declare const pool: string;
export declare const shared: string;
export declare const model: string;

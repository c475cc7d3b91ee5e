/** A certificate chain and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
  /** CA certificates that include the issuer of `cert`, if that is known and is not in the chain. */
  ca?: string;
  /** True if `ca` signs only this operator's certificates. */
  hasDedicatedCa?: boolean;
}

export interface KeyPairSource {
  load(): Promise<KeyPair>;
  /** Passes each new valid pair to `onChange`, until the returned function is called. */
  watch(onChange: (pair: KeyPair) => void): () => void;
}

"""Data products: the manifest, the compiler, the V1-V7 gate, and reads."""

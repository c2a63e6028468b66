"""The UAMP format: bundles, signed shares and the protocol."""

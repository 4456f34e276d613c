"""The Generalized Moving Peaks Benchmark (Yazdani and others), as the CEC competitions have run it since 2025."""

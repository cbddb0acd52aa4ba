"""Speed and memory benchmarks, each run together with its peers. All data is simulated."""

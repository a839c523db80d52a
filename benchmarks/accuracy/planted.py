"""Usage: python -m benchmarks.accuracy.planted

The `default` preset on synthetic corpora in E-DAIC's layout, with the signal in one known place.
"""

import tempfile
from pathlib import Path

import mmdep
from mmdep.corpora.synthetic.edaic import write_edaic

FILES = ("transcript", "mfcc", "egemaps", "pose", "gaze", "fau")
SIGNALS = [(["transcript"], "level"), (["egemaps"], "level"), (["fau"], "level"), (["fau"], "timing"), ([], "level")]


def main() -> None:
    print("| Signal | Dev RMSE / the mean's | Beats the mean | Most attention | Masking that hurts most |")
    for seed, (signal, kind) in enumerate(SIGNALS, 1):
        with tempfile.TemporaryDirectory() as folder:
            corpus = write_edaic(Path(folder, "corpus"), signal=signal, kind=kind, seed=seed, files=FILES)
            metrics = mmdep.train_avec(corpus, Path(folder, "run")).metrics
        dev, importance = metrics["splits"]["dev"], metrics["importance"]
        weight, modality = max((about["weight"], name) for name, about in importance["modalities"].items())
        _, stream = max((about["rmse_change"]["value"], name) for name, about in importance["streams"].items())
        share = dev["model"]["rmse"]["value"] / dev["mean"]["rmse"]["value"]
        cells = [f"{signal} {kind}", f"{share:.2f}", str(dev["beats"]["mean"]), f"{modality} {weight:.2f}", stream]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

"""Classifies an image with ResNet-18, exported from PyTorch and run by hlo-run, and compares with PyTorch."""

import argparse
import sys
from pathlib import Path

import hlo_run
import jax
import numpy as np
import timm
import torch
import torchax.export
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="without one, a picture of the Mandelbrot set")
    parser.add_argument("--model", default="resnet18.a1_in1k", help="a name that timm knows, or local-dir:DIRECTORY")
    parser.add_argument("--hlo-run", type=Path, default=hlo_run.BUILT)
    options = parser.parse_args()

    model = timm.create_model(options.model, pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    image = Image.open(options.image) if options.image else Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 50)
    batch = prepare(image.convert("RGB"))[None]

    weights, exported = torchax.export.exported_program_to_stablehlo(torch.export.export(model, (batch,)))
    (logits,) = hlo_run.run(options.hlo_run, exported, jax.tree.leaves((weights, batch.numpy())))
    labels = timm.data.ImageNetInfo()
    for index in np.argsort(-logits[0])[:3]:
        print(f"{logits[0, index]:6.2f}  {labels.index_to_description(index)}")

    with torch.no_grad():
        expected = model(batch).numpy()
    print(f"The logits are within {np.abs(logits - expected).max():.1e} of PyTorch's.")
    if not np.allclose(logits, expected, rtol=1e-4, atol=1e-4):
        sys.exit("error: PyTorch gives other results")


if __name__ == "__main__":
    main()

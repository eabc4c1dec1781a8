"""Runs published models through torch.compile(backend="hlo"), and fails unless they agree with PyTorch."""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers


def draw_tokens(length: int) -> Any:
    return torch.randint(1000, 20000, (1, length))


# For each: its name on Hugging Face, its class, and a function that draws its inputs.
MODELS: dict[str, tuple[str, str, Callable[[], dict[str, Any]]]] = {
    "gpt2": ("openai-community/gpt2", "GPT2LMHeadModel", lambda: {"input_ids": draw_tokens(64)}),
    "bert": (
        "google-bert/bert-base-uncased",
        "BertForMaskedLM",
        lambda: {"input_ids": draw_tokens(64), "attention_mask": (torch.arange(64) < 50).long()[None]},
    ),
    "resnet": (
        "microsoft/resnet-50",
        "ResNetForImageClassification",
        lambda: {"pixel_values": torch.randn(1, 3, 224, 224)},
    ),
    "vit": (
        "google/vit-base-patch16-224",
        "ViTForImageClassification",
        lambda: {"pixel_values": torch.randn(1, 3, 224, 224)},
    ),
    "whisper": (
        "openai/whisper-tiny",
        "WhisperForConditionalGeneration",
        lambda: {"input_features": torch.randn(1, 80, 3000), "decoder_input_ids": draw_tokens(16)},
    ),
}
#: The largest difference of a logit, over the largest logit.
TOLERANCE = 1e-4


def time_call(model: Any, inputs: dict[str, Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    logits = model(**inputs).logits
    return time.perf_counter() - start, logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", choices=MODELS, help="default: all")
    parser.add_argument("--calls", type=int, default=5, help="the shortest of so many calls is reported")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)

    print("| model | difference | first call, s | call, ms | PyTorch's call, ms |\n|---|--:|--:|--:|--:|")
    for name in arguments.models or MODELS:
        repository, class_name, draw_inputs = MODELS[name]
        torch.manual_seed(0)
        torch.compiler.reset()
        model, inputs = getattr(transformers, class_name).from_pretrained(repository).eval(), draw_inputs()
        compiled = torch.compile(model, backend="hlo", options={"fallback": False})
        compile_seconds, actual = time_call(compiled, inputs)
        expected = model(**inputs).logits
        difference = float((actual - expected).abs().max() / expected.abs().max())
        times = [min(time_call(side, inputs)[0] for _ in range(arguments.calls)) for side in (compiled, model)]
        cells = f"{difference:.1e} | {compile_seconds:.1f} | {1000 * times[0]:.0f} | {1000 * times[1]:.0f}"
        print(f"| {repository} | {cells} |", flush=True)
        if not difference <= TOLERANCE:
            sys.exit(f"error: the logits of {repository} differ from PyTorch's by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
